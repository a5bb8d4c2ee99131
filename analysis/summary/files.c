#include "analysis/summary/files.h"

GArray *wp_files_on_path(const struct wp_run *run, const struct wp_path *path,
                         const struct wp_filter *filter, enum wp_reason only)
{
	GArray *files = g_array_new(false, true, sizeof(struct wp_part));

	if (!path->blocked_ns[WP_REASON_DISK] && !path->blocked_ns[WP_REASON_PAGE_FAULT])
		return files;
	struct wp_part *parts = (void *)g_array_set_size(files, run->tables->n_strings)->data;
	for (struct wp_selected_piece piece = {0}; wp_path_next_selected(run, path, filter, &piece);) {
		const struct wp_span *span = piece.whole.span;

		if (span->state != WP_BLOCKED || (only && span->reason != only) ||
		    !wp_reason_is_storage(span->reason))
			continue;
		const struct wp_object *object = &run->tables->objects[span->object];
		if (object->kind == WP_OBJECT_FILE && object->name) {
			parts[object->name].id = object->name;
			parts[object->name].ns += piece.end - piece.start;
		}
	}
	return g_array_set_size(files, wp_parts_rank(parts, files->len));
}
