#include "unit.h"

#include "builds/sample.h"

enum { RESIDENT = 264 };

static const unsigned GRID[3] = {45, 48, 48};

static void a_long_launch_has_a_sample_that_fills_the_gpu_in_each_run(void **state)
{
    (void)state;
    struct sample sample;
    assert_true(sample_choose(GRID, RESIDENT, 60000, &sample));
    assert_int_equal(sample.run, 648);
    assert_int_equal(sample.stretch * SAMPLE_RUNS, 45 * 48 * 48);
    assert_true(sample_choose(GRID, RESIDENT, 6e6, &sample));
    assert_int_equal(sample.run, RESIDENT);
}

static void a_short_launch_or_a_small_or_vast_grid_has_none(void **state)
{
    (void)state;
    struct sample sample;
    assert_false(sample_choose(GRID, RESIDENT, 15000, &sample));
    assert_false(sample_choose((unsigned[]){32, 32, 4}, RESIDENT, 6e6, &sample));
    assert_false(sample_choose((unsigned[]){1 << 20, 1 << 13, 1}, RESIDENT, 6e6, &sample));
}

/* NULL if it is refused. */
static const char *sampled(void **state, const char *body)
{
    struct sample sample;
    struct error err;
    struct span ptx = span_of(arena_format(
        *state, PTX_HEADER ".entry k() {\n.reg .b32 %%r<4>; .reg .pred %%p1;\n%s\nret;\n}", body));
    assert_true(sample_choose(GRID, RESIDENT, 60000, &sample));
    return sample_apply(*state, &sample, &ptx, &err) ? ptx.at : NULL;
}

static void the_code_sees_the_real_grid(void **state)
{
    const char *ptx = sampled(state, "mov.u32 %r1, %nctaid.x; mov.u32 %r2, %ctaid.z;");
    assert_non_null(strstr(ptx, "mov.u32 %r1, 45;"));
    assert_non_null(strstr(ptx, "div.u32 %tc_at, %tc_at, 2160;\nrem.u32 %r2, %tc_at, 48;"));
    assert_null(strstr(ptx, "%ctaid.z"));
}

static void any_other_reading_of_its_place_is_refused(void **state)
{
    assert_null(sampled(state, "cvt.u32.u16 %r1, %ctaid.y;"));
    assert_null(sampled(state, "@%p1 mov.u32 %r1, %ctaid.y;"));
    assert_null(sampled(state, "mov.u32 %r1, %clusterid.x;"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_launch_has_a_sample_that_fills_the_gpu_in_each_run),
        cmocka_unit_test(a_short_launch_or_a_small_or_vast_grid_has_none),
        ARENA_TEST(the_code_sees_the_real_grid),
        ARENA_TEST(any_other_reading_of_its_place_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
