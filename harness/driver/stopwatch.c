#include "driver/stopwatch.h"

#include "driver/driver.h"

struct stopwatch {
    struct gpu *gpu;
    struct {
        LIBRARY_MEMBER(cuEventElapsedTime)
    } late;
    CUevent events[2];
};

static void release_event(struct gpu *gpu, uint64_t event)
{
    gpu->driver.cuEventDestroy((CUevent)event);
}

struct stopwatch *stopwatch_create(struct arena *arena, struct gpu *gpu, struct error *err)
{
    /* By its plain name: the header's macro names a version that drivers before 12.8 lack. */
    static const char *const NAMES[] = {"cuEventElapsedTime"};
    struct stopwatch *stopwatch = ARENA_NEW(arena, struct stopwatch, 1);
    stopwatch->gpu = gpu;
    if (!library_load(DRIVER_LIBRARY, NAMES, COUNT_OF(NAMES), &stopwatch->late, err))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(stopwatch->events); i++) {
        if (!DRIVER_TRY(gpu, "create an event", err, cuEventCreate(&stopwatch->events[i], 0)))
            return NULL;
        driver_defer(arena, gpu, release_event, (uint64_t)stopwatch->events[i]);
    }
    return stopwatch;
}

static bool record(const struct stopwatch *stopwatch, size_t event, struct error *err)
{
    return DRIVER_TRY(stopwatch->gpu, "record an event", err,
                      cuEventRecord(stopwatch->events[event], NULL));
}

bool stopwatch_start(const struct stopwatch *stopwatch, struct error *err)
{
    return record(stopwatch, 0, err);
}

bool stopwatch_stop(const struct stopwatch *stopwatch, double *elapsed_us, struct error *err)
{
    const CUevent *events = stopwatch->events;
    float elapsed_ms = 0;
    bool ok = record(stopwatch, 1, err) && gpu_finish(stopwatch->gpu, err) &&
              driver_check(stopwatch->gpu,
                           stopwatch->late.cuEventElapsedTime(&elapsed_ms, events[0], events[1]),
                           "read the events", err);
    *elapsed_us = (double)elapsed_ms * 1e3;
    return ok;
}
