#include "analysis/scale/checks.h"

#include <string.h>
#include <sys/wait.h>

#include "analysis/scale/inflation.h"

/* Two runs of one program spend at least this share of their work in functions that both have. */
#define MIN_COMMON_SHARE 0.1
#define MIN_SAMPLES_TO_COMPARE 50
#define NOISY_SPREAD 0.1  /* from the fastest to the slowest run, as a share of the median */
#define BUSY_MACHINE 0.05 /* of all CPU time: threads were ready, though each had a CPU */
#define MAX_RUN_CAVEATS 4
#define NOTABLE_INFLATION 0.05 /* of the wall time */
#define SHORT_RUN_NS 50e6      /* below this, starting the process weighs more than its threads */

#define REFUSE(error, ...) (g_set_error(error, WP_STUDY_ERROR, 0, __VA_ARGS__), false)
#define NOTE(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

bool wp_measurement_check(const struct wp_measurement *measurement, bool may_fail, GError **error)
{
	int status = measurement->exit_status;

	if (measurement->truncated || measurement->wall <= 0)
		return REFUSE(error,
		              "%s %s, so its time is not a whole run's\nRecord it again, or leave it out.",
		              measurement->file, measurement->truncated ? "was cut short" : "is empty");
	if (status > 0 && !may_fail)
		return REFUSE(error,
		              "the command in %s %s %d\n"
		              "Leave that recording out, or give --ignore-failure if the run was whole.",
		              measurement->file,
		              WIFEXITED(status) ? "failed with status" : "was killed by signal",
		              WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	return true;
}

static bool works_elsewhere(const struct wp_measurement *one, const struct wp_measurement *other)
{
	g_autoptr(GPtrArray) rows = wp_scale_rank(one->figures, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);
	double work = one->figures->total.spent[WP_SPENT_WORK], common = 0;

	for (unsigned i = 0; i < rows->len; i++) {
		const struct wp_scale_row *row = rows->pdata[i];

		if (wp_scale_function(other->figures, row->function)->cpu_total > 0)
			common += row->cost.spent[WP_SPENT_WORK];
	}
	return one->sample_period > 0 && work > MIN_SAMPLES_TO_COMPARE * one->sample_period &&
	       common < MIN_COMMON_SHARE * work;
}

static bool runs_program_of(const struct wp_measurement *one, const struct wp_measurement *other)
{
	return !*one->program || !*other->program ||
	       g_hash_table_contains(one->programs, other->program) ||
	       (*one->build_id && g_str_equal(one->build_id, other->build_id));
}

bool wp_measurements_match(const struct wp_measurement *first, const struct wp_measurement *second,
                           GError **error)
{
	static const char remedy[] = "A study compares one program at several thread counts. For two "
								 "programs or versions, use 'wallprof diff'.";

	if (!runs_program_of(first, second) && !runs_program_of(second, first))
		return REFUSE(error, "%s and %s are recordings of different programs: %s and %s\n%s",
		              first->file, second->file, first->program, second->program, remedy);
	if (works_elsewhere(first, second) && works_elsewhere(second, first))
		return REFUSE(error,
		              "%s and %s are recordings of different programs: they have hardly a function "
		              "in common\n%s",
		              first->file, second->file, remedy);
	return true;
}

static void note_ignored_count(const struct wp_study *study, GPtrArray *notes)
{
	const struct wp_measurement *base = study->points.at->median;
	const struct wp_measurement *last = WP_LAST(study->points).median;
	bool ignores = last->started <= base->started && last->created <= base->created;

	if (ignores && last->started == 1)
		NOTE(notes,
		     "The command ignores the thread count: it had one thread at work at every count. If "
		     "it takes the count as an argument, write {threads} there.");
	else if (ignores)
		NOTE(notes,
		     "The command ignores the thread count: it started %u threads at every count, so only "
		     "the number of CPUs changed. If it takes the count as an argument, write {threads} "
		     "there.",
		     last->started);
	else if (last->started < last->threads)
		NOTE(notes,
		     "When it was asked for %u threads, the command had at most %u at once for more than a "
		     "moment.",
		     last->threads, last->started);
}

static double cpus_used(const struct wp_study_point *point)
{
	return point->figures->total.cpu_total / point->wall.value;
}

static double share_kept_off(const struct wp_study_point *point)
{
	return point->figures->total.spent[WP_SPENT_NO_CPU] / (point->threads * point->wall.value);
}

static void note_cpus(const struct wp_study *study, GPtrArray *notes)
{
	const struct wp_study_point *crowded = NULL, *unconfined = NULL, *kept_off = NULL;

	WP_EACH (point, study->points) {
		if (point->threads > point->median->cpus)
			crowded = crowded ?: point;
		else if (cpus_used(point) > (1 + BUSY_MACHINE) * point->threads)
			unconfined = point;
		else if (share_kept_off(point) > (kept_off ? share_kept_off(kept_off) : BUSY_MACHINE))
			kept_off = point;
	}
	if (crowded)
		NOTE(notes,
		     "From %u threads on there were more threads than CPUs (%u). Those counts show "
		     "oversubscription, and not how the program scales.",
		     crowded->threads, crowded->median->cpus);
	if (unconfined)
		NOTE(notes,
		     "At a count of %u the program kept %.1f CPUs busy, so its efficiency and the split of "
		     "its lost time are off. Confine it to its CPUs, or correct --threads.",
		     unconfined->threads, cpus_used(unconfined));
	if (kept_off)
		NOTE(notes,
		     "At %u thread%s, the program waited for a CPU for %.0f%% of its time: other programs, "
		     "the recorder, pinning or a quota kept it off. Threads that take turns show no "
		     "inflation, so measure on an idle machine.",
		     kept_off->threads, kept_off->threads == 1 ? "" : "s", 100 * share_kept_off(kept_off));
}

static double spread_of(const struct wp_study_point *point)
{
	return (point->wall.high - point->wall.low) / point->wall.value;
}

static void note_noise(const struct wp_study *study, GPtrArray *notes)
{
	const struct wp_study_point *noisiest = study->points.at;
	bool single = false;

	WP_EACH (point, study->points) {
		noisiest = spread_of(point) > spread_of(noisiest) ? point : noisiest;
		single |= point->runs->len == 1;
	}
	if (single)
		NOTE(notes, "With one run at a count, its noise is unknown.");
	if (spread_of(noisiest) > NOISY_SPREAD)
		NOTE(notes, "The runs at %u thread%s differ by %.0f%%. More runs would steady the median.",
		     noisiest->threads, noisiest->threads == 1 ? "" : "s", 100 * spread_of(noisiest));
	if (study->points.at->wall.value < SHORT_RUN_NS)
		NOTE(notes, "The runs are too short to show how the work scales. Use a larger input.");
}

/* Whether two words are equal, but for each run's own count. */
static bool is_same_word(const char *a, uint32_t a_threads, const char *b, uint32_t b_threads)
{
	while (*a && *b) {
		if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
			guint64 x = g_ascii_strtoull(a, (char **)&a, 10);
			guint64 y = g_ascii_strtoull(b, (char **)&b, 10);

			if (x != y && (x != a_threads || y != b_threads))
				return false;
		} else if (*a++ != *b++) {
			return false;
		}
	}
	return *a == *b;
}

static bool is_same_command(const struct wp_measurement *one, const struct wp_measurement *other)
{
	char **a = one->command, **b = other->command;

	for (; *a && *b; a++, b++)
		if (!is_same_word(*a, one->threads, *b, other->threads))
			return false;
	return !*a && !*b;
}

static void note_other_command(const struct wp_study *study, GPtrArray *notes)
{
	const struct wp_measurement *base = study->points.at->median;

	WP_EACH (point, study->points) {
		if (study->weak || is_same_command(base, point->median))
			continue;
		g_autofree char *one = g_strjoinv(" ", base->command);
		g_autofree char *other = g_strjoinv(" ", point->median->command);

		NOTE(notes,
		     "The commands differ in more than the count, so the runs may not do the same work: "
		     "'%s' and '%s'. If the work grows with the threads, give --weak.",
		     one, other);
		return;
	}
}

static void note_differences(const struct wp_study *study, GPtrArray *notes)
{
	const struct wp_measurement *base = study->points.at->median, *rebuilt = NULL, *moved = NULL;
	bool guessed = false;

	WP_EACH (point, study->points)
		for (unsigned i = 0; i < point->runs->len; i++) {
			const struct wp_measurement *run = point->runs->pdata[i];

			if (*run->build_id && *base->build_id && g_str_equal(run->program, base->program) &&
			    !g_str_equal(run->build_id, base->build_id))
				rebuilt = run;
			if (*run->cpu_model && *base->cpu_model &&
			    !g_str_equal(run->cpu_model, base->cpu_model))
				moved = run;
			guessed |= run->guessed;
		}
	if (rebuilt)
		NOTE(notes, "%s and %s ran different builds of %s, and the difference counts as inflation.",
		     base->file, rebuilt->file, base->program);
	if (moved)
		NOTE(notes,
		     "%s and %s ran on different processors, and the difference counts as inflation.",
		     base->file, moved->file);
	if (guessed)
		NOTE(notes, "Each count is the most threads that wanted a CPU at once in that recording. "
		            "To give others, list one for each file with --threads.");
}

static void note_unproven_inflation(const struct wp_study *study, GPtrArray *notes)
{
	const struct wp_study_point *point = wp_study_focus(study);
	g_autoptr(GPtrArray) rows = wp_scale_rank(point->lost, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);

	for (unsigned i = 0; i < rows->len; i++)
		if (wp_function_is_inflated(study, point,
		                            ((struct wp_scale_row *)rows->pdata[i])->function))
			return;
	if (point->lost->total.spent[WP_SPENT_WORK] > NOTABLE_INFLATION * point->wall.value)
		NOTE(notes, "The work inflation is no finding, since no one function's growth stands out "
		            "from the noise. More runs, or longer ones, may show one.");
}

/* The caller frees it. */
static char *without_numbers(const char *text)
{
	GString *rest = g_string_new(NULL);

	for (; *text; text++)
		if (!g_ascii_isdigit(*text))
			g_string_append_c(rest, *text);
	return g_string_free(rest, false);
}

static void note_run_caveats(const struct wp_study *study, GPtrArray *notes)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = study->points.n; i-- > 0;) {
		const struct wp_study_point *point = &study->points.at[i];

		for (char **caveat = point->median->caveats; *caveat; caveat++) {
			if (!g_hash_table_add(seen, without_numbers(*caveat)))
				continue;
			if (g_hash_table_size(seen) > MAX_RUN_CAVEATS) {
				NOTE(notes, "The recordings have more caveats, which 'wallprof info' shows.");
				return;
			}
			NOTE(notes, "At %u thread%s: %s", point->threads, point->threads == 1 ? "" : "s",
			     *caveat);
		}
	}
}

char **wp_study_caveats(const struct wp_study *study)
{
	GPtrArray *notes = g_ptr_array_new();

	if (study->unfinished)
		NOTE(notes, "The study did not finish, so it lacks some runs. Its command resumes it.");
	note_ignored_count(study, notes);
	note_other_command(study, notes);
	note_cpus(study, notes);
	note_differences(study, notes);
	note_noise(study, notes);
	note_unproven_inflation(study, notes);
	note_run_caveats(study, notes);
	g_ptr_array_add(notes, NULL);
	return (char **)g_ptr_array_free(notes, false);
}
