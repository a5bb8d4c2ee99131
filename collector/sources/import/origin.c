#include "collector/sources/import/origin.h"

void wp_origin_init(struct wp_origin *origin)
{
	*origin = (struct wp_origin){
		.properties = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.events = g_array_new(false, true, sizeof(struct wp_origin_event)),
	};
}

void wp_origin_clear(struct wp_origin *origin)
{
	g_hash_table_unref(origin->properties);
	g_hash_table_unref(origin->build_ids);
	g_array_unref(origin->events);
}

bool wp_origin_reject(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error,
	                  g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_INVAL, format, arguments));
	va_end(arguments);
	return false;
}

bool wp_trace_file_unreadable(GError **error)
{
	return wp_origin_reject(error, "libtracecmd cannot read it: it is damaged, cut short, or of a "
	                               "later version than 7.\nCheck it with 'trace-cmd report'");
}
