#include "collector/sources/ptrace/poller.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#include "bpf/protocol.h"
#include "collector/os/machine.h"
#include "collector/os/pt_regs.h"
#include "collector/sources/command.h"
#include "collector/sources/ptrace/tracee.h"
#include "symbols/elf/proc.h"

/* Mappings are read when the address space has changed in size. A library can also give way to one
 * as large, so they are read again as often as this part of the time pays for, in all processes. */
#define REMAP_DIVISOR 50
#define LONGEST_REMAP_NS 1000000000
/* Waits for a CPU are reported once they add up to this part of a period. */
#define DELAY_DIVISOR 8

/* The kernel's counts for a thread, at one time. */
struct reading {
	uint64_t time, sleeps;
	struct wp_thread_times times;
};

struct thread {
	pid_t tid, pid;
	char name[sizeof((struct wp_raw_task){0}.name)];
	bool dead;            /* a main thread that has exited before the others */
	bool job_stopped;     /* by SIGSTOP or its kin */
	bool stopping;        /* it was asked to stop, and is then to be reported as: */
	enum wp_off_cpu seen; /* its state at the poll */
	uint64_t seen_sp;     /* and, if it slept, its stack pointer */
	uint64_t reported;    /* its count of sleeps during the one that was reported, or 0 */
	uint64_t since;       /* the time of its last report */
	uint64_t delay_ns;    /* its waits for a CPU up to the reading that are yet to be reported */
	struct reading reading;
};

struct process {
	uint64_t space_kib, remap_at;
	GHashTable *mappings; /* those reported, as text */
};

struct wp_poller {
	struct wp_pipeline *pipeline;
	struct wp_stacks *stacks;
	uint64_t period_ns;
	bool no_arguments;
	GHashTable *threads, *processes;
	uint8_t stack_copy[WP_BPF_MAX_STACK];
};

static void process_free(void *data)
{
	struct process *process = data;
	g_clear_pointer(&process->mappings, g_hash_table_unref);
	g_free(process);
}

static struct wp_raw_event *stamp(struct wp_raw_event *event, uint8_t type, pid_t tid)
{
	event->time = wp_kernel_time();
	event->type = type;
	event->task = tid;
	return event;
}

static struct wp_raw_event *add(struct wp_poller *poller, uint8_t type, pid_t tid)
{
	return stamp(wp_pipeline_add(poller->pipeline, 0, NULL), type, tid);
}

struct remapping {
	struct wp_poller *poller;
	pid_t pid;
	GHashTable *before, *now;
};

static void report_mapping(const struct wp_mapping *listed, void *data)
{
	struct remapping *remapping = data;
	char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT
	                            " %" G_GUINT64_FORMAT,
	                            listed->start, listed->size, listed->offset, listed->inode);
	bool known = remapping->before && g_hash_table_contains(remapping->before, key);
	g_hash_table_add(remapping->now, key);
	if (known)
		return;
	const char *path = listed->path ?: "";
	struct wp_mapping *mapping;
	struct wp_raw_event *event = wp_pipeline_add(
		remapping->poller->pipeline, sizeof *mapping + strlen(path) + 1, (void **)&mapping);
	*mapping = *listed;
	mapping->path = memcpy(mapping + 1, path, strlen(path) + 1);
	mapping->pid = remapping->pid;
	stamp(event, WP_RAW_MAPPING, 0)->data = mapping;
	wp_stacks_open_file(remapping->poller->stacks, mapping);
}

static uint64_t own_cpu_ns(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

static void update_mappings(struct wp_poller *poller, pid_t tid,
                            const struct wp_thread_status *status)
{
	pid_t pid = status->pid;
	struct process *process = g_hash_table_lookup(poller->processes, GINT_TO_POINTER(pid));
	if (!process)
		g_hash_table_insert(poller->processes, GINT_TO_POINTER(pid),
		                    process = g_new0(struct process, 1));
	uint64_t now = wp_kernel_time();
	if (process->space_kib == status->space_kib && now < process->remap_at)
		return;
	g_autoptr(GHashTable) before = process->mappings;
	process->space_kib = status->space_kib;
	process->mappings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct remapping remapping = {poller, pid, before, process->mappings};
	uint64_t cpu_before = own_cpu_ns();
	wp_process_mappings(tid, report_mapping, &remapping, NULL);
	uint64_t cost_ns = (own_cpu_ns() - cpu_before) * g_hash_table_size(poller->processes);
	process->remap_at = now + MIN(cost_ns * REMAP_DIVISOR, LONGEST_REMAP_NS);
}

static size_t copy_stack(struct wp_poller *poller, pid_t tid, struct wp_capture *capture)
{
	return capture->stack_size = wp_tracee_copy(tid, capture->registers[WP_NATIVE_SP],
	                                            poller->stack_copy, sizeof poller->stack_copy);
}

/* `capture` may be NULL. Its stack is in `stack_copy`. */
static struct wp_raw_event *report_state(struct wp_poller *poller, struct thread *thread,
                                         enum wp_off_cpu state, const struct wp_capture *capture)
{
	bool kept = capture && wp_pipeline_backlog(poller->pipeline) < WP_BACKLOG_WITHOUT_STACKS;
	struct wp_raw_stack *stack;
	struct wp_raw_event *event = wp_pipeline_add(
		poller->pipeline, kept ? sizeof *stack + capture->stack_size : 0, (void **)&stack);
	stamp(event, WP_EV_STATE, thread->tid)->detail = state;
	thread->since = event->time;
	event->stack_lost = capture && !kept;
	if (!kept)
		return event;
	*stack = (struct wp_raw_stack){.user = *capture};
	stack->user.stack = memcpy(stack + 1, poller->stack_copy, capture->stack_size);
	event->stack = stack;
	return event;
}

static void report_name(struct wp_poller *poller, struct thread *thread, const char *name)
{
	if (strcmp(thread->name, name) == 0)
		return;
	g_strlcpy(thread->name, name, sizeof thread->name);
	stamp(wp_pipeline_add_text(poller->pipeline, name), WP_EV_RENAME, thread->tid);
}

static struct reading take_reading(pid_t tid, const struct wp_thread_status *status)
{
	struct reading reading = {.time = wp_kernel_time(), .sleeps = status->sleeps};
	wp_thread_times(tid, &reading.times);
	return reading;
}

/* The kernel's count leaves out the time in a stop, which is long if the tracer itself waits for a
 * CPU. If that stop was the only sleep, all the time off a CPU counts. */
static uint64_t delay_between(const struct reading *before, const struct reading *after)
{
	if (after->times.cpu_ns <= before->times.cpu_ns)
		return 0;
	if (after->sleeps > before->sleeps + 1)
		return after->times.delay_ns - before->times.delay_ns;
	uint64_t elapsed_ns = after->time - before->time;
	uint64_t cpu_ns = after->times.cpu_ns - before->times.cpu_ns;
	return elapsed_ns - MIN(elapsed_ns, cpu_ns);
}

/* Reports that the thread, which is stopped or has exited, waited for a CPU until now. */
static void report_delay(struct wp_poller *poller, struct thread *thread,
                         const struct wp_thread_status *status, const struct wp_capture *capture)
{
	struct reading reading = take_reading(thread->tid, status);
	uint64_t since = thread->since;
	thread->delay_ns += delay_between(&thread->reading, &reading);
	thread->reading = reading;
	if (thread->delay_ns <= poller->period_ns / DELAY_DIVISOR)
		return;
	struct wp_raw_event *event = report_state(poller, thread, WP_OFF_PREEMPTED, capture);
	event->time -= MIN(thread->delay_ns, MIN(event->time - since, WP_POLLER_BACKDATING_NS));
	thread->delay_ns = 0;
}

static void report_death(struct wp_poller *poller, struct thread *thread, int wait_status)
{
	if (thread->dead)
		return;
	thread->dead = true;
	add(poller, WP_EV_EXIT, thread->tid)->value = wait_status;
	add(poller, WP_EV_SWITCH_OUT, thread->tid)->detail = WP_OFF_DEAD;
}

/* A new thread's first stop may come before its creator's. So the main thread of its own process,
 * or of its parent, stands for the creator. */
static struct thread *introduce(struct wp_poller *poller, pid_t tid, bool is_command)
{
	struct wp_thread_status status = {.pid = tid};
	wp_thread_status(tid, &status);
	struct thread *thread = g_new(struct thread, 1);
	*thread = (struct thread){.tid = tid, .pid = status.pid};
	g_strlcpy(thread->name, status.name, sizeof thread->name);
	thread->reading = take_reading(tid, &status);
	g_hash_table_replace(poller->threads, GINT_TO_POINTER(tid), thread);

	struct wp_raw_task *task;
	struct wp_raw_event *event = wp_pipeline_add(poller->pipeline, sizeof *task, (void **)&task);
	*task = (struct wp_raw_task){.pid = status.pid, .tid = tid, .is_command = is_command};
	g_strlcpy(task->name, status.name, sizeof task->name);
	event->data = task;
	stamp(event, is_command ? WP_RAW_FOUND : WP_EV_FORK, tid);
	if (!is_command) {
		event->other = thread->pid == tid ? status.parent : thread->pid;
		report_state(poller, thread, WP_OFF_NONE, NULL);
	}
	return thread;
}

struct wp_poller *wp_poller_new(struct wp_pipeline *pipeline, struct wp_stacks *stacks,
                                uint64_t period_ns, bool no_arguments)
{
	struct wp_poller *poller = g_new0(struct wp_poller, 1);
	poller->pipeline = pipeline;
	poller->stacks = stacks;
	poller->period_ns = period_ns;
	poller->no_arguments = no_arguments;
	poller->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	poller->processes = g_hash_table_new_full(NULL, NULL, NULL, process_free);
	return poller;
}

void wp_poller_follow(struct wp_poller *poller, pid_t command)
{
	introduce(poller, command, true);
}

void wp_poller_free(struct wp_poller *poller)
{
	if (!poller)
		return;
	g_hash_table_unref(poller->threads);
	g_hash_table_unref(poller->processes);
	g_free(poller);
}

static void ask_to_stop(struct thread *thread, enum wp_off_cpu seen, uint64_t sp)
{
	thread->seen = seen;
	thread->seen_sp = sp;
	thread->stopping = ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) == 0;
}

static void poll_sleeper(struct wp_poller *poller, struct thread *thread,
                         const struct wp_thread_status *status, const struct wp_thread_wait *wait)
{
	enum wp_off_cpu reason =
		thread->job_stopped ? WP_OFF_STOPPED : wp_tracee_reason(wait, status->state);
	if (status->state == 'S' && wp_tracee_wait_resumes(wait, reason)) {
		ask_to_stop(thread, reason, wait->sp);
		return;
	}
	struct wp_capture capture = {.pc = wait->pc, .known = 1u << WP_NATIVE_SP};
	capture.registers[WP_NATIVE_SP] = wait->sp;
	copy_stack(poller, thread->tid, &capture);
	struct wp_thread_wait after;
	bool held_still =
		wp_thread_wait(thread->tid, &after) && after.sp == wait->sp && after.pc == wait->pc;
	update_mappings(poller, thread->tid, status);
	report_state(poller, thread, reason, held_still ? &capture : NULL);
	thread->reported = held_still ? status->sleeps : 0;
}

static void poll_thread(struct wp_poller *poller, struct thread *thread)
{
	struct wp_thread_status status;
	struct wp_thread_wait wait;
	if (thread->dead || thread->stopping || !wp_thread_status(thread->tid, &status))
		return;
	report_name(poller, thread, status.name);
	if (status.state == 'Z' && thread->tid == thread->pid)
		report_death(poller, thread, 0);
	bool awake = status.state == 'R';
	bool in_unserved_stop = status.state == 't' && !thread->job_stopped;
	if (status.state == 'Z' || in_unserved_stop ||
	    (!awake && thread->reported && thread->reported == status.sleeps))
		return;
	if (!awake && wp_thread_wait(thread->tid, &wait))
		poll_sleeper(poller, thread, &status, &wait);
	else if (thread->job_stopped)
		report_state(poller, thread, WP_OFF_STOPPED, NULL);
	else
		ask_to_stop(thread, WP_OFF_NONE, 0);
}

void wp_poller_poll(struct wp_poller *poller, bool afresh)
{
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, poller->threads);
	for (void *thread; g_hash_table_iter_next(&iterator, NULL, &thread);) {
		if (afresh)
			((struct thread *)thread)->reported = 0;
		poll_thread(poller, thread);
	}
}

static void sample(struct wp_poller *poller, struct thread *thread)
{
	struct wp_capture capture = {0};
	struct wp_thread_status status;
	/* This waits until the thread is off its CPU, so that the stop is among its sleeps. */
	bool captured = wp_tracee_registers(thread->tid, &capture);
	if (!wp_thread_status(thread->tid, &status))
		return;
	if (captured) {
		copy_stack(poller, thread->tid, &capture);
		update_mappings(poller, thread->tid, &status);
	}
	bool asleep =
		thread->seen_sp && (!captured || capture.registers[WP_NATIVE_SP] == thread->seen_sp);
	if (!asleep)
		report_delay(poller, thread, &status, captured ? &capture : NULL);
	report_state(poller, thread, asleep ? thread->seen : WP_OFF_NONE, captured ? &capture : NULL);
	/* Going back to sleep counts as one more. */
	thread->reported = asleep ? status.sleeps + 1 : 0;
}

/* Whichever thread execs takes the place of the main one. */
static void take_exec(struct wp_poller *poller, struct thread *leader)
{
	unsigned long former = leader->tid;
	ptrace(PTRACE_GETEVENTMSG, leader->tid, NULL, &former);
	add(poller, WP_RAW_UNMAPPED, 0)->value = leader->tid;
	g_hash_table_remove(poller->processes, GINT_TO_POINTER(leader->tid));
	stamp(wp_command_add_running(poller->pipeline, leader->tid, poller->no_arguments), WP_EV_EXEC,
	      leader->tid)
		->other = former;
	if ((pid_t)former != leader->tid)
		g_hash_table_remove(poller->threads, GINT_TO_POINTER(former));
	*leader = (struct thread){.tid = leader->tid, .pid = leader->tid};
	struct wp_thread_status status;
	if (wp_thread_status(leader->tid, &status)) {
		leader->reading = take_reading(leader->tid, &status);
		report_name(poller, leader, status.name);
		/* The hooks may report a place in the program before any poll has stopped it. */
		update_mappings(poller, leader->tid, &status);
	}
	report_state(poller, leader, WP_OFF_NONE, NULL);
}

/* The new thread stops by itself only once it has a CPU, and by then its creator may have exited.
 */
static void take_clone(struct wp_poller *poller, pid_t creator)
{
	unsigned long tid;
	struct wp_thread_status status;
	if (ptrace(PTRACE_GETEVENTMSG, creator, NULL, &tid) == 0 &&
	    !g_hash_table_contains(poller->threads, GINT_TO_POINTER(tid)) &&
	    wp_thread_status((pid_t)tid, &status) && status.pid != (pid_t)tid)
		introduce(poller, (pid_t)tid, false);
}

void wp_poller_stopped(struct wp_poller *poller, pid_t tid, int wait_status)
{
	struct thread *thread =
		g_hash_table_lookup(poller->threads, GINT_TO_POINTER(tid)) ?: introduce(poller, tid, false);
	int event = wait_status >> 16, signal = WSTOPSIG(wait_status);
	thread->job_stopped = event == PTRACE_EVENT_STOP && signal != SIGTRAP;

	if (event == PTRACE_EVENT_CLONE)
		take_clone(poller, tid);
	/* Any stop uses up a request to stop. */
	if (event == PTRACE_EVENT_EXEC)
		take_exec(poller, thread);
	else if (thread->stopping)
		sample(poller, thread);
	thread->stopping = false;
	/* A traced thread is woken even by a signal that it ignores. */
	if (event == 0 || event == PTRACE_EVENT_STOP)
		wp_tracee_hide_interruption(tid);
	ptrace(thread->job_stopped ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL,
	       (void *)(long)(event ? 0 : signal));
}

void wp_poller_exited(struct wp_poller *poller, pid_t tid, int wait_status)
{
	struct thread *thread = g_hash_table_lookup(poller->threads, GINT_TO_POINTER(tid));
	struct wp_thread_status status;
	if (thread && !thread->dead && !thread->reported && wp_thread_status(tid, &status))
		report_delay(poller, thread, &status, NULL);
	if (thread)
		report_death(poller, thread, wait_status);
	g_hash_table_remove(poller->threads, GINT_TO_POINTER(tid));
	g_hash_table_remove(poller->processes, GINT_TO_POINTER(tid));
}
