/* Follows the kernels of follow.cu through real machine code, of each generation. */
#include "unit.h"

#include "base/file.h"
#include "compile/disassemble.h"
#include "compile/job.h"
#include "cubin/follow.h"

#include <stdlib.h>
#include <unistd.h>

static const char *const ARCHITECTURES[] = {"sm_75", "sm_80", "sm_89", "sm_90", "sm_100", "sm_120"};

static const char *const PREFIXES[] = {
    [STEER_NOTHING] = "nothing_",     [STEER_BRANCH] = "branch_",   [STEER_SLOW_PATH] = "slow_",
    [STEER_PREDICATE] = "predicate_", [STEER_ADDRESS] = "address_", [STEER_HANDLE] = "handle_",
    [STEER_WAIT] = "wait_",           [STEER_UNKNOWN] = "unknown_"};

struct fixture {
    struct arena *arena;
    struct toolkit toolkit;
};

static int open_fixture(void **state)
{
    struct arena *arena = arena_create();
    struct fixture *fixture = *state = ARENA_NEW(arena, struct fixture, 1);
    struct error err;
    fixture->arena = arena;
    if (!toolkit_find(arena, &fixture->toolkit, &err))
        return -1;
    fixture->toolkit.cache = mkdtemp(arena_format(arena, "/tmp/texcost-follow.XXXXXX"));
    return setenv("PATH", arena_format(arena, "%s:.deps/cuda-nvdisasm/bin", getenv("PATH")), 1);
}

static int close_fixture(void **state)
{
    struct fixture *fixture = *state;
    file_remove_tree(fixture->toolkit.cache);
    arena_destroy(fixture->arena);
    return 0;
}

/* False if the toolkit is too old for the architecture. */
static bool compile(struct fixture *fixture, const char *arch, struct cubin *cubin)
{
    const char *source = file_real_path(fixture->arena, "tests/unit/follow.cu");
    const char *argv[] = {fixture->toolkit.nvcc, "-cubin", "-arch", arch, source, "-o", JOB_OUTPUT};
    struct job *job = job_create(fixture->arena, "nvcc", argv, COUNT_OF(argv));
    struct error err;
    assert_true(job_run(fixture->arena, &fixture->toolkit, job, &err));
    if (!job->succeeded && !strstr(job->log, "architecture"))
        fail_msg("%s", job->log);
    assert_true(!job->succeeded || cubin_read(fixture->arena, job->output, cubin, &err));
    return job->succeeded;
}

static struct followed_launch launch_of(struct fixture *fixture, const struct cubin *cubin,
                                        const char *name)
{
    const struct cubin_function *kernel = cubin_kernel(cubin, span_of(name));
    struct followed_launch launch = {0};
    struct error err;
    if (!disassemble_kernel(fixture->arena, &fixture->toolkit, cubin, kernel, &launch.code, &err)) {
        if (strstr(err.text, "cuda-nvdisasm"))
            skip();
        fail_msg("%s", err.text);
    }
    LIST_EACH (param, &kernel->params)
        if (param->bytes == sizeof(void *))
            LIST_PUSH(fixture->arena, &launch.pointers,
                      (struct pointer_param){kernel->params_start + param->offset,
                                             launch.pointers.count});
    return launch;
}

static bool is_as_named(const char *name, enum steer steer)
{
    if (span_starts(span_of(name), "any_"))
        return steer != STEER_NOTHING;
    return span_starts(span_of(name), PREFIXES[steer]);
}

static void finds_what_each_kernels_values_decide(void **state)
{
    size_t tried = 0, wrong = 0;
    for (size_t i = 0; i < COUNT_OF(ARCHITECTURES); i++) {
        struct cubin cubin = {0};
        if (!compile(*state, ARCHITECTURES[i], &cubin))
            continue;
        LIST_EACH (kernel, &cubin.functions) {
            struct followed_launch launch = launch_of(*state, &cubin, kernel->symbol);
            struct steered steered = follow_values(&launch, 1);
            tried++;
            if (is_as_named(kernel->symbol, steered.steer))
                continue;
            wrong++;
            print_error("%s, %s: %s at %.*s\n", ARCHITECTURES[i], kernel->symbol,
                        PREFIXES[steered.steer],
                        SPAN_ARGS(launch.code.items[steered.instruction].text));
        }
    }
    assert_true(tried > 100);
    assert_int_equal(wrong, 0);
}

static void follows_values_into_later_launches_that_share_a_buffer(void **state)
{
    struct cubin cubin = {0};
    assert_true(compile(*state, "sm_90", &cubin));
    struct followed_launch writer = launch_of(*state, &cubin, "nothing_in_the_writer"),
                           reader = launch_of(*state, &cubin, "nothing_in_the_reader");
    struct steered steered = follow_values((struct followed_launch[]){writer, reader}, 2);
    assert_true(steered.steer == STEER_BRANCH && steered.launch == 1);
    reader.pointers.items[1].buffer = 5;
    assert_int_equal(follow_values((struct followed_launch[]){writer, reader}, 2).steer,
                     STEER_NOTHING);
}

static void sees_two_parameters_that_point_into_one_buffer(void **state)
{
    struct cubin cubin = {0};
    assert_true(compile(*state, "sm_90", &cubin));
    struct followed_launch launch =
        launch_of(*state, &cubin, "nothing_once_the_registers_are_reused");
    launch.pointers.items[2].buffer = launch.pointers.items[1].buffer;
    assert_int_not_equal(follow_values(&launch, 1).steer, STEER_NOTHING);
}

/* A fetch into R0, then `text` with those marks for R0 to R2 and UR0, then an exit. */
static enum steer steer_of(struct arena *arena, const char *text, const char *marks)
{
    const char *listing = arena_format(arena,
                                       ".section .text.k\n"
                                       "// | GPR | UGPR |\n"
                                       "// |# 012|# 0   |\n"
                                       "k:\n"
                                       "/*0000*/ TEX RZ, R0, R1, 2D, 0x1; // |  ^v |      |\n"
                                       "/*0010*/ %s; // |  %s   |\n"
                                       "/*0020*/ EXIT; // |     |      |\n",
                                       text, marks);
    struct followed_launch launch = {.code = listing_read(arena, span_of(listing), "k")};
    assert_int_equal(launch.code.count, 3);
    return follow_values(&launch, 1).steer;
}

static void refuses_what_it_does_not_understand(void **state)
{
    struct arena *arena = ((struct fixture *)*state)->arena;
    assert_int_equal(steer_of(arena, "FADD R2, R0, R1", "vv^|   "), STEER_NOTHING);
    assert_int_equal(steer_of(arena, "FNEW R2, R0, R1", "vv^|   "), STEER_UNKNOWN);
    assert_int_equal(steer_of(arena, "FADD R2, R0, R1", " v^|   "), STEER_UNKNOWN);
    assert_int_equal(steer_of(arena, "BRA `(.L_x_9)", "   |   "), STEER_UNKNOWN);
    assert_int_equal(steer_of(arena, "BRX R1", " v |   "), STEER_UNKNOWN);
    assert_int_equal(steer_of(arena, "RET.REL.NODEC R1 `(k)", " vv|   "), STEER_UNKNOWN);
    assert_int_equal(steer_of(arena, "CALL.REL.NOINC `(k)", "   |   "), STEER_UNKNOWN);
}

static void finds_values_in_handles_and_waits(void **state)
{
    struct arena *arena = ((struct fixture *)*state)->arena;
    assert_int_equal(steer_of(arena, "TEX RZ, R2, R0, UR0, 2D, 0x1", "v ^|  v"), STEER_NOTHING);
    assert_int_equal(steer_of(arena, "TEX.B RZ, R2, R1, R0, 2D, 0x1", "vv^|   "), STEER_HANDLE);
    assert_int_equal(steer_of(arena, "NANOSLEEP R0", "v  |   "), STEER_WAIT);
}

/* A fetch into R0, the instructions of `middle`, and a wait for as long as UR70 says. */
static enum steer steer_by_unlisted(struct arena *arena, const char *middle)
{
    const char *listing = arena_format(arena,
                                       ".section .text.k\n"
                                       "// | GPR |\n"
                                       "// |# 012|\n"
                                       "k:\n"
                                       "/*0000*/ TEX RZ, R0, R1, 2D, 0x1; // |  ^v |\n"
                                       "/*0010*/ %s\n"
                                       "/*0020*/ UMOV UR64, URZ; // |     |\n"
                                       "/*0030*/ NANOSLEEP UR70; // |     |\n"
                                       "/*0040*/ EXIT; // |     |\n",
                                       middle);
    struct followed_launch launch = {.code = listing_read(arena, span_of(listing), "k")};
    assert_int_equal(launch.code.count, 5);
    return follow_values(&launch, 1).steer;
}

static void follows_values_through_registers_that_the_table_leaves_out(void **state)
{
    struct arena *arena = ((struct fixture *)*state)->arena;
    assert_int_equal(steer_by_unlisted(arena, "R2UR UR70, R0; // |  v  |"), STEER_WAIT);
    assert_int_equal(steer_by_unlisted(arena, "FADD R2, R0, UR70; // |  v ^|"), STEER_NOTHING);
    assert_int_equal(steer_by_unlisted(arena, "STS [UR70], R0; // |  v  |"), STEER_NOTHING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_each_kernels_values_decide),
        cmocka_unit_test(follows_values_into_later_launches_that_share_a_buffer),
        cmocka_unit_test(sees_two_parameters_that_point_into_one_buffer),
        cmocka_unit_test(refuses_what_it_does_not_understand),
        cmocka_unit_test(finds_values_in_handles_and_waits),
        cmocka_unit_test(follows_values_through_registers_that_the_table_leaves_out),
    };
    return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
