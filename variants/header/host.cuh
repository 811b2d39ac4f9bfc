// The host code of every header that `texcost tune` writes: it keeps a copy for each texture.
#pragma once

#include "header/table.h"

#include <cuda_runtime.h>
#include <mutex>
#include <vector>

namespace tc
{

#define TEXCOST_TRY(call)                                                                          \
    if (const cudaError_t error = (call))                                                          \
    return error

// A driver function, so that the program need not link to the driver. Null if there is none.
template <class Function> Function *driver_function(const char *name)
{
    void *found = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
    return reinterpret_cast<Function *>(found);
}

// Unlike a device's number, this is never used again after a reset.
inline unsigned long long current_context()
{
    static const auto get_id = driver_function<int(void *, unsigned long long *)>("cuCtxGetId");
    unsigned long long id = 0;
    return get_id && get_id(nullptr, &id) == 0 ? id : 0;
}

// The runtime's own call gives arbitrary bytes for a texture with no view.
inline bool has_view(cudaTextureObject_t texture)
{
    static const auto get_view =
        driver_function<int(void *, cudaTextureObject_t)>("cuTexObjectGetResourceViewDesc");
    unsigned long long view[16] = {}; // a CUDA_RESOURCE_VIEW_DESC: the format, then the width
    return !get_view || (get_view(view, texture) == 0 && (view[0] || view[1]));
}

// A texture that no change is for, such as a mipmapped one, gets no channels.
inline cudaError_t describe(cudaTextureObject_t texture, cudaResourceDesc &resource,
                            tc_description &t)
{
    cudaTextureDesc modes = {};
    cudaChannelFormatDesc format = {};
    cudaExtent size = {};
    unsigned flags = 0;
    t = tc_description();
    TEXCOST_TRY(cudaGetTextureObjectResourceDesc(&resource, texture));
    TEXCOST_TRY(cudaGetTextureObjectTextureDesc(&modes, texture));
    if (resource.resType == cudaResourceTypeArray) {
        TEXCOST_TRY(cudaArrayGetInfo(&format, &size, &flags, resource.res.array.array));
    } else if (resource.resType == cudaResourceTypePitch2D) {
        format = resource.res.pitch2D.desc;
        size = {resource.res.pitch2D.width, resource.res.pitch2D.height, 0};
        t.row_bytes = unsigned(resource.res.pitch2D.pitchInBytes);
    } else if (resource.resType == cudaResourceTypeLinear) {
        format = resource.res.linear.desc;
        size.width =
            resource.res.linear.sizeInBytes * 8 / (format.x + format.y + format.z + format.w);
    }
    if (!size.width || size.width >> 31 || flags & cudaArrayCubemap || modes.sRGB ||
        modes.maxAnisotropy > 1 || has_view(texture))
        return cudaSuccess;
    t.kind = format.f, t.bits = format.x, t.channels = format.z ? 4 : (format.y ? 2 : 1);
    t.memory = resource.resType, t.is_layered = (flags & cudaArrayLayered) != 0;
    t.width = unsigned(size.width), t.height = unsigned(size.height),
    t.depth = unsigned(size.depth);
    t.filters = modes.filterMode == cudaFilterModeLinear;
    t.reads_normalized = modes.readMode == cudaReadModeNormalizedFloat;
    t.normalized = modes.normalizedCoords != 0;
    for (int axis = 0; axis < 3; axis++)
        t.address[axis] = modes.addressMode[axis];
    return cudaSuccess;
}

// The storage for one texture.
struct Copy {
    unsigned long long context;
    cudaTextureObject_t original;
    tc_description shape;
    tc_work *work;
    void *memory;
    cudaArray_t array;
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    cudaEvent_t filled;
    cudaTextureObject_t
        readers[2]; // the texels of the original and of a partner, as they are stored
    std::vector<cudaTextureObject_t> in_graphs; // readers that a graph may use again

    cudaError_t allocate()
    {
        const tc_description &t = shape;
        TEXCOST_TRY(cudaMalloc(&work, sizeof *work));
        TEXCOST_TRY(cudaEventCreateWithFlags(&filled, cudaEventDisableTiming));
        const int bits = int(t.bits), z = t.channels > 2 ? bits : 0;
        const cudaChannelFormatDesc format = {bits, t.channels > 1 ? bits : 0, z, z,
                                              cudaChannelFormatKind(t.kind)};
        const size_t bytes =
            size_t(t.row_bytes) * (t.height ? t.height : 1) * (t.depth ? t.depth : 1);
        cudaResourceDesc resource = {};
        if (t.memory == IN_ARRAY) {
            const unsigned flags =
                cudaArraySurfaceLoadStore | (t.is_layered ? cudaArrayLayered : 0);
            TEXCOST_TRY(cudaMalloc3DArray(&array, &format, {t.width, t.height, t.depth}, flags));
            resource.res.array.array = array;
            TEXCOST_TRY(cudaCreateSurfaceObject(&surface, &resource));
        } else if (t.memory != IN_PLACE) {
            TEXCOST_TRY(cudaMalloc(&memory, bytes));
        }
        if (t.memory == IN_BUFFER || t.memory == IN_PLACE)
            return cudaSuccess;
        resource.resType = cudaResourceType(t.memory);
        if (t.memory == IN_LINEAR_MEMORY)
            resource.res.linear = {memory, format, bytes};
        else if (t.memory == IN_PITCHED_MEMORY)
            resource.res.pitch2D = {memory, format, t.width, t.height, t.row_bytes};
        cudaTextureDesc modes = {};
        for (int axis = 0; axis < 3; axis++)
            modes.addressMode[axis] = cudaTextureAddressMode(t.address[axis]);
        modes.filterMode = t.filters ? cudaFilterModeLinear : cudaFilterModePoint;
        modes.readMode = t.reads_normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
        modes.normalizedCoords = int(t.normalized);
        memcpy(modes.borderColor, t.border, sizeof t.border);
        return cudaCreateTextureObject(&texture, &resource, &modes, nullptr);
    }

    // Made afresh for each update: the handle may by now stand for another array of the same shape.
    cudaError_t renew_reader(int which, const cudaResourceDesc &resource)
    {
        TEXCOST_TRY(cudaEventSynchronize(filled));
        if (readers[which])
            cudaDestroyTextureObject(readers[which]);
        readers[which] = 0;
        const cudaTextureDesc modes = {};
        return cudaCreateTextureObject(&readers[which], &resource, &modes, nullptr);
    }

    void release()
    {
        in_graphs.insert(in_graphs.end(), {readers[0], readers[1], texture});
        for (const cudaTextureObject_t each : in_graphs)
            if (each)
                cudaDestroyTextureObject(each);
        if (surface)
            cudaDestroySurfaceObject(surface);
        if (filled)
            cudaEventDestroy(filled);
        cudaFreeArray(array);
        cudaFree(memory);
        cudaFree(work);
    }
};

// Each .cu file that includes the header has a table and a kernel of its own.
struct Module {
    cudaError_t (*launch_fill)(void **arguments, cudaStream_t stream);
    cudaError_t (*write_entry)(size_t offset, const tc_entry *entry, cudaStream_t stream);
};

// All the copies of one layout. Any file and any thread may call it.
class Copies
{
  public:
    using Planner = bool(const tc_description &original, tc_description &copy);

    explicit Copies(Planner *planner) : plan(planner)
    {
    }

    bool add(Module module)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        modules.push_back(module);
        return true;
    }

    // A partner is a second texture for the same copy. One of another kind or size is left out.
    cudaError_t update(cudaTextureObject_t texture, cudaStream_t stream,
                       cudaTextureObject_t partner = 0)
    {
        const Call call(mutex);
        cudaResourceDesc resource = {}, partners = {};
        tc_description original = {}, second = {}, shape = {};
        TEXCOST_TRY(describe(texture, resource, original));
        TEXCOST_TRY(partner ? describe(partner, partners, second) : cudaSuccess);
        partner = memcmp(&original, &second, sizeof second) == 0 ? partner : 0;
        const bool suits = !modules.empty() && plan(original, shape);
        Copy *copy = in_slot_of(texture);
        if (copy && copy->original != texture)
            return cudaSuccess;
        if (copy && !(suits && memcmp(&shape, &copy->shape, sizeof shape) == 0)) {
            TEXCOST_TRY(remove(*copy));
            copy = nullptr;
        }
        if (!suits || !(copy = copy ? copy : create(texture, shape)))
            return cudaSuccess; // the texture unit goes on fetching it
        if (copy->renew_reader(0, resource) || (partner && copy->renew_reader(1, partners)))
            return remove(*copy);
        const cudaError_t failure = fill(*copy, resource, original, partner, stream);
        if (failure)
            remove(*copy);
        return failure;
    }

    cudaError_t destroy(cudaTextureObject_t texture)
    {
        const Call call(mutex);
        Copy *copy = in_slot_of(texture);
        return copy && copy->original == texture ? remove(*copy) : cudaSuccess;
    }

  private:
    // For the length of a call: lets it allocate while a stream is captured, and keeps its errors
    // out of the program's cudaGetLastError.
    struct Call {
        explicit Call(std::mutex &mutex) : lock(mutex)
        {
            cudaThreadExchangeStreamCaptureMode(&mode);
        }
        ~Call()
        {
            cudaThreadExchangeStreamCaptureMode(&mode);
            if (older_error == cudaSuccess)
                cudaGetLastError();
        }
        std::lock_guard<std::mutex> lock;
        cudaError_t older_error = cudaPeekAtLastError();
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    };

    Copy *in_slot_of(cudaTextureObject_t texture)
    {
        const unsigned long long context = current_context();
        for (Copy &copy : copies)
            if (copy.context == context && offset_of(copy.original) == offset_of(texture))
                return &copy;
        return nullptr;
    }

    static size_t offset_of(cudaTextureObject_t texture)
    {
        return unsigned(texture) % TABLE_SLOTS * sizeof(tc_entry);
    }

    // Null if the copy is past a limit of the GPU's, or there is no memory for it.
    Copy *create(cudaTextureObject_t texture, const tc_description &shape)
    {
        Copy copy = Copy();
        copy.context = current_context(), copy.original = texture, copy.shape = shape;
        if (!copy.context || copy.allocate() != cudaSuccess) {
            copy.release();
            return nullptr;
        }
        copies.push_back(copy);
        return &copies.back();
    }

    cudaError_t fill(Copy &copy, const cudaResourceDesc &resource, tc_description original,
                     cudaTextureObject_t partner, cudaStream_t stream)
    {
        cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
        TEXCOST_TRY(cudaStreamIsCapturing(stream, &capture));
        void *own = original.height ? resource.res.pitch2D.devPtr : resource.res.linear.devPtr;
        const auto address = reinterpret_cast<size_t>(copy.memory ? copy.memory : own);
        unsigned long long place = copy.texture ? copy.texture : address;
        unsigned long long target = copy.surface ? copy.surface : address;
        cudaTextureObject_t sources[] = {copy.original, partner};
        for (int step = 0; step < FILL_STEPS + (partner != 0); step++) {
            const int from = step / FILL_STEPS;
            void *arguments[] = {&step,           &copy.work,
                                 &sources[from],  &copy.readers[from],
                                 &place,          &target,
                                 &original.width, &original.height,
                                 &original.depth, &copy.shape.row_bytes};
            TEXCOST_TRY(modules[0].launch_fill(arguments, stream));
        }
        for (const Module &module : modules)
            TEXCOST_TRY(module.write_entry(offset_of(copy.original), &copy.work->entry, stream));
        if (capture == cudaStreamCaptureStatusNone)
            return cudaEventRecord(copy.filled, stream);
        copy.in_graphs.insert(copy.in_graphs.end(), {copy.readers[0], copy.readers[1]});
        copy.readers[0] = copy.readers[1] = 0;
        return cudaSuccess;
    }

    // Waits for the kernels that may still read the copy. If that fails, the copy stays.
    cudaError_t remove(Copy &copy)
    {
        static const tc_entry NONE = {};
        TEXCOST_TRY(cudaDeviceSynchronize());
        for (const Module &module : modules)
            TEXCOST_TRY(module.write_entry(offset_of(copy.original), &NONE, nullptr));
        TEXCOST_TRY(cudaStreamSynchronize(nullptr));
        copy.release();
        copies.erase(copies.begin() + (&copy - copies.data()));
        return cudaSuccess;
    }

    Planner *plan;
    std::mutex mutex;
    std::vector<Module> modules;
    std::vector<Copy> copies;
};

} // namespace tc
