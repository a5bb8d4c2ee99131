/* Writes a recording to a file or a pipe.
 *
 * Every function may be called from any thread, but events must come in time order. Definitions
 * return their new id. Compressing and writing happen on the writer's own thread, which also
 * flushes on a timer, so a call blocks only when a bounded backlog is full.
 *
 * The first failure sticks: later records are dropped, ids are still handed out, what was written
 * stays readable, and wp_writer_finish() reports the cause.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "recording/event.h"
#include "recording/format.h"
#include "recording/tables.h"

typedef struct wp_writer WpWriter;

/* Starts a thread that blocks every signal, so a closed pipe is a failure like any other.
 * The caller keeps `fd`, and closes it after wp_writer_free(). */
struct wp_writer *wp_writer_new(int fd);

/* Flushes, and marks the recording as whole. Without it, the recording reads as truncated. */
bool wp_writer_finish(struct wp_writer *writer, GError **error);
void wp_writer_free(struct wp_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpWriter, wp_writer_free)

/* Ends the current chunks, and waits until they are written. The timer makes this optional. */
void wp_writer_flush(struct wp_writer *writer);

/* Whether a write has failed, and how many bytes have reached `fd`. */
bool wp_writer_failed(struct wp_writer *writer);
uint64_t wp_writer_size(struct wp_writer *writer);

/* Interned: equal arguments give the same id. NULL and "" are string 0.
 * What passes a limit is shortened: a string loses its end, a location the inlined calls between
 * it and its real function, and a stack starts again from a root with WP_FRAME_CUT. */
uint32_t wp_writer_string(struct wp_writer *writer, const char *text);
uint32_t wp_writer_function(struct wp_writer *writer, const struct wp_function *function);
uint32_t wp_writer_location(struct wp_writer *writer, const struct wp_location *location);
uint32_t wp_writer_stack(struct wp_writer *writer, uint32_t parent, uint32_t frame);
/* The same for `count` frames on top of `stack`, outermost first. */
uint32_t wp_writer_stack_frames(struct wp_writer *writer, uint32_t stack, const uint32_t *frames,
                                size_t count);
/* The id that wp_writer_stack() has given, or 0. It takes no lock, so any number of threads may
 * call it at once, but only while none defines a stack. */
uint32_t wp_writer_find_stack(const struct wp_writer *writer, uint32_t parent, uint32_t frame);

/* Not interned: each call defines a new one. */
uint32_t wp_writer_module(struct wp_writer *writer, const struct wp_module *module);
uint32_t wp_writer_frame(struct wp_writer *writer, const struct wp_frame *frame);
uint32_t wp_writer_process(struct wp_writer *writer, const struct wp_process *process);
uint32_t wp_writer_thread(struct wp_writer *writer, const struct wp_thread_def *thread);
uint32_t wp_writer_command(struct wp_writer *writer, const struct wp_command *command);
uint32_t wp_writer_object(struct wp_writer *writer, const struct wp_object *object);
uint32_t wp_writer_counter(struct wp_writer *writer, const struct wp_counter *counter);

/* Add what was learnt after a definition. `flags` join the frame's own, and a `location` or
 * `callee` of 0 leaves that as it is. */
void wp_writer_name_frame(struct wp_writer *writer, uint32_t frame, uint32_t location,
                          uint32_t callee, uint32_t flags);
void wp_writer_name_object(struct wp_writer *writer, uint32_t object, uint32_t name);

void wp_writer_property(struct wp_writer *writer, const char *key, const char *value);

/* An event earlier than the one before it is stored with that one's time. */
void wp_writer_events(struct wp_writer *writer, const struct wp_event *events, size_t count);
