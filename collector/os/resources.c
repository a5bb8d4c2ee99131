#include "collector/os/resources.h"

#include <sched.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORT_SLICE_NS 300000

static void set_scheduling(int policy, int nice, uint64_t slice_ns)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline, period;
	} attributes = {
		.size = sizeof(attributes), .policy = policy, .nice = nice, .slice_ns = slice_ns};

	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* A real-time policy would be prompter, but would wake the thread on top of the program even while
 * another CPU idles. From Linux 6.12, a short slice lets it go first. */
void wp_schedule_prompt(void)
{
	set_scheduling(SCHED_OTHER, PRIO_MIN, SHORT_SLICE_NS);
}

void wp_schedule_patient(void)
{
	set_scheduling(SCHED_BATCH, PRIO_MIN / 2, 0);
}

sigset_t wp_block_signals(void)
{
	sigset_t blocked, before;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	return before;
}

void wp_raise_limit(int resource)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}
