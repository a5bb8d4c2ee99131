#include "views/format/costs.h"

#include <math.h>

#include "views/format/table.h"

const char *wp_weight_title(enum wp_weight weight)
{
	static const char *const titles[WP_WEIGHT_COUNT] = {"Wall", "Path", "CPU", "Off-CPU"};
	return titles[weight];
}

const char *wp_weight_phrase(enum wp_weight weight)
{
	static const char *const phrases[WP_WEIGHT_COUNT] = {"wall time", "critical-path time",
	                                                     "CPU time", "off-CPU time"};
	return phrases[weight];
}

struct wp_word wp_cost_share(const struct wp_cost *cost, const struct wp_cost *whole,
                             enum wp_weight weight)
{
	return wp_share(round(wp_cost_of(cost, weight)), round(wp_cost_of(whole, weight)));
}

struct wp_row_text wp_row_text(const struct wp_outline *outline, const struct wp_row *row)
{
	enum wp_outline_kind kind = outline->kind;
	enum wp_weight weight = outline->order.weight;
	bool by_self = row->depth == 1 && wp_outline_by_self(kind, outline->order);
	const struct wp_cost *whole = &outline->root->total;
	const struct wp_cost *first = by_self ? &row->self : &row->total;
	const struct wp_cost *other = by_self ? &row->total : &row->self;
	struct wp_row_text text = {
		.fraction = wp_cost_of(first, weight) / MAX(wp_cost_of(whole, weight), 1),
		.share = wp_cost_share(first, whole, weight),
		.time = wp_duration(wp_cost_of(first, weight)),
		.beside = wp_cost_share(first, whole, wp_weight_beside(weight)),
		.contrast = wp_outline_contrast(outline, row),
	};
	if (kind != WP_OUTLINE_BOTTOM_UP && wp_cost_of(other, weight) >= 0.5) {
		text.other_share = wp_cost_share(other, whole, weight);
		text.other_beside = wp_cost_share(other, whole, wp_weight_beside(weight));
		text.other_time = wp_duration(wp_cost_of(other, weight));
	}
	return text;
}

enum wp_style wp_contrast_style(enum wp_contrast contrast)
{
	return contrast == WP_CONTRAST_SERIAL || contrast == WP_CONTRAST_WAITING ? WP_WARNING
	                                                                         : WP_ACCENT;
}

void wp_contrasts_print(const struct wp_term *term, const bool *used, int indent)
{
	static const char *const meanings[WP_CONTRAST_COUNT] = {
		[WP_CONTRAST_SERIAL] = "runs while few other threads do, so CPU time understates it",
		[WP_CONTRAST_WAITING] = "waits while no thread works, which CPU time does not show",
		[WP_CONTRAST_PARALLEL] = "runs on several CPUs at once, so CPU time overstates it",
		[WP_CONTRAST_SPINNING] = "burns CPU time while it waits for another thread",
	};
	const struct wp_column columns[] = {{.kind = WP_COLUMN_FIXED}, {.kind = WP_COLUMN_TEXT}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (int contrast = WP_CONTRAST_SERIAL; contrast < WP_CONTRAST_COUNT; contrast++) {
		if (used && !used[contrast])
			continue;
		wp_table_cell(table, wp_contrast_style(contrast), "%s", wp_contrast_name(contrast));
		wp_table_cell(table, WP_DIM, "%s", meanings[contrast]);
	}
	wp_table_print(table, indent);
}

json_t *wp_json_add_cost(json_t *object, const char *part, const struct wp_cost *cost)
{
	const struct {
		const char *name;
		double ns;
	} members[] = {{"wall", cost->wall},
	               {"path", cost->path},
	               {"cpu", cost->cpu},
	               {"spin", cost->spin},
	               {"off_cpu", cost->off_cpu}};
	for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
		char key[32];
		g_snprintf(key, sizeof key, "%s%s%s_ns", members[i].name, part ? "_" : "", part ?: "");
		json_object_set_new(object, key, wp_json_ns(members[i].ns));
	}
	return object;
}

json_t *wp_json_function(const struct wp_call_function *function)
{
	return json_pack("{so so so sI}", "name", wp_json_text(function->name), "module",
	                 wp_json_text(function->module), "file", wp_json_text(function->file), "line",
	                 (json_int_t)function->line);
}

json_t *wp_json_frame(const struct wp_calls *calls, uint32_t node)
{
	struct wp_call_function place = *wp_calls_function(calls, node);
	place.file = calls->nodes[node].file;
	place.line = calls->nodes[node].line;
	return wp_json_function(&place);
}
