/* The kernel's layout of a thread's user registers, as both BPF and ptrace give them. */
#pragma once

#include "symbols/elf/capture.h"

#ifdef __aarch64__
#define WP_NATIVE_SP WP_ARM64_SP
#else
#define WP_NATIVE_SP WP_X86_SP
#endif

/* Sets the pc and the registers of `capture` from the 64-bit words of a struct pt_regs. */
static inline void wp_capture_pt_regs(struct wp_capture *capture, const unsigned long long *words)
{
	/* Where each register is, by its DWARF number. */
#ifdef __aarch64__
	static const uint8_t places[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
	                                 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
	                                 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
	capture->pc = words[32];
#else
	static const uint8_t places[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
	capture->pc = words[16];
#endif
	for (size_t i = 0; i < sizeof(places); i++)
		capture->registers[i] = words[places[i]];
	capture->known = (uint32_t)((UINT64_C(1) << sizeof(places)) - 1);
}
