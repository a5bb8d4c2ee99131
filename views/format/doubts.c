#include "views/format/doubts.h"

size_t wp_path_doubts(const struct wp_path *path, struct wp_doubt doubts[WP_MAX_DOUBTS])
{
	const struct wp_doubt all[WP_MAX_DOUBTS] = {
		{path->inferred_ns, "rests on inferred dependencies", ", such as who ended a spin.",
	     " (?)"},
		{path->statistical_ns, "is statistical",
	     ": its phases are shorter than the sampling period, so shares are estimates and their "
	     "order is not known.",
	     " (~)"},
		{path->unresolved_ns, "is waiting for a thread that could not be identified",
	     ". What that thread did is missing from the path.", ""},
		{path->state_ns[WP_UNKNOWN], "is unknown", ", because nothing was recorded of that time.",
	     ""},
	};
	size_t count = 0;

	for (size_t i = 0; i < WP_MAX_DOUBTS; i++)
		if (all[i].ns)
			doubts[count++] = all[i];
	return count;
}
