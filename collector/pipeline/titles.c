#include "collector/pipeline/titles.h"

#include <stdbool.h>
#include <string.h>

#include "symbols/elf/proc.h"

#define FIRST_LOOK_NS 20000000 /* most of a build's processes are gone by then */
#define MAX_TITLE_BYTES 80

/* Arguments are strings behind each other. A title is one string of several words, with at most
 * padding after it. So is a lone program with a space in its path, which has a slash before that.
 */
static bool is_title(char *text, size_t size)
{
	for (size_t i = strlen(text); i < size; i++)
		if (text[i] && text[i] != ' ')
			return false;
	return g_strchomp(text)[strcspn(text, " /")] == ' ';
}

char *wp_title_poll(struct wp_title_watch *watch, uint32_t pid, uint64_t time)
{
	if (!watch->next_look)
		*watch = (struct wp_title_watch){time, time + FIRST_LOOK_NS, 0};
	if (time < watch->next_look)
		return NULL;
	watch->next_look = time + (time - watch->born);

	size_t size;
	g_autofree char *text = wp_proc_read(pid, "cmdline", &size);

	if (!text || !is_title(text, size) || g_str_hash(text) == watch->hash)
		return NULL;
	watch->hash = g_str_hash(text);
	return g_strndup(text, MAX_TITLE_BYTES);
}
