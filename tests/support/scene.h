/* Short ways to describe a few threads, for the tests of inference rules. Times are milliseconds.
 * Thread `n` runs on CPU `n` - 1. Start with wp_forecast_threads(), and end with wp_forecast_of().
 */
#pragma once

#include "analysis/infer/infer.h"
#include "tests/support/forecast.h"
#include "tests/support/near.h"

#define WP_COND_WAIT ";libc.so.6!pthread_cond_wait"
#define WP_SLEEP ";libc.so.6!nanosleep"
#define WP_LOCK ";libc.so.6!pthread_mutex_lock"

/* Where one function ends and the next begins is only known to the sampling period. */
#define assert_within_percent(value, expected, percent) \
	assert_near(value, expected, (expected) * (percent) / 100.0)

static inline uint64_t wp_ns(double ms)
{
	return (uint64_t)(ms * (double)MS + 0.5);
}

void wp_scene_work(struct wp_synth *synth, uint32_t thread, double from, double to,
                   const char *stack);
/* A wait on futex `object`, which may be 0, that `waker` ends. Returns the wake-up. */
struct wp_event *wp_scene_wait(struct wp_synth *synth, uint32_t thread, double from, double to,
                               uint32_t waker, uint32_t object, const char *stack);
void wp_scene_sleep(struct wp_synth *synth, uint32_t thread, double from, double to,
                    const char *stack);
/* With `killed`, the thread did not choose to exit. */
void wp_scene_exit(struct wp_synth *synth, uint32_t thread, double time, bool killed);

/* How many edges, sections and waits of the run's model `rule` made. */
size_t wp_rule_uses(const struct wp_forecast *forecast, enum wp_rule rule);
/* Whether `what-if --explain` lists `rule` for the scenario so far. */
bool wp_explains_by(const struct wp_forecast *forecast, enum wp_rule rule);
/* The function's time on the critical path, callees included, in ms. */
double wp_path_ms(const struct wp_forecast *forecast, const char *function);
