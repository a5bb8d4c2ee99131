/* Between a mapping and its first use here, the file can be deleted, replaced or overwritten. An
 * open descriptor guards against the first two. Against the third, a small file that was written
 * recently, as the program under development is, is copied into memory; any other is watched, and
 * dropped if it changes. */
#include "symbols/elf/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "symbols/elf/image.h"
#include "symbols/elf/jit_origin.h"
#include "symbols/elf/proc.h"

#define KEPT_MODULES 128
#define MAX_RESERVED 16384
#define MAX_COPY_BYTES (4 << 20)
#define MAX_COPIED_BYTES (24 << 20)
#define RECENT_SECONDS (7 * 24 * 3600)
#define DELETED " (deleted)"

struct wp_catalog {
	const struct wp_user *user;
	bool offline, shares_vdso;
	GMutex lock;          /* never held while a file is opened */
	GHashTable *files;    /* identity_of() a mapping -> module */
	GHashTable *reserved; /* struct place -> module */
	size_t copied_bytes;  /* of the modules in `files` */
	struct wp_code_module *vdso;
};

struct place {
	uint64_t start, time, inode, pid;
};

static guint hash_place(gconstpointer key)
{
	const struct place *place = key;

	return (guint)((place->start >> 12) + place->time + place->pid * 31);
}

static gboolean same_place(gconstpointer a, gconstpointer b)
{
	return memcmp(a, b, sizeof(struct place)) == 0;
}

static struct place place_of(const struct wp_mapping *mapping)
{
	return (struct place){mapping->start, mapping->time, mapping->inode, mapping->pid};
}

/* All 64-bit processes get the same vDSO, so this process's own serves for them. */
static struct wp_code_module *load_vdso(void)
{
	struct wp_code_module *module = wp_module_new(WP_ORIGIN_VDSO, "[vdso]");
	const Elf64_Ehdr *header = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return module;

	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	if (write(fd, header, size) == (ssize_t)size)
		wp_module_load(module, fd);
	else
		close(fd);
	return module;
}

struct wp_catalog *wp_catalog_new(const struct wp_user *user, bool offline)
{
	struct wp_catalog *catalog = g_new0(struct wp_catalog, 1);
	GDestroyNotify unref = (GDestroyNotify)wp_module_unref;

	catalog->user = user;
	catalog->offline = offline;
	catalog->shares_vdso = !offline;
	g_mutex_init(&catalog->lock);
	catalog->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unref);
	catalog->reserved = g_hash_table_new_full(hash_place, same_place, g_free, unref);
	catalog->vdso = load_vdso();
	return catalog;
}

void wp_catalog_share_vdso(struct wp_catalog *catalog)
{
	catalog->shares_vdso = true;
}

void wp_catalog_free(struct wp_catalog *catalog)
{
	g_hash_table_unref(catalog->files);
	g_hash_table_unref(catalog->reserved);
	wp_module_unref(catalog->vdso);
	g_mutex_clear(&catalog->lock);
	g_free(catalog);
}

static char *build_id_of(const struct wp_mapping *mapping)
{
	return wp_build_id_text(mapping->build_id, MIN(mapping->build_id_size, WP_MAX_BUILD_ID));
}

/* Old perf files pad a short build id with zeros. */
static bool has_build_id(const struct wp_code_module *module, const char *wanted)
{
	if (!module->build_id || !g_str_has_prefix(wanted, module->build_id))
		return false;
	wanted += strlen(module->build_id);
	return wanted[strspn(wanted, "0")] == '\0';
}

/* A modification time in the future is a skewed clock's, and proves nothing. */
static bool written_since(const struct stat *status, uint64_t monotonic_ns)
{
	int64_t now = g_get_real_time();
	int64_t then = now - (g_get_monotonic_time() - (int64_t)(monotonic_ns / 1000));
	int64_t written = status->st_mtim.tv_sec * G_USEC_PER_SEC + status->st_mtim.tv_nsec / 1000;

	return monotonic_ns && then < written && written <= now;
}

/* Devices are not compared, nor an inode's high bits: overlayfs and btrfs show other numbers in
 * stat() than in a mapping. */
static bool is_mapped_file(const struct wp_catalog *catalog, const struct wp_code_module *module,
                           const struct wp_mapping *mapping)
{
	g_autofree char *build_id = build_id_of(mapping);

	if (build_id)
		return has_build_id(module, build_id);
	if (mapping->inode && (uint32_t)mapping->inode != (uint32_t)module->status.st_ino)
		return false;
	return catalog->offline || !written_since(&module->status, mapping->time);
}

/* Returns NULL, and in `problem` why, unless `route` leads to the mapped file. */
static struct wp_code_module *try_route(const struct wp_catalog *catalog,
                                        const struct wp_mapping *mapping, const char *path,
                                        const char *route, const char **problem)
{
	g_autoptr(WpCodeModule) module = wp_module_new(WP_ORIGIN_FILE, path);
	int fd = -1;

	if (wp_user_enter(catalog->user)) {
		fd = wp_open_regular(AT_FDCWD, route, 0);
		wp_user_leave(catalog->user);
	}
	if (fd < 0)
		*problem = g_strerror(errno);
	else if (!wp_module_load(module, fd))
		*problem = "it is not a 64-bit ELF file";
	else if (!is_mapped_file(catalog, module, mapping))
		*problem = "it is no longer the file that ran";
	else
		return g_steal_pointer(&module);
	return NULL;
}

/* The process's root directory, if it sees other files than this one does; else -1. */
static int open_other_root(const struct wp_catalog *catalog, uint32_t pid)
{
	g_autofree char *mounts = wp_proc_link(pid, "ns/mnt"), *root = wp_proc_link(pid, "root");
	g_autofree char *own_mounts = wp_proc_link(getpid(), "ns/mnt");
	g_autofree char *path = g_strdup_printf("/proc/%u/root", pid);

	if (!root || (g_strcmp0(mounts, own_mounts) == 0 && g_str_equal(root, "/")) ||
	    !wp_user_enter(catalog->user))
		return -1;

	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	wp_user_leave(catalog->user);
	return fd;
}

/* The routes through /proc reach into the process's mount namespace and to deleted files, but only
 * while it lives. The plain path is what is left afterwards. */
static struct wp_code_module *open_module(const struct wp_catalog *catalog,
                                          const struct wp_mapping *mapping)
{
	bool deleted = g_str_has_suffix(mapping->path, DELETED);
	bool identified = mapping->inode || mapping->build_id_size;
	g_autofree char *path =
		g_strndup(mapping->path, strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));
	g_autoptr(GPtrArray) routes = g_ptr_array_new_with_free_func(g_free);
	const char *problem = "it was deleted";
	const char *ignored;
	struct wp_code_module *module = NULL;

	if (!catalog->offline) {
		g_ptr_array_add(routes, g_strdup_printf("/proc/%u/root%s", mapping->pid, path));
		g_ptr_array_add(routes,
		                g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
		                                mapping->start, mapping->start + mapping->size));
		if (identified)
			g_ptr_array_add(routes, g_strdup_printf("/proc/%u/exe", mapping->pid));
	}
	for (guint i = 0; i < routes->len && !module; i++)
		module = try_route(catalog, mapping, path, routes->pdata[i], &ignored);
	if (module)
		module->root = open_other_root(catalog, mapping->pid);
	if (!module && (identified || !deleted))
		module = try_route(catalog, mapping, path, path, &problem);
	if (!module) {
		module = wp_module_new(WP_ORIGIN_FILE, path);
		module->build_id = build_id_of(mapping);
		module->problem = g_strdup(problem);
	}
	return module;
}

static size_t copied_size(const struct wp_code_module *module)
{
	return module->original_fd >= 0 ? module->status.st_size : 0;
}

static void copy_if_recent(struct wp_code_module *module, size_t copied_bytes)
{
	off_t size = module->status.st_size;
	off_t offset = 0;

	if (size > MAX_COPY_BYTES || copied_bytes + size > MAX_COPIED_BYTES ||
	    module->status.st_mtim.tv_sec < g_get_real_time() / G_USEC_PER_SEC - RECENT_SECONDS)
		return;

	int copy = memfd_create("module", MFD_CLOEXEC);

	if (copy < 0)
		return;
	if (sendfile(copy, module->fd, &offset, size) != size || wp_module_outdated(module)) {
		close(copy);
		return;
	}
	module->original_fd = module->fd;
	module->fd = copy;
}

/* Small files are quick to load again, so unused ones go first. Under the lock. */
static void make_room(struct wp_catalog *catalog)
{
	const off_t size_limits[] = {MAX_COPY_BYTES / 4, G_MAXINT64};

	for (size_t i = 0; i < G_N_ELEMENTS(size_limits); i++) {
		GHashTableIter iterator;
		struct wp_code_module *module;

		if (g_hash_table_size(catalog->files) < KEPT_MODULES &&
		    catalog->copied_bytes <= MAX_COPIED_BYTES - MAX_COPY_BYTES)
			return;
		g_hash_table_iter_init(&iterator, catalog->files);
		while (g_hash_table_iter_next(&iterator, NULL, (gpointer *)&module)) {
			if (g_atomic_int_get(&module->references) == 1 &&
			    (module->status.st_size <= size_limits[i] || copied_size(module))) {
				catalog->copied_bytes -= copied_size(module);
				g_hash_table_iter_remove(&iterator);
			}
		}
	}
}

static void remember(struct wp_catalog *catalog, const char *identity,
                     struct wp_code_module *module)
{
	g_mutex_lock(&catalog->lock);

	const struct wp_code_module *old = g_hash_table_lookup(catalog->files, identity);

	catalog->copied_bytes += copied_size(module) - (old ? copied_size(old) : 0);
	g_hash_table_replace(catalog->files, g_strdup(identity), wp_module_ref(module));
	make_room(catalog);
	g_mutex_unlock(&catalog->lock);
}

static char *identity_of(const struct wp_mapping *mapping)
{
	g_autofree char *build_id = build_id_of(mapping);

	return g_strdup_printf("%" PRIx64 " %" PRIx64 " %s %s", mapping->device, mapping->inode,
	                       build_id ?: "", mapping->path);
}

static struct wp_code_module *find_file(struct wp_catalog *catalog,
                                        const struct wp_mapping *mapping)
{
	g_autofree char *identity = identity_of(mapping);

	g_mutex_lock(&catalog->lock);
	struct wp_code_module *module = g_hash_table_lookup(catalog->files, identity);
	size_t copied_bytes = catalog->copied_bytes;

	if (module)
		wp_module_ref(module);
	g_mutex_unlock(&catalog->lock);

	if (module && !wp_module_outdated(module) && is_mapped_file(catalog, module, mapping))
		return module;
	wp_module_unref(module);
	module = open_module(catalog, mapping);
	if (module->fd >= 0) {
		copy_if_recent(module, copied_bytes);
		remember(catalog, identity, module);
	}
	return module;
}

/* A 32-bit process has another vDSO, at a low address. */
static struct wp_code_module *find_vdso(struct wp_catalog *catalog,
                                        const struct wp_mapping *mapping)
{
	g_autofree char *build_id = build_id_of(mapping);

	if (build_id ? has_build_id(catalog->vdso, build_id)
	             : catalog->shares_vdso && mapping->start > UINT32_MAX)
		return wp_module_ref(catalog->vdso);

	struct wp_code_module *module = wp_module_new(WP_ORIGIN_VDSO, "[vdso]");

	module->build_id = g_steal_pointer(&build_id);
	return module;
}

static struct wp_code_module *new_jit(const struct wp_catalog *catalog, uint32_t pid)
{
	struct wp_code_module *module = wp_module_new(WP_ORIGIN_JIT, "[jit]");

	if (!catalog->offline && wp_user_enter(catalog->user)) {
		wp_jit_origin_find(pid, &module->jit);
		wp_user_leave(catalog->user);
	}
	return module;
}

static bool is_anonymous(const char *path)
{
	return !path || path[0] != '/' || g_str_has_prefix(path, "//anon") ||
	       g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "/anon_hugepage") ||
	       g_str_has_prefix(path, "/SYSV");
}

static struct wp_code_module *find_now(struct wp_catalog *catalog, const struct wp_mapping *mapping)
{
	if (g_strcmp0(mapping->path, "[vdso]") == 0)
		return find_vdso(catalog, mapping);
	if (is_anonymous(mapping->path))
		return new_jit(catalog, mapping->pid);

	struct wp_code_module *module = find_file(catalog, mapping);

	/* A memory file holds either a whole program or a JIT's code. */
	if (module->fd < 0 && g_str_has_prefix(mapping->path, "/memfd:")) {
		wp_module_unref(module);
		return new_jit(catalog, mapping->pid);
	}
	return module;
}

struct wp_code_module *wp_catalog_reserve(struct wp_catalog *catalog,
                                          const struct wp_mapping *mapping)
{
	struct wp_code_module *module = find_now(catalog, mapping);
	struct place place = place_of(mapping);

	g_mutex_lock(&catalog->lock);
	/* So many can only be left over from mappings that were never followed up. */
	if (g_hash_table_size(catalog->reserved) >= MAX_RESERVED)
		g_hash_table_remove_all(catalog->reserved);
	g_hash_table_replace(catalog->reserved, g_memdup2(&place, sizeof place), wp_module_ref(module));
	g_mutex_unlock(&catalog->lock);
	return module;
}

struct wp_code_module *wp_catalog_find(struct wp_catalog *catalog, const struct wp_mapping *mapping)
{
	struct place place = place_of(mapping);
	g_autofree gpointer key = NULL;
	gpointer module = NULL;

	g_mutex_lock(&catalog->lock);
	g_hash_table_steal_extended(catalog->reserved, &place, &key, &module);
	g_mutex_unlock(&catalog->lock);
	return module ?: find_now(catalog, mapping);
}
