#include "measure/once.h"

#include "builds/builder.h"
#include "measure/measurement.h"

static bool launch(struct measurement *measurement, const struct build *build, struct error *err)
{
    const struct case_resources *resources = &measurement->device.resources;
    const struct case_launch *timed = &resources->launches.items[resources->first_timed];
    const struct gpu_shape *shape = &timed->plan->shape;
    struct gpu *gpu = resources->gpu;
    struct gpu_module *module = gpu_load(measurement->device.arena, gpu, build->job->output, err);
    struct gpu_kernel *kernel =
        module ? gpu_find_kernel(gpu, module, timed->plan->kernel->name, shape->shared_bytes, err)
               : NULL;
    return kernel && resources_set_up(resources, module, err) &&
           gpu_launch(gpu, kernel, shape, timed->params, err) && gpu_finish(gpu, err);
}

bool once_run(struct arena *arena, struct gpu *gpu, const struct case_request *request,
              struct outcome *outcome, struct error *err)
{
    *outcome = outcome_start(arena);
    struct measurement measurement = {request, outcome, .device.arena = arena};
    const struct workload *workload = workload_create(arena, request->plan, outcome, err);
    struct builder *builder = workload ? builder_create(arena, workload) : NULL;
    if (!builder || !builder_make(builder, err) || !measurement_load_tools(&measurement, gpu, err))
        return false;
    measurement_announce(&measurement, STEP_DATA);
    if (!resources_create(arena, gpu, workload, true, &measurement.device.resources, err))
        return false;
    measurement_announce(&measurement, STEP_BASELINE);
    return launch(&measurement, builder_baseline(builder), err) &&
           measurement_inspect(&measurement, "texture", err);
}
