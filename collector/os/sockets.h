/* Unix stream sockets between processes of one machine.
 *
 * They have abstract names, so nothing is left behind by a process that is killed. Anyone can take
 * such a name, or connect to it: check the peer before you trust it. All close on exec.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Both return a socket, or -1 with errno set. A listener does not block. */
int wp_socket_listen(const char *name);
int wp_socket_connect(const char *name);
/* The same, under a name of lib/protocol.h for process `pid`. */
int wp_socket_listen_for(const char *format, pid_t pid);

/* The effective user at the other end when it connected or listened, or (uid_t)-1. */
uid_t wp_socket_peer(int socket_fd);

/* Takes a connection from a program that is recorded for `user`: one of that user's or of root's,
 * or anyone's if `user` is root. Returns a socket that does not block, and the caller's pid unless
 * `pid` is NULL; or -1, with errno EACCES if a stranger was turned away. */
int wp_socket_accept_program(int listener, uid_t user, pid_t *pid);

/* As send() and recv(), with a descriptor beside the bytes, or -1. The receiver owns `*fd`. */
ssize_t wp_socket_send_with_fd(int socket_fd, const void *bytes, size_t size, int fd);
ssize_t wp_socket_receive_with_fd(int socket_fd, void *bytes, size_t size, int *fd);
