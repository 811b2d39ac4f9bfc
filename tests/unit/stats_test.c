/* Seeded properties of the statistics. */
#include "unit.h"

#include "judge/stats.h"

enum { RACES = 2000 };

/* Skewed and heavy-tailed, as timings are. Its median is 1. */
static double noise(uint64_t *seed, double size)
{
    return 1 + size * (1 / (1 - random_share(seed)) - 2);
}

static void median_intervals_hold_the_truth_and_no_more(void **state)
{
    (void)state;
    static const size_t COUNTS[] = {FEWEST_ROUNDS, 9, 10, 17, 50, MOST_ROUNDS};
    uint64_t seed = 1;
    double samples[MOST_ROUNDS];
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        int misses = 0;
        for (int race = 0; race < RACES; race++) {
            for (size_t round = 0; round < COUNTS[i]; round++)
                samples[round] = noise(&seed, 0.1);
            misses += stats_excludes(stats_median(samples, COUNTS[i]), 1);
        }
        assert_in_range(misses, RACES / 100, RACES * 6 / 100);
    }
}

static void three_normal_samples_hold_the_truth(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int misses = 0;
    for (int race = 0; race < RACES; race++) {
        double samples[LONG_KERNEL_ROUNDS];
        for (size_t round = 0; round < LONG_KERNEL_ROUNDS; round++) {
            double radius = sqrt(-2 * log(1 - random_share(&seed)));
            samples[round] = radius * cos(2 * M_PI * random_share(&seed));
        }
        misses += stats_excludes(stats_median(samples, LONG_KERNEL_ROUNDS), 0);
    }
    assert_in_range(misses, RACES / 100, RACES * 5 / 100);
}

static void medians_match_the_tables(void **state)
{
    (void)state;
    double samples[20];
    for (int i = 0; i < 20; i++)
        samples[i] = i * 7 % 20 + 1;
    struct estimate median = stats_median(samples, 20);
    assert_near(median.value, 10.5);
    assert_near(median.low, 6);
    assert_near(median.high, 15);
    assert_true(isnan(stats_median(samples, 0).value));
}

static void ratios_see_through_drift(void **state)
{
    (void)state;
    enum { ROUNDS = 31 };
    uint64_t seed = 2;
    int misses = 0;
    for (int race = 0; race < RACES; race++) {
        double over[ROUNDS], under[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            double drifting_us = 100 + 5 * round;
            over[round] = 1.5 * drifting_us * noise(&seed, 0.001);
            under[round] = drifting_us * noise(&seed, 0.001);
        }
        struct estimate ratio = stats_ratio(over, under, ROUNDS, 0, 0);
        assert_true(ratio.high - ratio.low < 0.1);
        misses += stats_excludes(ratio, 1.5);
    }
    assert_in_range(misses, 0, RACES * 5 / 100);
}

static void equal_samples_still_leave_the_timers_step_and_the_floor(void **state)
{
    (void)state;
    const double samples[] = {10, 10, 10, 10, 10, 10};
    struct estimate ratio = stats_ratio(samples, samples, COUNT_OF(samples), 0.1, 0.002);
    assert_near(ratio.low, 0.988);
    assert_near(ratio.high, 1.012);
}

static void rounds_are_bounded_and_grow_with_the_spread(void **state)
{
    (void)state;
    uint64_t seed = 4;
    for (int i = 0; i < RACES; i++) {
        double spread = 0.02 * random_share(&seed), round_s = pow(10, 2 - 8 * random_share(&seed));
        assert_in_range(stats_rounds(spread, round_s), FEWEST_ROUNDS, MOST_ROUNDS);
        assert_true(stats_rounds(2 * spread, round_s) >= stats_rounds(spread, round_s));
    }
    assert_true(stats_rounds(0.01, 0.002) > stats_rounds(0.001, 0.002));
    assert_in_range(stats_rounds(NAN, 0), FEWEST_ROUNDS, MOST_ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(median_intervals_hold_the_truth_and_no_more),
        cmocka_unit_test(three_normal_samples_hold_the_truth),
        cmocka_unit_test(medians_match_the_tables),
        cmocka_unit_test(ratios_see_through_drift),
        cmocka_unit_test(equal_samples_still_leave_the_timers_step_and_the_floor),
        cmocka_unit_test(rounds_are_bounded_and_grow_with_the_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
