// Two lambdas of one function, which the compiler inlines.
#include <unistd.h>

int main(int argc, char **)
{
	auto parse = [argc] { return usleep(10000 * argc); };
	auto render = [argc] { return usleep(20000 * argc); };

	return parse() + render();
}
