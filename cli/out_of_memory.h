/* Turns a failed allocation into an error message with a remedy. Left to itself, GLib prints the
 * place in its own source and traps. */
#pragma once

/* Call it once, before `command` runs. */
void wp_catch_out_of_memory(const char *command);
