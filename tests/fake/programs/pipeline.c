/* Usage: pipeline MODE
 * A program with several kernels, for `texcost profile`. On the fake GPU a block takes 100 us, and
 * free fetches save three quarters of that. Unless the mode changes it, the program launches:
 *
 *     accumulate_plain   once with 4 blocks, before there is a texture          400 us
 *     accumulate         five times each with 16, 4 and 1 blocks              10,500 us
 *     a graph, 3 times:  accumulate_plain, accumulate_other and accumulate_counted,
 *                        with 2, 8 and 2 blocks                                3,600 us
 */
#include "../program.h"

#include <stdbool.h>
#include <unistd.h>

/* With float coordinates, so that `tune` has changes to try. */
#define FETCH "tex.2d.v4.u32.f32 {%r5, %r6, %r7, %r8}, [%rd1, {%r1, %r1}];"

#define TEMPLATE_KERNEL "_ZN3app4coneINS_4AxisEEEvv" /* app::cone<app::Axis> */

static const char *const CODE = PTX_HEADING ACCUMULATE_KERNEL("accumulate", FETCH)
    ACCUMULATE_KERNEL("accumulate_other", FETCH) ACCUMULATE_KERNEL("accumulate_counted", FETCH)
        ACCUMULATE_KERNEL("accumulate_plain", "mov.u32 %r5, 1;");

static const char *mode;
static CUmodule module;
static CUtexObject texture;
static CUdeviceptr in, out;

static bool is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void launch(const char *name, unsigned blocks, uint32_t count, CUstream stream)
{
    void *params[] = {&texture, &in, &out, &count};
    CHECK(cuLaunchKernel(function_of(module, name), blocks, 1, 1, WORDS, 1, 1, 0, stream, params,
                         NULL));
}

static void launch_graph(int times)
{
    CUstream stream = NULL;
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    CHECK(cuStreamCreate(&stream, 0));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch("accumulate_plain", 2, WORDS, stream);
    launch("accumulate_other", 8, WORDS, stream);
    launch("accumulate_counted", 2, WORDS, stream);
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphDestroy(graph));
    for (int i = 0; i < times; i++)
        CHECK(cuGraphLaunch(executable, stream));
}

static void launch_pyramid(void)
{
    for (int i = 0; i < 5; i++)
        for (unsigned blocks = 1; blocks <= 16; blocks *= 4)
            launch("accumulate", blocks, WORDS, NULL);
}

/* A short launch, and then ten of the same shape that do eight times the work. */
static void launch_after_warm_up(void)
{
    fake_slowdown = is("slow-start") ? 8 : 1;
    launch("accumulate_counted", 4, WORDS / 8, NULL);
    fake_slowdown = 1;
    for (int i = 0; i < 10; i++)
        launch("accumulate_counted", 4, WORDS, NULL);
}

static void launch_cooperatively(void)
{
    uint32_t count = WORDS;
    void *params[] = {&texture, &in, &out, &count};
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {40, 1, 1, WORDS, 1, 1, .attrs = &attribute, .numAttrs = 1};
    CHECK(cuLaunchKernelEx(&config, function_of(module, "accumulate_other"), params, NULL));
}

/* The second kernel gets the address that the first had. */
static void launch_around_reload(void)
{
    for (int i = 0; i < 3; i++)
        launch("accumulate", 1, WORDS, NULL);
    CHECK(cuModuleUnload(module));
    CHECK(cuModuleLoadData(&module, CODE));
    launch("accumulate_plain", 4, WORDS, NULL);
    launch("accumulate_other", 1, WORDS, NULL);
    if (is("reload-graph"))
        launch_graph(3);
}

/* accumulate_plain and accumulate_counted each get the address that the other had. */
static void launch_graph_after_exchange(void)
{
    launch("accumulate_other", 8, WORDS, NULL);
    launch("accumulate_counted", 2, WORDS, NULL);
    CHECK(cuModuleUnload(module));
    CHECK(cuModuleLoadData(&module, CODE));
    launch("accumulate_counted", 2, WORDS, NULL);
    launch("accumulate_other", 8, WORDS, NULL);
    launch_graph(3);
}

static void launch_by_mode(void)
{
    if (is("exchange")) {
        launch_graph_after_exchange();
    } else if (is("reload") || is("reload-graph")) {
        launch_around_reload();
    } else if (is("warm-up") || is("slow-start")) {
        launch_after_warm_up();
    } else if (is("spike")) {
        for (int i = 0; i < 9; i++)
            launch("accumulate_counted", 32, i == 7 ? WORDS : 1, NULL);
    } else if (is("cooperative")) {
        launch_pyramid();
        launch_cooperatively();
    } else if (is("slower") || is("many") || is("killed")) {
        fake_slowdown = is("slower") ? 1.5 : 1;
        for (int i = 0; i < (is("slower") ? 4 : 1000); i++)
            launch("accumulate", 1, WORDS, NULL);
    } else if (is("mostly-plain")) {
        launch("accumulate", 1, WORDS, NULL);
        launch("accumulate_plain", 100, WORDS, NULL);
    } else if (is("template")) {
        CHECK(cuModuleLoadData(&module, PTX_HEADING ACCUMULATE_KERNEL(TEMPLATE_KERNEL, FETCH)));
        launch(TEMPLATE_KERNEL, 1, WORDS, NULL);
    } else if (is("early")) {
        launch("accumulate", 1, WORDS, NULL);
    } else if (is("lost")) {
        for (int i = 0; i < 320; i++)
            launch("accumulate_plain", 1, WORDS, NULL);
        launch("accumulate", 1000, WORDS, NULL);
        _exit(0);
    } else if (is("sizes")) {
        for (unsigned blocks = 8, i = 0; i < 70; i++, blocks += blocks / 4 + 1)
            launch("accumulate", blocks, WORDS, NULL);
    } else if (!is("plain")) {
        launch_pyramid();
        launch_graph(is("one-graph") ? 1 : 3);
    }
}

int main(int argc, char **argv)
{
    mode = argc > 1 ? argv[1] : "";
    module = start(CODE);
    in = new_words(10);
    out = new_words(100);
    if (is("idle"))
        return 0;
    launch("accumulate_plain", 4, WORDS, NULL);
    for (int i = 0; i < 9 && is("early"); i++)
        launch("accumulate", 1, WORDS, NULL);
    texture = new_texture();
    launch_by_mode();
    print_words("out", out);
    fflush(stdout);
    if (is("reset"))
        CHECK(cuDevicePrimaryCtxReset(0));
    if (is("killed") || is("reset"))
        _exit(0);
    return is("fails") ? 7 : 0;
}
