/* Tells from the code around a sampled address whether the thread was spinning. A false "yes"
 * would turn work into waiting, so every doubt gives "no". */
#pragma once

#include "symbols/elf/image.h"

struct wp_spin_evidence {
	bool pause;     /* at or just after a pause instruction, or in its short loop */
	bool poll_loop; /* in a short loop that only another thread's write can end */
};

/* `function_start` is where the function that holds `pc` starts, or 0 if that is not known. */
struct wp_spin_evidence wp_spin_evidence_at(const struct wp_image *image, uint64_t pc,
                                            uint64_t function_start);
