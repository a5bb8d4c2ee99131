/* What `annotate` shows, as text or as JSON. */
#pragma once

#include "views/content/listing.h"

struct wp_annotation {
	const struct wp_calls *calls;
	const bool *functions;               /* by function: those that are shown */
	const struct wp_cost *total, *whole; /* of the stacks through them, and of the selection */
	const GArray *listing;
};
