/* What to use in place of perf's commands and options. Each result is a sentence, or NULL. */
#pragma once

const char *wp_habit_of_command(const char *word);
const char *wp_habit_of_option(const char *command, const char *word);
