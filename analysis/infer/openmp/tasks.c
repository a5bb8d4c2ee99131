/* Turns the work of one phase into the model's tasks.
 *
 *     member 0  |own|chunk|chunk|own|single  create  create  wait|task|
 *     member 1  |own| chunk  |chunk|own|        task                  |
 *
 * Each loop is a task that can be cut into any chunks, and each `single` block and explicit task is
 * one that cannot. That leaves the region's own code between them. GCC's static loops hide there,
 * as does work that a program divides by thread number, so it is taken as a static loop over all
 * the members' parts. It is not where only one member has any, as in a `master` block, or where it
 * creates tasks. It is wrong for a static loop with few iterations, and where every member repeats
 * the same work, however many there are.
 *
 * GCC's `single nowait` seems to last until the next barrier or visible loop. Its member is taken
 * to have done as much of the region's own code in that time as the least busy member did. */
#include "analysis/infer/openmp/openmp.h"
#include "base/keys.h"
#include "base/sort.h"

/* The iterations that each member's own code stands for. */
#define OWN_ITERATIONS (1U << 20)
/* Own code that is shorter than this for each member is only the calls around a construct. */
#define LEAST_OWN_NS 2000

/* A time in which a member ran one job. */
struct piece {
	uint64_t start, end;
	uint64_t job;      /* see job_key() */
	uint64_t position; /* in its job */
	uint64_t iterations;
	uint32_t thread, construct;
	uint32_t member, loops; /* of a `single`: its index, and how many loops it had begun */
	uint32_t point;         /* the one that began its loop, or else itself */
	bool creates, locks;
};

WP_DEFINE_ARRAY(pieces, struct piece)

struct wp_task_maker {
	struct wp_inference *inference;
	const struct wp_openmp *openmp;
	uint32_t *ids;                 /* by OpenMP task: the model's, for an explicit one */
	uint32_t *waits;               /* by OpenMP task: the point at which it began to wait, or 0 */
	uint32_t *children, *siblings; /* by OpenMP task: its first child that no taskwait has had, and
	                                  its next sibling */
	uint32_t *members, *fellows;   /* the same by taskgroup, and by task */
	struct pieces pieces;
	struct wp_ids open;    /* pieces of explicit tasks, outermost first */
	struct wp_ids resumes; /* pairs of points: where a wait for tasks began and ended */
	uint64_t hand_out_ns, hand_outs, chunks;
};

enum job_kind {
	OWN,
	LOOP,
	SINGLE,
	EXPLICIT,
};

/* Members meet the same loops in the same order, so `number` counts those for OWN and LOOP. */
static uint64_t job_key(enum job_kind kind, uint32_t number)
{
	return kind <= LOOP ? 2 * (uint64_t)number + kind : (uint64_t)kind << 40 | number;
}

static enum job_kind kind_of(uint64_t job)
{
	return job >> 40 ?: job & 1;
}

struct wp_task_maker *wp_task_maker_new(struct wp_inference *inference)
{
	const struct wp_openmp *openmp = inference->run->openmp;
	struct wp_task_maker *maker = g_new(struct wp_task_maker, 1);
	size_t count = openmp->tasks.n;

	*maker = (struct wp_task_maker){
		.inference = inference,
		.openmp = openmp,
		.ids = g_new0(uint32_t, count),
		.waits = g_new0(uint32_t, count),
		.children = g_new0(uint32_t, count),
		.siblings = g_new0(uint32_t, count),
		.members = g_new0(uint32_t, openmp->n_groups),
		.fellows = g_new0(uint32_t, count),
	};
	/* Backwards, so that each list is in the order of creation. */
	for (uint32_t id = count; id-- > 1;) {
		const struct wp_omp_task *task = &openmp->tasks.at[id];

		maker->siblings[id] = maker->children[task->parent];
		maker->children[task->parent] = id;
		maker->fellows[id] = maker->members[task->group];
		maker->members[task->group] = id;
	}
	return maker;
}

void wp_task_maker_free(struct wp_task_maker *maker)
{
	g_free(maker->ids);
	g_free(maker->waits);
	g_free(maker->children);
	g_free(maker->siblings);
	g_free(maker->members);
	g_free(maker->fellows);
	pieces_clear(&maker->pieces);
	wp_ids_clear(&maker->open);
	wp_ids_clear(&maker->resumes);
	g_free(maker);
}

/* Where one member is, as its points are read. */
struct cursor {
	const struct wp_omp_interval *phase;
	uint32_t index;
	uint32_t loops;      /* that it has begun */
	uint32_t loop_point; /* of the one that it is in, or 0 */
	size_t piece;        /* one more than its implicit task's open piece, or 0 */
};

static size_t open_piece(struct wp_task_maker *maker, const struct wp_omp_point *point,
                         uint64_t job, uint64_t position)
{
	pieces_add(&maker->pieces, (struct piece){.start = point->time,
	                                          .end = point->time,
	                                          .job = job,
	                                          .position = position,
	                                          .thread = point->thread,
	                                          .construct = point->construct,
	                                          .point = point - maker->openmp->points.at});
	return maker->pieces.n;
}

/* A loop whose chunks are not seen gave each member one block. */
static void begin_block(struct wp_task_maker *maker, struct cursor *cursor,
                        const struct wp_omp_point *point)
{
	uint32_t total = wp_omp_unpack_loop(point->value).iterations, size = cursor->phase->size;

	cursor->piece = open_piece(maker, point, job_key(LOOP, cursor->loops - 1), cursor->index);
	WP_LAST(maker->pieces).iterations = total / size + (cursor->index < total % size);
}

/* A runtime may give a team of one many of a dynamic loop's chunks at once. */
static uint64_t chunks_in(const struct wp_omp_point *begin, uint64_t iterations)
{
	struct wp_omp_loop loop = wp_omp_unpack_loop(begin->value);

	return loop.schedule == WP_OMP_DYNAMIC ? MAX(iterations / MAX(loop.chunk, 1), 1) : 1;
}

/* A step of the implicit task, which may end its open piece and open the next. */
static void take_own_step(struct wp_task_maker *maker, struct cursor *cursor,
                          const struct wp_omp_point *point)
{
	uint32_t at = point - maker->openmp->points.at;
	struct piece *open = cursor->piece ? &maker->pieces.at[cursor->piece - 1] : NULL;
	bool own = point->activity == WP_OMP_WORK && point->kind == WP_OMP_PARALLEL;
	bool dispatches = point->activity == WP_OMP_OVERHEAD &&
	                  (point->kind == WP_OMP_FOR || point->kind == WP_OMP_SECTIONS);

	if (open)
		open->end = point->time;
	if (point->step == WP_OMP_LOOP) {
		cursor->loops++;
		cursor->loop_point = at;
	}
	if (dispatches || point->step == WP_OMP_ARRIVE) {
		cursor->piece = 0;
		maker->hand_out_ns +=
			dispatches ? wp_omp_point_end(maker->inference->run, point) - point->time : 0;
		maker->hand_outs += dispatches;
	} else if (point->step == WP_OMP_LOOP) {
		begin_block(maker, cursor, point);
	} else if (point->step == WP_OMP_CHUNK && cursor->loop_point) {
		cursor->piece =
			open_piece(maker, point, job_key(LOOP, cursor->loops - 1), point->value >> 32);
		WP_LAST(maker->pieces).iterations = (uint32_t)point->value;
		WP_LAST(maker->pieces).point = cursor->loop_point;
		maker->chunks +=
			chunks_in(&maker->openmp->points.at[cursor->loop_point], (uint32_t)point->value);
	} else if (point->step == WP_OMP_SINGLE_BEGIN) {
		cursor->piece = open_piece(maker, point, job_key(SINGLE, at), 0);
		WP_LAST(maker->pieces).member = cursor->index;
		WP_LAST(maker->pieces).loops = cursor->loops;
	} else if (own && !(open && kind_of(open->job) == OWN)) {
		cursor->piece = open_piece(maker, point, job_key(OWN, cursor->loops), cursor->index);
		WP_LAST(maker->pieces).construct = cursor->phase->barrier;
	}
	if (!cursor->piece)
		return;
	open = &maker->pieces.at[cursor->piece - 1];
	open->creates |= point->step == WP_OMP_CREATE || point->step == WP_OMP_CREATE_UNDEFERRED ||
	                 point->step == WP_OMP_CREATE_MANY;
	open->locks |= point->step == WP_OMP_ACQUIRED;
}

/* A task's piece takes in the wait before it, of which a replay keeps the runtime's part. */
static void read_part(struct wp_task_maker *maker, const struct wp_omp_interval *phase, uint32_t id)
{
	const struct wp_openmp *openmp = maker->openmp;
	struct cursor cursor = {phase, openmp->parts.at[id].index, 0, 0, 0};
	const struct wp_omp_point *last = openmp->points.at;

	maker->open.n = 0;
	WP_OMP_EACH_POINT(point, openmp, id)
	{
		uint32_t at = point - openmp->points.at;

		if (point->step == WP_OMP_TASK_BEGIN) {
			wp_ids_add(&maker->open,
			           open_piece(maker, point, job_key(EXPLICIT, point->task), point->time) - 1);
			if (last->activity == WP_OMP_WAIT || last->activity == WP_OMP_OUTSIDE)
				WP_LAST(maker->pieces).start = last->time;
		} else if (point->step == WP_OMP_TASK_END || point->step == WP_OMP_TASK_PAUSE) {
			if (maker->open.n)
				maker->pieces.at[maker->open.at[--maker->open.n]].end = point->time;
		} else if (!maker->open.n) {
			take_own_step(maker, &cursor, point);
		}
		if (point->step >= WP_OMP_WAIT_CHILDREN && point->step <= WP_OMP_WAIT_GROUP) {
			maker->waits[point->task] = at;
		} else if (point->step == WP_OMP_SWITCH && maker->waits[point->task]) {
			wp_ids_add(&maker->resumes, maker->waits[point->task]);
			wp_ids_add(&maker->resumes, at);
			maker->waits[point->task] = 0;
		}
		last = point;
	}
}

static uint64_t length_of(const struct piece *piece)
{
	return piece->end - piece->start;
}

static bool is_open_single(const struct wp_task_maker *maker, const struct piece *piece)
{
	return kind_of(piece->job) == SINGLE && !piece->creates &&
	       maker->openmp->constructs.at[piece->construct].is_open;
}

static void split_open_singles(struct wp_task_maker *maker, const struct wp_omp_interval *phase)
{
	g_autofree uint64_t *own = g_new0(uint64_t, 2 * (size_t)phase->size);
	uint64_t *open = own + phase->size, least = UINT64_MAX;

	WP_EACH (piece, maker->pieces)
		if (kind_of(piece->job) == OWN)
			own[piece->position] += length_of(piece);
		else if (is_open_single(maker, piece))
			open[piece->member] += length_of(piece);
	for (uint32_t member = 0; member < phase->size; member++)
		least = MIN(least, own[member] + open[member]);
	for (size_t i = maker->pieces.n; i-- > 0;) {
		struct piece *single = &maker->pieces.at[i], rest = *single;

		if (!is_open_single(maker, single) || own[single->member] >= least)
			continue;
		rest.start = single->end -= MIN(length_of(single), least - own[single->member]);
		rest.job = job_key(OWN, single->loops);
		rest.position = single->member;
		rest.construct = phase->barrier;
		own[single->member] += length_of(&rest);
		pieces_add(&maker->pieces, rest);
	}
}

/* Returns the task, or 0 if the pieces are all empty. */
static uint32_t add_task(struct wp_task_maker *maker, struct wp_task task,
                         const struct piece *first, const struct piece *end)
{
	struct wp_model *model = maker->inference->model;
	uint32_t id = 0;

	task.site = maker->openmp->constructs.at[first->construct].node;
	task.order = UINT64_MAX;
	for (const struct piece *piece = first; piece < end; piece++)
		task.order = MIN(task.order, piece->start);
	for (const struct piece *piece = first; piece < end; piece++) {
		if (!length_of(piece))
			continue;
		id = id ?: wp_model_add_task(model, task);
		wp_model_add_stretch(model, (struct wp_task_stretch){
										.start = piece->start,
										.end = piece->end,
										.iterations = task.schedule ? MAX(piece->iterations, 1) : 0,
										.thread = piece->thread});
	}
	return id;
}

static void add_loop(struct wp_task_maker *maker, uint32_t pool, const struct piece *first,
                     const struct piece *end)
{
	static const enum wp_schedule schedules[4] = {
		[WP_OMP_STATIC] = WP_SCHEDULE_STATIC,
		[WP_OMP_DYNAMIC] = WP_SCHEDULE_DYNAMIC,
		[WP_OMP_GUIDED] = WP_SCHEDULE_GUIDED,
		[3] = WP_SCHEDULE_STATIC,
	};
	struct wp_omp_loop loop = wp_omp_unpack_loop(maker->openmp->points.at[first->point].value);

	while (end > first + 1 && !end[-1].iterations)
		end--; /* members that a short loop had nothing for */
	add_task(maker,
	         (struct wp_task){.pool = pool,
	                          .schedule = schedules[loop.schedule],
	                          .chunk = loop.chunk,
	                          .counted = true},
	         first, end);
}

/* A team of one does not show where an open block ends. Most of its time is likely a static loop's,
 * since `nowait` is of no use without work to go on with. */
static void add_single(struct wp_task_maker *maker, const struct wp_omp_interval *phase,
                       uint32_t pool, struct piece *piece)
{
	struct wp_task task = {.pool = pool};

	if (phase->size == 1 && is_open_single(maker, piece)) {
		task.schedule = WP_SCHEDULE_STATIC;
		task.rule = WP_RULE_HIDDEN_LOOP;
		task.belief = WP_LIKELY;
		piece->iterations = OWN_ITERATIONS;
	}
	add_task(maker, task, piece, piece + 1);
}

static void add_own_loads(struct wp_task_maker *maker, const struct piece *first,
                          const struct piece *end)
{
	g_auto(wp_loads) loads = {0};

	for (const struct piece *piece = first; piece < end; piece++)
		if (piece == first || piece->position != piece[-1].position)
			wp_loads_add(
				&loads, (struct wp_thread_load){piece->start, piece->end, .thread = piece->thread});
	wp_add_loads(maker->inference, &loads, maker->openmp->constructs.at[first->construct].node);
}

/* Returns the time that it left out. The pieces are in the order of the members. */
static uint64_t add_own_code(struct wp_task_maker *maker, const struct wp_omp_interval *phase,
                             uint32_t pool, struct piece *first, struct piece *end)
{
	uint64_t total = 0, most = 0;
	bool creates = false, locks = false;

	for (struct piece *piece = first, *next; piece < end; piece = next) {
		uint64_t own = 0, left = OWN_ITERATIONS;

		for (next = piece; next < end && next->position == piece->position; next++) {
			own += length_of(next);
			creates |= next->creates;
			locks |= next->locks;
		}
		for (struct piece *part = piece; part < next; part++)
			left -= part->iterations =
				part + 1 < next
					? (uint64_t)((double)length_of(part) / (double)MAX(own, 1) * OWN_ITERATIONS)
					: left;
		total += own;
		most = MAX(most, own);
	}
	if (!creates && !locks && total < (uint64_t)LEAST_OWN_NS * phase->size)
		return total;
	if (!creates && (phase->size == 1 || !wp_omp_is_lone((double)total, (double)most))) {
		add_task(maker,
		         (struct wp_task){
					 .pool = pool, .schedule = WP_SCHEDULE_STATIC, .rule = WP_RULE_HIDDEN_LOOP},
		         first, end);
		add_own_loads(maker, first, end);
		return 0;
	}
	for (struct piece *piece = first, *next; piece < end; piece = next) {
		for (next = piece; next < end && next->position == piece->position;)
			next++;
		add_task(maker, (struct wp_task){.pool = pool}, piece, next);
	}
	return 0;
}

static void wait_for(struct wp_task_maker *maker, uint32_t earlier, struct wp_point point)
{
	if (maker->ids[earlier])
		wp_add_edge(maker->inference, wp_task_end(maker->inference->model, maker->ids[earlier]),
		            point, (struct wp_edge){.kind = WP_EDGE_TASK});
}

static void wait_for_depends(struct wp_task_maker *maker, uint32_t task, struct wp_point point)
{
	const struct wp_openmp *openmp = maker->openmp;

	for (uint32_t at = openmp->tasks.at[task].depends; at; at = openmp->depends.at[at].next)
		wait_for(maker, openmp->depends.at[at].task, point);
}

/* Each child needs an edge only to the first taskwait after its creation. */
static void add_wait(struct wp_task_maker *maker, uint32_t from, uint32_t to)
{
	const struct wp_openmp *openmp = maker->openmp;
	const struct wp_omp_point *wait = &openmp->points.at[from], *resume = &openmp->points.at[to];
	struct wp_point point = wp_point_at(resume->thread, resume->time);

	if (wait->step == WP_OMP_WAIT_DEPEND)
		wait_for_depends(maker, wait->value, point);
	if (wait->step == WP_OMP_WAIT_GROUP && wait->value)
		for (uint32_t task = maker->members[wait->value]; task; task = maker->fellows[task])
			wait_for(maker, task, point);
	if (wait->step == WP_OMP_WAIT_CHILDREN && wait->task)
		for (uint32_t *child = &maker->children[wait->task];
		     *child && openmp->tasks.at[*child].created < from; *child = maker->siblings[*child])
			wait_for(maker, *child, point);
}

static int by_id(const void *left, const void *right)
{
	return WP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_edges(struct wp_task_maker *maker, struct wp_phase_tasks tasks,
                      uint32_t first_explicit, uint32_t start)
{
	struct wp_model *model = maker->inference->model;

	for (uint32_t id = tasks.first; id < first_explicit; id++)
		wp_add_edge(maker->inference, wp_task_end(model, start), wp_task_start(model, id),
		            (struct wp_edge){.kind = WP_EDGE_ORDER});
	WP_EACH (piece, maker->pieces) {
		uint32_t task = (uint32_t)piece->job;

		if (kind_of(piece->job) != EXPLICIT || !maker->ids[task] ||
		    (piece > maker->pieces.at && piece[-1].job == piece->job))
			continue;
		const struct wp_omp_point *created =
			&maker->openmp->points.at[maker->openmp->tasks.at[task].created];
		struct wp_point point = wp_task_start(model, maker->ids[task]);

		/* A lone thread runs the newest task first, where others would have taken the oldest. */
		if (task && model->pools.at[model->tasks.at[maker->ids[task]].pool].size == 1)
			model->tasks.at[maker->ids[task]].order = created->time;
		wp_add_edge(maker->inference,
		            task ? wp_point_at(created->thread, created->time) : wp_task_end(model, start),
		            point, (struct wp_edge){.kind = WP_EDGE_TASK});
		wait_for_depends(maker, task, point);
		const struct wp_omp_point *ended =
			&maker->openmp->points.at[maker->openmp->tasks.at[task].ended];

		if (maker->openmp->tasks.at[task].undeferred && ended->thread)
			wait_for(maker, task, wp_point_at(ended->thread, ended->time));
	}
	if (maker->resumes.n)
		qsort(maker->resumes.at, maker->resumes.n / 2, 2 * sizeof(uint32_t), by_id);
	for (size_t i = 0; i < maker->resumes.n; i += 2)
		add_wait(maker, maker->resumes.at[i], maker->resumes.at[i + 1]);
}

struct wp_phase_tasks wp_make_phase_tasks(struct wp_task_maker *maker,
                                          const struct wp_omp_interval *phase, uint32_t pool,
                                          uint32_t start)
{
	struct wp_model *model = maker->inference->model;
	struct wp_phase_tasks tasks = {.first = model->tasks.n};
	uint32_t first_explicit = tasks.first;

	maker->pieces.n = maker->resumes.n = maker->hand_out_ns = maker->hand_outs = maker->chunks = 0;
	for (uint32_t id = phase->parts; id; id = maker->openmp->parts.at[id].next)
		read_part(maker, phase, id);
	if (phase->size > 1)
		split_open_singles(maker, phase);
	WP_SORT_BY(maker->pieces, position);
	WP_SORT_BY(maker->pieces, job);
	for (struct piece *piece = maker->pieces.at, *end = piece + maker->pieces.n, *next; piece < end;
	     piece = next) {
		for (next = piece; next < end && next->job == piece->job;)
			next++;
		if (kind_of(piece->job) == OWN)
			tasks.dropped_ns += add_own_code(maker, phase, pool, piece, next);
		else if (kind_of(piece->job) == LOOP)
			add_loop(maker, pool, piece, next);
		else if (kind_of(piece->job) == SINGLE)
			add_single(maker, phase, pool, piece);
		else
			maker->ids[(uint32_t)piece->job] =
				add_task(maker, (struct wp_task){.pool = pool}, piece, next);
		if (kind_of(piece->job) != EXPLICIT)
			first_explicit = model->tasks.n;
	}
	tasks.end = model->tasks.n;
	model->pools.at[pool].task_ns =
		maker->hand_out_ns / MAX(MAX(maker->hand_outs, maker->chunks), 1);
	model->pools.at[pool].policy =
		first_explicit < tasks.end ? WP_POLICY_STEALING : WP_POLICY_QUEUE;
	add_edges(maker, tasks, first_explicit, start);
	return tasks;
}
