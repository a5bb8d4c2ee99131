/* Requests are served in batches, so that a new frame wakes nobody. */
#include "collector/pipeline/naming.h"

#include <pthread.h>

#include "collector/os/resources.h"

#define BATCH_INTERVAL_US 250000

struct wp_naming {
	struct wp_writer *writer;
	const struct wp_user *user;
	struct wp_stacks_options options;
	GThread *thread;

	GMutex lock;
	GCond finishing_set;
	GArray *requests;
	bool finishing;
};

/* Returns whether this is the last. */
static bool wait_for_batch(struct wp_naming *naming, GArray **batch)
{
	int64_t until = g_get_monotonic_time() + BATCH_INTERVAL_US;

	g_mutex_lock(&naming->lock);
	while (!naming->finishing && g_cond_wait_until(&naming->finishing_set, &naming->lock, until))
		continue;

	bool last = naming->finishing;

	*batch = naming->requests;
	naming->requests = wp_name_requests_new();
	g_mutex_unlock(&naming->lock);
	return last;
}

static gpointer run(gpointer data)
{
	struct wp_naming *naming = data;
	struct wp_names *names = wp_names_new(naming->writer, naming->user, &naming->options);
	GArray *batch;

	for (bool last = false; !last;) {
		last = wait_for_batch(naming, &batch);
		wp_names_serve(names, batch, last);
	}
	wp_names_finish(names);
	return NULL;
}

struct wp_naming *wp_naming_start(struct wp_writer *writer, const struct wp_user *user,
                                  const struct wp_stacks_options *options)
{
	struct wp_naming *naming = g_new0(struct wp_naming, 1);

	naming->writer = writer;
	naming->user = user;
	naming->options = *options;
	naming->requests = wp_name_requests_new();
	g_mutex_init(&naming->lock);
	g_cond_init(&naming->finishing_set);

	sigset_t before = wp_block_signals();
	naming->thread = g_thread_new("naming", run, naming);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return naming;
}

void wp_naming_finish(struct wp_naming *naming)
{
	g_mutex_lock(&naming->lock);
	naming->finishing = true;
	g_cond_signal(&naming->finishing_set);
	g_mutex_unlock(&naming->lock);
	g_thread_join(naming->thread);

	g_array_unref(naming->requests);
	g_mutex_clear(&naming->lock);
	g_cond_clear(&naming->finishing_set);
	g_free(naming);
}

void wp_naming_request(struct wp_naming *naming, struct wp_name_request request)
{
	wp_module_ref(request.module);
	g_mutex_lock(&naming->lock);
	g_array_append_val(naming->requests, request);
	g_mutex_unlock(&naming->lock);
}
