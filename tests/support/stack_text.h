/* Defines stacks in a recording from text, outermost frame first:
 *
 *     "main;solve@app.c:12;libgomp.so.1!GOMP_parallel"
 *
 * A frame is [MODULE!]NAME[@FILE:LINE][{OPTION,...}], or "[cut]" for the root of a cut stack.
 *
 *   MODULE   a path, a library's name (put under /usr/lib), "[kernel]" or "[vdso]".
 *            The default is /usr/bin/app.
 *   NAME     "0x1234" is a function at that address with no symbol;
 *            "?" is a frame with no location.
 *   OPTION   pause, poll                   WP_FRAME_PAUSE, WP_FRAME_POLL_LOOP
 *            atomic, store, load, stream   WP_FRAME_ATOMIC and so on
 *            short, open                   WP_FRAME_SHORT_BLOCK, WP_FRAME_OPEN_BLOCK
 *            callee=NAME                   the call goes to NAME through the PLT
 *            inlined                       the function was inlined into the one before it
 *            symbol                        the function, used before, again without its file
 *
 * Every frame but the last has WP_FRAME_CALL. Equal text gives equal ids.
 */
#pragma once

#include "recording/writer.h"

struct wp_stack_text;

struct wp_stack_text *wp_stack_text_new(struct wp_writer *writer);
void wp_stack_text_free(struct wp_stack_text *stacks);

/* NULL and "" are stack 0. */
uint32_t wp_stack_text_define(struct wp_stack_text *stacks, const char *text);
