#include "symbols/elf/ranges.h"

#define MAX_NESTED 16

GArray *wp_ranges_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct wp_range));
}

void wp_ranges_add(GArray *ranges, uint64_t start, uint64_t end, const void *item)
{
	struct wp_range range = {start, end, item};

	g_array_append_val(ranges, range);
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
	const struct wp_range *left = a;
	const struct wp_range *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

void wp_ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, compare_starts);
}

const struct wp_range *wp_ranges_find(const GArray *ranges, uint64_t address)
{
	const struct wp_range *all = (const struct wp_range *)ranges->data;
	guint low = 0;
	guint high = ranges->len;

	while (low < high) {
		guint middle = (low + high) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (guint i = low; i-- > 0 && low - i <= MAX_NESTED;)
		if (address < all[i].end)
			return &all[i];
	return NULL;
}
