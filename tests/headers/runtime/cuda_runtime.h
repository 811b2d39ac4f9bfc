// As much of CUDA as a header of `texcost tune` uses, on the host. Kernels run a thread at a time,
// and the texture unit is the sampler, which tests/sampler holds to the hardware.
#pragma once

#include "fetch.cuh"

#include "sampler/arithmetic.cuh"

#include <cstddef>
#include <functional>
#include <utility>

// NOLINTBEGIN: these are CUDA's names and signatures.
#define CUDART_VERSION 13000
#define __device__
#define __global__
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __builtin_assume(condition) runtime::require(condition, "an assumption is false")

#define VECTORS(name, T)                                                                           \
    struct name##2                                                                                 \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##4                                                                                 \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y)                                                        \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w)                                              \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }
VECTORS(char, signed char)
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(float, float)

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation };
enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat
};
enum cudaResourceType {
    cudaResourceTypeArray,
    cudaResourceTypeMipmappedArray,
    cudaResourceTypeLinear,
    cudaResourceTypePitch2D
};
enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder
};
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed = 2 };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone };
enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
constexpr unsigned cudaArrayLayered = 1, cudaArraySurfaceLoadStore = 2, cudaArrayCubemap = 4;
constexpr unsigned cudaEventDisableTiming = 2, cudaEnableDefault = 0;

using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;
using cudaArray_t = struct cudaArray *;
using cudaStream_t = struct CUstream_st *;
using cudaEvent_t = struct CUevent_st *;

struct cudaChannelFormatDesc {
    int x, y, z, w;
    cudaChannelFormatKind f;
};
struct cudaExtent {
    size_t width, height, depth;
};
struct cudaResourceDesc {
    cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
};
struct cudaTextureDesc {
    cudaTextureAddressMode addressMode[3];
    cudaTextureFilterMode filterMode;
    cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
};
struct cudaResourceViewDesc {
    int format;
    size_t width;
};
struct cudaMemcpy3DParms {
    struct {
        void *ptr;
        size_t pitch, xsize, ysize;
    } srcPtr;
    cudaArray_t dstArray;
    cudaExtent extent;
    cudaMemcpyKind kind;
};

namespace runtime
{

struct Index {
    unsigned x, y, z;
};

// What the tests look at, and set.
struct State {
    int faults;          // stray loads and stores, dead objects and false assumptions
    size_t live_objects; // memory, arrays, textures, surfaces and events
    int allocations_left = -1;
    unsigned long long context = 1;
    std::function<void(cudaStream_t)> on_queued;
};
extern State state;

void require(bool condition, const char *fault);
void check_memory(const void *address, size_t bytes);
tc::Value fetch(cudaTextureObject_t texture, tc::Geometry geometry, tc::Fetch at);
// Null if it lies outside.
void *texel_of(cudaSurfaceObject_t surface, size_t bytes, size_t x_bytes, size_t y, size_t z);
void queue(cudaStream_t stream);

template <class T> constexpr auto channel_bytes(int) -> decltype(sizeof(T::x))
{
    return sizeof(T::x);
}
template <class T> constexpr size_t channel_bytes(...)
{
    return sizeof(T);
}

template <class T>
T read(cudaTextureObject_t texture, tc::Geometry geometry, float x, float y, float z, int layer)
{
    const tc::Value value =
        fetch(texture, geometry, {{}, {}, {}, x, y, z, layer, tc::u32(layer), 0, {}, 0});
    T result;
    for (size_t i = 0; i < sizeof(T) / channel_bytes<T>(0); i++)
        memcpy((char *)&result + i * channel_bytes<T>(0), &value.bits[i], channel_bytes<T>(0));
    return result;
}

template <class... P, size_t... I>
void call(void (*kernel)(P...), void **arguments, std::index_sequence<I...>)
{
    kernel(*static_cast<P *>(arguments[I])...);
}

} // namespace runtime

extern runtime::Index threadIdx;
constexpr runtime::Index blockIdx = {0, 0, 0}, gridDim = {1, 1, 1}, blockDim = {1024, 1, 1};
bool __any_sync(unsigned lanes, int vote);

// Every kernel here suits any number of blocks, so one runs.
template <class... P>
cudaError_t cudaLaunchKernel(void (*kernel)(P...), unsigned, unsigned threads, void **arguments,
                             size_t, cudaStream_t stream)
{
    runtime::queue(stream);
    for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++)
        runtime::call(kernel, arguments, std::index_sequence_for<P...>());
    return cudaSuccess;
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(T &symbol, const void *from, size_t bytes, size_t offset,
                                    cudaMemcpyKind, cudaStream_t stream)
{
    runtime::queue(stream);
    runtime::require(offset + bytes <= sizeof symbol, "a copy passes a symbol's end");
    memcpy((char *)&symbol + offset, from, bytes);
    return cudaSuccess;
}

#define FETCH(name, geometry, parameters, ...)                                                     \
    template <class T> T name parameters                                                           \
    {                                                                                              \
        return runtime::read<T>(t, tc::Geometry::geometry, __VA_ARGS__);                           \
    }
FETCH(tex1Dfetch, other, (cudaTextureObject_t t, int index), 0, 0, 0, index)
FETCH(tex1D, d1, (cudaTextureObject_t t, float x), x, 0, 0, 0)
FETCH(tex2D, d2, (cudaTextureObject_t t, float x, float y), x, y, 0, 0)
FETCH(tex3D, d3, (cudaTextureObject_t t, float x, float y, float z), x, y, z, 0)
FETCH(tex1DLayered, layered1, (cudaTextureObject_t t, float x, int layer), x, 0, 0, layer)
FETCH(tex2DLayered, layered2, (cudaTextureObject_t t, float x, float y, int layer), x, y, 0, layer)

#define SURFACE(name, indices, ...)                                                                \
    template <class T> void name##write(T t, cudaSurfaceObject_t s, SURFACE_LIST indices)          \
    {                                                                                              \
        if (void *texel = runtime::texel_of(s, sizeof t, __VA_ARGS__))                             \
            memcpy(texel, &t, sizeof t);                                                           \
    }                                                                                              \
    template <class T> void name##read(T *t, cudaSurfaceObject_t s, SURFACE_LIST indices)          \
    {                                                                                              \
        if (const void *texel = runtime::texel_of(s, sizeof *t, __VA_ARGS__))                      \
            memcpy(t, texel, sizeof *t);                                                           \
    }
#define SURFACE_LIST(...) __VA_ARGS__
SURFACE(surf1D, (int x), x, 0, 0)
SURFACE(surf2D, (int x, int y), x, y, 0)
SURFACE(surf3D, (int x, int y, int z), x, y, z)
SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)

template <class T> T __ldg(const T *address)
{
    runtime::check_memory(address, sizeof(T));
    return *address;
}

template <class T> void atomicMax(T *address, T value)
{
    *address = value > *address ? value : *address;
}

template <class T> void atomicMin(T *address, T value)
{
    *address = value < *address ? value : *address;
}

// A header's own copies of these are PTX, and write.lua takes them out.
using tc::add_down, tc::as_bits, tc::as_float, tc::floor_float, tc::floor_signed,
    tc::floor_unsigned, tc::fma_down, tc::half_to_float, tc::saturated;
unsigned short float_to_half(float x);

cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **found, unsigned, unsigned);
cudaError_t cudaMalloc(void **address, size_t bytes);
template <class T> cudaError_t cudaMalloc(T **address, size_t bytes)
{
    return cudaMalloc((void **)address, bytes);
}
cudaError_t cudaFree(void *address);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind);
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy);
cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                              cudaExtent size, unsigned flags);
cudaError_t cudaFreeArray(cudaArray_t array);
cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *size, unsigned *flags,
                             cudaArray_t array);
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *modes, const cudaResourceViewDesc *view);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture);
cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *resource,
                                             cudaTextureObject_t texture);
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *modes, cudaTextureObject_t texture);
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const cudaResourceDesc *resource);
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned);
cudaError_t cudaEventDestroy(cudaEvent_t event);

#define DOES_NOTHING(name)                                                                         \
    template <class... P> cudaError_t name(P...)                                                   \
    {                                                                                              \
        return cudaSuccess;                                                                        \
    }
DOES_NOTHING(cudaDeviceSynchronize)
DOES_NOTHING(cudaStreamSynchronize)
DOES_NOTHING(cudaEventRecord)
DOES_NOTHING(cudaEventSynchronize)
DOES_NOTHING(cudaStreamIsCapturing)
DOES_NOTHING(cudaThreadExchangeStreamCaptureMode)
// NOLINTEND
