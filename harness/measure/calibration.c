#include "measure/calibration.h"

#include "driver/memory.h"
#include "driver/timer.h"
#include "driver/tools.h"
#include "judge/stats.h"

/* Launches are timed in groups, since some GPUs' own clock has a step of 1 us. */
enum { GROUPS = 3, GROUP_LAUNCHES = 10, STAMPS = GROUPS * GROUP_LAUNCHES + 1, RECORDS = 9 };

/* Ten times an H200's. More than this is other work on the GPU, which came between the timestamps.
 */
static const double MOST_OFFSET_US = 5;

/* From the start of one tiny kernel to that of the next, by the clock that they read themselves.
 * They queue behind a wait, or the host would set their pace. Should it be slower still, the first
 * groups were queued in time. */
static bool time_in_stream(struct gpu *gpu, gpu_address stamps, double *period_us,
                           struct error *err)
{
    uint64_t started_ns[STAMPS];
    if (!timer_switch(gpu, TIMER_OFF, err))
        return false;
    bool ok = tools_hold(gpu, STAMPS, err);
    for (size_t i = 0; ok && i < STAMPS; i++)
        ok = tools_stamp(gpu, stamps + i * sizeof *started_ns, err);
    ok = ok && gpu_download(gpu, started_ns, stamps, sizeof started_ns, err);
    *period_us = INFINITY;
    for (size_t i = 0; ok && i + GROUP_LAUNCHES < STAMPS; i += GROUP_LAUNCHES)
        *period_us = fmin(*period_us, (double)(started_ns[i + GROUP_LAUNCHES] - started_ns[i]) /
                                          (1e3 * GROUP_LAUNCHES));
    struct error later;
    return timer_switch(gpu, TIMER_SERIAL, ok ? err : &later) && ok;
}

/* The median of the records since the last reading. */
static bool read_median(struct gpu *gpu, double *median_us, struct error *err)
{
    struct arena *scratch = arena_create();
    double *durations_us = NULL;
    size_t launches = timer_next_launch(gpu), timed = 0;
    bool ok = timer_read(scratch, gpu, &durations_us, err);
    for (size_t i = 0; ok && i < launches; i++)
        if (!isnan(durations_us[i]))
            durations_us[timed++] = durations_us[i];
    *median_us = stats_median(durations_us, timed).value;
    arena_destroy(scratch);
    return ok;
}

/* The same kernel by its records. Each launch runs alone, as a timed one does. */
static bool time_by_records(struct gpu *gpu, gpu_address stamps, double *recorded_us,
                            struct error *err)
{
    for (size_t i = 0; i < RECORDS; i++)
        if (!tools_stamp(gpu, stamps, err) || !gpu_finish(gpu, err))
            return false;
    return read_median(gpu, recorded_us, err);
}

bool calibration_set_offset(struct gpu *gpu, struct error *err)
{
    gpu_address stamps = tools_scratch(gpu);
    double period_us = 0, recorded_us = 0;
    timer_set_offset(gpu, 0);
    if (!time_in_stream(gpu, stamps, &period_us, err) ||
        !time_by_records(gpu, stamps, &recorded_us, err))
        return false;
    double offset_us = recorded_us - period_us;
    timer_set_offset(gpu, offset_us > 0 && offset_us <= MOST_OFFSET_US ? offset_us : 0);
    return true;
}

/* Launches of a kernel that does nothing: of one block, of many small ones, and of many large. */
enum { LONE, SMALL, LARGE, EMPTY_SHAPES };

static bool time_empty_launches(struct gpu *gpu, enum timer_mode mode,
                                const struct gpu_shape *shapes, double *times_us, struct error *err)
{
    enum { TAKES = 5 };
    if (!timer_switch(gpu, mode, err))
        return false;
    for (size_t shape = 0; shape < EMPTY_SHAPES; shape++) {
        for (size_t take = 0; take < TAKES; take++)
            if (!tools_launch_empty(gpu, &shapes[shape], err) || !gpu_finish(gpu, err))
                return false;
        if (!read_median(gpu, &times_us[shape], err))
            return false;
    }
    return true;
}

bool calibration_read_overheads(struct gpu *gpu, struct overheads *overheads, struct error *err)
{
    enum { BLOCKS_EACH = 256, WARP = 32 };
    const struct gpu_info *info = gpu_info(gpu);
    unsigned blocks = BLOCKS_EACH * (unsigned)info->multiprocessors;
    unsigned threads = (unsigned)info->threads_per_multiprocessor / 2;
    const struct gpu_shape shapes[] = {[LONE] = GPU_ONE_THREAD,
                                       [SMALL] = {{blocks, 1, 1}, {WARP, 1, 1}, 0},
                                       [LARGE] = {{blocks, 1, 1}, {threads, 1, 1}, 0}};
    double recorded_us[EMPTY_SHAPES], true_us[EMPTY_SHAPES];
    if (!time_empty_launches(gpu, TIMER_CONCURRENT, shapes, recorded_us, err) ||
        !time_empty_launches(gpu, TIMER_SERIAL, shapes, true_us, err))
        return false;
    double gap_us = true_us[LONE] - recorded_us[LONE], all_threads = (double)blocks * threads;
    *overheads = (struct overheads){
        .launch_us = true_us[LONE],
        .block_us = (true_us[SMALL] - true_us[LONE]) / blocks,
        .gap_us = gap_us,
        .thread_bias_us = (recorded_us[LARGE] + gap_us - true_us[LARGE]) / all_threads};
    return true;
}

bool calibration_read_clock(struct gpu *gpu, double *clock_mhz, struct error *err)
{
    /* The first warms up. The difference of the other two leaves out what any launch takes. */
    const long long cycles[] = {1000, 10000, 210000};
    size_t first = timer_next_launch(gpu);
    for (size_t i = 0; i < COUNT_OF(cycles); i++)
        if (!tools_spin(gpu, cycles[i], err) || !gpu_finish(gpu, err))
            return false;
    struct arena *scratch = arena_create();
    double *durations_us = NULL;
    bool ok = timer_read(scratch, gpu, &durations_us, err);
    if (ok)
        *clock_mhz =
            (double)(cycles[2] - cycles[1]) / (durations_us[first + 2] - durations_us[first + 1]);
    arena_destroy(scratch);
    return ok;
}
