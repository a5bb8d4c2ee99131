#include "symbols/elf/space.h"

struct wp_space {
	GArray *regions; /* sorted, disjoint; each holds a reference to its module */
	/* The first module of anonymous code that this process mapped, which stands for all. */
	struct wp_code_module *jit;
};

static struct wp_region *region_at(const struct wp_space *space, guint index)
{
	return &g_array_index(space->regions, struct wp_region, index);
}

static void clear_region(gpointer region)
{
	wp_module_unref(((struct wp_region *)region)->module);
}

struct wp_space *wp_space_new(void)
{
	struct wp_space *space = g_new0(struct wp_space, 1);

	space->regions = g_array_sized_new(FALSE, FALSE, sizeof(struct wp_region), 8);
	g_array_set_clear_func(space->regions, clear_region);
	return space;
}

struct wp_space *wp_space_copy(const struct wp_space *space)
{
	struct wp_space *copy = wp_space_new();

	g_array_append_vals(copy->regions, space->regions->data, space->regions->len);
	for (guint i = 0; i < copy->regions->len; i++)
		wp_module_ref(region_at(copy, i)->module);
	return copy;
}

void wp_space_free(struct wp_space *space)
{
	if (!space)
		return;
	g_array_unref(space->regions);
	wp_module_unref(space->jit);
	g_free(space);
}

static guint first_ending_after(const struct wp_space *space, uint64_t address)
{
	guint low = 0;
	guint high = space->regions->len;

	while (low < high) {
		guint middle = (low + high) / 2;

		if (region_at(space, middle)->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Makes `address` a boundary between regions, and returns the index of the first one after it. */
static guint split_at(struct wp_space *space, uint64_t address)
{
	guint index = first_ending_after(space, address);

	if (index == space->regions->len || region_at(space, index)->start >= address)
		return index;

	struct wp_region upper = *region_at(space, index);

	region_at(space, index)->end = upper.start = address;
	wp_module_ref(upper.module);
	g_array_insert_val(space->regions, index + 1, upper);
	return index + 1;
}

bool wp_space_map(struct wp_space *space, const struct wp_mapping *mapping,
                  struct wp_code_module *module)
{
	struct wp_region region = {mapping->start, mapping->start + mapping->size,
	                           wp_module_bias(module, mapping), module};
	bool replaced = false;

	if (region.end <= region.start) {
		wp_module_unref(module);
		return false;
	}
	if (module->kind == WP_ORIGIN_JIT) {
		if (space->jit)
			wp_module_unref(module);
		else
			space->jit = module;
		region.module = wp_module_ref(space->jit);
	}

	guint first = split_at(space, region.start);
	guint last = split_at(space, region.end);

	for (guint i = first; i < last; i++)
		replaced |= region_at(space, i)->module != region.module ||
		            region_at(space, i)->bias != region.bias;
	g_array_remove_range(space->regions, first, last - first);
	g_array_insert_val(space->regions, first, region);
	return replaced;
}

const struct wp_region *wp_space_find(const struct wp_space *space, uint64_t address)
{
	guint index = first_ending_after(space, address);

	if (index == space->regions->len || region_at(space, index)->start > address)
		return NULL;
	return region_at(space, index);
}

/* A module's data lies above its code, with no other module's code between them. */
const struct wp_region *wp_space_find_data(const struct wp_space *space, uint64_t address)
{
	for (guint i = first_ending_after(space, address); i-- > 0;) {
		const struct wp_region *region = region_at(space, i);

		if (region->module->kind == WP_ORIGIN_FILE)
			return wp_module_has_data_at(region->module, address - region->bias) ? region : NULL;
	}
	return NULL;
}
