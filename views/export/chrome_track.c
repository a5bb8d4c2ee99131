/* A track: a slice for each stay in one state, and under it the stacks as nested slices.
 *
 * Neighbouring stacks share the frames that they have in common. A viewer wants a slice before
 * those inside it and needs its length at once, so a stay's frames are held until the stay ends.
 *
 * A running thread loses its CPU for a moment many times a second. Ending the stay each time would
 * chop every frame into pieces too narrow for a name, so such a moment goes under the stack
 * instead.
 */
#include "views/export/chrome_track.h"

#include <math.h>
#include <stdlib.h>

#include "views/format/json.h"

/* A preemption is brief below this length, while they take at most this part of their stay. */
#define BRIEF_NS 1000000
#define BRIEF_PART 20
/* Stands for one in place of a function. */
#define PREEMPTION UINT32_MAX

struct frame {
	uint64_t start, end;
	uint32_t function;
};

struct track {
	struct wp_trace *trace;
	uint32_t thread;
	struct wp_slice stay; /* slices joined; none while `spans` is 0 */
	bool merged;          /* one of those slices is */
	GArray *frames;       /* of struct frame, by start and then depth */
	GArray *open;         /* of guint: the frames that have not ended, outermost first */
	GArray *functions;    /* of uint32_t: room for one stack, innermost first */
};

void wp_trace_event(struct wp_trace *trace, char phase, struct wp_track_id id, const char *format,
                    ...)
{
	char head[64];
	trace->bytes += snprintf(head, sizeof(head), "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,",
	                         trace->events++ ? "," : "", phase, id.pid, id.tid) +
	                strlen("}");
	va_list arguments;
	va_start(arguments, format);
	if (trace->out) {
		fputs(head, trace->out);
		vfprintf(trace->out, format, arguments);
		fputc('}', trace->out);
	} else {
		trace->bytes += vsnprintf(NULL, 0, format, arguments);
	}
	va_end(arguments);
}

char *wp_trace_quote(const char *raw)
{
	json_auto_t *text = wp_json_text(raw);
	return json_dumps(text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

/* Perfetto multiplies a length by 1000 and truncates it, which for some decimals loses a nanosecond
 * and lets a frame stick out of its caller. Those are written as the next number up. */
static void put_slice(struct wp_trace *trace, struct wp_track_id id, uint64_t start, uint64_t end,
                      const char *tail)
{
	char length[G_ASCII_DTOSTR_BUF_SIZE];
	double us = (end - start) / 1000.0;
	if ((uint64_t)(us * 1000) < end - start)
		g_ascii_dtostr(length, sizeof(length), nextafter(us, INFINITY));
	else
		snprintf(length, sizeof(length), WP_US_FORMAT, WP_US(end - start));
	wp_trace_event(trace, 'X', id, "\"ts\":" WP_US_FORMAT ",\"dur\":%s,%s", WP_US(start), length,
	               tail);
}

/* The members of an event after its times. Takes over `arguments`. */
static char *make_tail(const char *category, const char *name, json_t *arguments)
{
	json_t *tail = json_pack("{ss so}", "cat", category, "name", wp_json_text(name));
	if (json_object_size(arguments))
		json_object_set(tail, "args", arguments);
	json_decref(arguments);
	char *text = json_dumps(tail, JSON_EMBED | JSON_COMPACT | JSON_ENSURE_ASCII);
	json_decref(tail);
	return text;
}

void wp_trace_slice(struct wp_trace *trace, struct wp_track_id id, const char *category,
                    const char *name, uint64_t start, uint64_t end)
{
	char *tail = make_tail(category, name, NULL);
	put_slice(trace, id, start, end, tail);
	free(tail);
}

static const char *frame_tail(struct wp_trace *trace, uint32_t index)
{
	if (index == PREEMPTION)
		return "\"cat\":\"preemption\",\"name\":\"runnable\"";
	const struct wp_call_function *function = &trace->export->run->calls.functions[index];
	if (!trace->frame_tails[index])
		trace->frame_tails[index] = make_tail(
			"stack", function->name, json_pack("{so}", "module", wp_json_text(function->module)));
	return trace->frame_tails[index];
}

static char *stay_name(const struct track *track)
{
	const struct wp_slice *stay = &track->stay;
	GString *name = g_string_new(stay->mixed ? "mostly " : "");
	g_string_append(name, wp_state_name(stay->state));
	if (stay->reason && (stay->state == WP_BLOCKED || stay->state == WP_SPINNING))
		g_string_append_printf(name, ": %s", wp_reason_name(stay->reason));
	if (stay->flags & WP_SPAN_STATISTICAL)
		g_string_append(name, " (statistical)");
	if (!track->thread) {
		g_autofree char *label = wp_export_thread_label(track->trace->export->run, stay->thread);
		g_string_append_printf(name, " in %s", label);
	}
	return g_string_free(name, false);
}

static json_t *stay_arguments(const struct track *track)
{
	const struct wp_run *run = track->trace->export->run;
	const struct wp_slice *stay = &track->stay;
	json_t *arguments = json_object();
	if (track->merged)
		json_object_set_new(arguments, "merged_spans", json_integer(stay->spans));
	if (track->merged || stay->state_ns[stay->state] < stay->end - stay->start) {
		for (int state = 0; state < WP_STATE_COUNT; state++) {
			g_autofree char *key = g_strconcat(wp_state_name(state), "_ns", NULL);
			if (stay->state_ns[state])
				json_object_set_new(arguments, key, json_integer(stay->state_ns[state]));
		}
	}
	if (stay->waker) {
		g_autofree char *label = wp_export_thread_label(run, stay->waker);
		json_object_set_new(arguments, "ended_by", wp_json_text(label));
	}
	const char *object = run->tables->strings[run->tables->objects[stay->object].name];
	if (*object)
		json_object_set_new(arguments, "object", wp_json_text(object));
	return arguments;
}

static void close_frames(struct track *track, guint depth, uint64_t time)
{
	for (guint i = depth; i < track->open->len; i++)
		g_array_index(track->frames, struct frame, g_array_index(track->open, guint, i)).end = time;
	g_array_set_size(track->open, depth);
}

static void end_stay(struct track *track)
{
	struct wp_slice *stay = &track->stay;
	if (!stay->spans)
		return;
	struct wp_track_id id = track->trace->ids[track->thread];
	g_autofree char *name = stay_name(track);
	char *tail = make_tail(track->thread ? "state" : "path", name, stay_arguments(track));
	put_slice(track->trace, id, stay->start, stay->end, tail);
	free(tail);

	close_frames(track, 0, stay->end);
	for (guint i = 0; i < track->frames->len; i++) {
		const struct frame *frame = &g_array_index(track->frames, struct frame, i);
		if (frame->end - frame->start >= track->trace->grain)
			put_slice(track->trace, id, frame->start, frame->end,
			          frame_tail(track->trace, frame->function));
	}
	g_array_set_size(track->frames, 0);
	stay->spans = 0;
	track->merged = false;
}

static void enter_stack(struct track *track, uint32_t node, uint64_t time)
{
	const struct wp_node *nodes = track->trace->export->run->calls.nodes;
	g_array_set_size(track->functions, 0);
	/* A track is as tall as its deepest stack, so of the kernel's frames only the innermost stays.
	 */
	for (; node; node = wp_export_caller(track->trace->export, node))
		if (!track->functions->len || !track->trace->in_kernel[nodes[node].function])
			g_array_append_val(track->functions, nodes[node].function);

	guint depth = 0, count = track->functions->len;
	const uint32_t *functions = (uint32_t *)track->functions->data;
	const struct frame *frames = (struct frame *)track->frames->data;
	while (depth < MIN(count, track->open->len) &&
	       frames[g_array_index(track->open, guint, depth)].function ==
	           functions[count - 1 - depth])
		depth++;
	close_frames(track, depth, time);
	for (; depth < count; depth++) {
		struct frame frame = {.start = time, .function = functions[count - 1 - depth]};
		g_array_append_val(track->open, track->frames->len);
		g_array_append_val(track->frames, frame);
	}
}

static bool continues(const struct wp_slice *stay, const struct wp_slice *slice)
{
	return stay->spans && stay->end == slice->start && !stay->waker &&
	       stay->thread == slice->thread && stay->state == slice->state &&
	       stay->reason == slice->reason && stay->mixed == slice->mixed &&
	       stay->object == slice->object && !((stay->flags ^ slice->flags) & WP_SPAN_STATISTICAL);
}

static bool interrupts_briefly(const struct wp_slice *stay, const struct wp_slice *slice)
{
	uint64_t length = slice->end - slice->start;
	return stay->spans && stay->end == slice->start && stay->thread == slice->thread &&
	       stay->state == WP_RUNNING && slice->state == WP_RUNNABLE && !slice->reason &&
	       slice->flags & WP_SPAN_PREEMPTED && length < BRIEF_NS &&
	       (stay->state_ns[WP_RUNNABLE] + length) * BRIEF_PART <= slice->end - stay->start;
}

static void add_slice(const struct wp_slice *slice, void *context)
{
	struct track *track = context;
	struct wp_trace *trace = track->trace;
	struct wp_slice *stay = &track->stay;
	if (trace->bytes > trace->export->max_bytes)
		return;
	bool brief = interrupts_briefly(stay, slice);
	if (brief || continues(stay, slice)) {
		stay->end = slice->end;
		stay->waker = slice->waker;
		stay->spans += slice->spans;
		for (int state = 0; state < WP_STATE_COUNT; state++)
			stay->state_ns[state] += slice->state_ns[state];
	} else {
		end_stay(track);
		*stay = *slice;
	}
	track->merged |= slice->spans > 1;

	/* A woken thread's stack is that of the wait before. Without it, the arrow ends on the state.
	 */
	bool woken = slice->state == WP_RUNNABLE && slice->spans == 1 && track->thread &&
	             !(slice->flags & WP_SPAN_PREEMPTED);
	enter_stack(track, woken ? 0 : slice->stack, slice->start);
	if (brief)
		g_array_append_vals(track->frames, &(struct frame){slice->start, slice->end, PREEMPTION},
		                    1);

	if (track->thread && slice->spans > 1)
		trace->merged_spans += slice->spans;
	if (track->thread && slice->waker && slice->end - slice->start >= trace->grain) {
		struct wp_arrow arrow = {slice->end, slice->waker, track->thread,
		                         slice->flags & WP_SPAN_INFERRED ? WP_LINK_INFERRED
		                                                         : WP_LINK_OBSERVED};
		g_array_append_val(trace->arrows, arrow);
	}
}

void wp_trace_track(struct wp_trace *trace, uint32_t thread)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
	g_autoptr(GArray) open = g_array_new(false, false, sizeof(guint));
	g_autoptr(GArray) functions = g_array_new(false, false, sizeof(uint32_t));
	struct track track = {trace, thread, .frames = frames, .open = open, .functions = functions};
	if (thread)
		wp_sketch_thread(trace->sketch, thread, trace->grain, add_slice, &track);
	else
		wp_sketch_path(trace->sketch, trace->grain, add_slice, &track);
	end_stay(&track);
}
