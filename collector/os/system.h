/* Small aids for code that deals in descriptors and errno. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Closes `*fd` unless it is -1, and sets it to -1. */
void wp_close_fd(int *fd);
#define WP_AUTO_FD __attribute__((cleanup(wp_close_fd)))

/* Returns `*fd`, and sets it to -1. */
static inline int wp_steal_fd(int *fd)
{
	int stolen = *fd;

	*fd = -1;
	return stolen;
}

/* An array of descriptors, which closes each as it is removed. */
GArray *wp_fd_array_new(void);

/* Appends copies of `words`, which end with NULL. */
void wp_add_words(GStrvBuilder *builder, const char *const *words);

/* A small file such as a kernel setting, without white space around it, for g_free(); or NULL. */
char *wp_read_text(const char *path);

/* Fails with errno set. */
bool wp_write_all(int fd, const char *bytes, size_t size);

/* Sets a WP_COLLECTOR_ERROR_FAILED and returns false. The second appends errno's text. */
bool wp_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool wp_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The status that waitpid() gives, from what waitid() says of an exit. */
int wp_wait_status(const siginfo_t *info);
