#include "collector/sources/hooks/orders.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "collector/os/sockets.h"
#include "lib/protocol.h"

#define PATIENCE_MS 2000
#define REST_US 20000

struct wp_orders {
	GArray *watched; /* struct pollfd: the signal to stop, then the listeners */
	GThread *thread;
	uid_t user;
	wp_orders_handler *obey;
	void *context;
};

static void watch(struct wp_orders *orders, int fd)
{
	g_array_append_vals(orders->watched, &(struct pollfd){.fd = fd, .events = POLLIN}, 1);
}

static struct pollfd *watched(const struct wp_orders *orders, guint index)
{
	return &g_array_index(orders->watched, struct pollfd, index);
}

struct wp_orders *wp_orders_new(uid_t user)
{
	struct wp_orders *orders = g_new0(struct wp_orders, 1);

	orders->watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	orders->user = user;
	watch(orders, eventfd(0, EFD_CLOEXEC));
	return orders;
}

void wp_orders_free(struct wp_orders *orders)
{
	if (!orders)
		return;
	if (orders->thread) {
		eventfd_write(watched(orders, 0)->fd, 1);
		g_thread_join(orders->thread);
	}
	for (guint i = 0; i < orders->watched->len; i++)
		close(watched(orders, i)->fd);
	g_array_unref(orders->watched);
	g_free(orders);
}

void wp_orders_listen(struct wp_orders *orders, pid_t pid)
{
	int fd = wp_socket_listen_for(WP_CHANNEL_ORDER_SOCKET, pid);

	if (fd >= 0)
		watch(orders, fd);
}

static void serve(const struct wp_orders *orders, int listener)
{
	int fd = wp_socket_accept_program(listener, orders->user, NULL);
	struct pollfd ready[] = {{.fd = fd, .events = POLLIN}, *watched(orders, 0)};
	uint8_t order;

	if (fd < 0) {
		if (errno != EACCES)
			g_usleep(REST_US); /* out of descriptors, with the listener still ready */
		return;
	}
	if (poll(ready, G_N_ELEMENTS(ready), PATIENCE_MS) > 0 && recv(fd, &order, 1, 0) == 1 &&
	    (order == WP_CHANNEL_PAUSE || order == WP_CHANNEL_RESUME)) {
		orders->obey(orders->context, order == WP_CHANNEL_PAUSE);
		send(fd, &order, 1, MSG_NOSIGNAL);
	}
	close(fd);
}

static void *take_orders(void *argument)
{
	const struct wp_orders *orders = argument;

	while (!watched(orders, 0)->revents) {
		if (poll(watched(orders, 0), orders->watched->len, -1) <= 0)
			continue;
		for (guint i = 1; i < orders->watched->len; i++)
			if (watched(orders, i)->revents)
				serve(orders, watched(orders, i)->fd);
	}
	return NULL;
}

void wp_orders_start(struct wp_orders *orders, wp_orders_handler *obey, void *context)
{
	orders->obey = obey;
	orders->context = context;
	if (watched(orders, 0)->fd >= 0)
		orders->thread = g_thread_new("wallprof-orders", take_orders, orders);
}
