/* What happens to names when the files behind mappings change, go missing or are slow to come.
 * The file is a copy of this program, mapped on paper into a process that does not exist. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <netinet/in.h>
#include <unistd.h>

#include "analysis/load/resymbolize.h"
#include "symbols/elf/image.h"
#include "symbols/elf/proc.h"
#include "symbols/elf/space.h"
#include "symbols/names/kallsyms.h"
#include "tests/support/own_stack.h"

#define NO_SUCH_PID 0x7ffffff0

struct fixture {
	char *directory, *path;
	struct wp_mapping mapping; /* of the copy, where this program's own code is */
	struct wp_own_stacks own;
	uint32_t stack;
	struct wp_readback *back;
};

__attribute__((noinline)) static int landmark(void)
{
	return getpid() + 1;
}

static void find_own_mapping(const struct wp_mapping *mapping, void *found)
{
	if ((uintptr_t)landmark - mapping->start < mapping->size)
		*(struct wp_mapping *)found = *mapping;
}

static void run(const char *tool, const char *first, const char *second)
{
	int status;

	assert_true(g_spawn_sync(NULL, (char *[]){(char *)tool, (char *)first, (char *)second, NULL},
	                         NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL));
	assert_int_equal(status, 0);
}

static void copy_self(struct fixture *fixture)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	struct stat status;

	run("cp", self, fixture->path);
	assert_int_equal(stat(fixture->path, &status), 0);
	fixture->mapping.inode = status.st_ino;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);

	fixture->directory = g_dir_make_tmp(NULL, NULL);
	fixture->path = g_build_filename(fixture->directory, "copy", NULL);
	wp_process_mappings(getpid(), find_own_mapping, &fixture->mapping, NULL);
	fixture->mapping.path = fixture->path;
	fixture->mapping.pid = NO_SUCH_PID;
	copy_self(fixture);
	fixture->own = wp_own_stacks_new(NULL);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	run("rm", "-r", fixture->directory);
	g_clear_pointer(&fixture->back, wp_readback_free);
	g_free(fixture->directory);
	g_free(fixture->path);
	g_free(fixture);
	return 0;
}

static void assert_landmark(const struct fixture *fixture, const struct wp_tables *tables,
                            const char *expected)
{
	g_autofree char *names = wp_stack_names(tables, fixture->stack);

	assert_string_equal(strrchr(names, ';') + 1, expected);
}

static void assert_recorded_as(struct fixture *fixture, const char *expected)
{
	uint64_t address = (uintptr_t)landmark;

	wp_stacks_map(fixture->own.stacks, &fixture->mapping);
	fixture->stack = wp_stacks_from_chain(fixture->own.stacks, NO_SUCH_PID, &address, 1);
	fixture->back = wp_own_stacks_close(&fixture->own);
	assert_landmark(fixture, fixture->back->tables, expected);
}

static void assert_note(const struct fixture *fixture, const char *key, const char *part)
{
	const char *note = wp_tables_property(fixture->back->tables, key);

	assert_non_null(strstr(note ?: "", part));
}

static void a_file_deleted_after_first_sight_keeps_its_names(void **state)
{
	struct fixture *fixture = *state;

	wp_stacks_open_file(fixture->own.stacks, &fixture->mapping);
	assert_int_equal(unlink(fixture->path), 0);
	assert_recorded_as(fixture, "landmark");
}

static void another_file_at_the_path_lends_no_names(void **state)
{
	struct fixture *fixture = *state;

	fixture->mapping.inode++;
	assert_recorded_as(fixture, "[copy]");
	assert_note(fixture, "note.names.file0", "no longer the file that ran");
}

static void a_file_written_since_it_was_mapped_lends_no_names(void **state)
{
	struct fixture *fixture = *state;
	int64_t a_minute_ago = g_get_monotonic_time() - 60 * G_USEC_PER_SEC;

	fixture->mapping.time = MAX(a_minute_ago, 1) * 1000;
	assert_recorded_as(fixture, "[copy]");
}

/* An old file is not copied, so its mapped pages vanish. */
static void a_file_truncated_while_in_use_loses_its_names_and_says_so(void **state)
{
	struct fixture *fixture = *state;
	const struct timespec long_ago[2] = {{1, 0}, {1, 0}};
	int fd = open(fixture->path, O_RDWR);
	g_autoptr(WpImage) image = wp_image_new(fd);

	assert_int_equal(futimens(fd, long_ago), 0);
	wp_stacks_open_file(fixture->own.stacks, &fixture->mapping);
	assert_int_equal(ftruncate(fd, 0), 0);
	wp_image_survive_truncation(); /* cmocka has put in a handler of its own */
	assert_int_equal(image->bytes[image->size / 2], 0);
	assert_recorded_as(fixture, "[copy]");
	assert_note(fixture, "note.names.overwritten", fixture->path);
	close(fd);
}

static void a_missing_file_is_named_later_by_its_build_id(void **state)
{
	struct fixture *fixture = *state;
	int fd = open(fixture->path, O_RDONLY);
	g_autoptr(WpImage) image = wp_image_new(fd);
	g_autofree char *id = wp_image_build_id(image);

	for (const char *digits = id; *digits; digits += 2)
		fixture->mapping.build_id[fixture->mapping.build_id_size++] =
			g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1]);
	fixture->mapping.path = "/nonexistent/program";
	assert_recorded_as(fixture, "[program]");

	g_autoptr(WpResymbolized) renamed =
		wp_resymbolize(fixture->back->tables, (const char *[]){fixture->directory, NULL});

	assert_landmark(fixture, wp_resymbolized_tables(renamed), "landmark");
	assert_landmark(fixture, fixture->back->tables, "[program]");
	close(fd);
}

static void only_other_code_at_an_address_voids_proofs(void **state)
{
	struct fixture *fixture = *state;
	struct wp_stacks *stacks = fixture->own.stacks;
	struct wp_mapping anonymous = {.start = fixture->mapping.start + fixture->mapping.size - 1,
	                               .size = 4096,
	                               .pid = NO_SUCH_PID};

	assert_false(wp_stacks_map(stacks, &fixture->mapping));
	assert_false(wp_stacks_map(stacks, &fixture->mapping));
	assert_true(wp_stacks_map(stacks, &anonymous));
	assert_false(wp_stacks_map(stacks, &anonymous));
	assert_recorded_as(fixture, "landmark");
}

static unsigned count_descriptors(void)
{
	g_autoptr(GDir) directory = g_dir_open("/proc/self/fd", 0, NULL);
	unsigned count = 0;

	while (g_dir_read_name(directory))
		count++;
	return count;
}

static void files_of_processes_that_are_gone_are_let_go(void **state)
{
	struct fixture *fixture = *state;
	struct wp_mapping mapping = fixture->mapping;

	for (mapping.device = 1; mapping.device < 1000; mapping.device++) {
		wp_stacks_open_file(fixture->own.stacks, &mapping);
		wp_stacks_map(fixture->own.stacks, &mapping);
		wp_stacks_exit(fixture->own.stacks, NO_SUCH_PID);
	}
	assert_true(count_descriptors() < 300);
	assert_recorded_as(fixture, "landmark");
}

/* The server takes connections and never answers. */
static void debuginfod_gives_up_at_its_time_limit(void **state)
{
	struct fixture *fixture = *state;
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	socklen_t size = sizeof address;
	int server = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(server, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(server, 8), 0);
	assert_int_equal(getsockname(server, (struct sockaddr *)&address, &size), 0);

	g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
	g_autofree char *cache = g_build_filename(fixture->directory, "cache", NULL);
	int64_t start = g_get_monotonic_time();

	wp_readback_free(wp_own_stacks_close(&fixture->own));
	g_setenv("DEBUGINFOD_URLS", url, TRUE);
	g_setenv("DEBUGINFOD_CACHE_PATH", cache, TRUE);
	g_setenv("no_proxy", "*", TRUE);
	run("strip", "--strip-debug", fixture->path);
	fixture->mapping.inode = 0;
	fixture->own = wp_own_stacks_new(&(struct wp_stacks_options){.debuginfod_seconds = 1});
	assert_recorded_as(fixture, "landmark");
	assert_note(fixture, "note.names.debuginfod", "limit of 1 s");
	assert_true(g_get_monotonic_time() - start < 30 * G_USEC_PER_SEC);
	close(server);
}

static void kernel_functions_end_at_the_next_and_never_span_a_gap(void **state)
{
	static const struct {
		uint64_t address;
		const char *name;
	} cases[] = {{0x0fff, ""},
	             {0x1000, "schedule"},
	             {0x8fff, "schedule"},
	             {0x9000, "xfs_read"},
	             {0xb000, ""},
	             {0x900010, "[bpf]"},
	             {0, ""}};
	struct fixture *fixture = *state;
	struct wp_code_name name;

	wp_readback_free(wp_own_stacks_close(&fixture->own));
	g_file_set_contents(
		fixture->path,
		"0000 T hidden\n9000 t xfs_read.cold\t[xfs]\n1000 T _stext\n1000 T schedule\n"
		"2000 D jiffies\n900000 t bpf_prog_1f\t[bpf]\n",
		-1, NULL);

	struct wp_kallsyms *kallsyms = wp_kallsyms_read(fixture->path);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		bool found = wp_kallsyms_name(kallsyms, cases[i].address, &name);

		assert_string_equal(found ? name.places[0].function : "", cases[i].name);
	}
	wp_kallsyms_free(kallsyms);

	assert_int_equal(wp_kallsyms_address(fixture->path, "_stext"), 0x1000);
	assert_int_equal(wp_kallsyms_address(fixture->path, "jiffies"), 0x2000);
	assert_int_equal(wp_kallsyms_address(fixture->path, "hidden"), 0);
	assert_int_equal(wp_kallsyms_address(fixture->path, "sched"), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_file_deleted_after_first_sight_keeps_its_names),
		TEST(another_file_at_the_path_lends_no_names),
		TEST(a_file_written_since_it_was_mapped_lends_no_names),
		TEST(a_file_truncated_while_in_use_loses_its_names_and_says_so),
		TEST(a_missing_file_is_named_later_by_its_build_id),
		TEST(only_other_code_at_an_address_voids_proofs),
		TEST(files_of_processes_that_are_gone_are_let_go),
		TEST(debuginfod_gives_up_at_its_time_limit),
		TEST(kernel_functions_end_at_the_next_and_never_span_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
