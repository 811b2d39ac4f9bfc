#include "measure/screen.h"

#include "case/block.h"
#include "driver/timer.h"

#include <string.h>

/* A shorter kernel depends on what is in the caches, and is cheap to run again. */
static const double SHORT_US = 2000;
enum { SHORT_RUNS = 3 };

/* A longer one is run a second time if it may have been disturbed: if it is near the kernel's time,
 * and not so long that disturbances are small beside it. */
static const double NEAR_RATIO = 1.25, STEADY_US = 50000;

/* The GPU's clock drifts, so a longer kernel is timed again after so many changes. */
enum { CHANGES_PER_KERNEL_RUN = 8 };

/* A sample is unlike its launch if its time is off by this factor from its share of the blocks.
 * Blocks that take their work from a queue, for one, do all of it however few they are. */
static const double UNLIKE_FACTOR = 2;

static const struct step STEP_SAMPLE = {.name = "sample of the blocks"};

/* A disturbance can only add time, so the least is kept. */
static bool lower_time(const struct runner *runner, bool is_short, double *least_us,
                       struct error *err)
{
    for (int run = 0; run < (is_short ? SHORT_RUNS : 1); run++) {
        double time_us = 0;
        if (!runner_time(runner, is_short, &time_us, err))
            return false;
        *least_us = fmin(*least_us, time_us);
    }
    return true;
}

bool screen_first_run(const struct runner *runner, double *time_us, struct error *err)
{
    return timer_discard(runner->device->resources.gpu, err) &&
           runner_time(runner, false, time_us, err) &&
           state_watch(&runner->device->state, runner->view, NULL, err);
}

bool screen_ratio(struct screen *screen, const struct runner *changed, double first_us,
                  double *ratio, struct error *err)
{
    bool is_short = screen->kernel_us < SHORT_US;
    bool is_steady = screen->kernel_us > STEADY_US;
    if (is_short || screen->changes % CHANGES_PER_KERNEL_RUN == 0) {
        screen->kernel_us = INFINITY;
        if (!lower_time(screen->kernel, is_short, &screen->kernel_us, err) ||
            (!is_short && !is_steady &&
             !lower_time(screen->kernel, false, &screen->kernel_us, err)))
            return false;
    }
    screen->changes++;
    double least_us = first_us;
    if ((is_short || (!is_steady && first_us < NEAR_RATIO * screen->kernel_us)) &&
        !lower_time(changed, is_short, &least_us, err))
        return false;
    *ratio = least_us / screen->kernel_us;
    return (isfinite(*ratio) && *ratio > 0) ||
           error_set(err, ERROR_SYSTEM, "its time could not be taken");
}

struct step screen_limit(const struct measurement *measurement, struct step step)
{
    enum { LEAST_SECONDS = 2, KERNEL_TIMES = 50 };
    step.seconds = ceil(LEAST_SECONDS + KERNEL_TIMES * measurement->baseline->first_run_us / 1e6);
    return step;
}

/* The same case, with the sample's grid for its last launch. */
static struct device_case *with_grid_of(const struct device_case *whole,
                                        const struct sample *sample)
{
    size_t count = whole->resources.launches.count;
    struct device_case *device = ARENA_NEW(whole->arena, struct device_case, 1);
    struct case_launch *launches = ARENA_NEW(whole->arena, struct case_launch, count);
    struct launch_plan *plan = ARENA_NEW(whole->arena, struct launch_plan, 1);
    *device = *whole;
    memcpy(launches, whole->resources.launches.items, count * sizeof *launches);
    *plan = *launches[count - 1].plan;
    memcpy(plan->shape.grid, (unsigned[]){sample->run * SAMPLE_RUNS, 1, 1},
           sizeof plan->shape.grid);
    launches[count - 1].plan = plan;
    device->resources.launches.items = launches;
    return device;
}

/* NULL if there are several timed launches, as a later one may need all that an earlier writes. */
static const struct sample *choose_sample(const struct runner *kernel, double whole_us)
{
    const struct case_resources *resources = &kernel->device->resources;
    const struct gpu_shape *shape = &resources->launches.items[resources->first_timed].plan->shape;
    double resident = (double)gpu_resident_blocks(resources->gpu,
                                                  kernel->kernels[resources->first_timed], shape) *
                      gpu_info(resources->gpu)->multiprocessors;
    struct sample *sample = ARENA_NEW(kernel->device->arena, struct sample, 1);
    bool suits = resources_timed_launches(resources) == 1 &&
                 sample_choose(shape->grid, resident, whole_us, sample);
    return suits ? sample : NULL;
}

/* Leaves the screen as it is if the sample is of no use. Blocks that wait for each other hang in a
 * sample, and the next worker then skips this step. */
static bool adopt_sample(struct screen *screen, struct measurement *measurement,
                         struct builder *builder, const struct sample *sample, struct error *err)
{
    const struct build *build =
        builder_request(builder, (struct build_request){&KINDS[KIND_TEXTURE], .sample = sample});
    measurement_announce(measurement, STEP_COMPILE);
    if (!builder_make(builder, err))
        return false;
    if (!measurement_begin(measurement, screen_limit(measurement, STEP_SAMPLE), (struct about){0}))
        return true;
    struct runner *runner = runner_load(with_grid_of(&measurement->device, sample), build, err);
    double time_us = 0, expected_us = screen->kernel_us * sample_share(sample);
    if (!runner || !block_set(runner, &(struct block_values){0}, err) ||
        !screen_first_run(runner, &time_us, err))
        return false;
    if (time_us < expected_us * UNLIKE_FACTOR && time_us > expected_us / UNLIKE_FACTOR)
        *screen = (struct screen){sample, runner, time_us, 0};
    return true;
}

struct screen *screen_create(struct measurement *measurement, struct builder *builder,
                             double whole_us, struct error *err)
{
    struct screen *screen = ARENA_NEW(measurement->device.arena, struct screen, 1);
    *screen = (struct screen){.kernel = measurement->baseline->runner, .kernel_us = whole_us};
    const struct sample *sample = choose_sample(screen->kernel, whole_us);
    bool has_failed = sample && !adopt_sample(screen, measurement, builder, sample, err);
    return has_failed && err->kind == ERROR_FAULT ? NULL : screen;
}
