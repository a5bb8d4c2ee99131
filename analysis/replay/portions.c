/* Notes where threads brought unequal work to a meeting, so that a scenario can even it out. */
#include "analysis/replay/builder.h"

/* A part under this share of the largest is no part: that thread sat out a serial section. */
#define IDLE_PART 0.02
/* Parts whose mean is this near the largest are even. */
#define EVEN 0.98

void wp_add_portion(struct wp_builder *builder, struct wp_portion portion)
{
	if (portion.start < builder->portions_end[portion.thread] || portion.start >= portion.end)
		return;
	builder->portions_end[portion.thread] = portion.end;
	uint32_t id = g_array_append_val(builder->graph->portions, portion)->len - 1;
	wp_mark(builder, portion.thread, portion.start,
	        (struct wp_step){.kind = WP_STEP_PORTION, .arg = id});
	wp_mark(builder, portion.thread, portion.end, (struct wp_step){.kind = WP_STEP_PORTION});
}

void wp_add_portions(struct wp_builder *builder, GArray *parts, uint32_t site)
{
	struct wp_portion *part = (struct wp_portion *)parts->data;
	uint32_t lengthy = 0;
	for (uint32_t i = 0; i < parts->len; i++) {
		part[i].start = MAX(part[i].start, builder->portions_end[part[i].thread]);
		lengthy += part[i].start < part[i].end;
	}
	if (lengthy < 2)
		return;

	/* `to_mean` holds each part's work until the mean is known. */
	double largest = 0, sum = 0, count = 0;
	for (uint32_t i = 0; i < parts->len; i++) {
		part[i].to_mean =
			(double)wp_work_between(&builder->run->threads[part[i].thread], part[i].start,
		                            part[i].end, &builder->cursors[part[i].thread]);
		largest = MAX(largest, part[i].to_mean);
	}
	for (uint32_t i = 0; i < parts->len; i++)
		if (part[i].to_mean > IDLE_PART * largest) {
			sum += part[i].to_mean;
			count++;
		}
	if (count < 2 || sum / count > EVEN * largest)
		return;
	for (uint32_t i = 0; i < parts->len; i++)
		if (part[i].to_mean > IDLE_PART * largest) {
			part[i].to_mean = sum / count / part[i].to_mean;
			part[i].site = site;
			wp_add_portion(builder, part[i]);
		}
}
