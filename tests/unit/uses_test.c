#include "unit.h"

#include "ptx/uses.h"

static const char MODULE[] =
    PTX_HEADER ".const .align 8 .b8 table[64];\n"
               ".entry k(.param .u64 p0, .param .align 8 .b8 p1[24]) {\n%s\nret;\n}";

#define FETCH "tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%rd9, {%r1}];"

static struct uses uses_of(void **state, const char *body)
{
    struct arena *arena = *state;
    const struct module *module = parse(arena, arena_format(arena, MODULE, body));
    return uses_find(arena, module, &module->functions.items[0]);
}

static void assert_use(struct uses uses, size_t index, enum extent extent, const char *variable,
                       size_t offset)
{
    assert_true(index < uses.handles.count);
    assert_int_equal(uses.handles.items[index].extent, extent);
    assert_true(span_is(uses.handles.items[index].variable->name, variable));
    assert_int_equal(uses.handles.items[index].offset, offset);
}

static void only_words_that_reach_a_fetch_are_handles(void **state)
{
    struct uses uses = uses_of(state, "ld.param.u64 %rd1, [p0]; ld.param.u64 %rd2, [p1+16];"
                                      "ld.const.u64 %rd3, [table+8];"
                                      "selp.b64 %rd9, %rd2, %rd3, %p1;" FETCH);
    assert_int_equal(uses.handles.count, 2);
    assert_use(uses, 0, EXTENT_WORD, "p1", 16);
    assert_use(uses, 1, EXTENT_WORD, "table", 8);
    assert_false(uses.loads_words);
}

static void an_index_widens_the_search_to_its_variable(void **state)
{
    struct uses uses = uses_of(state, "mov.u64 %rd1, table; mul.wide.s32 %rd2, %r1, 8;"
                                      "add.s64 %rd3, %rd1, %rd2; ld.const.u64 %rd9, [%rd3];" FETCH);
    assert_int_equal(uses.handles.count, 1);
    assert_use(uses, 0, EXTENT_VARIABLE, "table", 0);
}

static void a_pointer_that_a_loop_steps_leads_to_its_buffer(void **state)
{
    struct uses uses = uses_of(state, "ld.param.u64 %rd1, [p1+8]; cvta.to.global.u64 %rd2, %rd1;"
                                      "ld.global.u64 %rd9, [%rd2]; add.s64 %rd2, %rd2, 8;" FETCH);
    assert_int_equal(uses.handles.count, 1);
    assert_use(uses, 0, EXTENT_BUFFER, "p1", 8);
    assert_true(uses.loads_words);
}

static void a_computed_handle_may_be_anywhere(void **state)
{
    struct uses uses = uses_of(state, "ld.param.u32 %r2, [p1]; cvt.u64.u32 %rd9, %r2;" FETCH);
    assert_int_equal(uses.handles.count, 1);
    assert_int_equal(uses.handles.items[0].extent, EXTENT_ANY);
}

static void surfaces_are_told_from_textures(void **state)
{
    struct uses uses =
        uses_of(state, "ld.param.u64 %rd1, [p0]; sust.b.1d.b32.trap [%rd1, {%r1}], {%r2};");
    assert_use(uses, 0, EXTENT_WORD, "p0", 0);
    assert_true(uses.handles.items[0].is_surface);
}

static void a_store_is_followed_through_a_mask_or_else_flagged(void **state)
{
    struct uses masked = uses_of(state, "ld.param.u64 %rd1, [p0]; and.b64 %rd2, %rd1, -16;"
                                        "st.global.u32 [%rd2], %r1; st.shared.u32 [%r2], %r1;");
    assert_int_equal(masked.addresses.count, 1);
    assert_true(span_is(masked.addresses.items[0].variable->name, "p0"));
    assert_false(masked.stores_unfollowed);
    assert_true(uses_of(state, "st.u32 [%rd2], %r1;").stores_unfollowed);
    assert_true(uses_of(state, "cp.async.bulk.global.shared::cta.bulk_group [%rd2], [%r1], 16;")
                    .stores_unfollowed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_words_that_reach_a_fetch_are_handles),
        cmocka_unit_test(an_index_widens_the_search_to_its_variable),
        cmocka_unit_test(a_pointer_that_a_loop_steps_leads_to_its_buffer),
        cmocka_unit_test(a_computed_handle_may_be_anywhere),
        cmocka_unit_test(surfaces_are_told_from_textures),
        cmocka_unit_test(a_store_is_followed_through_a_mask_or_else_flagged),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
