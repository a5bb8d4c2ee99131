#include "views/text/lock_use.h"

#include "views/content/names.h"
#include "views/format/table.h"

#define USE_ROWS 3

static void print_use(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_lock_use *use)
{
	static const struct wp_column columns[] = {{NULL, WP_COLUMN_NUMBER, false},
	                                           {NULL, WP_COLUMN_NUMBER, false},
	                                           {NULL, WP_COLUMN_FUNCTION, false}};
	g_autoptr(WpTable) holders = wp_table_new(term, columns, G_N_ELEMENTS(columns));
	for (size_t i = 0; i < MIN(use->holders.n, USE_ROWS); i++) {
		const struct wp_lock_holder *holder = &use->holders.at[i];
		wp_table_cell(holders, WP_PLAIN, "%s", wp_duration((double)holder->ns).text);
		wp_table_cell(holders, WP_PLAIN, "%s",
		              wp_share((double)holder->ns, (double)use->held_ns).text);
		wp_table_cell(holders, WP_PLAIN, "%s", run->calls.functions[holder->function].name);
	}
	wp_table_print(holders, 2);
	for (size_t i = 0; i < MIN(use->pairs.n, USE_ROWS); i++) {
		const struct wp_lock_pair *pair = &use->pairs.at[i];
		g_autofree char *waiter = wp_thread_title(run, pair->waiter);
		g_autofree char *releaser = wp_thread_title(run, pair->releaser);
		wp_term_paragraph(term, WP_PLAIN, 2, "%s waited %s for %s.", waiter,
		                  wp_duration((double)pair->wait_ns).text, releaser);
	}
}

void wp_lock_uses_print(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_locks *locks, const struct wp_lock_uses *uses)
{
	for (size_t i = 0; i < uses->n; i++) {
		if (!uses->at[i].pairs.n)
			continue;
		fputc('\n', term->out);
		wp_term_paragraph(term, WP_BOLD, 0, "What ran under %s while others waited",
		                  locks->locks[i].name);
		print_use(term, run, &uses->at[i]);
	}
}
