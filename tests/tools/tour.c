/* Writes a recording with exact costs and hostile names, for the tests of the commands that
 * explore.
 *
 *     tour FILE
 *
 * It lasts 6.4 s on 4 CPUs, so that a column of an 80-column timeline is 0.1 s:
 *
 *     0.0  main alone in setup, the last 0.8 s of it inside libparse
 *     3.2  main sleeps in nap
 *     4.0  the mark `warm`; main, two more threads and the process `helper` work
 *     5.6  main waits for table_lock, which the thread `holder` has in update
 *     6.0  main alone in walk, which is recursive
 */
#include <stdio.h>

#include "recording/other_programs.h"
#include "tests/support/synth.h"

#define HOSTILE "e\033[31m\"\\</script>%n\xff\n\xe2\x80\xae日本"
#define TEMPLATE                                                                                \
	"void mesh::Grid<std::vector<double, std::allocator<double> >, 3>::relax<std::less<int> >(" \
	"std::map<int, int> const&, long)"

static uint64_t at(unsigned tenths)
{
	return 100 * MS * tenths;
}

static void add_team(struct wp_synth *synth, uint32_t main)
{
	uint32_t holder = wp_synth_thread(synth, at(40), main, "holder");
	uint32_t hostile = wp_synth_thread(synth, at(40), main, HOSTILE);
	uint32_t helper = wp_synth_process(synth, at(40), main, "helper --part 4");
	wp_synth_run(synth, main, 0, at(40), at(56), "main@tour.c:23;solve@tour.c:10");
	wp_synth_run(synth, holder, 1, at(40), at(56), "work@tour.c:30;solve@tour.c:11");
	wp_synth_run(synth, hostile, 2, at(40), at(56), "work@tour.c:30;" HOSTILE);
	wp_synth_run(synth, helper, 3, at(40), at(56),
	             "/usr/bin/helper!main;/usr/bin/helper!" TEMPLATE);
	wp_synth_exit(synth, hostile, at(56));
	wp_synth_exit(synth, helper, at(56));

	uint32_t lock = wp_synth_object(synth, WP_OBJECT_FUTEX, main, "table_lock");
	wp_synth_block(synth, main, at(56), WP_OFF_FUTEX, lock,
	               "main@tour.c:24;update@tour.c:14;libc.so.6!pthread_mutex_lock");
	wp_synth_run(synth, holder, 1, at(56), at(60), "work@tour.c:31;update@tour.c:15");
	uint32_t unlock =
		wp_synth_stack(synth, "work@tour.c:31;update@tour.c:16;libc.so.6!pthread_mutex_unlock");
	wp_synth_wake(synth, at(60), holder, main)->stack = unlock;
	wp_synth_exit(synth, holder, at(60));
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("usage: tour FILE\n", stderr);
		return 2;
	}
	g_autoptr(WpSynth) synth = wp_synth_new(4);
	wp_writer_property(wp_synth_writer(synth), WP_PROP_OTHER_PROGRAMS, "10000000 77 cron\n");
	uint32_t main = wp_synth_process(synth, 0, 0, "app --tour");
	wp_synth_run(synth, main, 0, 0, at(24), "main@tour.c:21;setup@tour.c:3");
	wp_synth_run(synth, main, 0, at(24), at(32),
	             "main@tour.c:21;setup@tour.c:4;libparse.so.1!parse;libc.so.6!memcpy");
	wp_synth_block(synth, main, at(32), WP_OFF_TIMER, 0,
	               "main@tour.c:22;nap@tour.c:7;libc.so.6!nanosleep");
	wp_synth_wake(synth, at(40), 0, main);
	uint32_t mark = wp_writer_string(wp_synth_writer(synth), "warm");
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_MARK, .time = at(40), .ref = mark});
	add_team(synth, main);
	wp_synth_run(synth, main, 0, at(60), at(64),
	             "main@tour.c:25;walk@tour.c:18;visit@tour.c:19;walk@tour.c:18;leaf@tour.c:20");
	wp_synth_exit(synth, main, at(64));
	wp_synth_save(synth, argv[1]);
	return 0;
}
