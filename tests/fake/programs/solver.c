/* Usage: solver [MODE]
 * Takes 30 steps with a kernel that has a constant and a global, for `texcost try`. The mode may
 * also come from $MODE, which leaves the command line as it is. A block takes 100 us. */
#include "../fake.h"
#include "../program.h"

#define FETCH "tex.2d.v4.u32.f32 {%r5, %r6, %r7, %r8}, [%rd1, {%r1, %r1}];"
#define VARIABLES " ld.const.u32 %r6, [gain]; add.u32 %r5, %r5, %r6; red.global.add.u32 [steps], 1;"
#define CODE(more)                                                                                 \
    PTX_HEADING ".visible .const .u32 gain;\n.visible .global .u32 steps;\n" ACCUMULATE_KERNEL(    \
        "scaled", FETCH VARIABLES more)                                                            \
        ACCUMULATE_KERNEL("paint", "mov.u32 %r5, 1; sust.b.2d.b32.trap [%rd1, {%r1, %r1}], %r2;")

enum { STEPS = 30, BLOCKS = 10 };

static const char *mode;
static CUmodule module;
static CUdeviceptr in, out;

static bool is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static CUdeviceptr address_of(const char *name)
{
    CUdeviceptr address = 0;
    size_t bytes = 0;
    CHECK(cuModuleGetGlobal(&address, &bytes, module, name));
    return address;
}

static void launch(const char *name, CUstream stream, uint64_t handle)
{
    uint32_t count = WORDS;
    void *params[] = {&handle, &in, &out, &count};
    CHECK(cuLaunchKernel(function_of(module, name), BLOCKS, 1, 1, is("large-blocks") ? 1024 : WORDS,
                         1, 1, 0, stream, params, NULL));
}

static void run_in_graph(CUstream stream, CUtexObject texture)
{
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch("scaled", stream, texture);
    launch("scaled", NULL, texture);
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphLaunch(executable, stream));
}

/* Takes all but a little of the memory, which the copy of a texture would not leave. */
static void fill_memory(void)
{
    CUdeviceptr large = 0;
    CHECK(cuMemAlloc(&large, ((size_t)fake_setting("FAKE_GPU_MIB", 0) - 1) << 20));
}

int main(int argc, char **argv)
{
    const char *given = argc > 1 ? argv[1] : getenv("MODE");
    mode = given ? given : "";
    module = start(is("rebuilt") ? CODE(" add.u32 %r5, %r5, 0;") : CODE(""));
    in = new_words(10), out = new_words(100);
    CUstream streams[2];
    CUsurfObject surface = 0;
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        .Width = WORDS, .Height = WORDS, .Format = CU_AD_FORMAT_UNSIGNED_INT32, .NumChannels = 1};
    CUDA_TEXTURE_DESC sampling = {.flags = CU_TRSF_READ_AS_INTEGER |
                                           (strstr(mode, "srgb") ? CU_TRSF_SRGB : 0)};
    CUtexObject texture = 0;
    CHECK(cuStreamCreate(&streams[0], 0));
    CHECK(cuStreamCreate(&streams[1], 0));
    CHECK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    CHECK(cuSurfObjectCreate(&surface, &resource));
    if (is("linear") || is("overlong"))
        resource = (CUDA_RESOURCE_DESC){
            CU_RESOURCE_TYPE_LINEAR,
            .res.linear = {new_words(0), CU_AD_FORMAT_UNSIGNED_INT32, 1,
                           is("linear") ? WORDS * sizeof(uint32_t) : (size_t)1 << 28}};
    CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL));
    for (uint32_t step = 0; step < STEPS; step++) {
        if (step % 3 == 0)
            CHECK(cuMemcpyHtoD(address_of("gain"), &step, sizeof step));
        if (step % 10 == 9 && (is("surface") || is("streams-surface")))
            launch("paint", NULL, surface);
        if ((step % 10 == 9 && is("new-texture")) || is("new-srgb")) {
            CHECK(cuTexObjectDestroy(texture));
            CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL));
        }
        if (step % 10 == 9 && is("more-textures"))
            CHECK(cuTexObjectCreate(&texture, &resource, &sampling, NULL));
        if (is("destroys-none"))
            CHECK(cuTexObjectDestroy(0));
        if (step == 15 && is("graph"))
            run_in_graph(streams[0], texture);
        if (step == 15 && is("full"))
            fill_memory();
        fake_overlap_ns = is("overlapped") && step > 2 ? 1500000 : 0;
        launch("scaled", is("streams") || is("streams-surface") ? streams[step % 2] : NULL,
               texture);
    }
    print_words("out", out);
    print_words("in", in);
    uint32_t steps = 0;
    CHECK(cuMemcpyDtoH(&steps, address_of("steps"), sizeof steps));
    printf("steps %u\n", steps);
    return is("fails") ? 7 : 0;
}
