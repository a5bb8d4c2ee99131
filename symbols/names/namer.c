/* A function's name and bounds come from the first of these that covers the address: Go's table,
 * a symbol, a PLT stub, an entry of .eh_frame. A symbol that merely comes before the address is
 * never used. DWARF then adds lines and inlined calls. */
#include "symbols/names/namer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "symbols/disasm/instruction.h"
#include "symbols/elf/bounds.h"
#include "symbols/elf/mini_debug.h"
#include "symbols/elf/ranges.h"
#include "symbols/elf/symtab.h"
#include "symbols/names/demangle.h"
#include "symbols/names/source.h"
#include "symbols/unwind/go.h"

#define MAX_STUB_INSTRUCTIONS 3
#define INFLATING_NS_PER_BYTE 9 /* of .debug_info; the other sections are in proportion */
#define INDEXED_BYTES_PER_NS 4

struct wp_namer {
	int fd, debug_fd;
	struct wp_image *binary, *debug;
	char *path, *module_name;
	int root;
	struct wp_go_table *go;
	struct wp_source *source; /* NULL until needed */
	int64_t source_cost_ns;   /* of opening it; -1 if there is none */
	char *problem;
	bool has_fortran;
	GArray *stub_sections;
	GArray *functions, *variables, *imports, *bounds; /* ranges, or NULL until needed */
	char *function, *callee;                          /* of the last name */
};

static struct wp_binary_place place_of(const struct wp_namer *namer)
{
	return (struct wp_binary_place){namer->path, namer->root};
}

static int find_debug_file(struct wp_namer *namer, struct wp_debuginfod *debuginfod)
{
	if (wp_image_dwarf_size(namer->binary, NULL))
		return -1;

	g_autofree char *build_id = wp_image_build_id(namer->binary);
	int fd = wp_debug_file_open(namer->binary, place_of(namer), &namer->problem);

	if (fd < 0 && debuginfod && build_id)
		fd = wp_debuginfod_fetch(debuginfod, build_id);
	if (fd < 0)
		return wp_mini_debug_open(namer->binary, &namer->problem);
	g_clear_pointer(&namer->problem, g_free);
	return fd;
}

static GArray *find_stub_sections(const struct wp_image *binary)
{
	static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
	GArray *ranges = wp_ranges_new();
	GElf_Shdr header;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (wp_image_section(binary, names[i], &header))
			wp_ranges_add(ranges, header.sh_addr, header.sh_addr + header.sh_size, NULL);
	wp_ranges_sort(ranges);
	return ranges;
}

static int64_t estimate_source_cost(const struct wp_image *image)
{
	bool compressed;
	size_t whole_size = wp_image_dwarf_size(image, &compressed);
	size_t size = MIN(whole_size, UINT32_MAX);

	if (size == 0)
		return -1;
	return (int64_t)(compressed ? size * INFLATING_NS_PER_BYTE : size / INDEXED_BYTES_PER_NS);
}

struct wp_namer *wp_namer_new(int fd, const char *path, int debug_fd,
                              struct wp_debuginfod *debuginfod)
{
	return wp_namer_new_at(fd, (struct wp_binary_place){path, -1}, debug_fd, debuginfod);
}

struct wp_namer *wp_namer_new_at(int fd, struct wp_binary_place place, int debug_fd,
                                 struct wp_debuginfod *debuginfod)
{
	g_autoptr(WpNamer) namer = g_new0(struct wp_namer, 1);

	namer->path = g_strdup(place.path);
	namer->root = place.root;
	namer->debug_fd = -1;
	namer->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	namer->binary = wp_image_new(namer->fd);
	if (!namer->binary)
		return NULL;
	namer->debug_fd =
		debug_fd >= 0 ? fcntl(debug_fd, F_DUPFD_CLOEXEC, 0) : find_debug_file(namer, debuginfod);
	if (namer->debug_fd >= 0)
		namer->debug = wp_image_new(namer->debug_fd);
	namer->module_name = g_path_get_basename(place.path);
	namer->go = wp_go_table_new(namer->binary);
	namer->stub_sections = find_stub_sections(namer->binary);
	namer->source_cost_ns = estimate_source_cost(namer->debug ?: namer->binary);
	return g_steal_pointer(&namer);
}

void wp_namer_free(struct wp_namer *namer)
{
	if (!namer)
		return;

	GArray *tables[] = {namer->stub_sections, namer->functions, namer->variables, namer->imports,
	                    namer->bounds};

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_clear_pointer(&tables[i], g_array_unref);
	wp_source_free(namer->source);
	wp_image_free(namer->binary);
	wp_image_free(namer->debug);
	if (namer->fd >= 0)
		close(namer->fd);
	if (namer->debug_fd >= 0)
		close(namer->debug_fd);
	g_free(namer->go);
	g_free(namer->path);
	g_free(namer->problem);
	g_free(namer->module_name);
	g_free(namer->function);
	g_free(namer->callee);
	g_free(namer);
}

static const char *import_at(struct wp_namer *namer, uint64_t pointer)
{
	if (!namer->imports)
		namer->imports = wp_symtab_read_imports(namer->binary);

	const struct wp_range *import = wp_ranges_find(namer->imports, pointer);

	return import ? import->item : NULL;
}

/* The import that the PLT stub at `address` jumps to, or NULL. */
static const char *stub_import(struct wp_namer *namer, uint64_t address)
{
	struct wp_instruction instruction;

	if (!wp_ranges_find(namer->stub_sections, address))
		return NULL;
	for (int i = 0; i < MAX_STUB_INSTRUCTIONS && wp_decode(namer->binary, address, &instruction);
	     i++) {
		if (instruction.kind == WP_INSTRUCTION_JUMP)
			return import_at(namer, instruction.pointer);
		address += instruction.size;
	}
	return NULL;
}

static const char *find_import(void *namer, const struct wp_instruction *call)
{
	return call->pointer ? import_at(namer, call->pointer) : stub_import(namer, call->target);
}

static char *find_callee(struct wp_namer *namer, uint64_t return_address)
{
	struct wp_instruction call;

	if (!wp_decode_call_before(namer->binary, return_address, &call))
		return NULL;

	const char *symbol = find_import(namer, &call);

	return symbol ? wp_source_name(symbol) : NULL;
}

/* The OpenMP hooks give a construct's place as the last byte of its call. */
static enum wp_single_block find_single_block(struct wp_namer *namer, uint64_t address,
                                              const struct wp_code_name *name)
{
	g_autofree char *callee = find_callee(namer, address + 1);

	if (g_strcmp0(callee, "GOMP_single_start") != 0)
		return WP_SINGLE_CLOSED;
	bool outlined = name->unnamed || strstr(name->places[0].function, "._omp_fn.");

	return wp_single_block_at(namer->binary, address + 1, outlined, find_import, namer);
}

/* Stubs take 16 bytes, or 8 where they are never bound lazily. */
static bool name_stub(struct wp_namer *namer, uint64_t address, struct wp_code_name *name)
{
	for (uint64_t size = 8; size <= 16; size += 8) {
		uint64_t start = address & ~(size - 1);
		const char *symbol = stub_import(namer, start);

		if (symbol) {
			g_autofree char *import = wp_source_name(symbol);

			namer->function = g_strconcat(import, "@plt", NULL);
			wp_code_name_init(name, namer->function, start, start + 8);
			return true;
		}
	}
	return false;
}

static bool name_go(struct wp_namer *namer, uint64_t address, struct wp_code_name *name)
{
	struct wp_go_function function;

	if (!wp_go_function(namer->go, address, &function))
		return false;
	namer->function = g_strndup(function.name, WP_MAX_NAME_BYTES);
	wp_code_name_init(name, namer->function, function.start, function.end);
	name->places[0].file = function.file;
	name->places[0].line = function.line;
	return true;
}

static bool name_symbol(struct wp_namer *namer, uint64_t address, struct wp_code_name *name)
{
	if (!namer->functions) {
		namer->functions = wp_symtab_read(namer->binary, namer->debug, WP_SYMBOLS_CODE);
		namer->has_fortran = wp_symtab_has_fortran(namer->debug ?: namer->binary);
	}

	const struct wp_range *symbol = wp_ranges_find(namer->functions, address);

	if (!symbol)
		return false;
	namer->function =
		namer->has_fortran ? wp_fortran_source_name(symbol->item) : wp_source_name(symbol->item);
	wp_code_name_init(name, namer->function, symbol->start, symbol->end);
	return true;
}

static void name_stripped(struct wp_namer *namer, uint64_t address, struct wp_code_name *name)
{
	if (!namer->bounds)
		namer->bounds = wp_function_bounds(namer->binary);

	const struct wp_range *bounds = wp_ranges_find(namer->bounds, address);

	namer->function = bounds ? g_strdup_printf("%s+0x%" PRIx64, namer->module_name, bounds->start)
	                         : wp_whole_module_name(namer->module_name);
	wp_code_name_init(name, namer->function, bounds ? bounds->start : 0, bounds ? bounds->end : 0);
	name->unnamed = true;
}

void wp_namer_name_function(struct wp_namer *namer, uint64_t address, bool call,
                            struct wp_code_name *name)
{
	g_clear_pointer(&namer->function, g_free);
	g_clear_pointer(&namer->callee, g_free);
	if (!name_go(namer, address, name) && !name_stub(namer, address, name) &&
	    !name_symbol(namer, address, name))
		name_stripped(namer, address, name);
	if (call) {
		name->callee = namer->callee = find_callee(namer, address + 1);
	} else {
		wp_cache_instructions(namer->binary);
		name->spin = wp_spin_evidence_at(namer->binary, address, name->start);
		name->access = wp_access_at(namer->binary, address, name->start);
		name->single = find_single_block(namer, address, name);
	}
}

void wp_namer_add_source(struct wp_namer *namer, uint64_t address, struct wp_code_name *name)
{
	if (!namer->source && namer->source_cost_ns >= 0)
		namer->source = wp_source_new(namer->debug ? namer->debug_fd : namer->fd, place_of(namer),
		                              &namer->problem);
	if (namer->source)
		wp_source_describe(namer->source, address, name);
	else
		namer->source_cost_ns = -1;
}

int64_t wp_namer_source_cost_ns(const struct wp_namer *namer)
{
	return namer->source ? 0 : namer->source_cost_ns;
}

size_t wp_namer_source_bytes(const struct wp_namer *namer)
{
	return namer->source ? wp_source_bytes(namer->source) : 0;
}

void wp_namer_close_source(struct wp_namer *namer)
{
	g_clear_pointer(&namer->source, wp_source_free);
}

char *wp_namer_variable(struct wp_namer *namer, uint64_t address)
{
	if (!namer->variables)
		namer->variables = wp_symtab_read(namer->binary, namer->debug, WP_SYMBOLS_DATA);

	const struct wp_range *symbol = wp_ranges_find(namer->variables, address);

	if (!symbol)
		return NULL;

	g_autofree char *name = wp_source_name(symbol->item);

	if (address == symbol->start)
		return g_steal_pointer(&name);
	return g_strdup_printf("%s+0x%" PRIx64, name, address - symbol->start);
}

uint64_t wp_namer_address_of(const struct wp_namer *namer, uint64_t offset)
{
	for (size_t i = 0; i < namer->binary->n_segments; i++) {
		const Elf64_Phdr *segment = &namer->binary->segments[i];

		if ((segment->p_flags & PF_X) && offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return 0;
}

const char *wp_namer_problem(const struct wp_namer *namer)
{
	return namer->problem;
}

size_t wp_namer_symbol_bytes(const struct wp_namer *namer)
{
	const GArray *tables[] = {namer->functions, namer->variables, namer->imports, namer->bounds};
	size_t bytes = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		bytes += tables[i] ? tables[i]->len * sizeof(struct wp_range) : 0;
	return bytes;
}

void wp_namer_release_pages(const struct wp_namer *namer)
{
	wp_image_release_pages(namer->binary);
	if (namer->debug)
		wp_image_release_pages(namer->debug);
	if (namer->source)
		wp_source_release_pages(namer->source);
}

char *wp_whole_module_name(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return name[0] == '[' ? g_steal_pointer(&name) : g_strdup_printf("[%s]", name);
}
