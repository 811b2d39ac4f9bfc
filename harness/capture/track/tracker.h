/* What the injected library knows of the program: its code, kernels, textures and streams. */
#pragma once

#include "base/library.h"
#include "capture/recording/settings.h"
#include "cubin/cubin.h"
#include "ptx/uses.h"

#include <cuda.h>
#include <pthread.h>

#define CAPTURE_CALLS(X)                                                                           \
    X(cuGetErrorString)                                                                            \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxSetCurrent)                                                                             \
    X(cuDeviceGetUuid_v2)                                                                          \
    X(cuStreamGetCtx)                                                                              \
    X(cuStreamGetGreenCtx)                                                                         \
    X(cuGraphMemcpyNodeGetParams)                                                                  \
    X(cuGraphMemsetNodeGetParams)                                                                  \
    X(cuCtxSynchronize)                                                                            \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuStreamIsCapturing)                                                                         \
    X(cuKernelGetFunction)                                                                         \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncGetModule)                                                                             \
    X(cuFuncGetName)                                                                               \
    X(cuFuncGetParamInfo)                                                                          \
    X(cuLibraryGetKernel)                                                                          \
    X(cuLibraryGetModule)                                                                          \
    X(cuModuleGetGlobal)                                                                           \
    X(cuMemGetAddressRange)                                                                        \
    X(cuPointerGetAttribute)                                                                       \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpy3D)                                                                                  \
    X(cuArray3DGetDescriptor)                                                                      \
    X(cuMipmappedArrayGetLevel)                                                                    \
    X(cuStreamGetAttribute)                                                                        \
    X(cuStreamSynchronize)                                                                         \
    X(cuGraphCreate)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphGetNodes)                                                                             \
    X(cuGraphExecGetFlags)                                                                         \
    X(cuGraphNodeGetType)                                                                          \
    X(cuGraphNodeGetDependencies_v2)                                                               \
    X(cuGraphNodeGetEnabled)                                                                       \
    X(cuGraphNodeSetEnabled)                                                                       \
    X(cuGraphKernelNodeGetParams)                                                                  \
    X(cuGraphKernelNodeGetAttribute)                                                               \
    X(cuGraphHostNodeGetParams)                                                                    \
    X(cuGraphExecHostNodeSetParams)                                                                \
    X(cuGraphChildGraphNodeGetGraph)

/* Only `try` makes these. */
#define SWAP_CALLS(X)                                                                              \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuFuncSetAttribute)                                                                          \
    X(cuLaunchKernel)                                                                              \
    X(cuLaunchKernelEx)                                                                            \
    X(cuMemGetInfo)                                                                                \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoDAsync)                                                                           \
    X(cuArray3DCreate)                                                                             \
    X(cuArrayDestroy)                                                                              \
    X(cuTexObjectCreate)                                                                           \
    X(cuTexObjectDestroy)                                                                          \
    X(cuSurfObjectCreate)                                                                          \
    X(cuSurfObjectDestroy)                                                                         \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventRecord)                                                                               \
    X(cuEventQuery)                                                                                \
    X(cuStreamWaitEvent)

struct capture_driver {
    CAPTURE_CALLS(LIBRARY_MEMBER)
    SWAP_CALLS(LIBRARY_MEMBER)
};

/* PTX or a cubin. A fat binary has one of each for each architecture and each linked object. */
struct unit {
    const struct cubin *cubin; /* NULL for PTX; otherwise the module is only its outline */
    struct span text;
    const char *assembler_options;
    int architecture; /* 90 for sm_90 */
    char suffix;      /* the 'a' of sm_90a or the 'f' of sm_100f, which fewer GPUs run */
    size_t object;    /* which of its image's fat binaries it is from */
    bool is_joined;   /* made for one kernel, of the PTX of several objects */
    struct module module;
    bool is_unreadable; /* the module has only a part of the text */
};

/* What a program handed to the driver to load. */
struct image {
    const void *owner; /* a CUmodule or CUlibrary; NULL once it is unloaded */
    bool is_library;
    span_list packed; /* fat binaries */
    bool has_read_ptx, has_read_cubins;
    bool has_lto; /* its objects were compiled with -dlto */
    LIST(struct unit *) units, cubins;
    const char *problem; /* why some of its PTX could not be read */
    uint64_t built_ns;   /* when its file was written; 0 if it came from none */
};

/* Whether a kernel may wait for a store to memory. POLLING_LOADS: it has loads that would see one.
 */
enum polling { POLLING_UNKNOWN, POLLING_LOADS, POLLING_NONE };

struct kernel {
    CUfunction function;
    CUmodule module;
    const char *symbol;
    struct image *image;
    const struct unit *unit; /* NULL if its code could not be read */
    const struct function *code;
    bool fetches;
    enum polling polling;
    size_t number;           /* in the order of identifying */
    size_t contexts_ended;   /* the tracker's, when it was identified */
    bool is_reloaded;        /* an earlier kernel of its name may have been unloaded */
    struct uses *uses;       /* see writes_uses */
    struct fact_kernel fact; /* whether it is wanted, and how often it was launched */
    uint64_t saved_launches;
    bool was_passed; /* a launch of it was due, and could not be recorded */
};

/* A texture or surface object, as it was created. */
struct object {
    CUcontext context;
    uint64_t handle;
    uint64_t memory; /* an array's handle, or the address of linear or pitched memory */
    bool is_surface, has_view;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    CUDA_RESOURCE_VIEW_DESC view;

    /* For writes.h. */
    uint64_t read_by;    /* a bit for each kernel that has read it since it last changed */
    uint64_t allocation; /* where that of its linear or pitched memory starts */
    size_t allocation_bytes;
    bool host_may_write;
    struct callers *changed_by; /* what made it or last wrote its texels, if that is known */
    uint64_t serial, version; /* the tracker's version when it was made, and when it last changed */
    CUmodule constant_of;     /* unless NULL, it is no texture: see writes_watch_constant */
};

static inline bool object_is_linear(const struct object *object)
{
    return object->resource.resType == CU_RESOURCE_TYPE_LINEAR ||
           object->resource.resType == CU_RESOURCE_TYPE_PITCH2D;
}

struct launch {
    CUcontext context;
    CUfunction function; /* or a CUkernel */
    CUstream stream;
    unsigned grid[3], block[3], shared_bytes;
    void **params, **extra;
};

/* A stream whose work is being captured into a graph. */
struct stream_capture {
    CUcontext context;
    CUstream stream;
    pthread_t thread;
};

struct program_gpu {
    CUdevice device;
    const char *uuid, *model;
    bool has_display;
};

/* One recording that is wanted. */
struct turn {
    size_t skip; /* so many launches pass first */
    const char *folder;
    bool is_taken;
    bool is_needed, is_spare; /* a profile makes more room for it, or less, than for a first one */
};

struct tracker {
    struct arena *arena;
    struct capture_driver driver;
    struct settings settings;
    struct image source;
    LIST(struct image *) images;
    LIST(struct kernel *) kernels;
    size_t contexts_ended;
    SHRINKING_LIST(struct object) objects;
    SHRINKING_LIST(struct stream_capture) stream_captures;
    bool has_textures; /* until it does, no kernel can fetch, so no PTX need be read */
    struct fact_file facts;
    LIST(struct program_gpu *) gpus;
    bool has_writable_textures;        /* it has had a surface, or a texture over linear memory */
    uint64_t version;                  /* counts the making and the changing of objects */
    bool shares_memory, shares_arrays; /* with another process or API, whose writes go unseen */

    /* For callers.h. */
    LIST(struct callers *) callers;
    size_t callers_asked;

    /* For wait.h. */
    unsigned patience_s; /* for the kernels since the last wait; 0 if none may poll */
    struct waiter *abandoned_waiter;
    double start_s, waited_s;

    /* The one turn of `capture`, and the wanted launches so far. */
    struct turn turn;
    size_t launches;
};
