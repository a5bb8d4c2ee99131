#include "views/format/counts.h"

#include <math.h>

#define LARGEST_COUNT 9e18 /* that an integer holds */

struct wp_word wp_event_count(const char *event, double count)
{
	static const char prefixes[] = "MGTPE";
	struct wp_word word = {"-"};
	size_t prefix = 0;

	if (isnan(count))
		return word;
	if (g_str_has_prefix(event, "cpu-clock") || g_str_has_prefix(event, "task-clock"))
		return wp_duration(count);
	if (count < 1e7)
		return wp_count((uint64_t)llround(count));
	count /= 1e6;
	for (; count >= 999.5 && prefixes[prefix + 1]; prefix++)
		count /= 1000;
	g_snprintf(word.text, sizeof(word.text), "%.*f %c", (count < 99.95) + (count < 9.995), count,
	           prefixes[prefix]);
	return word;
}

struct wp_word wp_ratio_word(const struct wp_ratio *ratio, double value)
{
	struct wp_word word = {"-"};

	if (isfinite(value))
		g_snprintf(word.text, sizeof(word.text), "%.2f%s", ratio->is_share ? 100 * value : value,
		           ratio->is_share ? "%" : "");
	return word;
}

json_t *wp_json_count(double count)
{
	return isnan(count) ? json_null() : json_integer(llround(fmin(count, LARGEST_COUNT)));
}

void wp_json_set_named(json_t *object, const char *raw_key, json_t *value)
{
	g_autofree char *key = g_utf8_make_valid(raw_key, -1);

	json_object_set_new(object, key, value);
}
