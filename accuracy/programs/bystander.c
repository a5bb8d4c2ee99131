/* Half the run is sleep. A busy thread that nobody waits for shares the sleeper's CPU, so each
 * timer interrupt lands on it and makes it look like the waker. */
#include "work.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

WORK(busy_bystander)
WORK(handle_reply)

static atomic_int replied;

__attribute__((noinline)) void await_reply(void)
{
	for (int i = 0; i < 10; i++)
		usleep(50000);
	replied = 1;
}

static void *bystander(void *unused)
{
	while (!replied)
		busy_bystander(0.2);
	return unused;
}

int main(void)
{
	pthread_t other;
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	pthread_create(&other, NULL, bystander, NULL);
	await_reply();
	handle_reply(500);
}
