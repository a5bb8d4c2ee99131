#include "views/json/path.h"
#include "analysis/summary/files.h"
#include "views/format/command_line.h"

static json_t *reason_or_null(enum wp_reason reason)
{
	return reason ? json_string(wp_reason_name(reason)) : json_null();
}

static json_t *integer(uint64_t value)
{
	return json_integer((json_int_t)value);
}

static void put_states(struct wp_json *json, const struct wp_path_breakdown *breakdown)
{
	json_t *states = json_array();

	for (uint32_t i = 0; i < breakdown->n_activities; i++) {
		const struct wp_part *part = &breakdown->activities[i];

		json_array_append_new(states,
		                      json_pack("{s:s, s:o, s:o}", "state",
		                                wp_state_name(wp_activity_state(part->id)), "reason",
		                                reason_or_null(wp_activity_reason(part->id)), "path_ns",
		                                integer(part->ns)));
	}
	wp_json_put(json, "states", states);
}

static void put_functions(struct wp_json *json, const struct wp_path_view *view)
{
	const struct wp_calls *calls = &view->run->calls;
	const struct wp_function_cost *costs = view->breakdown->profile->functions;
	g_autofree struct wp_part *order = g_new(struct wp_part, calls->n_functions);

	/* By self time, and one more so that callers with none of their own are kept. */
	for (uint32_t id = 0; id < calls->n_functions; id++)
		order[id] =
			(struct wp_part){(uint64_t)costs[id].self.path + (costs[id].total.path > 0), id};
	uint32_t count = wp_parts_rank(order, calls->n_functions);
	wp_json_begin_array(json, "functions");
	for (uint32_t i = 0; i < count; i++) {
		const struct wp_call_function *function = &calls->functions[order[i].id];
		const struct wp_function_cost *cost = &costs[order[i].id];
		const struct wp_node *hottest = &calls->nodes[cost->hottest];
		bool hot = cost->own.path > 0 && *hottest->file;

		wp_json_append(
			json, json_pack("{s:o, s:o, s:o, s:I, s:o, s:o, s:o}", "name",
		                    wp_json_text(function->name), "module", wp_json_text(function->module),
		                    "file", wp_json_text(hot ? hottest->file : function->file), "line",
		                    (json_int_t)(hot ? hottest->line : function->line), "self_ns",
		                    wp_json_ns(cost->self.path), "own_ns", wp_json_ns(cost->own.path),
		                    "total_ns", wp_json_ns(cost->total.path)));
	}
	wp_json_end_array(json);
}

static json_t *arguments_of(const struct wp_run *run, uint32_t command)
{
	g_auto(GStrv) arguments = wp_command_arguments(run, command);

	return wp_json_texts(arguments);
}

static void put_commands(struct wp_json *json, const struct wp_path_view *view)
{
	const struct wp_tables *tables = view->run->tables;

	wp_json_begin_array(json, "commands");
	for (uint32_t i = 0; i < view->breakdown->n_commands; i++) {
		const struct wp_part *part = &view->breakdown->commands[i];
		const struct wp_command *command = &tables->commands[part->id];

		wp_json_append(json,
		               json_pack("{s:o, s:o, s:o}", "arguments", arguments_of(view->run, part->id),
		                         "directory", wp_json_text(tables->strings[command->directory]),
		                         "path_ns", integer(part->ns)));
	}
	wp_json_end_array(json);
}

static void put_files(struct wp_json *json, const struct wp_path_view *view)
{
	g_autoptr(GArray) files = wp_files_on_path(view->run, view->path, view->filter, WP_REASON_NONE);

	wp_json_begin_array(json, "files");
	for (guint i = 0; i < files->len; i++) {
		const struct wp_part *part = &g_array_index(files, struct wp_part, i);

		wp_json_append(json, json_pack("{s:o, s:o}", "name",
		                               wp_json_text(view->run->tables->strings[part->id]),
		                               "path_ns", integer(part->ns)));
	}
	wp_json_end_array(json);
}

static json_t *step_json(const struct wp_run *run, const struct wp_step *step)
{
	const struct wp_thread *thread = &run->threads[step->threads.parts[0].id];
	json_t *functions = json_array();

	for (uint32_t i = 0; i < MIN(step->functions.count, WP_STEP_TOP); i++) {
		const struct wp_part *part = &step->functions.parts[i];

		json_array_append_new(functions,
		                      json_pack("{s:o, s:o}", "name",
		                                wp_json_text(run->calls.functions[part->id].name), "own_ns",
		                                integer(part->ns)));
	}
	return json_pack(
		"{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:o}", "start_ns", integer(step->start),
		"end_ns", integer(step->end), "threads", integer(step->threads.count), "handoffs",
		integer(step->handoffs), "pid", integer(thread->pid), "tid", integer(thread->tid), "thread",
		wp_json_text(thread->name), "arguments", arguments_of(run, step->commands.parts[0].id),
		"inferred", step->inferred, "statistical", step->statistical, "functions", functions);
}

struct segment {
	uint64_t start, end;
	uint32_t thread;
	enum wp_state state;
	enum wp_reason reason;
	enum wp_link link;
	bool statistical;
};

static void append_segment(struct wp_json *json, const struct wp_run *run,
                           const struct segment *segment)
{
	static const char *const links[] = {
		[WP_LINK_OBSERVED] = "observed",
		[WP_LINK_FORK] = "fork",
		[WP_LINK_INFERRED] = "inferred",
		[WP_LINK_STATISTICAL] = "statistical",
	};
	const struct wp_thread *thread = &run->threads[segment->thread];

	wp_json_append(json, json_pack("{s:o, s:o, s:o, s:o, s:s, s:o, s:s?, s:b}", "start_ns",
	                               integer(segment->start), "end_ns", integer(segment->end), "pid",
	                               integer(thread->pid), "tid", integer(thread->tid), "state",
	                               wp_state_name(segment->state), "reason",
	                               reason_or_null(segment->reason), "edge", links[segment->link],
	                               "statistical", segment->statistical));
}

/* Pieces that differ only in their stacks make one segment. */
static void put_segments(struct wp_json *json, const struct wp_path_view *view)
{
	struct segment open = {0};

	wp_json_begin_array(json, "segments");
	for (struct wp_selected_piece piece = {0};
	     wp_path_next_selected(view->run, view->path, view->filter, &piece);) {
		const struct wp_leg *leg = &view->path->legs[piece.whole.leg];
		const struct wp_span *span = piece.whole.span;
		struct segment next = {
			piece.start,
			piece.end,
			leg->thread,
			span->state,
			span->reason,
			piece.start == leg->start ? leg->link : WP_LINK_NONE,
			span->flags & WP_SPAN_STATISTICAL,
		};

		if (open.end && open.end == next.start && open.thread == next.thread &&
		    open.state == next.state && open.reason == next.reason &&
		    open.statistical == next.statistical) {
			open.end = next.end;
			continue;
		}
		if (open.end)
			append_segment(json, view->run, &open);
		open = next;
	}
	if (open.end)
		append_segment(json, view->run, &open);
	wp_json_end_array(json);
}

void wp_path_put_json(struct wp_json *json, const struct wp_path_view *view)
{
	wp_json_put(json, "path_ns", integer(view->breakdown->total_ns));
	wp_json_put(json, "inferred_ns", integer(view->path->inferred_ns));
	wp_json_put(json, "statistical_ns", integer(view->path->statistical_ns));
	wp_json_put(json, "unresolved_ns", integer(view->path->unresolved_ns));
	wp_json_put(json, "unknown_ns", integer(view->path->state_ns[WP_UNKNOWN]));
	put_states(json, view->breakdown);
	put_functions(json, view);
	put_commands(json, view);
	put_files(json, view);
	wp_json_begin_array(json, "chain");
	for (guint i = 0; i < view->chain->len; i++)
		wp_json_append(json, step_json(view->run, &g_array_index(view->chain, struct wp_step, i)));
	wp_json_end_array(json);
	put_segments(json, view);
}
