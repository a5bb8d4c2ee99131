#include "collector/os/sockets.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union descriptor_space {
	struct cmsghdr alignment;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static int open_socket(const char *name, bool listening)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
	if (fd < 0)
		return -1;
	if (listening ? bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0
	              : connect(fd, (struct sockaddr *)&address, size) == 0)
		return fd;
	int cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

int wp_socket_listen(const char *name)
{
	return open_socket(name, true);
}

int wp_socket_connect(const char *name)
{
	return open_socket(name, false);
}

int wp_socket_listen_for(const char *format, pid_t pid)
{
	g_autofree char *name = g_strdup_printf(format, pid);
	return wp_socket_listen(name);
}

static struct ucred peer_of(int socket_fd)
{
	struct ucred peer = {.uid = (uid_t)-1};
	getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
	return peer;
}

uid_t wp_socket_peer(int socket_fd)
{
	return peer_of(socket_fd).uid;
}

int wp_socket_accept_program(int listener, uid_t user, pid_t *pid)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (fd < 0)
		return -1;
	struct ucred peer = peer_of(fd);
	if (pid)
		*pid = peer.pid;
	if (user == 0 || peer.uid == 0 || peer.uid == user)
		return fd;
	close(fd);
	errno = EACCES;
	return -1;
}

ssize_t wp_socket_send_with_fd(int socket_fd, const void *bytes, size_t size, int fd)
{
	struct iovec part = {(void *)bytes, size};
	struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
	union descriptor_space space = {0};
	if (fd >= 0) {
		message.msg_control = &space;
		message.msg_controllen = sizeof space;
		space.alignment = (struct cmsghdr){
			.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
		memcpy(space.bytes + CMSG_LEN(0), &fd, sizeof fd);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket_fd, &message, MSG_NOSIGNAL));
}

/* There is room for exactly one descriptor, so the kernel drops any more. If this process has none
 * to spare, no header comes either. */
ssize_t wp_socket_receive_with_fd(int socket_fd, void *bytes, size_t size, int *fd)
{
	struct iovec part = {bytes, size};
	union descriptor_space space = {0};
	struct msghdr message = {.msg_iov = &part,
	                         .msg_iovlen = 1,
	                         .msg_control = &space,
	                         .msg_controllen = CMSG_LEN(sizeof *fd)};
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket_fd, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC));
	*fd = -1;
	if (got > 0 && space.alignment.cmsg_type == SCM_RIGHTS)
		memcpy(fd, space.bytes + CMSG_LEN(0), sizeof *fd);
	return got;
}
