/* Medians and their intervals. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* All NaN stands for "not measured". */
struct estimate {
    double value, low, high;
};

#define NO_ESTIMATE ((struct estimate){NAN, NAN, NAN})

/* Fewer samples than the first have no 95% interval by the sign test. */
enum { FEWEST_ROUNDS = 6, MOST_ROUNDS = 201, LONG_KERNEL_ROUNDS = 3 };

/* `sorted` is in ascending order, and not empty. */
double stats_quantile(const double *sorted, size_t count, double share);
void stats_sort(double *values, size_t count);

/* The sign test's interval holds the true median with a probability of at least 95%, whatever the
 * distribution. For fewer than FEWEST_ROUNDS samples, and at least LONG_KERNEL_ROUNDS, the interval
 * does that only if they are normal. */
struct estimate stats_median(const double *values, size_t count);

/* The median of the round-by-round ratios. The interval also covers the timer's step, and
 * `floor`: a share by which two builds may differ for reasons that no repetition averages out. */
struct estimate stats_ratio(const double *over, const double *under, size_t count, double step,
                            double floor);

/* Floors for that. Two builds of the same work lie at different addresses, and two cases' data does
 * too. The time that this moves is the same in every round. */
#define STATS_BUILD_FLOOR 0.002
#define STATS_CASE_FLOOR 0.005

/* The median, round by round, of (more - less) / under. */
double stats_excess(const double *more, const double *less, const double *under, size_t count);

#define STATS_TARGET_HALF_WIDTH 0.003

/* How many rounds bring a ratio's interval down to that target, if time allows. `spread` is one
 * sample's standard deviation as a share of the baseline. */
size_t stats_rounds(double spread, double round_s);

/* One minus the estimate. */
struct estimate stats_complement(struct estimate estimate);

bool stats_excludes(struct estimate estimate, double value);
