/* `step_stacks [--late] COMMAND...` runs a command one instruction at a time, with its threads and
 * children, and unwinds after each. With --late it begins when the command raises SIGTRAP.
 * Sampling would take hours to meet every prologue, stub and trampoline.
 *
 * A stack is wrong if it is cut, or if its callers differ from the last stack's by more than one
 * call, return or signal. Wrong ones are printed. The last line is "STEPS steps, WRONG wrong". */
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/elf/catalog.h"
#include "symbols/elf/proc.h"
#include "symbols/unwind/unwind.h"

#define MAX_DEPTH 64
#define MAX_PRINTED 20
#define STACK_PAGES 8
#define PAGE 4096

struct thread {
	struct wp_space *space;
	size_t depth;
	struct wp_step steps[MAX_DEPTH];
};

struct tracer {
	struct wp_catalog *catalog;
	GHashTable *threads;
	struct thread *current;
	uint64_t n_steps, n_wrong;
};

/* Returns whether the thread may have just made a system call. */
static bool read_registers(pid_t tid, struct wp_capture *capture)
{
	struct user_regs_struct r;
	struct iovec buffer = {&r, sizeof r};

	ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer);
#ifdef __aarch64__
	*capture = (struct wp_capture){.pc = r.pc, .known = UINT32_MAX};
	memcpy(capture->registers, &r, sizeof capture->registers);
	return true;
#else
	*capture =
		(struct wp_capture){.pc = r.rip,
	                        .known = 0xffff,
	                        .registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
	                                      r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15}};
	return (int64_t)r.orig_rax >= 0;
#endif
}

static void add_mapping(const struct wp_mapping *mapping, void *data)
{
	struct tracer *tracer = data;

	wp_space_map(tracer->current->space, mapping, wp_catalog_find(tracer->catalog, mapping));
}

static bool continues(const struct thread *before, const struct thread *now)
{
	size_t shared = 0;

	while (shared < MIN(before->depth, now->depth) &&
	       before->steps[before->depth - 1 - shared].site ==
	           now->steps[now->depth - 1 - shared].site)
		shared++;
	return before->depth == 0 || MAX(before->depth, now->depth) - shared <= 2;
}

static void print_stack(const char *verdict, const struct thread *thread)
{
	printf("%s:", verdict);
	for (size_t i = 0; i < thread->depth; i++)
		printf(" %s+0x%" PRIx64, thread->steps[i].module->path, thread->steps[i].address);
	putchar('\n');
}

static void check(struct tracer *tracer, pid_t tid, struct thread *thread)
{
	const struct wp_abi *abi = wp_abi_of(WP_OWN_MACHINE);
	static char stack[STACK_PAGES * PAGE];
	struct thread now = {.space = thread->space};
	struct wp_stack_proof proof;
	struct wp_capture capture;

	tracer->current = thread;
	if (read_registers(tid, &capture) || thread->depth == 0)
		wp_process_mappings(tid, add_mapping, tracer, NULL);

	struct iovec local = {stack, sizeof stack};
	struct iovec remote = {GSIZE_TO_POINTER(capture.registers[abi->sp]), sizeof stack};
	ssize_t size = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	capture.stack = stack;
	capture.stack_size = MAX(size, 0);
	now.depth = wp_unwind(now.space, abi, &capture, now.steps, MAX_DEPTH, &proof);
	tracer->n_steps++;
	if ((!proof.complete || !continues(thread, &now)) && tracer->n_wrong++ < MAX_PRINTED)
		print_stack(proof.complete ? "jumps" : "cut", &now);
	*thread = now;
}

static void free_thread(gpointer thread)
{
	wp_space_free(((struct thread *)thread)->space);
	g_free(thread);
}

static void on_stop(struct tracer *tracer, pid_t tid, int status)
{
	struct thread *thread = g_hash_table_lookup(tracer->threads, GINT_TO_POINTER(tid));
	int signal_number = WSTOPSIG(status);

	if (!thread || status >> 16 == PTRACE_EVENT_EXEC) {
		thread = g_new0(struct thread, 1);
		thread->space = wp_space_new();
		g_hash_table_replace(tracer->threads, GINT_TO_POINTER(tid), thread);
		ptrace(PTRACE_SETOPTIONS, tid, 0,
		       PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
		           PTRACE_O_EXITKILL);
	}
	check(tracer, tid, thread);
	ptrace(PTRACE_SINGLESTEP, tid, 0,
	       signal_number == SIGTRAP || signal_number == SIGSTOP ? 0 : signal_number);
}

int main(int argc, char **argv)
{
	bool late = argc > 1 && g_str_equal(argv[1], "--late");

	if (argc < 2 + late)
		return 2;
	if (fork() == 0) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(argv[1 + late], argv + 1 + late);
		_exit(127);
	}

	struct tracer tracer = {.catalog = wp_catalog_new(NULL, false),
	                        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread)};
	int status;

	if (late)
		ptrace(PTRACE_CONT, wait(NULL), 0, 0);
	for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;)
		if (WIFSTOPPED(status))
			on_stop(&tracer, tid, status);
	printf("%" PRIu64 " steps, %" PRIu64 " wrong\n", tracer.n_steps, tracer.n_wrong);
	g_hash_table_unref(tracer.threads);
	wp_catalog_free(tracer.catalog);
	return tracer.n_steps == 0 || tracer.n_wrong > 0;
}
