/* What the kernel programs and the collector share: records, rings and settings. */
#pragma once

#include <linux/types.h>

#include "bpf/python_layout.h"

#define WP_BPF_MAX_TIDS (1 << 22) /* the kernel's own ceiling */
#define WP_BPF_MAX_CALLS 512
#define WP_BPF_NO_CALL 0xffff      /* entered the kernel by an interrupt or a fault */
#define WP_BPF_FOREIGN_CALL 0xfffe /* a call of another ABI, or a number past the table */
#define WP_BPF_NAME_SIZE 16
#define WP_BPF_CACHE_LINE 128
#define WP_BPF_ALERT_NS \
	20000000 /* for this long after an alert, the collector looks again unasked */

#define WP_BPF_MAX_STACK (192 * 1024) /* bytes of a user stack that are copied */
#define WP_BPF_CHAIN_SIZE 1024        /* bytes of return addresses that the kernel walks */
#define WP_BPF_MAX_PATH 4096
#define WP_BPF_MAX_ARGUMENTS (32 * 1024)
#define WP_BPF_MAX_ENVIRONMENT (128 * 1024) /* of a longer one, its two ends */
#define WP_BPF_MAX_CPU_WORDS 128
/* Data never wraps: a piece that starts near the ring's end runs on into this much room. */
#define WP_BPF_DATA_SLACK (WP_BPF_MAX_STACK + 16 * 1024)

enum wp_bpf_type {
	WP_BPF_SWITCH,   /* `task` left the CPU and `other` got it; either may be 0 */
	WP_BPF_WAKE,     /* `task`, which may be 0, woke `other` */
	WP_BPF_SAMPLE,   /* `tick`. Of `record -e`: `other` is the counter, `use.value` the
	                  * period, and `use` may name the mapping that a fault touched */
	WP_BPF_FUTEX,    /* a futex wake that found no waiter */
	WP_BPF_READ,     /* of a pipe */
	WP_BPF_WRITE,    /* to a pipe */
	WP_BPF_REAP,     /* `use.key`: the child's reap key */
	WP_BPF_FORK,     /* `task` created `other`, which `identity` describes */
	WP_BPF_FOUND,    /* the iterator met `task`, which `identity` describes */
	WP_BPF_EXEC,     /* `identity`; data: struct wp_bpf_exec */
	WP_BPF_EXIT,     /* `use.value`: the wait status */
	WP_BPF_RENAME,   /* `identity.name` */
	WP_BPF_AFFINITY, /* data: `use.value` bytes of CPU mask */
	WP_BPF_NAME,     /* of the object in `use`; data, for a file: struct wp_bpf_path */
	WP_BPF_PYTHON,   /* `detail`: enum wp_bpf_python */
};

enum wp_bpf_python {
	WP_BPF_PYTHON_STACK, /* data: struct wp_python_stack, of `task` */
	WP_BPF_PYTHON_CODE,  /* data: struct wp_python_code */
};

/* `detail` of SWITCH and FOUND. */
enum wp_bpf_state {
	WP_BPF_RUNNING,
	WP_BPF_RUNNABLE,
	WP_BPF_THROTTLED,
	WP_BPF_SLEEPING, /* a signal could end it */
	WP_BPF_UNINTERRUPTIBLE,
	WP_BPF_IO_WAIT,
	WP_BPF_VFORK_WAIT,
	WP_BPF_STOPPED,
	WP_BPF_DEAD,
};

/* `detail` of WAKE. */
enum wp_bpf_context {
	WP_BPF_IN_TASK,
	WP_BPF_IN_INTERRUPT,
	WP_BPF_IN_TIMER,
	WP_BPF_IN_LOOPBACK,
	WP_BPF_IN_DOUBT,
};

enum wp_bpf_flag {
	WP_BPF_HAS_DATA = 1 << 0, /* unless the type says otherwise, a struct wp_bpf_stack */
	WP_BPF_NO_ROOM = 1 << 1,  /* the data was given up */
	WP_BPF_TIMED = 1 << 2,
	WP_BPF_IN_KERNEL = 1 << 3,
	WP_BPF_EXITING = 1 << 4,
	WP_BPF_ON_FUTEX = 1 << 5, /* `use` names a futex; on a WAKE, the first that this call caused */
	WP_BPF_WATCHES_NONE = 1 << 6, /* a poll or select of no descriptors */
};

/* `use.device` of memory without a file. */
#define WP_BPF_HEAP 0xffffffffU
#define WP_BPF_STACK 0xfffffffeU
#define WP_BPF_ANONYMOUS 0xfffffffdU /* `use.key`: its size */

/* A system call and what it works on. */
struct wp_bpf_use {
	__u64 key; /* a futex's address, or an inode's number */
	__u64 value;
	__u32 device;
	__u32 capacity; /* of a pipe, in pages */
	__u16 call;
	__u16 mode;  /* the inode's; 0 if there is none */
	__u8 writes; /* the call would put data into the file */
};

/* Numbers are those of the collector's PID namespace. */
struct wp_bpf_identity {
	__u32 tid, pid;
	__u64 reap_key; /* the creator's PID namespace, and the number that the task has there */
	char name[WP_BPF_NAME_SIZE];
};

#define WP_BPF_CARRIED 2
#define WP_BPF_UNCOUNTED (~0ULL)

/* A sample of the clock. */
struct wp_bpf_tick {
	__u64 period;
	__u64 counts[WP_BPF_CARRIED]; /* in that period, or WP_BPF_UNCOUNTED: see bpf/carried.h */
};

/* A sample of an event that tells of an access to memory. */
struct wp_bpf_access {
	__u64 address;
	__u64 period;
	__u64 source;  /* union perf_mem_data_src */
	__u32 latency; /* in cycles */
};

/* Tasks go by a key that lasts for their life, which a tid does not; see task_key(). */
struct wp_bpf_record {
	__u32 sequence; /* the slot's position plus one, stored last */
	__u16 cpu;
	__u8 type : 4, detail : 4;
	__u8 flags;
	__u64 time;
	__u32 task, other;
	__u32 stack; /* the id of a known stack of `task` */
	__u32 data;  /* offset in the ring's data */
	union {
		struct wp_bpf_use use;
		struct wp_bpf_identity identity;
		struct wp_bpf_tick tick;
		struct wp_bpf_access access; /* for a SAMPLE whose `detail` is not 0 */
	};
};

#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define WP_BPF_REGISTERS 33
#else
#define WP_BPF_REGISTERS 21
#endif

/* Followed by `kernel_room` bytes for kernel addresses, then by the user part. */
struct wp_bpf_stack {
	__u64 space; /* stands for the address space; 0 if there is no user part */
	__u64 registers[WP_BPF_REGISTERS]; /* the start of the kernel's struct pt_regs */
	__u32 kernel_room, kernel_size;
	__u32 user_size;  /* memory from the stack pointer up, or addresses if `chains_only` is set */
	__u32 chain_size; /* of Go's return addresses, which take the second half of that room */
};

/* What the thread snapshot lists. */
struct wp_bpf_found {
	struct wp_bpf_record record;
	struct wp_bpf_use use; /* if it sleeps */
	__u32 parent_pid;
	__u32 is_new; /* no earlier thread snapshot has listed it, and no fork announced it */
	__u64 thread_pointer;
	struct wp_bpf_stack stack; /* `user_size` bytes are worth reading; none follow */
};

/* Whom a thread snapshot starts to follow. Zeros stand for nobody. */
struct wp_bpf_wanted {
	__u64 cgroup; /* with those below it, and whoever joins them later */
	__u32 pid;    /* with its descendants */
};

struct wp_bpf_path {
	__u32 size, whole;
	char components[WP_BPF_MAX_PATH + 256]; /* innermost first, each ended by a NUL */
};

/* One perf event of `record -e`. The collector sets the first three. */
struct wp_bpf_counter {
	__u32 id; /* the recording's */
	__u8 one_by_one, of_faults, of_accesses;
	__u64 pending, gap; /* events since the last sample, and how many the next one waits for */
	__u64 step;         /* the mean gap, in 128ths */
	__u64 last_sample;
};

/* Followed by the arguments, then the environment. */
struct wp_bpf_exec {
	__u32 arguments_size, environment_size;
	__u32 uid;
	char path[WP_BPF_MAX_PATH];
	struct wp_bpf_path directory;
};

/* Positions only grow. Each side writes cache lines of its own. */
struct wp_bpf_ring {
	__u64 head, data_head;
	__u64 lost_events, lost_samples;
	__u64 lost_since; /* time of the first lost event; the collector clears it */
	__u64 rung;       /* the doorbell was rung; the collector clears it */
	__u64 tail __attribute__((aligned(WP_BPF_CACHE_LINE)));
	__u64 data_tail;
	__u64 data_seen; /* the collector has been through this much, though it may still hold some */
};

#define WP_BPF_SEEN_CODE 1024

/* Of new code. In cache lines of its own, since its neighbours are read at every event. */
struct wp_bpf_alerts {
	__u64 time; /* of the latest */
	__u64 seen[WP_BPF_SEEN_CODE];
} __attribute__((aligned(WP_BPF_CACHE_LINE)));

#define WP_BPF_WINDOW_WORDS 128

struct wp_bpf_reading {
	__u64 count, running;
};

#define WP_BPF_WAKE_BUDGETS 64

/* See bpf/floods.h. */
struct wp_bpf_wake_budget {
	__u64 debt; /* the time up to which wakes have been paid for */
	__u64 skips;
	__u64 flood_end; /* the flood is over if the skipped wakes last until then */
};

struct wp_bpf_cpu {
	__u32 ring;        /* set by the collector */
	__u32 futex_waker; /* the task whose futex wake in progress has been reported */
	__u32 sender;      /* the task whose packet waits for this CPU's softirq */
	__u8 softirq;      /* its number plus one */
	__u8 in_irq, in_timer;
	__u8 misled;      /* a switch has come while one of those three was set */
	__u64 last_tick;  /* when the latest cpu-clock sample was due */
	__u64 stack_debt; /* the time up to which optional stacks have been paid for */
	__u64 read_debt;  /* likewise, for readings of the carried counters at switches */
	struct wp_bpf_reading readings[WP_BPF_CARRIED];
	__u64 address; /* turns a pointer into a number */
	__u64 ticks;   /* of the cycle counter, while the rate is lowered */
	__u64 thinned_wakes;
	struct wp_bpf_wake_budget wake_budgets[WP_BPF_WAKE_BUDGETS];
	__u64 registers[64]; /* for kernels without bpf_task_pt_regs() */
	__u64 windows[2][WP_BPF_WINDOW_WORDS];
} __attribute__((aligned(WP_BPF_CACHE_LINE)));

/* What the kernel side looks at in a system call. */
enum wp_bpf_role {
	WP_BPF_CALL_OPAQUE, /* does not explain a wait */
	WP_BPF_CALL_PLAIN,  /* explains it by its number alone */
	WP_BPF_CALL_POLL,   /* argument 1 counts descriptors */
	WP_BPF_CALL_SELECT, /* argument 0 does */
	WP_BPF_CALL_FILE,   /* argument 0 is a descriptor */
	WP_BPF_CALL_CLONE,
	/* Those from here on are also looked at when they return. */
	WP_BPF_CALL_FUTEX,
	WP_BPF_CALL_READ,
	WP_BPF_CALL_WRITE,
	WP_BPF_CALL_SPLICE,
	WP_BPF_CALL_WAIT4,
	WP_BPF_CALL_WAITID,
	WP_BPF_CALL_AFFINITY,
	WP_BPF_CALL_MMAP, /* these two do not explain a wait */
	WP_BPF_CALL_MPROTECT,
};

struct wp_bpf_call {
	__u8 role;
	__u8 timeout_pointer;      /* index of that argument; 0 if there is none */
	__u8 timeout_milliseconds; /* likewise */
	__u8 unused;
};

/* Fixed before loading, so that the verifier drops what they switch off. */
struct wp_bpf_settings {
	__s64 recent_since; /* seconds since 1970: a file written later may be under development */
	__u32 slots;        /* records in a ring: a power of two */
	__u32 data_size;    /* bytes of data in a ring, without the slack: a power of two */
	__u32 cpu_words;    /* 64-bit words in a mask of the possible CPUs */
	__u8 chains_only;   /* user memory must not be copied in the scheduler or an interrupt */
	__u8 no_arguments;
	__u8 samples_cycles;
	__u8 carries; /* samples carry counts */
	struct wp_bpf_call calls[WP_BPF_MAX_CALLS];
};
