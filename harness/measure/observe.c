#include "measure/observe.h"

#include "base/process.h"
#include "driver/timer.h"
#include "driver/tools.h"
#include "judge/steering.h"
#include "measure/calibration.h"

static const double MOSTLY = 0.5;

/* Less than this may be only the warps that straddle a boundary between two textures. */
static const double OFTEN_DIVERGENT = 0.25;

/* A longer kernel hardly notices the last few misses of the L2 cache. */
static const double CACHE_BOUND_US = 200;

static void add_up_sizes(const struct plan *plan, struct outcome *outcome)
{
    LIST_EACH (buffer, &plan->buffers)
        outcome->footprint_bytes += buffer->bytes;
    LIST_EACH (texture, &plan->textures) {
        outcome->texture_bytes += format_bytes(&texture->format);
        if (texture->format.memory == MEMORY_ARRAY)
            outcome->footprint_bytes += format_bytes(&texture->format);
    }
}

/* Far less data is all there after one run, and far more never is. */
static bool nearly_fills_cache(const struct outcome *outcome, const struct gpu *gpu)
{
    size_t l2_bytes = gpu_info(gpu)->l2_bytes;
    return outcome->footprint_bytes > l2_bytes / 4 && outcome->footprint_bytes <= 2 * l2_bytes;
}

static bool run_baseline(struct measurement *measurement, const struct build *build,
                         struct gpu *gpu, struct error *err)
{
    struct device_case *device = &measurement->device;
    measurement_announce(measurement, STEP_DATA);
    if (!resources_create(device->arena, gpu, device->workload, false, &device->resources, err))
        return false;
    add_up_sizes(measurement->request->plan, measurement->outcome);
    measurement_announce(measurement, STEP_BASELINE);
    const struct runner *runner = runner_load_baseline(device, build, err);
    double started_s = process_clock_s();
    if (!runner || !runner_try(runner, NULL, err))
        return false;
    double host_us = (process_clock_s() - started_s) * 1e6;
    /* Now that the GPU is awake. */
    if (timer_runs(gpu) && !calibration_set_offset(gpu, err))
        return false;
    device->longest_launch_us = runner->last_try->longest_launch_us;
    measurement->baseline = measurement_enter(measurement, runner, STEP_BASELINE);
    measurement->baseline->first_run_us =
        isnan(runner->last_try->total_us) ? host_us : runner->last_try->total_us;
    device->fills_cache = measurement->baseline->first_run_us < CACHE_BOUND_US &&
                          nearly_fills_cache(measurement->outcome, gpu);
    measurement->again = measurement_enter(measurement, runner, STEP_BASELINE);
    measurement_describe(measurement, "texture", runner);
    return measurement_inspect(measurement, "texture", err);
}

static bool settle_binding(struct measurement *measurement, size_t fetch, struct error *err)
{
    const struct workload *workload = measurement->device.workload;
    const struct fetch_observation *seen = &measurement->probe.real->fetches[fetch];
    const struct site *site = &workload->code.sites.items[workload->code.site_of[fetch]];
    struct binding *binding = &workload->bindings[fetch];
    size_t textures = workload->plan->textures.count;
    binding->idle = !seen->executions;
    if (binding->idle)
        return true;
    if (seen->seen[textures])
        return error_set(err, ERROR_INPUT,
                         "%s at site %s reads through a handle that is none of the experiment's "
                         "textures: give it a tc.texture in `args` or `globals`",
                         site->function, site->name);
    *binding = (struct binding){.reads_outside = seen->outside > 0};
    for (size_t i = 0; i < textures; i++) {
        if (!seen->seen[i])
            continue;
        if (!binding_check_fit(workload->plan, &workload->code, fetch, i, err))
            return false;
        LIST_PUSH(measurement->device.arena, &binding->textures, i);
    }
    return true;
}

/* Whether all of a site's textures wrap or mirror, and so are meant to be read past their edges. */
static bool all_repeat(const struct measurement *measurement, const struct site *site)
{
    const struct workload *workload = measurement->device.workload;
    struct binding all = binding_of_site(measurement->device.arena, site, workload->bindings);
    bool repeat = true;
    LIST_EACH (texture, &all.textures) {
        const struct texture_format *format = &workload->plan->textures.items[*texture].format;
        repeat &=
            format->normalized && format->memory != MEMORY_LINEAR && format_asks_to_repeat(format);
    }
    return repeat;
}

/* Adds each site's counts to the outcome. True if there is anything to replace. */
static bool count_fetches(struct measurement *measurement)
{
    struct outcome *outcome = measurement->outcome;
    double all = 0, replaceable = 0;
    LIST_EACH (site, &outcome->sites) {
        double outside = 0, divergent = 0;
        site->fetches = 0;
        LIST_EACH (fetch, &site->site->fetches) {
            const struct fetch_observation *seen = &measurement->probe.real->fetches[*fetch];
            site->fetches += (double)seen->executions;
            outside += (double)seen->outside;
            divergent += (double)seen->divergent;
        }
        all += site->fetches;
        replaceable += site->kept ? 0 : site->fetches;
        site->outside = site->fetches > 0 ? outside / site->fetches : NAN;
        struct about about = {site->site->name, NULL};
        if (site->fetches == 0 && site->site->claimed)
            outcome_find(outcome, "dead-site", about, FACTS(.cause = "unexecuted"));
        if (site->outside > MOSTLY && !all_repeat(measurement, site->site))
            outcome_find(outcome, "mostly-outside", about, FACTS(0));
        if (divergent > OFTEN_DIVERGENT * site->fetches)
            outcome_find(outcome, "divergent-textures", about,
                         FACTS(.more = {NUMBER("percent", 100 * divergent / site->fetches)}));
    }
    if (replaceable == 0)
        outcome_find(outcome, "no-fetch", (struct about){0},
                     FACTS(.cause = all > 0 ? "kept" : "unexecuted"));
    return replaceable > 0;
}

/* The probe is a second run on the same data, with a very different order of threads. */
static bool run_probe(struct measurement *measurement, const struct build *build, struct error *err)
{
    struct state *state = &measurement->device.state;
    struct state_difference ignored;
    return state_save(state, measurement->baseline->runner->view, err) &&
           probe_load(&measurement->device, build, &measurement->probe, err) &&
           (measurement->probe.real =
                probe_observe(&measurement->probe, (struct probe_run){0}, err)) &&
           state_compare(state, measurement->probe.runner->view, true, &ignored, err) &&
           measurement_inspect(measurement, "probe", err);
}

/* Restoring between the warm-up and the timed run disturbs the cache, and is needless if a run on
 * its own output does the same work and writes the same. Atomics accumulate, and may overrun.
 * A long kernel hardly notices the cache. */
static bool try_repeating(struct measurement *measurement, struct error *err)
{
    struct device_case *device = &measurement->device;
    const struct workload *workload = device->workload;
    bool changes_globals = false;
    LIST_EACH (region, &device->state.regions)
        changes_globals |= region->dirty && region->constant;
    if (workload->points.has_atomics || workload->plan->cold || changes_globals ||
        race_seems_long(measurement->baseline) ||
        !measurement_begin(measurement, STEP_REPEAT, (struct about){0}))
        return true;
    struct state_difference difference;
    const struct observation *again = NULL;
    if (!state_save(&device->state, measurement->probe.runner->view, err) ||
        !(again =
              probe_observe(&measurement->probe, (struct probe_run){.skips_restore = true}, err)) ||
        !state_compare(&device->state, measurement->probe.runner->view, false, &difference, err))
        return false;
    device->repeatable = !difference.steady && !difference.unsteady &&
                         steering_same_work(&workload->points, workload->code.fetches.count,
                                            measurement->probe.real, again);
    return true;
}

bool observe_kernel(struct measurement *measurement, struct builder *builder, struct gpu *gpu,
                    struct error *err)
{
    return builder_make(builder, err) && measurement_load_tools(measurement, gpu, err) &&
           run_baseline(measurement, builder_baseline(builder), gpu, err);
}

bool observe_case(struct measurement *measurement, struct builder *builder, struct gpu *gpu,
                  struct error *err)
{
    const struct workload *workload = measurement->device.workload;
    const struct about probe = {NULL, "probe"};
    const struct build *build =
        builder_request(builder, (struct build_request){.kind = &KINDS[KIND_PROBE]});
    if (!observe_kernel(measurement, builder, gpu, err))
        return false;
    if (!measurement_begin(measurement, STEP_PROBE, probe))
        return true;
    if (!run_probe(measurement, build, err)) {
        measurement->probe.real = NULL;
        return measurement_note_failure(measurement, probe, err);
    }
    for (size_t i = 0; i < workload->code.fetches.count; i++)
        if (!settle_binding(measurement, i, err))
            return false;
    if (!try_repeating(measurement, err))
        return false;
    bool replaceable = workload->code.fetches.count && count_fetches(measurement);
    binding_describe(workload->plan, &workload->code, workload->bindings, measurement->outcome);
    if (!replaceable)
        measurement->probe.real = NULL;
    return true;
}
