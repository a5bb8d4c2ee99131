#include "collector/python/programs.h"

#include "symbols/elf/proc.h"
#include "symbols/unwind/python.h"

struct wp_python_registry {
	GMutex lock;
	struct wp_python_programs *programs;
};

struct wp_python_registry *wp_python_registry_new(struct wp_python_programs *programs)
{
	struct wp_python_registry *registry = g_new0(struct wp_python_registry, 1);

	g_mutex_init(&registry->lock);
	registry->programs = programs;
	return registry;
}

void wp_python_registry_free(struct wp_python_registry *registry)
{
	if (registry)
		g_mutex_clear(&registry->lock);
	g_free(registry);
}

/* 0 if the process has gone. */
static uint64_t program_key(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/exe", pid);
	struct stat status;

	if (!wp_proc_is_usable(NULL) || stat(path, &status) != 0)
		return 0;
	return wp_python_program_key(status.st_ino, status.st_size);
}

static const struct wp_python_layout *find(const struct wp_python_programs *programs, uint64_t key)
{
	for (uint32_t i = programs->count; i-- > 0;)
		if (programs->all[i].key == key)
			return &programs->all[i].layout;
	return NULL;
}

void wp_python_register(struct wp_python_registry *registry, uint32_t pid,
                        const struct wp_code_module *interpreter)
{
	struct wp_python_programs *programs = registry->programs;
	struct wp_python_program program = {.key = program_key(pid)};
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry->lock);
	const struct wp_python_layout *known = find(programs, program.key);

	if (!program.key || (known && known->minor_version == interpreter->python->minor) ||
	    programs->count == WP_PYTHON_PROGRAMS || !wp_python_layout_of(interpreter, &program.layout))
		return;
	programs->all[programs->count] = program;
	__atomic_store_n(&programs->count, programs->count + 1, __ATOMIC_RELEASE);
}

const struct wp_python_layout *wp_python_registered(struct wp_python_registry *registry,
                                                    uint32_t pid)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry->lock);

	return registry->programs->count ? find(registry->programs, program_key(pid)) : NULL;
}
