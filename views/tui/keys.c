/* The keys that mean the same everywhere, and the prompt on the last line. */
#include <string.h>

#include "views/tui/ui.h"

enum {
	LONGEST_INPUT = 200,
	DELETE = 127,
	CONTROL_L = 12
};

static const double DEFAULT_FACTOR = 2;

static int plain_key(int key)
{
	static const int aliases[][2] = {
		{'h', KEY_LEFT}, {'j', KEY_DOWN},  {'k', KEY_UP},    {'l', KEY_RIGHT},
		{'g', KEY_HOME}, {'G', KEY_END},   {'<', KEY_SLEFT}, {'>', KEY_SRIGHT},
		{'=', '+'},      {KEY_BTAB, '\t'}, {KEY_F(1), '?'},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		if (key == aliases[i][0])
			return aliases[i][1];
	return key;
}

static void search(struct wp_ui *ui)
{
	if (!ui->search)
		wp_ui_say(ui, "Press / to search first.");
	else if (!(ui->in_timeline ? wp_timeline_search(ui) : wp_pane_of(ui->tab)->search(ui)))
		wp_ui_say(ui, "No %s matches '%s'.%s", ui->in_timeline ? "thread" : "row", ui->search,
		          ui->in_timeline ? " For a function, press 2 and then n." : "");
	ui->searches++;
}

static void predict(struct wp_ui *ui, const char *text)
{
	char *end;
	double factor = g_ascii_strtod(text, &end);
	if (!*text)
		factor = DEFAULT_FACTOR;
	if (!(factor > 0) || (*end && strcmp(end, "x") != 0)) {
		wp_ui_say(ui, "'%s' is not a factor; type one such as 2, 1.5 or inf.", text);
		return;
	}
	ui->factor = factor;
	ui->versions[WP_QUERY_WHAT_IF]++;
	ui->lists[WP_TAB_WHAT_IF] = (struct wp_list){0};
	wp_ui_show(ui, WP_TAB_WHAT_IF);
}

static void prompt_key(struct wp_ui *ui, int key)
{
	GString *typed = ui->typed;
	enum wp_prompt prompt = ui->prompt;
	if (key == KEY_ENTER || key == WP_KEY_ESCAPE)
		ui->prompt = WP_PROMPT_NONE;
	if (key == KEY_ENTER && prompt == WP_PROMPT_FACTOR) {
		predict(ui, typed->str);
	} else if (key == KEY_ENTER) {
		g_free(ui->search);
		ui->search = typed->len ? g_strdup(typed->str) : NULL;
		ui->searches = 0;
		if (ui->search)
			search(ui);
	} else if (key == KEY_BACKSPACE) {
		const char *last = g_utf8_find_prev_char(typed->str, typed->str + typed->len);
		g_string_truncate(typed, last ? last - typed->str : 0);
	} else if (key >= ' ' && key <= UCHAR_MAX && typed->len < LONGEST_INPUT) {
		g_string_append_c(typed, key);
	}
}

static void open_prompt(struct wp_ui *ui, enum wp_prompt prompt)
{
	ui->prompt = prompt;
	g_string_truncate(ui->typed, 0);
}

static void function_key(struct wp_ui *ui, int key)
{
	const struct wp_call_function *function = wp_ui_function(ui);
	if (key == 'f' && ui->narrowing.function && (!function || function == ui->narrowing.function)) {
		ui->narrowing.function = NULL;
		wp_ui_reselect(ui);
	} else if (!function || (function->code == WP_CODE_MARKER && !function->region)) {
		wp_ui_say(ui, "Move the cursor to a function first.");
	} else if (key == 'x') {
		ui->sped_up = function;
		open_prompt(ui, WP_PROMPT_FACTOR);
	} else if (key == 'f') {
		ui->narrowing.function = function;
		wp_ui_reselect(ui);
	} else if (function->region) {
		wp_ui_say(ui,
		          "A region has no source or module. Press f to select it, or x to speed it up.");
	} else if (key == 'H') {
		if (!g_ptr_array_find_with_equal_func(ui->narrowing.hidden, function->module_path,
		                                      g_str_equal, NULL))
			g_ptr_array_add(ui->narrowing.hidden, (char *)function->module_path);
		wp_ui_reselect(ui);
	} else if (ui->tab != WP_TAB_SOURCE || function != ui->annotated) {
		ui->annotated = function;
		ui->lists[WP_TAB_SOURCE] = (struct wp_list){0};
		wp_ui_show(ui, WP_TAB_SOURCE);
	}
}

/* Undoes one step: a page that lies over a tab, and then each kind of narrowing. */
static void escape(struct wp_ui *ui)
{
	struct wp_narrowing *narrowing = &ui->narrowing;
	if (ui->tab >= WP_TAB_NUMBERED) {
		bool in_timeline = ui->tab == WP_TAB_HELP && ui->helped_timeline;
		wp_ui_show(ui, ui->tab_below);
		ui->in_timeline = in_timeline;
		return;
	}
	if (ui->timeline.highlight.count) {
		wp_highlight_clear(&ui->timeline.highlight);
		return;
	}
	if (narrowing->function)
		narrowing->function = NULL;
	else if (narrowing->thread || narrowing->cpu)
		narrowing->thread = narrowing->cpu = 0;
	else if (narrowing->to)
		narrowing->from = narrowing->to = 0;
	else if (narrowing->hidden->len)
		g_ptr_array_set_size(narrowing->hidden, 0);
	else
		return;
	ui->timeline.selecting = false;
	wp_ui_reselect(ui);
}

static void tab_key(struct wp_ui *ui, enum wp_tab tab)
{
	if (tab == WP_TAB_SOURCE && wp_ui_function(ui))
		function_key(ui, 'a');
	wp_ui_show(ui, tab);
}

static void common_key(struct wp_ui *ui, int key)
{
	if (key >= '1' && key < '1' + WP_TAB_NUMBERED) {
		tab_key(ui, key - '1');
	} else if (key == WP_KEY_ESCAPE || (key == 'q' && ui->tab >= WP_TAB_NUMBERED) ||
	           (key == '?' && ui->tab == WP_TAB_HELP)) {
		escape(ui);
	} else if (key == 'q') {
		ui->quit = true;
	} else if (key == '?') {
		ui->helped_timeline = ui->in_timeline;
		wp_ui_show(ui, WP_TAB_HELP);
	} else if (key == '\t' && ui->tab != WP_TAB_HELP) {
		ui->in_timeline = !ui->in_timeline;
	} else if (key == 'v') {
		wp_timeline_light(ui, NULL);
	} else if (key == 'o') {
		ui->enlarged = !ui->enlarged;
	} else if (key == 'm' || key == 's') {
		ui->order.weight = (ui->order.weight + (key == 'm')) % WP_WEIGHT_COUNT;
		ui->order.by_total ^= key == 's';
		ui->versions[WP_QUERY_COSTS]++;
	} else if (key == '/') {
		open_prompt(ui, WP_PROMPT_SEARCH);
	} else if (key == 'n') {
		search(ui);
	} else if (key == 'a' || key == 'x' || key == 'f' || key == 'H' || key == KEY_ENTER) {
		function_key(ui, key);
	} else if (key == CONTROL_L) {
		clearok(curscr, TRUE);
	}
}

void wp_ui_key(struct wp_ui *ui, int key)
{
	if (key == KEY_RESIZE) {
		ui->versions[WP_QUERY_TOPICS]++;
		g_clear_pointer(&ui->page, g_array_unref);
		return;
	}
	g_clear_pointer(&ui->message, g_free);
	key = key == '\r' || key == '\n'     ? KEY_ENTER
	      : key == DELETE || key == '\b' ? KEY_BACKSPACE
	                                     : key;
	if (ui->prompt) {
		prompt_key(ui, key);
		return;
	}
	key = plain_key(key);
	if (!ui->in_timeline && wp_pane_of(ui->tab)->key(ui, key))
		return;
	if (ui->tab == WP_TAB_HELP || !wp_timeline_key(ui, key))
		common_key(ui, key);
}
