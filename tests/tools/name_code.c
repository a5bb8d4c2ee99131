/* `name_code FILE [FUNCTION]` names every instruction of a file's .text and PLT, or of one
 * function, as if a sample had hit it. A line is "ADDRESS OUTER@LINE;INLINED@LINE", then "pause",
 * "poll", "callee=NAME", "block=KIND", "access=KIND", and "cfa=REGISTER+OFFSET" or "entry" (from
 * the unwind rule) where they apply. What is wrong with the debug information goes to standard
 * error. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "symbols/disasm/instruction.h"
#include "symbols/names/namer.h"
#include "symbols/unwind/rules.h"

static void print_instruction(struct wp_namer *namer, struct wp_code_module *module,
                              const struct wp_instruction *instruction, const char *function)
{
	static const char *const accesses[] = {NULL, "atomic", "store", "load", "stream"};
	static const char *const blocks[] = {"closed", "short", "open"};
	bool call = instruction->kind == WP_INSTRUCTION_CALL;
	uint64_t address = instruction->address + (call ? instruction->size - 1 : 0);
	struct wp_code_name name;

	wp_namer_name_function(namer, address, call, &name);
	wp_namer_add_source(namer, address, &name);
	if (function && !g_str_equal(name.places[0].function, function))
		return;
	printf("%" PRIx64, instruction->address);
	for (unsigned i = 0; i < name.depth; i++)
		printf("%c%s@%u", i ? ';' : ' ', name.places[i].function, name.places[i].line);
	printf("%s%s", name.spin.pause ? " pause" : "", name.spin.poll_loop ? " poll" : "");
	if (name.callee)
		printf(" callee=%s", name.callee);
	if (name.callee && g_str_equal(name.callee, "GOMP_single_start")) {
		struct wp_code_name place;

		wp_namer_name_function(namer, address, false, &place);
		printf(" block=%s", blocks[place.single]);
	}
	if (name.access)
		printf(" access=%s", accesses[name.access]);

	const struct wp_rule *rule = wp_module_site(module, instruction->address, false)->rule;

	if ((rule->kind == WP_RULE_EXACT || rule->kind == WP_RULE_DERIVED) &&
	    !rule->cfa_expression.operations)
		printf(" cfa=r%u+%" PRId64, rule->cfa_register, rule->cfa_offset);
	puts(rule->kind == WP_RULE_ENTRY ? " entry" : "");
}

int main(int argc, char **argv)
{
	static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".text"};
	g_autoptr(WpCodeModule) module = wp_module_new(WP_ORIGIN_FILE, argv[1]);

	if (argc < 2 || !wp_module_load(module, open(argv[1], O_RDONLY))) {
		fputs("usage: name_code ELF-FILE [FUNCTION]\n", stderr);
		return 2;
	}

	g_autoptr(WpImage) image = wp_image_new(module->fd);
	g_autoptr(WpNamer) namer = wp_namer_new(module->fd, argv[1], -1, NULL);
	struct wp_instruction instruction;
	GElf_Shdr section;

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		if (!wp_image_section(image, sections[i], &section))
			continue;
		for (uint64_t at = section.sh_addr; at < section.sh_addr + section.sh_size;
		     at += MAX(instruction.size, 1))
			if (wp_decode(image, at, &instruction))
				print_instruction(namer, module, &instruction, argv[2]);
	}
	if (wp_namer_problem(namer))
		fprintf(stderr, "%s\n", wp_namer_problem(namer));
	return 0;
}
