/* libdw's own searches by address need .debug_aranges, which clang leaves out, and walk a whole
 * compilation unit each time. So two indexes are kept here: of the units' ranges, and, from the
 * first time that a unit is needed, of its functions' ranges. From the function, a short descent
 * leads through the inlined calls that hold the address. */
#include "symbols/names/source.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "symbols/elf/ranges.h"
#include "symbols/names/die_name.h"
#include "symbols/names/package.h"

#define MAX_DIE_DEPTH 128
#define BYTES_PER_LINE 72 /* in libdw's table */
#define BYTES_PER_UNIT 8192

struct unit {
	Dwarf_Die root;    /* has the line table; with split DWARF, little else */
	Dwarf *entries;    /* the file that has its functions */
	GArray *functions; /* ranges whose items are offsets in `entries`; NULL until needed */
};

struct wp_source {
	struct wp_image *image; /* holds the inflated sections */
	Dwarf *dwarf;
	struct wp_image *shared_image; /* the same for dwz's file; NULL if there is none */
	Dwarf *shared;
	int shared_fd;
	struct wp_package *package; /* or NULL */
	char **problem;
	GPtrArray *units;
	GArray *unit_ranges;
	GHashTable *names;    /* struct wp_die_identity, by the address of an entry */
	GHashTable *outlined; /* likewise: see name_outlined() */
	GHashTable *paths;    /* by the address of libdw's name of a file */
	GStringChunk *strings;
	size_t bytes;
};

/* Linkers leave the entries of discarded code in, at address 0. */
static void add_ranges(Dwarf_Die *die, const void *item, GArray *ranges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			wp_ranges_add(ranges, start, end, item);
}

static void free_unit(gpointer data)
{
	struct unit *unit = data;

	g_clear_pointer(&unit->functions, g_array_unref);
	g_free(unit);
}

/* Frees `clause`. */
static void report(struct wp_source *source, char *clause)
{
	if (*source->problem)
		g_free(clause);
	else
		*source->problem = clause;
}

static Dwarf *open_dwarf(struct wp_source *source, struct wp_image *image)
{
	static const char *const wanted[] = {"info",        "abbrev", "line", "line_str",
	                                     "str_offsets", "str",    "addr", "ranges",
	                                     "rnglists",    "types",  NULL};
	size_t inflated = 0;
	Dwarf *dwarf = image ? wp_image_dwarf(image, wanted, WP_MAX_INFLATED_BYTES, &inflated) : NULL;

	if (inflated > WP_MAX_INFLATED_BYTES)
		report(source, g_strdup("its compressed debug information is too large. Unpack that with "
		                        "objcopy --decompress-debug-sections"));
	else if (!dwarf)
		report(source, g_strdup("its debug information is damaged, or in an unknown form"));
	source->bytes += inflated;
	return dwarf;
}

/* libdw would look for dwz's file itself, but not around the binary and not in a container. */
static void open_shared(struct wp_source *source, int fd, struct wp_binary_place place)
{
	const char *link;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(source->dwarf, &link, &id);

	if (id_size <= 0)
		return;

	g_autofree char *build_id = wp_build_id_text(id, id_size);

	source->shared_fd = wp_shared_debug_file_open(fd, link, build_id, place);
	if (source->shared_fd < 0) {
		report(source, g_strdup_printf("part of its debug information is in %s, which is missing "
		                               "or of another build",
		                               link));
		return;
	}
	source->shared_image = wp_image_new(source->shared_fd);
	source->shared = open_dwarf(source, source->shared_image);
	if (source->shared)
		dwarf_setalt(source->dwarf, source->shared);
}

static void index_units(struct wp_source *source)
{
	size_t bytes_per_unit = source->bytes ? 1024 : BYTES_PER_UNIT;
	Dwarf_Die root;
	int status;

	for (Dwarf_CU *cu = NULL;
	     (status = dwarf_get_units(source->dwarf, cu, &cu, NULL, NULL, &root, NULL)) == 0;) {
		struct unit *unit = g_new0(struct unit, 1);

		unit->root = root;
		g_ptr_array_add(source->units, unit);
		add_ranges(&root, unit, source->unit_ranges);
	}
	if (status < 0)
		report(source, g_strdup_printf("its debug information is damaged (%s)", dwarf_errmsg(-1)));
	wp_ranges_sort(source->unit_ranges);
	source->bytes += source->units->len * bytes_per_unit;
}

struct wp_source *wp_source_new(int fd, struct wp_binary_place place, char **problem)
{
	struct wp_source *source = g_new0(struct wp_source, 1);

	source->problem = problem;
	source->shared_fd = -1;
	source->image = wp_image_new(fd);
	source->units = g_ptr_array_new_with_free_func(free_unit);
	source->unit_ranges = wp_ranges_new();
	source->names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)wp_die_identity_free);
	source->outlined = g_hash_table_new(NULL, NULL);
	source->paths = g_hash_table_new(NULL, NULL);
	source->strings = g_string_chunk_new(16384);
	if (source->image && wp_image_section(source->image, ".debug_sup", NULL))
		report(source, g_strdup("part of its debug information is in a supplementary file of "
		                        "dwz --dwarf-5, which is not read"));
	source->dwarf = open_dwarf(source, source->image);
	if (!source->dwarf) {
		wp_source_free(source);
		return NULL;
	}
	open_shared(source, fd, place);
	index_units(source);

	int package_fd = wp_debug_package_open(fd, place);

	source->package = package_fd < 0 ? NULL : wp_package_new(package_fd);
	return source;
}

void wp_source_free(struct wp_source *source)
{
	if (!source)
		return;
	g_ptr_array_unref(source->units);
	g_array_unref(source->unit_ranges);
	g_hash_table_unref(source->names);
	g_hash_table_unref(source->outlined);
	g_hash_table_unref(source->paths);
	g_string_chunk_free(source->strings);
	dwarf_end(source->dwarf);
	dwarf_end(source->shared);
	wp_image_free(source->image);
	wp_image_free(source->shared_image);
	if (source->shared_fd >= 0)
		close(source->shared_fd);
	wp_package_free(source->package);
	g_free(source);
}

void wp_source_release_pages(const struct wp_source *source)
{
	wp_image_release_pages(source->image);
}

size_t wp_source_bytes(const struct wp_source *source)
{
	return source->bytes;
}

/* Functions can stand inside others (OpenMP regions, Fortran's `contains`) and inside types. */
static void index_functions(Dwarf_Die *parent, unsigned depth, GArray *ranges, Dwarf_Off *last)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		*last = dwarf_dieoffset(&die);
		if (tag == DW_TAG_subprogram)
			add_ranges(&die, GSIZE_TO_POINTER(*last), ranges);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || wp_die_is_scope(tag))
			index_functions(&die, depth + 1, ranges, last);
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* With -gsplit-dwarf, the binary has a skeleton, and the entries are in another file. */
static Dwarf_Die find_entries(struct wp_source *source, Dwarf_Die *root)
{
	Dwarf_Attribute attribute;
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
	    type != DW_UT_skeleton)
		return *root;
	if (source->package)
		source->bytes += wp_package_attach(source->package, source->image, root);
	if (dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
		return split;

	const char *file = dwarf_formstring(dwarf_attr(root, DW_AT_dwo_name, &attribute)
	                                        ?: dwarf_attr(root, DW_AT_GNU_dwo_name, &attribute));

	report(source, g_strdup_printf("part of its debug information is in %s, which is neither where "
	                               "it was built nor in a .dwp file beside the binary",
	                               file ?: "a .dwo file"));
	return *root;
}

static void open_unit(struct wp_source *source, struct unit *unit)
{
	Dwarf_Die root = find_entries(source, &unit->root);
	Dwarf_Lines *lines;
	size_t n_lines = 0;
	Dwarf_Off last = dwarf_dieoffset(&root);

	unit->entries = dwarf_cu_getdwarf(root.cu);
	unit->functions = wp_ranges_new();
	index_functions(&root, 0, unit->functions, &last);
	wp_ranges_sort(unit->functions);
	dwarf_getsrclines(&unit->root, &lines, &n_lines);
	source->bytes += n_lines * BYTES_PER_LINE + (last - dwarf_dieoffset(&root)) + BYTES_PER_UNIT;
}

/* Makes a file's name absolute, where its unit says from which directory it was compiled. */
static const char *path_of(struct wp_source *source, Dwarf_Die *root, const char *file)
{
	const char *path = file ? g_hash_table_lookup(source->paths, file) : NULL;

	if (!file || path)
		return path;

	Dwarf_Attribute attribute;
	const char *directory =
		dwarf_formstring(dwarf_attr_integrate(root, DW_AT_comp_dir, &attribute));
	g_autofree char *absolute = NULL;

	if (file[0] == '/' || (directory && directory[0] == '/'))
		absolute = g_canonicalize_filename(file, file[0] == '/' ? "/" : directory);
	path = g_string_chunk_insert_const(source->strings, absolute ?: file);
	g_hash_table_insert(source->paths, (gpointer)file, (gpointer)path);
	return path;
}

/* The number indexes the files of the unit that has the attribute, from 0 since DWARF 5. */
static const char *file_attribute(struct wp_source *source, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Die root;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (index == 0 && version < 5) || dwarf_getsrcfiles(&root, &files, NULL) != 0)
		return NULL;
	return path_of(source, &root, dwarf_filesrc(files, index, NULL, NULL));
}

static uint32_t line_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &line) == 0 ? line : 0;
}

static struct wp_die_identity *identify(struct wp_source *source, Dwarf_Die *function)
{
	Dwarf_Die declaration = wp_die_declaration(function);
	struct wp_die_identity *identity = g_hash_table_lookup(source->names, declaration.addr);

	if (!identity) {
		identity = wp_die_identify(function);
		g_hash_table_insert(source->names, declaration.addr, identity);
	}
	return identity;
}

static void declare(struct wp_source *source, Dwarf_Die *function, struct wp_source_place *place)
{
	if (!line_attribute(function, DW_AT_decl_line) && identify(source, function)->is_lambda)
		function = &identify(source, function)->lambda;
	place->declared_file = file_attribute(source, function, DW_AT_decl_file);
	place->declared_line = line_attribute(function, DW_AT_decl_line);
}

/* Moves `scope` to its child block or inlined call that holds `address`. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
	if (dwarf_child(scope, scope) != 0)
		return false;
	do {
		int tag = dwarf_tag(scope);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(scope, address) > 0)
			return true;
	} while (dwarf_siblingof(scope, scope) == 0);
	return false;
}

/* Past the greatest depth, each call takes the place of the one before, so the innermost stays. */
static void add_inlined_calls(struct wp_source *source, Dwarf_Die scope, uint64_t address,
                              struct wp_code_name *name)
{
	while (descend(&scope, address)) {
		const char *function =
			dwarf_tag(&scope) == DW_TAG_inlined_subroutine ? identify(source, &scope)->name : NULL;

		if (!function)
			continue;

		struct wp_source_place *place = &name->places[name->depth - 1];

		if (name->depth < WP_MAX_NAME_DEPTH) {
			place->file = file_attribute(source, &scope, DW_AT_call_file);
			place->line = line_attribute(&scope, DW_AT_call_line);
			place = &name->places[name->depth++];
		}
		*place = (struct wp_source_place){.function = function};
		declare(source, &scope, place);
	}
}

/* The function of the program that is declared last at or before a line of a file. */
struct opener {
	const char *file, *name;
	uint32_t most, line;
};

static void find_opener(struct wp_source *source, Dwarf_Die *parent, unsigned depth,
                        struct opener *opener)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		bool defines =
			dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration);
		uint32_t line = defines ? line_attribute(&die, DW_AT_decl_line) : 0;
		const char *name = line > opener->line && line <= opener->most ? dwarf_diename(&die) : NULL;

		if (name && name[0] != '.' && strcmp(name, "operator()") != 0 &&
		    identify(source, &die)->name &&
		    file_attribute(source, &die, DW_AT_decl_file) == opener->file)
			*opener =
				(struct opener){opener->file, identify(source, &die)->name, opener->most, line};
		if (wp_die_is_scope(dwarf_tag(&die)))
			find_opener(source, &die, depth + 1, opener);
	} while (dwarf_siblingof(&die, &die) == 0);
}

/* Clang before 17 only numbers the functions into which it moves OpenMP regions and tasks. Each is
 * named, much as GCC would, after the function and the line that it came from. */
static void name_outlined(struct wp_source *source, Dwarf_Die *function, struct wp_code_name *name)
{
	struct wp_source_place *outer = &name->places[0];
	const char *made = g_hash_table_lookup(source->outlined, function->addr);
	Dwarf_Die root;

	if (!made) {
		struct opener opener = {.file = outer->declared_file, .most = outer->declared_line};

		if (dwarf_diecu(function, &root, NULL, NULL))
			find_opener(source, &root, 0, &opener);
		g_autofree char *text =
			opener.name ? g_strdup_printf("%.*s._omp_fn.line%u", (int)strcspn(opener.name, "("),
		                                  opener.name, opener.most)
						: g_strdup(outer->function);

		made = g_string_chunk_insert_const(source->strings, text);
		g_hash_table_insert(source->outlined, function->addr, (gpointer)made);
	}
	outer->function = made;
	/* Its body may be one more such function, inlined into it. */
	while (name->depth > 1 && g_str_has_prefix(name->places[1].function, ".omp_outlined")) {
		outer->file = name->places[1].file;
		outer->line = name->places[1].line;
		memmove(outer + 1, outer + 2, (--name->depth - 1) * sizeof(*outer));
	}
}

void wp_source_describe(struct wp_source *source, uint64_t address, struct wp_code_name *name)
{
	const struct wp_range *range = wp_ranges_find(source->unit_ranges, address);

	if (!range)
		return;

	struct unit *unit = (struct unit *)range->item;
	Dwarf_Die function;

	if (!unit->functions)
		open_unit(source, unit);
	range = wp_ranges_find(unit->functions, address);
	if (range && dwarf_offdie(unit->entries, GPOINTER_TO_SIZE(range->item), &function)) {
		if ((name->unnamed || wp_die_outranks(&function, name->places[0].function)) &&
		    identify(source, &function)->name) {
			name->places[0].function = identify(source, &function)->name;
			name->unnamed = false;
		}
		declare(source, &function, &name->places[0]);
		add_inlined_calls(source, function, address, name);
		if (g_str_has_prefix(name->places[0].function, ".omp_outlined") ||
		    g_str_has_prefix(name->places[0].function, ".omp_task_entry"))
			name_outlined(source, &function, name);
	}

	Dwarf_Line *line = dwarf_getsrc_die(&unit->root, address);
	struct wp_source_place *innermost = &name->places[name->depth - 1];
	int number;

	if (line && dwarf_lineno(line, &number) == 0) {
		innermost->file = path_of(source, &unit->root, dwarf_linesrc(line, NULL, NULL));
		innermost->line = number;
	}
}
