/* Which values a trace records, and in which stream. */
#include "unit.h"

#include "base/text.h"
#include "trace/format.h"

#define REGISTERS ".reg .pred %p<9>; .reg .b32 %r<20>, %f<9>; .reg .b64 %rd<9>;\n"
#define FETCH "tex.1d.v4.f32.s32 {%f1, %f2, %f3, %f4}, [%rd1, {%r1}];\n"

struct options {
    const char *function; /* before the kernel */
    bool through_global_memory, slow_paths;
    size_t idle_block; /* the point of a block that never runs, unless 0 */
};

/* The decisions' registers, or "none possible". The first fetch is replaced, and others are kept.
 */
static const char *decided(struct arena *arena, const char *body, struct options options)
{
    static const bool ALL[] = {true, true}, REPLACED[] = {true, false};
    const struct module *module = parse(
        arena, arena_format(arena, PTX_HEADER "%s.entry k(.param .u64 t)\n{\n%s%s\nDONE: ret;\n}\n",
                            options.function ? options.function : "", REGISTERS, body));
    fetch_list fetches = {0};
    struct error err;
    assert_true(fetch_find_all(arena, module, ALL, &fetches, &err));
    struct points points = points_find(arena, module, ALL);
    struct observation real = {.points = ARENA_NEW(arena, uint64_t, points.list.count)};
    for (size_t i = 0; i < points.list.count; i++)
        real.points[i] = i && i == options.idle_block ? 0 : 100;
    decision_list decisions;
    if (!decisions_find(arena,
                        &(struct decision_request){module, ALL, &points, &real, &fetches, REPLACED,
                                                   options.through_global_memory,
                                                   .slow_paths = options.slow_paths},
                        &decisions))
        return "none possible";
    struct text names = {.arena = arena};
    LIST_EACH (decision, &decisions)
        text_format(&names, "%s%.*s", names.length ? " " : "", SPAN_ARGS(decision->name));
    return text_string(&names);
}

#define assert_decided(expected, body, ...)                                                        \
    assert_string_equal(decided(*state, body, (struct options){.function = NULL, __VA_ARGS__}),    \
                        expected)
#define BRANCH_ON(value) "setp.gt.f32 %p1, " value ", 0f3F000000; @%p1 bra DONE;\n"

static void values_that_are_only_stored_or_selected_decide_nothing(void **state)
{
    assert_decided("", FETCH "st.global.f32 [%rd2], %f1;", );
    assert_decided("", FETCH "setp.gt.f32 %p1, %f1, %f5; selp.f32 %f6, %f1, %f5, %p1;", );
}

static void a_branch_or_a_guard_is_cut_at_its_last_predicate(void **state)
{
    assert_decided("%p1", FETCH BRANCH_ON("%f1"), );
    assert_decided("%p2",
                   FETCH "setp.gt.f32 %p1, %f1, %f5; and.pred %p2, %p1, %p3;\n"
                         "@!%p2 st.global.u32 [%rd2], %r1;", );
}

static void addresses_share_the_plain_index_before_them(void **state)
{
    assert_decided("%r3",
                   FETCH "cvt.rzi.s32.f32 %r2, %f1; min.s32 %r3, %r2, 255;\n"
                         "shl.b32 %r4, %r3, 2; red.shared.add.u32 [%r4], 1;\n"
                         "mul.wide.s32 %rd3, %r3, 4; ld.global.f32 %f5, [%rd3];", );
}

static void an_index_that_follows_from_a_comparison_takes_one_bit(void **state)
{
    assert_decided("%p1",
                   FETCH "setp.gt.f32 %p1, %f1, %f5; selp.b32 %r2, 4, 8, %p1;\n"
                         "ld.shared.u32 %r3, [%r2];", );
}

static void a_kept_fetch_gets_its_coordinate_and_then_decides_for_itself(void **state)
{
    assert_decided(
        "%f1", FETCH "tex.1d.v4.f32.f32 {%f5, %f6, %f7, %f8}, [%rd2, {%f1}];\n" BRANCH_ON("%f5"), );
}

static void values_are_followed_through_memory(void **state)
{
    assert_decided("%p1",
                   FETCH "st.shared.f32 [%r2], %f1; ld.shared.f32 %f5, [%r3];" BRANCH_ON("%f5"), );
    assert_decided("%p1", FETCH "st.local.f32 [%rd2], %f1; ld.f32 %f5, [%rd3];" BRANCH_ON("%f5"), );
    assert_decided("",
                   FETCH "st.shared.f32 [%r2], %f1; ld.local.f32 %f5, [%rd3];" BRANCH_ON("%f5"), );
    const char *global =
        FETCH "st.global.f32 [%rd2], %f1; ld.global.f32 %f5, [%rd3];" BRANCH_ON("%f5");
    assert_decided("", global, );
    assert_decided("%p1", global, .through_global_memory = true);
}

static void the_lanes_of_a_shuffle_are_steered_too(void **state)
{
    assert_decided("%p1",
                   FETCH "setp.gt.f32 %p1, %f1, %f5; vote.sync.ballot.b32 %r2, %p1, -1;\n"
                         "shfl.sync.down.b32 %r3, %r4, 1, 31, %r2;", );
}

static void a_matrix_product_passes_values_on_and_has_no_mask_of_lanes(void **state)
{
#define PRODUCT                                                                                    \
    "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%f5, %f6}, {%r2, %r3}, {%r4}, {%f1, "       \
    "%f2};\n"
    assert_decided("", FETCH PRODUCT "st.global.f32 [%rd2], %f5;", );
    assert_decided("%p1", FETCH PRODUCT BRANCH_ON("%f5"), );
}

static void slow_paths_count_only_if_asked(void **state)
{
    assert_decided("", FETCH "sqrt.rn.f32 %f5, %f1;", );
    assert_decided("%f1", FETCH "sqrt.rn.f32 %f5, %f1;", .slow_paths = true);
}

static void code_that_never_runs_needs_no_decision(void **state)
{
    const char *body = FETCH "@%p2 bra DONE;\n" BRANCH_ON("%f1");
    assert_decided("%p1", body, );
    assert_decided("", body, .idle_block = 1);
}

static void a_called_function_is_cut_at_its_argument(void **state)
{
    static const char STEERED[] = ".func f(.param .b32 x)\n{\n" REGISTERS
                                  "ld.param.f32 %f1, [x];" BRANCH_ON("%f1") "DONE: ret;\n}\n";
    static const char FETCHING[] =
        ".func f()\n{\n" REGISTERS FETCH BRANCH_ON("%f1") "DONE: ret;\n}\n";
    const char *call = FETCH "{ .param .b32 a; st.param.f32 [a], %f1; call f, (a); }";
    assert_string_equal(decided(*state, call, (struct options){.function = STEERED}), "%f1");
    assert_string_equal(decided(*state, "call f;", (struct options){.function = FETCHING}),
                        "none possible");
}

static void each_decision_gets_the_stream_that_suits_its_record(void **state)
{
    (void)state;
    const struct decision predicate = {.is_predicate = true, .executions = 1000},
                          value = {.executions = 1000};
    struct taped_decision taped[] = {{.decision = predicate},
                                     {.decision = predicate},
                                     {.decision = predicate},
                                     {.decision = value},
                                     {.decision = value}};
    const struct decision_survey surveys[] = {
        {1, ~1U, 1000}, {1, ~0U, 990}, {1, ~0U, 400}, {0x1FF, ~0U, 0}, {0x12345, ~0x12345U, 0}};
    struct tape_format format = {.decisions = {taped, COUNT_OF(taped)}};
    tape_format_choose(&format, surveys, 10);
    assert_true(taped[0].stream == STREAM_NONE && taped[0].usual == 1);
    assert_true(taped[1].stream == STREAM_COUNTDOWN && taped[1].usual == 1);
    assert_true(taped[2].stream == STREAM_BITS && taped[3].stream == STREAM_VALUES);
    assert_true(taped[4].stream == STREAM_NONE && taped[4].usual == 0x12345);
    assert_int_equal(format.value_bytes, 2);
    tape_format_choose(&format, surveys, 1000);
    assert_int_equal(taped[1].stream, STREAM_BITS);
}

static void a_stream_has_a_row_for_every_load(void **state)
{
    (void)state;
    static const uint32_t ROWS[][2] = {{0, 0}, {1, 1}, {31, 1}, {32, 2}, {61, 2}, {62, 3}};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        uint32_t entries = ROWS[i][0];
        const struct tape_format format = {.longest = {entries, entries, entries}};
        assert_int_equal(tape_format_rows(&format, STREAM_BITS), ROWS[i][1]);
        assert_int_equal(tape_format_rows(&format, STREAM_VALUES), entries + (entries > 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(values_that_are_only_stored_or_selected_decide_nothing),
        ARENA_TEST(a_branch_or_a_guard_is_cut_at_its_last_predicate),
        ARENA_TEST(addresses_share_the_plain_index_before_them),
        ARENA_TEST(an_index_that_follows_from_a_comparison_takes_one_bit),
        ARENA_TEST(a_kept_fetch_gets_its_coordinate_and_then_decides_for_itself),
        ARENA_TEST(values_are_followed_through_memory),
        ARENA_TEST(the_lanes_of_a_shuffle_are_steered_too),
        ARENA_TEST(a_matrix_product_passes_values_on_and_has_no_mask_of_lanes),
        ARENA_TEST(slow_paths_count_only_if_asked),
        ARENA_TEST(code_that_never_runs_needs_no_decision),
        ARENA_TEST(a_called_function_is_cut_at_its_argument),
        cmocka_unit_test(each_decision_gets_the_stream_that_suits_its_record),
        cmocka_unit_test(a_stream_has_a_row_for_every_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
