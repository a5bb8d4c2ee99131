#include "collector/pipeline/loans.h"

#include <string.h>

static void forget_oldest(struct wp_loans *loans, size_t count)
{
	size_t recalled = MIN(count, loans->n_recalled);

	if (!count)
		return;
	for (size_t i = 0; i < recalled; i++) {
		loans->copied_bytes -= loans->list.at[i].size;
		g_free(loans->list.at[i].copy);
	}
	loans->n_recalled -= recalled;
	loans->list.n -= count;
	memmove(loans->list.at, loans->list.at + count, loans->list.n * sizeof(*loans->list.at));
}

void wp_loans_clear(struct wp_loans *loans)
{
	forget_oldest(loans, loans->list.n);
	wp_loan_list_clear(&loans->list);
}

void wp_loans_add(struct wp_loans *loans, const struct wp_pipeline *pipeline,
                  struct wp_capture *capture, uint64_t time, uint64_t position)
{
	/* An event that comes too late for its horizon is passed on with the next. */
	uint64_t horizon = wp_pipeline_horizon(pipeline);

	wp_loan_list_add(&loans->list, (struct wp_loan){.capture = capture,
	                                                .due = MAX(time, horizon),
	                                                .position = position,
	                                                .size = capture->stack_size});
}

/* A loan behind one that is not due may itself be due, and its event's memory reused. */
static void recall(struct wp_loans *loans, uint64_t passed)
{
	for (; loans->n_recalled < loans->list.n; loans->n_recalled++) {
		struct wp_loan *loan = &loans->list.at[loans->n_recalled];

		if (loan->due >= passed && loan->size) {
			loan->copy = g_memdup2(loan->capture->stack, loan->size);
			__atomic_store_n(&loan->capture->stack, loan->copy, __ATOMIC_SEQ_CST);
		}
		loans->copied_bytes += loan->size;
	}
}

uint64_t wp_loans_settle(struct wp_loans *loans, const struct wp_pipeline *pipeline, uint64_t head,
                         uint64_t most)
{
	uint64_t passed = wp_pipeline_passed(pipeline);
	size_t returned = 0;

	while (returned < loans->list.n && loans->list.at[returned].due < passed)
		returned++;
	forget_oldest(loans, returned);
	if (loans->n_recalled == loans->list.n)
		return head;

	uint64_t oldest = loans->list.at[loans->n_recalled].position;
	if (oldest + most >= head)
		return MIN(oldest, head);
	recall(loans, passed);
	return head;
}
