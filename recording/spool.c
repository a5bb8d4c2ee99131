#include "recording/spool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "recording/chunk.h"
#include "recording/index.h"

#define FLUSH_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)

/* A batch is full at any of these. With the longest string on top, it stays within the limits. */
#define BATCH_EVENTS (1u << 15)
#define BATCH_ROWS (1u << 15)
#define BATCH_TEXT (1u << 20)
/* Batches that may wait to be written: 30 MB of events. */
#define BACKLOG 24

struct wp_spool {
	int fd;
	pthread_t thread;
	bool running;

	GMutex lock;
	GCond work, progress;
	struct wp_batch *open, *spare;
	GQueue backlog; /* the head may be being written */
	uint64_t time;  /* of the last event */
	uint32_t last_id[WP_KIND_COUNT];
	uint64_t sealed, written; /* batches */
	uint64_t size;
	int failure;
	bool closing;
};

static void fail(struct wp_spool *spool, int cause)
{
	if (!spool->failure)
		spool->failure = cause;
}

/* Hands the open batch to the thread, if there is anything in it. */
static void seal(struct wp_spool *spool)
{
	struct wp_batch *batch = spool->open;

	if (!batch->n_rows && !batch->events->len && !batch->last)
		return;
	if (spool->failure || spool->closing) {
		wp_batch_reset(batch);
		return;
	}
	memcpy(batch->last_id, spool->last_id, sizeof(batch->last_id));
	g_queue_push_tail(&spool->backlog, batch);
	spool->sealed++;
	spool->open = spool->spare ? g_steal_pointer(&spool->spare) : wp_batch_new();
	g_cond_signal(&spool->work);
}

/* Writes and empties `bytes`. It is called without the lock. */
static void write_out(struct wp_spool *spool, GByteArray *bytes)
{
	size_t done = 0;
	int cause = 0;

	while (done < bytes->len && !cause) {
		ssize_t wrote = write(spool->fd, bytes->data + done, bytes->len - done);

		if (wrote > 0)
			done += wrote;
		else if (wrote < 0 && (errno == EINTR || errno == EAGAIN))
			poll(&(struct pollfd){.fd = spool->fd, .events = POLLOUT}, 1, -1);
		else
			cause = wrote < 0 ? errno : ENOSPC;
	}
	g_byte_array_set_size(bytes, 0);

	g_mutex_lock(&spool->lock);
	spool->size += done;
	fail(spool, cause);
	g_mutex_unlock(&spool->lock);
}

/* Waits for a batch, sealing the open one when its time is up. Returns NULL on closing. */
static struct wp_batch *await_batch(struct wp_spool *spool)
{
	gint64 deadline = g_get_monotonic_time() + FLUSH_INTERVAL;

	while (g_queue_is_empty(&spool->backlog) && !spool->closing) {
		if (!g_cond_wait_until(&spool->work, &spool->lock, deadline)) {
			seal(spool);
			deadline = g_get_monotonic_time() + FLUSH_INTERVAL;
		}
	}
	return g_queue_peek_head(&spool->backlog);
}

static void retire_batch(struct wp_spool *spool)
{
	struct wp_batch *batch = g_queue_pop_head(&spool->backlog);

	wp_batch_reset(batch);
	g_clear_pointer(&spool->spare, wp_batch_free);
	spool->spare = batch;
	spool->written++;
	g_cond_broadcast(&spool->progress);
}

static void *run(void *data)
{
	struct wp_spool *spool = data;
	struct wp_encoder *encoder = wp_encoder_new(WP_PART_EVENTS);
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	pthread_setname_np(pthread_self(), "wallprof-write");
	wp_pack_file_header(bytes);
	write_out(spool, bytes);

	g_mutex_lock(&spool->lock);
	for (struct wp_batch *batch; (batch = await_batch(spool)); retire_batch(spool)) {
		if (spool->failure)
			continue;
		g_mutex_unlock(&spool->lock);
		bool encoded = wp_encode_batch(encoder, batch, bytes);
		write_out(spool, bytes);
		g_mutex_lock(&spool->lock);
		fail(spool, encoded ? 0 : ENOMEM);
	}
	g_mutex_unlock(&spool->lock);
	wp_encoder_free(encoder);
	return NULL;
}

struct wp_spool *wp_spool_new(int fd)
{
	struct wp_spool *spool = g_new0(struct wp_spool, 1);
	sigset_t all;
	sigset_t before;

	spool->fd = fd;
	spool->open = wp_batch_new();
	g_mutex_init(&spool->lock);
	g_cond_init(&spool->work);
	g_cond_init(&spool->progress);

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int cause = pthread_create(&spool->thread, NULL, run, spool);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	spool->running = !cause;
	if (cause)
		fail(spool, cause);
	return spool;
}

int wp_spool_close(struct wp_spool *spool, bool whole)
{
	g_mutex_lock(&spool->lock);
	seal(spool);
	/* In a chunk of its own, the end mark outlives damage to the last events, and counts them. */
	spool->open->last = whole;
	seal(spool);
	spool->closing = true;
	g_cond_signal(&spool->work);
	g_mutex_unlock(&spool->lock);

	if (spool->running)
		pthread_join(spool->thread, NULL);
	spool->running = false;
	return spool->failure;
}

void wp_spool_free(struct wp_spool *spool)
{
	wp_spool_close(spool, false);
	wp_batch_free(spool->open);
	g_clear_pointer(&spool->spare, wp_batch_free);
	g_mutex_clear(&spool->lock);
	g_cond_clear(&spool->work);
	g_cond_clear(&spool->progress);
	g_free(spool);
}

void wp_spool_lock(struct wp_spool *spool)
{
	g_mutex_lock(&spool->lock);
	while (spool->backlog.length >= BACKLOG)
		g_cond_wait(&spool->progress, &spool->lock);
}

void wp_spool_unlock(struct wp_spool *spool)
{
	g_mutex_unlock(&spool->lock);
}

uint32_t wp_spool_define(struct wp_spool *spool, enum wp_kind kind, const void *row,
                         const char *text)
{
	struct wp_batch *batch = spool->open;

	if (spool->last_id[kind] + 1 >= WP_MAX_IDS) {
		seal(spool);
		fail(spool, EOVERFLOW);
		return 0;
	}
	g_array_append_vals(batch->rows[kind], row, 1);
	if (text)
		g_byte_array_append(batch->text, (const uint8_t *)text,
		                    ((const struct wp_string_size *)row)->size);
	spool->last_id[kind] += !wp_schemas[kind].amendment;
	if (++batch->n_rows >= BATCH_ROWS || batch->text->len >= BATCH_TEXT)
		seal(spool);
	return spool->last_id[kind];
}

size_t wp_spool_events(struct wp_spool *spool, const struct wp_event *events, size_t count)
{
	GArray *pending = spool->open->events;
	uint64_t previous = spool->time;
	size_t taken = MIN(count, BATCH_EVENTS - pending->len);

	g_array_set_size(pending, pending->len + taken);
	struct wp_event *copies = &g_array_index(pending, struct wp_event, pending->len - taken);
	for (size_t i = 0; i < taken; i++) {
		uint64_t time = CLAMP(events[i].time, previous, WP_MAX_TIME);

		copies[i] = events[i];
		copies[i].time = time - previous;
		previous = time;
	}
	spool->time = previous;
	if (pending->len == BATCH_EVENTS)
		seal(spool);
	return taken;
}

void wp_spool_flush(struct wp_spool *spool)
{
	g_mutex_lock(&spool->lock);
	seal(spool);
	for (uint64_t sealed = spool->sealed; spool->written < sealed;)
		g_cond_wait(&spool->progress, &spool->lock);
	g_mutex_unlock(&spool->lock);
}

bool wp_spool_failed(struct wp_spool *spool)
{
	g_mutex_lock(&spool->lock);
	bool failed = spool->failure != 0;
	g_mutex_unlock(&spool->lock);
	return failed;
}

uint64_t wp_spool_size(struct wp_spool *spool)
{
	g_mutex_lock(&spool->lock);
	uint64_t size = spool->size;
	g_mutex_unlock(&spool->lock);
	return size;
}
