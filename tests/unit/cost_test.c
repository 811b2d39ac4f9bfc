/* The cost, and each of its allowances alone. The kernel takes 100 us, so times read as points. */
#include "unit.h"

#include "judge/cost.h"

static const double *steady(struct arena *arena, double time_us)
{
    double *samples_us = ARENA_NEW(arena, double, FEWEST_ROUNDS);
    for (int round = 0; round < FEWEST_ROUNDS; round++)
        samples_us[round] = time_us;
    return samples_us;
}

static struct dummy_times usual(struct arena *arena, double time_us)
{
    return (struct dummy_times){steady(arena, time_us), true};
}

static struct dummy_times other_occupancy(struct arena *arena, double time_us)
{
    return (struct dummy_times){steady(arena, time_us), false};
}

static struct cost_evidence evidence_of(struct arena *arena, const struct dummy_times *once,
                                        const struct dummy_times *twice, size_t forms)
{
    return (struct cost_evidence){.rounds = FEWEST_ROUNDS,
                                  .kernel_us = steady(arena, 100),
                                  .once = once,
                                  .twice = twice,
                                  .forms = forms,
                                  .unvaried_forms = forms,
                                  .gap.scale = 1};
}

static struct estimate exactly(double value)
{
    return (struct estimate){value, value, value};
}

static void assert_estimate(struct estimate got, double value, double low, double high)
{
    assert_near(got.value, value);
    assert_near(got.low, low);
    assert_near(got.high, high);
}

static void the_fastest_form_counts(void **state)
{
    const struct dummy_times dummies[] = {usual(*state, 60), usual(*state, 50), usual(*state, 55)};
    assert_int_equal(cost_fastest(dummies, 3, FEWEST_ROUNDS) - dummies, 1);
}

static void a_form_with_another_occupancy_does_not_win(void **state)
{
    const struct dummy_times dummies[] = {other_occupancy(*state, 20), usual(*state, 60),
                                          other_occupancy(*state, 30)};
    assert_int_equal(cost_fastest(dummies, 3, FEWEST_ROUNDS) - dummies, 1);
}

static void before_the_race_the_first_form_with_the_right_occupancy_stands(void **state)
{
    const struct dummy_times dummies[] = {other_occupancy(*state, 20), usual(*state, 60),
                                          usual(*state, 30)};
    assert_int_equal(cost_fastest(dummies, 3, 0) - dummies, 1);
}

static void the_guard_is_allowed_for_only_where_instructions_take_time(void **state)
{
    (void)state;
    assert_estimate(cost_allow_for_guard(exactly(0.8), 0.08), 0.22, 0.184, 0.28);
    assert_estimate(cost_allow_for_guard(exactly(0.8), 0), 0.2, 0.2, 0.2);
}

static void a_stream_may_add_a_little_time_that_is_not_the_fetches(void **state)
{
    (void)state;
    assert_estimate(cost_allow_for_stream(exactly(0.5), 120), 0.5, 60 / 120.6, 0.5);
    assert_estimate(cost_allow_for_stream(exactly(0.5), 10), 0.5, 5 / 10.1, 0.5);
    assert_estimate(cost_allow_for_stream(exactly(-0.02), 10), -0.02, -0.02, -0.02);
}

static void without_doubled_guards_the_whole_variation_is_allowed_for(void **state)
{
    const struct dummy_times once[] = {usual(*state, 91), usual(*state, 90)};
    struct cost_evidence evidence = evidence_of(*state, once, NULL, 2);
    evidence.second_guard.share = 0.004;
    double margin = (0.02 + STATS_BUILD_FLOOR) * 0.9;
    assert_estimate(cost_judge(&evidence).share, 0.101, 0.1 - margin, 0.101 + margin);
}

static void a_borrowed_guard_of_another_occupancy_is_only_a_bound(void **state)
{
    struct dummy_times once = usual(*state, 50), twice = usual(*state, 80),
                       site = usual(*state, 90);
    twice.has_baseline_occupancy = false;
    struct cost_evidence whole = evidence_of(*state, &once, &twice, 1),
                         evidence = evidence_of(*state, &site, NULL, 1);
    evidence.second_guard = cost_second_guard(&whole);
    struct estimate cost = cost_judge(&evidence).share;
    assert_near(cost.value, 0.1);
    assert_near(cost.high, 0.4 + 0.9 * STATS_BUILD_FLOOR);
}

static void a_doubled_guard_that_is_faster_gives_the_cost(void **state)
{
    (void)state;
    struct estimate cost = cost_allow_for_guard(exactly(0.85), -0.15);
    assert_near(cost.value, 0.3);
    assert_true(cost.low < 0.15 && cost.high > 0.31);
}

static void a_doubled_guard_with_another_occupancy_only_bounds_the_cost(void **state)
{
    const struct dummy_times once = usual(*state, 60), twice = other_occupancy(*state, 80);
    struct cost_evidence evidence = evidence_of(*state, &once, &twice, 1);
    struct estimate cost = cost_judge(&evidence).share;
    assert_near(cost.value, 0.4);
    assert_true(cost.high >= 0.6);
}

static void a_second_guard_that_saves_time_shows_variation_between_builds(void **state)
{
    struct dummy_times once[] = {usual(*state, 40), usual(*state, 60)};
    struct dummy_times twice[] = {usual(*state, 44), usual(*state, 66)};
    struct cost_evidence evidence = evidence_of(*state, once, twice, 2);
    assert_estimate(cost_allow_for_build_variation(exactly(0.6), &evidence), 0.6, 0.6, 0.6);
    twice[1] = usual(*state, 55);
    assert_estimate(cost_allow_for_build_variation(exactly(0.6), &evidence), 0.6, 0.6, 0.65);
    once[1] = usual(*state, 200);
    assert_estimate(cost_allow_for_build_variation(exactly(0.6), &evidence), 0.6, 0.6, 0.7);
    once[1].has_baseline_occupancy = false;
    assert_estimate(cost_allow_for_build_variation(exactly(0.6), &evidence), 0.6, 0.6, 0.6);
}

static void varied_loads_leave_the_other_forms_figure_in_the_interval(void **state)
{
    assert_estimate(cost_allow_for_varied_loads(exactly(0.5), exactly(0.2)), 0.5, 0.2, 0.5);
    assert_estimate(cost_allow_for_varied_loads(exactly(0.5), exactly(-1)), 0.5, 0, 0.5);
    const struct dummy_times dummies[] = {usual(*state, 80), usual(*state, 50)};
    struct cost_evidence evidence = evidence_of(*state, dummies, dummies, 2);
    assert_true(cost_judge(&evidence).share.low > 0.49);
    evidence.unvaried_forms = 1;
    assert_true(cost_judge(&evidence).share.low < 0.2);
}

static void slow_paths_widen_the_side_that_they_bias(void **state)
{
    (void)state;
    const struct work_gap more = {.scale = 0.9, .slow_paths = 0.1}, none = {.scale = 0.9};
    const struct work_gap fewer = {.scale = 1.1, .slow_paths = -0.1};
    assert_estimate(cost_allow_for_slow_paths(exactly(0.5), more), 0.5, 0.5, 0.55);
    assert_estimate(cost_allow_for_slow_paths(exactly(0.5), fewer), 0.5, 0.45, 0.5);
    assert_estimate(cost_allow_for_slow_paths(exactly(0.5), none), 0.5, 0.5, 0.5);
}

static void flat_data_widens_the_cost_by_the_time_that_it_does_not_explain(void **state)
{
    (void)state;
    struct flat_evidence evidence = {
        {.control = true}, {.scale = 2}, .kernel_us = 400, .flat_us = 100, .dummy_us = 50};
    assert_estimate(cost_allow_for_flat_data(exactly(0.5), evidence), 0.5, 0.25, 0.75);
    evidence.gap.difference = 0.1;
    assert_estimate(cost_allow_for_flat_data(exactly(0.5), evidence), 0.5, 0.15, 0.85);
    evidence.steering.accesses = true;
    assert_estimate(cost_allow_for_flat_data(exactly(0.5), evidence), 0.5, 0, 1);
}

static void the_tape_is_allowed_for_by_the_larger_overhead(void **state)
{
    (void)state;
    const struct tape_overhead hidden = {0, 0.1, 0.5, 0}, waiting = {0.2, 0.04, 0.5, 0};
    assert_estimate(cost_allow_for_tape(exactly(0.5), hidden), 0.585, 0.535, 0.635);
    assert_estimate(cost_allow_for_tape(exactly(0.5), waiting), 0.7, 0.6, 0.8);
    const struct estimate guarded = {0.5, 0.38, 0.62};
    assert_estimate(cost_allow_for_tape(guarded, hidden), 0.585, 0.455, 0.715);
}

/* As `voting_cascade` of bench/accuracy, whose first tape costs several times what a second does.
 */
static void a_tape_may_be_as_dear_as_a_guard(void **state)
{
    const struct dummy_times once = usual(*state, 67.5), twice = usual(*state, 71.6),
                             doubled = usual(*state, 68.1);
    struct cost_evidence evidence = evidence_of(*state, &once, &twice, 1);
    evidence.doubled_tape = &doubled;
    evidence.taped_kernel = usual(*state, 100);
    struct estimate cost = cost_judge(&evidence).share;
    assert_near(cost.value, 0.325 + 0.25 * 0.041 + 0.85 * 0.006);
    assert_near(cost.high, 0.325 + 0.675 * STATS_BUILD_FLOOR + 2 * 0.041);
}

static void a_second_tape_that_overflows_a_cache_only_widens_the_interval(void **state)
{
    (void)state;
    const struct tape_overhead overflowing = {.on_kernel = 1, .again = 4, .dummy = 1.8};
    assert_estimate(cost_allow_for_tape(exactly(-0.8), overflowing), 0.2, 0, 1);
}

static void a_taped_kernel_that_spills_is_left_out(void **state)
{
    const struct dummy_times dummy = usual(*state, 50);
    struct cost_evidence evidence = evidence_of(*state, &dummy, &dummy, 1);
    evidence.doubled_tape = &dummy;
    evidence.taped_kernel = usual(*state, 120);
    assert_near(cost_judge(&evidence).share.value, 0.7);
    assert_near(cost_of_misses(&evidence, steady(*state, 90)).value, 0.3);
    evidence.taped_kernel.has_baseline_occupancy = false;
    assert_near(cost_judge(&evidence).share.value, 0.5);
}

static void the_interval_covers_a_witness_on_either_side(void **state)
{
    (void)state;
    assert_estimate(cost_allow_for_witness(exactly(0.5), exactly(-1)), 0.5, -1, 0.5);
    assert_estimate(cost_allow_for_witness(exactly(0.5), exactly(0.8)), 0.5, 0.5, 0.8);
}

static void the_flat_run_is_the_baseline_unless_spread_constants_slow_it(void **state)
{
    const struct dummy_times dummy = usual(*state, 50);
    struct cost_evidence evidence = evidence_of(*state, &dummy, &dummy, 1);
    evidence.flat_us = steady(*state, 200);
    assert_true(cost_judge(&evidence).flat_basis);
    assert_near(cost_judge(&evidence).share.value, 0.75);
    assert_near(cost_of_misses(&evidence, steady(*state, 150)).value, 0.25);
    evidence.flat_is_spread = true;
    assert_near(cost_judge(&evidence).share.value, 0.5);
}

static void a_dummy_that_is_slower_than_the_kernel_gives_no_cost(void **state)
{
    const struct dummy_times slightly = usual(*state, 103), much = usual(*state, 120);
    struct cost_evidence evidence = evidence_of(*state, &slightly, &slightly, 1);
    assert_near(cost_judge(&evidence).share.value, -0.03);
    evidence = evidence_of(*state, &much, &much, 1);
    assert_true(isnan(cost_judge(&evidence).share.value));
}

/* Skewed and heavy-tailed, as timings are. Its median is 1. */
static double jitter(uint64_t *seed)
{
    return 1 + 0.002 * (1 / (1 - random_share(seed)) - 2);
}

static void costs_are_ordered_at_most_whole_and_hold_the_truth(void **state)
{
    enum { RACES = 2000, ROUNDS = 15 };
    uint64_t seed = 3;
    int misses = 0;
    for (int race = 0; race < RACES; race++) {
        double truth = random_share(&seed), guard = 0.05 * random_share(&seed);
        /* The first guard may hide behind other work, wholly or in part. */
        double first_guard = guard * random_share(&seed);
        double kernel_us[ROUNDS], once_us[ROUNDS], twice_us[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            kernel_us[round] = 100 * jitter(&seed);
            once_us[round] = 100 * (1 - truth + first_guard) * jitter(&seed);
            twice_us[round] = 100 * (1 - truth + first_guard + guard) * jitter(&seed);
        }
        const struct dummy_times once = {once_us, true}, twice = {twice_us, true};
        struct cost_evidence evidence = evidence_of(*state, &once, &twice, 1);
        evidence.rounds = ROUNDS;
        evidence.kernel_us = kernel_us;
        struct estimate cost = cost_judge(&evidence).share;
        assert_true(cost.low <= cost.value && cost.value <= cost.high && cost.high <= 1);
        assert_true(fabs(cost.value - truth) < 0.06);
        misses += stats_excludes(cost, truth);
    }
    assert_in_range(misses, 0, RACES * 5 / 100);
}

static void machine_code_alone_gets_a_wide_interval_and_none_if_slower(void **state)
{
    (void)state;
    struct cost cost = cost_of_machine_code((struct estimate){0.50, 0.49, 0.51});
    assert_true(cost.from_machine_code);
    assert_near(cost.share.value, 0.50);
    assert_near(cost.share.low, 0.47);
    assert_near(cost.share.high, 0.61);
    assert_near(cost_of_machine_code((struct estimate){0.95, 0.95, 0.95}).share.high, 1);
    assert_true(isnan(cost_of_machine_code((struct estimate){-0.02, -0.03, -0.01}).share.value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machine_code_alone_gets_a_wide_interval_and_none_if_slower),
        ARENA_TEST(the_fastest_form_counts),
        ARENA_TEST(without_doubled_guards_the_whole_variation_is_allowed_for),
        ARENA_TEST(a_borrowed_guard_of_another_occupancy_is_only_a_bound),
        ARENA_TEST(a_form_with_another_occupancy_does_not_win),
        ARENA_TEST(before_the_race_the_first_form_with_the_right_occupancy_stands),
        cmocka_unit_test(the_guard_is_allowed_for_only_where_instructions_take_time),
        cmocka_unit_test(a_stream_may_add_a_little_time_that_is_not_the_fetches),
        cmocka_unit_test(a_doubled_guard_that_is_faster_gives_the_cost),
        ARENA_TEST(a_doubled_guard_with_another_occupancy_only_bounds_the_cost),
        ARENA_TEST(a_second_guard_that_saves_time_shows_variation_between_builds),
        ARENA_TEST(varied_loads_leave_the_other_forms_figure_in_the_interval),
        cmocka_unit_test(slow_paths_widen_the_side_that_they_bias),
        cmocka_unit_test(flat_data_widens_the_cost_by_the_time_that_it_does_not_explain),
        cmocka_unit_test(the_tape_is_allowed_for_by_the_larger_overhead),
        ARENA_TEST(a_tape_may_be_as_dear_as_a_guard),
        cmocka_unit_test(a_second_tape_that_overflows_a_cache_only_widens_the_interval),
        ARENA_TEST(a_taped_kernel_that_spills_is_left_out),
        cmocka_unit_test(the_interval_covers_a_witness_on_either_side),
        ARENA_TEST(the_flat_run_is_the_baseline_unless_spread_constants_slow_it),
        ARENA_TEST(a_dummy_that_is_slower_than_the_kernel_gives_no_cost),
        ARENA_TEST(costs_are_ordered_at_most_whole_and_hold_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
