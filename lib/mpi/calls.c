#include "lib/mpi/calls.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* A thread may make one note in this time. A note costs it under a tenth of a microsecond. */
#define LEAST_NS_PER_NOTE 10000
/* All ranks of a host may make one in this time, which is about what the collector needs. */
#define HOST_NS_PER_NOTE 1000
/* A thread may save up this much time for an exchange with many peers. Having run out, it needs the
 * second amount to start again. */
#define MAX_CREDIT_NS 300000000
#define RESUME_CREDIT_NS 50000000
#define SEND_COUNTS_NS 100000000
#define SITE_BITS 10
#define SITE_SLOTS (1U << SITE_BITS)
#define NO_PEER (-1)

/* The calls from one site, or the messages from it to one peer, since the counts were last sent. */
struct site {
	uintptr_t address; /* 0 in a free slot */
	const char *name;
	uint64_t calls, bytes;
	int peer;
};

/* Per-thread state. When its thread exits, it waits with its counts for another to take it. */
struct wp_mpi_thread {
	struct wp_mpi_thread *next;
	_Atomic bool taken;
	bool in_call, only_counting;
	uint32_t n_sites;
	uint64_t credit_ns;
	uint64_t tick, counts_sent; /* on the coarse clock */
	struct site sites[SITE_SLOTS];
};

/* This model spares each wrapper a call into the loader. */
static __thread struct wp_mpi_thread *own __attribute__((tls_model("initial-exec")));
static __thread const void *overriding_site __attribute__((tls_model("initial-exec")));
static struct wp_mpi_thread *_Atomic threads;
static uint64_t ns_per_note = LEAST_NS_PER_NOTE;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;

/* It advances every few milliseconds, and costs a fraction of the exact clock. */
static uint64_t coarse_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void release_thread(void *thread)
{
	own = NULL;
	((struct wp_mpi_thread *)thread)->taken = false;
}

static void create_exit_key(void)
{
	pthread_key_create(&exit_key, release_thread);
}

static struct wp_mpi_thread *take_thread(void)
{
	struct wp_mpi_thread *thread = threads;

	while (thread && atomic_exchange(&thread->taken, true))
		thread = thread->next;
	if (!thread) {
		if (!(thread = calloc(1, sizeof(*thread))))
			return NULL;
		thread->taken = true;
		thread->next = threads;
		while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
			continue;
	}
	thread->only_counting = false;
	thread->credit_ns = MAX_CREDIT_NS;
	thread->tick = thread->counts_sent = coarse_now();
	pthread_once(&once, create_exit_key);
	pthread_setspecific(exit_key, thread);
	return own = thread;
}

static void send_counts(struct wp_mpi_thread *thread)
{
	uint64_t now = wp_channel_now();

	for (struct site *site = thread->sites; thread->n_sites; site++) {
		if (!site->address)
			continue;
		/* One byte before the return address is inside the call, and on its source line. */
		wp_channel_put(WP_CHANNEL_MPI_PLACE, (uint64_t)site->peer + 1, site->address - 1, NULL);
		wp_channel_put(WP_CHANNEL_MPI_CALLS, now, site->calls, site->name);
		if (site->bytes)
			wp_channel_put(WP_CHANNEL_MPI_BYTES, now, site->bytes, site->name);
		site->address = 0;
		thread->n_sites--;
	}
	thread->counts_sent = thread->tick;
}

static void count(const struct wp_mpi_call *call, int peer, uint64_t bytes)
{
	struct wp_mpi_thread *thread = call->thread;
	uint64_t hash = (call->site + ((uint64_t)peer << 32)) * UINT64_C(0x9e3779b97f4a7c15);
	struct site *site;

	for (hash >>= 64 - SITE_BITS;; hash++) {
		site = &thread->sites[hash % SITE_SLOTS];
		if (!site->address) {
			*site = (struct site){call->site, call->name, .peer = peer};
			thread->n_sites++;
		}
		if (site->address == call->site && site->peer == peer && site->name == call->name)
			break;
	}
	site->calls++;
	site->bytes += bytes;
	if (thread->n_sites > SITE_SLOTS / 2)
		send_counts(thread);
}

static void set_only_counting(struct wp_mpi_thread *thread, bool only_counting)
{
	if (thread->only_counting != only_counting)
		wp_channel_put(only_counting ? WP_CHANNEL_MPI_TRACE_OFF : WP_CHANNEL_MPI_TRACE_ON,
		               wp_channel_now(), 0, NULL);
	thread->only_counting = only_counting;
}

/* The credit is a token bucket. This is also the time to send the counts. */
static void earn_credit(struct wp_mpi_thread *thread)
{
	uint64_t now = coarse_now(), credit_ns = thread->credit_ns + now - thread->tick;

	if (now == thread->tick)
		return;
	thread->credit_ns = credit_ns < MAX_CREDIT_NS ? credit_ns : MAX_CREDIT_NS;
	thread->tick = now;
	if (thread->credit_ns >= RESUME_CREDIT_NS)
		set_only_counting(thread, false);
	if (now - thread->counts_sent >= SEND_COUNTS_NS)
		send_counts(thread);
}

/* Calls that are only counted spend credit too, so it grows again only once they slow down. */
static void spend_credit(struct wp_mpi_thread *thread, uint64_t notes)
{
	uint64_t ns = notes * ns_per_note;

	if (ns > thread->credit_ns)
		set_only_counting(thread, true);
	thread->credit_ns -= ns < thread->credit_ns ? ns : thread->credit_ns;
}

struct wp_mpi_call wp_mpi_call_begin(const char *name, const void *site)
{
	struct wp_mpi_thread *thread = own;

	if (!thread && !wp_channel_is_unheard() && wp_channel_is_open())
		thread = take_thread();
	if (!thread || thread->in_call)
		return (struct wp_mpi_call){0};
	thread->in_call = true;
	earn_credit(thread);
	return (struct wp_mpi_call){
		.thread = thread,
		.name = name,
		.site = (uintptr_t)(overriding_site ? overriding_site : site),
		.traced = !thread->only_counting,
	};
}

void wp_mpi_call_end(struct wp_mpi_call *call)
{
	struct wp_mpi_thread *thread = call->thread;

	if (!thread)
		return;
	if (call->entered && call->traced)
		wp_channel_put(WP_CHANNEL_MPI_LEAVE, wp_channel_now(), 0, NULL);
	count(call, NO_PEER, call->bytes);
	spend_credit(thread, call->notes + call->entered);
	thread->in_call = false;
}

/* The low bits of the return address tell call sites apart, and are the same in every rank. */
void wp_mpi_enter(struct wp_mpi_call *call)
{
	call->notes++;
	call->entered = true;
	if (call->traced)
		wp_channel_put(WP_CHANNEL_MPI_ENTER, wp_channel_now(), call->site & 0xfff, call->name);
}

void wp_mpi_note(struct wp_mpi_call *call, enum wp_channel_kind kind, uint64_t key)
{
	call->notes += key != 0;
	if (key && call->traced)
		wp_channel_put(kind, wp_channel_now(), key, NULL);
}

void wp_mpi_count_message(const struct wp_mpi_call *call, int peer, uint64_t bytes)
{
	count(call, peer, bytes);
}

void wp_mpi_override_site(const void *site)
{
	overriding_site = site;
}

void wp_mpi_share_host(int ranks)
{
	if ((uint64_t)ranks * HOST_NS_PER_NOTE > LEAST_NS_PER_NOTE)
		ns_per_note = (uint64_t)ranks * HOST_NS_PER_NOTE;
}

void wp_mpi_calls_finish(void)
{
	for (struct wp_mpi_thread *thread = threads; thread; thread = thread->next)
		send_counts(thread);
	if (own)
		own->in_call = true;
}

uint64_t wp_mpi_bytes(const struct wp_mpi_call *call, int64_t count, MPI_Datatype type)
{
	MPI_Count size = 0;

	if (!call->thread || count <= 0 || type == MPI_DATATYPE_NULL)
		return 0;
	PMPI_Type_size_x(type, &size);
	return size > 0 ? (uint64_t)size * (uint64_t)count : 0;
}
