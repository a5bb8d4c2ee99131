/* Page faults and disk waits of known size.
 *
 *     pages touch FIRST SECOND   touch_first and touch_second fault in so many fresh pages
 *     pages mixed FIRST SECOND   the same, in 500 alternating turns
 *     pages beside FIRST SECOND  the same, but the second in a thread that wakes nobody
 *     pages mapped FILE PAGES    read_mapped takes a major fault for each page of a new file
 *     pages synced FILE PAGES    save writes and syncs a new file, page by page
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))
#define TURNS 500

static size_t page;
static _Atomic int finished;

static void check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

/* A guard page keeps the kernel from joining it to a neighbour. */
static char *fresh(size_t pages)
{
	char *memory = mmap(NULL, (pages + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED, "mmap");
	madvise(memory, (pages + 2) * page, MADV_NOHUGEPAGE);
	check(!mprotect(memory + page, pages * page, PROT_READ | PROT_WRITE), "mprotect");
	return memory + page;
}

static KEPT void touch_first(volatile char *memory, size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1; /* the first's line */
}

static KEPT void touch_second(volatile char *memory, size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 2;
}

static void *stand_aside(void *pages)
{
	touch_second(fresh(*(size_t *)pages), *(size_t *)pages);
	finished = 1;
	for (;;)
		pause();
	return NULL;
}

static void touch(size_t first, size_t second, size_t turns)
{
	char *one = fresh(first), *other = fresh(second);

	for (size_t turn = 0; turn < turns; turn++) {
		touch_first(one + turn * (first / turns) * page, first / turns);
		touch_second(other + turn * (second / turns) * page, second / turns);
	}
}

static KEPT int save(const char *path, size_t pages, size_t pages_per_sync)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
	char *block = memset(fresh(1), 1, page);

	check(fd >= 0, path);
	for (size_t i = 1; i <= pages; i++) {
		check(write(fd, block, page) == (ssize_t)page, "write");
		check(i % pages_per_sync || !fdatasync(fd), "fdatasync");
	}
	return fd;
}

static KEPT void read_mapped(int fd, size_t pages)
{
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);

	char *memory = mmap(NULL, pages * page, PROT_READ, MAP_SHARED, fd, 0);
	check(memory != MAP_FAILED, "mmap");
	madvise(memory, pages * page, MADV_RANDOM);
	for (size_t i = 0; i < pages; i++)
		check(((volatile char *)memory)[i * page] == 1, "the file's contents");
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	static size_t second;
	size_t first = strtoul(argv[2], NULL, 10);
	pthread_t thread;

	second = strtoul(argv[3], NULL, 10);
	page = getpagesize();
	if (!strcmp(argv[1], "mapped")) {
		read_mapped(save(argv[2], second, second), second);
	} else if (!strcmp(argv[1], "synced")) {
		save(argv[2], second, 1);
	} else if (!strcmp(argv[1], "beside")) {
		check(!pthread_create(&thread, NULL, stand_aside, &second), "pthread_create");
		touch_first(fresh(first), first);
		while (!finished)
			usleep(20000);
	} else {
		touch(first, second, strcmp(argv[1], "mixed") ? 1 : TURNS);
	}
	return 0;
}
