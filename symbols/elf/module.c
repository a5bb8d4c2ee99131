#include "symbols/elf/module.h"

#include <unistd.h>

#include "symbols/elf/image.h"

struct wp_code_module *wp_module_new(enum wp_origin kind, const char *path)
{
	struct wp_code_module *module = g_new0(struct wp_code_module, 1);

	module->references = 1;
	module->kind = kind;
	module->path = g_strdup(path);
	module->fd = module->original_fd = module->jit.directory = module->root = -1;
	return module;
}

bool wp_module_load(struct wp_code_module *module, int fd)
{
	g_autoptr(WpImage) image = wp_image_new(fd);

	if (!image || fstat(fd, &module->status) != 0) {
		close(fd);
		return false;
	}
	module->fd = fd;
	module->build_id = wp_image_build_id(image);
	module->segments = g_steal_pointer(&image->segments);
	module->n_segments = image->n_segments;
	return true;
}

struct wp_code_module *wp_module_ref(struct wp_code_module *module)
{
	g_atomic_int_inc(&module->references);
	return module;
}

void wp_module_unref(struct wp_code_module *module)
{
	if (!module || !g_atomic_int_dec_and_test(&module->references))
		return;
	if (module->rules)
		module->free_rules(module->rules);

	const int fds[] = {module->fd, module->original_fd, module->jit.directory, module->root};

	for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	g_free(module->path);
	g_free(module->build_id);
	g_free(module->problem);
	g_free(module->segments);
	g_free(module->python);
	g_free(module);
}

bool wp_module_outdated(const struct wp_code_module *module)
{
	int fd = module->original_fd >= 0 ? module->original_fd : module->fd;
	const struct stat *then = &module->status;
	struct stat now;

	if (fstat(fd, &now) != 0 || now.st_size != then->st_size)
		return true;
	if (now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec)
		return false;

	/* It may only have been touched, or overwritten with the same build. */
	g_autoptr(WpImage) image = wp_image_new(fd);
	g_autofree char *build_id = image ? wp_image_build_id(image) : NULL;

	return !build_id || g_strcmp0(build_id, module->build_id) != 0;
}

bool wp_module_readable(const struct wp_code_module *module)
{
	return module->fd >= 0 && (module->original_fd >= 0 || !wp_module_outdated(module));
}

/* lld and mold do not align segments in the file, so a mapping of code can begin with the last
 * page of the segment before it. Only executable segments count. */
uint64_t wp_module_bias(const struct wp_code_module *module, const struct wp_mapping *mapping)
{
	uint64_t file_start = mapping->start - mapping->offset;

	if (module->kind == WP_ORIGIN_JIT)
		return 0;
	for (size_t i = 0; i < module->n_segments; i++) {
		const Elf64_Phdr *segment = &module->segments[i];

		if ((segment->p_flags & PF_X) && segment->p_offset < mapping->offset + mapping->size &&
		    mapping->offset < segment->p_offset + segment->p_filesz)
			return file_start + segment->p_offset - segment->p_vaddr;
	}
	return file_start;
}

bool wp_module_has_data_at(const struct wp_code_module *module, uint64_t address)
{
	for (size_t i = 0; i < module->n_segments; i++) {
		const Elf64_Phdr *segment = &module->segments[i];

		if ((segment->p_flags & PF_W) && address - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}
