#include "views/json/inferences.h"

json_t *wp_path_inferences_json(const struct wp_path *path)
{
	json_t *list = json_array();
	for (enum wp_rule rule = WP_RULE_OBSERVED + 1; rule < WP_RULE_COUNT; rule++)
		if (path->rule_ns[rule])
			json_array_append_new(list, json_pack("{ss ss sI}", "rule", wp_rule_name(rule),
			                                      "assumption", wp_rule_assumption(rule), "path_ns",
			                                      (json_int_t)path->rule_ns[rule]));
	return list;
}

json_t *wp_reliances_json(const struct wp_reliances *reliances)
{
	json_t *list = json_array();
	WP_EACH (reliance, *reliances)
		json_array_append_new(list,
		                      json_pack("{ss ss sI sI sI sI}", "rule", wp_rule_name(reliance->rule),
		                                "assumption", wp_rule_assumption(reliance->rule), "uses",
		                                (json_int_t)reliance->uses, "waited_ns",
		                                (json_int_t)reliance->waited_ns, "predicted_low_ns",
		                                (json_int_t)reliance->low_ns, "predicted_high_ns",
		                                (json_int_t)reliance->high_ns));
	return list;
}
