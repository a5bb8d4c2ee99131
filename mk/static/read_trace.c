/* The program `read-trace`: see trace_pipe.h. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "mk/static/trace_pipe.h"

static void put(struct wp_trace_message message, const char *text)
{
	message.text_size = text ? strlen(text) + 1 : 0;
	(void)fwrite(&message, sizeof(message), 1, stdout);
	(void)fwrite(text ?: "", 1, message.text_size, stdout);
}

static void put_fact(G_GNUC_UNUSED void *context, struct wp_fact *fact)
{
	put((struct wp_trace_message){.fact = *fact}, fact->exec ? fact->exec->path : NULL);
}

int main(int argc, char **argv)
{
	g_auto(WpOrigin) origin;

	wp_origin_init(&origin);
	if (argc > 1 && g_str_equal(argv[1], WP_TRACE_PIPE_TRY))
		return !wp_trace_file_try(STDIN_FILENO, NULL);
	if (!wp_trace_file_read(STDIN_FILENO, &origin, put_fact, NULL, NULL))
		return 1;
	put((struct wp_trace_message){.cpus = origin.cpus}, origin.foreign_clock);
	return fflush(stdout) != 0;
}
