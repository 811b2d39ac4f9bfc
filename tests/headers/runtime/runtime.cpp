#include "cuda_runtime.h"

#include "host.hpp"
#include "sampler/sampler.cuh"

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <string>

struct cudaArray {
    cudaChannelFormatDesc format;
    cudaExtent size;
    unsigned flags;
    std::vector<char> texels;
};

runtime::State runtime::state;
runtime::Index threadIdx;

namespace
{

using runtime::require;
using runtime::state;

struct Object {
    cudaResourceDesc resource;
    cudaTextureDesc modes;
    bool has_view;
};

struct Objects {
    std::map<const char *, std::vector<char>> memory;
    std::set<cudaArray_t> arrays;
    std::map<unsigned long long, Object> handles; // of textures and of surfaces
    cudaError_t last_error = cudaSuccess;
};

Objects &all()
{
    static Objects objects;
    return objects;
}

cudaError_t fail(cudaError_t error)
{
    return all().last_error = error;
}

bool may_allocate()
{
    if (state.allocations_left == 0)
        return false;
    state.allocations_left -= state.allocations_left > 0 ? 1 : 0;
    state.live_objects++;
    return true;
}

size_t texel_bytes(const cudaChannelFormatDesc &format)
{
    return size_t(format.x + format.y + format.z + format.w) / 8;
}

size_t at_least_1(size_t size)
{
    return std::max<size_t>(size, 1);
}

// As the driver does, this gives out the lowest handle that is free.
cudaError_t add_handle(unsigned long long *handle, const Object &object)
{
    if (!may_allocate())
        return fail(cudaErrorMemoryAllocation);
    for (*handle = 1; all().handles.count(*handle) != 0;)
        ++*handle;
    all().handles[*handle] = object;
    return cudaSuccess;
}

cudaError_t remove_handle(unsigned long long handle)
{
    require(all().handles.erase(handle) == 1, "a handle is destroyed twice");
    state.live_objects--;
    return cudaSuccess;
}

int get_context_id(void * /*context*/, unsigned long long *id)
{
    *id = state.context;
    return 0;
}

// The driver leaves the description as it was, if there is no view.
int get_view(cudaResourceViewDesc *view, cudaTextureObject_t texture)
{
    if (all().handles.at(texture).has_view)
        *view = {0, 1};
    return 0;
}

// Gives the texels too.
const void *describe(const Object &object, matrix::Case &c)
{
    const auto &res = object.resource.res;
    cudaChannelFormatDesc format = res.linear.desc;
    const void *texels = res.linear.devPtr;
    cudaExtent size = {res.pitch2D.width, res.pitch2D.height, 1};
    size_t layers = 1;
    if (object.resource.resType == cudaResourceTypeArray) {
        require(all().arrays.count(res.array.array) != 0, "a texture's array was freed");
        const cudaArray &array = *res.array.array;
        format = array.format, texels = array.texels.data(), size = array.size;
        if ((array.flags & cudaArrayLayered) != 0)
            std::swap(layers, size.depth);
    } else if (object.resource.resType == cudaResourceTypeLinear) {
        size = {res.linear.sizeInBytes / texel_bytes(format), 1, 1};
        c.format.memory = tc::Memory::linear;
    }
    const bool is_pitched = object.resource.resType == cudaResourceTypePitch2D;
    const size_t pitch = is_pitched ? res.pitch2D.pitchInBytes / texel_bytes(format) : size.width;
    c.texture = {nullptr,
                 nullptr,
                 tc::u32(size.width),
                 tc::u32(at_least_1(size.height)),
                 tc::u32(at_least_1(size.depth)),
                 tc::u32(layers),
                 1,
                 tc::u32(pitch),
                 nullptr};
    constexpr tc::Kind KINDS[] = {tc::Kind::signed_integer, tc::Kind::unsigned_integer,
                                  tc::Kind::floating};
    c.format.kind = KINDS[format.f];
    c.format.bits = format.x;
    c.format.channels = int(texel_bytes(format)) * 8 / format.x;
    return texels;
}

} // namespace

void runtime::require(bool condition, const char *fault)
{
    if (!condition && state.faults++ == 0)
        std::printf("# %s\n", fault);
}

void runtime::check_memory(const void *address, size_t bytes)
{
    const auto *at = static_cast<const char *>(address);
    auto after = all().memory.upper_bound(at);
    require(after != all().memory.begin() &&
                (--after, at + bytes <= after->first + after->second.size()),
            "a load lies outside every allocation");
}

tc::Value runtime::fetch(cudaTextureObject_t texture, tc::Geometry geometry, tc::Fetch at)
{
    const Object &object = all().handles.at(texture);
    matrix::Case c = {};
    const bool is_indexed = geometry == tc::Geometry::other;
    c.form = {is_indexed ? tc::Geometry::d1 : geometry,
              tc::LevelMode::base,
              is_indexed,
              -1,
              false,
              false};
    const void *texels = describe(object, c);
    c.format.read_normalized = object.modes.readMode == cudaReadModeNormalizedFloat;
    c.format.normalized = object.modes.normalizedCoords != 0;
    c.format.linear = object.modes.filterMode == cudaFilterModeLinear;
    for (int axis = 0; axis < 3; axis++)
        c.format.address[axis] = tc::Address(object.modes.addressMode[axis]);
    memcpy(c.format.border, object.modes.borderColor, sizeof c.format.border);
    const host::Texture memory(c, texels);
    tc::Fetch f = memory.fetch({at.x, at.y, at.z, at.index, at.layer, 0});
    // Unlike the sampler, the hardware skips texels of no weight, even if they are infinite.
    const tc::Image image = tc::choose_image(f, 0);
    bool is_centred = true;
    for (int axis = 0; axis < image.rank; axis++)
        is_centred &= tc::is_centre(image.axis[axis], image.coordinate[axis]);
    f.format.linear &= !is_centred;
    return tc::sample(f);
}

void *runtime::texel_of(cudaSurfaceObject_t surface, size_t bytes, size_t x_bytes, size_t y,
                        size_t z)
{
    cudaArray &array = *all().handles.at(surface).resource.res.array.array;
    const size_t row = array.size.width * bytes, height = at_least_1(array.size.height);
    const bool fits = bytes == texel_bytes(array.format) && x_bytes < row && y < height &&
                      z < at_least_1(array.size.depth);
    require(fits, "a surface is used outside its array");
    return fits ? &array.texels[(z * height + y) * row + x_bytes] : nullptr;
}

void runtime::queue(cudaStream_t stream)
{
    if (state.on_queued)
        state.on_queued(stream);
}

// The nearest half, found among all of them.
unsigned short float_to_half(float x)
{
    if (std::isnan(x))
        return 0x7fff;
    tc::u32 low = 0;
    for (tc::u32 bit = 0x4000; bit != 0; bit /= 2)
        if ((low | bit) <= 0x7c00 && half_to_float(low | bit) <= std::fabs(x))
            low |= bit;
    const bool rounds_up =
        low < 0x7c00 && half_to_float(low + 1) - std::fabs(x) < std::fabs(x) - half_to_float(low);
    return static_cast<unsigned short>((low + (rounds_up ? 1 : 0)) |
                                       (std::signbit(x) ? 0x8000 : 0));
}

cudaError_t cudaGetLastError()
{
    return std::exchange(all().last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError()
{
    return all().last_error;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **found, unsigned /*version*/,
                                             unsigned /*flags*/)
{
    *found = std::string(name) == "cuCtxGetId" ? reinterpret_cast<void *>(get_context_id)
                                               : reinterpret_cast<void *>(get_view);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    if (bytes >> 40 != 0 || !may_allocate())
        return fail(cudaErrorMemoryAllocation);
    std::vector<char> memory(bytes, '\x7b');
    *address = memory.data();
    all().memory[static_cast<char *>(*address)] = std::move(memory);
    return cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    state.live_objects -= all().memory.erase(static_cast<char *>(address));
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind /*kind*/)
{
    memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy)
{
    std::vector<char> &texels = copy->dstArray->texels;
    return cudaMemcpy(texels.data(), copy->srcPtr.ptr, texels.size(), copy->kind);
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format,
                              cudaExtent size, unsigned flags)
{
    if ((flags & cudaArrayLayered) != 0 && size.depth > 2048)
        return fail(cudaErrorInvalidValue);
    if (!may_allocate())
        return fail(cudaErrorMemoryAllocation);
    const size_t count = size.width * at_least_1(size.height) * at_least_1(size.depth);
    *array = new cudaArray{*format, size, flags,
                           std::vector<char>(count * texel_bytes(*format), '\x7b')};
    all().arrays.insert(*array);
    return cudaSuccess;
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    state.live_objects -= all().arrays.erase(array);
    delete array;
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *size, unsigned *flags,
                             cudaArray_t array)
{
    *format = array->format, *size = array->size, *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *modes, const cudaResourceViewDesc *view)
{
    if (resource->resType == cudaResourceTypePitch2D && resource->res.pitch2D.height > 65000)
        return fail(cudaErrorInvalidValue);
    return add_handle(texture, {*resource, *modes, view != nullptr});
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return remove_handle(texture);
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *resource,
                                             cudaTextureObject_t texture)
{
    if (all().handles.count(texture) == 0)
        return fail(cudaErrorInvalidValue);
    *resource = all().handles[texture].resource;
    return cudaSuccess;
}

// CUDA gives arbitrary bytes for the border colour.
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *modes, cudaTextureObject_t texture)
{
    *modes = all().handles.at(texture).modes;
    memset(modes->borderColor, 0x3a, sizeof modes->borderColor);
    return cudaSuccess;
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const cudaResourceDesc *resource)
{
    return add_handle(surface, {*resource, {}, false});
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface)
{
    return remove_handle(surface);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/)
{
    return cudaMalloc(event, 1);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return cudaFree(event);
}
