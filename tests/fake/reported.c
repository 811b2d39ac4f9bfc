/* Linked into each program, in front of the fake driver: the calls that CUPTI reports. */
#include "graph.h"

#include <dlfcn.h>

/* Programs leave their memory to the end of the process, as real ones do. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}

#define SPREAD(...) __VA_ARGS__

/* NULL unless the call launches a kernel. */
static const char *launched_symbol(CUpti_CallbackId id, const void *params)
{
    CUfunction function = NULL;
    const char *symbol = NULL;
    if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
        function = ((const cuLaunchKernel_params *)params)->f;
    else if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx)
        function = ((const cuLaunchKernelEx_params *)params)->f;
    if (function && cuFuncGetName(&symbol, function) != CUDA_SUCCESS &&
        cuKernelGetFunction(&function, (CUkernel)function) == CUDA_SUCCESS)
        cuFuncGetName(&symbol, function);
    return symbol;
}

static CUpti_CallbackData enter(CUpti_CallbackId id, CUpti_CallbackData call)
{
    cuDevicePrimaryCtxRetain(&call.context, 0);
    call.callbackSite = CUPTI_API_ENTER;
    call.correlationId = ++fake_correlation;
    call.symbolName = launched_symbol(id, call.functionParams);
    fake_report(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
    return call;
}

static CUresult leave(CUpti_CallbackId id, CUpti_CallbackData call, CUresult result)
{
    call.callbackSite = CUPTI_API_EXIT;
    call.functionReturnValue = &result;
    fake_report(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
    return result;
}

/* The step between lets cuda.h give the name its version. */
#define REPORTED(name, parameters, arguments) REPORTED_AS(name, parameters, arguments, )
/* The driver takes the function that the callback leaves. */
#define REPORTED_LAUNCH(name, parameters, arguments)                                               \
    REPORTED_AS(name, parameters, arguments,                                                       \
                f = fake_setting("FAKE_GPU_UNSWAPPED", 0) ? f : given.f)
#define REPORTED_AS(name, parameters, arguments, heed)                                             \
    CUresult name(SPREAD parameters)                                                               \
    {                                                                                              \
        name##_params given = {SPREAD arguments};                                                  \
        uint64_t correlation = 0;                                                                  \
        CUpti_CallbackData call = enter(CUPTI_DRIVER_TRACE_CBID_##name,                            \
                                        (CUpti_CallbackData){.functionName = #name,                \
                                                             .functionParams = &given,             \
                                                             .correlationData = &correlation});    \
        heed;                                                                                      \
        __typeof__(name) *own = dlsym(RTLD_NEXT, #name);                                           \
        return leave(CUPTI_DRIVER_TRACE_CBID_##name, call, own(SPREAD arguments));                 \
    }

/* clang-format off */
REPORTED(cuModuleLoadData, (CUmodule *module, const void *image), (module, image))
REPORTED(cuModuleLoad, (CUmodule *module, const char *path), (module, path))
REPORTED(cuDevicePrimaryCtxReset, (CUdevice device), (device))
REPORTED(cuModuleUnload, (CUmodule module), (module))
REPORTED(cuLibraryLoadData,
         (CUlibrary *library, const void *code, CUjit_option *jit, void **jit_values,
          unsigned jit_count, CUlibraryOption *options, void **values, unsigned count),
         (library, code, jit, jit_values, jit_count, options, values, count))
REPORTED(cuMemAlloc, (CUdeviceptr *address, size_t bytes), (address, bytes))
REPORTED(cuMemFree, (CUdeviceptr address), (address))
REPORTED(cuMemcpyDtoH, (void *to, CUdeviceptr from, size_t bytes), (to, from, bytes))
REPORTED(cuMemcpyHtoD, (CUdeviceptr to, const void *from, size_t bytes), (to, from, bytes))
REPORTED(cuMemcpy3D, (const CUDA_MEMCPY3D *copy), (copy))
REPORTED(cuArrayDestroy, (CUarray array), (array))
REPORTED(cuMipmappedArrayDestroy, (CUmipmappedArray array), (array))
REPORTED(cuTexObjectCreate,
         (CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
          const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view),
         (texture, resource, sampling, view))
REPORTED(cuTexObjectDestroy, (CUtexObject texture), (texture))
REPORTED(cuSurfObjectCreate, (CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource),
         (surface, resource))
REPORTED(cuSurfObjectDestroy, (CUsurfObject surface), (surface))
REPORTED_LAUNCH(cuLaunchKernel,
         (CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
          unsigned bz, unsigned shared_bytes, CUstream stream, void **params, void **extra),
         (f, gx, gy, gz, bx, by, bz, shared_bytes, stream, params, extra))
REPORTED_LAUNCH(cuLaunchKernelEx,
         (const CUlaunchConfig *config, CUfunction f, void **params, void **extra),
         (config, f, params, extra))
REPORTED(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode), (stream, mode))
REPORTED(cuStreamEndCapture, (CUstream stream, CUgraph *graph), (stream, graph))
REPORTED(cuStreamDestroy, (CUstream stream), (stream))
REPORTED(cuGraphInstantiateWithFlags, (CUgraphExec *made, CUgraph graph, unsigned long long flags),
         (made, graph, flags))
REPORTED(cuGraphLaunch, (CUgraphExec executable, CUstream stream), (executable, stream))
REPORTED(cuGraphExecDestroy, (CUgraphExec executable), (executable))
REPORTED(cuGraphDestroyNode, (CUgraphNode node), (node))
REPORTED(cuGraphExecUpdate,
         (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info),
         (executable, graph, info))
REPORTED(cuGraphNodeSetEnabled, (CUgraphExec executable, CUgraphNode node, unsigned enabled),
         (executable, node, enabled))
REPORTED(cuGraphExecNodeSetParams,
         (CUgraphExec executable, CUgraphNode node, CUgraphNodeParams *params),
         (executable, node, params))
REPORTED(cuGraphExecKernelNodeSetParams,
         (CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params),
         (executable, node, params))
REPORTED(cuGraphExecHostNodeSetParams,
         (CUgraphExec executable, CUgraphNode node, const CUDA_HOST_NODE_PARAMS *params),
         (executable, node, params))
/* clang-format on */

static CUresult report_plainly(CUpti_CallbackId id, const char *name)
{
    uint64_t correlation = 0;
    CUpti_CallbackData call = {.functionName = name, .correlationData = &correlation};
    return leave(id, enter(id, call), CUDA_SUCCESS);
}

CUresult cuProfilerStart(void)
{
    return report_plainly(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, "cuProfilerStart");
}

CUresult cuProfilerStop(void)
{
    return report_plainly(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, "cuProfilerStop");
}

CUresult cuGraphDestroy(CUgraph graph)
{
    cuGraphDestroy_params given = {graph};
    uint64_t correlation = 0;
    CUpti_CallbackData call = enter(CUPTI_DRIVER_TRACE_CBID_cuGraphDestroy,
                                    (CUpti_CallbackData){.functionName = "cuGraphDestroy",
                                                         .functionParams = &given,
                                                         .correlationData = &correlation});
    __typeof__(cuGraphDestroy) *own = dlsym(RTLD_NEXT, "cuGraphDestroy");
    return leave(CUPTI_DRIVER_TRACE_CBID_cuGraphDestroy, call,
                 own(fake_graphs_are("ignores-swap") ? graph : given.hGraph));
}
