/* GLib reports most failures through its log. Its small-block allocator calls abort() instead, as
 * does the log itself when there is no memory for the message; errno then tells the cause. Neither
 * handler may allocate. */
#include "cli/out_of_memory.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/interrupt.h"

static const char of_analysis[] =
	"wallprof: out of memory\n"
	"Set WALLPROF_MEMORY to less than there is, such as 1G, and the rest goes to a temporary file. "
	"Or look at a part of the run with --time, or raise the limit ('ulimit -v').\n";
static const char of_space[] =
	"wallprof: out of temporary space\n"
	"Set TMPDIR to a directory with more room (the default is /var/tmp), allow more memory with "
	"WALLPROF_MEMORY, such as 32G, or look at a part of the run with --time.\n";
static const char of_recording[] =
	"wallprof: out of memory; what was recorded so far is kept\n"
	"Raise the limit ('ulimit -v'), or record with a smaller --buffer-size or a lower -F.\n";

/* A signal handler has no context. */
static bool recording;
static bool (*is_in_temporary_file)(const void *address);

static void give_up(const char *message)
{
	static atomic_flag begun = ATOMIC_FLAG_INIT;

	while (atomic_flag_test_and_set(&begun)) /* another thread ran out first */
		pause();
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
		give_up(recording ? of_recording : of_analysis);
	g_log_default_handler(domain, level, message, data);
}

static void on_abort(int number)
{
	if (errno == ENOMEM)
		give_up(recording ? of_recording : of_analysis);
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

static void on_bus_error(int number, siginfo_t *fault, void *context G_GNUC_UNUSED)
{
	if (is_in_temporary_file(fault->si_addr))
		give_up(of_space);
	(void)signal(number, SIG_DFL);
	(void)raise(number);
}

void wp_catch_out_of_space(bool (*is_in_file)(const void *address))
{
	is_in_temporary_file = is_in_file;
	sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
	          NULL);
}
