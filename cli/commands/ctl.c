/* `wallprof ctl`: steers a running recording from another shell. */
#include "cli/options.h"
#include "collector/launch/control.h"
#include "views/format/json.h"
#include "views/format/term.h"

static void print_status(const struct wp_service_status *status, bool as_json)
{
	const char *state = status->state == WP_SERVICE_FINISHED ? "stopped"
	                    : status->state == WP_SERVICE_PAUSED ? "paused"
	                                                         : "recording";
	if (as_json) {
		struct wp_json json = wp_json_begin(stdout);
		wp_json_put_all(&json, json_pack("{ss si sI sI}", "state", state, "pid", (int)status->pid,
		                                 "elapsed_ns", (json_int_t)status->elapsed_ns, "file_bytes",
		                                 (json_int_t)status->bytes));
		wp_json_end(&json);
		return;
	}
	printf("%s: process %u, started %s ago, %s bytes written\n", state, status->pid,
	       wp_duration((double)status->elapsed_ns).text, wp_count(status->bytes).text);
}

static int run(int argc, char **argv)
{
	static const char *const actions[] = {"pause", "resume", "mark", "status", "stop", NULL};
	static const enum wp_order orders[] = {WP_ORDER_PAUSE, WP_ORDER_RESUME, WP_ORDER_MARK,
	                                       WP_ORDER_STATUS, WP_ORDER_FINISH};
	const char *input = WP_DEFAULT_RECORDING;
	bool json = false;
	const struct wp_option options[] = {
		{"input", 'i', "FILE", "The file being recorded to (default: " WP_DEFAULT_RECORDING ")",
	     .text = &input},
		{"json", 0, NULL, "Print the resulting status as JSON", .flag = &json},
		{0}};
	const struct wp_cli_usage usage = {
		.operands = "pause | resume | mark NAME | status | stop",
		.description = "Steers a running recording, for its owner or root. 'stop' returns once the "
					   "file is whole. The recorded command always goes on.",
		.examples = "wallprof ctl mark 'cache is warm'\nwallprof ctl -i server.data stop",
		.options = options};
	wp_cli_parse(&usage, &argc, &argv);
	if (argc < 2)
		return wp_cli_usage_error("name an action: %s", usage.operands);

	g_autoptr(GError) error = NULL;
	int action = wp_cli_parse_choice("the action", argv[1], actions, &error);
	if (action < 0)
		return wp_cli_fail(error);
	enum wp_order order = orders[action];
	if (order == WP_ORDER_MARK ? argc != 3 || !*argv[2] : argc != 2)
		return wp_cli_usage_error("'%s' takes %s", argv[1],
		                          order == WP_ORDER_MARK ? "one name" : "no operand");
	struct wp_service_status status;
	if (!wp_control_call(input, order, argv[2], &status, &error))
		return wp_cli_fail(error);
	if (json || order == WP_ORDER_STATUS)
		print_status(&status, json);
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "ctl", .summary = "Pause, resume, mark or stop a running recording",
               .order = 125, .run = run);
