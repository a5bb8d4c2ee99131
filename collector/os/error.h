/* The errors of the collector and all its parts. */
#pragma once

#include <glib.h>

#define WP_COLLECTOR_ERROR (g_quark_from_static_string("wp-collector-error"))

/* Each error's message names the cause and the remedy. */
enum wp_collector_error {
	WP_COLLECTOR_ERROR_PERMISSION,  /* more rights would help */
	WP_COLLECTOR_ERROR_UNSUPPORTED, /* the kernel lacks something, or is locked down */
	WP_COLLECTOR_ERROR_FAILED,
};
