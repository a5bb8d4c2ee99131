/* What to use in place of perf's commands and options. Each result is a sentence, or NULL. */
#pragma once

const char *wp_perf_hint_for_command(const char *word);
const char *wp_perf_hint_for_option(const char *command, const char *word);
