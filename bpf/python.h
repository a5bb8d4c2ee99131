/* Sends the Python frames of the current task: see bpf/python_layout.h.
 *
 * They go in a record of their own, stamped 1 ns before the record whose native stack they belong
 * to. Each code object is described once for each process, while that is sure to be alive.
 */
#pragma once

#include "bpf/height.h"
#include "bpf/ring.h"

#define DESCRIBED_SLOTS 16384

struct wp_python_programs python_programs;
/* Keys of the code objects that have been described. One that is displaced is described again. */
__u64 described[DESCRIBED_SLOTS];

struct python_walk {
	__u64 frame; /* the next to read */
	__u64 space, time;
};

/* The frames give way to every other record, and their absence is no lost event. */
static __always_inline bool begin_python(struct draft *draft, enum wp_bpf_python kind, __u64 time)
{
	struct wp_bpf_cpu *cpu = this_cpu();
	__u32 index = cpu ? cpu->ring : 0;
	struct wp_bpf_ring *ring = bpf_map_lookup_elem(&rings, &index);

	if (!cpu || !ring || ring->head - ring->tail > settings.slots / 16 * (SHARE_SAMPLE - 1) ||
	    !begin(draft, cpu, WP_BPF_PYTHON, SHARE_SAMPLE))
		return false;
	draft->record->detail = kind;
	draft->record->time = time;
	return true;
}

__noinline int describe_python_code(const struct wp_python_layout *layout,
                                    const struct wp_python_window *window, __u64 key, __u64 time)
{
	struct draft draft;

	if (!layout || !window || !begin_python(&draft, WP_BPF_PYTHON_CODE, time - 1))
		return 0;

	__u64 size = wp_python_table_size(0, layout, window);
	OPAQUE(size);
	if (size > WP_PYTHON_MAX_LINE_TABLE)
		size = WP_PYTHON_MAX_LINE_TABLE;

	struct wp_python_code *code = claim_data(&draft, sizeof(*code) + size);
	if (code) {
		code->key = key;
		wp_python_read_code(0, layout, window, size, code);
		described[key / 2 % DESCRIBED_SLOTS] = key;
	}
	commit(&draft);
	return 0;
}

__noinline int add_python_frame(const struct wp_python_layout *layout, struct python_walk *walk,
                                struct wp_python_window *window, struct wp_python_frame *frame)
{
	if (!layout || !walk || !window || !frame)
		return 0;
	walk->frame = wp_python_read_frame(0, layout, walk->frame, window, frame);
	if (!frame->code)
		return 0;

	__u64 key = wp_python_code_key(0, layout, walk->space, frame->code, window);

	frame->code = key;
	if (described[key / 2 % DESCRIBED_SLOTS] != key)
		describe_python_code(layout, window, key, walk->time);
	return 0;
}

__noinline __u32 count_python_frames(__u64 frame, __u64 previous)
{
	__u32 depth = 0;

	for (; frame && depth < WP_PYTHON_MAX_FRAMES; depth++)
		frame = wp_python_word(0, frame + previous);
	return depth;
}

__noinline __u64 find_python_thread(const struct wp_python_layout *layout, __u64 thread_pointer)
{
	return layout ? wp_python_find_thread(0, layout, thread_pointer) : 0;
}

/* The program's index, or -1. The latest entry wins. */
__noinline int find_python_program(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct inode *inode = BPF_CORE_READ(task, mm, exe_file, f_inode);
	__u64 key = wp_python_program_key(BPF_CORE_READ(inode, i_ino), BPF_CORE_READ(inode, i_size));
	int count = python_programs.count;

	for (int i = WP_PYTHON_PROGRAMS - 1; i >= 0; i--) {
		if (i < count && python_programs.all[i].key == key)
			return i;
	}
	return -1;
}

/* The eBPF stack is too small for the window, so that borrows room in the ring. */
struct python_data {
	struct wp_python_window window;
	struct wp_python_stack stack;
	struct wp_python_frame frames[WP_PYTHON_MAX_FRAMES];
};

__noinline int send_python_frames(const struct wp_python_layout *layout, __u64 thread, __u64 time)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct draft draft;

	if (!layout)
		return 0;

	struct python_walk walk = {wp_python_top_frame(0, layout, thread), address_space(task), time};
	__u32 depth = count_python_frames(walk.frame, layout->previous);

	if (!depth || !begin_python(&draft, WP_BPF_PYTHON_STACK, time))
		return 0;
	draft.record->task = task_key(task);

	struct python_data *data = claim_data(&draft, __builtin_offsetof(struct python_data, frames) +
	                                                  depth * sizeof(data->frames[0]));
	if (data) {
		draft.record->data += sizeof(data->window);
		data->stack.depth = depth;
		wp_python_read_gil(0, layout, thread, &data->stack);
		for (__u32 i = 0; i < WP_PYTHON_MAX_FRAMES && i < *(volatile __u16 *)&data->stack.depth;
		     i++)
			add_python_frame(layout, &walk, &data->window, &data->frames[i]);
		data->stack.whole = !walk.frame;
	}
	commit(&draft);
	return 0;
}

/* `time` is that of the record with the native stack. */
__noinline int add_python_stack(__u64 time)
{
	if (!python_programs.count || settings.chains_only)
		return 0;

	__u64 program = find_python_program();
	OPAQUE(program);
	if (program >= WP_PYTHON_PROGRAMS)
		return 0;

	const struct wp_python_layout *layout = &python_programs.all[program].layout;
	__u64 thread = find_python_thread(layout, THREAD_POINTER(bpf_get_current_task_btf()));

	return thread ? send_python_frames(layout, thread, time - 1) : 0;
}
