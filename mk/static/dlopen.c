/* dlopen() for the static programs. The linker's --wrap sends their calls here.
 *
 * A static program crashes in the machine's own libraries if those have another glibc, so it loads
 * none. The one exception is libpfm4, whose functions are handed out if they were linked in. */
#include <dlfcn.h>
#include <string.h>

/* Only their addresses are used, and the recorder is built without their header. */
__attribute__((weak)) void pfm_initialize(void);
__attribute__((weak)) void pfm_get_os_event_encoding(void);

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
typeof(dlopen) __wrap_dlopen;
typeof(dlsym) __wrap_dlsym;
typeof(dlclose) __wrap_dlclose;

void *__wrap_dlopen(const char *name, __attribute__((unused)) int flags)
{
	return name && strcmp(name, "libpfm.so.4") == 0 ? (void *)pfm_initialize : NULL;
}

void *__wrap_dlsym(__attribute__((unused)) void *library, const char *name)
{
	if (strcmp(name, "pfm_initialize") == 0)
		return (void *)pfm_initialize;
	return strcmp(name, "pfm_get_os_event_encoding") == 0 ? (void *)pfm_get_os_event_encoding
	                                                      : NULL;
}

int __wrap_dlclose(__attribute__((unused)) void *library)
{
	return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
