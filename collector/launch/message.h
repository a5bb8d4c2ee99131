/* Messages between wallprof's processes on one machine. A message is a struct of a size that both
 * sides know, a text, and perhaps a descriptor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collector/os/sockets.h"

#define WP_MAX_MESSAGE_TEXT (16 << 20)

/* `text` may be NULL, and `fd` -1. Fails if the peer has gone. */
bool wp_message_send(int socket_fd, const void *body, size_t size, const char *text, int fd);

/* Fails if the peer has gone or sent something else. On success the caller owns `*text`, and `*fd`
 * (-1 if none came). `fd` may be NULL. */
bool wp_message_receive(int socket_fd, void *body, size_t size, char **text, int *fd);
