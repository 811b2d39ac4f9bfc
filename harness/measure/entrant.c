#include "measure/entrant.h"

#include "gpu/timer.h"
#include "gpu/tools.h"
#include "measure/storage.h"

static unsigned most_shared_bytes(const struct plan *plan, const struct function *kernel)
{
    unsigned most = 0;
    LIST_EACH (launch, &plan->launches)
        if (launch->kernel == kernel && launch->shape.shared_bytes > most)
            most = launch->shape.shared_bytes;
    return most;
}

struct entrant *entrant_load(struct stage *stage, const struct build *build, struct error *err)
{
    struct arena *arena = stage->arena;
    const struct scene *scene = &stage->scene;
    struct entrant *entrant = ARENA_NEW(arena, struct entrant, 1);
    *entrant =
        (struct entrant){.stage = stage,
                         .build = build,
                         .module = gpu_load(arena, scene->gpu, build->job->output, err),
                         .kernels = ARENA_NEW(arena, struct gpu_kernel *, scene->launches.count),
                         .block = arena_alloc(arena, build->rewrite.block_bytes, 1)};
    if (!entrant->module)
        return NULL;
    if (build == stage->workshop.baseline && (!scene_set_up(scene, entrant->module, err) ||
                                              !state_capture(arena, scene, &stage->workshop.subject,
                                                             entrant->module, &stage->state, err)))
        return NULL;
    for (size_t i = scene->first_timed; i < scene->launches.count; i++) {
        const struct function *kernel = scene->launches.items[i].plan->kernel;
        entrant->kernels[i] = gpu_find_kernel(scene->gpu, entrant->module, kernel->name,
                                              most_shared_bytes(scene->plan, kernel), err);
        if (!entrant->kernels[i])
            return NULL;
    }
    return state_admit(&stage->state, entrant->module, &entrant->view, err) ? entrant : NULL;
}

/* A software variant reads copies of the textures, which an earlier launch may have outdated. */
static bool update_copies(const struct entrant *entrant, struct error *err)
{
    const struct stage *stage = entrant->stage;
    if (!entrant->build->variant || stage->scene.launches.count - stage->scene.first_timed == 1)
        return true;
    return scene_refresh_copies(&stage->scene, err) &&
           (!entrant->storage || storage_fill(stage, entrant->storage, true, err));
}

bool entrant_restore(const struct entrant *entrant, struct error *err)
{
    return state_restore(&entrant->stage->state, entrant->view, err) &&
           (!entrant->storage || update_copies(entrant, err));
}

bool entrant_run(const struct entrant *entrant, index_list *launches, struct error *err)
{
    const struct scene *scene = &entrant->stage->scene;
    for (size_t i = scene->first_timed; i < scene->launches.count; i++) {
        const struct scene_launch *launch = &scene->launches.items[i];
        if (i > scene->first_timed && (!scene_set_globals(scene, launch, entrant->module, err) ||
                                       !update_copies(entrant, err)))
            return false;
        /* The driver reads only as many as the kernel declares. */
        launch->params[launch->plan->kernel->params.count] = entrant->block;
        if (launches)
            LIST_PUSH(entrant->stage->arena, launches, timer_next_launch(scene->gpu));
        if (!gpu_launch(scene->gpu, entrant->kernels[i], &launch->plan->shape, launch->params, err))
            return false;
    }
    return true;
}

bool entrant_try(const struct entrant *entrant, uint32_t *changes, struct error *err)
{
    struct state *state = &entrant->stage->state;
    return entrant_restore(entrant, err) && entrant_run(entrant, NULL, err) &&
           state_watch(state, entrant->view, changes, err);
}

bool entrant_get_ready(const struct entrant *entrant, bool warm_up, struct error *err)
{
    const struct stage *stage = entrant->stage;
    if (!entrant_restore(entrant, err))
        return false;
    if (stage->scene.plan->cold)
        return tools_evict(stage->scene.gpu, err);
    return !warm_up || (entrant_run(entrant, NULL, err) &&
                        (stage->repeatable || entrant_restore(entrant, err)));
}

static int resident_blocks(const struct entrant *entrant, size_t launch)
{
    const struct scene *scene = &entrant->stage->scene;
    return gpu_resident_blocks(scene->gpu, entrant->kernels[launch],
                               &scene->launches.items[launch].plan->shape);
}

double entrant_occupancy(const struct entrant *entrant)
{
    const struct scene *scene = &entrant->stage->scene;
    double lowest = 1;
    for (size_t i = scene->first_timed; i < scene->launches.count; i++) {
        double threads = gpu_block_threads(&scene->launches.items[i].plan->shape);
        lowest = fmin(lowest, threads * resident_blocks(entrant, i) /
                                  gpu_info(scene->gpu)->threads_per_multiprocessor);
    }
    return lowest;
}

bool entrant_is_level(const struct entrant *entrant, const struct entrant *other)
{
    const struct scene *scene = &entrant->stage->scene;
    for (size_t i = scene->first_timed; i < scene->launches.count; i++) {
        const unsigned *grid = scene->launches.items[i].plan->shape.grid;
        double wanted =
            ceil((double)grid[0] * grid[1] * grid[2] / gpu_info(scene->gpu)->multiprocessors);
        if (fmin(resident_blocks(entrant, i), wanted) != fmin(resident_blocks(other, i), wanted))
            return false;
    }
    return true;
}
