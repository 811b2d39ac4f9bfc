#include "capture/track/calls.h"

#include "capture/track/images.h"
#include "capture/track/objects.h"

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

void calls_note_release(struct tracker *tracker, CUpti_CallbackId id,
                        const CUpti_CallbackData *call)
{
    if (id == CALL(cuModuleUnload))
        forget_image(tracker, PARAMS(cuModuleUnload)->hmod);
    else if (id == CALL(cuLibraryUnload))
        forget_image(tracker, PARAMS(cuLibraryUnload)->library);
    else if (id == CALL(cuTexObjectDestroy))
        object_forget(tracker, call->context, PARAMS(cuTexObjectDestroy)->texObject, false);
    else if (id == CALL(cuSurfObjectDestroy))
        object_forget(tracker, call->context, PARAMS(cuSurfObjectDestroy)->surfObject, true);
    else if (id == CALL(cuArrayDestroy))
        objects_forget_all(tracker, PARAMS(cuArrayDestroy)->hArray);
    else if (id == CALL(cuMipmappedArrayDestroy))
        objects_forget_all(tracker, PARAMS(cuMipmappedArrayDestroy)->hMipmappedArray);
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

void calls_note_creation(struct tracker *tracker, CUpti_CallbackId id,
                         const CUpti_CallbackData *call)
{
    note_code(tracker, id, call);
    if (id == CALL(cuTexObjectCreate))
        SHRINKING_LIST_PUSH(tracker->arena, &tracker->objects,
                            (struct object){.context = call->context,
                                            .handle = *PARAMS(cuTexObjectCreate)->pTexObject,
                                            .has_view = PARAMS(cuTexObjectCreate)->pResViewDesc,
                                            .resource = *PARAMS(cuTexObjectCreate)->pResDesc,
                                            .sampling = *PARAMS(cuTexObjectCreate)->pTexDesc});
    if (id == CALL(cuTexObjectCreate) && PARAMS(cuTexObjectCreate)->pResViewDesc)
        tracker->objects.items[tracker->objects.count - 1].view =
            *PARAMS(cuTexObjectCreate)->pResViewDesc;
    if (id == CALL(cuSurfObjectCreate))
        SHRINKING_LIST_PUSH(tracker->arena, &tracker->objects,
                            (struct object){.context = call->context,
                                            .handle = *PARAMS(cuSurfObjectCreate)->pSurfObject,
                                            .is_surface = true,
                                            .resource = *PARAMS(cuSurfObjectCreate)->pResDesc});
    tracker->has_textures |= id == CALL(cuTexObjectCreate) || id == CALL(cuModuleGetTexRef);
}

CUstream calls_stream(const CUpti_CallbackData *call, CUstream given)
{
    return !given && span_ends(span_of(call->functionName), "_ptsz") ? CU_STREAM_PER_THREAD : given;
}

void calls_note_stream_capture(struct choice *choice, CUpti_CallbackId id,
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
            choice_open_capture(choice, call->context, stream);
        return;
    }
    bool succeeded = *(CUresult *)call->functionReturnValue == CUDA_SUCCESS;
    /* Ending a capture that was invalidated fails, but ends it. */
    if (begins ? !succeeded : succeeded || (ends && !choice_is_capturing(choice, stream)))
        choice_close_capture(choice, stream);
}

bool calls_is_launch(CUpti_CallbackId id)
{
    return id == CALL(cuLaunchKernel) || id == CALL(cuLaunchKernel_ptsz) ||
           id == CALL(cuLaunchKernelEx) || id == CALL(cuLaunchKernelEx_ptsz) ||
           id == CALL(cuLaunchCooperativeKernel) || id == CALL(cuLaunchCooperativeKernel_ptsz);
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

struct attributes calls_read_attributes(const struct stream_driver *driver, CUpti_CallbackId id,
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
