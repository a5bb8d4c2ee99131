/* Unwind rules for code that has no tables: start-up code, PLT stubs and hand-written assembly. */
#pragma once

#include "symbols/elf/image.h"
#include "symbols/unwind/rule.h"

/* Whether `address` is in the first instructions of the program, which have no caller. */
bool wp_is_entry_code(const struct wp_image *image, uint64_t address);

/* Keeps what it has found out about long functions. For one thread at a time. It borrows `image`,
 * which may be NULL if no rule is asked for. */
struct wp_deriver *wp_deriver_new(const struct wp_image *image);
void wp_deriver_free(struct wp_deriver *deriver);

/* Both fill in `rule`, which must be zeros, for a thread that will go on at `pc`; or fail and
 * leave it alone. */
bool wp_derive_rule(struct wp_deriver *deriver, uint64_t pc, struct wp_rule *rule);
/* Knows arm64's return from a signal handler, whose tables are missing or incomplete. */
bool wp_derive_signal_rule(const struct wp_image *image, uint64_t pc, struct wp_rule *rule);
