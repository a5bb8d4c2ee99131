/* A user's own OMPT tool, or preloaded library. */
#include <stdio.h>

void *ompt_start_tool(unsigned version, const char *runtime);

void *ompt_start_tool(unsigned version __attribute__((unused)),
                      const char *runtime __attribute__((unused)))
{
	puts("the user's tool was asked");
	return NULL;
}
