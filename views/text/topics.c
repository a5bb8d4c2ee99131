#include "views/text/topics.h"

#include <stdlib.h>

#include "analysis/infer/builds/builds.h"
#include "views/text/advice.h"
#include "views/text/cluster.h"
#include "views/text/cpu_time.h"
#include "views/text/openmp.h"
#include "views/text/regions.h"
#include "views/text/targets.h"

#define LISTED_ROWS 20
#define REGION_PATHS 3

static void print_cpu_time(const struct wp_term *term, const struct wp_topic_input *input)
{
	g_autoptr(WpCpuTime) time = wp_cpu_time_new(input->run, input->path, input->filter);
	wp_cpu_time_print(term, input->run, time);
}

/* For a topic that takes no filter. */
static void warn_of_selection(const struct wp_term *term, const struct wp_filter *filter)
{
	if (!wp_filter_selects_all(filter))
		wp_term_paragraph(term, WP_WARNING, 0, "These are of the whole run, whatever is selected.");
}

static void print_targets(const struct wp_term *term, const struct wp_topic_input *input)
{
	g_autoptr(WpBuilds) builds = wp_builds_new(input->run);
	g_autoptr(WpSlack) slack = wp_slack_new(builds);
	if (!slack->targets.n)
		return;
	warn_of_selection(term, input->filter);
	wp_targets_print(term, slack, LISTED_ROWS);
}

static void print_openmp(const struct wp_term *term, const struct wp_topic_input *input)
{
	g_autoptr(WpConstructRows) rows = wp_construct_rows_new(input->run);
	if (!rows->order.n)
		return;
	warn_of_selection(term, input->filter);
	wp_constructs_print(term, input->run, rows, LISTED_ROWS);
}

static void print_ranks(const struct wp_term *term, const struct wp_topic_input *input)
{
	g_autoptr(WpMpiRanks) ranks = wp_mpi_ranks_new(input->run, input->path, input->filter);
	if (ranks->ranks->len)
		wp_mpi_ranks_print(term, input->run, ranks, LISTED_ROWS);
}

static void print_regions(const struct wp_term *term, const struct wp_topic_input *input)
{
	if (!input->run->regions)
		return;
	g_autoptr(WpProfile) profile = wp_profile_new(input->run, input->path, input->filter);
	g_autoptr(GArray) latencies = wp_latencies_new(input->run, profile, input->filter);
	struct wp_regions_view view = {input->run, profile, latencies, input->file};
	wp_regions_print(term, &view, LISTED_ROWS, REGION_PATHS);
}

void wp_topic_print_scaling(const struct wp_term *term, const struct wp_topic_input *input)
{
	if (!input->scaling)
		return;
	g_autoptr(WpPhases) phases = wp_phases_new(input->run, input->path);
	wp_scaling_print(term, input->run, phases, input->scaling);
}

const struct wp_topic wp_topics[] = {
	{"targets", "Targets", print_targets},
	{"cpu-time", "CPU time", print_cpu_time},
	{"openmp", "OpenMP", print_openmp},
	{"mpi", "MPI", print_ranks},
	{"regions", "Regions", print_regions},
	{"scaling", "More CPUs", wp_topic_print_scaling},
	{0},
};

void wp_topics_print(const struct wp_term *term, const struct wp_topic_input *input)
{
	const char *rule = wp_term_glyph(term, "──", "--");
	bool first = true;
	for (const struct wp_topic *topic = wp_topics; topic->id; topic++) {
		struct wp_term held = *term;
		char *text = NULL;
		size_t size = 0;
		held.out = open_memstream(&text, &size);
		if (!held.out)
			g_error("out of memory"); /* as every other allocation does */
		topic->print(&held, input);
		fclose(held.out);
		if (size) {
			wp_term_print(term, WP_ACCENT, first ? "%s %s %s\n" : "\n%s %s %s\n", rule,
			              topic->title, rule);
			fputs(text + strspn(text, "\n"), term->out);
			first = false;
		}
		free(text);
	}
}
