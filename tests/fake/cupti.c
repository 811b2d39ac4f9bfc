/* CUPTI: an activity record for each launch, and a range profiler whose every metric is 50. */
#include "fake.h"

#include <cupti.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct {
    CUpti_BuffersCallbackRequestFunc lend;
    CUpti_BuffersCallbackCompleteFunc take;
    CUpti_ActivityKind kind; /* invalid while off */
    uint8_t *buffer;
    size_t bytes, used;
    long records;
} activity;

/* The injected library flushes on a thread of its own. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* What a serial record adds to a launch. */
enum { SERIAL_NS = 1500 };

uint64_t fake_now_ns = 1, fake_overlap_ns;

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = "a fake error";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    activity.lend = funcBufferRequested;
    activity.take = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    activity.kind = kind;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return cuptiActivityEnable(CUPTI_ACTIVITY_KIND_INVALID);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    if (activity.buffer)
        activity.take(NULL, 0, activity.buffer, activity.bytes, activity.used);
    activity.buffer = NULL;
    activity.bytes = activity.used = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    *dropped = 0;
    return CUPTI_SUCCESS;
}

uint32_t fake_correlation;

const char *fake_cupti_name(CUfunction function)
{
    static struct arena *arena;
    arena = arena ? arena : arena_create();
    if (!function->cupti_name)
        function->cupti_name = span_copy(arena, span_of(function->name));
    return function->cupti_name;
}

void fake_record_launch(CUpti_ActivityKernel9 launch, double duration_us)
{
    launch.start = fake_now_ns - (fake_overlap_ns < fake_now_ns ? fake_overlap_ns : 0);
    fake_now_ns += (uint64_t)(duration_us * 1000);
    if (activity.kind == CUPTI_ACTIVITY_KIND_INVALID)
        return;
    fake_now_ns += activity.kind == CUPTI_ACTIVITY_KIND_KERNEL
                       ? SERIAL_NS
                       : (uint64_t)(fake_setting("FAKE_GPU_BLOCK_NS", 0) * launch.gridX);
    if (launch.name && strcmp(launch.name, "texcost_stamp") == 0)
        fake_now_ns += (uint64_t)fake_setting("FAKE_GPU_STAMP_NS", 0);
    launch.end = fake_now_ns;
    long period = fake_setting("FAKE_GPU_NO_END", 0);
    if (period && ++activity.records % period == 0)
        launch.end = launch.start;
    pthread_mutex_lock(&lock);
    if (activity.used + sizeof(CUpti_ActivityKernel9) > activity.bytes) {
        size_t most_records = 0;
        cuptiActivityFlushAll(0);
        activity.lend(&activity.buffer, &activity.bytes, &most_records);
    }
    launch.kind = activity.kind;
    launch.correlationId = fake_correlation;
    *(CUpti_ActivityKernel9 *)(activity.buffer + activity.used) = launch;
    activity.used += sizeof(CUpti_ActivityKernel9);
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams)
{
    return fake_setting("FAKE_GPU_REFUSES", 0) ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
                                               : CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params *pParams)
{
    const char *lacking = getenv("FAKE_GPU_LACKS");
    return lacking && strstr(pParams->pMetricName, lacking) ? CUPTI_ERROR_INVALID_METRIC_NAME
                                                            : CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *pParams)
{
    pParams->isAllPassSubmitted = 1;
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params *pParams)
{
    for (size_t i = 0; i < pParams->numMetrics; i++)
        pParams->pMetricValues[i] = 50;
    return CUPTI_SUCCESS;
}

#define SUCCEEDS(call, params)                                                                     \
    CUptiResult call(CUpti_##params##_Params *pParams)                                             \
    {                                                                                              \
        return CUPTI_SUCCESS;                                                                      \
    }

SUCCEEDS(cuptiDeviceGetChipName, Device_GetChipName)
SUCCEEDS(cuptiProfilerGetCounterAvailability, Profiler_GetCounterAvailability)
SUCCEEDS(cuptiProfilerHostInitialize, Profiler_Host_Initialize)
SUCCEEDS(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics)
SUCCEEDS(cuptiProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize)
SUCCEEDS(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage)
SUCCEEDS(cuptiRangeProfilerEnable, RangeProfiler_Enable)
SUCCEEDS(cuptiRangeProfilerDisable, RangeProfiler_Disable)
SUCCEEDS(cuptiRangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize)
SUCCEEDS(cuptiRangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize)
SUCCEEDS(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig)
SUCCEEDS(cuptiRangeProfilerStart, RangeProfiler_Start)
SUCCEEDS(cuptiRangeProfilerPushRange, RangeProfiler_PushRange)
SUCCEEDS(cuptiRangeProfilerPopRange, RangeProfiler_PopRange)
SUCCEEDS(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData)
