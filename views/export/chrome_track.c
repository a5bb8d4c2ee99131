/* A track of a Chrome trace. It has a slice for each stretch that the thread spent in one state,
 * and under that slice the thread's stacks, as nested slices.
 *
 * Neighbouring stacks share the frames that they have in common. A viewer wants a slice before
 * those inside it and needs its length at once, so the frames are held back until the state ends.
 *
 * A running thread loses its CPU for a moment many times a second. Ending the state each time would
 * chop every frame into pieces too narrow for a name, so such a moment is drawn under the stack.
 */
#include "views/export/chrome_track.h"

#include "analysis/model/openmp.h"

#include <math.h>
#include <stdlib.h>

#include "views/format/json.h"

/* A preemption is brief below this length, as long as all of them take at most this part of the
 * running state around them. */
#define BRIEF_NS 1000000
#define BRIEF_PART 20
/* The `function` of a frame that stands for a brief preemption. */
#define PREEMPTION UINT32_MAX

struct frame {
	uint64_t start, end;
	uint32_t function;
};
WP_DEFINE_ARRAY(frames, struct frame)

struct track {
	struct wp_trace *trace;
	uint32_t thread;
	struct wp_slice state;   /* the open state: slices joined; none while `spans` is 0 */
	bool merged;             /* one of those slices merges several spans */
	struct frames frames;    /* those of the open state, by start and then depth */
	struct wp_ids open;      /* the indexes of the frames that have not ended, outermost first */
	struct wp_ids functions; /* scratch: one stack, innermost first */
	GString *tail;           /* scratch: the members of an event after its times */
};

void wp_trace_event(struct wp_trace *trace, char phase, struct wp_track_id id, const char *format,
                    ...)
{
	va_list arguments;
	va_start(arguments, format);
	trace->bytes += fprintf(trace->out, "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,",
	                        trace->events++ ? "," : "", phase, id.pid, id.tid);
	trace->bytes += vfprintf(trace->out, format, arguments) + strlen("}");
	fputc('}', trace->out);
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
	if (trace->is_sample && start == wp_sketch_start(trace->sketch))
		return;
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

static const char *quoted_thread(struct wp_trace *trace, uint32_t thread)
{
	if (!trace->thread_labels[thread]) {
		g_autofree char *label = wp_export_thread_label(trace->export->run, thread);
		trace->thread_labels[thread] = wp_trace_quote(label);
	}
	return trace->thread_labels[thread];
}

/* NULL if the object has no name. */
static const char *quoted_object(struct wp_trace *trace, uint32_t object)
{
	const struct wp_tables *tables = trace->export->run->tables;
	const char *name = tables->strings[tables->objects[object].name];
	if (*name && !trace->object_names[object])
		trace->object_names[object] = wp_trace_quote(name);
	return trace->object_names[object];
}

static void append_state_name(struct track *track)
{
	const struct wp_slice *state = &track->state;
	GString *tail = track->tail;
	g_string_append(tail, state->mixed ? "\"name\":\"mostly " : "\"name\":\"");
	g_string_append(tail, wp_state_name(state->state));
	if (state->reason && (state->state == WP_BLOCKED || state->state == WP_SPINNING))
		g_string_append(g_string_append(tail, ": "), wp_reason_name(state->reason));
	if (state->flags & WP_SPAN_STATISTICAL)
		g_string_append(tail, " (statistical)");
	if (track->thread) {
		g_string_append_c(tail, '"');
	} else {
		/* The label's closing quote ends the name. */
		g_string_append(tail, " in ");
		g_string_append(tail, quoted_thread(track->trace, state->thread) + 1);
	}
}

static void append_state_arguments(struct track *track)
{
	const struct wp_slice *state = &track->state;
	const char *object = quoted_object(track->trace, state->object);
	GString *tail = track->tail;
	size_t start = tail->len;
	if (track->merged)
		g_string_append_printf(tail, ",\"merged_spans\":%" G_GUINT64_FORMAT, state->spans);
	if (track->merged || state->state_ns[state->state] < state->end - state->start)
		for (int each = 0; each < WP_STATE_COUNT; each++)
			if (state->state_ns[each])
				g_string_append_printf(tail, ",\"%s_ns\":%" G_GUINT64_FORMAT, wp_state_name(each),
				                       state->state_ns[each]);
	if (state->waker)
		g_string_append(g_string_append(tail, ",\"ended_by\":"),
		                quoted_thread(track->trace, state->waker));
	if (object)
		g_string_append(g_string_append(tail, ",\"object\":"), object);
	if (tail->len > start)
		g_string_append_c(g_string_insert(tail, (gssize)start + 1, "\"args\":{"), '}');
}

static void close_frames(struct track *track, size_t depth, uint64_t time)
{
	for (size_t i = depth; i < track->open.n; i++)
		track->frames.at[track->open.at[i]].end = time;
	track->open.n = depth;
}

static void end_state(struct track *track)
{
	struct wp_slice *state = &track->state;
	if (!state->spans)
		return;
	struct wp_track_id id = track->trace->ids[track->thread];
	g_string_assign(track->tail, track->thread ? "\"cat\":\"state\"," : "\"cat\":\"path\",");
	append_state_name(track);
	append_state_arguments(track);
	put_slice(track->trace, id, state->start, state->end, track->tail->str);

	close_frames(track, 0, state->end);
	WP_EACH (frame, track->frames)
		if (frame->end - frame->start >= track->trace->grain)
			put_slice(track->trace, id, frame->start, frame->end,
			          frame_tail(track->trace, frame->function));
	track->frames.n = 0;
	state->spans = 0;
	track->merged = false;
}

/* Innermost first. A track is as tall as its deepest stack, so of the kernel's frames only the
 * innermost is drawn. */
static void list_functions(const struct wp_trace *trace, uint32_t node, struct wp_ids *functions)
{
	const struct wp_node *nodes = trace->export->run->calls.nodes;
	functions->n = 0;
	for (; node; node = wp_export_caller(trace->export, node))
		if (!functions->n || !trace->in_kernel[nodes[node].function])
			wp_ids_add(functions, nodes[node].function);
}

static void enter_stack(struct track *track, uint32_t node, uint64_t time)
{
	list_functions(track->trace, node, &track->functions);
	const uint32_t *functions = track->functions.at;
	size_t depth = 0, count = track->functions.n;
	while (depth < MIN(count, track->open.n) &&
	       track->frames.at[track->open.at[depth]].function == functions[count - 1 - depth])
		depth++;
	close_frames(track, depth, time);
	for (; depth < count; depth++) {
		wp_ids_add(&track->open, track->frames.n);
		frames_add(&track->frames,
		           (struct frame){.start = time, .function = functions[count - 1 - depth]});
	}
}

static bool continues(const struct wp_slice *state, const struct wp_slice *slice)
{
	return state->spans && state->end == slice->start && !state->waker &&
	       state->thread == slice->thread && state->state == slice->state &&
	       state->reason == slice->reason && state->mixed == slice->mixed &&
	       state->object == slice->object && !((state->flags ^ slice->flags) & WP_SPAN_STATISTICAL);
}

static bool interrupts_briefly(const struct wp_slice *state, const struct wp_slice *slice)
{
	uint64_t length = slice->end - slice->start;
	return state->spans && state->end == slice->start && state->thread == slice->thread &&
	       state->state == WP_RUNNING && slice->state == WP_RUNNABLE && !slice->reason &&
	       slice->flags & WP_SPAN_PREEMPTED && length < BRIEF_NS &&
	       (state->state_ns[WP_RUNNABLE] + length) * BRIEF_PART <= slice->end - state->start;
}

static void add_slice(const struct wp_slice *slice, void *context)
{
	struct track *track = context;
	struct wp_trace *trace = track->trace;
	struct wp_slice *state = &track->state;
	if (trace->bytes > trace->export->max_bytes)
		return;
	bool brief = interrupts_briefly(state, slice);
	if (brief || continues(state, slice)) {
		state->end = slice->end;
		state->waker = slice->waker;
		state->spans += slice->spans;
		for (int each = 0; each < WP_STATE_COUNT; each++)
			state->state_ns[each] += slice->state_ns[each];
	} else {
		end_state(track);
		*state = *slice;
	}
	track->merged |= slice->spans > 1;

	/* A woken thread still has the stack of its wait. That is left out, so that the arrow ends on
	 * the state. */
	bool woken = slice->state == WP_RUNNABLE && slice->spans == 1 && track->thread &&
	             !(slice->flags & WP_SPAN_PREEMPTED);
	enter_stack(track, woken ? 0 : slice->stack, slice->start);
	if (brief)
		frames_add(&track->frames, (struct frame){slice->start, slice->end, PREEMPTION});

	if (track->thread && slice->spans > 1)
		trace->merged_spans += slice->spans;
	if (track->thread && slice->waker && slice->end - slice->start >= trace->grain) {
		struct wp_arrow arrow = {slice->end, slice->waker, track->thread,
		                         slice->flags & WP_SPAN_INFERRED ? WP_LINK_INFERRED
		                                                         : WP_LINK_OBSERVED};
		wp_arrows_add(&trace->arrows, arrow);
	}
}

static void put_construct_edge(struct wp_trace *trace, char phase, uint32_t thread,
                               const struct wp_omp_slice *slice)
{
	g_autofree char *label = wp_omp_label(trace->export->run->openmp, slice->construct);
	char *name = wp_trace_quote(label);

	wp_trace_event(trace, phase, trace->ids[thread],
	               "\"cat\":\"openmp\",\"id\":\"omp%u\",\"name\":%s,\"ts\":" WP_US_FORMAT, thread,
	               name, WP_US(phase == 'b' ? slice->start : slice->end));
	free(name);
}

/* Regions, chunks and tasks do not nest with sampled stacks, so they are asynchronous slices, which
 * viewers put on a track of their own. Those shorter than the grain are left out. */
static void put_constructs(struct wp_trace *trace, uint32_t thread)
{
	g_auto(wp_omp_slices) slices = {0}, open = {0};

	wp_omp_list_slices(trace->export->run, thread, &slices);
	WP_EACH (slice, slices) {
		if (slice->end - slice->start < MAX(trace->grain, 1) ||
		    !wp_sketch_shows(trace->sketch, thread, slice->start))
			continue;
		for (; open.n && WP_LAST(open).depth >= slice->depth; open.n--)
			put_construct_edge(trace, 'e', thread, &WP_LAST(open));
		put_construct_edge(trace, 'b', thread, wp_omp_slices_add(&open, *slice));
	}
	for (; open.n; open.n--)
		put_construct_edge(trace, 'e', thread, &WP_LAST(open));
}

void wp_trace_track(struct wp_trace *trace, uint32_t thread)
{
	put_constructs(trace, thread);
	g_autoptr(GString) tail = g_string_new(NULL);
	struct track track = {trace, thread, .tail = tail};
	if (thread)
		wp_sketch_thread(trace->sketch, thread, trace->grain, add_slice, &track);
	else
		wp_sketch_path(trace->sketch, trace->grain, add_slice, &track);
	end_state(&track);
	frames_clear(&track.frames);
	wp_ids_clear(&track.open);
	wp_ids_clear(&track.functions);
}
