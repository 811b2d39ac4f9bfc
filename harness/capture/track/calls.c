#include "capture/track/calls.h"

#include "capture/track/callers.h"
#include "capture/track/images.h"

const CUpti_CallbackId CALLS_WATCHED[] = {CALL(cuModuleLoad),
                                          CALL(cuModuleLoadData),
                                          CALL(cuModuleLoadDataEx),
                                          CALL(cuModuleLoadFatBinary),
                                          CALL(cuModuleUnload),
                                          CALL(cuLibraryLoadData),
                                          CALL(cuLibraryLoadFromFile),
                                          CALL(cuLibraryUnload),
                                          CALL(cuTexObjectCreate),
                                          CALL(cuTexObjectDestroy),
                                          CALL(cuSurfObjectCreate),
                                          CALL(cuSurfObjectDestroy),
                                          CALL(cuModuleGetTexRef),
                                          CALL(cuStreamBeginCapture),
                                          CALL(cuStreamBeginCapture_ptsz),
                                          CALL(cuStreamBeginCapture_v2),
                                          CALL(cuStreamBeginCapture_v2_ptsz),
                                          CALL(cuStreamBeginCaptureToGraph),
                                          CALL(cuStreamBeginCaptureToGraph_ptsz),
                                          CALL(cuStreamEndCapture),
                                          CALL(cuStreamEndCapture_ptsz),
                                          CALL(cuStreamDestroy_v2),
                                          CALL(cuGraphLaunch),
                                          CALL(cuGraphLaunch_ptsz),
                                          CALL(cuLaunchKernel),
                                          CALL(cuLaunchKernel_ptsz),
                                          CALL(cuLaunchKernelEx),
                                          CALL(cuLaunchKernelEx_ptsz),
                                          CALL(cuLaunchCooperativeKernel),
                                          CALL(cuLaunchCooperativeKernel_ptsz),
                                          CALL(cuArrayDestroy),
                                          CALL(cuMipmappedArrayDestroy),
                                          CALL(INVALID)};

static void forget_image(struct tracker *tracker, const void *owner)
{
    LIST_EACH (image, &tracker->images)
        if ((*image)->owner == owner)
            (*image)->owner = NULL;
}

/* Programs may destroy the handle 0, which is also that of a watched constant (writes.h). */
static void forget_object(struct tracker *tracker, CUcontext context, uint64_t handle,
                          bool is_surface)
{
    LIST_EACH (object, &tracker->objects) {
        if (handle && object->context == context && object->handle == handle &&
            object->is_surface == is_surface) {
            *object = tracker->objects.items[--tracker->objects.count];
            return;
        }
    }
}

/* The owner is a context, an array or a mipmapped array. */
static void forget_objects_of(struct tracker *tracker, const void *owner)
{
    for (size_t i = tracker->objects.count; i-- > 0;) {
        struct object *object = &tracker->objects.items[i];
        if (object->context == owner || object->memory == (uintptr_t)owner)
            *object = tracker->objects.items[--tracker->objects.count];
    }
}

void calls_forget_context(struct tracker *tracker, CUcontext context)
{
    tracker->contexts_ended++;
    forget_objects_of(tracker, context);
    struct stream_capture *captures = tracker->stream_captures.items;
    for (size_t i = tracker->stream_captures.count; i-- > 0;)
        if (captures[i].context == context)
            captures[i] = captures[--tracker->stream_captures.count];
}

void calls_note_release(struct tracker *tracker, CUpti_CallbackId id,
                        const CUpti_CallbackData *call)
{
    if (id == CALL(cuModuleUnload))
        forget_image(tracker, PARAMS(cuModuleUnload)->hmod);
    else if (id == CALL(cuLibraryUnload))
        forget_image(tracker, PARAMS(cuLibraryUnload)->library);
    else if (id == CALL(cuTexObjectDestroy))
        forget_object(tracker, call->context, PARAMS(cuTexObjectDestroy)->texObject, false);
    else if (id == CALL(cuSurfObjectDestroy))
        forget_object(tracker, call->context, PARAMS(cuSurfObjectDestroy)->surfObject, true);
    else if (id == CALL(cuArrayDestroy))
        forget_objects_of(tracker, PARAMS(cuArrayDestroy)->hArray);
    else if (id == CALL(cuMipmappedArrayDestroy))
        forget_objects_of(tracker, PARAMS(cuMipmappedArrayDestroy)->hMipmappedArray);
}

static void add_image(struct tracker *tracker, struct image *image, const void *owner,
                      bool is_library)
{
    image->owner = owner;
    image->is_library = is_library;
    LIST_PUSH(tracker->arena, &tracker->images, image);
}

static void note_code(struct tracker *tracker, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct arena *arena = tracker->arena;
    /* The parameters of these three begin alike. */
    if (id == CALL(cuModuleLoadData) || id == CALL(cuModuleLoadDataEx) ||
        id == CALL(cuModuleLoadFatBinary))
        add_image(tracker, image_create(arena, PARAMS(cuModuleLoadData)->image),
                  *PARAMS(cuModuleLoadData)->module, false);
    else if (id == CALL(cuModuleLoad))
        add_image(tracker, image_from_file(arena, PARAMS(cuModuleLoad)->fname),
                  *PARAMS(cuModuleLoad)->module, false);
    else if (id == CALL(cuLibraryLoadData))
        add_image(tracker, image_create(arena, PARAMS(cuLibraryLoadData)->code),
                  *PARAMS(cuLibraryLoadData)->library, true);
    else if (id == CALL(cuLibraryLoadFromFile))
        add_image(tracker, image_from_file(arena, PARAMS(cuLibraryLoadFromFile)->fileName),
                  *PARAMS(cuLibraryLoadFromFile)->library, true);
}

bool calls_is_host_memory(const struct tracker *tracker, CUdeviceptr address)
{
    unsigned type = CU_MEMORYTYPE_DEVICE, is_managed = 0;
    tracker->driver.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    tracker->driver.cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    return is_managed || type == CU_MEMORYTYPE_HOST;
}

static void describe_memory(struct tracker *tracker, struct object *texture)
{
    CUdeviceptr start = texture->memory;
    if (!tracker->settings.counts_writes)
        return;
    tracker->driver.cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                          texture->memory);
    texture->allocation = start;
    tracker->driver.cuPointerGetAttribute(&texture->allocation_bytes,
                                          CU_POINTER_ATTRIBUTE_RANGE_SIZE, texture->memory);
    texture->host_may_write = calls_is_host_memory(tracker, texture->memory);
    tracker->has_writable_textures = true;
}

static struct object *add_object(struct tracker *tracker, CUcontext context, uint64_t handle,
                                 const CUDA_RESOURCE_DESC *resource)
{
    struct object object = {.context = context, .handle = handle, .resource = *resource};
    object.serial = object.version = ++tracker->version;
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR)
        object.memory = resource->res.linear.devPtr;
    else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D)
        object.memory = resource->res.pitch2D.devPtr;
    else if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        object.memory = (uintptr_t)resource->res.mipmap.hMipmappedArray;
    else
        object.memory = (uintptr_t)resource->res.array.hArray;
    if (object_is_linear(&object))
        describe_memory(tracker, &object);
    SHRINKING_LIST_PUSH(tracker->arena, &tracker->objects, object);
    return &tracker->objects.items[tracker->objects.count - 1];
}

void calls_note_creation(struct tracker *tracker, CUpti_CallbackId id,
                         const CUpti_CallbackData *call)
{
    note_code(tracker, id, call);
    if (id == CALL(cuTexObjectCreate)) {
        const cuTexObjectCreate_params *given = call->functionParams;
        struct object *texture =
            add_object(tracker, call->context, *given->pTexObject, given->pResDesc);
        texture->changed_by = callers_now(tracker);
        texture->sampling = *given->pTexDesc;
        texture->has_view = given->pResViewDesc;
        if (texture->has_view)
            texture->view = *given->pResViewDesc;
    } else if (id == CALL(cuSurfObjectCreate)) {
        const cuSurfObjectCreate_params *given = call->functionParams;
        add_object(tracker, call->context, *given->pSurfObject, given->pResDesc)->is_surface = true;
        tracker->has_writable_textures = true;
    }
    tracker->has_textures |= id == CALL(cuTexObjectCreate) || id == CALL(cuModuleGetTexRef);
}

CUstream calls_stream(const CUpti_CallbackData *call, CUstream given)
{
    return !given && span_ends(span_of(call->functionName), "_ptsz") ? CU_STREAM_PER_THREAD : given;
}

bool calls_is_capturing(const struct tracker *tracker, CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return tracker->driver.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void forget_stream_capture(struct tracker *tracker, CUstream stream)
{
    LIST_EACH (capture, &tracker->stream_captures) {
        if (capture->stream == stream &&
            (stream != CU_STREAM_PER_THREAD || pthread_equal(capture->thread, pthread_self()))) {
            *capture = tracker->stream_captures.items[--tracker->stream_captures.count];
            return;
        }
    }
}

void calls_note_stream_capture(struct tracker *tracker, CUpti_CallbackId id,
                               const CUpti_CallbackData *call)
{
    bool begins = id == CALL(cuStreamBeginCapture) || id == CALL(cuStreamBeginCapture_ptsz) ||
                  id == CALL(cuStreamBeginCapture_v2) || id == CALL(cuStreamBeginCapture_v2_ptsz) ||
                  id == CALL(cuStreamBeginCaptureToGraph) ||
                  id == CALL(cuStreamBeginCaptureToGraph_ptsz);
    bool ends = id == CALL(cuStreamEndCapture) || id == CALL(cuStreamEndCapture_ptsz);
    if (!begins && !ends && id != CALL(cuStreamDestroy_v2))
        return;
    /* The parameters of all these begin alike. */
    CUstream stream = calls_stream(call, PARAMS(cuStreamDestroy_v2)->hStream);
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (begins)
            SHRINKING_LIST_PUSH(tracker->arena, &tracker->stream_captures,
                                (struct stream_capture){call->context, stream, pthread_self()});
        return;
    }
    bool succeeded = *(CUresult *)call->functionReturnValue == CUDA_SUCCESS;
    /* Ending a capture that was invalidated fails, but ends it. */
    if (begins ? !succeeded : succeeded || (ends && !calls_is_capturing(tracker, stream)))
        forget_stream_capture(tracker, stream);
}

bool calls_is_launch(CUpti_CallbackId id)
{
    return id == CALL(cuLaunchKernel) || id == CALL(cuLaunchKernel_ptsz) ||
           id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz) ||
           id == CALL(cuLaunchCooperativeKernel) || id == CALL(cuLaunchCooperativeKernel_ptsz);
}

bool calls_is_graph_launch(CUpti_CallbackId id)
{
    return id == CALL(cuGraphLaunch) || id == CALL(cuGraphLaunch_ptsz);
}

bool calls_is_unload(CUpti_CallbackId id)
{
    return id == CALL(cuModuleUnload) || id == CALL(cuLibraryUnload);
}

#define LAUNCH_SHAPE(from)                                                                         \
    .grid = {(from)->gridDimX, (from)->gridDimY, (from)->gridDimZ},                                \
    .block = {(from)->blockDimX, (from)->blockDimY, (from)->blockDimZ},                            \
    .shared_bytes = (from)->sharedMemBytes, .stream = (from)->hStream

struct launch calls_read_launch(CUpti_CallbackId id, const CUpti_CallbackData *call)
{
    struct launch launch = {0};
    if (id == CALL(cuLaunchKernel) || id == CALL(cuLaunchKernel_ptsz)) {
        const cuLaunchKernel_params *given = call->functionParams;
        launch = (struct launch){LAUNCH_SHAPE(given), .function = given->f,
                                 .params = given->kernelParams, .extra = given->extra};
    } else if (id == CALL(cuLaunchCooperativeKernel) ||
               id == CALL(cuLaunchCooperativeKernel_ptsz)) {
        const cuLaunchCooperativeKernel_params *given = call->functionParams;
        launch = (struct launch){LAUNCH_SHAPE(given), .function = given->f};
    } else if ((id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz)) &&
               PARAMS(cuLaunchKernelEx)->config) {
        const cuLaunchKernelEx_params *given = call->functionParams;
        launch = (struct launch){LAUNCH_SHAPE(given->config), .function = given->f,
                                 .params = given->kernelParams, .extra = given->extra};
    }
    launch.context = call->context;
    launch.stream = calls_stream(call, launch.stream);
    return launch;
}

struct attributes calls_read_attributes(const struct capture_driver *driver, CUpti_CallbackId id,
                                        const CUpti_CallbackData *call)
{
    struct attributes attributes = attributes_of_stream(driver, calls_read_launch(id, call).stream);
    if (id == CALL(cuLaunchCooperativeKernel) || id == CALL(cuLaunchCooperativeKernel_ptsz))
        attributes.special = "cooperative";
    if (id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz))
        for (unsigned i = 0; i < PARAMS(cuLaunchKernelEx)->config->numAttrs; i++)
            attributes_add(&attributes, &PARAMS(cuLaunchKernelEx)->config->attrs[i]);
    return attributes;
}

const char *calls_packed_arguments(void **extra)
{
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return extra[1];
    return NULL;
}
