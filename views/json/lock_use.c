#include "views/json/lock_use.h"

#include "views/content/names.h"
#include "views/format/costs.h"

static json_t *holder_json(const struct wp_run *run, const struct wp_lock_holder *holder)
{
	json_t *object = wp_json_function(&run->calls.functions[holder->function]);
	json_object_set_new(object, "held_ns", json_integer((json_int_t)holder->ns));
	return object;
}

static json_t *pair_json(const struct wp_run *run, const struct wp_lock_pair *pair)
{
	g_autofree char *waiter = wp_thread_title(run, pair->waiter);
	g_autofree char *releaser = wp_thread_title(run, pair->releaser);
	return json_pack("{so sI so sI sI sI}", "waiter", wp_json_text(waiter), "waiter_tid",
	                 (json_int_t)run->threads[pair->waiter].tid, "releaser", wp_json_text(releaser),
	                 "releaser_tid", (json_int_t)run->threads[pair->releaser].tid, "wait_ns",
	                 (json_int_t)pair->wait_ns, "waits", (json_int_t)pair->waits);
}

void wp_lock_uses_add_json(json_t *list, const struct wp_run *run, const struct wp_lock_uses *uses,
                           size_t limit)
{
	for (size_t lock = 0; lock < uses->n; lock++) {
		const struct wp_lock_use *use = &uses->at[lock];
		json_t *holders = json_array(), *pairs = json_array();
		for (size_t i = 0; i < MIN(use->holders.n, limit); i++)
			json_array_append_new(holders, holder_json(run, &use->holders.at[i]));
		for (size_t i = 0; i < MIN(use->pairs.n, limit); i++)
			json_array_append_new(pairs, pair_json(run, &use->pairs.at[i]));
		json_object_update_new(json_array_get(list, lock),
		                       json_pack("{sI so so}", "held_ns", (json_int_t)use->held_ns,
		                                 "holders", holders, "pairs", pairs));
	}
}
