#include "collector/launch/service.h"

#include <string.h>

#include "collector/launch/message.h"
#include "collector/os/system.h"

struct wp_service {
	struct wp_writer *writer;
	struct wp_collector *collector; /* NULL once finished */
	bool start_paused;
	int64_t started_us;
	struct wp_service_status status;
};

struct answer {
	struct wp_service_status status;
	int32_t error_code; /* enum wp_collector_error, or -1 */
};

struct wp_service *wp_service_new(int fd, const struct wp_collector_options *options,
                                  GError **error)
{
	g_autoptr(WpService) service = g_new0(struct wp_service, 1);
	service->start_paused = options->start_paused;
	service->writer = wp_writer_new(fd);
	service->collector = wp_collector_new(service->writer, options, error);
	return service->collector ? g_steal_pointer(&service) : NULL;
}

void wp_service_free(struct wp_service *service)
{
	if (!service)
		return;
	g_clear_pointer(&service->collector, wp_collector_free);
	wp_writer_free(service->writer);
	g_free(service);
}

static bool attach(struct wp_service *service, pid_t pid, const char *cgroup, GError **error)
{
	service->status.pid = service->status.pid ?: (uint32_t)pid;
	return pid ? wp_collector_attach(service->collector, pid, error)
	           : wp_collector_attach_cgroup(service->collector, cgroup, error);
}

static bool start(struct wp_service *service, int ranks, const char *command, GError **error)
{
	g_autofree char *job_size = g_strdup_printf("%d", ranks);
	if (ranks)
		wp_writer_property(service->writer, WP_PROP_RANKS, job_size);
	wp_writer_property(service->writer, WP_PROP_VERSION, WP_VERSION);
	wp_writer_property(service->writer, WP_PROP_COMMAND, command);
	if (!wp_collector_start(service->collector, error))
		return false;
	service->status.backend = wp_collector_backend(service->collector);
	service->started_us = g_get_monotonic_time();
	service->status.state = service->start_paused ? WP_SERVICE_PAUSED : WP_SERVICE_RECORDING;
	return true;
}

static void set_paused(struct wp_service *service, bool paused)
{
	(paused ? wp_collector_pause : wp_collector_resume)(service->collector);
}

static bool finish(struct wp_service *service, int wait_status, GError **error)
{
	wp_collector_finish(service->collector, wait_status, &service->status.statistics);
	g_clear_pointer(&service->collector, wp_collector_free);
	service->status.state = WP_SERVICE_FINISHED;
	return wp_writer_finish(service->writer, error);
}

static bool obey(struct wp_service *service, struct wp_request request, const char *text,
                 GError **error)
{
	enum wp_service_state state = service->status.state;
	if (state == WP_SERVICE_FINISHED ||
	    (state == WP_SERVICE_READY) != (request.order <= WP_ORDER_START))
		return wp_fail(error, "the recording is not running");
	switch (request.order) {
	case WP_ORDER_FOLLOW:
		service->status.pid = request.number;
		return wp_collector_follow(service->collector, request.number, error);
	case WP_ORDER_ATTACH:
		return attach(service, request.number, text, error);
	case WP_ORDER_START:
		return start(service, request.number, text, error);
	case WP_ORDER_STATUS:
		return true;
	case WP_ORDER_PAUSE:
	case WP_ORDER_RESUME:
		set_paused(service, request.order == WP_ORDER_PAUSE);
		return true;
	case WP_ORDER_MARK:
		wp_collector_mark(service->collector, text);
		return true;
	case WP_ORDER_FINISH:
		return finish(service, request.number, error);
	default:
		return wp_fail(error, "the recorder does not know request %u", request.order);
	}
}

bool wp_service_handle(struct wp_service *service, struct wp_request request, const char *text,
                       struct wp_service_status *status, GError **error)
{
	bool obeyed = obey(service, request, text, error);
	if (service->collector && service->status.state != WP_SERVICE_READY)
		service->status.state =
			wp_collector_is_paused(service->collector) ? WP_SERVICE_PAUSED : WP_SERVICE_RECORDING;
	service->status.elapsed_ns = (g_get_monotonic_time() - service->started_us) * 1000;
	service->status.bytes = wp_writer_size(service->writer);
	service->status.write_failed = wp_writer_failed(service->writer);
	*status = service->status;
	return obeyed;
}

void wp_service_send_answer(int socket_fd, const struct wp_service_status *status,
                            const GError *failure)
{
	struct answer answer;
	memset(&answer, 0, sizeof answer); /* padding too: it may go from root to a user */
	answer.status = *status;
	answer.error_code = -1;
	if (failure)
		answer.error_code =
			failure->domain == WP_COLLECTOR_ERROR ? failure->code : WP_COLLECTOR_ERROR_FAILED;
	wp_message_send(socket_fd, &answer, sizeof answer, failure ? failure->message : NULL, -1);
}

bool wp_service_await_answer(int socket_fd, struct wp_service_status *status, GError **error)
{
	struct answer answer;
	g_autofree char *message = NULL;
	if (!wp_message_receive(socket_fd, &answer, sizeof answer, &message, NULL))
		return wp_fail(error, "the collector's process has gone: it was killed, or crashed");
	*status = answer.status;
	if (answer.error_code >= 0)
		g_set_error_literal(error, WP_COLLECTOR_ERROR, answer.error_code, message);
	return answer.error_code < 0;
}

bool wp_service_call(int socket_fd, struct wp_request request, const char *text,
                     struct wp_service_status *status, GError **error)
{
	wp_message_send(socket_fd, &request, sizeof request, text, -1);
	return wp_service_await_answer(socket_fd, status, error);
}
