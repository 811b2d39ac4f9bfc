/* The library that `texcost capture` and `profile` inject into a program, through
 * CUDA_INJECTION64_PATH. It records facts, in the form that lua/texcost/capture/raw.lua reads; Lua
 * judges and words them. It never prints, and whatever fails here, the program goes on. */
#pragma once

#include "base/library.h"
#include "cubin/cubin.h"
#include "ptx/module.h"

#include <cuda.h>
#include <stdint.h>
#include <sys/types.h>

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
    X(cuMipmappedArrayGetLevel)

/* From the environment, which lua/texcost/capture/injection.lua sets. */
struct settings {
    const char *folder;
    const char *kernel;    /* or NULL for any that fetches */
    const char *source;    /* a PTX file that stands in for the program's, or NULL */
    const char *cuobjdump; /* or NULL */
    size_t skip, limit_bytes;
    bool is_profile;   /* time every launch, and record several */
    const char *picks; /* for a profile's second run: "CLASS-SKIP,...". Or NULL */
};

/* PTX or a cubin. A fat binary has one of each for each architecture and each linked object. */
struct unit {
    const struct cubin *cubin; /* NULL for PTX; otherwise the module is only its outline */
    struct span text;
    const char *assembler_options;
    int architecture; /* 90 for sm_90 */
    bool is_specific; /* as sm_90a is: no other GPU runs it */
    struct module module;
};

/* What a program handed to the driver to load. */
struct image {
    const void *owner; /* a CUmodule or CUlibrary; NULL once it is unloaded */
    bool is_library;
    span_list packed; /* fat binaries */
    bool has_read_ptx, has_read_cubins;
    LIST(struct unit *) units, cubins;
    const char *problem; /* why some of its PTX could not be read */
};

/* A line of this process's file, which is rewritten as it counts so that a crash loses nothing. */
struct tally {
    const char *fields;
    off_t position;
    size_t launches, graph_launches;
};

struct kernel {
    CUfunction function;
    CUmodule module;
    const char *symbol;
    struct image *image;
    const struct unit *unit; /* NULL if its code could not be read */
    const struct function *code;
    bool wanted;
    struct tally tally, passed;
};

/* A texture or surface object, as it was created. */
struct object {
    CUcontext context;
    uint64_t handle;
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

struct tracker {
    struct arena *arena;
    struct {
        CAPTURE_CALLS(LIBRARY_MEMBER)
    } driver;
    struct settings settings;
    struct image source;
    LIST(struct image *) images;
    LIST(struct kernel *) kernels;
    SHRINKING_LIST(struct object) objects;
    bool has_textures; /* until it does, no kernel can fetch, so no PTX need be read */
    int tally_file;
    off_t tally_end;
    struct tally graphs;
};
