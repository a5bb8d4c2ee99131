#include "cli/progress.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "views/format/term.h"

#define PATIENCE_US G_USEC_PER_SEC
#define TICK_US (G_USEC_PER_SEC / 5)
#define BAR_COLUMNS 20
#define WIPE "\033[K"

static struct {
	GThread *ticker;
	int64_t began_us; /* of the first activity */
	GMutex lock;      /* for the rest */
	GCond ended;
	const char *activity; /* NULL between wp_progress_end() and the next */
	double done;          /* or negative */
	bool shown;
} line;

static char *describe(const struct wp_term *term)
{
	int seconds = (int)((g_get_monotonic_time() - line.began_us) / G_USEC_PER_SEC);
	if (line.done < 0)
		return g_strdup_printf("%3d s  %s", seconds, line.activity);
	return g_strdup_printf("%3d s  %s %3.0f%% [%s]", seconds, line.activity, 100 * line.done,
	                       wp_bar(term, line.done, BAR_COLUMNS).text);
}

static void draw(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	if (foreground > 0 && foreground != getpgrp())
		return;
	struct wp_term term = wp_term_for(stderr);
	g_autofree char *text = describe(&term), *fitted = wp_term_fit(&term, text, term.width - 1);
	fprintf(stderr, "\r%s" WIPE, fitted);
	line.shown = true;
}

static void *tick(void *unused G_GNUC_UNUSED)
{
	g_mutex_lock(&line.lock);
	while (line.activity) {
		int64_t now = g_get_monotonic_time();
		int64_t due = MAX(now + TICK_US, line.began_us + PATIENCE_US);
		if (!g_cond_wait_until(&line.ended, &line.lock, due) && line.activity)
			draw();
	}
	g_mutex_unlock(&line.lock);
	return NULL;
}

/* Signals stay with the threads that expect them. */
static void start_ticker(void)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	line.began_us = line.began_us ?: g_get_monotonic_time();
	line.ticker = g_thread_try_new("progress", tick, NULL, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void wp_progress_share(const char *activity, double done)
{
	g_mutex_lock(&line.lock);
	bool first = !line.activity, changed = g_strcmp0(activity, line.activity) != 0;
	line.activity = activity;
	line.done = done;
	if (changed && line.shown)
		draw();
	g_mutex_unlock(&line.lock);
	if (first && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
		start_ticker();
}

void wp_progress(const char *activity)
{
	wp_progress_share(activity, -1);
}

void wp_progress_end(void)
{
	g_mutex_lock(&line.lock);
	line.activity = NULL;
	g_cond_signal(&line.ended);
	g_mutex_unlock(&line.lock);
	if (line.ticker)
		g_thread_join(g_steal_pointer(&line.ticker));
	if (line.shown)
		fputs("\r" WIPE, stderr);
	line.shown = false;
}

static bool is_file(FILE *stream)
{
	struct stat status;
	return fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
}

void wp_progress_yield_to(FILE *out)
{
	if (is_file(out))
		wp_progress("Writing");
	else
		wp_progress_end();
}

void wp_progress_reading(const char *activity, const char *path)
{
	if (!g_str_equal(path, "-") || is_file(stdin))
		wp_progress(activity);
}
