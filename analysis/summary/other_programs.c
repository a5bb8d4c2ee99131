#include "analysis/summary/other_programs.h"

#include "base/keys.h"
#include "base/sort.h"

static bool is_recorded(const struct wp_run *run, uint32_t pid)
{
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].pid == pid)
			return true;
	return false;
}

static int busiest_first(const void *left, const void *right)
{
	const struct wp_other_program *a = left, *b = right;

	return WP_COMPARE(b->cpu_ns, a->cpu_ns) ?: strcmp(a->name, b->name);
}

struct wp_other_programs wp_other_programs_of(const struct wp_run *run)
{
	const char *text = wp_tables_property(run->tables, WP_PROP_OTHER_PROGRAMS);
	g_auto(wp_other_programs) processes = wp_other_programs_parse(text ?: "");
	struct wp_other_programs programs = {0};

	processes.n = MIN(processes.n, WP_MAX_OTHER_PROGRAMS);
	WP_EACH (process, processes) {
		size_t at = 0;

		if (is_recorded(run, process->pid))
			continue;
		while (at < programs.n && !g_str_equal(programs.at[at].name, process->name))
			at++;
		if (at < programs.n)
			programs.at[at].cpu_ns += process->cpu_ns;
		else
			wp_other_programs_add(&programs, *process);
	}
	WP_SORT(programs, busiest_first);
	return programs;
}

bool wp_other_programs_ruled_out(const struct wp_run *run, uint64_t cost_ns)
{
	g_auto(wp_other_programs) programs = wp_other_programs_of(run);
	uint64_t taken = 0;

	WP_EACH (program, programs)
		taken += program->cpu_ns;
	/* To cost the run some time they must run for as long. Half allows for /proc's coarse clock. */
	return wp_tables_property(run->tables, WP_PROP_OTHER_PROGRAMS) && taken < cost_ns / 2;
}
