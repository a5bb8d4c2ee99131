/* `loader LIBRARY...` opens each as Python does, or with a + before it globally. It then calls them
 * in a child of a fork and in itself, and has no OpenMP runtime of its own. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int (*members[8])(void);

	for (int i = 1; i < argc && i < 8; i++) {
		int global = argv[i][0] == '+';
		void *library = dlopen(argv[i] + global, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));

		if (!library)
			return fprintf(stderr, "%s\n", dlerror());
		members[i] = (int (*)(void))dlsym(library, "members");
	}
	/* libgomp does not survive a fork once it has threads, so the last library is left out. */
	pid_t child = fork();
	if (child)
		waitpid(child, NULL, 0);
	for (int i = 1; i < argc - !child && i < 8; i++)
		printf("%d ", members[i]());
	return 0;
}
