/* The run is cut into equal bins, each described by its parallelism and by the share of wall weight
 * that each heavy function has in it. The two neighbours whose merging adds the least variance are
 * merged, again and again (Ward's method), until the list fits and each boundary left is a clear
 * change. */
#include "analysis/summary/phases.h"

#include <math.h>

#include "analysis/model/places.h"
#include "analysis/profile/profile.h"

#define BINS 1000
#define COLUMNS 64 /* the heaviest functions, and column 0 for all others */
/* The variance, as a share of the run, that a boundary must explain. A stretch with a function of
 * its own gets there at 1% of the run. */
#define CLEAR_CHANGE 0.01
/* Functions that take turns at one level are less of a change than a new level. */
#define FUNCTION_WEIGHT 0.5
/* Below one thread, a difference is mostly time that other programs took. */
#define LOWEST_LEVEL 0.75

struct bin {
	uint64_t start, end;
	double work;
	double wall[COLUMNS];
	double merge_cost; /* with the next bin */
	uint32_t next;
};

struct binning {
	const struct wp_run *run;
	struct wp_phases *phases;
	struct bin *bins;
	uint32_t n_bins;
	uint64_t width;
	uint8_t *column; /* by function */
	uint32_t functions[COLUMNS];
};

static double overlap(const struct bin *bin, uint64_t start, uint64_t end)
{
	return (double)(MIN(end, bin->end) - MAX(start, bin->start));
}

static void add_level(uint64_t start, uint64_t end, uint32_t level, void *context)
{
	struct binning *b = context;
	struct wp_phases *phases = b->phases;
	phases->level_ns[level] += end - start;
	phases->n_levels = MAX(phases->n_levels, level + 1);
	phases->work_ns += (end - start) * level;
	for (uint64_t i = start / b->width; i < b->n_bins && b->bins[i].start < end; i++)
		b->bins[i].work += level * overlap(&b->bins[i], start, end);
}

static void add_cost(uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct binning *b = context;
	if (!thread || cost->wall <= 0)
		return;
	uint8_t column = b->column[wp_owner_function(b->run, stack)];
	uint64_t start = span->start, end = wp_span_end(span);
	double density = cost->wall / (double)(end - start);
	for (uint64_t i = start / b->width; i < b->n_bins && b->bins[i].start < end; i++)
		b->bins[i].wall[column] += density * overlap(&b->bins[i], start, end);
}

static void choose_columns(struct binning *b, const struct wp_path *path)
{
	g_autoptr(WpProfile) profile = wp_profile_new(b->run, path, NULL);
	for (uint8_t column = 1; column < COLUMNS; column++) {
		double most = 0;
		for (uint32_t f = 1; f < b->run->calls.n_functions; f++)
			if (!b->column[f] && profile->functions[f].own.wall > most) {
				most = profile->functions[f].own.wall;
				b->functions[column] = f;
			}
		if (most == 0)
			break;
		b->column[b->functions[column]] = column;
	}
}

static void price_merge(struct binning *b, struct bin *left)
{
	left->merge_cost = INFINITY;
	if (left->next == b->n_bins)
		return;
	const struct bin *right = &b->bins[left->next];
	double m = (double)(left->end - left->start), n = (double)(right->end - right->start);
	/* On a logarithmic scale, one thread against two counts as much as 64 against 128. */
	double distance =
		pow(log2(MAX(left->work / m, LOWEST_LEVEL) / MAX(right->work / n, LOWEST_LEVEL)), 2);
	for (int column = 0; column < COLUMNS; column++) {
		double difference = left->wall[column] / m - right->wall[column] / n;
		distance += FUNCTION_WEIGHT * difference * difference;
	}
	left->merge_cost = distance * m * n / (m + n) / (double)b->run->wall;
}

static void merge_bins(struct binning *b)
{
	for (uint32_t i = 0; i < b->n_bins; i++)
		price_merge(b, &b->bins[i]);
	/* Once the list has had to lose a clear change, its like go too: an alternation is shown
	 * whole, or as one phase. */
	double enough = CLEAR_CHANGE;
	for (uint32_t left = b->n_bins; left > 1; left--) {
		struct bin *best = b->bins, *before = NULL;
		for (struct bin *bin = b->bins; bin->next < b->n_bins; bin = &b->bins[bin->next])
			if (b->bins[bin->next].merge_cost < best->merge_cost) {
				best = &b->bins[bin->next];
				before = bin;
			}
		if (best->merge_cost >= enough) {
			if (left <= WP_MAX_PHASES)
				break;
			enough = 2 * best->merge_cost;
		}
		const struct bin *gone = &b->bins[best->next];
		best->end = gone->end;
		best->work += gone->work;
		best->next = gone->next;
		for (int column = 0; column < COLUMNS; column++)
			best->wall[column] += gone->wall[column];
		price_merge(b, best);
		if (before)
			price_merge(b, before);
	}
}

static struct wp_phase describe(const struct binning *b, const struct bin *bin)
{
	int top = 1;
	for (int column = 2; column < COLUMNS; column++)
		if (bin->wall[column] > bin->wall[top])
			top = column;
	double length = (double)(bin->end - bin->start);
	return (struct wp_phase){
		.start = bin->start,
		.end = bin->end,
		.parallelism = bin->work / length,
		.function = bin->wall[top] > 0 ? b->functions[top] : 0,
		.share = MIN(bin->wall[top] / length, 1),
	};
}

struct wp_phases *wp_phases_new(const struct wp_run *run, const struct wp_path *path)
{
	struct wp_phases *phases = g_new0(struct wp_phases, 1);
	phases->level_ns = g_new0(uint64_t, run->n_threads + 2);
	phases->n_levels = 2;
	if (run->wall == 0)
		return phases;

	uint64_t width = (run->wall + BINS - 1) / BINS;
	g_autofree struct bin *bins = g_new0(struct bin, BINS);
	g_autofree uint8_t *column = g_new0(uint8_t, run->calls.n_functions);
	struct binning b = {
		.run = run, .phases = phases, .bins = bins, .width = width, .column = column};
	for (uint64_t at = 0; at < run->wall; at += width, b.n_bins++)
		bins[b.n_bins] =
			(struct bin){.start = at, .end = MIN(at + width, run->wall), .next = b.n_bins + 1};

	choose_columns(&b, path);
	wp_levels_visit(run, 0, run->wall, add_level, &b);
	wp_costs_visit(run, path, NULL, add_cost, &b);
	phases->serial_ns = phases->level_ns[0] + phases->level_ns[1];
	merge_bins(&b);
	for (uint32_t i = 0; i < b.n_bins; i = bins[i].next)
		phases->phases[phases->n_phases++] = describe(&b, &bins[i]);
	return phases;
}

void wp_phases_free(struct wp_phases *phases)
{
	if (phases)
		g_free(phases->level_ns);
	g_free(phases);
}
