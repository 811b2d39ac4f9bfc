/* The proof that a coordinate lies at a texel's centre, and what must not pass for one. */
#include "unit.h"

#include "ptx/centres.h"

#define WHOLE "cvt.rn.f32.s32 %whole, %tid.x;\n"
#define CENTRE WHOLE "add.f32 %x, %whole, 0f3F000000;\n"

/* Of %x, in a function that has these instructions. */
static enum centre centre_in(struct arena *arena, const char *code)
{
    const struct module *module =
        parse(arena, arena_format(arena, PTX_HEADER ".func f(.reg .f32 %%given)\n{\n%s}\n", code));
    return centres_of(centres_create(arena, module, module->functions.items), span_of("%x"));
}

static void proves_an_integer_and_a_half_however_it_is_stepped(void **state)
{
    static const char *const PROVEN[] = {
        CENTRE,
        "mov.b32 %x, 0fC0200000;\n", /* -2.5 */
        CENTRE "$L: add.f32 %next, %x, 0f3F800000; mov.f32 %x, %next; @%p bra $L;\n",
        WHOLE "sub.ftz.f32 %sum, %whole, %whole; sub.f32 %x, %sum, 0f3FC00000;\n",
        CENTRE "selp.f32 %x, %x, 0f3F000000, %p; max.f32 %x, %x, 0f3FC00000;\n",
        "cvt.rn.f64.u32 %d, %r; add.f64 %e, %d, 0d3FE0000000000000; cvt.rn.f32.f64 %x, %e;\n"};
    for (size_t i = 0; i < COUNT_OF(PROVEN); i++)
        assert_int_equal(centre_in(*state, PROVEN[i]), CENTRE_PROVEN);
}

static void allows_for_nan_after_rounding_a_float(void **state)
{
    assert_int_equal(centre_in(*state, "cvt.rmi.f32.f32 %a, %given; add.f32 %x, %a, 0f3F000000;\n"),
                     CENTRE_OR_NAN);
}

static void proves_nothing_that_may_be_otherwise(void **state)
{
    static const char *const UNPROVEN[] = {
        "", WHOLE "mov.f32 %x, %whole;\n", "add.f32 %x, %given, 0f3F000000;\n",
        CENTRE "@%p mov.f32 %x, %given;\n", CENTRE "$L: add.f32 %x, %x, 0f3F000000; @%p bra $L;\n",
        CENTRE "$L: mov.f32 %x, %later; add.f32 %later, %x, 0f3E800000; @%p bra $L;\n",
        CENTRE "mul.f32 %x, %x, 0f40000000;\n", CENTRE "add.sat.f32 %x, %x, 0f3F800000;\n",
        CENTRE "add.s32 %x, %x, 1;\n", CENTRE "mov.b64 {%x, %y}, %pair;\n",
        CENTRE "ld.global.f32 %x, [%at];\n", CENTRE "cvt.rzi.s32.f32 %x, %x;\n",
        /* Two large numbers lose the half, and their difference is small again. */
        CENTRE "cvt.rn.f32.s32 %origin, %r; sub.f32 %x, %x, %origin;\n",
        CENTRE "sub.f32 %x, %x, 0f4B000000;\n"};
    for (size_t i = 0; i < COUNT_OF(UNPROVEN); i++)
        if (centre_in(*state, UNPROVEN[i]) != CENTRE_UNPROVEN)
            fail_msg("%s", UNPROVEN[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(proves_an_integer_and_a_half_however_it_is_stepped),
        ARENA_TEST(allows_for_nan_after_rounding_a_float),
        ARENA_TEST(proves_nothing_that_may_be_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
