/* From the label that a runtime gives its generated code to the name that stands in the source.
 *
 *   JVM     void shop.Orders.load(int)              shop.Orders.load
 *           Lshop/Orders;::load                     shop.Orders.load
 *   V8      JS:*resize /app/images.js:11:22         resize, at /app/images.js:11
 *   Python  py::Table.load:/app/table.py            Table.load, in /app/table.py
 *
 * A function that is compiled several times, at several tiers, thus has one name. */
#pragma once

#include <stdint.h>

struct wp_jit_name {
	char *function;
	char *file; /* or NULL */
	uint32_t line;
};

/* A label of any other form is the function's name as it is. */
struct wp_jit_name wp_jit_name_parse(const char *label);
void wp_jit_name_clear(struct wp_jit_name *name);
