#include "collector/os/system.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/os/error.h"

void wp_close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

GArray *wp_fd_array_new(void)
{
	GArray *fds = g_array_new(false, false, sizeof(int));
	g_array_set_clear_func(fds, (GDestroyNotify)wp_close_fd);
	return fds;
}

void wp_add_words(GStrvBuilder *builder, const char *const *words)
{
	for (; *words; words++)
		g_strv_builder_add(builder, *words);
}

char *wp_read_text(const char *path)
{
	char *text;
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

bool wp_write_all(int fd, const char *bytes, size_t size)
{
	for (ssize_t written; size; bytes += written, size -= written)
		if ((written = TEMP_FAILURE_RETRY(write(fd, bytes, size))) < 0)
			return false;
	return true;
}

bool wp_fail(GError **error, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_FAILED,
	                                            format, arguments));
	va_end(arguments);
	return false;
}

bool wp_fail_errno(GError **error, const char *format, ...)
{
	const char *cause = g_strerror(errno);
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *what = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return wp_fail(error, "%s: %s", what, cause);
}

int wp_wait_status(const siginfo_t *info)
{
	if (info->si_code == CLD_EXITED)
		return W_EXITCODE(info->si_status, 0);
	return info->si_status | (info->si_code == CLD_DUMPED ? WCOREFLAG : 0);
}
