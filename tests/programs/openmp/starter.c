/* `starter PROGRAM` runs it once in each of the C library's ways. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t child;

	if (argc != 2)
		return 2;
	for (int way = 0; way < 5; way++) {
		if (fork() == 0)
			_exit(way == 0   ? execv(argv[1], argv + 1)
			      : way == 1 ? execvp(argv[1], argv + 1)
			      : way == 2 ? execl(argv[1], argv[1], NULL)
			      : way == 3 ? execlp(argv[1], argv[1], NULL)
			                 : execle(argv[1], argv[1], NULL, environ));
		wait(NULL);
	}
	posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ);
	wait(NULL);
	posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, (char *[]){NULL});
	wait(NULL);
	pclose(popen(argv[1], "w")); // NOLINT(cert-env33-c)
	// NOLINTNEXTLINE(cert-env33-c)
	return system("echo \"$0\" 'it''s' \"${LD_PRELOAD-unset}\"") ||
	       system(argv[1]); // NOLINT(cert-env33-c)
}
