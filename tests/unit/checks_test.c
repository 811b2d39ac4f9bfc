/* Each check, on observations that are right and on ones that are wrong on purpose. */
#include "unit.h"

#include "driver/tools.h"
#include "judge/checks.h"

/* A kernel of two blocks, with one access and one fetch, in four runs. */
enum { ENTRY, BRANCH, ACCESS, POINTS };
enum { REAL, REAL_AGAIN, FLAT, FLAT_AGAIN, RUNS };

struct kernel {
    struct point points[POINTS];
    struct fetch fetch;
    bool replaced;
    uint64_t counts[RUNS][POINTS];
    struct fetch_observation fetches[RUNS];
};

static struct kernel ordinary_kernel(void)
{
    struct kernel kernel = {.points = {[ENTRY] = {.block = ENTRY, .instructions = 10},
                                       [BRANCH] = {.block = BRANCH, .instructions = 20},
                                       [ACCESS] = {.block = ENTRY, .address = span_of("%rd1")}},
                            .replaced = true};
    for (int run = 0; run < RUNS; run++) {
        kernel.counts[run][ENTRY] = 1000000;
        kernel.counts[run][BRANCH] = 500000;
        kernel.counts[run][ACCESS] = 12345;
        kernel.fetches[run] =
            (struct fetch_observation){.executions = 1000000, .coordinate_sum = 777};
    }
    return kernel;
}

static struct points points_of(struct kernel *kernel)
{
    return (struct points){.list = {kernel->points, POINTS}};
}

static struct observation run_of(struct kernel *kernel, int run)
{
    return (struct observation){.points = kernel->counts[run],
                                .fetches = &kernel->fetches[run],
                                .warps = kernel->counts[run]};
}

static struct steering steering_of(struct kernel *kernel)
{
    struct points points = points_of(kernel);
    struct observation runs[RUNS];
    for (int run = 0; run < RUNS; run++)
        runs[run] = run_of(kernel, run);
    return steering_find(&(struct compared_runs){&points,
                                                 &(fetch_list){&kernel->fetch, 1},
                                                 &kernel->replaced,
                                                 {&runs[REAL], &runs[REAL_AGAIN]},
                                                 {&runs[FLAT], &runs[FLAT_AGAIN]}});
}

static void set_flat(struct kernel *kernel, int point, uint64_t count)
{
    kernel->counts[FLAT][point] = kernel->counts[FLAT_AGAIN][point] = count;
}

static void passes_equal_work(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    struct steering steering = steering_of(&kernel);
    assert_false(steering.any);
    assert_int_equal(check_block_counts(steering).verdict, CHECK_PASSED);
    assert_int_equal(check_addresses(steering).verdict, CHECK_PASSED);
}

static void fails_a_branch_that_the_constant_skips(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    set_flat(&kernel, BRANCH, 0);
    struct steering steering = steering_of(&kernel);
    assert_near(steering.work_difference, 0.5);
    assert_int_equal(check_block_counts(steering).verdict, CHECK_FAILED);
}

static void overlooks_a_branch_on_a_rare_value(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    set_flat(&kernel, BRANCH, 499999);
    assert_true(steering_of(&kernel).any);
    assert_int_equal(check_block_counts(steering_of(&kernel)).verdict, CHECK_PASSED);
}

static void doubts_counts_that_vary_unless_the_change_is_far_larger(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    kernel.counts[REAL_AGAIN][BRANCH] = 510000;
    set_flat(&kernel, BRANCH, 480000);
    assert_int_equal(check_block_counts(steering_of(&kernel)).verdict, CHECK_NOT_CHECKABLE);
    set_flat(&kernel, BRANCH, 100000);
    assert_int_equal(check_block_counts(steering_of(&kernel)).verdict, CHECK_FAILED);
}

static void fails_an_access_that_goes_elsewhere(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    set_flat(&kernel, ACCESS, 1);
    assert_true(steering_of(&kernel).accesses);
    assert_int_equal(check_addresses(steering_of(&kernel)).verdict, CHECK_FAILED);
}

static void doubts_an_unsteady_address_unless_a_fetch_feeds_it(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    kernel.counts[REAL][ACCESS] = 1;
    assert_int_equal(check_addresses(steering_of(&kernel)).verdict, CHECK_NOT_CHECKABLE);
    kernel.points[ACCESS].follows_fetch = true;
    assert_int_equal(check_addresses(steering_of(&kernel)).verdict, CHECK_FAILED);
}

static void tells_steered_fetches_that_are_replaced_from_kept_ones(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    kernel.fetches[FLAT].coordinate_sum = kernel.fetches[FLAT_AGAIN].coordinate_sum = 1;
    assert_true(steering_of(&kernel).replaced_fetches && !steering_of(&kernel).accesses);
    assert_int_equal(check_addresses(steering_of(&kernel)).verdict, CHECK_FAILED);
    kernel.replaced = false;
    assert_true(!steering_of(&kernel).replaced_fetches && steering_of(&kernel).accesses);
}

static void sees_any_change_in_a_repeated_run(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    struct points points = points_of(&kernel);
    struct observation runs[] = {run_of(&kernel, 0), run_of(&kernel, 1), run_of(&kernel, 2),
                                 run_of(&kernel, 3)};
    kernel.counts[2][ACCESS]++;
    kernel.fetches[3].coordinate_sum++;
    assert_true(steering_same_work(&points, 1, &runs[0], &runs[1]));
    assert_false(steering_same_work(&points, 1, &runs[0], &runs[2]));
    assert_false(steering_same_work(&points, 1, &runs[0], &runs[3]));
}

static void measures_how_far_the_flat_runs_work_is_from_the_real_one(void **state)
{
    (void)state;
    struct kernel kernel = ordinary_kernel();
    set_flat(&kernel, BRANCH, 0);
    struct points points = points_of(&kernel);
    struct observation real = run_of(&kernel, REAL), flat = run_of(&kernel, FLAT);
    assert_near(steering_gap(&points, &real, &flat).scale, 2);
    assert_near(steering_gap(&points, &real, &flat).difference, 0.5);
}

static void passes_a_trace_only_if_nothing_speaks_against_it(void **state)
{
    (void)state;
    enum { WRONG = DIFFERS | DIFFERS_BEYOND_ROUNDING | DIFFERS_IN_NUMBERS };
    static const struct {
        struct trace_evidence evidence;
        enum verdict verdict;
    } CASES[] = {
        {{.output = {.written = WRONG}}, CHECK_PASSED},
        {{.output = {.written = WRONG, .steady = WRONG, .has_atomics = true}}, CHECK_PASSED},
        {{.output = {.written = WRONG}, .steering.replaced_fetches = true}, CHECK_PASSED},
        {{.output = {.written = WRONG}, .disagreements = 1}, CHECK_FAILED},
        {{.output = {.written = WRONG, .steady = WRONG}}, CHECK_FAILED},
        {{.output = {.written = WRONG}, .steering.control = true}, CHECK_FAILED},
        {{.output = {.written = WRONG}, .steering.accesses = true}, CHECK_FAILED},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(check_trace(CASES[i].evidence).verdict, CASES[i].verdict);
}

static void fails_a_witness_that_is_over_ten_points_away(void **state)
{
    (void)state;
    static const struct {
        struct witness_evidence evidence;
        enum verdict verdict;
    } CASES[] = {
        {{.witness.value = 0.41, .dummy = 0.5}, CHECK_PASSED},
        {{.witness.value = 0.39, .dummy = 0.5}, CHECK_FAILED},
        {{.witness.value = 0.61, .dummy = 0.5}, CHECK_FAILED},
        {{.witness.value = 0.61, .dummy = 0.5, .may_be_slowed = true}, CHECK_FAILED},
        {{.witness.value = 0.39, .dummy = 0.5, .may_be_slowed = true}, CHECK_NOT_CHECKABLE},
        {{.refusal = "unknown encoding", .dummy = 0.5}, CHECK_NOT_CHECKABLE},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(check_machine_code(CASES[i].evidence).verdict, CASES[i].verdict);
}

static void judges_the_dummys_output(void **state)
{
    (void)state;
    enum { WRONG = DIFFERS | DIFFERS_BEYOND_ROUNDING | DIFFERS_IN_NUMBERS };
    static const struct {
        struct output_evidence evidence;
        enum verdict verdict;
    } CASES[] = {
        {{.written = WRONG}, CHECK_PASSED},
        {{.written = WRONG, .has_atomics = true}, CHECK_PASSED},
        {{.written = WRONG, .steady = WRONG}, CHECK_FAILED},
        {{.written = WRONG, .steady = WRONG, .unsteady = WRONG}, CHECK_FAILED},
        {{.written = 0, .steady = WRONG}, CHECK_FAILED},
        {{.written = WRONG, .steady = DIFFERS}, CHECK_NOT_CHECKABLE},
        {{.written = WRONG, .unsteady = WRONG}, CHECK_NOT_CHECKABLE},
        {{.written = WRONG, .steady = WRONG, .has_atomics = true}, CHECK_NOT_CHECKABLE},
        {{.written = WRONG, .steady = WRONG, .mixed_formats = true}, CHECK_NOT_CHECKABLE},
        {{.written = 0}, CHECK_NOT_CHECKABLE},
        {{.written = DIFFERS | DIFFERS_BEYOND_ROUNDING}, CHECK_NOT_CHECKABLE},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(check_flat_output(CASES[i].evidence).verdict, CASES[i].verdict);
}

static void fails_arithmetic_that_was_lost_or_added(void **state)
{
    (void)state;
    const struct arithmetic_allowance none = {0}, fetches = {.in_fetches = 20},
                                      skipped = {.predicated = 20};
    assert_int_equal(check_arithmetic(1000, 1025, skipped).verdict, CHECK_PASSED);
    assert_int_equal(check_arithmetic(1000, 965, skipped).verdict, CHECK_FAILED);
    assert_int_equal(check_arithmetic(1000, 995, none).verdict, CHECK_PASSED);
    assert_int_equal(check_arithmetic(1000, 980, none).verdict, CHECK_FAILED);
    assert_int_equal(check_arithmetic(1000, 980, fetches).verdict, CHECK_PASSED);
    assert_int_equal(check_arithmetic(1000, 1020, fetches).verdict, CHECK_FAILED);
    assert_int_equal(check_arithmetic(NAN, 1000, none).verdict, CHECK_NOT_CHECKABLE);
}

static void fails_another_occupancy_or_added_spills(void **state)
{
    (void)state;
    struct occupancy_evidence evidence = {.same_blocks = true, .variant = 0.5, .kernel = 0.5};
    assert_int_equal(check_occupancy(evidence).verdict, CHECK_PASSED);
    evidence.added_spill_bytes = -8;
    assert_int_equal(check_occupancy(evidence).verdict, CHECK_PASSED);
    evidence.added_spill_bytes = 8;
    assert_int_equal(check_occupancy(evidence).verdict, CHECK_FAILED);
    evidence = (struct occupancy_evidence){.variant = 1, .kernel = 0.5};
    assert_int_equal(check_occupancy(evidence).verdict, CHECK_FAILED);
}

static struct timing_evidence timing_of(const double samples_us[5])
{
    return (struct timing_evidence){.baseline_us = samples_us,
                                    .rounds = 5,
                                    .launches = 1,
                                    .noise = {1, 0.99, 1.01},
                                    .clock_mhz = 1000,
                                    .nominal_clock_mhz = 1000};
}

static void finds_each_kind_of_noise_but_not_one_outlier(void **state)
{
    const double steady_us[] = {100, 101, 900, 100, 99}, loose_us[] = {100, 130, 80, 115, 90};
    struct timing_evidence calm = timing_of(steady_us), loose = timing_of(loose_us);
    struct timing_evidence unequal = calm, throttled = calm;
    unequal.noise = (struct estimate){1.03, 1.02, 1.04};
    throttled.clock_mhz = 500;
    assert_null(check_noise(*state, &calm).cause);
    assert_string_equal(check_noise(*state, &loose).cause, "spread");
    assert_float_equal(check_noise(*state, &loose).more[0].number, 25, 0.5);
    assert_string_equal(check_noise(*state, &unequal).cause, "self_race");
    assert_float_equal(check_noise(*state, &unequal).more[0].number, 3, 0.05);
    assert_string_equal(check_noise(*state, &throttled).cause, "throttled");
    assert_int_equal(check_self_race(calm.noise).verdict, CHECK_PASSED);
    assert_int_equal(check_self_race(unequal.noise).verdict, CHECK_FAILED);
}

static void finds_launches_that_are_too_short(void **state)
{
    (void)state;
    const double samples_us[] = {10, 10, 10, 10, 10};
    struct timing_evidence evidence = timing_of(samples_us);
    assert_false(check_is_too_short(&evidence));
    evidence.launches = 5;
    assert_true(check_is_too_short(&evidence));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(passes_equal_work),
        ARENA_TEST(fails_a_branch_that_the_constant_skips),
        ARENA_TEST(overlooks_a_branch_on_a_rare_value),
        ARENA_TEST(doubts_counts_that_vary_unless_the_change_is_far_larger),
        cmocka_unit_test(fails_an_access_that_goes_elsewhere),
        cmocka_unit_test(doubts_an_unsteady_address_unless_a_fetch_feeds_it),
        cmocka_unit_test(tells_steered_fetches_that_are_replaced_from_kept_ones),
        cmocka_unit_test(sees_any_change_in_a_repeated_run),
        cmocka_unit_test(measures_how_far_the_flat_runs_work_is_from_the_real_one),
        ARENA_TEST(passes_a_trace_only_if_nothing_speaks_against_it),
        ARENA_TEST(fails_a_witness_that_is_over_ten_points_away),
        cmocka_unit_test(judges_the_dummys_output),
        ARENA_TEST(fails_arithmetic_that_was_lost_or_added),
        ARENA_TEST(fails_another_occupancy_or_added_spills),
        ARENA_TEST(finds_each_kind_of_noise_but_not_one_outlier),
        cmocka_unit_test(finds_launches_that_are_too_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
