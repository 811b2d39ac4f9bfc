/* Usage: habits MODE
 * Programs that end, mark their parts, and change their textures in different ways, for
 * `texcost profile`. On the fake GPU a block takes 100 us. */
#include "../fake.h"
#include "../program.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define HAS_NVTX 1
#endif

#define FETCH "tex.2d.v4.u32.f32 {%r5, %r6, %r7, %r8}, [%rd1, {%r1, %r1}];"
#define PLAIN "mov.u32 %r5, 1;"
#define SURFACE_STORE PLAIN " sust.b.2d.b32.trap [%rd1, {%r1, %r1}], %r2;"
#define POLL FETCH " ld.volatile.global.u32 %r6, [%rd5];"

static const char *const CODE = PTX_HEADING ACCUMULATE_KERNEL("accumulate", FETCH)
    ACCUMULATE_KERNEL("accumulate_other", FETCH) ACCUMULATE_KERNEL("repeat_counted", FETCH);

static const char *mode;
static CUmodule module;
static CUtexObject texture;
static CUdeviceptr in, out;
static volatile sig_atomic_t is_stopped;

static bool is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void launch_with(CUmodule from, const char *name, CUtexObject handle, uint32_t count)
{
    void *params[] = {&handle, &in, &out, &count};
    CHECK(cuLaunchKernel(function_of(from, name), 1, 1, 1, WORDS, 1, 1, 0, NULL, params, NULL));
}

static void launch(const char *name, int times)
{
    for (int i = 0; i < times; i++)
        launch_with(module, name, texture, WORDS);
}

static CUmodule load(const char *code)
{
    CUmodule loaded = NULL;
    CHECK(cuModuleLoadData(&loaded, code));
    return loaded;
}

static void set_up(void)
{
    module = start(CODE);
    in = new_words(10);
    out = new_words(100);
    texture = new_texture();
}

static void stop(int signal)
{
    is_stopped = signal;
}

/* Draws until a signal comes. The file "drawing" says that it has been at it for a while. */
static void view(void)
{
    if (is("server"))
        (void)signal(SIGINT, stop);
    for (int frame = 0; !is_stopped; frame++) {
        launch("accumulate", 1);
        usleep(10000);
        if (frame == 30)
            (void)fclose(fopen("drawing", "w"));
    }
}

static void count(int signal)
{
    (void)signal;
    is_stopped++;
}

/* Takes a while to clean up after a signal, and prints how many came. */
static void count_signals(void)
{
    (void)signal(SIGUSR1, count);
    view();
    for (int i = 0; i < 80; i++)
        usleep(10000);
    printf("%d signals\n", is_stopped);
}

static void work_in_forks(void)
{
    for (int worker = 0; worker < 2; worker++) {
        if (fork() == 0) {
            set_up();
            launch("accumulate", 50);
            print_words("out", out);
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

/* The range holds 3 + 4 + 5 launches, and the profiler API 4. There are 15 in all. */
static void mark_parts(void)
{
#ifdef HAS_NVTX
    nvtxRangePushA("solve"); /* before CUDA starts */
    set_up();
    nvtxRangePushA("inner");
    nvtxRangePop();
    launch("accumulate", 3);
    nvtxRangePop();
    launch("accumulate_other", 1);
    nvtxRangeId_t range = nvtxRangeStartW(L"solve");
    CHECK(cuProfilerStart());
    launch("accumulate", 4);
    CHECK(cuProfilerStop());
    nvtxRangeEnd(range);
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = sizeof event,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered =
                                       nvtxDomainRegisterStringA(domain, "solve")};
    nvtxDomainRangePushEx(domain, &event);
    launch("accumulate", 5);
    nvtxDomainRangePop(domain);
    launch("accumulate_other", 2);
#else
    puts("no NVTX");
#endif
}

/* Twenty short launches, with the texture changed before none, every tenth or each. */
static void solve(void)
{
    static uint32_t texels[WORDS];
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        .Width = WORDS, .Height = WORDS, .Format = CU_AD_FORMAT_UNSIGNED_INT32, .NumChannels = 1};
    CUsurfObject surface = 0;
    CUmodule painter = load(PTX_HEADING ACCUMULATE_KERNEL("paint", SURFACE_STORE));
    CHECK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    CHECK(cuTexObjectCreate(&texture, &resource,
                            &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER}, NULL));
    CHECK(cuSurfObjectCreate(&surface, &resource));
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = texels,
                          .srcPitch = sizeof texels,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = resource.res.array.hArray,
                          .WidthInBytes = sizeof texels,
                          .Height = 1,
                          .Depth = 1};
    for (int step = 0; step < 20; step++) {
        if (is("solve-copies") && step % 10 == 0)
            CHECK(cuMemcpy3D(&copy));
        if (is("solve-surface"))
            launch_with(painter, "paint", surface, WORDS);
        CHECK(cuMemcpyHtoD(in, texels, sizeof texels));
        launch_with(module, "repeat_counted", texture, 1);
    }
}

/* With another rank there, each launch of 1 ms lasts twice as long. */
static void share_gpu(void)
{
    bool is_first = !fake_setting("PMI_RANK", 0);
    launch("accumulate_other", 1);
    (void)fclose(fopen(is_first ? "ready-0" : "ready-1", "w"));
    while (access(is_first ? "ready-1" : "ready-0", F_OK) != 0)
        usleep(10000);
    for (int i = 0; i < 60; i++) {
        launch("accumulate_other", 1);
        fake_slowdown = 2;
        if (i >= 20 && i < 40)
            launch_with(module, "repeat_counted", texture, 10 * WORDS);
        fake_slowdown = 1;
        usleep(25000);
    }
}

static void CUPTIAPI lend(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *bytes = 1 << 16;
    *buffer = malloc(*bytes);
    *most_records = 0;
}

static void CUPTIAPI take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                          size_t valid_bytes)
{
    (void)context, (void)stream, (void)bytes, (void)valid_bytes;
    free(buffer);
}

static void launch_by_mode(void)
{
    if (is("viewer") || is("server")) {
        view();
    } else if (strncmp(mode, "solve", strlen("solve")) == 0) {
        solve();
    } else if (is("namesakes")) {
        CUmodule plain = load(PTX_HEADING ACCUMULATE_KERNEL("accumulate", PLAIN));
        for (int i = 0; i < 10; i++) {
            launch_with(plain, "accumulate", texture, WORDS);
            launch("accumulate", 3);
        }
    } else if (is("alternating")) {
        for (int i = 0; i < 40; i++)
            launch_with(module, "repeat_counted", texture, i % 2 ? 4 * WORDS : WORDS);
    } else if (is("own-profiler")) {
        launch("accumulate", 1);
        cuptiActivityRegisterCallbacks(lend, take);
        launch("accumulate_other", 99);
    } else if (is("patient")) {
        count_signals();
    } else if (is("fatal")) {
        launch("accumulate", 1);
        fake_report(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
                    &(CUpti_StateData){.notification.message = "out of memory"});
    } else if (is("polling")) {
        launch("accumulate", 1);
        setenv("FAKE_GPU_PINNED", "1", 1);
        setenv("FAKE_GPU_FAULT", "texture endless", 1);
        launch_with(load(PTX_HEADING ACCUMULATE_KERNEL("poll", POLL)), "poll", texture, WORDS);
        puts("the host went on");
    } else if (is("late")) {
        launch("accumulate_other", 2);
        while (access("go", F_OK) != 0)
            usleep(10000);
        launch("accumulate", 3);
    } else if (is("rank")) {
        share_gpu();
    } else if (is("kernels")) {
        for (int i = 0; i < 30; i++) {
            char name[16], code[2048];
            (void)snprintf(name, sizeof name, "k%03d", i);
            (void)snprintf(code, sizeof code, "%s", PTX_HEADING ACCUMULATE_KERNEL("kXXX", FETCH));
            memcpy(strstr(code, "kXXX"), name, strlen(name)); // NOLINT(*not-null-terminated*)
            launch_with(load(code), name, texture, WORDS);
        }
    }
}

int main(int argc, char **argv)
{
    mode = argc > 1 ? argv[1] : "";
    if (is("forks")) {
        work_in_forks();
    } else if (is("parts")) {
        mark_parts();
    } else {
        set_up();
        launch_by_mode();
    }
    return 0;
}
