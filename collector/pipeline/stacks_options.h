/* Where the binaries of recorded stacks are found, and with whose rights they are read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* All zeros suits a live recording by the current user. */
struct wp_stacks_options {
	/* Read binaries, debug files and perf maps with the rights of `uid` and `gid`. */
	bool as_user;
	uid_t uid;
	gid_t gid;
	/* The events come from a file: this machine's processes, kernel and vDSO are not theirs. */
	bool offline;
	/* Offline, and yet of the kernel that runs now, at the same addresses. */
	bool same_kernel;
	/* ELF machine of the recorded code (EM_X86_64, EM_AARCH64); 0 for this one's. */
	uint16_t machine;
	/* Seconds in all for asking the servers in DEBUGINFOD_URLS; 0 never asks. */
	unsigned debuginfod_seconds;
};
