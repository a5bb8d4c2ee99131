#include "recording/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/chunk.h"

#define READ_SIZE (1u << 18)
#define SHORT_READ_SIZE (1u << 12)
#define RECORD_REMEDY "Make one with: wallprof record -- COMMAND"
#define IMPORT_REMEDY "Convert it with: wallprof import FILE"

struct wp_input {
	char *name;
	int fd;     /* -1 for memory */
	bool ended; /* `fd` has nothing more */
	bool seekable, seeks;
	const uint8_t *memory;
	int read_errno;
	uint32_t version;
	uint64_t position, size;
	const uint8_t *next; /* the `available` bytes from `position` on */
	size_t available;
	GByteArray *buffer, *unpacked;
	ZSTD_DCtx *zstd;
};

static void read_more(struct wp_input *input)
{
	GByteArray *buffer = input->buffer;
	ssize_t got = read(input->fd, buffer->data + input->available, buffer->len - input->available);

	if (got > 0) {
		input->available += got;
	} else if (got < 0 && (errno == EINTR || errno == EAGAIN)) {
		poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, -1);
	} else {
		input->read_errno = got < 0 ? errno : 0;
		input->ended = true;
	}
}

/* Makes `size` bytes available at `next`, unless the file ends first. */
static bool peek(struct wp_input *input, size_t size)
{
	if (input->available < size && !input->ended) {
		if (input->available)
			memmove(input->buffer->data, input->next, input->available);
		g_byte_array_set_size(input->buffer, MAX(size, input->seeks ? SHORT_READ_SIZE : READ_SIZE));
		input->next = input->buffer->data;
		while (input->available < size && !input->ended)
			read_more(input);
	}
	return input->available >= size;
}

static void skip(struct wp_input *input, size_t size)
{
	input->next += size;
	input->available -= size;
	input->position += size;
}

static bool check_reads(const struct wp_input *input, GError **error)
{
	if (input->read_errno)
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_IO, "cannot read %s: %s",
		            input->name, g_strerror(input->read_errno));
	return !input->read_errno;
}

static bool starts_with(const struct wp_input *input, const char *magic)
{
	return input->available >= strlen(magic) && memcmp(input->next, magic, strlen(magic)) == 0;
}

/* Says what a file is that has no whole header of ours. */
static const char *describe_stranger(const struct wp_input *input)
{
	static const struct {
		const char *magic, *description;
	} strangers[] = {
		{"PERFILE2", "is perf's data, not a wallprof recording.\n" IMPORT_REMEDY},
		{"\x17\x08\x44tracing", "is trace-cmd's data, not a wallprof recording.\n" IMPORT_REMEDY},
		{"\177ELF", "is a program, not a recording.\nRecord it with: wallprof record -- PROGRAM"},
		{"\x1f\x8b", "is compressed with gzip.\nUnpack it first"},
		{"\x28\xb5\x2f\xfd", "is compressed with zstd.\nUnpack it first"},
		{"\3757zXZ", "is compressed with xz.\nUnpack it first"},
	};

	if (!input->available)
		return "is empty, not a recording.\n" RECORD_REMEDY;
	if (memcmp(input->next, WP_FORMAT_MAGIC, MIN(input->available, WP_FORMAT_MAGIC_SIZE)) == 0)
		return "was cut inside its header, and holds nothing.\nCopy or record it again";
	for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++) {
		if (starts_with(input, strangers[i].magic))
			return strangers[i].description;
	}
	return "is not a wallprof recording.\n" RECORD_REMEDY;
}

static bool read_file_header(struct wp_input *input, GError **error)
{
	bool whole = peek(input, WP_FORMAT_HEADER_SIZE);

	if (!check_reads(input, error))
		return false;
	if (!whole || !starts_with(input, WP_FORMAT_MAGIC)) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_FORMAT, "%s %s", input->name,
		            describe_stranger(input));
		return false;
	}
	input->version = wp_load_u32(input->next + WP_FORMAT_MAGIC_SIZE);
	if (input->version != WP_FORMAT_VERSION) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_VERSION,
		            "%s has format version %u, and this wallprof reads version %d.\n"
		            "Use a wallprof as new as the one that recorded it",
		            input->name, input->version, WP_FORMAT_VERSION);
		return false;
	}
	skip(input, WP_FORMAT_HEADER_SIZE);
	return true;
}

/* Takes over what `source` owns. */
static struct wp_input *start(const struct wp_input *source, GError **error)
{
	struct wp_input *input = g_memdup2(source, sizeof(*source));

	input->buffer = g_byte_array_new();
	input->unpacked = g_byte_array_sized_new(1);
	input->zstd = ZSTD_createDCtx();
	if (!input->zstd)
		input->read_errno = ENOMEM;
	if (!read_file_header(input, error))
		g_clear_pointer(&input, wp_input_free);
	return input;
}

static const char *remedy_for(int open_errno)
{
	switch (open_errno) {
	case ENOENT:
		return ".\nCheck the name, or make a recording with: wallprof record -- COMMAND";
	case EACCES:
		return ".\nA recording is readable by its owner alone: run as that user, or chown it";
	case EISDIR:
		return ".\nName a recording's file";
	default:
		return "";
	}
}

struct wp_input *wp_input_open(const char *path, GError **error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	const char *name = is_stdin ? "standard input" : path;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
	                  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat file = {0};
	int cause = fd < 0 || fstat(fd, &file) < 0 ? errno : 0;

	if (S_ISDIR(file.st_mode))
		cause = EISDIR;
	if (cause) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_IO, "cannot open %s: %s%s", name,
		            g_strerror(cause), remedy_for(cause));
	} else if (isatty(fd)) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_FORMAT,
		            "%s is a terminal.\nPipe a recording in, or name its file", name);
	} else {
		uint64_t size = S_ISREG(file.st_mode) ? file.st_size : 0;

		return start(
			&(struct wp_input){
				.name = g_strdup(name), .fd = fd, .size = size, .seekable = size && !is_stdin},
			error);
	}
	if (fd >= 0)
		close(fd);
	return NULL;
}

struct wp_input *wp_input_open_memory(const void *data, size_t size, GError **error)
{
	struct wp_input source = {.name = g_strdup("the input"),
	                          .fd = -1,
	                          .ended = true,
	                          .seekable = true,
	                          .memory = data,
	                          .size = size,
	                          .next = data,
	                          .available = size};

	return start(&source, error);
}

void wp_input_free(struct wp_input *input)
{
	if (input->fd >= 0)
		close(input->fd);
	g_free(input->name);
	g_byte_array_unref(input->buffer);
	g_byte_array_unref(input->unpacked);
	ZSTD_freeDCtx(input->zstd);
	g_free(input);
}

/* Moves to the next sound header, if there is one. */
static bool find_header(struct wp_input *input, struct wp_chunk_header *header)
{
	while (peek(input, WP_CHUNK_HEADER_SIZE)) {
		if (wp_parse_chunk_header(input->next, header))
			return true;
		const uint8_t *marker = memchr(input->next + 1, WP_CHUNK_MARKER[0], input->available - 1);
		skip(input, marker ? (size_t)(marker - input->next) : input->available);
	}
	return false;
}

static bool check_sizes(const struct wp_input *input, const struct wp_chunk_header *header,
                        GError **error)
{
	if (header->stored_size <= WP_MAX_CHUNK_SIZE && header->unpacked_size <= WP_MAX_CHUNK_SIZE &&
	    header->unpacked_size <= (uint64_t)header->stored_size * WP_MAX_BYTES_PER_BYTE)
		return true;
	g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_LIMIT,
	            "%s has a chunk of %u bytes that unpacks to %u; the limits are %u bytes and %d "
	            "times.\nwallprof writes no such file: record again",
	            input->name, header->stored_size, header->unpacked_size, WP_MAX_CHUNK_SIZE,
	            WP_MAX_BYTES_PER_BYTE);
	return false;
}

bool wp_input_next(struct wp_input *input, struct wp_input_chunk *chunk, GError **error)
{
	*chunk = (struct wp_input_chunk){0};
	for (;;) {
		struct wp_chunk_header header;
		uint64_t expected = input->position;
		bool found = find_header(input, &header);

		chunk->damaged_before += input->position != expected;
		if (found && !check_sizes(input, &header, error))
			return false;
		if (!found || !peek(input, WP_CHUNK_HEADER_SIZE + header.stored_size)) {
			if (input->available)
				skip(input, input->available);
			return check_reads(input, error);
		}

		uint8_t *bytes = g_byte_array_set_size(input->unpacked, header.unpacked_size)->data;
		bool sound =
			wp_unpack_chunk(&header, input->next + WP_CHUNK_HEADER_SIZE, bytes, input->zstd);
		skip(input, WP_CHUNK_HEADER_SIZE + header.stored_size);
		if (sound) {
			chunk->records = (struct wp_cursor){bytes, .left = header.unpacked_size};
			chunk->most_rows = (size_t)header.stored_size * WP_MAX_ROWS_PER_BYTE;
			return true;
		}
		chunk->damaged_before++;
	}
}

bool wp_input_seek(struct wp_input *input, uint64_t offset)
{
	if (!input->seekable || offset > input->size ||
	    (!input->memory && lseek(input->fd, offset, SEEK_SET) < 0))
		return false;
	input->position = offset;
	input->next = input->memory ? input->memory + offset : NULL;
	input->available = input->memory ? input->size - offset : 0;
	input->ended = input->memory;
	input->seeks = true;
	return true;
}

const char *wp_input_name(const struct wp_input *input)
{
	return input->name;
}

uint32_t wp_input_version(const struct wp_input *input)
{
	return input->version;
}

uint64_t wp_input_position(const struct wp_input *input)
{
	return input->position;
}

uint64_t wp_input_size(const struct wp_input *input)
{
	return input->size;
}
