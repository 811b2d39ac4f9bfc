#include "capture/timing/overlap.h"

#include <string.h>
#include <sys/param.h>

uint64_t overlap_add(struct overlap *overlap, struct stretch launch)
{
    struct stretch *all = overlap->stretches, joined = launch;
    if (overlap->count == OVERLAP_STRETCHES) {
        overlap->count /= 2;
        memcpy(all, all + overlap->count, overlap->count * sizeof *all);
    }
    size_t after = overlap->count;
    while (after && all[after - 1].start_ns > launch.end_ns)
        after--;
    size_t first = after;
    uint64_t covered_ns = 0;
    while (first && all[first - 1].end_ns >= launch.start_ns) {
        const struct stretch met = all[--first];
        covered_ns += MIN(met.end_ns, launch.end_ns) - MAX(met.start_ns, launch.start_ns);
        joined =
            (struct stretch){MIN(joined.start_ns, met.start_ns), MAX(joined.end_ns, met.end_ns)};
    }
    memmove(all + first + 1, all + after, (overlap->count - after) * sizeof *all);
    all[first] = joined;
    overlap->count += 1 + first - after;
    return covered_ns;
}
