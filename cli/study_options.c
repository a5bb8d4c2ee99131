#include "cli/study_options.h"

#include <string.h>

#include "cli/running.h"
#include "collector/collector.h"
#include "collector/os/machine.h"
#include "collector/sources/hooks/inject.h"
#include "collector/study/folder.h"

#define DEFAULT_RUNS 3
#define MAX_RUNS 1000
#define DEFAULT_LIMIT 5

void wp_study_options_clear(struct wp_study_options *options)
{
	g_strfreev(options->record_options);
	g_strfreev(options->symbol_dirs);
	g_strfreev(options->runtime_files);
}

/* Ends argv at the first "--", and returns what follows it. */
static char **split_off_command(int *argc, char **argv)
{
	for (int i = 1; i < *argc; i++)
		if (g_str_equal(argv[i], "--")) {
			argv[i] = NULL;
			*argc = i;
			return argv + i + 1;
		}
	return NULL;
}

static bool check_operands(const struct wp_study_options *options, GError **error)
{
	const char *for_running = options->folder              ? "--output"
	                          : options->runs              ? "--runs"
	                          : options->prepare           ? "--prepare"
	                          : options->record_options[0] ? options->record_options[0]
	                                                       : NULL;
	const char *path = options->paths[0];
	g_autofree char *program = path ? g_find_program_in_path(path) : NULL;

	if (options->command ? !options->command[0] : !path)
		return wp_cli_reject(error, "name a command to study, or recordings to compare\n"
		                            "wallprof scale -- ./app, or wallprof scale FOLDER");
	if (options->command && path)
		return wp_cli_reject(error,
		                     "'%s' stands before --\nGive either recordings or a command. "
		                     "Counts go in one word, as in --threads 1,2,4.",
		                     path);
	if (program && !g_str_has_suffix(path, WP_STUDY_RECORDING) &&
	    (strchr(path, '/') || !g_file_test(path, G_FILE_TEST_EXISTS)))
		return wp_cli_reject(error, "%s is a program, not a recording\nPut -- before a command.",
		                     path);
	if (path && for_running)
		return wp_cli_reject(error,
		                     "%s is for running a study, and these recordings are made\n"
		                     "Leave it out, or give a command after --.",
		                     for_running);
	return true;
}

static bool check_outputs(const struct wp_study_options *options, GError **error)
{
	if (options->json + options->csv + (g_strcmp0(options->html, "-") == 0) > 1)
		return wp_cli_reject(error,
		                     "--json, --csv and --html - each take standard output; choose one");
	return true;
}

bool wp_study_options_parse(struct wp_study_options *options, int argc, char **argv, GError **error)
{
	g_autoptr(GStrvBuilder) record = g_strv_builder_new();
	g_auto(GStrv) events = NULL;
	struct {
		bool flag;
		int choice;
		uint32_t count;
		uint64_t bytes;
	} only_checked;
	const struct wp_option table[] = {
		{"threads", 0, "LIST",
	     "Counts to run, such as 1,2,4 or 1-8 (default: powers of two, and all CPUs); with files, "
	     "the count of each",
	     .text = &options->threads},
		{"runs", 'r', "N", "Runs at each count (default: " G_STRINGIFY(DEFAULT_RUNS) ")",
	     .count = &options->runs, .least = 1, .most = MAX_RUNS},
		{"output", 'o', "DIR", "Keep the recordings in DIR (default: " WP_DEFAULT_STUDY ")",
	     .text = &options->folder},
		{"prepare", 0, "COMMAND", "Run this shell command before each run",
	     .text = &options->prepare},
		{"ignore-failure", 0, NULL, "Accept runs in which the command exits with an error",
	     .flag = &options->may_fail},
		{"weak", 0, NULL, "The work grows with the threads", .flag = &options->weak},
		{"at", 0, "N", "Explain the time lost on N threads (default: the largest count)",
	     .count = &options->at, .least = 1, .most = WP_MAX_CPUS},
		{"up-to", 0, "N", "Extrapolate up to N threads (default: 4 times the largest count)",
	     .count = &options->up_to, .least = 1, .most = WP_MAX_CPUS},
		{"limit", 'n', "N",
	     "Show N findings and functions; 0 shows all (default: " G_STRINGIFY(DEFAULT_LIMIT) ")",
	     .count = &options->limit, .most = G_MAXINT32},
		{"json", 0, NULL, "Print JSON", .flag = &options->json},
		{"csv", 0, NULL, "Print CSV, with a row for each count", .flag = &options->csv},
		{"html", 0, "FILE", "Also write a web page with plots", .text = &options->html},
		{"symbols", 0, "DIR", "Add names from binaries and debug files under DIR",
	     .list = &options->symbol_dirs},
		{"runtimes", 0, "FILE", "Read more rules about runtimes that spin",
	     .list = &options->runtime_files},
		{"sudo", 0, NULL, "As for record: run the collector through sudo",
	     .flag = &only_checked.flag, .echo = record},
		{"keep-root", 0, NULL, "As for record: under 'sudo wallprof', run the command as root",
	     .flag = &only_checked.flag, .echo = record},
		{"backend", 0, "NAME", "As for record: auto (default), bpf, perf or ptrace",
	     .choice = &only_checked.choice, .choices = wp_backend_names, .echo = record},
		{"hooks", 0, "MODE", "As for record: auto (default), on or off",
	     .choice = &only_checked.choice, .choices = wp_hooks_mode_names, .echo = record},
		{"freq", 'F', "HZ", "As for record: samples a second on each CPU",
	     .count = &only_checked.count, .least = 1, .most = WP_MAX_FREQUENCY_HZ, .echo = record},
		{"event", 'e', "LIST", "As for record: count events too, such as memory and accesses",
	     .list = &events, .echo = record},
		{"buffer-size", 0, "SIZE", "As for record: the size of each CPU's ring",
	     .bytes = &only_checked.bytes, .echo = record},
		{0},
	};
	const struct wp_cli_usage usage = {
		.operands = "FILE... | FOLDER | -- COMMAND [ARGUMENT...]",
		.description =
			"Runs and records a command at several numbers of threads, or reads such recordings. "
			"Shows the speed-up, and splits the lost time into serial code, imbalance, locks, "
			"overheads and work that gets slower beside more threads. It sets OMP_NUM_THREADS and "
			"its kin, limits the CPUs, and replaces {threads} in the command. Give the same "
			"command again to resume a study.",
		.examples = "wallprof scale --sudo -- ./solver input.dat\n"
					"wallprof scale --threads 1,4,16 --prepare 'make clean' -- make -j{threads}\n"
					"wallprof scale -o ranks -- mpiexec -n {threads} ./solver\n"
					"wallprof scale --html study.html wallprof.scale",
		.options = table,
	};

	options->limit = DEFAULT_LIMIT;
	options->command = split_off_command(&argc, argv);
	wp_cli_parse(&usage, &argc, &argv);
	options->paths = argv + 1;
	options->record_options = g_strv_builder_end(record);
	options->limit = options->limit ?: UINT32_MAX;

	g_autoptr(GArray) parsed = events ? wp_cli_parse_events(events, error) : NULL;

	return (!events || parsed) && check_operands(options, error) && check_outputs(options, error);
}

/* "4" or "1-8". */
static bool add_counts(const char *word, struct wp_ids *counts)
{
	g_auto(GStrv) ends = g_strsplit(word, "-", 2);
	guint64 low, high;

	if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 1, WP_MAX_CPUS, &low, NULL) ||
	    !g_ascii_string_to_unsigned(ends[1] ?: ends[0], 10, low, WP_MAX_CPUS, &high, NULL))
		return false;
	while (low <= high)
		wp_ids_add(counts, low++);
	return true;
}

bool wp_study_options_counts(const struct wp_study_options *options, struct wp_ids *counts,
                             GError **error)
{
	if (!options->threads)
		return true;

	g_autofree char *list = g_strstrip(g_strdup(options->threads));
	g_auto(GStrv) words = g_regex_split_simple("\\s*,\\s*|\\s+", list, G_REGEX_RAW, 0);

	for (char **word = words; *word || word == words; word++)
		if (!*word || !add_counts(*word, counts))
			return wp_cli_reject(error,
			                     "--threads takes counts from 1 to %d, and '%s' is not one\n"
			                     "Give a list such as 1,2,4, or a range such as 1-8.",
			                     WP_MAX_CPUS, *word ?: "");
	return true;
}

/* Rising, and each once. */
static void put_in_order(struct wp_ids *counts)
{
	struct wp_cpulist set = {0};

	WP_EACH (count, *counts)
		wp_cpulist_add(&set, *count - 1);
	counts->n = 0;
	for (int bit = wp_cpulist_next(&set, 0); bit >= 0; bit = wp_cpulist_next(&set, bit + 1))
		wp_ids_add(counts, bit + 1);
}

static bool is_above_baseline(const struct wp_ids *counts, uint32_t threads)
{
	for (size_t i = 1; i < counts->n; i++)
		if (counts->at[i] == threads)
			return true;
	return false;
}

bool wp_study_options_reject_at(const struct wp_study_options *options, GError **error)
{
	return wp_cli_reject(error, "--at takes one of the study's counts above the smallest, not %u",
	                     options->at);
}

bool wp_study_options_plan(const struct wp_study_options *options, struct wp_study_plan *plan,
                           GError **error)
{
	struct wp_cpulist allowed;

	wp_machine_allowed_cpus(0, &allowed);

	uint32_t cpus = MAX(wp_cpulist_count(&allowed), 1);

	*plan = (struct wp_study_plan){options->command,         options->prepare,
	                               options->record_options,  .runs = options->runs ?: DEFAULT_RUNS,
	                               .weak = options->weak,    .may_fail = options->may_fail,
	                               .folder = options->folder};
	if (!wp_study_options_counts(options, &plan->counts, error))
		return false;
	for (uint32_t count = 1; !options->threads && count < 2 * cpus; count *= 2)
		wp_ids_add(&plan->counts, MIN(count, cpus));
	put_in_order(&plan->counts);
	if (plan->counts.n < 2)
		return wp_cli_reject(error, "a study needs two counts of threads or more%s",
		                     options->threads ? "\nGive a list such as --threads 1,2,4."
		                                      : ", and wallprof may use only one CPU here\n"
		                                        "Run it on a machine or in a job with more.");
	if (options->at && !is_above_baseline(&plan->counts, options->at))
		return wp_study_options_reject_at(options, error);
	if (WP_LAST(plan->counts) > cpus)
		wp_cli_warning("%u threads are more than the %u CPU%s that wallprof may use here\n"
		               "They will share them, which does not show how the program scales. --up-to "
		               "%u extrapolates from smaller counts.",
		               WP_LAST(plan->counts), cpus, cpus == 1 ? "" : "s", WP_LAST(plan->counts));
	return true;
}
