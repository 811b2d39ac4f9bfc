/* The program's calls to the driver that matter to a capture, as CUPTI reports them. */
#pragma once

#include "capture/track/attributes.h"

#include <cupti.h>

/* One build serves CUDA 12 and 13, so it must know the calls that its own headers lack. */
enum {
    FIRST_NEWER_CALL = 776,
#if CUDA_VERSION < 12080
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync = 776,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_ptsz = 777,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync = 778,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync_ptsz = 779,
#endif
#if CUDA_VERSION < 13000
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_v2 = 796,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpyBatchAsync_v2_ptsz = 797,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync_v2 = 798,
    CUPTI_DRIVER_TRACE_CBID_cuMemcpy3DBatchAsync_v2_ptsz = 799,
    CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize_v2 = 800,
#endif
};

#define CALL(name) CUPTI_DRIVER_TRACE_CBID_##name
#define PARAMS(name) ((const name##_params *)call->functionParams)

/* Ends with CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId CALLS_WATCHED[];

/* Before the call, as another thread may be given the same handle as soon as it is done. */
void calls_note_release(struct tracker *tracker, CUpti_CallbackId id,
                        const CUpti_CallbackData *call);

/* After a call that succeeded. */
void calls_note_creation(struct tracker *tracker, CUpti_CallbackId id,
                         const CUpti_CallbackData *call);

/* Before a context ends, with its textures and its stream captures. */
void calls_forget_context(struct tracker *tracker, CUcontext context);

bool calls_is_launch(CUpti_CallbackId id);
bool calls_is_graph_launch(CUpti_CallbackId id);
bool calls_is_unload(CUpti_CallbackId id);

/* Its function is NULL if the call is no launch. */
struct launch calls_read_launch(CUpti_CallbackId id, const CUpti_CallbackData *call);

/* Those of a launch, with what it inherits from its stream. */
struct attributes calls_read_attributes(const struct capture_driver *driver, CUpti_CallbackId id,
                                        const CUpti_CallbackData *call);

/* The stream that a call means by this argument. */
CUstream calls_stream(const CUpti_CallbackData *call, CUstream given);

/* Whether work for this stream is put into a graph, and so does not run now. */
bool calls_is_capturing(const struct tracker *tracker, CUstream stream);

/* Before and after any call, whatever its result. A stream capture counts as open from before the
 * call that begins it until after the one that ends it. */
void calls_note_stream_capture(struct tracker *tracker, CUpti_CallbackId id,
                               const CUpti_CallbackData *call);

/* The one buffer of arguments that a launch's `extra` names, or NULL. */
const char *calls_packed_arguments(void **extra);

/* Whether the host can store to it: it is pinned or managed. */
bool calls_is_host_memory(const struct tracker *tracker, CUdeviceptr address);
