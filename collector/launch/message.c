#include "collector/launch/message.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/os/system.h"

struct header {
	uint32_t body_size;
	uint32_t text_size;
};

static bool send_all(int socket_fd, const char *bytes, size_t size)
{
	for (ssize_t sent; size; bytes += sent, size -= sent)
		if ((sent = TEMP_FAILURE_RETRY(send(socket_fd, bytes, size, MSG_NOSIGNAL))) <= 0)
			return false;
	return true;
}

static bool receive_all(int socket_fd, char *bytes, size_t size)
{
	for (ssize_t got; size; bytes += got, size -= got)
		if ((got = TEMP_FAILURE_RETRY(recv(socket_fd, bytes, size, 0))) <= 0)
			return false;
	return true;
}

bool wp_message_send(int socket_fd, const void *body, size_t size, const char *text, int fd)
{
	struct header header = {size, text ? strnlen(text, WP_MAX_MESSAGE_TEXT) : 0};
	return wp_socket_send_with_fd(socket_fd, &header, sizeof header, fd) == sizeof header &&
	       send_all(socket_fd, body, size) && send_all(socket_fd, text, header.text_size);
}

bool wp_message_receive(int socket_fd, void *body, size_t size, char **text, int *fd)
{
	struct header header;
	WP_AUTO_FD int passed = -1;
	ssize_t got = wp_socket_receive_with_fd(socket_fd, &header, sizeof header, &passed);
	if (got != sizeof header || header.body_size != size || header.text_size > WP_MAX_MESSAGE_TEXT)
		return false;

	g_autofree char *received = g_malloc0(header.text_size + 1);
	if (!receive_all(socket_fd, body, size) || !receive_all(socket_fd, received, header.text_size))
		return false;
	*text = g_steal_pointer(&received);
	if (fd)
		*fd = wp_steal_fd(&passed);
	return true;
}
