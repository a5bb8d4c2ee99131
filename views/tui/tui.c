/* Setting up, and the loop over keys. */
#include "views/tui/tui.h"

#include "views/format/doubts.h"
#include "views/tui/ui.h"

/* A smaller share of the path deserves no note. */
#define NOTABLE_DOUBT 0.01

enum {
	BUSY_POLL_MS = 15,
	IDLE_POLL_MS = 500
};

static bool any_running(const struct wp_ui *ui)
{
	for (int kind = 0; kind < WP_QUERY_KIND_COUNT; kind++)
		if (ui->running[kind])
			return true;
	return false;
}

static void loop(struct wp_ui *ui)
{
	for (bool changed = true; !ui->quit;) {
		if (wp_ui_tend_queries(ui) || changed)
			wp_ui_draw(ui);
		timeout(any_running(ui) ? BUSY_POLL_MS : IDLE_POLL_MS);
		int key = getch();
		changed = key != ERR;
		if (changed)
			wp_ui_key(ui, key);
		else
			ui->quit = wp_screen_lost(&ui->screen);
	}
}

/* Those of the recording, then those of its path. */
static char **list_caveats(const struct wp_tui_input *input)
{
	char **caveats = wp_run_caveats(input->run);
	struct wp_doubt doubts[WP_MAX_DOUBTS];
	size_t n_caveats = g_strv_length(caveats), n_doubts = wp_path_doubts(input->path, doubts);
	double whole = (double)input->path->end;

	caveats = g_renew(char *, caveats, n_caveats + n_doubts + 1);
	for (size_t i = 0; i < n_doubts; i++)
		if ((double)doubts[i].ns >= NOTABLE_DOUBT * whole)
			caveats[n_caveats++] =
				g_strdup_printf("%s of the path %s%s", wp_share((double)doubts[i].ns, whole).text,
			                    doubts[i].claim, doubts[i].detail);
	caveats[n_caveats] = NULL;
	return caveats;
}

static void clear_ui(struct wp_ui *ui)
{
	wp_queries_free(ui->queries);
	for (int kind = 0; kind < WP_QUERY_KIND_COUNT; kind++)
		wp_query_free(ui->answers[kind]);
	for (int kind = 0; kind < WP_OUTLINE_KIND_COUNT; kind++) {
		g_clear_pointer(&ui->calls[kind].rows, g_array_unref);
		g_hash_table_unref(ui->calls[kind].open);
	}
	wp_timeline_clear(&ui->timeline);
	g_clear_pointer(&ui->page, g_array_unref);
	g_ptr_array_unref(ui->flame.trail);
	g_ptr_array_unref(ui->narrowing.hidden);
	g_string_free(ui->typed, TRUE);
	g_strfreev(ui->caveats);
	g_free(ui->search);
	g_free(ui->message);
}

enum wp_tui_end wp_tui_run(const struct wp_tui_input *input, GError **error)
{
	struct wp_ui ui = {
		.input = *input,
		.run = input->run,
		.caveats = list_caveats(input),
		.narrowing.hidden = g_ptr_array_new(),
		.queries = wp_queries_new(input->run, input->path),
		.in_timeline = true,
		.flame.trail = g_ptr_array_new(),
		.typed = g_string_new(NULL),
	};
	for (int kind = 0; kind < WP_OUTLINE_KIND_COUNT; kind++)
		ui.calls[kind].open = g_hash_table_new(NULL, NULL);
	wp_timeline_init(&ui);

	bool opened = wp_screen_open(&ui.screen, error);
	if (opened) {
		loop(&ui);
		wp_screen_close(&ui.screen);
	}
	if (any_running(&ui))
		return WP_TUI_ABANDONED;
	clear_ui(&ui);
	return opened ? WP_TUI_DONE : WP_TUI_FAILED;
}
