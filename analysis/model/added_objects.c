#include "analysis/model/added_objects.h"

WP_DEFINE_ARRAY(object_list, struct wp_object)
WP_DEFINE_ARRAY(string_list, const char *)

struct wp_added_objects {
	struct wp_tables tables;
	struct object_list objects;
	struct string_list strings;
	GStringChunk *names;
};

struct wp_added_objects *wp_added_objects_new(struct wp_run *run)
{
	struct wp_added_objects *added = g_new0(struct wp_added_objects, 1);

	added->tables = *run->tables;
	added->names = g_string_chunk_new(256);
	run->n_recorded_objects = run->tables->n_objects;
	run->tables = &added->tables;
	return added;
}

void wp_added_objects_free(struct wp_added_objects *added)
{
	if (!added)
		return;
	object_list_clear(&added->objects);
	string_list_clear(&added->strings);
	g_string_chunk_free(added->names);
	g_free(added);
}

/* Most runs add nothing, so the recording's arrays are copied only for the first object. */
static void copy_arrays(struct wp_added_objects *added)
{
	for (uint32_t i = 0; i < added->tables.n_objects; i++)
		object_list_add(&added->objects, added->tables.objects[i]);
	for (uint32_t i = 0; i < added->tables.n_strings; i++)
		string_list_add(&added->strings, added->tables.strings[i]);
}

uint32_t wp_add_object(struct wp_added_objects *added, uint32_t like, const char *name)
{
	struct wp_object object = added->tables.objects[like];

	if (!added->objects.n)
		copy_arrays(added);
	object.name = added->tables.n_strings++;
	string_list_add(&added->strings, g_string_chunk_insert(added->names, name));
	object_list_add(&added->objects, object);
	added->tables.strings = added->strings.at;
	added->tables.objects = added->objects.at;
	return added->tables.n_objects++;
}
