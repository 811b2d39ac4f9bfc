#include "judge/steering.h"

#include <string.h>

/* Library functions branch on rare values, such as an exact zero. Even if each such thread holds
 * up a whole warp, this share of the work moves the time by a third of a point. */
static const double NEGLIGIBLE_WORK = 1e-4;

/* A count that varies between runs on the same data differs only if it differs by far more. */
static const double UNSTEADY_MARGIN = 4, UNSTEADY_SHARE = 0.2;

/* One counter in the two real runs and the two flat ones. */
struct readings {
    uint64_t real[2], flat[2];
};

static double distance(uint64_t a, uint64_t b)
{
    return (double)(a > b ? a - b : b - a);
}

static bool is_steady(struct readings readings)
{
    return readings.real[0] == readings.real[1] && readings.flat[0] == readings.flat[1];
}

static bool all_equal(struct readings readings)
{
    return is_steady(readings) && readings.real[0] == readings.flat[0];
}

static struct readings point_readings(const struct compared_runs *runs, size_t i)
{
    return (struct readings){{runs->real.first->points[i], runs->real.second->points[i]},
                             {runs->flat.first->points[i], runs->flat.second->points[i]}};
}

#define FETCH_READINGS(runs, i, field)                                                             \
    ((struct readings){                                                                            \
        {(runs)->real.first->fetches[i].field, (runs)->real.second->fetches[i].field},             \
        {(runs)->flat.first->fetches[i].field, (runs)->flat.second->fetches[i].field}})

static double count_difference(struct readings counts, struct steering *steering)
{
    double difference = distance(counts.real[0], counts.flat[0]);
    if (is_steady(counts))
        return difference;
    steering->unsteady_blocks = true;
    double noise =
        distance(counts.real[0], counts.real[1]) + distance(counts.flat[0], counts.flat[1]);
    bool clear = difference > UNSTEADY_MARGIN * noise &&
                 difference > UNSTEADY_SHARE * (double)counts.real[0];
    return clear ? difference : 0;
}

/* Sums over different numbers of executions differ anyway. There, all that can be said is whether
 * the address is computed from a fetch. */
static bool addresses_differ(struct readings sums, struct readings counts, bool follows_fetch,
                             struct steering *steering)
{
    steering->any |= sums.real[0] != sums.flat[0];
    if (!all_equal(counts)) {
        steering->unsteady_addresses = true;
        return follows_fetch && sums.real[0] != sums.flat[0];
    }
    steering->unsteady_addresses |= !is_steady(sums);
    return sums.real[0] != sums.flat[0] && (is_steady(sums) || follows_fetch);
}

struct steering steering_find(const struct compared_runs *runs)
{
    struct steering steering = {0};
    double executed = 0, changed = 0;
    for (size_t i = 0; i < runs->points->list.count; i++) {
        const struct point *point = &runs->points->list.items[i];
        struct readings readings = point_readings(runs, i);
        if (point->slow_operand.length)
            continue;
        if (point->address.length) {
            steering.accesses |= addresses_differ(readings, point_readings(runs, point->block),
                                                  point->follows_fetch, &steering);
            continue;
        }
        steering.any |= readings.real[0] != readings.flat[0];
        executed += (double)readings.real[0] * (double)point->instructions;
        changed += count_difference(readings, &steering) * (double)point->instructions;
    }
    for (size_t i = 0; i < runs->fetches->count; i++)
        *(runs->replaced[i] ? &steering.replaced_fetches : &steering.accesses) |= addresses_differ(
            FETCH_READINGS(runs, i, coordinate_sum), FETCH_READINGS(runs, i, executions),
            runs->fetches->items[i].follows_fetch, &steering);
    steering.work_difference = executed > 0 ? changed / executed : 0;
    steering.control = steering.work_difference > NEGLIGIBLE_WORK;
    return steering;
}

struct work_gap steering_gap(const struct points *points, const struct observation *real,
                             const struct observation *flat)
{
    double in_real = 0, in_flat = 0, changed = 0, slow = 0;
    for (size_t i = 0; i < points->list.count; i++) {
        double instructions = (double)points->list.items[i].instructions;
        in_real += instructions * (double)real->warps[i];
        in_flat += instructions * (double)flat->warps[i];
        changed += instructions * distance(real->warps[i], flat->warps[i]);
        if (points->list.items[i].slow_operand.length)
            slow += instructions * ((double)flat->warps[i] - (double)real->warps[i]);
    }
    if (in_real == 0 || in_flat == 0)
        return (struct work_gap){0, 1, 0};
    return (struct work_gap){changed / in_real, in_real / in_flat, slow / in_real};
}

bool steering_same_work(const struct points *points, size_t fetches, const struct observation *a,
                        const struct observation *b)
{
    for (size_t i = 0; i < fetches; i++)
        if (a->fetches[i].coordinate_sum != b->fetches[i].coordinate_sum)
            return false;
    return memcmp(a->points, b->points, points->list.count * sizeof *a->points) == 0;
}
