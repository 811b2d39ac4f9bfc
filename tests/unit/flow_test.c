#include "unit.h"

#include "ptx/flow.h"

static const char PTX[] = PTX_HEADER ".const .b8 table[32];\n"
                                     ".global .b8 changing[8];\n"
                                     ".entry k(.param .u32 n, .param .align 16 .b8 pair[16])\n{\n"
                                     "ld.param.v2.u64 {%first, %second}, [pair];\n"
                                     "mov.b64 %copy, %second;\n"
                                     "ld.const.u64 %constant, [table+8];\n"
                                     "ld.global.u64 %global, [changing];\n"
                                     "mov.b32 %literal, 7;\n"
                                     "mov.b32 %twice, 1; mov.b32 %twice, 2;\n"
                                     "@%p mov.b32 %guarded, 1;\n"
                                     "add.s32 %early, %index, 1;\n"
                                     "tex.1d.v4.s32.s32 {%x, %y, %z, %w}, [%copy, {%literal}];\n"
                                     "add.s32 %index, %x, %twice;\n"
                                     "st.global.u32 [%global], %early;\n}\n";

static const struct flow *sample_flow(struct arena *arena)
{
    const struct module *module = parse(arena, PTX);
    return flow_create(arena, module, module->functions.items);
}

static void knows_which_results_are_read(void **state)
{
    const struct flow *flow = sample_flow(*state);
    assert_true(flow_is_read(flow, span_of("%x")));
    assert_true(flow_is_read(flow, span_of("%global")));
    assert_false(flow_is_read(flow, span_of("%y")));
    assert_false(flow_is_read(flow, span_of("%unknown")));
}

static void traces_a_handle_to_its_parameter_or_global(void **state)
{
    const struct flow *flow = sample_flow(*state);
    struct origin param = flow_origin(flow, span_of("%copy"));
    struct origin constant = flow_origin(flow, span_of("%constant"));
    assert_true(param.kernel && param.offset == 24);
    assert_true(constant.global && span_is(constant.global->name, "table") && constant.offset == 8);
}

static void takes_only_what_cannot_vary_as_free(void **state)
{
    static const char *const FREE[] = {"0f3F800000", "%literal", "%copy", "%constant"};
    static const char *const COMPUTED[] = {"%twice", "%guarded", "%global", "%index", "%tid"};
    const struct flow *flow = sample_flow(*state);
    for (size_t i = 0; i < COUNT_OF(FREE); i++)
        assert_true(flow_is_free(flow, span_of(FREE[i])));
    for (size_t i = 0; i < COUNT_OF(COMPUTED); i++)
        assert_false(flow_is_free(flow, span_of(COMPUTED[i])));
}

static void follows_a_fetch_even_back_round_a_loop(void **state)
{
    const struct flow *flow = sample_flow(*state);
    assert_true(flow_follows_fetch(flow, span_of("{%twice, %early}")));
    assert_false(flow_follows_fetch(flow, span_of("{%twice, %global}")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(knows_which_results_are_read),
        ARENA_TEST(traces_a_handle_to_its_parameter_or_global),
        ARENA_TEST(takes_only_what_cannot_vary_as_free),
        ARENA_TEST(follows_a_fetch_even_back_round_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
