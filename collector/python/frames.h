/* Gives each place in Python code its frame in the recording.
 *
 * A source file is a module, so that rows and filters tell files apart as they do libraries. Equal
 * code objects of many processes share their frames. One thread at a time may use this. */
#pragma once

#include "bpf/protocol.h"
#include "recording/writer.h"
#include "symbols/elf/user.h"

struct wp_python_frames;

/* Source files are read with the rights of `user`, which may be NULL. */
struct wp_python_frames *wp_python_frames_new(struct wp_writer *writer, const struct wp_user *user);
void wp_python_frames_free(struct wp_python_frames *frames);

void wp_python_frames_learn(struct wp_python_frames *frames, const struct wp_python_code *read);

/* 0 for a frame of the interpreter's own, which no source has. */
uint32_t wp_python_frames_find(struct wp_python_frames *frames,
                               const struct wp_python_frame *frame);

/* The frame "[GIL]", which stands for the code that takes or drops that lock. */
uint32_t wp_python_frames_gil(struct wp_python_frames *frames);
