#include "collector/os/syscalls.h"

#include <sys/stat.h>
#include <sys/syscall.h>

/* Numbers that all architectures share, and that older headers lack. */
#define CALL_EPOLL_PWAIT2 441
#define CALL_FUTEX_WAITV 449
#define CALL_FUTEX_WAIT 455

#define CALL(why, kind, ...)                        \
	{                                               \
		WP_OFF_##why,                               \
		{                                           \
			.role = WP_BPF_CALL_##kind, __VA_ARGS__ \
		}                                           \
	}

static const struct wp_call calls[WP_BPF_MAX_CALLS + 1] = {
	[SYS_futex] = CALL(FUTEX, FUTEX, .timeout_pointer = 3),
	[CALL_FUTEX_WAITV] = CALL(FUTEX, PLAIN, .timeout_pointer = 3),
	[CALL_FUTEX_WAIT] = CALL(FUTEX, PLAIN, .timeout_pointer = 4),
	[SYS_read] = CALL(NONE, READ),
	[SYS_readv] = CALL(NONE, READ),
	[SYS_preadv2] = CALL(NONE, READ),
	[SYS_write] = CALL(NONE, WRITE),
	[SYS_writev] = CALL(NONE, WRITE),
	[SYS_pwritev2] = CALL(NONE, WRITE),
	[SYS_sendfile] = CALL(NONE, WRITE),
	[SYS_splice] = CALL(NONE, SPLICE),
	[SYS_pread64] = CALL(NONE, FILE),
	[SYS_pwrite64] = CALL(NONE, FILE),
	[SYS_preadv] = CALL(NONE, FILE),
	[SYS_pwritev] = CALL(NONE, FILE),
	[SYS_accept] = CALL(SOCKET, FILE),
	[SYS_accept4] = CALL(SOCKET, FILE),
	[SYS_connect] = CALL(SOCKET, FILE),
	[SYS_recvfrom] = CALL(SOCKET, FILE),
	[SYS_recvmsg] = CALL(SOCKET, FILE),
	[SYS_recvmmsg] = CALL(SOCKET, FILE, .timeout_pointer = 4),
	[SYS_sendto] = CALL(SOCKET, FILE),
	[SYS_sendmsg] = CALL(SOCKET, FILE),
	[SYS_sendmmsg] = CALL(SOCKET, FILE),
	[SYS_fsync] = CALL(DISK, FILE),
	[SYS_fdatasync] = CALL(DISK, FILE),
	[SYS_sync_file_range] = CALL(DISK, FILE),
	[SYS_syncfs] = CALL(DISK, PLAIN),
	[SYS_sync] = CALL(DISK, PLAIN),
	[SYS_msync] = CALL(DISK, PLAIN),
	[SYS_io_getevents] = CALL(DISK, PLAIN, .timeout_pointer = 4),
	[SYS_flock] = CALL(FILE_LOCK, FILE),
	[SYS_fcntl] = CALL(FILE_LOCK, FILE),
	[SYS_semop] = CALL(FILE_LOCK, PLAIN),
	[SYS_semtimedop] = CALL(FILE_LOCK, PLAIN, .timeout_pointer = 3),
	[SYS_nanosleep] = CALL(TIMER, PLAIN),
	[SYS_clock_nanosleep] = CALL(TIMER, PLAIN),
	[SYS_wait4] = CALL(CHILD, WAIT4),
	[SYS_waitid] = CALL(CHILD, WAITID),
	[SYS_clone] = CALL(NONE, CLONE),
	[SYS_clone3] = CALL(NONE, CLONE),
	[SYS_rt_sigsuspend] = CALL(SIGNAL, PLAIN),
	[SYS_rt_sigtimedwait] = CALL(SIGNAL, PLAIN, .timeout_pointer = 2),
	[SYS_ppoll] = CALL(POLL, POLL, .timeout_pointer = 2),
	[SYS_pselect6] = CALL(POLL, SELECT, .timeout_pointer = 4),
	[SYS_epoll_pwait] = CALL(POLL, PLAIN, .timeout_milliseconds = 3),
	[CALL_EPOLL_PWAIT2] = CALL(POLL, PLAIN, .timeout_pointer = 3),
	[SYS_sched_setaffinity] = CALL(NONE, AFFINITY),
	[SYS_mmap] = CALL(NONE, MMAP),
	[SYS_mprotect] = CALL(NONE, MPROTECT),
	[SYS_pkey_mprotect] = CALL(NONE, MPROTECT),
	[SYS_sched_yield] = CALL(YIELDED, OPAQUE),
#ifdef __x86_64__
	[SYS_vfork] = CALL(NONE, CLONE),
	[SYS_pause] = CALL(SIGNAL, PLAIN),
	[SYS_poll] = CALL(POLL, POLL, .timeout_milliseconds = 2),
	[SYS_select] = CALL(POLL, SELECT, .timeout_pointer = 4),
	[SYS_epoll_wait] = CALL(POLL, PLAIN, .timeout_milliseconds = 3),
#endif
};

const struct wp_call *wp_call_describe(unsigned number)
{
	return &calls[number < WP_BPF_MAX_CALLS ? number : WP_BPF_MAX_CALLS];
}

enum wp_off_cpu wp_call_reason(unsigned number, unsigned mode, bool writes)
{
	enum wp_off_cpu reason = wp_call_describe(number)->reason;

	if (reason != WP_OFF_NONE && reason != WP_OFF_YIELDED)
		return reason;
	switch (mode & S_IFMT) {
	case S_IFIFO:
		return writes ? WP_OFF_PIPE_WRITE : WP_OFF_PIPE_READ;
	case S_IFSOCK:
		return WP_OFF_SOCKET;
	case S_IFCHR:
		return WP_OFF_TERMINAL;
	default:
		return WP_OFF_OTHER;
	}
}
