#include "views/content/names.h"

#include "views/format/command_line.h"

/* The MPI rank plus one, or 0. */
static uint32_t rank_of(const struct wp_run *run, uint32_t thread)
{
	const struct wp_thread *life = &run->threads[thread];
	return run->tables->processes[life->process].rank ?: run->tables->commands[life->command].rank;
}

char *wp_thread_title(const struct wp_run *run, uint32_t thread)
{
	if (!thread)
		return g_strdup("no thread");
	const char *name = *run->threads[thread].name ? run->threads[thread].name : "thread";
	uint32_t tid = run->threads[thread].tid, rank = rank_of(run, thread);
	return rank ? g_strdup_printf("%s %u (rank %u)", name, tid, rank - 1)
	            : g_strdup_printf("%s %u", name, tid);
}

char *wp_process_title(const struct wp_term *term, const struct wp_run *run, uint32_t thread,
                       int columns)
{
	const struct wp_thread *life = &run->threads[thread];
	uint32_t rank = rank_of(run, thread);
	if (!thread || (run->tables->n_processes <= 2 && !rank))
		return NULL;
	if (rank)
		return g_strdup_printf("rank %u: %s", rank - 1, life->name);
	return life->command ? wp_command_title(term, run, life->command, columns)
	                     : g_strdup(life->name);
}
