/* JSON output: one object, streamed member by member, in ASCII whatever bytes the program had.
 *
 * Build small values with json_pack(), giving the program's text as "o" through wp_json_text().
 * Each function that takes a json_t takes over its reference. Write errors stay on the stream.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

struct wp_json {
	FILE *out;
	int depth;
	bool empty; /* the innermost open object or array has no member yet */
};

struct wp_json wp_json_begin(FILE *out);
void wp_json_end(struct wp_json *json);

void wp_json_put(struct wp_json *json, const char *key, json_t *value);
/* Puts each member of `object`, in order. */
void wp_json_put_all(struct wp_json *json, json_t *object);

/* An array too large to build in memory. */
void wp_json_begin_array(struct wp_json *json, const char *key);
void wp_json_append(struct wp_json *json, json_t *value);
void wp_json_end_array(struct wp_json *json);

/* A string in which invalid UTF-8 has become U+FFFD; null for NULL. */
json_t *wp_json_text(const char *raw);
/* An array of those, from a NULL-ended one. */
json_t *wp_json_texts(char *const *raw);
/* The nearest integer. */
json_t *wp_json_ns(double ns);
/* A real, or null for one that is not finite. */
json_t *wp_json_real(double value);
