/* What kernels do: the tools work, the probes count, and any can go wrong. */
#include "fake.h"

#include "base/file.h"
#include "driver/tools.h"
#include "ptx/tokens.h"
#include "rewrite/rewrite.h"
#include "variants/header/table.h"
#include "variants/statistics.h"
#include "variants/verdict.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double BLOCK_US = 100, TOOL_US = 2;

/* As on a GPU, a fault shows only at the next wait, and then never goes away. */
static CUresult ruin = CUDA_SUCCESS;
static bool endless, is_cold, has_wrong_outputs;

double fake_slowdown = 1;

#define PARAM(type, number) (*(__typeof__(type) *)params[number])

bool fake_goes_wrong(const struct CUmod_st *module, const char *kind, unsigned blocks)
{
    const char *faults = getenv("FAKE_GPU_FAULT");
    for (struct span rest = span_of(faults ? faults : ""); rest.length;) {
        struct span words = span_take_until(&rest, ';');
        if (!span_is(token_next_word(&words), module->variant) ||
            !span_is(token_next_word(&words), kind))
            continue;
        long long only_blocks = span_integer(token_next_word(&words));
        return (!only_blocks || only_blocks == blocks) &&
               module->launches >= span_integer(token_next_word(&words));
    }
    return false;
}

/* The kernels of variants/tools.cu, statistics.cu and store.cu. Gives the time. */
static double run_tool(struct span name, size_t warps, void **params)
{
    is_cold |= span_is(name, "texcost_evict");
    if (span_is(name, "texcost_spin"))
        return TOOL_US +
               (double)PARAM(long long, 0) / (double)fake_setting("FAKE_GPU_MHZ", FAKE_CLOCK_MHZ);
    if (span_is(name, "texcost_stamp"))
        *PARAM(uint64_t *, 0) = fake_now_ns;
    if (span_is(name, "texcost_compare") &&
        memcmp(PARAM(void *, 0), PARAM(void *, 1), PARAM(size_t, 2)) != 0)
        *PARAM(uint32_t *, 4) |= DIFFERS | DIFFERS_BEYOND_ROUNDING | DIFFERS_IN_NUMBERS;
    for (size_t i = 0; span_is(name, "texcost_fill") && i < PARAM(size_t, 1); i++)
        memcpy(PARAM(char *, 0) + 16 * i, params[2], 16);
    if (span_is(name, "texcost_storage_bytes"))
        *PARAM(uint64_t *, 1) = 16;
    for (size_t i = 0; i < warps && span_is(name, "texcost_range"); i++)
        PARAM(struct tc_range *, 1)[i] = (struct tc_range){0, 2, 0};
    for (size_t i = 0; i < warps && span_is(name, "texcost_difference"); i++)
        PARAM(struct tc_difference *, 3)[i] = (struct tc_difference){.worst = has_wrong_outputs};
    /* A change's copy is a buffer of 64 bytes, and suits every texture. */
    if (span_is(name, "texcost_change_plan"))
        *PARAM(struct tc_description *, 1) =
            (struct tc_description){.bits = (unsigned)fake_setting("FAKE_GPU_COPY_BITS", 32),
                                    .channels = 1,
                                    .memory = IN_BUFFER,
                                    .row_bytes = 64};
    if (span_is(name, "texcost_change_fill"))
        *PARAM(struct tc_work *, 1) =
            (struct tc_work){.entry.key = ~PARAM(uint64_t, 2), .least = 1};
    fake_run_chunk_tool(name, params);
    return TOOL_US;
}

/* Every thread passes each point and each fetch once, on the texture that the harness guessed. */
static void count(struct CUmod_st *module, unsigned blocks, unsigned threads)
{
    CUdeviceptr address = 0;
    size_t bytes = 0;
    if (cuModuleGetGlobal(&address, &bytes, module, BLOCK_SYMBOL) != CUDA_SUCCESS)
        return;
    const struct tc_common *common = (struct tc_common *)address;
    const struct tc_own *owns = (const struct tc_own *)(common + 1);
    size_t fetches = (bytes - sizeof *common) / sizeof *owns;
    bool probes = span_ends(span_of(module->variant), "probe"), redirected = false;
    for (const struct tc_own *own = owns; own < owns + fetches; own++) {
        tc_u32 *counters = (tc_u32 *)own->counters;
        counters[TC_EXECUTIONS * TC_CELLS] += threads;
        if (probes)
            ((char *)own->seen)[own->first.index] = 1;
        if (fake_goes_wrong(module, "mismatch", blocks))
            counters[TC_MISMATCHES * TC_CELLS] += 1;
        if (fake_goes_wrong(module, "outside", blocks))
            counters[TC_OUTSIDE * TC_CELLS] += threads;
        if (fake_goes_wrong(module, "divergent", blocks))
            counters[TC_DIVERGENT * TC_CELLS] += threads / blocks; /* in the first block */
        redirected |= own->redirect;
    }
    if (redirected && fake_goes_wrong(module, "steered", blocks))
        threads *= 2;
    tc_u32 *cells = (tc_u32 *)common->cells;
    for (ptrdiff_t at = 0; probes && fetches && cells + at < (tc_u32 *)owns->counters;
         at += TC_CELLS) {
        cells[at] += threads;
        cells[-at - TC_CELLS] += threads / 32; /* its warps */
    }
}

static void give_verdict(struct CUmod_st *module, unsigned blocks)
{
    CUdeviceptr address = 0;
    size_t bytes = 0;
    cuModuleGetGlobal(&address, &bytes, module, BLOCK_SYMBOL);
    struct tc_verdict *verdict = (struct tc_verdict *)((struct tc_common *)address)->cells;
    verdict->has_compared = 1;
    verdict->mismatches += fake_goes_wrong(module, "mismatch", blocks);
}

/* Every decision varies, every other predicate seldom, and each stream needs many words. */
static void report_on_tape(struct CUmod_st *module, const struct tape_parameter *tape,
                           unsigned blocks)
{
    enum { ENTRIES = 100, HUGE_ENTRIES = 1 << 30 };
    tc_u32(*counters)[TC_CELLS] = (tc_u32(*)[TC_CELLS])tape->counters;
    if (strcmp(module->variant, "survey") == 0) {
        size_t number = 0;
        for (const char *at = module->ptx.text.at; (at = strstr(at + 1, "not.b32 %tape_value"));
             number++) {
            counters[number * SURVEY_COUNTERS + SURVEY_SET][0] = 1;
            counters[number * SURVEY_COUNTERS + SURVEY_CLEAR][0] = UINT32_MAX;
            counters[number * SURVEY_COUNTERS + SURVEY_TRUE][0] = number % 2 ? 1 : 16 * blocks;
        }
    } else if (strcmp(module->variant, "recorder") == 0) {
        for (int stream = 0; stream < STREAM_COUNT; stream++)
            counters[stream][0] = fake_goes_wrong(module, "huge", blocks) ? HUGE_ENTRIES : ENTRIES;
        if (fake_goes_wrong(module, "unsteady", blocks))
            counters[RECORD_HASH][0] = (tc_u32)module->launches;
    } else if (strcmp(module->variant, "checker") == 0) {
        counters[CHECK_DISAGREEMENTS][0] = fake_goes_wrong(module, "mismatch", blocks);
    }
}

/* Overwritten fetches give other values, which reach the output. */
static void spoil_buffers(const struct function *kernel, void **params)
{
    CUdeviceptr start = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < kernel->params.count; i++)
        if (kernel->params.items[i].bytes == sizeof start &&
            cuMemGetAddressRange(&start, &bytes, PARAM(CUdeviceptr, i)) == CUDA_SUCCESS)
            *(char *)start ^= 1;
}

/* Only code that was compiled with a header has its table under the header's own name. */
static bool is_patched(const struct CUmod_st *module)
{
    LIST_EACH (variable, &module->ptx.variables)
        if (span_find(variable->name, "tuned_"))
            return true;
    return false;
}

static double jitter(void)
{
    static unsigned short seed[3] = {1, 2, 3};
    return 1 + (double)fake_setting("FAKE_GPU_JITTER", 0) / 100 * erand48(seed);
}

/* The factor by which its arguments, the cache and the program make a launch longer. */
static double load(CUfunction f, void **params)
{
    double factor = fake_slowdown;
    if (span_ends(f->function->name, "_counted"))
        factor *= PARAM(uint32_t, 3) / 32.0;
    if (is_cold && strcmp(f->owner->variant, "texture") == 0)
        factor *= 1 + (double)fake_setting("FAKE_GPU_COLD", 0) / 100;
    is_cold = false;
    return factor;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    struct CUmod_st *module = f->owner;
    if (fake_capture_launch(hStream, (CUDA_KERNEL_NODE_PARAMS_v3){
                                         f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY,
                                         blockDimZ, sharedMemBytes, .kernelParams = kernelParams}))
        return CUDA_SUCCESS;
    CUpti_ActivityKernel9 launch = {.name = fake_cupti_name(f),
                                    .gridX = (int)gridDimX,
                                    .gridY = (int)gridDimY,
                                    .gridZ = (int)gridDimZ,
                                    .blockX = (int)blockDimX,
                                    .blockY = (int)blockDimY,
                                    .blockZ = (int)blockDimZ};
    if (span_starts(f->function->name, "texcost_")) {
        fake_record_launch(
            launch, run_tool(f->function->name, (size_t)gridDimX * blockDimX / 32, kernelParams));
        return CUDA_SUCCESS;
    }
    if (fake_goes_wrong(module, "resources", gridDimX))
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (fake_goes_wrong(module, "killed", gridDimX))
        raise(SIGKILL);
    if (fake_goes_wrong(module, "address", gridDimX))
        ruin = (CUresult)fake_setting("FAKE_GPU_RUIN", CUDA_ERROR_ILLEGAL_ADDRESS);
    if (fake_goes_wrong(module, "assert", gridDimX))
        ruin = CUDA_ERROR_ASSERT;
    endless |= fake_goes_wrong(module, "endless", gridDimX);
    has_wrong_outputs = fake_goes_wrong(module, "patch", gridDimX) && is_patched(module);

    if (span_find(f->function->param_list, TAPE_SYMBOL))
        report_on_tape(module, kernelParams[f->function->params.count - 1], gridDimX);
    if (span_ends(span_of(module->variant), "probe") || strcmp(module->variant, "shadow") == 0)
        count(module, gridDimX, gridDimX * gridDimY * gridDimZ * blockDimX * blockDimY * blockDimZ);
    if (strcmp(module->variant, "in-program") == 0)
        give_verdict(module, gridDimX);
    fake_write(kernelParams);
    fake_run_effect(f, kernelParams);
    if (module->is_bare && strcmp(module->variant, "overwritten") == 0 &&
        !fake_goes_wrong(module, "inert", gridDimX))
        spoil_buffers(f->function, kernelParams);
    if (!module->launches++)
        usleep(1000 * (useconds_t)fake_setting("FAKE_GPU_FIRST_MS", 0));
    double duration_us = BLOCK_US * gridDimX * module->relative_time * jitter() *
                         load(f, kernelParams) *
                         (fake_goes_wrong(module, "slow", gridDimX) ? 3 : 1) *
                         (fake_goes_wrong(module, "slower", gridDimX) ? 5 : 1);
    fake_log_usage("launch", duration_us);
    fake_record_launch(launch, duration_us);
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    struct error ignored;
    const char *sign = getenv("FAKE_GPU_STUCK");
    if (fake_invalidate_captures())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (fake_setting("FAKE_GPU_LOGS_WAITS", 0))
        fake_log_usage("wait", 1);
    if (!endless)
        return ruin;
    if (sign)
        (void)file_write(sign, span_of(""), &ignored);
    for (;;)
        pause();
}
