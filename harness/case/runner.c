#include "case/runner.h"

#include "driver/timer.h"
#include "driver/tools.h"

enum { SETTLING_RUNS = 4 };

static unsigned most_shared_bytes(const struct plan *plan, const struct function *kernel)
{
    unsigned most = 0;
    LIST_EACH (launch, &plan->launches)
        if (launch->kernel == kernel && launch->shape.shared_bytes > most)
            most = launch->shape.shared_bytes;
    return most;
}

static struct runner *load_module(struct device_case *device, const struct build *build,
                                  struct error *err)
{
    struct arena *arena = device->arena;
    const struct case_resources *resources = &device->resources;
    struct runner *runner = ARENA_NEW(arena, struct runner, 1);
    *runner =
        (struct runner){.device = device,
                        .build = build,
                        .module = gpu_load(arena, resources->gpu, build->job->output, err),
                        .kernels = ARENA_NEW(arena, struct gpu_kernel *, resources->launches.count),
                        .block = arena_alloc(arena, build->rewrite.block_bytes, 1),
                        .last_try = ARENA_NEW(arena, struct run_time, 1)};
    *runner->last_try = (struct run_time){NAN, NAN};
    return runner->module ? runner : NULL;
}

static bool find_kernels(struct runner *runner, struct error *err)
{
    const struct case_resources *resources = &runner->device->resources;
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        const struct function *kernel = resources->launches.items[i].plan->kernel;
        runner->kernels[i] = gpu_find_kernel(resources->gpu, runner->module, kernel->name,
                                             most_shared_bytes(resources->plan, kernel), err);
        if (!runner->kernels[i])
            return false;
    }
    return state_add_module(&runner->device->state, runner->module, &runner->view, err);
}

struct runner *runner_load_baseline(struct device_case *device, const struct build *build,
                                    struct error *err)
{
    struct runner *runner = load_module(device, build, err);
    bool ok = runner && resources_set_up(&device->resources, runner->module, err) &&
              state_capture(device->arena, &device->resources, &device->workload->code,
                            runner->module, &device->state, err) &&
              find_kernels(runner, err);
    return ok ? runner : NULL;
}

struct runner *runner_load(struct device_case *device, const struct build *build, struct error *err)
{
    if (build->state != BUILD_READY) {
        error_set(err, ERROR_SYSTEM, "it did not compile:\n%.1500s", build->reason);
        return NULL;
    }
    struct runner *runner = load_module(device, build, err);
    return runner && find_kernels(runner, err) ? runner : NULL;
}

/* A software variant reads copies of the textures, which an earlier launch may have outdated. */
static bool update_copies(const struct runner *runner, struct error *err)
{
    const struct device_case *device = runner->device;
    const struct build_request *request = &runner->build->request;
    if (!request->kind->fetch || request->change ||
        resources_timed_launches(&device->resources) == 1)
        return true;
    return resources_refresh_copies(&device->resources, err) &&
           storage_fill(device, runner->storage, true, err);
}

static bool restore(const struct runner *runner, enum restore_scope scope, struct error *err)
{
    return state_restore(&runner->device->state, runner->view, scope, err) &&
           (!runner->storage.count || update_copies(runner, err));
}

bool runner_restore(const struct runner *runner, struct error *err)
{
    runner->device->last_probe = NULL;
    return restore(runner, RESTORE_ALL, err);
}

bool runner_run(const struct runner *runner, index_list *launches, struct error *err)
{
    const struct case_resources *resources = &runner->device->resources;
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        const struct case_launch *launch = &resources->launches.items[i];
        if (i > resources->first_timed &&
            (!resources_set_globals(resources, launch, runner->module, err) ||
             !update_copies(runner, err)))
            return false;
        /* The driver reads only as many as the kernel declares. */
        void **added = &launch->params[launch->plan->kernel->params.count];
        if (runner->build->rewrite.space == BLOCK_PARAM)
            *added++ = runner->block;
        *added = runner->tape ? &runner->tape[i * TAPE_COPIES] : NULL;
        if (launches)
            LIST_PUSH(runner->device->arena, launches, timer_next_launch(resources->gpu));
        if ((launches && !gpu_finish(resources->gpu, err)) ||
            !gpu_launch(resources->gpu, runner->kernels[i], &launch->plan->shape, launch->params,
                        err) ||
            (launches && !gpu_finish(resources->gpu, err)))
            return false;
    }
    return true;
}

static bool note_time(const struct runner *runner, index_list launches, struct error *err)
{
    struct arena *scratch = arena_create();
    double *durations_us = NULL;
    struct run_time time = {0};
    bool ok = timer_peek(scratch, runner->device->resources.gpu, &durations_us, err);
    for (size_t i = 0; ok && i < launches.count; i++) {
        time.total_us += durations_us[launches.items[i]];
        time.longest_launch_us = fmax(time.longest_launch_us, durations_us[launches.items[i]]);
    }
    *runner->last_try = time;
    arena_destroy(scratch);
    return ok;
}

bool runner_try(const struct runner *runner, uint32_t *changes, struct error *err)
{
    index_list launches = {0};
    return runner_restore(runner, err) && runner_run(runner, &launches, err) &&
           (!timer_runs(runner->device->resources.gpu) || note_time(runner, launches, err)) &&
           state_watch(&runner->device->state, runner->view, changes, err);
}

bool runner_get_ready(const struct runner *runner, bool warm_up, struct error *err)
{
    struct device_case *device = runner->device;
    device->last_probe = NULL;
    if (!restore(runner, device->trusts_marks ? RESTORE_MARKED : RESTORE_ALL, err))
        return false;
    if (device->resources.plan->cold)
        return tools_evict(device->resources.gpu, err);
    if (!warm_up)
        return true;
    for (int run = 0; run < (device->repeatable && device->fills_cache ? SETTLING_RUNS : 1); run++)
        if (!runner_run(runner, NULL, err))
            return false;
    return device->repeatable || restore(runner, RESTORE_MARKED, err);
}

bool runner_time(const struct runner *runner, bool warm_up, double *time_us, struct error *err)
{
    struct device_case *device = runner->device;
    *time_us = NAN;
    for (int take = 0; take <= TIMER_RETAKES && isnan(*time_us); take++) {
        index_list launches = {0};
        double *durations_us = NULL;
        if (!runner_get_ready(runner, warm_up, err) || !runner_run(runner, &launches, err) ||
            !timer_read(device->arena, device->resources.gpu, &durations_us, err))
            return false;
        *time_us = 0;
        LIST_EACH (launch, &launches)
            *time_us += durations_us[*launch];
    }
    return true;
}

static int resident_blocks(const struct runner *runner, size_t launch)
{
    const struct case_resources *resources = &runner->device->resources;
    return gpu_resident_blocks(resources->gpu, runner->kernels[launch],
                               &resources->launches.items[launch].plan->shape);
}

double runner_occupancy(const struct runner *runner)
{
    const struct case_resources *resources = &runner->device->resources;
    double lowest = 1;
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        double threads = gpu_block_threads(&resources->launches.items[i].plan->shape);
        lowest = fmin(lowest, threads * resident_blocks(runner, i) /
                                  gpu_info(resources->gpu)->threads_per_multiprocessor);
    }
    return lowest;
}

bool runner_has_occupancy_of(const struct runner *runner, const struct runner *other)
{
    const struct case_resources *resources = &runner->device->resources;
    for (size_t i = resources->first_timed; i < resources->launches.count; i++) {
        const unsigned *grid = resources->launches.items[i].plan->shape.grid;
        double wanted =
            ceil((double)grid[0] * grid[1] * grid[2] / gpu_info(resources->gpu)->multiprocessors);
        if (fmin(resident_blocks(runner, i), wanted) != fmin(resident_blocks(other, i), wanted))
            return false;
    }
    return true;
}
