/* The kinds of program that the generator makes recordings of, and their sizes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum wp_shape {
	WP_SHAPE_BARRIERS, /* a serial phase, then an uneven loop, between pthread barriers */
	WP_SHAPE_LOCKS,    /* threads that contend for mutexes, one for each eight threads */
	WP_SHAPE_HANDOFFS, /* pairs of threads that wake each other through semaphores */
	WP_SHAPE_BUILD,    /* make with a job for each CPU, compilers with many stacks, then a link */
	WP_SHAPE_OPENMP,   /* the phases of the first shape, in a libgomp team that only spins */
	WP_SHAPE_COUNT
};

struct wp_generator_options {
	enum wp_shape shape;
	uint64_t events; /* roughly; each thread takes a few, however small this is */
	uint32_t cpus;
	uint32_t threads;  /* for a build, the compilers' processes */
	uint64_t phase_ns; /* the usual length of a piece of work; 0 for the shape's own */
	uint32_t seed;
	bool hostile; /* names have quotes, backslashes, </script>, escape codes and cut UTF-8 */
};
