#include "views/json/targets.h"

#include "views/format/command_line.h"

static json_t *target_json(const struct wp_builds *builds, const struct wp_target_slack *row)
{
	const struct wp_target *target = &builds->targets.at[row->target];
	g_auto(GStrv) arguments = wp_command_arguments(builds->run, wp_target_command(builds, target));

	return json_pack(
		"{s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b}", "name", wp_json_text(target->name),
		"arguments", wp_json_texts(arguments), "pid",
		(json_int_t)builds->run->threads[wp_target_main_job(builds, target)->thread].pid,
		"start_ns", (json_int_t)target->start, "end_ns", (json_int_t)target->end, "time_ns",
		(json_int_t)row->ns, "earliest_ns", (json_int_t)row->earliest, "slack_ns",
		(json_int_t)row->slack_ns, "queued_ns", (json_int_t)row->queued_ns, "on_chain",
		row->on_chain);
}

static void put_list(struct wp_json *json, const char *key, const struct wp_builds *builds,
                     const struct wp_target_slacks *rows)
{
	wp_json_begin_array(json, key);
	WP_EACH (row, *rows)
		wp_json_append(json, target_json(builds, row));
	wp_json_end_array(json);
}

void wp_targets_put_json(struct wp_json *json, const struct wp_slack *slack)
{
	wp_json_put_all(
		json,
		json_pack("{s:I, s:I, s:I, s:o, s:I, s:I}", "build_ns", (json_int_t)slack->build_ns,
	              "work_ns", (json_int_t)slack->work_ns, "chain_ns", (json_int_t)slack->chain_ns,
	              "slots",
	              slack->slots == WP_UNLIMITED_SLOTS ? json_null() : json_integer(slack->slots),
	              "slots_needed", (json_int_t)slack->slots_needed, "guessed_targets",
	              (json_int_t)(slack->targets.n - slack->declared)));
	put_list(json, "chain", slack->builds, &slack->chain);
	put_list(json, "targets", slack->builds, &slack->targets);
}
