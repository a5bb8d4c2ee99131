/* Runs a command, and measures it and the recorder that is this program's parent.
 *
 *     stopwatch FILE plain|bpf COMMAND...
 *
 * FILE gets six numbers: the command's start and end on CLOCK_MONOTONIC and the CPU time that it,
 * the parent and the parent's BPF programs used in between, in nanoseconds; and the command's peak
 * memory in KiB. The kernel times BPF programs only in the `bpf` mode, which slows each a little.
 */
#include <glob.h>
#include <linux/bpf.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void check(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(125);
	}
}

static long long read_clock(clockid_t clock)
{
	struct timespec now;

	check(clock_gettime(clock, &now) == 0, "clock_gettime");
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long cpu_time(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000000LL +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000LL;
}

static long long parents_bpf_time(void)
{
	static const char key[] = "run_time_ns:";
	char line[256];
	glob_t files = {0};
	long long total = 0;

	snprintf(line, sizeof(line), "/proc/%d/fdinfo/*", getppid());
	check(glob(line, 0, NULL, &files) == 0, line);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "r");

		if (!file)
			continue;
		while (fgets(line, sizeof(line), file)) {
			if (strncmp(line, key, strlen(key)) == 0)
				total += strtoll(line + strlen(key), NULL, 10);
		}
		fclose(file);
	}
	globfree(&files);
	return total;
}

int main(int argc, char **argv)
{
	if (argc < 4) {
		fputs("usage: stopwatch FILE plain|bpf COMMAND...\n", stderr);
		return 2;
	}
	int times_bpf = strcmp(argv[2], "bpf") == 0;
	clockid_t parent = 0;
	pid_t child = 0;
	int status = 0;
	struct rusage usage;

	if (times_bpf) {
		/* The kernel keeps these statistics for as long as the descriptor stays open. */
		union bpf_attr attr = {.enable_stats.type = BPF_STATS_RUN_TIME};

		check(syscall(SYS_bpf, BPF_ENABLE_STATS, &attr, sizeof(attr.enable_stats)) >= 0,
		      "BPF_ENABLE_STATS");
	}
	check(clock_getcpuclockid(getppid(), &parent) == 0, "clock_getcpuclockid");

	long long bpf = times_bpf ? parents_bpf_time() : 0;
	long long recorder = read_clock(parent);
	long long start = read_clock(CLOCK_MONOTONIC);
	check(posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ) == 0, argv[3]);
	check(wait4(child, &status, 0, &usage) == child, "wait4");
	long long end = read_clock(CLOCK_MONOTONIC);
	recorder = read_clock(parent) - recorder;
	bpf = times_bpf ? parents_bpf_time() - bpf : 0;

	FILE *out = fopen(argv[1], "w");
	check(out &&
	          fprintf(out, "%lld %lld %lld %lld %lld %ld\n", start, end, cpu_time(&usage), recorder,
	                  bpf, usage.ru_maxrss) > 0 &&
	          fclose(out) == 0,
	      argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
