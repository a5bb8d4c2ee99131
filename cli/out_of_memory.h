/* Turns a failed allocation into an error message with a remedy. Left to itself, GLib prints the
 * place in its own source and traps. */
#pragma once

#include <stdbool.h>

/* Call it once, before `command` runs. */
void wp_catch_out_of_memory(const char *command);

/* The same for a mapped temporary file, whose pages raise SIGBUS when its file system is full. */
void wp_catch_out_of_space(bool (*is_in_file)(const void *address));
