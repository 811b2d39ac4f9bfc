#include "measure/measurement.h"

#include "builds/source.h"
#include "driver/timer.h"
#include "driver/tools.h"
#include "judge/checks.h"

void measurement_announce(const struct measurement *measurement, struct step step)
{
    step_announce(&measurement->request->log, step);
}

static void add_failure(struct measurement *measurement, struct about about, const char *reason)
{
    outcome_find(measurement->outcome, "variant-failed", about,
                 FACTS(.cause = about.variant, .reason = reason));
}

bool measurement_begin(struct measurement *measurement, struct step step, struct about about)
{
    const char *reason = step_begin(&measurement->request->log, step);
    if (reason && about.variant)
        add_failure(measurement, about, reason);
    return !reason;
}

bool measurement_note_failure(struct measurement *measurement, struct about about,
                              const struct error *err)
{
    if (err->kind == ERROR_FAULT)
        return false;
    add_failure(measurement, about, err->text);
    return true;
}

bool measurement_load_tools(const struct measurement *measurement, struct gpu *gpu,
                            struct error *err)
{
    struct span cubin;
    return tools_loaded(gpu) ||
           (source_assemble(measurement->device.arena, measurement->request->plan->program, NULL,
                            TOOLS_SOURCE, &cubin, err) &&
            tools_load(gpu, cubin, err));
}

struct timing *measurement_enter(struct measurement *measurement, const struct runner *runner,
                                 struct step step)
{
    struct timing *timing = ARENA_NEW(measurement->device.arena, struct timing, 1);
    *timing = (struct timing){.runner = runner,
                              .baseline = measurement->baseline ? measurement->baseline : timing,
                              .log = &measurement->request->log,
                              .step = step};
    LIST_PUSH(measurement->device.arena, &measurement->timings, timing);
    return timing;
}

bool measurement_inspect(const struct measurement *measurement, const char *variant,
                         struct error *err)
{
    const struct case_request *request = measurement->request;
    const struct device_case *device = &measurement->device;
    const struct plan *plan = request->plan;
    LIST(struct inspected) memory = {0};
    for (size_t i = 0; i < plan->buffers.count; i++) {
        gpu_address address = device->resources.buffers[i];
        LIST_PUSH(device->arena, &memory,
                  (struct inspected){address, plan->buffers.items[i].bytes,
                                     state_is_racy(&device->state, address)});
    }
    LIST_EACH (surface, &plan->surfaces) {
        const struct texture_format *format = &plan->textures.items[surface->texture].format;
        gpu_address copy = device->resources.textures[surface->texture].record.data;
        size_t start = format_level_start(format, surface->level) * format_texel_bytes(format);
        LIST_PUSH(device->arena, &memory,
                  (struct inspected){copy + start, format_bytes(format) - start,
                                     state_is_racy(&device->state, copy)});
    }
    return !request->inspect || request->inspect(request->log.context, variant, memory.items, err);
}

static struct resources resources_of(const struct runner *runner)
{
    return kernel_code_resources(&runner->device->workload->code, runner->build->job);
}

void measurement_describe(struct measurement *measurement, const char *variant,
                          const struct runner *runner)
{
    struct variant_outcome *described = outcome_variant(measurement->outcome, variant);
    described->resources = resources_of(runner);
    described->occupancy = runner_occupancy(runner);
}

double measurement_timer_step_us(const struct measurement *measurement)
{
    return TIMER_RESOLUTION_US *
           sqrt((double)resources_timed_launches(&measurement->device.resources));
}

static struct check compare_occupancy(const struct measurement *measurement,
                                      const struct runner *runner)
{
    const struct runner *baseline = measurement->baseline->runner;
    return check_occupancy(
        (struct occupancy_evidence){.same_blocks = runner_has_occupancy_of(runner, baseline),
                                    .variant = runner_occupancy(runner),
                                    .kernel = runner_occupancy(baseline),
                                    .added_spill_bytes = resources_of(runner).spill_bytes -
                                                         resources_of(baseline).spill_bytes});
}

bool measurement_has_baseline_occupancy(const struct measurement *measurement,
                                        const struct runner *runner)
{
    return compare_occupancy(measurement, runner).verdict == CHECK_PASSED;
}

void measurement_check_occupancy(struct measurement *measurement, const struct runner *runner,
                                 struct about about)
{
    struct check check = compare_occupancy(measurement, runner);
    outcome_check(measurement->outcome, about, check);
    if (check.verdict == CHECK_FAILED)
        outcome_find(measurement->outcome, "occupancy-changed", about, check.facts);
}
