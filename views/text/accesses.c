#include "views/text/accesses.h"

#include "views/format/table.h"

static const char *const levels[WP_MEMORY_LEVEL_COUNT] = {
	[WP_MEMORY_UNKNOWN] = "not told",
	[WP_MEMORY_L1] = "L1 cache or a fill buffer",
	[WP_MEMORY_L2] = "L2 cache",
	[WP_MEMORY_L3] = "L3 cache",
	[WP_MEMORY_PEER] = "another core's cache",
	[WP_MEMORY_RAM] = "RAM",
	[WP_MEMORY_REMOTE] = "another NUMA node",
};

static const char *const sharings[WP_SHARING_COUNT] = {
	[WP_SHARING_NONE] = "from RAM",
	[WP_SHARING_UNCLEAR] = "contended",
	[WP_SHARING_FALSE] = "false sharing",
	[WP_SHARING_TRUE] = "true sharing",
};

static void add_sum(struct wp_table *table, const struct wp_memory *memory, double weight,
                    uint64_t samples)
{
	wp_table_cell(table, WP_BOLD, "%s", wp_share(weight, memory->sum.all_weight).text);
	wp_table_cell(table, WP_PLAIN, "%s", wp_count(samples).text);
}

static void print_levels(const struct wp_term *term, const struct wp_memory *memory)
{
	static const struct wp_column columns[] = {{"Latency", WP_COLUMN_NUMBER, false},
	                                           {"Samples", WP_COLUMN_NUMBER, false},
	                                           {"Mean cycles", WP_COLUMN_NUMBER, true},
	                                           {"Data from", WP_COLUMN_FIXED, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	const struct wp_memory_sum *sum = &memory->sum;

	for (int level = 0; level < WP_MEMORY_LEVEL_COUNT; level++) {
		if (!sum->samples[level])
			continue;
		add_sum(table, memory, sum->weight[level], sum->samples[level]);
		wp_table_cell(table, WP_PLAIN, "%.0f", sum->weight[level] / (double)sum->samples[level]);
		wp_table_cell(table, WP_PLAIN, "%s", levels[level]);
	}
	wp_table_print(table, 0);
}

static void print_spots(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_memory *memory, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Latency", WP_COLUMN_NUMBER, false}, {"Samples", WP_COLUMN_NUMBER, false},
		{"Threads", WP_COLUMN_NUMBER, false}, {"", WP_COLUMN_FIXED, false},
		{"Data", WP_COLUMN_TEXT, false},      {"Mostly in", WP_COLUMN_FUNCTION, false},
		{"", WP_COLUMN_PATH, true},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < MIN(limit, memory->spots.n); i++) {
		const struct wp_hot_data *spot = &memory->spots.at[i];
		const struct wp_node *node = &run->calls.nodes[spot->node];

		add_sum(table, memory, spot->sum.all_weight, spot->sum.all_samples);
		wp_table_cell(table, WP_PLAIN, "%u", spot->threads);
		wp_table_cell(table, spot->sharing == WP_SHARING_FALSE ? WP_BAD : WP_PLAIN, "%s",
		              sharings[spot->sharing]);
		wp_table_cell(table, WP_PLAIN, "%s", spot->name);
		wp_table_cell(table, WP_PLAIN, "%s", wp_calls_function(&run->calls, spot->node)->name);
		wp_table_cell(table, WP_DIM, "%s", wp_place(node->file, node->line).text);
	}
	wp_term_print(term, WP_BOLD, "\nContended cache lines, and variables that miss the caches\n");
	wp_table_print(table, 0);
}

static void print_functions(const struct wp_term *term, const struct wp_run *run,
                            const struct wp_memory *memory, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"Latency", WP_COLUMN_NUMBER, false},    {"Samples", WP_COLUMN_NUMBER, false},
		{"Other core", WP_COLUMN_NUMBER, false}, {"RAM", WP_COLUMN_NUMBER, false},
		{"Other node", WP_COLUMN_NUMBER, true},  {"Function", WP_COLUMN_FUNCTION, false},
	};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < MIN(limit, memory->functions.n); i++) {
		const struct wp_memory_function *row = &memory->functions.at[i];

		add_sum(table, memory, row->sum.all_weight, row->sum.all_samples);
		for (int level = WP_MEMORY_PEER; level <= WP_MEMORY_REMOTE; level++)
			wp_table_cell(table, WP_PLAIN, "%s",
			              wp_share(row->sum.weight[level], row->sum.all_weight).text);
		wp_table_cell(table, WP_PLAIN, "%s", run->calls.functions[row->function].name);
	}
	wp_term_print(term, WP_PLAIN, "\n");
	wp_table_print(table, 0);
}

void wp_accesses_print(const struct wp_term *term, const struct wp_run *run,
                       const struct wp_memory *memory, uint32_t limit)
{
	if (!memory->sum.all_samples) {
		wp_term_paragraph(term, WP_PLAIN, 0,
		                  "There are no samples of memory accesses. Record with -e accesses on a "
		                  "processor that takes them, or import a file of 'perf mem record'.");
		return;
	}
	print_levels(term, memory);
	if (memory->spots.n)
		print_spots(term, run, memory, limit);
	print_functions(term, run, memory, limit);
}
