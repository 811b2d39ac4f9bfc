/* Which sums in global memory may become atomic adds. */
#include "unit.h"

#include "ptx/accumulations.h"

#define LOAD "ld.global.f32 %old, [%a];\n"
#define ADD "add.f32 %sum, %old, %v;\n"
#define STORE ".loc 1 9 3\nst.global.f32 [%a], %sum;\n"

static accumulation_list find_in(struct arena *arena, const char *code)
{
    const struct module *module = parse(
        arena, arena_format(arena, PTX_HEADER ".entry k()\n{\n.loc 1 2 0\n%sret;\n}\n", code));
    return accumulations_find(arena, module, &module->functions.items[0]);
}

static void finds_a_load_an_add_and_a_store(void **state)
{
    static const char *const CODES[] = {
        LOAD ADD STORE,
        LOAD "add.ftz.f32 %sum, %v, %old;\n" STORE,
        LOAD "sqrt.rn.f32 %w, %v; ld.global.f32 %u, [%b]; fma.rn.f32 %sum, %u, %w, %old;\n" STORE,
    };
    for (size_t i = 0; i < COUNT_OF(CODES); i++) {
        accumulation_list found = find_in(*state, CODES[i]);
        assert_int_equal(found.count, 1);
        assert_int_equal(found.items[0].line, 9);
        assert_true(span_starts(found.items[0].load->operands, "%old"));
    }
}

static void leaves_what_an_atomic_add_would_change(void **state)
{
    static const char *const CODES[] = {
        LOAD ADD STORE "st.global.f32 [%b], %old;\n",
        LOAD ADD STORE "st.global.f32 [%b], %sum;\n",
        LOAD "add.f32 %sum, %old, %old;\n" STORE,
        LOAD "fma.rn.f32 %sum, %old, %v, %w;\n" STORE,
        LOAD "add.sat.f32 %sum, %old, %v;\n" STORE,
        LOAD "sub.f32 %sum, %v, %old;\n" STORE,
        LOAD "st.global.f32 [%b], %v;\n" ADD STORE,
        LOAD "bar.sync 0;\n" ADD STORE,
        LOAD "again:\n" ADD STORE "bra again;\n",
        LOAD "add.s64 %a, %a, 4;\n" ADD STORE,
        LOAD "@%p " ADD STORE,
        ADD STORE LOAD,
        "ld.global.f32 %old, [%a+4];\n" ADD STORE,
        "ld.volatile.global.f32 %old, [%a];\n" ADD STORE,
        "ld.global.b32 %old, [%a]; add.s32 %sum, %old, %v; st.global.b32 [%a], %sum;\n",
        LOAD ADD ".loc 1 9 3, function_name f, inlined_at 1 4 1\nst.global.f32 [%a], %sum;\n",
        LOAD ADD ".loc 2 9 3\nst.global.f32 [%a], %sum;\n",
    };
    for (size_t i = 0; i < COUNT_OF(CODES); i++)
        if (find_in(*state, CODES[i]).count)
            fail_msg("%s", CODES[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(finds_a_load_an_add_and_a_store),
        ARENA_TEST(leaves_what_an_atomic_add_would_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
