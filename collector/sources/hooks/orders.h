/* Takes the recorded program's requests to pause and resume: see lib/protocol.h. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct wp_orders;

/* Only root and `user` are obeyed. */
struct wp_orders *wp_orders_new(uid_t user);
/* Waits for an order that is under way. Accepts NULL. */
void wp_orders_free(struct wp_orders *orders);

/* Lets `pid` and its descendants give orders. Call it before the start. */
void wp_orders_listen(struct wp_orders *orders, pid_t pid);

/* From now on, a thread of its own calls `obey` for each order, while the program waits. */
typedef void wp_orders_handler(void *context, bool pause);
void wp_orders_start(struct wp_orders *orders, wp_orders_handler *obey, void *context);
