#include "views/text/targets.h"

#include <math.h>

#include "views/format/command_line.h"
#include "views/format/table.h"

#define COMMAND_COLUMNS 40

static void add_names(struct wp_table *table, const struct wp_term *term,
                      const struct wp_builds *builds, uint32_t id)
{
	const struct wp_target *target = &builds->targets.at[id];
	g_autofree char *command =
		wp_command_brief(term, builds->run, wp_target_command(builds, target), COMMAND_COLUMNS);

	wp_table_cell(table, WP_ACCENT, "%s", target->name ?: "");
	wp_table_cell(table, WP_PLAIN, "%s", command);
}

static void print_totals(const struct wp_term *term, const struct wp_slack *slack)
{
	g_autofree char *slots =
		slack->slots == WP_UNLIMITED_SLOTS
			? g_strdup("no limit on jobs")
			: g_strdup_printf("%u job slot%s", slack->slots, slack->slots == 1 ? "" : "s");
	size_t guessed = slack->targets.n - slack->declared;

	wp_term_print(term, WP_BOLD, "%s target%s in %s, with %s\n", wp_count(slack->targets.n).text,
	              slack->targets.n == 1 ? "" : "s", wp_duration((double)slack->build_ns).text,
	              slots);
	wp_term_paragraph(term, WP_PLAIN, 2,
	                  "They add up to %s. No number of jobs beats their longest chain, %s: that is "
	                  "at most %.1f times as fast as one job, and takes up to %u job slot%s.",
	                  wp_duration((double)slack->work_ns).text,
	                  wp_duration((double)slack->chain_ns).text,
	                  fmax(1, (double)slack->work_ns / (double)MAX(slack->chain_ns, 1)),
	                  slack->slots_needed, slack->slots_needed == 1 ? "" : "s");
	if (guessed)
		wp_term_paragraph(term, WP_WARNING, 2,
		                  "The recording lacks the dependencies of %s of them, so those are "
		                  "guessed from when jobs started. The true chain may be another. "
		                  "'wallprof what-if --jobs' shows the range.",
		                  wp_count(guessed).text);
}

/* The shortest time on the chain that is among its `limit` longest. */
static uint64_t least_shown(const struct wp_slack *slack, uint32_t limit)
{
	uint64_t least = 0;

	WP_EACH (row, slack->targets)
		if (row->on_chain && limit) {
			least = row->ns;
			limit--;
		}
	return least;
}

static void print_chain(const struct wp_term *term, const struct wp_slack *slack, uint32_t limit)
{
	static const struct wp_column columns[] = {{"From", WP_COLUMN_NUMBER, false},
	                                           {"Time", WP_COLUMN_NUMBER, false},
	                                           {"Share", WP_COLUMN_NUMBER, false},
	                                           {"Target", WP_COLUMN_PATH, false},
	                                           {"Command", WP_COLUMN_TEXT, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint64_t least = least_shown(slack, limit);
	uint32_t shown = 0;

	wp_term_print(term, WP_BOLD, "\nThe longest chain, in order\n");
	WP_EACH (row, slack->chain) {
		if (row->ns < least || shown == limit)
			continue;
		shown++;
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)row->earliest).text);
		wp_table_cell(table, WP_BOLD, "%s", wp_duration((double)row->ns).text);
		wp_table_cell(table, WP_PLAIN, "%s",
		              wp_share((double)row->ns, (double)slack->chain_ns).text);
		add_names(table, term, slack->builds, row->target);
	}
	wp_table_print(table, 2);
	if (slack->chain.n > shown)
		wp_term_print(term, WP_DIM, "  and %s shorter\n", wp_count(slack->chain.n - shown).text);
}

static void print_others(const struct wp_term *term, const struct wp_slack *slack, uint32_t limit)
{
	static const struct wp_column columns[] = {{"Time", WP_COLUMN_NUMBER, false},
	                                           {"Slack", WP_COLUMN_NUMBER, false},
	                                           {"Queued", WP_COLUMN_NUMBER, true},
	                                           {"Target", WP_COLUMN_PATH, false},
	                                           {"Command", WP_COLUMN_TEXT, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	size_t others = slack->targets.n - slack->chain.n, shown = 0;

	if (!others)
		return;
	wp_term_print(term, WP_BOLD, "\nOther targets, longest first\n");
	WP_EACH (row, slack->targets) {
		if (row->on_chain || shown == limit)
			continue;
		shown++;
		wp_table_cell(table, WP_BOLD, "%s", wp_duration((double)row->ns).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)row->slack_ns).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)row->queued_ns).text);
		add_names(table, term, slack->builds, row->target);
	}
	wp_table_print(table, 2);
	if (others > shown)
		wp_term_print(term, WP_DIM, "  and %s more\n", wp_count(others - shown).text);
	wp_term_print(term, WP_PLAIN, "\n");
	wp_term_paragraph(term, WP_DIM, 0,
	                  "Slack is how much longer a target could take before it lengthened the "
	                  "chain. Queued is how long it waited for a slot in this run.");
}

void wp_targets_print(const struct wp_term *term, const struct wp_slack *slack, uint32_t limit)
{
	print_totals(term, slack);
	print_chain(term, slack, limit);
	print_others(term, slack, limit);
}
