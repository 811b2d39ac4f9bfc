/* What the injected library knows of the program: its code, kernels, textures and streams. */
#pragma once

#include "base/library.h"
#include "capture/recording/settings.h"
#include "cubin/cubin.h"
#include "ptx/module.h"

#include <cuda.h>
#include <pthread.h>

#define CAPTURE_CALLS(X)                                                                           \
    X(cuGetErrorString)                                                                            \
    X(cuCtxGetDevice)                                                                              \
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

struct capture_driver {
    CAPTURE_CALLS(LIBRARY_MEMBER)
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
};

struct kernel {
    CUfunction function;
    CUmodule module;
    const char *symbol;
    struct image *image;
    const struct unit *unit; /* NULL if its code could not be read */
    const struct function *code;
    bool fetches;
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
};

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

/* One recording that is wanted. */
struct turn {
    size_t skip; /* so many launches of its series pass first */
    const char *folder;
    bool is_taken;
};

/* Launches that are counted together: all wanted ones for `capture`, a class for `profile`. */
struct series {
    size_t launches;
    LIST(struct turn) turns;
};

struct tracker {
    struct arena *arena;
    struct capture_driver driver;
    struct settings settings;
    struct image source;
    LIST(struct image *) images;
    LIST(struct kernel *) kernels;
    SHRINKING_LIST(struct object) objects;
    SHRINKING_LIST(struct stream_capture) stream_captures;
    bool has_textures; /* until it does, no kernel can fetch, so no PTX need be read */
    struct fact_file facts;

    struct series all;
    void *class_series; /* of tsearch */
    bool is_full;       /* a profile's recordings have reached their limit */
};
