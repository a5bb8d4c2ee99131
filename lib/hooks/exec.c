/* Carries the hooks on to the programs that this one starts: see preload.h. The C library's ways to
 * start a program do not call each other through the loader, so each has a wrapper. */
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/hooks/preload.h"

#define EXPORT __attribute__((visibility("default")))
#define SHELL "/bin/sh"
#define MAX_COMMAND_BYTES                                                   \
	(16 << 10) /* quoted, it stays below the kernel's limit for an argument \
	            */

static struct wp_preload preload;

static struct {
	__typeof__(execve) *execve;
	__typeof__(execvpe) *execvpe;
	__typeof__(posix_spawn) *posix_spawn, *posix_spawnp;
	__typeof__(system) *system;
	__typeof__(popen) *popen;
} real;

/* Another library's constructor may start a program before this one has run. */
static __attribute__((constructor)) void set_up(void)
{
	Dl_info own;

	if (real.popen)
		return;
	real.execve = dlsym(RTLD_NEXT, "execve");
	real.execvpe = dlsym(RTLD_NEXT, "execvpe");
	real.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
	real.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
	real.system = dlsym(RTLD_NEXT, "system");
	real.popen = dlsym(RTLD_NEXT, "popen");
	if (dladdr(&preload, &own) && wp_preload_remove(environ, own.dli_fname))
		wp_preload_init(&preload, own.dli_fname);
}

/* Replaces `environment` with one that lasts until the calling function returns. */
#define ADD_HOOKS(file, search, environment)                           \
	struct wp_preload_addition addition;                               \
	set_up();                                                          \
	wp_preload_choose(&preload, file, search, environment, &addition); \
	void *room = alloca(wp_preload_size(environment, &addition));      \
	(environment) = wp_preload_environment(environment, &addition, room)

static int execute(const char *file, bool search, char *const *arguments, char *const *environment)
{
	ADD_HOOKS(file, search, environment);
	return (search ? real.execvpe : real.execve)(file, arguments, environment);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return execute(path, false, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
	return execute(path, false, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return execute(file, true, argv, envp);
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return execute(file, true, argv, environ);
}

static int execute_list(const char *file, bool search, bool has_environment, const char *first,
                        va_list rest)
{
	size_t count = 1;
	va_list counted;

	va_copy(counted, rest);
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char *arguments[count];
	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(rest, char *);
	return execute(file, search, arguments, has_environment ? va_arg(rest, char **) : environ);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `file` is declared here.
#define LIST_WRAPPER(name, file, search, has_environment)                    \
	EXPORT int name(const char *file, const char *arg, ...)                  \
	{                                                                        \
		va_list rest;                                                        \
                                                                             \
		va_start(rest, arg);                                                 \
		int result = execute_list(file, search, has_environment, arg, rest); \
		va_end(rest);                                                        \
		return result;                                                       \
	}
// NOLINTEND(bugprone-macro-parentheses)

LIST_WRAPPER(execl, path, false, false)
LIST_WRAPPER(execle, path, false, true)
LIST_WRAPPER(execlp, file, true, false)

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                       const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
	ADD_HOOKS(path, false, envp);
	return real.posix_spawn(pid, path, file_actions, attrp, argv, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file,
                        const posix_spawn_file_actions_t *file_actions,
                        const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
	ADD_HOOKS(file, true, envp);
	return real.posix_spawnp(pid, file, file_actions, attrp, argv, envp);
}

static char *quote(char *to, const char *text)
{
	*to++ = '\'';
	for (; *text; text++)
		to = *text == '\'' ? stpcpy(to, "'\\''") : mempcpy(to, text, 1);
	return stpcpy(to, "'");
}

/* system() and popen() take the environment as it is, and other threads may be reading it. So their
 * shell replaces itself with one that has the hooks. Returns NULL to leave the command alone. */
static char *shell_command(const char *command)
{
	static const char before[] = "LD_PRELOAD=\"${LD_PRELOAD+$LD_PRELOAD:} \"";
	static const char between[] = " exec " SHELL " -c ", after[] = " sh";
	struct wp_preload_addition addition;

	set_up();
	wp_preload_choose(&preload, SHELL, false, environ, &addition);
	if (!command || !addition.text[0] || strlen(command) > MAX_COMMAND_BYTES)
		return NULL;
	char *text = malloc(sizeof(before) + sizeof(between) + sizeof(after) +
	                    4 * (strlen(addition.text) + strlen(command) + 1));
	if (text)
		stpcpy(quote(stpcpy(quote(stpcpy(text, before), addition.text), between), command), after);
	return text;
}

EXPORT int system(const char *command)
{
	char *hooked = shell_command(command);
	int status = real.system(hooked ?: command);

	free(hooked);
	return status;
}

EXPORT FILE *popen(const char *command, const char *modes)
{
	char *hooked = shell_command(command);
	FILE *stream = real.popen(hooked ?: command, modes);

	free(hooked);
	return stream;
}
