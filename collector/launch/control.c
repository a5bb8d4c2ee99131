#include "collector/launch/control.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/launch/message.h"
#include "collector/os/system.h"

static char *socket_name(const struct stat *file)
{
	return g_strdup_printf("wallprof/control/%jx/%jx", (uintmax_t)file->st_dev,
	                       (uintmax_t)file->st_ino);
}

int wp_control_listen(int output_fd)
{
	struct stat file;
	if (fstat(output_fd, &file) != 0 || !(S_ISREG(file.st_mode) || S_ISFIFO(file.st_mode)))
		return -1;
	g_autofree char *name = socket_name(&file);
	return wp_socket_listen(name);
}

int wp_control_accept(int listener, struct wp_request *request, char **text)
{
	WP_AUTO_FD int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	uid_t peer = wp_socket_peer(client);
	if (peer != 0 && peer != geteuid())
		return -1;
	const struct timeval patience = {.tv_sec = 1};
	setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	if (!wp_message_receive(client, request, sizeof *request, text, NULL))
		return -1;
	return wp_steal_fd(&client);
}

bool wp_control_call(const char *path, enum wp_order order, const char *text,
                     struct wp_service_status *status, GError **error)
{
	struct stat file;
	if (stat(path, &file) != 0)
		return wp_fail_errno(error, "cannot find the recording '%s' (name it with -i)", path);
	g_autofree char *name = socket_name(&file);
	WP_AUTO_FD int recorder = wp_socket_connect(name);
	uid_t owner = wp_socket_peer(recorder);
	if (recorder < 0 || (owner != 0 && owner != file.st_uid))
		return wp_fail(error,
		               "nothing on this machine is recording to '%s'. Name a running "
		               "recording's file with -i",
		               path);
	if (wp_service_call(recorder, (struct wp_request){order, 0}, text, status, error))
		return true;
	if (geteuid() != 0 && geteuid() != owner) {
		g_clear_error(error);
		wp_fail(error, "only the user who records to '%s', or root, may control it", path);
	}
	return false;
}
