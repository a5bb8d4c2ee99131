/* Two processes and a pipe. The slower stage sets the pace until it becomes the faster one. */
#include "work.h"
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

WORK(parse_item)
WORK(store_item)

int main(void)
{
	static char item[4096];
	int ends[2];

	if (pipe(ends) || fcntl(ends[1], F_SETPIPE_SZ, 4 * sizeof(item)) < 0)
		return 1;
	if (fork() == 0) {
		close(ends[1]);
		while (read(ends[0], item, sizeof(item)) > 0)
			store_item(5);
		return 0;
	}
	for (int i = 0; i < 200; i++) {
		parse_item(3);
		if (write(ends[1], item, sizeof(item)) < 0)
			return 1;
	}
	close(ends[1]);
	wait(NULL);
}
