#include "case/probe.h"

#include "case/tally.h"
#include "driver/memory.h"

#include <string.h>

enum { RUNAWAY_ALLOWANCE = 4096 };

bool probe_load(struct device_case *device, const struct build *build, struct probe *probe,
                struct error *err)
{
    size_t fetches = device->workload->code.fetches.count;
    probe->point_cells = device->workload->points.list.count * COUNTER_BYTES;
    probe->fetch_cells = 2 * probe->point_cells;
    probe->read_back = probe->fetch_cells + fetches * TC_FETCH_COUNTERS * COUNTER_BYTES;
    probe->seen = probe->read_back + fetches * 4 * sizeof(tc_u32);
    probe->bytes = probe->seen + fetches * (device->resources.plan->textures.count + 1);
    return (probe->runner = runner_load(device, build, err)) &&
           gpu_alloc(device->arena, device->resources.gpu, probe->bytes, &probe->counters, err);
}

/* A watchdog that ends a launch also freezes the display until then, and ruins the context. The
 * probe has been seen to take 3.3 times as long as its kernel, and a shadow 9.4 times. */
static bool check_watchdog(const struct runner *runner, struct error *err)
{
    enum { PROBE_TIMES = 5, SHADOW_TIMES = 12 };
    const struct device_case *device = runner->device;
    double limit_s = gpu_info(device->resources.gpu)->watchdog_s;
    double times = runner->build->request.kind->fetch ? SHADOW_TIMES : PROBE_TIMES;
    if (!(device->longest_launch_us * times > limit_s * 1e6))
        return true;
    return error_set(err, ERROR_INPUT,
                     "this GPU drives a display, whose watchdog ends a launch after about %.0f s, "
                     "and checking every fetch may take %.1f s. Make the launch shorter than %.0f "
                     "ms, or use a GPU with no display",
                     limit_s, device->longest_launch_us * times / 1e6, limit_s * 1e3 / times);
}

/* Gives the counters' contents afterwards. */
static const char *count(struct arena *arena, struct runner *runner, const struct probe *probe,
                         struct probe_run run, uint32_t loop_limit, struct error *err)
{
    struct device_case *device = runner->device;
    struct gpu *gpu = device->resources.gpu;
    struct block_values values = {.point_cells = probe->counters + probe->point_cells,
                                  .fetch_cells = probe->counters + probe->fetch_cells,
                                  .read_back = probe->counters + probe->read_back,
                                  .seen = probe->counters + probe->seen,
                                  .flat_textures = run.flat_textures,
                                  .redirected = run.redirected,
                                  .loop_limit = loop_limit};
    char *contents = arena_alloc(arena, probe->bytes, 1);
    bool ok = check_watchdog(runner, err) && gpu_clear(gpu, probe->counters, probe->bytes, err) &&
              block_set(runner, &values, err) &&
              (run.skips_restore || runner_restore(runner, err)) && runner_run(runner, NULL, err) &&
              state_watch(&device->state, runner->view, run.changes, err) &&
              gpu_download(gpu, contents, probe->counters, probe->bytes, err);
    return ok ? contents : NULL;
}

static struct observation *read_observation(const struct device_case *device,
                                            const struct probe *probe, const char *contents,
                                            uint32_t loop_limit)
{
    struct arena *arena = device->arena;
    const struct points *points = &device->workload->points;
    size_t fetches = device->workload->code.fetches.count;
    size_t flags = device->resources.plan->textures.count + 1;
    struct observation *seen = ARENA_NEW(arena, struct observation, 1);
    seen->points = ARENA_NEW(arena, uint64_t, points->list.count);
    seen->warps = ARENA_NEW(arena, uint64_t, points->list.count);
    seen->fetches = ARENA_NEW(arena, struct fetch_observation, fetches);
    for (size_t i = 0; i < points->list.count; i++) {
        const struct point *point = &points->list.items[i];
        struct tally total = tally_of(contents + probe->point_cells, i);
        seen->warps[i] = tally_of(contents, points->list.count - 1 - i).sum;
        seen->points[i] = point->address.length ? (uint32_t)total.sum : total.sum;
        if (!point->address.length && total.largest > seen->busiest_cell)
            seen->busiest_cell = total.largest;
        seen->runaway |= point->heads_loop && total.largest > loop_limit;
    }
    const char *cells = contents + probe->fetch_cells;
    for (size_t i = 0; i < fetches; i++) {
        struct fetch_observation *fetch = &seen->fetches[i];
        fetch->executions = tally_of(cells, i * TC_FETCH_COUNTERS + TC_EXECUTIONS).sum;
        fetch->coordinate_sum =
            (uint32_t)tally_of(cells, i * TC_FETCH_COUNTERS + TC_COORDINATE_SUM).sum;
        fetch->outside = tally_of(cells, i * TC_FETCH_COUNTERS + TC_OUTSIDE).sum;
        fetch->divergent = tally_of(cells, i * TC_FETCH_COUNTERS + TC_DIVERGENT).sum;
        memcpy(fetch->read_back, contents + probe->read_back + i * sizeof fetch->read_back,
               sizeof fetch->read_back);
        fetch->seen = (const uint8_t *)arena_copy(arena, contents + probe->seen + i * flags, flags);
    }
    return seen;
}

const struct observation *probe_observe(const struct probe *probe, struct probe_run run,
                                        struct error *err)
{
    double limit = probe->real
                       ? (double)probe->real->busiest_cell * RUNAWAY_FACTOR + RUNAWAY_ALLOWANCE
                       : INFINITY;
    uint32_t loop_limit = (uint32_t)fmin(limit, UINT32_MAX);
    struct arena *scratch = arena_create();
    const char *contents = count(scratch, probe->runner, probe, run, loop_limit, err);
    const struct observation *seen =
        contents ? read_observation(probe->runner->device, probe, contents, loop_limit) : NULL;
    arena_destroy(scratch);
    probe->runner->device->last_probe = seen;
    return seen;
}

const uint32_t *probe_usage(const struct probe *probe, struct runner *usage, struct error *err)
{
    const struct kernel_code *code = &usage->device->workload->code;
    struct arena *scratch = arena_create();
    const char *contents = count(scratch, usage, probe, (struct probe_run){0}, UINT32_MAX, err);
    uint32_t *flags =
        contents ? ARENA_NEW(usage->device->arena, uint32_t, code->sites.count) : NULL;
    for (size_t i = 0; flags && i < code->fetches.count; i++)
        flags[code->site_of[i]] |=
            tally_of(contents + probe->fetch_cells, i * TC_FETCH_COUNTERS + TC_USAGE).bits;
    arena_destroy(scratch);
    return flags;
}

bool probe_shadow(const struct probe *probe, struct runner *shadow, struct shadow_report *report,
                  struct error *err)
{
    struct arena *scratch = arena_create();
    const char *contents = count(scratch, shadow, probe, (struct probe_run){0}, UINT32_MAX, err);
    *report = (struct shadow_report){0};
    for (size_t i = 0; contents && i < shadow->device->workload->code.fetches.count; i++) {
        const char *cells = contents + probe->fetch_cells;
        report->fetches += tally_of(cells, i * TC_FETCH_COUNTERS + TC_EXECUTIONS).sum;
        report->mismatches += tally_of(cells, i * TC_FETCH_COUNTERS + TC_MISMATCHES).sum;
        uint32_t bits = tally_of(cells, i * TC_FETCH_COUNTERS + TC_WORST_ERROR).largest;
        float error;
        memcpy(&error, &bits, sizeof error);
        if (error > report->worst_error) {
            report->worst_error = error;
            report->worst_fetch = i;
        }
    }
    bool ok = contents != NULL;
    arena_destroy(scratch);
    return ok;
}
