/* `wallprof doctor`: whether recording works here, and how to make it. */
#include "collector/launch/doctor.h"
#include "cli/options.h"
#include "views/format/json.h"
#include "views/format/term.h"

#define FINDING_COLUMN 24

static const struct {
	const char *word;
	enum wp_style style;
} verdicts[] = {[WP_VERDICT_OK] = {"ok", WP_GOOD},
                [WP_VERDICT_WARNING] = {"warning", WP_WARNING},
                [WP_VERDICT_FAILED] = {"failed", WP_BAD}};

static void print_json(const struct wp_checkup *checkups, unsigned count, bool can_record)
{
	struct wp_json json = wp_json_begin(stdout);
	wp_json_put(&json, "can_record", json_boolean(can_record));
	wp_json_begin_array(&json, "checks");
	for (const struct wp_checkup *at = checkups; at < checkups + count; at++)
		wp_json_append(&json, json_pack("{ss ss so so}", "name", at->name, "verdict",
		                                verdicts[at->verdict].word, "finding",
		                                wp_json_text(at->finding), "fix", wp_json_text(at->fix)));
	wp_json_end_array(&json);
	wp_json_end(&json);
}

static void print_text(const struct wp_checkup *checkups, unsigned count, bool can_record)
{
	struct wp_term term = wp_term_for(stdout);
	for (const struct wp_checkup *at = checkups; at < checkups + count; at++) {
		wp_term_print(&term, verdicts[at->verdict].style, "%-9s", verdicts[at->verdict].word);
		wp_term_print(&term, WP_BOLD, "%-15s", at->name);
		g_autofree char *finding = g_strdelimit(g_strdup(at->finding), "\n", ' ');
		g_auto(GStrv) lines = wp_term_wrap(&term, finding, MAX(term.width - FINDING_COLUMN, 0));
		for (char **line = lines; *line; line++)
			printf("%*s%s\n", line == lines ? 0 : FINDING_COLUMN, "", *line);
		if (at->fix)
			wp_term_paragraph(&term, WP_ACCENT, FINDING_COLUMN, "%s", at->fix);
	}
	wp_term_print(&term, WP_BOLD, "\nRecording %s.\n", can_record ? "works" : "does not work yet");
}

static int run(int argc, char **argv)
{
	bool json = false, sudo = false;
	const struct wp_option options[] = {
		{"sudo", 0, NULL, "Make the trial as 'record --sudo' would", .flag = &sudo},
		{"json", 0, NULL, "Print JSON", .flag = &json},
		{0}};
	const struct wp_cli_usage usage = {
		.description =
			"Checks the kernel and its settings, makes a trial recording, and prints a "
			"fix for whatever is in the way. It changes nothing. The exit status is 0 if "
			"recording works.",
		.examples = "wallprof doctor --sudo",
		.options = options};
	wp_cli_parse(&usage, &argc, &argv);

	g_autoptr(GArray) found = wp_doctor_examine(sudo);
	const struct wp_checkup *checkups = &g_array_index(found, struct wp_checkup, 0);
	bool can_record = checkups[found->len - 1].verdict != WP_VERDICT_FAILED;
	(json ? print_json : print_text)(checkups, found->len, can_record);
	return can_record ? WP_EXIT_OK : WP_EXIT_FAILURE;
}

WP_CLI_COMMAND(.name = "doctor", .summary = "Check that this machine can record", .order = 130,
               .run = run);
