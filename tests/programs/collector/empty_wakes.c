/* Makes futex wakes that wake nobody: a flood on one futex, and a few on each of several others. */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

int flooded, quiet_one, quiet_two, quiet_three;

static void wake(int *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, 1);
}

int main(void)
{
	for (int i = 0; i < 200000; i++) {
		wake(&flooded);
		if (i % 10000)
			continue;
		wake(&quiet_one);
		wake(&quiet_two);
		wake(&quiet_three);
	}
}
