/* A build tool's graph, as the recording holds it: lines of text in the properties
 * "build.TOOL.PART".
 *
 * TOOL is the thread that ran the tool, and PART counts from 0, since a string's size is limited.
 * Each line is a fact: "KIND TARGET OPERAND NAME". A tool's targets are numbered from 1, each after
 * those that it needs, and their facts come in that order. */
#pragma once

#include "base/array.h"
#include "recording/tables.h"
#include "recording/writer.h"

#define WP_BUILD_PROPERTY "build."

enum wp_build_fact_kind {
	WP_BUILD_TARGET = 't', /* the target is called `name` */
	WP_BUILD_NEEDS = 'n',  /* it needs target `operand` */
	WP_BUILD_POOL = 'p',   /* it is in the pool `name`, whose depth is `operand` */
	WP_BUILD_JOB = 'j',    /* the child whose first thread is `operand` ran one of its commands */
};

struct wp_build_fact {
	enum wp_build_fact_kind kind;
	uint32_t tool, target, operand;
	const char *name; /* or NULL */
};
WP_DEFINE_ARRAY(wp_build_facts, struct wp_build_fact)

/* The facts are all of one tool. */
void wp_build_facts_write(struct wp_writer *writer, const struct wp_build_facts *facts);

/* The facts of every tool, with their names interned in `names`. Threads are in `tables`, but other
 * numbers are unchecked. Lines of other kinds are skipped. */
struct wp_build_facts wp_build_facts_read(const struct wp_tables *tables, GStringChunk *names);
