/* The error of a change's outputs, from the differences that the GPU sums up. */
#include "unit.h"

#include "judge/output_error.h"

enum { COUNT = 1000 };

/* What the kernel texcost_magnitudes gives. */
static const struct tc_magnitudes *magnitudes_of(const double *values, size_t count)
{
    static struct tc_magnitudes all;
    memset(&all, 0, sizeof all);
    for (size_t i = 0; i < count; i++) {
        double value = fabs(values[i]);
        tc_u64 bits;
        memcpy(&bits, &value, sizeof bits);
        size_t bin = bits >> 52;
        if (value == 0 || !isfinite(value))
            continue;
        all.count[bin]++;
        all.most[bin] = bits > all.most[bin] ? bits : all.most[bin];
        all.inverted_least[bin] = ~bits > all.inverted_least[bin] ? ~bits : all.inverted_least[bin];
    }
    return &all;
}

static struct output_error error_of(const double *expected, const double *found, size_t count)
{
    double scale = output_error_scale(magnitudes_of(expected, count));
    struct tc_difference all = {0};
    for (size_t i = 0; i < count; i++)
        all = tc_join_differences(all, tc_difference_of(expected[i], found[i], scale));
    return output_error_add(NO_OUTPUT_ERROR, all, (double)count);
}

/* From 0.05 to 50. */
static void fill_ramp(double *values, double unit)
{
    for (int i = 0; i < COUNT; i++)
        values[i] = (i + 1) * 0.05 * unit;
}

static void errors_are_shares_of_the_largest_magnitude(void **state)
{
    (void)state;
    static const double UNITS[] = {1e-300, -1e-36, 1, 1e36};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        double expected[COUNT], found[COUNT];
        fill_ramp(expected, UNITS[i]);
        fill_ramp(found, UNITS[i]);
        found[1] += 3 * UNITS[i], found[2] -= 4 * UNITS[i], found[3] += 1e-9 * UNITS[i];
        struct output_error error = error_of(expected, found, COUNT);
        assert_near(error.max, 0.08);
        assert_near(error.rms, sqrt(0.01 / COUNT));
        assert_near(error.differing, 2);
    }
}

static void a_marker_does_not_set_the_scale_however_many_have_it(void **state)
{
    (void)state;
    for (int marked = 1; marked < COUNT; marked *= 3) {
        double values[COUNT];
        fill_ramp(values, 1);
        for (int i = 0; i < marked; i++)
            values[i] = -9999;
        assert_near(output_error_scale(magnitudes_of(values, COUNT)), 50);
    }
}

static void a_few_outliers_do_not_set_it_and_are_held_to_their_own_size(void **state)
{
    (void)state;
    double expected[COUNT], found[COUNT];
    fill_ramp(expected, 1);
    for (int i = 0; i < 5; i++)
        expected[i] = 1e6 * (i + 4);
    assert_near(output_error_scale(magnitudes_of(expected, COUNT)), 50);
    memcpy(found, expected, sizeof found);
    found[0] += 4000;
    assert_near(error_of(expected, found, COUNT).max, 0.001);
}

static void a_mask_and_a_bright_part_set_it(void **state)
{
    (void)state;
    assert_near(output_error_scale(magnitudes_of((double[]){0, 1, 1, 0}, 4)), 1);
    assert_near(output_error_scale(magnitudes_of((double[]){0, 1, 2, 3}, 4)), 3);
    double values[COUNT];
    fill_ramp(values, 1);
    for (int i = 0; i < 30; i++)
        values[i] = 5000 + i;
    assert_near(output_error_scale(magnitudes_of(values, COUNT)), 5029);
}

static void equal_and_empty_outputs_have_no_error(void **state)
{
    (void)state;
    const double values[] = {7, 0, NAN, INFINITY}, zeros[4] = {0};
    const struct output_error errors[] = {error_of(values, values, 4), error_of(zeros, zeros, 4),
                                          error_of(zeros, zeros, 0)};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        assert_true(errors[i].max == 0 && errors[i].rms == 0 && errors[i].differing == 0);
}

static void any_difference_from_zeros_is_an_error_of_1(void **state)
{
    (void)state;
    struct output_error error = error_of((double[4]){0}, (double[4]){1e-20}, 4);
    assert_near(error.max, 1);
    assert_near(error.rms, 0.5);
}

static void a_number_that_is_no_longer_finite_is_an_error_of_1(void **state)
{
    (void)state;
    const double expected[] = {10, 9, INFINITY, 8};
    assert_near(error_of(expected, (double[]){NAN, 9, INFINITY, 8}, 4).max, 1);
    assert_near(error_of(expected, (double[]){10, 9, 0, 8}, 4).rms, 0.5);

    /* It does not hide a larger one. */
    assert_near(error_of(expected, (double[]){INFINITY, 39, INFINITY, 8}, 4).max, 3);
}

static void each_figure_is_that_of_the_worst_output(void **state)
{
    (void)state;
    const struct tc_difference outputs[] = {{0.5, 0.25, 1}, /* one number is far off */
                                            {0.1, 1, 100}}; /* all are a little off */
    for (size_t first = 0; first < COUNT_OF(outputs); first++) {
        struct output_error error = output_error_add(
            output_error_add(NO_OUTPUT_ERROR, outputs[first], 100), outputs[1 - first], 100);
        assert_near(error.max, 0.5);
        assert_near(error.rms, 0.1);
        assert_near(error.differing, 101);
    }
}

static bool needs_bytes(struct scalar_format scalar, double magnitude)
{
    return output_error_needs_bytes(scalar, magnitudes_of(&magnitude, 1));
}

static void only_large_32_bit_integers_are_compared_as_bytes(void **state)
{
    (void)state;
    const struct scalar_format word = {.kind = SCALAR_UNSIGNED, .bytes = 4};
    assert_true(needs_bytes(word, 65536));
    assert_false(needs_bytes(word, 65535));
    assert_true(needs_bytes((struct scalar_format){.kind = SCALAR_SIGNED, .bytes = 4}, 1e9));
    assert_false(needs_bytes((struct scalar_format){.kind = SCALAR_FLOAT, .bytes = 4}, 1e9));
    assert_false(needs_bytes((struct scalar_format){.kind = SCALAR_UNSIGNED, .bytes = 8}, 1e9));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_are_shares_of_the_largest_magnitude),
        cmocka_unit_test(a_marker_does_not_set_the_scale_however_many_have_it),
        cmocka_unit_test(a_few_outliers_do_not_set_it_and_are_held_to_their_own_size),
        cmocka_unit_test(a_mask_and_a_bright_part_set_it),
        cmocka_unit_test(equal_and_empty_outputs_have_no_error),
        cmocka_unit_test(any_difference_from_zeros_is_an_error_of_1),
        cmocka_unit_test(a_number_that_is_no_longer_finite_is_an_error_of_1),
        cmocka_unit_test(each_figure_is_that_of_the_worst_output),
        cmocka_unit_test(only_large_32_bit_integers_are_compared_as_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
