#include "collector/launch/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/process.h"
#include "collector/os/system.h"

/* The kernel signals the members of a group one after the other. */
#define WITNESS_PATIENCE_NS 20000000
/* Closer together than this, two SIGINTs are one: `timeout` sends each signal twice. */
#define SAME_INTERRUPT_US 200000

struct wp_signals {
	sigset_t old_mask;
	int fd;
	int witness_socket;
	pid_t witness;
	int64_t first_interrupt_us;
};

static const int taken[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};

/* Answers each signal number with whether that signal was pending here. */
static G_NORETURN void bear_witness(int socket_fd)
{
	prctl(PR_SET_NAME, "wp-witness"); /* or `pkill wallprof` would pass for a group's signal */
	wp_close_all_but(socket_fd);
	for (unsigned char number; TEMP_FAILURE_RETRY(recv(socket_fd, &number, 1, 0)) == 1;) {
		sigset_t asked;
		sigemptyset(&asked);
		sigaddset(&asked, number);
		const struct timespec patience = {.tv_nsec = WITNESS_PATIENCE_NS};
		unsigned char seen = sigtimedwait(&asked, NULL, &patience) == number;
		send(socket_fd, &seen, 1, MSG_NOSIGNAL);
	}
	_exit(0);
}

static bool witness_saw(const struct wp_signals *signals, unsigned char number)
{
	unsigned char seen;
	return send(signals->witness_socket, &number, 1, MSG_NOSIGNAL) == 1 &&
	       TEMP_FAILURE_RETRY(recv(signals->witness_socket, &seen, 1, 0)) == 1 && seen;
}

struct wp_signals *wp_signals_new(GError **error)
{
	g_autoptr(WpSignals) signals = g_new(struct wp_signals, 1);
	*signals = (struct wp_signals){.witness_socket = -1, .witness = -1};
	sigset_t mask;
	sigemptyset(&mask);
	for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
		sigaddset(&mask, taken[i]);
	sigprocmask(SIG_BLOCK, &mask, &signals->old_mask);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	signals->fd = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0) {
		wp_fail_errno(error, "cannot watch for signals (see `ulimit -n`)");
		return NULL;
	}
	signals->witness = wp_fork_connected(&signals->witness_socket, error);
	if (signals->witness == 0)
		bear_witness(signals->witness_socket);
	return signals->witness < 0 ? NULL : g_steal_pointer(&signals);
}

int wp_signals_fd(const struct wp_signals *signals)
{
	return signals->fd;
}

bool wp_signals_next(struct wp_signals *signals, struct wp_signal *next)
{
	struct signalfd_siginfo info;
	while (read(signals->fd, &info, sizeof info) == sizeof info) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		struct sigaction action;
		sigaction(info.ssi_signo, NULL, &action);
		*next = (struct wp_signal){.number = info.ssi_signo,
		                           .to_group = witness_saw(signals, info.ssi_signo),
		                           .ignored = action.sa_handler == SIG_IGN};
		return true;
	}
	return false;
}

bool wp_signals_pass_on(struct wp_signals *signals, pid_t pid, bool *interrupted)
{
	bool patient = true;
	for (struct wp_signal signal; wp_signals_next(signals, &signal);) {
		if (signal.number == SIGINT && signal.ignored) {
			/* A script's background job ignores SIGINT, yet `kill -INT $!` means to end it. */
			if (!signal.to_group)
				kill(pid, SIGTERM);
			continue;
		}
		if (!signal.to_group || getpgid(pid) != getpgrp())
			kill(pid, signal.number);
		if (signal.number != SIGINT)
			continue;
		signals->first_interrupt_us = signals->first_interrupt_us ?: g_get_monotonic_time();
		patient &= g_get_monotonic_time() - signals->first_interrupt_us < SAME_INTERRUPT_US;
		*interrupted = true;
	}
	return patient;
}

void wp_signals_unblock(const struct wp_signals *signals)
{
	sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

void wp_signals_free(struct wp_signals *signals)
{
	if (!signals)
		return;
	if (signals->witness > 0) {
		kill(signals->witness, SIGKILL);
		waitpid(signals->witness, NULL, 0);
	}
	wp_close_fd(&signals->witness_socket);
	for (struct wp_signal late; wp_signals_next(signals, &late);)
		continue;
	wp_close_fd(&signals->fd);
	wp_signals_unblock(signals);
	g_free(signals);
}
