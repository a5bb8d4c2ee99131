#include "tests/support/imported.h"

#include <sys/mman.h>

#include "collector/os/system.h"
#include "tests/support/memory_writer.h"

GBytes *wp_import_bytes(GBytes *file, const struct wp_import_options *options, GError **error)
{
	static const struct wp_import_options all = {.all = true};
	WP_AUTO_FD int input = memfd_create("input", MFD_CLOEXEC);
	struct wp_memory_writer memory = wp_memory_writer_new();
	struct wp_import_result result;

	if (!wp_write_all(input, g_bytes_get_data(file, NULL), g_bytes_get_size(file)))
		g_error("cannot write to memory");

	bool imported = wp_import(input, options ?: &all, memory.writer, &result, error);
	g_autoptr(GBytes) recording = wp_memory_writer_close(&memory, imported);

	g_free(result.busiest);
	return imported ? g_steal_pointer(&recording) : NULL;
}
