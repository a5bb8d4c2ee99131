#include "lib/openmp/regions.h"

#include "lib/openmp/tasks.h"

/* The steps that a long phase may take beyond its length's worth, and a phase seen for the first
 * time in all. */
#define LONG_PHASE_STEPS 64
#define FIRST_PHASE_STEPS 1024
/* Sending a phase's steps takes about a microsecond, and storing them several more. Phases that
 * begin this soon after each other cannot bear that, so each costs as much as this many steps. */
#define RAPID_PHASE_NS 20000
#define RAPID_PHASE_STEPS 28

static _Atomic uint32_t n_regions;

/* A phase is taken to be as long as the last one that began at the same site. */
static struct wp_omp_plan plan_phase(struct wp_omp_thread *master, const struct wp_omp_site *site,
                                     uint64_t idle_ns)
{
	struct wp_omp_stream *stream = &master->stream;
	uint64_t expected = atomic_load_explicit(&site->phase_ns, memory_order_relaxed);

	if (!stream->hasty && stream->now - master->last_plan < RAPID_PHASE_NS)
		stream->paid_until += RAPID_PHASE_STEPS * (uint64_t)WP_OMP_STEP_PRICE_NS;
	master->last_plan = stream->now;
	if (!expected)
		return (struct wp_omp_plan){.grant = FIRST_PHASE_STEPS};
	if (expected >= WP_OMP_LONG_NS)
		return (struct wp_omp_plan){.grant = LONG_PHASE_STEPS + expected / WP_OMP_STEP_PRICE_NS};
	if (!stream->hasty)
		return (struct wp_omp_plan){0};
	if (!master->team_fold || idle_ns >= WP_OMP_LONG_NS ||
	    stream->now - stream->fold_start >= WP_OMP_FOLD_NS)
		master->n_folds++;
	return (struct wp_omp_plan){.fold = master->n_folds};
}

/* `idle_ns`: for how long the thread has been outside any region. */
static void follow_plan(struct wp_omp_thread *thread, struct wp_omp_plan plan, uint64_t idle_ns)
{
	if (!plan.fold || plan.fold != thread->team_fold)
		wp_omp_stream_unfold(&thread->stream, idle_ns);
	thread->team_fold = plan.fold;
	if (plan.fold)
		wp_omp_stream_fold(&thread->stream);
	else if (plan.grant)
		wp_omp_stream_grant(&thread->stream, plan.grant);
}

static uint64_t tick_idle(struct wp_omp_thread *thread)
{
	uint64_t elapsed = wp_omp_thread_tick(thread);

	return thread->stream.activity == WP_OMP_OUTSIDE ? elapsed : 0;
}

/* A step that marks a phase's bounds. It is sent whenever the phase is not folded. */
static void bound(struct wp_omp_thread *thread, enum wp_omp_step step, uint64_t value,
                  enum wp_omp_measure activity, struct wp_omp_site *site)
{
	if (!thread->team_fold)
		wp_omp_stream_unfold(&thread->stream, 0);
	wp_omp_stream_step(&thread->stream, step, value, activity, site, false);
}

static void report_fork(struct wp_omp_thread *thread, struct wp_omp_team *team)
{
	wp_omp_stream_add(&thread->stream, team->site, WP_OMP_CALLS, 1, 0);
	bound(thread, WP_OMP_FORK, 0, WP_OMP_OVERHEAD, team->site);
}

struct wp_omp_team *wp_omp_fork(struct wp_omp_thread *thread, enum wp_omp_runtime runtime,
                                struct wp_omp_site *site, bool fixed)
{
	struct wp_omp_team *team = &thread->frame->child;
	bool nested = thread->frame != &thread->initial;
	uint64_t idle_ns = tick_idle(thread);

	wp_omp_thread_announce(thread, runtime);
	team->site = site;
	team->start = thread->stream.now;
	team->hidden = nested;
	team->member = (struct wp_omp_member){
		.region = atomic_fetch_add_explicit(&n_regions, 1, memory_order_relaxed),
		.fixed = fixed,
		.nested = nested};
	/* A nested team is folded if its master is, and otherwise only its members' own steps are. */
	team->plans[0] = nested ? (struct wp_omp_plan){.fold = thread->team_fold}
	                        : plan_phase(thread, site, idle_ns);
	if (!nested) {
		thread->stream.member = team->member;
		follow_plan(thread, team->plans[0], idle_ns);
		report_fork(thread, team);
	}
	return team;
}

static void begin_phase(struct wp_omp_thread *thread, struct wp_omp_site *site, uint64_t idle_ns)
{
	struct wp_omp_frame *frame = thread->frame;

	thread->stream.member = frame->member;
	if (!frame->member.nested || frame->member.index)
		follow_plan(thread, frame->team->plans[frame->member.phase & 1], idle_ns);
	frame->work_site = frame->region;
	frame->phase_site = site;
	frame->phase_start = thread->stream.now;
	frame->chain_ns = 0;
	bound(thread, WP_OMP_PHASE, wp_omp_pack_member(frame->member), WP_OMP_WORK, frame->region);
}

void wp_omp_member_begin(struct wp_omp_thread *thread, struct wp_omp_team *team, unsigned index,
                         unsigned size)
{
	uint64_t idle_ns = tick_idle(thread);
	struct wp_omp_frame *frame = wp_omp_thread_push(thread);

	frame->library = team->site->library ?: frame->library;
	if ((team->member.nested && size == 1) || size > WP_OMP_MAX_TEAM) {
		frame->is_hidden = true;
		frame->work_site = frame->below->work_site;
		frame->chain_ns = frame->below->chain_ns;
		return;
	}
	if (index == 0 && team->hidden) {
		team->hidden = false;
		report_fork(thread, team);
	}
	frame->team = team;
	frame->region = team->site;
	frame->member = team->member;
	frame->member.index = index;
	frame->member.size = size;
	begin_phase(thread, team->site, idle_ns);
}

static void note_phase_length(const struct wp_omp_thread *master, struct wp_omp_site *site,
                              uint64_t start)
{
	uint64_t length = master->stream.now - start + 1;
	uint64_t last = atomic_load_explicit(&site->phase_ns, memory_order_relaxed);

	/* Every member reads the site, so it is written only when that changes a decision. */
	if (!last || last >= WP_OMP_LONG_NS || length >= WP_OMP_LONG_NS)
		atomic_store_explicit(&site->phase_ns, length, memory_order_relaxed);
}

void wp_omp_barrier_arrive(struct wp_omp_thread *thread, struct wp_omp_site *site)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!frame->team)
		return;
	bool last = site == frame->region, master = frame->member.index == 0;

	wp_omp_thread_tick(thread);
	if (master && !last) {
		frame->team->plans[~frame->member.phase & 1] =
			frame->member.nested ? frame->team->plans[frame->member.phase & 1]
								 : plan_phase(thread, site, 0);
		if (thread->team_fold)
			wp_omp_stream_add(&thread->stream, site, WP_OMP_CALLS, 1, 0);
	}
	wp_omp_stream_place_work(&thread->stream, site);
	wp_omp_task_leave_phase(frame);
	frame->loop.site = NULL;
	/* A worker is not told when the region ends, so its last wait is part of its idle time. */
	bound(thread, WP_OMP_ARRIVE, 0, last && !master ? WP_OMP_OUTSIDE : WP_OMP_WAIT, site);
}

void wp_omp_barrier_leave(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *frame = thread->frame;
	struct wp_omp_site *site = thread->stream.site;

	if (!frame->team || site == frame->region)
		return;
	wp_omp_thread_tick(thread);
	if (frame->member.index == 0)
		note_phase_length(thread, frame->phase_site, frame->phase_start);
	frame->member.phase++;
	begin_phase(thread, site, 0);
}

void wp_omp_member_end(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *frame = thread->frame;

	if (frame == &thread->initial)
		return;
	if (frame->is_hidden)
		frame->below->chain_ns = frame->chain_ns;
	else if (thread->stream.activity == WP_OMP_WORK)
		wp_omp_barrier_arrive(thread, frame->region);
	thread->frame = frame->below;
}

void wp_omp_join(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *frame = thread->frame;
	const struct wp_omp_frame *ended = frame->above;
	const struct wp_omp_team *team = &frame->child;

	if (team->hidden)
		return;
	wp_omp_thread_tick(thread);
	uint64_t length = thread->stream.now - team->start;
	if (ended && ended->phase_site)
		note_phase_length(thread, ended->phase_site, ended->phase_start);
	if (thread->team_fold)
		wp_omp_stream_add(&thread->stream, team->site, WP_OMP_CALLS, 0, length);
	if (frame->team)
		thread->stream.member = frame->member;
	bound(thread, WP_OMP_JOIN, length, frame->work_site ? WP_OMP_WORK : WP_OMP_OUTSIDE,
	      frame->work_site ?: team->site);
}

void wp_omp_single_begin(struct wp_omp_thread *thread, struct wp_omp_site *site)
{
	if (!thread->frame->team)
		return;
	wp_omp_thread_tick(thread);
	thread->frame->work_site = site;
	wp_omp_thread_work(thread, WP_OMP_SINGLE_BEGIN, 0);
	wp_omp_stream_add(&thread->stream, site, WP_OMP_CALLS, 1, 0);
}

void wp_omp_block_end(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!frame->team || frame->work_site == frame->region)
		return;
	wp_omp_thread_tick(thread);
	frame->work_site = frame->region;
	frame->loop.site = NULL;
	wp_omp_thread_work(thread, WP_OMP_SWITCH, 0);
}
