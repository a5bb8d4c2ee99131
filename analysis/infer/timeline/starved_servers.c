/* A server that waits long for a CPU, and finds a request when it gets one, as mpiexec does beside
 * ranks that fill the machine.
 *
 *     server  ..poll..|-|:::::::::ready, with no CPU::::::::|-reply|..poll..
 *     client  -----------------work-----------|ask|..poll..........|--work--
 *
 * The request woke nobody, so it left no event. With a CPU, the server would have gone back to
 * sleep until then. So up to the request it waited for the client, and only after it for a CPU. The
 * signs are that it came straight from a sleep on sockets, and goes straight on to wake a thread
 * that has begun such a sleep meanwhile, or to reap a child that has ended meanwhile.
 *
 * That is wrong where the client asked for nothing, and only needed what the server was about to
 * send anyway: a faster client would then wait longer.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "base/sort.h"

/* The work of an event loop between a sleep and a reply. */
#define MAX_WORK_NS 2000000
/* A shorter wait for a CPU is a few of the scheduler's turns, which a busy machine gives anyone. */
#define MIN_STARVED_NS 20000000

struct request {
	uint64_t time;
	uint32_t client, span; /* the server's span that holds `time` */
};
WP_DEFINE_ARRAY(request_list, struct request)

static bool sleeps_on_sockets(const struct wp_span *span)
{
	return span->state == WP_BLOCKED &&
	       (span->reason == WP_REASON_POLL || span->reason == WP_REASON_SOCKET);
}

/* Goes back from `time` to the span that holds `from`, or to a sleep. Returns NULL if the thread
 * worked long in between. */
static const struct wp_span *look_back(const struct wp_thread *thread, uint64_t time, uint64_t from)
{
	const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, time - 1)];

	for (uint64_t work = 0; span > thread->spans && span->state != WP_BLOCKED && span->start > from;
	     span--)
		if (wp_span_on_cpu(span) &&
		    (work += MIN(time, wp_span_end(span)) - span->start) > MAX_WORK_NS)
			return NULL;
	return span;
}

static void judge(const struct wp_thread *server, uint64_t served, uint32_t client, uint64_t asked,
                  struct request_list *requests)
{
	const struct wp_span *starved = server->n_spans ? look_back(server, served, asked) : NULL;

	if (!starved || starved->state != WP_RUNNABLE || starved->reason ||
	    asked < starved->start + MIN_STARVED_NS || asked >= wp_span_end(starved))
		return;
	const struct wp_span *sleep = look_back(server, starved->start, 0);
	if (sleep && sleeps_on_sockets(sleep))
		request_list_add(requests, (struct request){asked, client, starved - server->spans});
}

/* Of the requests that came in one wait for a CPU, the last counts. */
static void add_edges(struct wp_thread *server, struct request_list *requests)
{
	g_auto(wp_splits) splits = {0};
	size_t count = 0;

	WP_SORT_BY(*requests, time);
	WP_EACH (request, *requests)
		if (request == &WP_LAST(*requests) || request[1].span != request->span) {
			wp_splits_add(&splits, (struct wp_change){request->time, request->span});
			requests->at[count++] = *request;
		}
	wp_split_spans(server, &splits);
	for (size_t i = 0; i < count; i++) {
		struct wp_span *wait = &server->spans[requests->at[i].span + i];

		wait->reason = WP_REASON_POLL;
		wp_span_infer_waker(wait, requests->at[i].client, WP_RULE_STARVED_SERVER);
	}
}

void wp_infer_starved_servers(struct wp_run *run)
{
	struct request_list *requests = g_new0(struct request_list, run->n_threads);

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];

		WP_EACH_SPAN (span, thread)
			if (span->waker && sleeps_on_sockets(span))
				judge(&run->threads[span->waker], wp_span_end(span), id, span->start,
				      &requests[span->waker]);
		for (uint32_t i = 0; i < thread->n_syncs; i++) {
			const struct wp_sync_point *reap = &thread->syncs[i];

			if (reap->kind == WP_SYNC_REAP && run->threads[reap->object].n_spans)
				judge(thread, reap->time, reap->object, run->threads[reap->object].end,
				      &requests[id]);
		}
	}
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (requests[id].n)
			add_edges(&run->threads[id], &requests[id]);
	request_list_free_each(requests, run->n_threads);
}
