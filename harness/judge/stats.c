#include "judge/stats.h"

#include "base/arena.h"

#include <string.h>

static const double TAIL = 0.025;

/* The median of three normal samples lies within 1.34 times their range of the truth, 95 times in
 * 100. This has something to spare. */
static const double RANGES_EITHER_WAY = 1.5;

/* A race lasts at least the first if rounds are cheap, and at most the second if it can help it. */
static const double SHORTEST_RACE_S = 0.01, LONGEST_RACE_S = 0.5;

static int compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void stats_sort(double *values, size_t count)
{
    list_sort(values, count, sizeof *values, compare_doubles);
}

double stats_quantile(const double *sorted, size_t count, double share)
{
    double position = share * (double)(count - 1);
    double below = sorted[(size_t)floor(position)], above = sorted[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

/* The most samples that may lie beyond each end of the interval. */
static size_t samples_outside(size_t count)
{
    double n = (double)count, below = 0;
    for (size_t outside = 0; outside < count / 2; outside++) {
        double k = (double)outside;
        below += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * M_LN2);
        if (below > TAIL)
            return outside ? outside - 1 : 0;
    }
    return 0;
}

struct estimate stats_median(const double *values, size_t count)
{
    if (!count)
        return NO_ESTIMATE;
    struct arena *scratch = arena_create();
    double *sorted = memcpy(ARENA_NEW(scratch, double, count), values, count * sizeof *values);
    stats_sort(sorted, count);
    size_t outside = samples_outside(count);
    struct estimate median = {stats_quantile(sorted, count, 0.5), sorted[outside],
                              sorted[count - 1 - outside]};
    if (count < FEWEST_ROUNDS) {
        double margin = RANGES_EITHER_WAY * (median.high - median.low);
        median = (struct estimate){median.value, median.value - margin, median.value + margin};
    }
    arena_destroy(scratch);
    return median;
}

/* The median of (over - less) / under; `less` may be NULL. */
static struct estimate paired(const double *over, const double *less, const double *under,
                              size_t count)
{
    struct arena *scratch = arena_create();
    double *ratios = ARENA_NEW(scratch, double, count);
    for (size_t i = 0; i < count; i++)
        ratios[i] = (over[i] - (less ? less[i] : 0)) / under[i];
    struct estimate median = stats_median(ratios, count);
    arena_destroy(scratch);
    return median;
}

struct estimate stats_ratio(const double *over, const double *under, size_t count, double step,
                            double floor)
{
    struct estimate ratio = paired(over, NULL, under, count);
    double margin = floor * ratio.value + step / stats_median(under, count).value;
    return (struct estimate){ratio.value, ratio.low - margin, ratio.high + margin};
}

double stats_excess(const double *more, const double *less, const double *under, size_t count)
{
    return paired(more, less, under, count).value;
}

size_t stats_rounds(double spread, double round_s)
{
    /* A ratio has two samples' noise, and a median 1.25 times a mean's. */
    double needed = pow(1.96 * 1.25 * M_SQRT2 * spread / STATS_TARGET_HALF_WIDTH, 2);
    double rounds = fmin(fmax(needed, SHORTEST_RACE_S / round_s), LONGEST_RACE_S / round_s);
    return (size_t)fmin(fmax(rounds, FEWEST_ROUNDS), MOST_ROUNDS);
}

struct estimate stats_complement(struct estimate estimate)
{
    return (struct estimate){1 - estimate.value, 1 - estimate.high, 1 - estimate.low};
}

bool stats_excludes(struct estimate estimate, double value)
{
    return value < estimate.low || value > estimate.high;
}
