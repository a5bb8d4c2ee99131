/* Two processes pass a byte to and fro, the given number of times. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int there[2], back[2];
	char byte = 0;
	if (argc != 2 || pipe(there) != 0 || pipe(back) != 0)
		return 2;
	pid_t child = fork();
	for (int left = atoi(argv[1]); left > 0; left--)
		if (child ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
		          : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			return 1;
	return child && wait(NULL) != child;
}
