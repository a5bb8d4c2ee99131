/* The reasons why the eBPF backend cannot start, each as an error that names the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fails for what shows before anything is loaded: lockdown, no BTF, too few rights. */
bool wp_bpf_check_kernel(GError **error);

/* Explains why `action` failed with errno `cause`, and returns false. */
bool wp_bpf_fail(GError **error, const char *action, int cause);
