/* Waits of each kind, and dependencies that block nobody. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "scenario.h"

#define PIPE_CAPACITY 65536

static int ends[2];
static sem_t semaphore;
static sem_t *shared_semaphore;
static int unwatched_word;
static char bytes[PIPE_CAPACITY];

/* Runs `wait` in a new process, and `release` once that sleeps. */
static void wait_in_child(void (*wait)(void), void (*release)(void))
{
	pid_t child = start_process(wait);

	await_sleep(child);
	release();
	reap(child);
}

FRAME void read_byte(void)
{
	CHECK(read(ends[0], bytes, 1) == 1);
}

FRAME void write_byte(void)
{
	CHECK(write(ends[1], bytes, 1) == 1);
}

FRAME void poll_for_byte(void)
{
	CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 60000) == 1);
}

FRAME void empty_pipe(void)
{
	CHECK(read(ends[0], bytes, PIPE_CAPACITY) == PIPE_CAPACITY);
}

static void pipes(void)
{
	CHECK(!pipe(ends) && fcntl(ends[0], F_SETPIPE_SZ, PIPE_CAPACITY) == PIPE_CAPACITY);
	wait_in_child(read_byte, write_byte);
	CHECK(write(ends[1], bytes, PIPE_CAPACITY) == PIPE_CAPACITY);
	wait_in_child(write_byte, empty_pipe);
	read_byte();
	wait_in_child(poll_for_byte, write_byte);
}

static void loopback(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	CHECK(!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 1));
	CHECK(!getsockname(listener, (struct sockaddr *)&address, &size));
	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(!connect(ends[1], (struct sockaddr *)&address, size));
	ends[0] = accept(listener, NULL, NULL);
	wait_in_child(read_byte, write_byte);
}

FRAME void *await_semaphore(void *unused)
{
	ends[0] = gettid();
	sem_wait(&semaphore);
	return unused;
}

FRAME void post_semaphore(void)
{
	CHECK(!sem_post(&semaphore));
}

FRAME void wake_nobody(void)
{
	CHECK(!syscall(SYS_futex, &unwatched_word, FUTEX_WAKE_PRIVATE, 7));
}

static void futexes(void)
{
	sem_init(&semaphore, 0, 0);

	pthread_t waiter = start_thread(await_semaphore);
	while (!*(volatile int *)&ends[0])
		usleep(1000);
	await_sleep(ends[0]);
	post_semaphore();
	pthread_join(waiter, NULL);
	wake_nobody();
}

static sem_t *map_semaphore(void)
{
	sem_t *mapped = mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, ends[0], 0);

	CHECK(mapped != MAP_FAILED);
	return mapped;
}

FRAME void await_shared_semaphore(void)
{
	CHECK(!sem_wait(map_semaphore())); /* at another address than the parent's */
}

FRAME void post_shared_semaphore(void)
{
	CHECK(!sem_post(shared_semaphore));
}

static void shared_futex(void)
{
	ends[0] = memfd_create("semaphore", 0);
	CHECK(!ftruncate(ends[0], sizeof(sem_t)));
	shared_semaphore = map_semaphore();
	sem_init(shared_semaphore, 1, 0);
	wait_in_child(await_shared_semaphore, post_shared_semaphore);
}

FRAME void take_file_lock(void)
{
	ends[0] = open("lock", O_CREAT | O_RDWR, 0600);
	CHECK(!flock(ends[0], LOCK_EX));
}

static void drop_file_lock(void)
{
	CHECK(!flock(ends[0], LOCK_UN));
}

FRAME void await_alarm(void)
{
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	ualarm(100000, 0);
	CHECK(sigwaitinfo(&alarm, NULL) == SIGALRM);
}

FRAME void sleep_in_poll(void)
{
	CHECK(!poll(NULL, 0, 20));
}

static void others(void)
{
	take_file_lock();
	wait_in_child(take_file_lock, drop_file_lock);
	await_alarm();
	sleep_in_poll();
}

static void *stand_by(void *unused)
{
	while (!*(volatile int *)&ends[0])
		continue;
	return unused;
}

FRAME void nap(void)
{
	CHECK(!usleep(2000));
}

/* On one CPU, the timer's interrupt lands on the busy thread. */
static void bystander(void)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	pin(pthread_self(), &allowed, 0);

	pthread_t busy = start_thread(stand_by);
	for (int i = 0; i < 30; i++)
		nap();
	*(volatile int *)&ends[0] = 1;
	pthread_join(busy, NULL);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"pipes", pipes},
		{"loopback", loopback},
		{"futexes", futexes},
		{"shared-futex", shared_futex},
		{"others", others},
		{"bystander", bystander},
		{0},
	};

	return play(scenarios, argc > 1 ? argv[1] : NULL);
}
