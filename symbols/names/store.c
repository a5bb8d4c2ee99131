#include "symbols/names/store.h"

#include <fcntl.h>
#include <fts.h>
#include <unistd.h>

#include "symbols/elf/user.h"

/* One build can be there as a stripped binary, a debug file and a whole binary. */
struct build {
	char *binary; /* a file that has the code, or NULL */
	char *debug;  /* the file that has the most names */
	int debug_worth;
};

struct wp_store {
	GHashTable *builds; /* by build id */
};

static void free_build(gpointer data)
{
	struct build *build = data;

	g_free(build->binary);
	g_free(build->debug);
	g_free(build);
}

static void add_image(struct wp_store *store, const char *path, int fd)
{
	g_autoptr(WpImage) image = wp_image_new(fd);
	g_autofree char *build_id = image ? wp_image_build_id(image) : NULL;

	if (!build_id)
		return;

	struct build *build = g_hash_table_lookup(store->builds, build_id);
	int worth =
		1 + 2 * !!wp_image_dwarf_size(image, NULL) + !!wp_image_section(image, ".symtab", NULL);

	if (!build) {
		build = g_new0(struct build, 1);
		g_hash_table_insert(store->builds, g_steal_pointer(&build_id), build);
	}
	if (!build->binary && wp_image_section(image, ".text", NULL))
		build->binary = g_strdup(path);
	if (worth > build->debug_worth) {
		g_free(build->debug);
		build->debug = g_strdup(path);
		build->debug_worth = worth;
	}
}

struct wp_store *wp_store_new(const char *const *directories)
{
	struct wp_store *store = g_new0(struct wp_store, 1);
	FTS *walk = fts_open((char *const *)directories,
	                     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	store->builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_build);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
		int fd = wp_open_regular(AT_FDCWD, entry->fts_path, 0);

		if (fd >= 0) {
			add_image(store, entry->fts_path, fd);
			close(fd);
		}
	}
	if (walk)
		fts_close(walk);
	return store;
}

void wp_store_free(struct wp_store *store)
{
	g_hash_table_unref(store->builds);
	g_free(store);
}

struct wp_namer *wp_store_namer(const struct wp_store *store, const char *build_id,
                                const char *path)
{
	const struct build *build = g_hash_table_lookup(store->builds, build_id);

	if (!build)
		return NULL;

	int fd = wp_open_regular(AT_FDCWD, build->binary ?: build->debug, 0);
	int debug_fd = wp_open_regular(AT_FDCWD, build->debug, 0);
	struct wp_namer *namer =
		fd >= 0 && debug_fd >= 0 ? wp_namer_new(fd, path, debug_fd, NULL) : NULL;

	if (fd >= 0)
		close(fd);
	if (debug_fd >= 0)
		close(debug_fd);
	return namer;
}
