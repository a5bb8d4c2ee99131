#include "collector/study/thread_count.h"

#include <string.h>

static const char *const variables[] = {
	"OMP_NUM_THREADS",   "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",   "BLIS_NUM_THREADS",
	"RAYON_NUM_THREADS", "GOMAXPROCS",           "JULIA_NUM_THREADS", "NUMEXPR_NUM_THREADS",
};

/* A launcher's first option for the number of ranks, also inside the text of `sh -c`. */
#define RANKS_OPTION "(-n|--?np|--ntasks)[\\s=]*"
#define RANKS_PATTERN                                            \
	"(^|[\\s/])(mpiexec|mpirun|srun|prterun|orterun)[.\\w]*\\s+" \
	"((?!" RANKS_OPTION "\\d)\\S+\\s+)*" RANKS_OPTION "\\{threads\\}"

char *wp_fill_in_threads(const char *text, uint32_t threads)
{
	g_autofree char *number = g_strdup_printf("%u", threads);
	GString *filled = g_string_new(text);

	g_string_replace(filled, WP_THREADS_PLACEHOLDER, number, 0);
	return g_string_free(filled, false);
}

bool wp_counts_ranks(char *const *command)
{
	g_autofree char *line = g_strjoinv(" ", (char **)command);

	return g_regex_match_simple(RANKS_PATTERN, line, G_REGEX_RAW, 0);
}

char **wp_environment_for_threads(uint32_t threads)
{
	g_autofree char *number = g_strdup_printf("%u", threads);
	char **environment = g_get_environ();

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		environment = g_environ_setenv(environment, variables[i], number, true);
	return environment;
}
