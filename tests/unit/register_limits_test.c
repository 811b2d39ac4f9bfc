#include "unit.h"

#include "base/file.h"
#include "builds/register_limits.h"

#include <stdlib.h>

static struct job *job_that_used(struct arena *arena, int registers)
{
    struct job *job = ARENA_NEW(arena, struct job, 1);
    job->log = arena_format(arena, "Compiling entry function 'k'\nUsed %d registers", registers);
    return job;
}

/* The limits for a variant that must have the occupancy of the user's kernel. */
static struct rewritten_kernel limits(struct arena *arena, const char *arch, int users, int own)
{
    static const struct variant_kind KIND = {.check = VARIANT_CHECK_OCCUPANCY};
    const struct program program = {.arch = arch};
    const struct function kernel = {.name = span_of("k")};
    const struct build baseline = {.job = job_that_used(arena, users)};
    struct build variant = {.request.kind = &KIND, .job = job_that_used(arena, own)};
    struct rewritten_kernel result = {.function = &kernel};
    variant.rewrite.kernels.items = &result;
    variant.rewrite.kernels.count = 1;
    register_limits_choose(&(struct plan){.program = &program}, &baseline, &variant);
    result.function = NULL;
    return result;
}

static void caps_a_variant_only_where_it_would_lose_warps(void **state)
{
    assert_int_equal(limits(*state, "sm_90", 30, 36).most_registers, 32);
    assert_int_equal(limits(*state, "sm_90a", 30, 36).most_registers, 32);
    assert_int_equal(limits(*state, "sm_86", 30, 36).most_registers, 0);
    assert_int_equal(limits(*state, "sm_120f", 30, 44).most_registers, 40);
    assert_int_equal(limits(*state, "sm_75", 30, 64).most_registers, 0);
}

static void holds_registers_only_where_the_kernel_has_lost_warps(void **state)
{
    assert_true(limits(*state, "sm_90", 36, 24).hold_registers);
    assert_false(limits(*state, "sm_89", 36, 24).hold_registers);
    assert_true(limits(*state, "sm_89", 44, 24).hold_registers);
    assert_int_equal(limits(*state, "sm_89", 44, 24).most_registers, 44);
    assert_int_equal(limits(*state, "sm_90", 40, 24).most_registers, 40);
    assert_int_equal(limits(*state, "sm_90", 33, 24).most_registers, 36);
}

/* ptxas warns of launch bounds that ask for more threads than a multiprocessor holds. Gives 0 for
 * an architecture that it does not know. */
static int most_threads(struct arena *arena, const struct toolkit *toolkit, const char *arch)
{
    for (int threads = 2048; threads >= 1024; threads -= 512) {
        const char *ptx = arena_format(
            arena, PTX_HEADER ".entry k() .maxntid 512 .minnctapersm %d { ret; }", threads / 512);
        struct job *job = assemble_job(arena, toolkit, span_of(ptx), arch, (span_list){0});
        struct error err;
        assert_true(job_run(arena, toolkit, job, &err));
        if (job->succeeded && !strstr(job->log, "minnctapersm"))
            return threads;
    }
    return 0;
}

static void agrees_with_ptxas_on_each_architecture(void **state)
{
    static const char *const ARCHITECTURES[] = {"sm_75",  "sm_80",  "sm_86",  "sm_87",  "sm_88",
                                                "sm_89",  "sm_90",  "sm_100", "sm_101", "sm_103",
                                                "sm_110", "sm_120", "sm_121"};
    struct toolkit toolkit;
    struct error err;
    char cache[] = "/tmp/texcost-limits.XXXXXX";
    assert_true(toolkit_find(*state, &toolkit, &err) && mkdtemp(cache));
    toolkit.cache = cache;
    int known = 0;
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++) {
        int threads = most_threads(*state, &toolkit, ARCHITECTURES[i]);
        if (!threads)
            continue;
        known++;
        assert_int_equal(limits(*state, ARCHITECTURES[i], 16, 128).most_registers,
                         65536 / threads / 8 * 8);
    }
    file_remove_tree(cache);
    assert_true(known >= 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(caps_a_variant_only_where_it_would_lose_warps),
        ARENA_TEST(holds_registers_only_where_the_kernel_has_lost_warps),
        ARENA_TEST(agrees_with_ptxas_on_each_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
