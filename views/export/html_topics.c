/* The page's sections that show what a command prints: see views/text/topics.h.
 *
 * The printed text is captured and cut into blocks, which views/web/topics.js lays out:
 *
 *   a line    {"runs": [[STYLE, TEXT], ...]}
 *   a table   {"columns": [{"title", "kind", "optional"}, ...], "cells": [[STYLE, TEXT], ...]}
 */
#include <stdlib.h>

#include "views/export/html_data.h"
#include "views/format/table.h"

struct capture {
	FILE *out;
	char *text;
	size_t size, done; /* bytes printed, and those of them that are in `blocks` */
	json_t *blocks;
};

static json_t *run_json(enum wp_style style, const char *prefix, const char *text)
{
	static const char *const names[WP_STYLE_COUNT] = {
		[WP_PLAIN] = "",          [WP_BOLD] = "bold", [WP_DIM] = "muted",     [WP_GOOD] = "good",
		[WP_WARNING] = "warning", [WP_BAD] = "bad",   [WP_ACCENT] = "accent",
	};
	return json_pack("[s s+]", names[style], prefix ?: "", text);
}

static void take_lines(struct capture *capture)
{
	fflush(capture->out);
	g_auto(GStrv) lines = g_strsplit(capture->text + capture->done, "\n", -1);
	capture->done = capture->size;
	for (char **line = lines; *line; line++) {
		if (!**line)
			continue;
		json_t *runs = json_array();
		for (const char *rest = *line; *rest;) {
			enum wp_style style;
			g_autofree char *text = wp_term_take_run(&rest, &style);
			if (*text)
				json_array_append_new(runs, run_json(style, NULL, text));
		}
		json_array_append_new(capture->blocks, json_pack("{so}", "runs", runs));
	}
}

static void take_table(const struct wp_table_contents *table, void *context)
{
	static const char *const kinds[] = {
		[WP_COLUMN_NUMBER] = "number", [WP_COLUMN_FIXED] = "fixed",       [WP_COLUMN_TEXT] = "text",
		[WP_COLUMN_PATH] = "text",     [WP_COLUMN_FUNCTION] = "function",
	};
	struct capture *capture = context;
	json_t *columns = json_array(), *cells = json_array();
	for (const struct wp_column *at = table->columns; at < table->columns + table->n_columns; at++)
		json_array_append_new(columns, json_pack("{ss ss sb}", "title", at->title ?: "", "kind",
		                                         kinds[at->kind], "optional", at->optional));
	for (const struct wp_table_cell *at = table->cells; at < table->cells + table->n_cells; at++)
		json_array_append_new(cells, run_json(at->style, at->prefix, at->text));
	take_lines(capture);
	json_array_append_new(capture->blocks,
	                      json_pack("{so so}", "columns", columns, "cells", cells));
}

json_t *wp_page_blocks(wp_topic_printer *print, const struct wp_topic_input *input)
{
	struct capture capture = {.blocks = json_array()};
	capture.out = open_memstream(&capture.text, &capture.size);
	if (!capture.out)
		g_error("out of memory"); /* as every other allocation does */
	struct wp_term term = {
		.out = capture.out,
		.colour = true,
		.utf8 = true,
		.take_table = take_table,
		.context = &capture,
	};
	print(&term, input);
	take_lines(&capture);
	fclose(capture.out);
	free(capture.text);
	return capture.blocks;
}

json_t *wp_page_topics(const struct wp_topic_input *input)
{
	json_t *topics = json_array();
	for (const struct wp_topic *topic = wp_topics; topic->id; topic++) {
		json_auto_t *blocks = wp_page_blocks(topic->print, input);
		if (json_array_size(blocks))
			json_array_append_new(topics, json_pack("{ss ss sO}", "id", topic->id, "title",
			                                        topic->title, "blocks", blocks));
	}
	return topics;
}
