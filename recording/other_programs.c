#include "recording/other_programs.h"

#include <inttypes.h>
#include <stdio.h>

char *wp_other_programs_format(const struct wp_other_programs *programs)
{
	GString *text = g_string_new(NULL);

	WP_EACH (program, *programs)
		g_string_append_printf(text, "%" PRIu64 " %" PRIu32 " %.*s\n", program->cpu_ns,
		                       program->pid, (int)strcspn(program->name, "\n"), program->name);
	return g_string_free(text, false);
}

struct wp_other_programs wp_other_programs_parse(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	struct wp_other_programs programs = {0};

	for (char **line = lines; *line; line++) {
		struct wp_other_program program = {0};

		if (sscanf(*line, "%" SCNu64 " %" SCNu32 " %15[^\n]", &program.cpu_ns, &program.pid,
		           program.name) == 3)
			wp_other_programs_add(&programs, program);
	}
	return programs;
}
