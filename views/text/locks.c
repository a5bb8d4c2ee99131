#include "views/format/table.h"
#include "views/text/advice.h"

#define DETAILED_LOCKS 3
#define SITES 2
#define FRAMES 4

/* From the call that the program made, outwards through the program's own frames. */
static void print_stack(const struct wp_term *term, const struct wp_calls *calls, uint32_t stack)
{
	static const struct wp_column columns[] = {{NULL, WP_COLUMN_FUNCTION, false},
	                                           {NULL, WP_COLUMN_PATH, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	uint32_t first = calls->nodes[stack].entry ?: calls->nodes[stack].owner;
	int shown = 0;
	for (uint32_t id = first; id && shown < FRAMES; id = calls->nodes[id].parent) {
		const struct wp_call_function *function = wp_calls_function(calls, id);
		bool own = function->code == WP_CODE_PROGRAM;
		if (!own && id != first)
			continue;
		wp_table_cell(table, own ? WP_PLAIN : WP_DIM, "%s", function->name);
		wp_table_cell(table, WP_ACCENT, "%s",
		              own ? wp_place(calls->nodes[id].file, calls->nodes[id].line).text : "");
		shown++;
	}
	wp_table_print(table, 4);
}

static void print_sites(const struct wp_term *term, const struct wp_run *run, const char *verb,
                        const struct wp_lock_site *sites, uint32_t count)
{
	uint32_t shown = 0;
	for (const struct wp_lock_site *site = sites; site < sites + count && shown < SITES; site++) {
		if (!site->stack)
			continue;
		wp_term_print(term, WP_PLAIN, "  %s %s wait%s, %s:\n", verb, wp_count(site->waits).text,
		              site->waits == 1 ? "" : "s", wp_duration((double)site->wait_ns).text);
		print_stack(term, &run->calls, site->stack);
		shown++;
	}
	if (!shown)
		wp_term_paragraph(term, WP_DIM, 2, "%s waits, at stacks that were not recorded.", verb);
}

static void print_table(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_locks *locks, uint32_t limit)
{
	static const struct wp_column columns[] = {
		{"On path", WP_COLUMN_NUMBER, false}, {"Share", WP_COLUMN_NUMBER, false},
		{"Waited", WP_COLUMN_NUMBER, false},  {"Waits", WP_COLUMN_NUMBER, false},
		{"Longest", WP_COLUMN_NUMBER, true},  {"Threads", WP_COLUMN_NUMBER, true},
		{"Lock", WP_COLUMN_FUNCTION, false}};
	g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (const struct wp_lock *lock = locks->locks;
	     lock < locks->locks + MIN(limit, locks->n_locks); lock++) {
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)lock->path_ns).text);
		wp_table_cell(table, WP_PLAIN, "%s",
		              wp_share((double)lock->path_ns, (double)run->wall).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)lock->wait_ns).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_count(lock->waits).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration((double)lock->longest_ns).text);
		wp_table_cell(table, WP_PLAIN, "%u", lock->threads);
		wp_table_cell(table, WP_BOLD, "%s", lock->name);
	}
	wp_table_print(table, 0);
	if (locks->n_locks > limit)
		wp_term_print(term, WP_DIM, "%u more: give --limit 0.\n", locks->n_locks - limit);
}

void wp_locks_print(const struct wp_term *term, const struct wp_run *run,
                    const struct wp_locks *locks, uint32_t limit)
{
	if (!locks->n_locks) {
		wp_term_paragraph(
			term, WP_PLAIN, 0,
			"No thread waited for a lock. A lock that is never contended cannot be seen, "
			"and waiting on a condition is not contention.");
		return;
	}
	print_table(term, run, locks, limit);
	uint32_t detailed = limit == UINT32_MAX ? limit : MIN(limit, DETAILED_LOCKS);
	for (const struct wp_lock *lock = locks->locks;
	     lock < locks->locks + MIN(detailed, locks->n_locks); lock++) {
		g_autofree char *name = wp_term_fit_function(term, lock->name, term->width);
		wp_term_print(term, WP_BOLD, "\n%s\n", name);
		print_sites(term, run, "Taken after", lock->waiters, lock->n_waiters);
		print_sites(term, run, "Released, ending", lock->releasers, lock->n_releasers);
	}
}
