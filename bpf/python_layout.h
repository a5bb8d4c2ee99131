/* How to read a CPython thread's frames from outside, and the records that carry them.
 *
 * The interpreter keeps its frames on the heap, so a native stack shows only its main loop. They
 * are reached from the thread's state, which CPython stores under a pthread key:
 *
 *   thread pointer -> glibc's values of keys -> PyThreadState -> frame -> previous frame -> ...
 *                                                     |            |
 *                                                  the GIL    code object -> name, file, lines
 *
 * A thread state holds its own pthread_t, which tells it from the values of other keys. So no
 * address in the process has to be known beforehand: one layout serves every process that runs the
 * same executable, from its first instruction.
 *
 * The kernel side uses these readers at each sample and wait. The collector uses them for threads
 * that were asleep when it attached. `memory` is whatever wp_python_read() needs on each side.
 */
#pragma once

#include "bpf/known.h"

#define WP_PYTHON_PROGRAMS 64
#define WP_PYTHON_MAX_FRAMES 512
#define WP_PYTHON_MAX_LINE_TABLE (16 * 1024)
#define WP_PYTHON_GIL_SIZE 224 /* struct _gil_runtime_state, at its largest */

/* Byte offsets in CPython's structures, unless a comment says otherwise. */
struct wp_python_layout {
	__u16 thread_id, interpreter, top_frame; /* in PyThreadState */
	__u16 gil_pointer, gil;                  /* in the interpreter, and in what that points to */
	__u8 through_cframe, cframe_top; /* whether `top_frame` leads to a _PyCFrame, and in that */
	__u8 frame_size, previous, code, position, entry;
	__u8 least_entry; /* a frame with this value or more at `entry` was called from C */
	__u8 has_shims;   /* such a frame is only a marker, with no code of its own */
	__u8 code_size, name, file, line_table, first_line;
	__u8 bytecode; /* 0 if `position` is an index, and no pointer into the code object */
	__u8 bytes_size, bytes_data;
	__u8 text_length, text_state, text_kind_shift, ascii_data, other_data; /* of a str */
	__u8 minor_version, free_threaded;
};

/* The executables that run Python. The collector appends, and raises `count` last. */
struct wp_python_programs {
	__u32 count;
	struct wp_python_program {
		__u64 key; /* wp_python_program_key() */
		struct wp_python_layout layout;
	} all[WP_PYTHON_PROGRAMS];
};

struct wp_python_frame {
	__u64 code;     /* a key, which a struct wp_python_code explains; 0 for a shim */
	__s32 position; /* in the bytecode */
	__u32 is_entry; /* the outermost frame of one call of the interpreter's loop */
};

/* A copy of the start of a frame or of a code object. Any offset of a layout lies within it. */
struct wp_python_window {
	__u64 words[32];
};

/* Followed by its frames, innermost first. */
struct wp_python_stack {
	__u64 gil; /* its address */
	__u16 depth;
	__u8 whole, holds_gil;
	__u32 unused;
};

/* Followed by the line table. */
struct wp_python_code {
	__u64 key;
	struct wp_python_layout layout;
	__u32 first_line, table_size;
	__u8 name[512], file[1024]; /* copies of str objects; zeros where they could not be read */
};

#define WP_PYTHON_INLINE static inline __attribute__((always_inline))

/* glibc has the values of the first 32 keys in struct pthread, each behind a sequence number. On
 * arm64 that structure ends at the thread pointer, and its size differs between versions. */
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define WP_PYTHON_LARGEST_PTHREAD 0x800
#define WP_PYTHON_FIRST_KEY (0x110 - WP_PYTHON_LARGEST_PTHREAD)
#define WP_PYTHON_KEYS 48
#else
#define WP_PYTHON_LARGEST_PTHREAD 0
#define WP_PYTHON_FIRST_KEY 0x310
#define WP_PYTHON_KEYS 32
#endif

/* Returns 0, or else an error, with `to` zeroed. */
#ifdef __bpf__
#define wp_python_read(memory, to, size, from) bpf_probe_read_user(to, size, (void *)(from))
#else
long wp_python_read(__u32 memory, void *to, __u32 size, __u64 from);
#endif

WP_PYTHON_INLINE __u64 wp_python_program_key(__u64 inode, __u64 size)
{
	return wp_known_mix((__u32)inode, size);
}

WP_PYTHON_INLINE __u64 wp_python_word(__u32 memory, __u64 address)
{
	__u64 word;

	wp_python_read(memory, &word, sizeof(word), address);
	return word;
}

WP_PYTHON_INLINE __u64 wp_python_field(const struct wp_python_window *window, __u8 offset)
{
	return window->words[offset / 8] >> offset % 8 * 8;
}

/* The address of the thread's PyThreadState, or 0 if it has none. */
WP_PYTHON_INLINE __u64 wp_python_find_thread(__u32 memory, const struct wp_python_layout *layout,
                                             __u64 thread_pointer)
{
	for (__u64 key = 0; key < WP_PYTHON_KEYS; key++) {
		__u64 value = wp_python_word(memory, thread_pointer + WP_PYTHON_FIRST_KEY + key * 16 + 8);

		if (value && thread_pointer - wp_python_word(memory, value + layout->thread_id) <=
		                 WP_PYTHON_LARGEST_PTHREAD)
			return value;
	}
	return 0;
}

WP_PYTHON_INLINE __u64 wp_python_top_frame(__u32 memory, const struct wp_python_layout *layout,
                                           __u64 thread)
{
	__u64 top = wp_python_word(memory, thread + layout->top_frame);

	return layout->through_cframe ? wp_python_word(memory, top + layout->cframe_top) : top;
}

WP_PYTHON_INLINE void wp_python_read_gil(__u32 memory, const struct wp_python_layout *layout,
                                         __u64 thread, struct wp_python_stack *stack)
{
	__u64 interpreter = wp_python_word(memory, thread + layout->interpreter);
	struct {
		__u64 interval, last_holder;
		__s32 locked;
	} gil;

	stack->gil = wp_python_word(memory, interpreter + layout->gil_pointer) + layout->gil;
	wp_python_read(memory, &gil, sizeof(gil), stack->gil);
	stack->holds_gil = gil.last_holder == thread && gil.locked == 1;
}

/* Fills in `frame`, with its code object's address for a key. Returns the previous frame. */
WP_PYTHON_INLINE __u64 wp_python_read_frame(__u32 memory, const struct wp_python_layout *layout,
                                            __u64 address, struct wp_python_window *window,
                                            struct wp_python_frame *frame)
{
	wp_python_read(memory, window, layout->frame_size, address);

	__u64 code = wp_python_field(window, layout->code) & ~7ULL; /* 3.14 tags its references */
	__u64 position = wp_python_field(window, layout->position);

	frame->is_entry = (__u8)wp_python_field(window, layout->entry) >= layout->least_entry;
	frame->code = frame->is_entry && layout->has_shims ? 0 : code;
	frame->position = layout->bytecode ? position - code - layout->bytecode : position;
	return wp_python_field(window, layout->previous);
}

/* Leaves the code object in `window`. A freed one's address is soon used again, so the key covers
 * what it points to as well. */
WP_PYTHON_INLINE __u64 wp_python_code_key(__u32 memory, const struct wp_python_layout *layout,
                                          __u64 space, __u64 code, struct wp_python_window *window)
{
	wp_python_read(memory, window, layout->code_size, code);

	__u64 key = wp_known_mix(wp_known_mix(space, code), wp_python_field(window, layout->name));

	key = wp_known_mix(key, wp_python_field(window, layout->file));
	key = wp_known_mix(key, wp_python_field(window, layout->line_table));
	return wp_known_mix(key, (__u32)wp_python_field(window, layout->first_line)) | 1;
}

WP_PYTHON_INLINE __u64 wp_python_table_size(__u32 memory, const struct wp_python_layout *layout,
                                            const struct wp_python_window *window)
{
	return wp_python_word(memory, wp_python_field(window, layout->line_table) + layout->bytes_size);
}

/* A read fails whole, so one that runs on into a missing page is tried again without it. */
WP_PYTHON_INLINE void wp_python_read_text(__u32 memory, __u8 *to, __u32 size, __u64 text)
{
	__u32 in_page = -text & (size - 1);

	if (wp_python_read(memory, to, size, text))
		wp_python_read(memory, to, in_page, text);
}

/* Describes the code object in `window`. `code` has room for `table_size` more bytes. */
WP_PYTHON_INLINE void wp_python_read_code(__u32 memory, const struct wp_python_layout *layout,
                                          const struct wp_python_window *window, __u32 table_size,
                                          struct wp_python_code *code)
{
	__u64 table = wp_python_field(window, layout->line_table) + layout->bytes_data;

	code->layout = *layout;
	code->first_line = wp_python_field(window, layout->first_line);
	wp_python_read_text(memory, code->name, sizeof(code->name),
	                    wp_python_field(window, layout->name));
	wp_python_read_text(memory, code->file, sizeof(code->file),
	                    wp_python_field(window, layout->file));
	code->table_size = wp_python_read(memory, code + 1, table_size, table) ? 0 : table_size;
}
