#include "views/format/json.h"

#include <glib.h>
#include <math.h>

#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10))

static void dump(struct wp_json *json, json_t *value)
{
	g_assert(value); /* else a format for json_pack() was wrong */
	json_dumpf(value, json->out, DUMP_FLAGS);
	json_decref(value);
}

static void begin_member(struct wp_json *json, const char *key)
{
	fprintf(json->out, "%s\n%*s", json->empty ? "" : ",", 2 * json->depth, "");
	json->empty = false;
	if (key) {
		dump(json, wp_json_text(key));
		fputs(": ", json->out);
	}
}

struct wp_json wp_json_begin(FILE *out)
{
	fputc('{', out);
	return (struct wp_json){.out = out, .depth = 1, .empty = true};
}

void wp_json_end(struct wp_json *json)
{
	fputs("\n}\n", json->out);
}

void wp_json_put(struct wp_json *json, const char *key, json_t *value)
{
	begin_member(json, key);
	dump(json, value);
}

void wp_json_put_all(struct wp_json *json, json_t *object)
{
	g_assert(object);
	const char *key;
	json_t *value;
	json_object_foreach(object, key, value)
	{
		wp_json_put(json, key, json_incref(value));
	}
	json_decref(object);
}

void wp_json_begin_array(struct wp_json *json, const char *key)
{
	begin_member(json, key);
	fputc('[', json->out);
	json->depth++;
	json->empty = true;
}

void wp_json_append(struct wp_json *json, json_t *value)
{
	wp_json_put(json, NULL, value);
}

void wp_json_end_array(struct wp_json *json)
{
	json->depth--;
	if (!json->empty)
		fprintf(json->out, "\n%*s", 2 * json->depth, "");
	fputc(']', json->out);
	json->empty = false;
}

json_t *wp_json_text(const char *raw)
{
	if (!raw)
		return json_null();
	json_t *text = json_string(raw);
	if (text)
		return text;
	g_autofree char *valid = g_utf8_make_valid(raw, -1);
	return json_string(valid);
}

json_t *wp_json_texts(char *const *raw)
{
	json_t *array = json_array();
	for (; raw && *raw; raw++)
		json_array_append_new(array, wp_json_text(*raw));
	return array;
}

json_t *wp_json_ns(double ns)
{
	return json_integer(llround(ns));
}

json_t *wp_json_real(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}
