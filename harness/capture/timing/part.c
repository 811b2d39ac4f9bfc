#include "capture/timing/part.h"

#include "base/process.h"
#include "capture/recording/settings.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    struct settings settings;
    atomic_bool is_profiling, is_closed, has_begun;
    atomic_int ranges, shared_ranges; /* that are open: all, and those that hold for all threads */
    double earlier_s, since_s;        /* its time up to the last change, and when that was */
} part = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local int own_ranges;

static void start(void)
{
    part.settings = settings_read(arena_create());
    part.is_profiling = !part.settings.profiler_api;
    part.since_s = (double)part.settings.start_us * 1e-6;
}

const char *part_range(void)
{
    pthread_once(&part.once, start);
    return part.settings.range;
}

bool part_is_open(void)
{
    bool is_in_range = !part_range() || part.ranges > 0;
    if (!part.has_begun)
        part.has_begun = process_clock_s() >= (double)part.settings.start_us * 1e-6;
    return is_in_range && part.has_begun && part.is_profiling && !part.is_closed;
}

bool part_has_thread(void)
{
    return part_is_open() && (!part.settings.range || own_ranges > 0 || part.shared_ranges > 0);
}

double part_seconds(void)
{
    pthread_mutex_lock(&part.lock);
    bool is_open = part_is_open();
    double now_s = fmax(process_clock_s(), part.since_s);
    double seconds = part.earlier_s += is_open ? now_s - part.since_s : 0;
    part.since_s = now_s;
    pthread_mutex_unlock(&part.lock);
    return seconds;
}

void part_switch_profiler(bool is_on)
{
    (void)part_seconds();
    part.is_profiling = is_on || !part.settings.profiler_api;
}

void part_change_range(int change, bool is_this_threads)
{
    (void)part_seconds();
    part.ranges += change;
    if (is_this_threads)
        own_ranges += change;
    else
        part.shared_ranges += change;
}

void part_close(void)
{
    (void)part_seconds();
    part.is_closed = true;
}
