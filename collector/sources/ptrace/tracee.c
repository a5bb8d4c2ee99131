#include "collector/sources/ptrace/tracee.h"

#include <elf.h>
#include <errno.h>
#include <glib.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "collector/os/pt_regs.h"
#include "collector/os/syscalls.h"

#define SMALLEST_PAGE 4096
#define MAX_PAGES 128
#define ERESTARTNOHAND 514 /* the kernel's own: restart the call unless a handler runs */

enum wp_off_cpu wp_tracee_reason(const struct wp_thread_wait *wait, char state)
{
	if (wait->call < 0)
		return state == 'D' ? WP_OFF_PAGE_FAULT : WP_OFF_OTHER;
	enum wp_bpf_role role = wp_call_describe(wait->call)->arguments.role;
	if (state == 'D' && role == WP_BPF_CALL_CLONE)
		return WP_OFF_CHILD;
	if (state == 'D' && (S_ISREG(wait->mode) || S_ISBLK(wait->mode)))
		return WP_OFF_DISK;
	return wp_call_reason(wait->call, wait->mode, role == WP_BPF_CALL_WRITE);
}

bool wp_tracee_wait_resumes(const struct wp_thread_wait *wait, enum wp_off_cpu reason)
{
	enum wp_bpf_role role = wp_call_describe(wait->call)->arguments.role;
	return reason == WP_OFF_FUTEX || reason == WP_OFF_TIMER || reason == WP_OFF_PIPE_READ ||
	       role == WP_BPF_CALL_WAIT4 || role == WP_BPF_CALL_WAITID || role == WP_BPF_CALL_POLL ||
	       role == WP_BPF_CALL_SELECT;
}

/* A copy ends at the first piece that is not wholly mapped, so no piece crosses a page. */
size_t wp_tracee_copy(pid_t tid, uint64_t address, void *to, size_t size)
{
	struct iovec whole = {to, size}, pieces[MAX_PAGES];
	size_t count = 0;
	for (size_t done = 0; done < size && count < MAX_PAGES; done += pieces[count++].iov_len) {
		size_t room = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
		pieces[count] = (struct iovec){(void *)(address + done), MIN(room, size - done)};
	}
	ssize_t copied = process_vm_readv(tid, &whole, 1, pieces, count, 0);
	return MAX(copied, 0);
}

static bool get_registers(pid_t tid, struct user_regs_struct *registers)
{
	struct iovec buffer = {registers, sizeof *registers};
	return ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &buffer) == 0 &&
	       buffer.iov_len == sizeof *registers;
}

bool wp_tracee_registers(pid_t tid, struct wp_capture *capture)
{
	union {
		struct user_regs_struct named;
		unsigned long long words[sizeof(struct user_regs_struct) / sizeof(uint64_t)];
	} registers;
	if (!get_registers(tid, &registers.named))
		return false;
	wp_capture_pt_regs(capture, registers.words);
	return true;
}

void wp_tracee_hide_interruption(pid_t tid G_GNUC_UNUSED)
{
#ifdef __x86_64__
	struct user_regs_struct registers;
	/* close() has given up its descriptor even when it fails. */
	if (get_registers(tid, &registers) && (long)registers.orig_rax >= 0 &&
	    registers.orig_rax != SYS_close && (long)registers.rax == -EINTR)
		ptrace(PTRACE_POKEUSER, tid, (void *)offsetof(struct user, regs.rax),
		       (void *)(long)-ERESTARTNOHAND);
#endif
}
