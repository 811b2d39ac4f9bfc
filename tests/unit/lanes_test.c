/* Which kernels may have their threads given to other lanes, and which coordinates lie side by
 * side. */
#include "unit.h"

#include "ptx/lanes.h"
#include "ptx/sums.h"

#include <math.h>
#include <string.h>

#define WRITE "st.shared.f32 [%a], %v;\n"
#define READ "ld.shared.f32 %v, [%b];\n"
#define ADD "atom.shared.add.u32 %r, [%b], 1;\n"
#define BARRIER "bar.sync 0;\n"

static const struct module *with_kernel(struct arena *arena, const char *helper, const char *code)
{
    return parse(arena,
                 arena_format(arena, PTX_HEADER ".func f()\n{\n%s}\n.entry k()\n{\n%sret;\n}\n",
                              helper, code));
}

static enum lane_use use_of(struct arena *arena, const char *helper, const char *code)
{
    const struct module *module = with_kernel(arena, helper, code);
    return lanes_use_of(module, &module->functions.items[1]);
}

static void assert_all(struct arena *arena, const char *const *codes, enum lane_use use)
{
    for (; *codes; codes++)
        if (use_of(arena, "", *codes) != use)
            fail_msg("%s", *codes);
}

static void frees_a_kernel_whose_threads_work_alone(void **state)
{
    static const char *const CODES[] = {
        "mov.u32 %r, %tid.x; mov.u32 %s, %ctaid.z;\n", "red.global.add.f32 [%a], %v;\n",
        "atom.add.relaxed.gpu.s32 %r, [%a], 1;\n",     "call.uni f;\n",
        "call.uni (%r), vprintf, (%a, %b);\n",         NULL};
    assert_all(*state, CODES, LANES_FREE);
}

static void keeps_threads_in_their_block_if_barriers_guard_what_they_share(void **state)
{
    static const char *const CODES[] = {BARRIER,
                                        WRITE WRITE BARRIER READ READ,
                                        "$L: " WRITE BARRIER READ BARRIER "@%p bra $L;\n",
                                        "@%p bra $L;\n" WRITE "ret;\n$L: " READ,
                                        "bar.red.popc.u32 %r, 0, %p;\n",
                                        WRITE BARRIER ADD ADD BARRIER READ,
                                        NULL};
    assert_all(*state, CODES, LANES_IN_BLOCK);
}

/* atomicAdd_block is not atomic among the threads of different blocks. */
static void keeps_threads_in_their_block_if_their_atomics_reach_no_further(void **state)
{
    static const char *const CODES[] = {"atom.global.cta.add.f32 %v, [%a], %v;\n",
                                        "red.relaxed.cta.add.u32 [%a], 1;\n", NULL};
    assert_all(*state, CODES, LANES_IN_BLOCK);
}

static void refuses_data_that_passes_between_threads_with_no_barrier(void **state)
{
    static const char *const CODES[] = {WRITE READ,
                                        READ WRITE,
                                        WRITE ADD BARRIER READ,
                                        ADD WRITE,
                                        ADD READ,
                                        "atom.add.acquire.gpu.s32 %r, [%a], 0;\n",
                                        "atom.exch.acq_rel.gpu.b32 %r, [%a], 1;\n",
                                        "red.release.gpu.global.add.u32 [%a], 1;\n",
                                        "$L: " WRITE BARRIER READ "@%p bra $L;\n",
                                        WRITE "@%p bra $L;\n" BARRIER "$L: " READ,
                                        WRITE "@%p " BARRIER READ,
                                        "cvta.shared.u64 %a, %b;\n",
                                        "ld.volatile.global.f32 %v, [%a];\n",
                                        "membar.gl;\n",
                                        NULL};
    assert_all(*state, CODES, LANES_SHARE_DATA);
}

static void refuses_lanes_that_work_together(void **state)
{
    static const char *const CODES[] = {"shfl.sync.bfly.b32 %r, %s, 1, 31, -1;\n",
                                        "vote.sync.any.pred %p, %q, -1;\n",
                                        "mov.u32 %r, %laneid;\n",
                                        "mov.u32 %r, %lanemask_lt;\n",
                                        "bar.warp.sync -1;\n",
                                        "bar.sync 1, 64;\n",
                                        "barrier.cluster.arrive;\n",
                                        "atom.add.relaxed.cluster.s32 %r, [%a], 1;\n",
                                        NULL};
    assert_all(*state, CODES, LANES_COOPERATE);
    assert_int_equal(use_of(*state, CODES[0], "call.uni f;\n"), LANES_COOPERATE);
    assert_int_equal(use_of(*state, CODES[0], ""), LANES_FREE);
}

static void refuses_indices_that_a_line_at_the_top_would_not_rename(void **state)
{
    static const char *const CODES[] = {
        ".loc 1 9 1\n.loc 1 3 1, function_name $L, inlined_at 1 9 1\nmov.u32 %r, %tid.x;\n",
        "mov.v4.u32 {%a, %b, %c, %d}, %tid;\n", "call.uni elsewhere;\n", NULL};
    assert_all(*state, CODES, LANES_HIDDEN);
    assert_int_equal(use_of(*state, "mov.u32 %r, %tid.x;\n", "call.uni f;\n"), LANES_HIDDEN);
}

static void sees_a_barrier_in_a_called_function(void **state)
{
    const struct module *module = with_kernel(*state, BARRIER, "call.uni f;\n");
    assert_true(lanes_may_wait(module, &module->functions.items[1]));
    module = with_kernel(*state, BARRIER, "bar.warp.sync -1;\n");
    assert_false(lanes_may_wait(module, &module->functions.items[1]));
}

/* How far %b lies from %a. NaN if that is unknown. */
static double step_in(struct arena *arena, const char *code)
{
    const struct module *module = with_kernel(arena, "", code);
    const struct flow *flow = flow_create(arena, module, &module->functions.items[1]);
    struct sum a = sum_of(arena, flow, span_of("%a")), b = sum_of(arena, flow, span_of("%b"));
    return strcmp(a.unknown, b.unknown) == 0 ? b.number - a.number : NAN;
}

static void finds_coordinates_that_are_a_texel_apart(void **state)
{
    assert_true(step_in(*state, "add.f32 %b, %a, 0f3F800000;\n") == 1);
    assert_true(
        step_in(*state, "cvt.rn.f32.s32 %a, %k; or.b32 %n, %k, 1; cvt.rn.f32.s32 %b, %n;\n") == 1);
    assert_true(step_in(*state, "fma.rn.f32 %a, %x, %y, 0f3F000000;\n"
                                "fma.rn.f32 %b, %x, %y, 0f3FC00000;\n") == 1);
    assert_true(step_in(*state, "add.f32 %a, %x, %y; sub.f32 %z, %x, 0f3F800000;\n"
                                "add.f32 %b, %y, %z;\n") == -1);
    assert_true(isnan(step_in(*state, "add.f32 %b, %a, %step;\n")));
    assert_true(isnan(step_in(*state, "add.f32 %a, %a, %a; add.f32 %b, %b, %b;\n")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(frees_a_kernel_whose_threads_work_alone),
        ARENA_TEST(keeps_threads_in_their_block_if_barriers_guard_what_they_share),
        ARENA_TEST(keeps_threads_in_their_block_if_their_atomics_reach_no_further),
        ARENA_TEST(refuses_data_that_passes_between_threads_with_no_barrier),
        ARENA_TEST(refuses_lanes_that_work_together),
        ARENA_TEST(refuses_indices_that_a_line_at_the_top_would_not_rename),
        ARENA_TEST(sees_a_barrier_in_a_called_function),
        ARENA_TEST(finds_coordinates_that_are_a_texel_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
