/* Streams. Work runs at once, unless its stream is being captured into a graph. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STREAMS = 8 };

static struct CUstream_st {
    _Atomic CUstreamCaptureStatus status;
    CUgraph graph;
    CUgraphNode last;
    CUstreamAttrValue attributes[ATTRIBUTE_IDS];
} streams[MOST_STREAMS];

static CUstream stream_of(CUstream handle)
{
    return handle ? handle : &streams[0];
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    static _Atomic size_t count;
    size_t index = ++count;
    *phStream = index < MOST_STREAMS ? &streams[index] : NULL;
    return *phStream ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuStreamDestroy(CUstream hStream)
{
    hStream->status = CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    return CUDA_SUCCESS;
}

static bool streams_are(const char *way)
{
    const char *given = getenv("FAKE_GPU_STREAMS");
    return given && strcmp(given, way) == 0;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    *pctx = streams_are("foreign") ? (CUcontext)streams : fake_context();
    return CUDA_SUCCESS;
}

CUresult cuStreamGetGreenCtx(CUstream hStream, CUgreenCtx *phCtx)
{
    *phCtx = streams_are("green") ? (CUgreenCtx)streams : NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetAttribute(CUstream hStream, CUstreamAttrID attr, CUstreamAttrValue *value_out)
{
    *value_out = stream_of(hStream)->attributes[attr];
    return CUDA_SUCCESS;
}

CUresult cuStreamSetAttribute(CUstream hStream, CUstreamAttrID attr, const CUstreamAttrValue *value)
{
    stream_of(hStream)->attributes[attr] = *value;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    *captureStatus = stream_of(hStream)->status;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    if (!hStream || hStream->status)
        return CUDA_ERROR_ILLEGAL_STATE;
    hStream->status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    hStream->last = NULL;
    return cuGraphCreate(&hStream->graph, 0);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    bool valid = hStream->status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    hStream->status = CU_STREAM_CAPTURE_STATUS_NONE;
    *phGraph = valid ? hStream->graph : NULL;
    return valid ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

bool fake_invalidate_captures(void)
{
    bool any = false;
    for (CUstream stream = streams; stream < streams + MOST_STREAMS; stream++) {
        if (stream->status) {
            stream->status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
            any = true;
        }
    }
    return any;
}

bool fake_capture_launch(CUstream stream, CUDA_KERNEL_NODE_PARAMS_v3 kernel)
{
    if (!stream || !stream->status)
        return false;
    CUgraphNode before = stream->last;
    CUgraphNodeParams params = {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = kernel};
    cuGraphAddNode_v2(&stream->last, stream->graph, &before, NULL, before != NULL, &params);
    return true;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    return cuLaunchKernel(f, config->gridDimX, config->gridDimY, config->gridDimZ,
                          config->blockDimX, config->blockDimY, config->blockDimZ,
                          config->sharedMemBytes, config->hStream, kernelParams, extra);
}
