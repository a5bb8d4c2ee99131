#include "collector/python/sleeper.h"

#include <string.h>
#include <sys/uio.h>

/* `memory` is the id of a thread. */
long wp_python_read(__u32 memory, void *to, __u32 size, __u64 from)
{
	struct iovec local = {to, size}, remote = {GSIZE_TO_POINTER(from), size};

	if (process_vm_readv((pid_t)memory, &local, 1, &remote, 1, 0) == size)
		return 0;
	memset(to, 0, size);
	return -1;
}

static uint64_t learn_code(const struct wp_python_layout *layout, uint32_t tid, uint64_t address,
                           struct wp_python_frames *frames)
{
	struct wp_python_window window;
	uint64_t key = wp_python_code_key(tid, layout, tid, address, &window);
	uint64_t size = wp_python_table_size(tid, layout, &window);

	size = MIN(size, WP_PYTHON_MAX_LINE_TABLE);

	g_autofree struct wp_python_code *code = g_malloc0(sizeof(*code) + size);

	code->key = key;
	wp_python_read_code(tid, layout, &window, size, code);
	wp_python_frames_learn(frames, code);
	return key;
}

struct wp_python_stack *wp_python_read_sleeper(const struct wp_python_layout *layout, uint32_t tid,
                                               uint64_t thread_pointer,
                                               struct wp_python_frames *frames)
{
	uint64_t thread = wp_python_find_thread(tid, layout, thread_pointer);
	uint64_t next = thread ? wp_python_top_frame(tid, layout, thread) : 0;

	if (!next)
		return NULL;

	struct wp_python_stack *stack =
		g_malloc0(sizeof(*stack) + WP_PYTHON_MAX_FRAMES * sizeof(struct wp_python_frame));
	struct wp_python_window window;

	wp_python_read_gil(tid, layout, thread, stack);
	while (next && stack->depth < WP_PYTHON_MAX_FRAMES) {
		struct wp_python_frame *frame = (struct wp_python_frame *)(stack + 1) + stack->depth++;

		next = wp_python_read_frame(tid, layout, next, &window, frame);
		if (frame->code)
			frame->code = learn_code(layout, tid, frame->code, frames);
	}
	stack->whole = !next;
	return stack;
}
