#include "driver/counters.h"

#include "driver/driver.h"
#include "driver/timer.h"

#include <math.h>

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#define PROFILER_CALLS(X)                                                                          \
    X(cuptiGetResultString)                                                                        \
    X(cuptiProfilerInitialize)                                                                     \
    X(cuptiDeviceGetChipName)                                                                      \
    X(cuptiProfilerGetCounterAvailability)                                                         \
    X(cuptiProfilerHostInitialize)                                                                 \
    X(cuptiProfilerHostGetMetricProperties)                                                        \
    X(cuptiProfilerHostConfigAddMetrics)                                                           \
    X(cuptiProfilerHostGetConfigImageSize)                                                         \
    X(cuptiProfilerHostGetConfigImage)                                                             \
    X(cuptiProfilerHostEvaluateToGpuValues)                                                        \
    X(cuptiRangeProfilerEnable)                                                                    \
    X(cuptiRangeProfilerDisable)                                                                   \
    X(cuptiRangeProfilerGetCounterDataSize)                                                        \
    X(cuptiRangeProfilerCounterDataImageInitialize)                                                \
    X(cuptiRangeProfilerSetConfig)                                                                 \
    X(cuptiRangeProfilerStart)                                                                     \
    X(cuptiRangeProfilerStop)                                                                      \
    X(cuptiRangeProfilerPushRange)                                                                 \
    X(cuptiRangeProfilerPopRange)                                                                  \
    X(cuptiRangeProfilerDecodeData)

enum { L1_SECTORS, L1_HITS, L2_HITS, DRAM_READ, DRAM_WRITTEN, FLOAT_INSTRUCTIONS, METRIC_COUNT };
enum { MOST_PASSES = 64 };

/* Chips differ in their names for some, and those without memory of their own have no DRAM. */
static const char *const METRICS[METRIC_COUNT][2] = {
    [L1_SECTORS] = {"l1tex__t_sectors_pipe_tex_mem_texture.sum"},
    [L1_HITS] = {"l1tex__t_sector_pipe_tex_mem_texture_hit_rate.pct"},
    [L2_HITS] = {"lts__t_sector_hit_rate.pct"},
    [DRAM_READ] = {"dram__bytes_read.sum", "dram__bytes_op_read.sum"},
    [DRAM_WRITTEN] = {"dram__bytes_write.sum", "dram__bytes_op_write.sum"},
    [FLOAT_INSTRUCTIONS] = {"smsp__sass_thread_inst_executed_op_fp32_pred_on.sum"},
};

struct counters {
    struct {
        PROFILER_CALLS(LIBRARY_MEMBER)
    } cupti;
    CUpti_Profiler_Host_Object *host;
    const char *names[METRIC_COUNT];     /* of those that the chip has */
    size_t metrics[METRIC_COUNT], count; /* which each is */
    uint8_t *config;
    size_t config_bytes;
    bool is_under_windows;
};

/* Every call takes one struct, which starts with its own size. */
#define PARAMS(type, ...) ((type){.structSize = type##_STRUCT_SIZE, __VA_ARGS__})
#define TRY(call) check(counters, counters->cupti.call, err)

static bool check(const struct counters *counters, CUptiResult result, struct error *err)
{
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
        result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        return error_set(err, ERROR_SYSTEM, "counters need privileges: %s",
                         counters->is_under_windows
                             ? "in Windows, open the NVIDIA Control Panel, and allow all users "
                               "access under Developer, Manage GPU Performance Counters"
                             : "run as root, or load the nvidia module with "
                               "NVreg_RestrictProfilingToAdminUsers=0");
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ||
        result == CUPTI_ERROR_HARDWARE_BUSY)
        return error_set(err, ERROR_SYSTEM,
                         "another tool holds the counters: stop it (a profiler, or DCGM)");
    const char *name = "an unknown error";
    counters->cupti.cuptiGetResultString(result, &name);
    return error_set(err, ERROR_SYSTEM, "CUPTI refused the counters on this GPU (%s)", name);
}

static bool open_host(struct gpu *gpu, struct counters *counters, struct error *err)
{
    __auto_type chip = PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = (size_t)gpu->ordinal);
    __auto_type available =
        PARAMS(CUpti_Profiler_GetCounterAvailability_Params, .ctx = gpu->context);
    if (!TRY(cuptiProfilerInitialize(&PARAMS(CUpti_Profiler_Initialize_Params, .pPriv = NULL))) ||
        !TRY(cuptiDeviceGetChipName(&chip)) ||
        !TRY(cuptiProfilerGetCounterAvailability(&available)))
        return false;
    available.pCounterAvailabilityImage =
        arena_alloc(gpu->arena, available.counterAvailabilityImageSize, 1);
    __auto_type host =
        PARAMS(CUpti_Profiler_Host_Initialize_Params,
               .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip.pChipName,
               .pCounterAvailabilityImage = available.pCounterAvailabilityImage);
    if (!TRY(cuptiProfilerGetCounterAvailability(&available)) ||
        !TRY(cuptiProfilerHostInitialize(&host)))
        return false;
    counters->host = host.pHostObject;
    return true;
}

/* Adding one that the chip lacks would spoil the whole configuration. */
static void choose_metrics(struct counters *counters)
{
    for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
        for (size_t i = 0; i < COUNT_OF(METRICS[0]) && METRICS[metric][i]; i++) {
            __auto_type query =
                PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params,
                       .pHostObject = counters->host, .pMetricName = METRICS[metric][i]);
            if (counters->cupti.cuptiProfilerHostGetMetricProperties(&query) != CUPTI_SUCCESS)
                continue;
            counters->names[counters->count] = METRICS[metric][i];
            counters->metrics[counters->count++] = metric;
            break;
        }
    }
}

static bool configure(struct gpu *gpu, struct error *err)
{
    static const char *const NAMES[] = {PROFILER_CALLS(LIBRARY_NAME)};
    struct counters *counters = ARENA_NEW(gpu->arena, struct counters, 1);
    counters->is_under_windows = gpu->is_under_windows;
    if (!library_load(gpu->cupti, NAMES, COUNT_OF(NAMES), &counters->cupti, err)) {
        error_set(err, ERROR_SYSTEM, "counters need CUDA 12.6 or later: %s", err->text);
        return false;
    }
    if (!open_host(gpu, counters, err))
        return false;
    choose_metrics(counters);
    __auto_type size =
        PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = counters->host);
    if (!TRY(cuptiProfilerHostConfigAddMetrics(&PARAMS(
            CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = counters->host,
            .ppMetricNames = (const char **)counters->names, .numMetrics = counters->count))) ||
        !TRY(cuptiProfilerHostGetConfigImageSize(&size)))
        return false;
    counters->config_bytes = size.configImageSize;
    counters->config = arena_alloc(gpu->arena, size.configImageSize, 1);
    if (!TRY(cuptiProfilerHostGetConfigImage(
            &PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = counters->host,
                    .configImageSize = counters->config_bytes, .pConfigImage = counters->config))))
        return false;
    gpu->counters = counters;
    return true;
}

static bool run_passes(struct gpu *gpu, CUpti_RangeProfiler_Object *profiler,
                       const struct counted_work *work, struct error *err)
{
    const struct counters *counters = gpu->counters;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        __auto_type stop =
            PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler);
        if (!work->prepare(work->context, err) || !gpu_finish(gpu, err) ||
            !TRY(cuptiRangeProfilerStart(
                &PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler))) ||
            !TRY(cuptiRangeProfilerPushRange(&PARAMS(CUpti_RangeProfiler_PushRange_Params,
                                                     .pRangeProfilerObject = profiler,
                                                     .pRangeName = "texcost"))) ||
            !work->run(work->context, err) ||
            !TRY(cuptiRangeProfilerPopRange(
                &PARAMS(CUpti_RangeProfiler_PopRange_Params, .pRangeProfilerObject = profiler))) ||
            !TRY(cuptiRangeProfilerStop(&stop)))
            return false;
        if (stop.isAllPassSubmitted)
            return gpu_finish(gpu, err);
    }
    return error_set(err, ERROR_SYSTEM, "the counters did not finish in %d passes", MOST_PASSES);
}

static bool collect(struct arena *arena, struct gpu *gpu, CUpti_RangeProfiler_Object *profiler,
                    const struct counted_work *work, double *metrics, struct error *err)
{
    const struct counters *counters = gpu->counters;
    __auto_type size =
        PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, .pRangeProfilerObject = profiler,
               .pMetricNames = (const char **)counters->names, .numMetrics = counters->count,
               .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
    if (!TRY(cuptiRangeProfilerGetCounterDataSize(&size)))
        return false;
    uint8_t *data = arena_alloc(arena, size.counterDataSize, 1);
    __auto_type config =
        PARAMS(CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler,
               .configSize = counters->config_bytes, .pConfig = counters->config,
               .counterDataImageSize = size.counterDataSize, .pCounterDataImage = data,
               .range = CUPTI_UserRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
               .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    return TRY(cuptiRangeProfilerCounterDataImageInitialize(
               &PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                       .pRangeProfilerObject = profiler, .counterDataSize = size.counterDataSize,
                       .pCounterData = data))) &&
           TRY(cuptiRangeProfilerSetConfig(&config)) && run_passes(gpu, profiler, work, err) &&
           TRY(cuptiRangeProfilerDecodeData(
               &PARAMS(CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = profiler))) &&
           TRY(cuptiProfilerHostEvaluateToGpuValues(&PARAMS(
               CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = counters->host,
               .pCounterDataImage = data, .counterDataImageSize = size.counterDataSize,
               .ppMetricNames = (const char **)counters->names, .numMetrics = counters->count,
               .pMetricValues = metrics)));
}

static bool profile(struct gpu *gpu, const struct counted_work *work, double *metrics,
                    struct error *err)
{
    if (!gpu->counters && !configure(gpu, err))
        return false;
    const struct counters *counters = gpu->counters;
    __auto_type enable = PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = gpu->context);
    if (!TRY(cuptiRangeProfilerEnable(&enable)))
        return false;
    struct arena *scratch = arena_create();
    bool ok = collect(scratch, gpu, enable.pRangeProfilerObject, work, metrics, err);
    counters->cupti.cuptiRangeProfilerDisable(&PARAMS(
        CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = enable.pRangeProfilerObject));
    arena_destroy(scratch);
    return ok;
}

bool counters_read(struct gpu *gpu, const struct counted_work *work, struct counter_values *values,
                   struct error *err)
{
    double read[METRIC_COUNT] = {0}, metrics[METRIC_COUNT];
    struct error resuming;
    if (!timer_switch(gpu, TIMER_OFF, err))
        return false;
    bool ok = profile(gpu, work, read, err);
    if (!timer_switch(gpu, TIMER_SERIAL, ok ? err : &resuming) || !ok)
        return false;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        metrics[i] = NAN;
    for (size_t i = 0; i < gpu->counters->count; i++)
        metrics[gpu->counters->metrics[i]] = read[i];
    *values = (struct counter_values){
        .l1_hit_rate = metrics[L1_SECTORS] > 0 ? metrics[L1_HITS] / 100 : NAN,
        /* It is a ratio of counts from different passes, and can pass 100. */
        .l2_hit_rate = metrics[L2_HITS] > 100 ? 1 : metrics[L2_HITS] / 100,
        .dram_bytes = metrics[DRAM_READ] + metrics[DRAM_WRITTEN],
        .float_instructions = metrics[FLOAT_INSTRUCTIONS]};
    return true;
}

#else

bool counters_read(struct gpu *gpu, const struct counted_work *work, struct counter_values *values,
                   struct error *err)
{
    (void)gpu, (void)work, (void)values;
    return error_set(err, ERROR_SYSTEM,
                     "counters need texcost to be built with the headers of CUDA 12.6 or later");
}

#endif
