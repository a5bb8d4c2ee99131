/* Findings about MPI calls: the cost of communication itself, and waiting for one peer.
 *
 * The critical path leaves a call for the peer that it waits for. So what stays on the path inside
 * MPI is transfer: latency if the messages are small, and volume if they are large. */
#include <math.h>

#include "analysis/cluster/traffic.h"
#include "analysis/findings/waste.h"

/* Near this size, a message's copying takes about as long as its latency, in shared memory and on
 * today's networks alike: a microsecond, at 10 GB/s. */
#define LATENCY_BOUND_BYTES 10000
#define FEWER_CALLS 10
#define LESS_DATA 2

/* One line of the program that calls MPI. */
struct site {
	uint32_t node;
	bool *stacks;   /* at or below it */
	char *argument; /* for what-if */
	double ns;
	const char *call; /* the MPI function with most of `ns` */
};

static void clear_site(struct site *site)
{
	g_free(site->stacks);
	g_free(site->argument);
}

/* Takes the heaviest site's time out of `ns`, which is by node. */
static struct site take_site(const struct wp_survey *survey, double *ns)
{
	const struct wp_calls *calls = &survey->run->calls;
	struct site site = {.node = wp_own_heaviest(survey->own, ns).node, .call = "MPI"};
	double most = 0;

	if (!site.node)
		return site;
	site.stacks = wp_nodes_of_place(calls, site.node, &site.argument);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const char *call = wp_mpi_call_name(calls, calls->nodes[id].entry);

		site.stacks[id] |= site.stacks[calls->nodes[id].parent];
		if (!site.stacks[id])
			continue;
		if (call && ns[id] > most) {
			most = ns[id];
			site.call = call;
		}
		site.ns += ns[id];
		ns[id] = 0;
	}
	return site;
}

/* The part of the site's time that goes to copying data, as far as the stacks show. */
static double copying_share(const struct wp_survey *survey, const struct site *site)
{
	const struct wp_calls *calls = &survey->run->calls;
	double ns = 0;

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const char *name = wp_calls_function(calls, id)->name;

		if (site->stacks[id] && (strstr(name, "memcpy") || strstr(name, "memmove") ||
		                         strstr(name, "copy_") || strstr(name, "rep_movs")))
			ns += survey->profile->self[id].wall;
	}
	return ns / site->ns;
}

/* What the PMPI library counted at the site, in all ranks. */
static void count_calls(const struct wp_survey *survey, const struct site *site, double *calls,
                        double *bytes)
{
	*calls = *bytes = 0;
	WP_EACH (count, survey->run->mpi.counts)
		if (site->stacks[count->stack] && wp_mpi_count_is_selected(count, survey->filter)) {
			*calls += count->peer ? 0 : (double)count->calls;
			*bytes += (double)count->bytes;
		}
}

static void try_transfer(struct wp_survey *survey, const struct site *site)
{
	const struct wp_run *run = survey->run;
	double calls, bytes, copying = copying_share(survey, site);

	count_calls(survey, site, &calls, &bytes);
	bool volume = copying > 0.5 || bytes > LATENCY_BOUND_BYTES * calls;
	int factor = volume ? LESS_DATA : FEWER_CALLS;
	g_autoptr(WpScenario) remedy = wp_scenario_new(run);
	g_autofree bool *stacks = wp_overhead_stacks(run, WP_OVERHEAD_MPI, site->stacks);

	wp_scenario_speed_up_overhead(remedy, stacks, factor, "less communication");
	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_COMMUNICATION, site->node, site->ns, remedy);
	if (!finding)
		return;
	for (uint32_t id = 0; id < run->calls.n_nodes; id++)
		survey->explained_stacks[id] |= stacks[id];
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	g_autofree char *size = g_format_size((uint64_t)(bytes / MAX(calls, 1)));
	g_autofree char *basis =
		calls > 0
			? g_strdup_printf("The ranks make %.0f such calls, of %s each.", calls, size)
			: g_strdup_printf("Copying is %.0f%% of that; the calls were not counted, so their "
	                          "size is not known.",
	                          100 * copying);
	finding->title = g_strdup_printf("Communication %s at %s in %s", volume ? "volume" : "latency",
	                                 site->call, name);
	finding->evidence =
		g_strdup_printf("%.0f%% of the wall time is in this call while no peer is late. %s",
	                    wp_percent(site->ns, survey->wall), basis);
	finding->assumption =
		g_strdup(volume ? "if it moved half the data" : "if ten calls were fused into one");
	finding->advice = g_strdup(
		volume
			? "Send less: only what changed, in a smaller type, or with a partition that has less "
			  "surface. Or overlap the transfer with work, through non-blocking calls."
			: "Fuse the small messages or reductions into one call with an array, make them less "
			  "often, or overlap them with work through non-blocking calls.");
	wp_finding_add_option(finding, "--speedup", "overhead:mpi:%s=%d", site->argument, factor);
}

void wp_find_communication(struct wp_survey *survey)
{
	g_auto(WpWaste) waste = wp_waste_measure(survey, 1U << WP_OVERHEAD_MPI);

	for (int i = 0; i < WP_MAX_CANDIDATES && waste.wall > survey->notable; i++) {
		struct site site = take_site(survey, waste.by_node);

		if (site.stacks && site.ns > survey->notable)
			try_transfer(survey, &site);
		clear_site(&site);
	}
}

/* Gets each wait for a message at whose end the critical path came to the waiting rank. */
typedef void delay_visitor(struct wp_survey *survey, const struct wp_wait *wait, void *context);

static void visit_message_waits(struct wp_survey *survey, delay_visitor *visit, void *context)
{
	const struct wp_run *run = survey->run;
	const struct wp_path *path = survey->path;

	for (const struct wp_leg *leg = path->legs + 1; leg < path->legs + path->n_legs; leg++) {
		const struct wp_wait *wait =
			leg->thread ? wp_wait_from(survey->graph->model, leg->thread, leg->start) : NULL;

		if (!wait || wait->reason != WP_REASON_MESSAGE || !wait->waker ||
		    wait->start >= leg->start ||
		    !wp_survey_covers(survey, wait->thread, wait->start, wait->until) ||
		    (survey->filter->stacks && !survey->filter->stacks[wait->stack]))
			continue;
		/* A rank polls, and so may seem to do a little work in the middle of its wait. */
		struct wp_wait whole = *wait;
		const struct wp_span *spans = run->threads[wait->thread].spans;
		for (uint32_t at = wait->first;
		     at-- > 0 && spans[at].start >= leg[-1].start &&
		     run->calls.nodes[spans[at].stack].owner == run->calls.nodes[wait->stack].owner;)
			whole.start = spans[at].start;
		visit(survey, &whole, context);
	}
}

static void add_wait(G_GNUC_UNUSED struct wp_survey *survey, const struct wp_wait *wait, void *ns)
{
	((double *)ns)[wait->stack] += (double)(wait->until - wait->start);
}

/* What the peers did while the waits of one site lasted. */
struct peers {
	const struct site *site;
	double *work;   /* by node */
	double *caused; /* by thread */
};

static void add_peer(struct wp_survey *survey, const struct wp_wait *wait, void *context)
{
	struct peers *peers = context;

	if (!peers->site->stacks[wait->stack])
		return;
	peers->caused[wait->waker] += (double)(wait->until - wait->start);
	wp_add_thread_time(survey->run, wait->waker, wait->start, wait->until, peers->work);
}

static void explain_peer(struct wp_survey *survey, const struct wp_wait *wait, void *site)
{
	if (((const struct site *)site)->stacks[wait->stack])
		wp_survey_explain(survey, wait->waker, wait->start, wait->until);
}

/* If the peer runs code that no other rank has, the ranks most likely need its result. */
static bool is_serial_phase(const struct wp_survey *survey, const double *work)
{
	double balance = 0;

	for (uint32_t id = 0; id < survey->run->calls.n_nodes; id++)
		balance += survey->serial[id] ? work[id] : -work[id];
	return balance > 0;
}

static void try_overlap(struct wp_survey *survey, struct site *site)
{
	const struct wp_run *run = survey->run;
	g_autofree double *work = g_new0(double, run->calls.n_nodes);
	g_autofree double *caused = g_new0(double, run->n_threads);

	visit_message_waits(survey, add_peer, &(struct peers){site, work, caused});
	if (is_serial_phase(survey, work))
		return;
	g_autoptr(WpScenario) remedy = wp_scenario_new(run);
	wp_scenario_overlap(remedy, site->stacks, "no wait for messages");
	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_LATE_SENDER, site->node, site->ns, remedy);
	if (!finding)
		return;
	visit_message_waits(survey, explain_peer, site);
	uint32_t peer = wp_index_of_max(caused, run->n_threads);
	uint32_t rank = run->tables->commands[run->threads[peer].command].rank;
	g_autofree char *who = rank ? g_strdup_printf("rank %u", rank - 1)
	                            : g_strdup_printf("process %u", run->threads[peer].pid);
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	g_autofree char *shares = wp_own_shares(survey->own, work);
	g_autofree char *lower = g_ascii_strdown(site->call, -1);
	bool sending = strstr(lower, "send") && !strstr(lower, "recv");

	finding->title =
		g_strdup_printf("Late %s at %s in %s", sending ? "receiver" : "sender", site->call, name);
	finding->evidence = g_strdup_printf(
		"For %.0f%% of the wall time a rank waits here with its own work still ahead of it, %.0f%% "
		"of that for %s. The peer's time meanwhile is %s.",
		wp_percent(site->ns, survey->wall), wp_percent(caused[peer], site->ns), who, shares);
	finding->assumption = g_strdup("if the rank could go on without the message");
	finding->advice = g_strdup(
		sending
			? "Have the peer post MPI_Irecv before its work, or send with MPI_Isend and wait "
			  "for it later."
			: "Have the peer send before its work, or post MPI_Irecv here and wait only after "
			  "the work that does not need the message. If all that work needs it, pass the data "
			  "on in smaller pieces.");
	wp_finding_add_option(finding, "--overlap", "%s", site->argument);
}

void wp_find_late_senders(struct wp_survey *survey)
{
	g_autofree double *ns = g_new0(double, survey->run->calls.n_nodes);

	visit_message_waits(survey, add_wait, ns);
	for (int i = 0; i < WP_MAX_CANDIDATES; i++) {
		struct site site = take_site(survey, ns);

		if (site.ns > survey->notable)
			try_overlap(survey, &site);
		clear_site(&site);
	}
}
