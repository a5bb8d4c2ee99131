/* Stack memory that a source lends to the pipeline instead of copying it.
 *
 * A compiler's stack has tens of kilobytes, of which unwinding reads a few dozen words. So a sample
 * points at its copy in the source's ring, and the source leaves that part of the ring alone until
 * the pipeline has passed the sample. If the pipeline falls behind, the source recalls its loans:
 * it copies the memory, points each capture at the copy, and only then reuses the ring. Whoever
 * was unwinding meanwhile sees that the pointer has changed, and starts again.
 *
 * One `struct wp_loans` serves one ring. Only the thread that feeds the pipeline uses it.
 */
#pragma once

#include "base/array.h"
#include "collector/pipeline/pipeline.h"

struct wp_loan {
	struct wp_capture *capture; /* in the pipeline's memory */
	uint64_t due;               /* it is free once the pipeline has passed this time */
	uint64_t position;          /* in the ring */
	void *copy;                 /* NULL until it is recalled */
	size_t size;
};
WP_DEFINE_ARRAY(wp_loan_list, struct wp_loan)

/* All zeros is empty. */
struct wp_loans {
	struct wp_loan_list list; /* oldest first: the recalled, and then those in the ring */
	size_t n_recalled;
	size_t copied_bytes; /* that the recalled hold */
};

/* Only once the pipeline has finished. */
void wp_loans_clear(struct wp_loans *loans);

/* `capture` belongs to the event that was added last, at `time`. The ring may be reused up to
 * `position` while the loan lasts. */
void wp_loans_add(struct wp_loans *loans, const struct wp_pipeline *pipeline,
                  struct wp_capture *capture, uint64_t time, uint64_t position);

/* Forgets the loans that the pipeline is done with. If those that remain in the ring reach back
 * more than `most` bytes from `head`, it recalls them. Returns the position up to which the ring is
 * free, which is `head` if nothing is lent. */
uint64_t wp_loans_settle(struct wp_loans *loans, const struct wp_pipeline *pipeline, uint64_t head,
                         uint64_t most);
