#include "symbols/unwind/python.h"

#include <string.h>

#include "symbols/disasm/instruction.h"
#include "symbols/elf/bounds.h"
#include "symbols/elf/ranges.h"

/* The symbol that the file exports as `name`, or NULL. */
static const Elf64_Sym *find_export(const struct wp_image *image, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = wp_image_section(image, ".dynsym", &header);
	Elf_Data *table = section ? elf_getdata(section, NULL) : NULL;
	Elf_Data *names = table ? elf_getdata(elf_getscn(image->elf, header.sh_link), NULL) : NULL;
	size_t size = strlen(name) + 1;

	if (!names || !names->d_buf || table->d_type != ELF_T_SYM || !table->d_buf)
		return NULL;
	for (size_t i = 0; i < table->d_size / sizeof(Elf64_Sym); i++) {
		const Elf64_Sym *symbol = (const Elf64_Sym *)table->d_buf + i;

		if (symbol->st_shndx != SHN_UNDEF && symbol->st_name + size <= names->d_size &&
		    memcmp((const char *)names->d_buf + symbol->st_name, name, size) == 0)
			return symbol;
	}
	return NULL;
}

/* Py_Version came with 3.11. Each earlier version is known by a function that it added. */
static void find_version(const struct wp_image *image, struct wp_python_build *build)
{
	const Elf64_Sym *version = find_export(image, "Py_Version");
	size_t size = 0;
	const uint8_t *bytes = version ? wp_image_at(image, version->st_value, &size) : NULL;

	if (size >= sizeof(uint32_t)) {
		build->major = bytes[3];
		build->minor = bytes[2];
		return;
	}
	build->major = find_export(image, "PyString_Type") ? 2 : 3;
	if (find_export(image, "Py_NewRef"))
		build->minor = 10;
	else if (find_export(image, "PyFrame_GetCode"))
		build->minor = 9;
}

static bool in_loop(const struct wp_python_build *build, uint64_t address)
{
	for (size_t i = 0; i < G_N_ELEMENTS(build->loop); i++)
		if (build->loop[i].start <= address && address < build->loop[i].end)
			return true;
	return false;
}

/* The cold part has no exported name. It is where the first conditional branch out of the body
 * leads. */
static void find_cold_part(const struct wp_image *image, struct wp_python_build *build)
{
	struct wp_instruction instruction;

	for (uint64_t at = build->loop[0].start;
	     at < build->loop[0].end && wp_decode(image, at, &instruction); at += instruction.size) {
		if (instruction.kind != WP_INSTRUCTION_BRANCH || in_loop(build, instruction.target))
			continue;

		g_autoptr(GArray) functions = wp_function_bounds(image);
		const struct wp_range *part = wp_ranges_find(functions, instruction.target);

		if (part) {
			build->loop[1].start = part->start;
			build->loop[1].end = part->end;
		}
		return;
	}
}

static struct wp_python_build *find_build(const struct wp_image *image)
{
	const Elf64_Sym *entry = find_export(image, "PyEval_EvalFrameEx");

	if (!entry)
		return NULL;

	struct wp_python_build *build = g_new0(struct wp_python_build, 1);
	const Elf64_Sym *loop = find_export(image, "_PyEval_EvalFrameDefault") ?: entry;
	const Elf64_Sym *runtime = find_export(image, "_PyRuntime");

	find_version(image, build);
	build->runtime = runtime ? runtime->st_value : 0;
	build->runtime_size = runtime ? runtime->st_size : 0;
	build->loop[0].start = loop->st_value;
	build->loop[0].end = loop->st_value + loop->st_size;
	find_cold_part(image, build);
	return build;
}

void wp_python_recognise(struct wp_code_module *module)
{
	if (!g_once_init_enter(&module->python_sought))
		return;

	g_autoptr(WpImage) image = module->fd >= 0 ? wp_image_new(module->fd) : NULL;

	module->python = image ? find_build(image) : NULL;
	g_once_init_leave(&module->python_sought, true);
}

bool wp_python_in_loop(const struct wp_code_module *module, uint64_t address)
{
	return module->python && in_loop(module->python, address);
}
