#include "measure/constants.h"

/* Spreading takes a flat texture for each turn. */
static const size_t MOST_SPREAD_BYTES = (size_t)512 << 20;

bool constants_create(struct measurement *measurement, struct error *err)
{
    measurement->flat_textures = flat_textures_create(&measurement->device, err);
    if (!measurement->flat_textures || !flat_textures_make(measurement->flat_textures, false, err))
        return false;
    flat_textures_report(measurement->flat_textures, measurement->outcome);
    return true;
}

bool constants_can_spread(const struct measurement *measurement)
{
    const struct workload *workload = measurement->device.workload;
    bool has_slow_paths = false;
    LIST_EACH (point, &workload->points.list)
        has_slow_paths |= point->slow_operand.length > 0;
    return has_slow_paths && workload->code.fetches.count > 1 &&
           measurement->outcome->texture_bytes <= MOST_SPREAD_BYTES;
}

const struct observation *constants_probe(const struct measurement *measurement,
                                          const struct probe *probe, const bool *sites,
                                          uint32_t *changes, struct error *err)
{
    return probe_observe(probe,
                         (struct probe_run){.flat_textures = measurement->flat_textures,
                                            .redirected = sites,
                                            .changes = changes},
                         err);
}

/* Any difference is confirmed by second runs of both kinds, since atomics and races differ without
 * any help from the data. */
bool constants_compare(struct measurement *measurement, struct probe *probe, const bool *sites,
                       struct flat_run *run, struct error *err)
{
    const struct workload *workload = measurement->device.workload;
    const struct kernel_code *code = &workload->code;
    const struct observation *flat = run->seen =
        constants_probe(measurement, probe, sites, &run->changes, err);
    if (!flat)
        return false;
    struct compared_runs runs = {&workload->points,
                                 &code->fetches,
                                 kernel_code_fetches_of(measurement->device.arena, code, sites),
                                 {probe->real, probe->real},
                                 {flat, flat}};
    run->steering = steering_find(&runs);
    run->gap = steering_gap(&workload->points, probe->real, flat);
    for (size_t i = 0; i < code->fetches.count; i++)
        workload->bindings[i].reads_outside |= flat->fetches[i].outside > 0;
    if (flat->runaway || !run->steering.any)
        return true;
    if (!probe->real_again &&
        !(probe->real_again = constants_probe(measurement, probe, NULL, NULL, err)))
        return false;
    runs.real.second = probe->real_again;
    if (!(runs.flat.second = constants_probe(measurement, probe, sites, NULL, err)))
        return false;
    run->steering = steering_find(&runs);
    return true;
}
