/* Coordinates are whole numbers, so that no locale changes how they are written. */
#include "views/export/scale_charts.h"

#include <math.h>

#include "views/content/scale_axes.h"
#include "views/format/term.h"

#define WIDTH 520
#define HEIGHT 340
#define LEFT 52
#define RIGHT (WIDTH - 20)
#define TOP 14
#define BOTTOM (HEIGHT - 46)
#define LABEL_GAP 26 /* the least room between two labels of the x axis */
#define WIDEST_BAR 64

static int x_of(double fraction)
{
	return LEFT + (int)lround(fraction * (RIGHT - LEFT));
}

static int y_of(double fraction)
{
	return BOTTOM - (int)lround(fraction * (BOTTOM - TOP));
}

static void begin_chart(FILE *out, const char *description)
{
	fprintf(out,
	        "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">"
	        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">threads</text>\n",
	        WIDTH, HEIGHT, description, x_of(0.5), HEIGHT - 6);
}

static void put_grid_line(FILE *out, int y, double value, const char *unit)
{
	fprintf(out,
	        "<path class=\"grid\" d=\"M%d %dH%d\"/>"
	        "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%.4g%s</text>\n",
	        LEFT, y, RIGHT, LEFT - 10, y + 4, value, unit);
}

/* `*free_from` is where the next label may stand. */
static void put_count_label(FILE *out, int x, uint32_t threads, int *free_from)
{
	if (x < *free_from)
		return;
	fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%u</text>\n", x, BOTTOM + 20,
	        threads);
	*free_from = x + LABEL_GAP;
}

static void put_legend(FILE *out, const char *class, const char *meaning)
{
	fprintf(out, "<span><i class=\"%s\"></i>%s</span>\n", class, meaning);
}

struct curve {
	FILE *out;
	struct wp_scale_axes axes;
	const char *class;
	int x, y; /* of the last point; an `x` of 0 before the first */
};

static void put_point(struct curve *curve, uint32_t threads, struct wp_estimate speedup)
{
	const struct wp_scale_axes *axes = &curve->axes;
	int x = x_of(wp_scale_axes_x(axes, threads)), y = y_of(wp_scale_axes_y(axes, speedup.value));

	fprintf(curve->out,
	        "<g class=\"%s\"><title>%s at %u: %.2fx (%.2f to %.2f)</title>"
	        "<path d=\"M%d %dL%d %d\"/><path class=\"range\" d=\"M%d %dh8m-4 0V%dm-4 0h8\"/>"
	        "<circle cx=\"%d\" cy=\"%d\" r=\"4\"/></g>\n",
	        curve->class, curve->class, threads, speedup.value, speedup.low, speedup.high,
	        curve->x ?: x, curve->x ? curve->y : y, x, y, x - 4,
	        y_of(wp_scale_axes_y(axes, speedup.low)), y_of(wp_scale_axes_y(axes, speedup.high)), x,
	        y);
	curve->x = x;
	curve->y = y;
}

static void put_forecasts(struct curve curve, const struct wp_scale_view *view)
{
	curve.class = "forecast";
	WP_EACH (count, view->counts)
		if (count->forecast.value > 0)
			put_point(&curve, count->threads, count->forecast_speedup);
		else if (count->threads == view->forecasts->source)
			put_point(&curve, count->threads, count->speedup);
}

void wp_scale_write_speedup_chart(FILE *out, const struct wp_scale_view *view)
{
	struct curve curve = {out, wp_scale_axes_of(view), .class = "measured"};
	const struct wp_scale_axes *axes = &curve.axes;
	double ideal = exp2(fmin(axes->high_threads - axes->low_threads, axes->high_speedup));
	int free_from = 0;

	begin_chart(out, "Speed-up by threads");
	for (int power = axes->low_speedup; power <= axes->high_speedup; power++)
		put_grid_line(out, y_of(wp_scale_axes_y(axes, ldexp(1, power))), ldexp(1, power), "x");
	fprintf(out, "<g class=\"ideal\"><path d=\"M%d %dL%d %d\"/></g>\n", LEFT,
	        y_of(wp_scale_axes_y(axes, 1)),
	        x_of(wp_scale_axes_x(axes, view->counts.at->threads * ideal)),
	        y_of(wp_scale_axes_y(axes, ideal)));
	put_forecasts(curve, view);
	WP_EACH (count, view->counts) {
		curve.class = count->point ? "measured" : "extrapolated";
		put_point(&curve, count->threads, count->speedup);
		put_count_label(out, curve.x, count->threads, &free_from);
	}
	fputs("</svg><p class=\"legend\">\n", out);
	put_legend(out, "measured", "measured");
	if (view->forecasts->source)
		put_legend(out, "forecast", "one-run forecast");
	if (view->forecasts->beyond.n)
		put_legend(out, "extrapolated", "extrapolated");
	put_legend(out, "ideal", "ideal");
	fputs("</p>\n", out);
}

/* A part that gained time has no segment, and shortens that of the ideal time. */
static void put_bar(FILE *out, const struct wp_study_point *point, int x, int width)
{
	double lost = 0, top = 1;

	for (int part = 0; part < WP_SPENT_COUNT; part++)
		lost += fmax(point->lost->total.spent[part], 0);
	for (int part = 0; part <= WP_SPENT_COUNT; part++) {
		bool is_loss = part < WP_SPENT_COUNT;
		double ns = is_loss ? point->lost->total.spent[part] : point->wall.value - lost;
		double bottom = top - ns / fmax(point->wall.value, lost);

		if (ns <= 0)
			continue;
		fprintf(out,
		        "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">"
		        "<title>%s at %u: %s</title></rect>\n",
		        is_loss ? wp_lost_name(part) : "kept", x - width / 2, y_of(top), width,
		        y_of(bottom) - y_of(top), is_loss ? wp_lost_title(part) : "not lost",
		        point->threads, wp_duration(ns).text);
		top = bottom;
	}
}

void wp_scale_write_loss_chart(FILE *out, const struct wp_scale_view *view)
{
	const struct wp_study *study = view->study;
	int count = (int)study->points.n, free_from = 0;

	begin_chart(out, "Shares of the wall time, by threads");
	for (int percent = 0; percent <= 100; percent += 25)
		put_grid_line(out, y_of(percent / 100.0), percent, "%");
	for (int i = 0; i < count; i++) {
		int x = x_of((i + 0.5) / count);

		put_bar(out, &study->points.at[i], x,
		        CLAMP((RIGHT - LEFT) * 3 / (4 * count), 1, WIDEST_BAR));
		put_count_label(out, x, study->points.at[i].threads, &free_from);
	}
	fputs("</svg><p class=\"legend\">\n", out);
	for (int part = 0; part < WP_SPENT_COUNT; part++)
		if (wp_scale_part_is_shown(view, part))
			put_legend(out, wp_lost_name(part), wp_lost_title(part));
	put_legend(out, "kept", "not lost");
	fputs("</p>\n", out);
}
