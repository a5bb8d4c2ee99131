#include "views/text/scale_plot.h"

#include <math.h>
#include <string.h>

#include "views/content/scale_axes.h"

#define MAX_ROWS 17
#define MAX_COLUMNS 56
#define MIN_COLUMNS 16
#define MARGIN 14 /* for the labels at the left, and the last one below */

/* A later mark covers an earlier one. */
enum mark {
	BLANK,
	IDEAL,
	RANGE,
	EXTRAPOLATED,
	FORECAST,
	MEASURED,
	MARK_COUNT
};

static const struct {
	const char *utf8, *ascii, *meaning;
	enum wp_style style;
} marks[MARK_COUNT] = {
	[BLANK] = {" ", " ", NULL, WP_PLAIN},
	[IDEAL] = {"·", ".", "ideal", WP_DIM},
	[RANGE] = {"┊", ":", "range", WP_DIM},
	[EXTRAPOLATED] = {"○", "o", "extrapolated", WP_ACCENT},
	[FORECAST] = {"+", "+", "forecast", WP_WARNING},
	[MEASURED] = {"●", "*", "measured", WP_ACCENT},
};

struct plot {
	struct wp_scale_axes axes;
	int rows, columns, rows_per_doubling;
	uint8_t cells[MAX_ROWS][MAX_COLUMNS]; /* row 0 is the lowest */
	char labels[MAX_COLUMNS + MARGIN];
	bool used[MARK_COUNT];
};

static int column_of(const struct plot *plot, double threads)
{
	return (int)lround(wp_scale_axes_x(&plot->axes, threads) * (plot->columns - 1));
}

static int row_of(const struct plot *plot, double speedup)
{
	return (int)lround(wp_scale_axes_y(&plot->axes, speedup) * (plot->rows - 1));
}

static void put(struct plot *plot, int row, int column, enum mark mark)
{
	plot->cells[row][column] = MAX(plot->cells[row][column], mark);
}

static void put_count(struct plot *plot, uint32_t threads, struct wp_estimate speedup,
                      enum mark mark)
{
	int column = column_of(plot, threads);
	g_autofree char *label =
		g_strdup_printf("%*s%u", column - (int)strlen(plot->labels), "", threads);

	for (int row = row_of(plot, speedup.low); row <= row_of(plot, speedup.high); row++)
		put(plot, row, column, RANGE);
	put(plot, row_of(plot, speedup.value), column, mark);
	if (!*plot->labels || column > (int)strlen(plot->labels))
		g_strlcat(plot->labels, label, sizeof(plot->labels));
}

static void draw(struct plot *plot, const struct wp_scale_view *view)
{
	const struct wp_scale_axes *axes = &plot->axes;

	for (int row = 0; row < plot->rows; row++) {
		double doublings = axes->low_speedup + (double)row *
		                                           (axes->high_speedup - axes->low_speedup) /
		                                           (plot->rows - 1);

		if (doublings >= 0 && doublings <= axes->high_threads - axes->low_threads)
			put(plot, row, column_of(plot, exp2(axes->low_threads + doublings)), IDEAL);
	}
	WP_EACH (count, view->counts) {
		put_count(plot, count->threads, count->speedup, count->point ? MEASURED : EXTRAPOLATED);
		if (count->forecast.value > 0)
			put(plot, row_of(plot, count->forecast_speedup.value), column_of(plot, count->threads),
			    FORECAST);
	}
}

static void print_mark(const struct wp_term *term, enum mark mark)
{
	wp_term_print(term, marks[mark].style, "%s",
	              wp_term_glyph(term, marks[mark].utf8, marks[mark].ascii));
}

static void print_row(const struct wp_term *term, struct plot *plot, int row)
{
	int end = plot->columns;

	if (plot->rows_per_doubling && row % plot->rows_per_doubling == 0)
		wp_term_print(term, WP_PLAIN, "%6.4gx ",
		              ldexp(1, plot->axes.low_speedup + row / plot->rows_per_doubling));
	else
		wp_term_print(term, WP_PLAIN, "%8s", "");
	wp_term_print(term, WP_DIM, "%s", wp_term_glyph(term, "│", "|"));
	while (end > 0 && !plot->cells[row][end - 1])
		end--;
	for (int column = 0; column < end; column++) {
		print_mark(term, plot->cells[row][column]);
		plot->used[plot->cells[row][column]] = true;
	}
	wp_term_print(term, WP_PLAIN, "\n");
}

void wp_scale_plot_print(const struct wp_term *term, const struct wp_scale_view *view)
{
	struct plot plot = {.axes = wp_scale_axes_of(view)};
	int doublings = plot.axes.high_speedup - plot.axes.low_speedup;

	plot.rows_per_doubling = MIN((MAX_ROWS - 1) / doublings, 3);
	plot.rows = plot.rows_per_doubling ? doublings * plot.rows_per_doubling + 1 : MAX_ROWS;
	plot.columns =
		term->width ? CLAMP(term->width - MARGIN, MIN_COLUMNS, MAX_COLUMNS) : MAX_COLUMNS;
	draw(&plot, view);
	wp_term_print(term, WP_BOLD, "\nSpeed-up by threads\n");
	for (int row = plot.rows; row-- > 0;)
		print_row(term, &plot, row);
	wp_term_print(term, WP_PLAIN, "%9s%s\n", "", plot.labels);
	wp_term_print(term, WP_PLAIN, "%7s", "");
	for (enum mark mark = MARK_COUNT - 1; mark > BLANK; mark--)
		if (plot.used[mark]) {
			wp_term_print(term, WP_PLAIN, "  ");
			print_mark(term, mark);
			wp_term_print(term, WP_DIM, " %s", marks[mark].meaning);
		}
	wp_term_print(term, WP_PLAIN, "\n");
}
