#include "driver/calibration.h"

#include "driver/memory.h"
#include "driver/timer.h"
#include "driver/tools.h"

#include <math.h>

/* Launches are timed in groups, since some GPUs' own clock has a step of 1 us. */
enum { GROUPS = 3, GROUP_LAUNCHES = 10, STAMPS = GROUPS * GROUP_LAUNCHES + 1, RECORDS = 9 };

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

static int compare_durations(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* The median of the same kernel's records. Each launch runs alone, as a timed one does. */
static bool time_by_records(struct arena *arena, struct gpu *gpu, gpu_address stamps,
                            double *recorded_us, struct error *err)
{
    double *durations_us = NULL;
    for (size_t i = 0; i < RECORDS; i++)
        if (!tools_stamp(gpu, stamps, err) || !gpu_finish(gpu, err))
            return false;
    if (!timer_read(arena, gpu, &durations_us, err))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < RECORDS; i++)
        if (!isnan(durations_us[i]))
            durations_us[count++] = durations_us[i];
    list_sort(durations_us, count, sizeof *durations_us, compare_durations);
    *recorded_us = count ? durations_us[count / 2] : 0;
    return true;
}

bool calibration_set_offset(struct gpu *gpu, struct error *err)
{
    struct arena *scratch = arena_create();
    gpu_address stamps = tools_scratch(gpu);
    double period_us = 0, recorded_us = 0;
    timer_set_offset(gpu, 0);
    bool ok = time_in_stream(gpu, stamps, &period_us, err) &&
              time_by_records(scratch, gpu, stamps, &recorded_us, err);
    timer_set_offset(gpu, ok ? fmax(recorded_us - period_us, 0) : 0);
    arena_destroy(scratch);
    return ok;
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
