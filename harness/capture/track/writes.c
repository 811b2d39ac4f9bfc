#include "capture/track/writes.h"

#include "capture/track/callers.h"
#include "capture/track/calls.h"

#include <string.h>

/* Each call comes with the suffix of the per-thread default stream too. */
#define BLOCKING(X, name) X(name) X(name##_ptds)
#define QUEUED(X, name) X(name) X(name##_ptsz)

/* clang-format off */
/* The first parameter of these is the address that they write. */
#define TO_ADDRESS(X)                                                                              \
    BLOCKING(X, cuMemcpy) BLOCKING(X, cuMemcpyPeer) BLOCKING(X, cuMemcpyHtoD_v2)                   \
    BLOCKING(X, cuMemcpyDtoD_v2) BLOCKING(X, cuMemcpyAtoD_v2) BLOCKING(X, cuMemsetD8_v2)           \
    BLOCKING(X, cuMemsetD16_v2) BLOCKING(X, cuMemsetD32_v2) BLOCKING(X, cuMemsetD2D8_v2)           \
    BLOCKING(X, cuMemsetD2D16_v2) BLOCKING(X, cuMemsetD2D32_v2) QUEUED(X, cuMemcpyAsync)           \
    QUEUED(X, cuMemcpyPeerAsync) QUEUED(X, cuMemcpyHtoDAsync_v2) QUEUED(X, cuMemcpyDtoDAsync_v2)   \
    QUEUED(X, cuMemsetD8Async) QUEUED(X, cuMemsetD16Async) QUEUED(X, cuMemsetD32Async)             \
    QUEUED(X, cuMemsetD2D8Async) QUEUED(X, cuMemsetD2D16Async) QUEUED(X, cuMemsetD2D32Async)
#define TO_ARRAY(X)                                                                                \
    BLOCKING(X, cuMemcpyHtoA_v2) BLOCKING(X, cuMemcpyDtoA_v2) BLOCKING(X, cuMemcpyAtoA_v2)         \
    QUEUED(X, cuMemcpyHtoAAsync_v2)
#define OF_2D(X)                                                                                   \
    BLOCKING(X, cuMemcpy2D_v2) BLOCKING(X, cuMemcpy2DUnaligned_v2) QUEUED(X, cuMemcpy2DAsync_v2)
/* CUDA_MEMCPY3D_PEER lies as CUDA_MEMCPY3D does. */
#define OF_3D(X)                                                                                   \
    BLOCKING(X, cuMemcpy3D_v2) BLOCKING(X, cuMemcpy3DPeer) QUEUED(X, cuMemcpy3DAsync_v2)           \
    QUEUED(X, cuMemcpy3DPeerAsync)
/* CUDA 13's header gives these names to the second versions. */
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync
#define BATCHES(X)                                                                                 \
    QUEUED(X, cuMemcpyBatchAsync) QUEUED(X, cuMemcpy3DBatchAsync)                                  \
    QUEUED(X, cuMemcpyBatchAsync_v2) QUEUED(X, cuMemcpy3DBatchAsync_v2)
#define TO_ANYTHING(X)                                                                             \
    QUEUED(X, cuGraphicsMapResources) BATCHES(X) QUEUED(X, cuStreamWriteValue32_v2)                \
    QUEUED(X, cuStreamWriteValue64_v2) QUEUED(X, cuStreamBatchMemOp_v2)
/* After one of these, something may write linear memory, or arrays too, by no call of ours. */
#define SHARING_MEMORY(X)                                                                          \
    X(cuIpcGetMemHandle) X(cuIpcOpenMemHandle) X(cuIpcOpenMemHandle_v2)                            \
    X(cuMemExportToShareableHandle) X(cuMemImportFromShareableHandle) X(cuMemPoolExportPointer)    \
    X(cuMemPoolImportPointer)
#define SHARING_ARRAYS(X)                                                                          \
    X(cuImportExternalMemory) X(cuGraphicsEGLRegisterImage) X(cuSurfRefSetArray)                   \
    QUEUED(X, cuMemMapArrayAsync)
/* clang-format on */

#define LISTED(name) CUPTI_DRIVER_TRACE_CBID_##name,
#define CASE(name) case CUPTI_DRIVER_TRACE_CBID_##name:

const CUpti_CallbackId WRITES_WATCHED[] = {TO_ADDRESS(LISTED) TO_ARRAY(LISTED) OF_2D(LISTED) OF_3D(
    LISTED) TO_ANYTHING(LISTED) SHARING_MEMORY(LISTED) SHARING_ARRAYS(LISTED) CALL(INVALID)};

bool writes_is_watched(CUpti_CallbackId id)
{
    for (const CUpti_CallbackId *watched = WRITES_WATCHED; *watched; watched++)
        if (id == *watched)
            return true;
    return false;
}

/* A write from anywhere before the texels in their allocation may reach them. */
static bool may_reach(const struct object *texture, uint64_t address)
{
    const CUDA_RESOURCE_DESC *resource = &texture->resource;
    size_t bytes = resource->resType == CU_RESOURCE_TYPE_LINEAR
                       ? resource->res.linear.sizeInBytes
                       : resource->res.pitch2D.pitchInBytes * resource->res.pitch2D.height;
    return address >= texture->allocation && address < texture->memory + bytes;
}

void writes_mark(struct tracker *tracker, struct object *object)
{
    object->read_by = 0;
    object->version = ++tracker->version;
}

void writes_mark_all(struct tracker *tracker)
{
    LIST_EACH (object, &tracker->objects)
        writes_mark(tracker, object);
}

bool writes_may_be_unseen(const struct tracker *tracker, const struct object *texture)
{
    return tracker->shares_arrays || (tracker->shares_memory && object_is_linear(texture));
}

void writes_watch_constant(struct tracker *tracker, const struct kernel *kernel, CUcontext context,
                           CUdeviceptr address, size_t bytes)
{
    struct object constant = {context, .memory = address, .allocation = address,
                              .constant_of = kernel->module};
    constant.resource.resType = CU_RESOURCE_TYPE_LINEAR;
    constant.resource.res.linear.sizeInBytes = bytes;
    LIST_EACH (object, &tracker->objects) {
        if (object->constant_of && object->memory == address) {
            object->resource = constant.resource;
            object->constant_of = kernel->module;
            return;
        }
    }
    constant.serial = constant.version = ++tracker->version;
    SHRINKING_LIST_PUSH(tracker->arena, &tracker->objects, constant);
    tracker->has_writable_textures = true;
}

static void mark_written_here(struct tracker *tracker, struct object *object)
{
    writes_mark(tracker, object);
    object->changed_by = object->is_surface ? NULL : callers_now(tracker);
}

void writes_note_memory(struct tracker *tracker, uint64_t memory, bool is_array)
{
    bool is_known = false;
    LIST_EACH (object, &tracker->objects) {
        if (is_array ? object->memory == memory
                     : object_is_linear(object) && may_reach(object, memory)) {
            mark_written_here(tracker, object);
            is_known |= !object->is_surface;
        }
    }
    /* An array that no texture has may be a level of a mipmapped one. */
    LIST_EACH (object, &tracker->objects)
        if (is_array && !is_known && object->resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
            writes_mark(tracker, object);
}

uint64_t writes_destination(const CUDA_MEMCPY3D *copy)
{
    return copy->dstMemoryType == CU_MEMORYTYPE_ARRAY  ? (uintptr_t)copy->dstArray
           : copy->dstMemoryType == CU_MEMORYTYPE_HOST ? 0
                                                       : copy->dstDevice;
}

static void note_copy(struct tracker *tracker, const CUDA_MEMCPY3D *copy)
{
    if (copy)
        writes_note_memory(tracker, writes_destination(copy),
                           copy->dstMemoryType == CU_MEMORYTYPE_ARRAY);
}

void writes_note_call(struct tracker *tracker, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    const CUDA_MEMCPY2D *flat = NULL;
    /* clang-format off */
    switch (id) {
    TO_ADDRESS(CASE)
        writes_note_memory(tracker, PARAMS(cuMemcpy)->dst, false);
        break;
    TO_ARRAY(CASE)
        writes_note_memory(tracker, (uintptr_t)PARAMS(cuMemcpyHtoA_v2)->dstArray, true);
        break;
    OF_2D(CASE)
        flat = PARAMS(cuMemcpy2D_v2)->pCopy;
        break;
    OF_3D(CASE)
        note_copy(tracker, PARAMS(cuMemcpy3D_v2)->pCopy);
        break;
    TO_ANYTHING(CASE)
        writes_mark_all(tracker);
        break;
    SHARING_MEMORY(CASE)
        tracker->shares_memory = true;
        break;
    SHARING_ARRAYS(CASE)
        tracker->shares_arrays = true;
        break;
    default:
        break;
    }
    /* clang-format on */
    if (flat)
        note_copy(tracker, &(CUDA_MEMCPY3D){.dstMemoryType = flat->dstMemoryType,
                                            .dstDevice = flat->dstDevice,
                                            .dstArray = flat->dstArray});
}

#undef BLOCKING
#undef QUEUED
#define BLOCKING(X, name)                                                                          \
    case CUPTI_DRIVER_TRACE_CBID_##name##_ptds:                                                    \
        return CU_STREAM_PER_THREAD;
#define QUEUED(X, name)                                                                            \
    case CUPTI_DRIVER_TRACE_CBID_##name:                                                           \
    case CUPTI_DRIVER_TRACE_CBID_##name##_ptsz:                                                    \
        return calls_stream(call, ((const name##_ptsz_params *)call->functionParams)->hStream);

CUstream writes_stream(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    /* clang-format off */
    switch (id) {
    TO_ADDRESS() TO_ARRAY() OF_2D() OF_3D() /* NOLINT(bugprone-branch-clone) */
    default:
        return NULL;
    }
    /* clang-format on */
}

const struct uses *writes_uses(struct tracker *tracker, struct kernel *kernel)
{
    if (!kernel->uses) {
        kernel->uses = ARENA_NEW(tracker->arena, struct uses, 1);
        *kernel->uses = (kernel->unit->cubin ? uses_assume_any : uses_find)(
            tracker->arena, &kernel->unit->module, kernel->code);
    }
    return kernel->uses;
}

size_t writes_parameter(const struct kernel *kernel, const struct handle_use *use)
{
    for (size_t i = 0; i < kernel->code->params.count; i++)
        if (use->variable == &kernel->code->params.items[i])
            return i + 1;
    return 0;
}

/* Reads the word of an argument that `use` names. False if it lies elsewhere. */
static bool read_word(const struct kernel *kernel, const struct launch *launch,
                      const struct handle_use *use, enum extent extent, uint64_t *word)
{
    size_t number = use->extent == extent ? writes_parameter(kernel, use) : 0;
    const char *packed = calls_packed_arguments(launch->extra);
    if (!number || (!launch->params && !packed) ||
        use->offset + sizeof *word > use->variable->bytes)
        return false;
    const char *argument =
        launch->params ? launch->params[number - 1] : packed + use->variable->offset;
    memcpy(word, argument + use->offset, sizeof *word);
    return true;
}

/* `handle` is 0 for all of them. */
static void note_surfaces(struct tracker *tracker, CUcontext context, uint64_t handle)
{
    LIST_EACH (object, &tracker->objects)
        if (object->is_surface && object->context == context &&
            (!handle || object->handle == handle))
            writes_note_memory(tracker, object->memory, true);
}

/* A kernel's index may be negative, so its pointer also reaches texels that lie before it. */
static void note_pointer(struct tracker *tracker, uint64_t address)
{
    LIST_EACH (object, &tracker->objects)
        if (object_is_linear(object) &&
            (may_reach(object, address) || address - object->allocation < object->allocation_bytes))
            mark_written_here(tracker, object);
}

void writes_note_launch(struct tracker *tracker, struct kernel *kernel, const struct launch *launch)
{
    if (!tracker->has_writable_textures)
        return;
    const struct uses *uses = kernel && kernel->code ? writes_uses(tracker, kernel) : NULL;
    bool may_store_anywhere = !uses || uses->loads_words || uses->stores_unfollowed;
    uint64_t word = 0;
    if (!uses)
        note_surfaces(tracker, launch->context, 0);
    for (size_t i = 0; uses && i < uses->handles.count; i++)
        if (uses->handles.items[i].is_surface)
            note_surfaces(
                tracker, launch->context,
                read_word(kernel, launch, &uses->handles.items[i], EXTENT_WORD, &word) ? word : 0);
    for (size_t i = 0; uses && i < uses->addresses.count; i++) {
        if (read_word(kernel, launch, &uses->addresses.items[i], EXTENT_BUFFER, &word))
            note_pointer(tracker, word);
        else
            may_store_anywhere = true;
    }
    /* A module's kernels may not write its constants. */
    LIST_EACH (object, &tracker->objects)
        if (may_store_anywhere && object_is_linear(object) &&
            !(kernel && object->constant_of == kernel->module))
            writes_mark(tracker, object);
}

/* `handle` is 0 for all of the context's textures. */
static bool take_fresh(struct tracker *tracker, const struct kernel *kernel, CUcontext context,
                       const struct handle_use *use, uint64_t handle)
{
    uint64_t bit = 1ULL << kernel->number % 64;
    bool is_fresh = false;
    LIST_EACH (object, &tracker->objects) {
        if (!object->is_surface && object->context == context &&
            (!handle || object->handle == handle)) {
            if (!(object->read_by & bit))
                callers_report_write(tracker, object->changed_by, kernel,
                                     handle ? writes_parameter(kernel, use) : 0, use->offset);
            is_fresh |= !(object->read_by & bit) || object->host_may_write;
            object->read_by |= bit;
        }
    }
    return is_fresh;
}

void writes_count_fresh(struct tracker *tracker, struct kernel *kernel, const struct launch *launch,
                        uint64_t *counts)
{
    const use_list *handles = &writes_uses(tracker, kernel)->handles;
    bool is_any_fresh = false;
    for (size_t i = 0; i < handles->count; i++) {
        uint64_t handle = 0;
        (void)read_word(kernel, launch, &handles->items[i], EXTENT_WORD, &handle);
        bool is_fresh = !handles->items[i].is_surface &&
                        take_fresh(tracker, kernel, launch->context, &handles->items[i], handle);
        counts[1 + i] += is_fresh;
        is_any_fresh |= is_fresh;
    }
    counts[0] += is_any_fresh;
}
