#include "lib/hooks/preload.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "LD_PRELOAD="
#define MAX_SCRIPT_DEPTH 4
#define MAX_SEGMENTS 32
#define MAX_DYNAMIC_ENTRIES 128
#define NAME_BYTES 256

/* The PMPI libraries, which lie beside the hooks. The first is one built for a chosen MPI. */
static const char *const pmpi_libraries[] = {
	"libwallprof-mpi.so",
	"libwallprof-mpi-mpich.so",
	"libwallprof-mpi-openmpi.so",
};

/* What a program's headers ask of the hooks. */
struct needs {
	char sanitizer[NAME_BYTES]; /* a library that must be loaded first, or "" */
	char mpi[NAME_BYTES];       /* the MPI library, or "" */
	bool has_wrappers;          /* it is linked with a PMPI library */
};

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *const *find_variable(char *const *environment, const char *prefix)
{
	char *const *found = NULL;

	for (; environment && *environment; environment++)
		if (starts_with(*environment, prefix))
			found = environment; /* the loader takes the last */
	return found;
}

/* Appends to a string in `size` bytes. Returns whether it fitted. */
static bool append(char *text, size_t size, const char *more, size_t length)
{
	size_t used = strlen(text);

	if (used + length >= size)
		return false;
	*(char *)mempcpy(text + used, more, length) = 0;
	return true;
}

bool wp_preload_init(struct wp_preload *preload, const char *library)
{
	int saved_errno = errno;

	preload->library[0] = 0;
	bool usable = library[0] == '/' && !strpbrk(library, " :$") &&
	              stat(WP_SYSTEM_LOADER, &preload->loader) == 0 &&
	              append(preload->library, sizeof(preload->library), library, strlen(library));
	errno = saved_errno;
	return usable;
}

static void read_text(int fd, uint64_t offset, char text[NAME_BYTES])
{
	ssize_t size = pread(fd, text, NAME_BYTES - 1, (off_t)offset);

	text[size > 0 ? size : 0] = 0;
}

static void note_library(struct needs *needs, const char *name)
{
	if (starts_with(name, "libasan.") || starts_with(name, "libclang_rt.asan"))
		append(needs->sanitizer, sizeof(needs->sanitizer), name, strlen(name));
	needs->has_wrappers |= starts_with(name, "libwallprof-mpi");
	if (starts_with(name, "libmpi.so") || starts_with(name, "libmpich.so"))
		stpcpy(needs->mpi, name);
	/* A Fortran program may be linked with the bindings alone, which have their MPI's version. */
	const char *version = strstr(name, ".so.");
	if (!version || needs->mpi[0])
		return;
	if (starts_with(name, "libmpichfort."))
		stpcpy(stpcpy(needs->mpi, "libmpich"), version);
	else if (starts_with(name, "libmpifort.") || starts_with(name, "libmpi_"))
		stpcpy(stpcpy(needs->mpi, "libmpi"), version);
}

static void read_needs(int fd, const Elf64_Phdr *segments, size_t n_segments,
                       const Elf64_Phdr *dynamic, struct needs *needs)
{
	Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES];
	ssize_t size = pread(fd, entries, sizeof(entries), (off_t)dynamic->p_offset);
	size_t count = 0;
	uint64_t names = 0;

	for (; (ssize_t)((count + 1) * sizeof(*entries)) <= size && entries[count].d_tag; count++)
		for (size_t i = 0; i < n_segments && entries[count].d_tag == DT_STRTAB; i++)
			if (segments[i].p_type == PT_LOAD &&
			    entries[count].d_un.d_ptr - segments[i].p_vaddr < segments[i].p_filesz)
				names = entries[count].d_un.d_ptr - segments[i].p_vaddr + segments[i].p_offset;
	for (size_t i = 0; names && i < count; i++) {
		char name[NAME_BYTES];

		if (entries[i].d_tag != DT_NEEDED)
			continue;
		read_text(fd, names + entries[i].d_un.d_val, name);
		note_library(needs, name);
	}
}

/* The same loader file means the same architecture, C library and root. */
static bool read_elf(const struct wp_preload *preload, int fd, const Elf64_Ehdr *header,
                     struct needs *needs)
{
	Elf64_Phdr segments[MAX_SEGMENTS];
	ssize_t size = pread(fd, segments, sizeof(segments), (off_t)header->e_phoff);
	bool same_loader = false;

	if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    size < (ssize_t)(header->e_phnum * sizeof(*segments)))
		return false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		char path[NAME_BYTES];
		struct stat loader;

		if (segments[i].p_type == PT_DYNAMIC)
			read_needs(fd, segments, header->e_phnum, &segments[i], needs);
		if (segments[i].p_type != PT_INTERP)
			continue;
		read_text(fd, segments[i].p_offset, path);
		same_loader = stat(path, &loader) == 0 && loader.st_dev == preload->loader.st_dev &&
		              loader.st_ino == preload->loader.st_ino;
	}
	return same_loader;
}

/* Returns whether it can take the hooks. */
static bool read_program(const struct wp_preload *preload, const char *path, struct needs *needs)
{
	union {
		Elf64_Ehdr elf;
		char text[NAME_BYTES];
	} start = {0};

	for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
		struct stat file;
		/* To open a pipe or a device could block, or have effects. */
		int fd =
			stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
		if (fd < 0)
			return false;
		read_text(fd, 0, start.text);
		bool accepted = starts_with(start.text, ELFMAG) && read_elf(preload, fd, &start.elf, needs);
		close(fd);
		if (!starts_with(start.text, "#!"))
			return accepted;

		char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = 0;
		path = interpreter;
	}
	return false;
}

static bool find_in_path(const char *file, char *path, size_t size)
{
	char *const *variable = find_variable(environ, "PATH=");
	const char *folder = variable ? *variable + strlen("PATH=") : "/bin:/usr/bin";

	for (;; folder++) {
		size_t length = strcspn(folder, ":");
		struct stat status;

		path[0] = 0;
		if (append(path, size, folder, length) && append(path, size, "/", length > 0) &&
		    append(path, size, file, strlen(file)) && access(path, X_OK) == 0 &&
		    stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return true;
		folder += length;
		if (!*folder)
			return false;
	}
}

/* Only a library that was linked with the program's own MPI will do: another would load a second.
 */
static void add_mpi(const struct wp_preload *preload, const char *mpi,
                    struct wp_preload_addition *addition)
{
	size_t folder = strrchr(preload->library, '/') + 1 - preload->library;
	char *text = addition->text, *end = text + strlen(text);

	for (size_t i = 0; i < sizeof(pmpi_libraries) / sizeof(*pmpi_libraries); i++) {
		struct needs needs = {0};

		if (append(text, sizeof(addition->text), ":", 1) &&
		    append(text, sizeof(addition->text), preload->library, folder) &&
		    append(text, sizeof(addition->text), pmpi_libraries[i], strlen(pmpi_libraries[i])))
			read_program(preload, end + 1, &needs);
		if (strcmp(needs.mpi, mpi) == 0)
			return;
		*end = 0;
	}
}

void wp_preload_choose(const struct wp_preload *preload, const char *file, bool search,
                       char *const *environment, struct wp_preload_addition *addition)
{
	int saved_errno = errno;
	char *const *own = find_variable(environment, VARIABLE);
	char *text = addition->text;
	struct needs needs = {0};
	char found[sizeof(addition->text)];

	text[0] = 0;
	if (search && !strchr(file, '/'))
		file = find_in_path(file, found, sizeof(found)) ? found : "";
	if (preload->library[0] && !(own && strstr(*own, WP_HOOKS_FILE)) &&
	    !find_variable(environment, "LD_TRACE_LOADED_OBJECTS=") &&
	    read_program(preload, file, &needs) && access(preload->library, R_OK) == 0) {
		if (needs.sanitizer[0]) {
			append(text, sizeof(addition->text), needs.sanitizer, strlen(needs.sanitizer));
			append(text, sizeof(addition->text), ":", 1);
		}
		if (!append(text, sizeof(addition->text), preload->library, strlen(preload->library)))
			text[0] = 0;
		else if (needs.mpi[0] && !needs.has_wrappers && !(own && strstr(*own, "libwallprof-mpi")))
			add_mpi(preload, needs.mpi, addition);
	}
	errno = saved_errno;
}

static size_t count_variables(char *const *environment)
{
	size_t count = 0;

	while (environment && environment[count])
		count++;
	return count;
}

size_t wp_preload_size(char *const *environment, const struct wp_preload_addition *addition)
{
	char *const *own = find_variable(environment, VARIABLE);

	return (count_variables(environment) + 2) * sizeof(char *) + strlen(own ? *own : VARIABLE) +
	       sizeof(": ") + strlen(addition->text);
}

char *const *wp_preload_environment(char *const *environment,
                                    const struct wp_preload_addition *addition, void *room)
{
	if (!addition->text[0])
		return environment;
	char *const *own = find_variable(environment, VARIABLE);
	size_t count = count_variables(environment);
	char **result = room, *variable = (char *)(result + count + 2);

	for (size_t i = 0; i < count; i++)
		result[i] = environment[i];
	result[count] = result[count + 1] = NULL;
	result[own ? (size_t)(own - environment) : count] = variable;
	stpcpy(stpcpy(stpcpy(variable, own ? *own : VARIABLE), own ? ": " : " "), addition->text);
	return result;
}

bool wp_preload_remove(char **environment, const char *library)
{
	char **own = (char **)find_variable(environment, VARIABLE);
	char *added = own ? strrchr(*own, ' ') : NULL;

	if (!added || !strstr(added, library))
		return false;
	if (added > *own + strlen(VARIABLE)) {
		memset(added - 1, 0, strlen(added) + 1);
		return true;
	}
	memset(*own, 0, strlen(*own));
	for (; *own; own++)
		own[0] = own[1];
	return true;
}
