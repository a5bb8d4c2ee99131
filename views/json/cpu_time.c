#include "views/json/cpu_time.h"

json_t *wp_cpu_time_json(const struct wp_cpu_time *time)
{
	json_t *object = json_pack("{so si}", "total_ns", wp_json_ns(time->cpus * time->wall),
	                           "workers", (int)time->workers);

	for (enum wp_cpu_use use = 0; use < WP_USE_COUNT; use++) {
		g_autofree char *key = g_strconcat(wp_cpu_use_name(use), "_ns", NULL);

		json_object_set_new(object, key, wp_json_ns(time->ns[use]));
	}
	return object;
}

json_t *wp_efficiencies_json(const struct wp_efficiencies *efficiencies)
{
	return json_pack("{so so so so}", "parallel", wp_json_real(efficiencies->parallel),
	                 "load_balance", wp_json_real(efficiencies->load_balance), "serialisation",
	                 wp_json_real(efficiencies->serialisation), "transfer",
	                 wp_json_real(efficiencies->transfer));
}
