#include "cli/interrupt.h"

#include <glib.h>
#include <signal.h>

/* A signal handler has no context. */
static wp_undo *pending;
static const void *volatile pending_context;

void wp_interrupt_undo(void)
{
	wp_undo *undo = __atomic_exchange_n(&pending, NULL, __ATOMIC_SEQ_CST);

	if (undo)
		undo(pending_context);
}

static void on_signal(int number)
{
	wp_interrupt_undo();
	signal(number, SIG_DFL);
	raise(number);
}

void wp_on_interrupt(wp_undo *undo, const void *context)
{
	static const int fatal[] = {SIGINT, SIGTERM, SIGHUP};

	__atomic_store_n(&pending, NULL, __ATOMIC_SEQ_CST);
	pending_context = context;
	__atomic_store_n(&pending, undo, __ATOMIC_SEQ_CST);
	for (size_t i = 0; undo && i < G_N_ELEMENTS(fatal); i++) {
		struct sigaction action;

		if (sigaction(fatal[i], NULL, &action) || action.sa_handler != SIG_DFL)
			continue;
		action.sa_handler = on_signal;
		sigfillset(&action.sa_mask);
		sigaction(fatal[i], &action, NULL);
	}
}
