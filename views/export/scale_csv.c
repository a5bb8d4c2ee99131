#include "views/export/scale_csv.h"

#include <math.h>

#define SECOND 1e9

/* NAN leaves the field empty. */
static void put(FILE *out, double value)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	fprintf(out, ",%s", isfinite(value) ? g_ascii_formatd(text, sizeof(text), "%.6f", value) : "");
}

static void put_estimate(FILE *out, struct wp_estimate estimate, double unit)
{
	put(out, estimate.value / unit);
	put(out, estimate.low / unit);
	put(out, estimate.high / unit);
}

static void put_count(FILE *out, const struct wp_scale_count *count)
{
	const struct wp_study_point *point = count->point;

	fprintf(out, "%u,%u", count->threads, point ? point->runs->len : 0);
	put_estimate(out, count->wall, SECOND);
	put_estimate(out, count->speedup, 1);
	put_estimate(out, count->efficiency, 1);
	put(out, point ? point->figures->total.cpu_total / SECOND : NAN);
	put(out, count->forecast.value > 0 ? count->forecast.value / SECOND : NAN);
	put(out, point ? (point->wall.value - point->ideal) / SECOND : NAN);
	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++)
		put(out, point ? point->lost->total.spent[part] / SECOND : NAN);
	fputc('\n', out);
}

void wp_scale_write_csv(FILE *out, const struct wp_scale_view *view)
{
	fputs("threads,runs,wall_s,wall_low_s,wall_high_s,speedup,speedup_low,speedup_high,efficiency,"
	      "efficiency_low,efficiency_high,cpu_s,predicted_s,lost_s",
	      out);
	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++)
		fprintf(out, ",lost_%s_s", wp_lost_name(part));
	fputc('\n', out);
	WP_EACH (count, view->counts)
		put_count(out, count);
}
