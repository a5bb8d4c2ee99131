/* GLib reports most failures through its log. Its small-block allocator calls abort() instead, as
 * does the log itself when there is no memory for the message; errno then tells the cause. Neither
 * handler may allocate. */
#include "cli/out_of_memory.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/interrupt.h"

static const char of_analysis[] =
	"wallprof: out of memory\n"
	"Look at a part of the run with --time, raise the limit ('ulimit -v'), or copy the recording "
	"to "
	"a machine with more memory. Recording with --duration or a lower -F gives a smaller one.\n";
static const char of_recording[] =
	"wallprof: out of memory; what was recorded so far is kept\n"
	"Raise the limit ('ulimit -v'), or record with a smaller --buffer-size or a lower -F.\n";

static bool recording; /* a signal handler has no context */

static void give_up(void)
{
	const char *message = recording ? of_recording : of_analysis;

	wp_interrupt_undo();
	if (isatty(STDERR_FILENO)) /* the progress line may be there */
		(void)!write(STDERR_FILENO, "\r\033[K", strlen("\r\033[K"));
	(void)!write(STDERR_FILENO, message, strlen(message));
	_exit(recording ? WP_EXIT_CANNOT_WATCH : WP_EXIT_FAILURE);
}

static void on_fatal_message(const char *domain, GLogLevelFlags level, const char *message,
                             void *data)
{
	if (strstr(message, "failed to allocate") || strstr(message, "creating thread"))
		give_up();
	g_log_default_handler(domain, level, message, data);
}

static void on_abort(int number)
{
	if (errno == ENOMEM)
		give_up();
	raise(number);
}

void wp_catch_out_of_memory(const char *command)
{
	struct sigaction before;

	recording = g_str_equal(command, "record");
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_message, NULL);
	/* A command inherits a signal that is ignored, so that must stay so. */
	if (!sigaction(SIGABRT, NULL, &before) && before.sa_handler == SIG_DFL)
		sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND},
		          NULL);
}
