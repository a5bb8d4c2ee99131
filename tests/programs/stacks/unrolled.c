/* Calls the kernels of unrolled.s. It first stops at the breakpoint in the kernel that the argument
 * names, so a tracer that begins there meets its body before its prologue. */
#include <string.h>

void plain_kernel(int stop);
void aligned_kernel(int stop);

int main(int argc, char **argv)
{
	(argc > 1 && strcmp(argv[1], "aligned") == 0 ? aligned_kernel : plain_kernel)(1);
	plain_kernel(0);
	aligned_kernel(0);
	return 0;
}
