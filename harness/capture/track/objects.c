#include "capture/track/objects.h"

#include "base/text.h"

#include <string.h>

static struct object *find_listed(const struct tracker *tracker, CUcontext context, uint64_t handle,
                                  bool is_surface)
{
    LIST_EACH (object, &tracker->objects)
        if (object->context == context && object->handle == handle &&
            object->is_surface == is_surface)
            return object;
    return NULL;
}

/* An array's handle, or the address of linear or pitched memory. */
static uint64_t memory_of(const struct object *object)
{
    const CUDA_RESOURCE_DESC *resource = &object->resource;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        return (uintptr_t)resource->res.mipmap.hMipmappedArray;
    case CU_RESOURCE_TYPE_LINEAR:
        return resource->res.linear.devPtr;
    case CU_RESOURCE_TYPE_PITCH2D:
        return resource->res.pitch2D.devPtr;
    default:
        return (uintptr_t)resource->res.array.hArray;
    }
}

const struct object *object_find(const struct tracker *tracker, CUcontext context, uint64_t handle,
                                 bool is_surface)
{
    const struct object *object = find_listed(tracker, context, handle, is_surface);
    struct buffer buffer;
    bool is_view = object && (object->resource.resType == CU_RESOURCE_TYPE_LINEAR ||
                              object->resource.resType == CU_RESOURCE_TYPE_PITCH2D);
    return is_view && !buffer_find(tracker, memory_of(object), &buffer) ? NULL : object;
}

void object_forget(struct tracker *tracker, CUcontext context, uint64_t handle, bool is_surface)
{
    struct object *object = find_listed(tracker, context, handle, is_surface);
    if (object)
        *object = tracker->objects.items[--tracker->objects.count];
}

void objects_forget_all(struct tracker *tracker, const void *owner)
{
    for (size_t i = tracker->objects.count; i-- > 0;) {
        struct object *object = &tracker->objects.items[i];
        if (object->context == owner || memory_of(object) == (uintptr_t)owner)
            *object = tracker->objects.items[--tracker->objects.count];
    }
}

static bool add_levels(struct record *record, struct text *line, CUmipmappedArray mipmaps,
                       array_list *arrays)
{
    text_format(line, "\tmemory=mipmaps\tarrays=");
    CUarray array = NULL;
    size_t number = 0;
    /* Nothing tells how many levels there are, except asking for one too many. */
    for (unsigned level = 0;
         record->tracker->driver.cuMipmappedArrayGetLevel(&array, mipmaps, level) == CUDA_SUCCESS;
         level++) {
        if (!array_save(record, arrays, array, &number))
            return false;
        text_format(line, "%s%zu", level ? "," : "", number);
    }
    return number || record_refuse(record, "system", "a texture's mipmapped array was freed");
}

static bool add_view(struct record *record, struct text *line, CUdeviceptr address,
                     buffer_list *buffers)
{
    struct buffer buffer;
    size_t number = 0;
    if (!buffer_find(record->tracker, address, &buffer))
        return record_refuse(record, "system", "a texture's memory was freed");
    if (!buffer_add(record, buffers, buffer, &number))
        return false;
    text_format(line, "\tbuffer=%zu\toffset=%llu", number, address - buffer.start);
    return true;
}

static bool add_resource(struct record *record, struct text *line,
                         const CUDA_RESOURCE_DESC *resource, array_list *arrays,
                         buffer_list *buffers)
{
    size_t number = 0;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        return add_levels(record, line, resource->res.mipmap.hMipmappedArray, arrays);
    case CU_RESOURCE_TYPE_LINEAR:
        text_format(line, "\tmemory=linear\tformat=%d\tchannels=%u\tbytes=%zu",
                    resource->res.linear.format, resource->res.linear.numChannels,
                    resource->res.linear.sizeInBytes);
        return add_view(record, line, resource->res.linear.devPtr, buffers);
    case CU_RESOURCE_TYPE_PITCH2D:
        text_format(line,
                    "\tmemory=pitch\tformat=%d\tchannels=%u\twidth=%zu\theight=%zu\tpitch=%zu",
                    resource->res.pitch2D.format, resource->res.pitch2D.numChannels,
                    resource->res.pitch2D.width, resource->res.pitch2D.height,
                    resource->res.pitch2D.pitchInBytes);
        return add_view(record, line, resource->res.pitch2D.devPtr, buffers);
    default:
        if (!array_save(record, arrays, resource->res.array.hArray, &number))
            return false;
        text_format(line, "\tmemory=array\tarrays=%zu", number);
        return true;
    }
}

/* Floats are given as their bits: printf would follow the program's locale. */
static unsigned bits_of(const float *value)
{
    unsigned bits = 0;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

static void add_sampling(struct text *line, const CUDA_TEXTURE_DESC *sampling)
{
    const float *border = sampling->borderColor;
    text_format(line, "\taddress=%d,%d,%d\tfilter=%d\tmip_filter=%d\tflags=%u\tanisotropy=%u",
                sampling->addressMode[0], sampling->addressMode[1], sampling->addressMode[2],
                sampling->filterMode, sampling->mipmapFilterMode, sampling->flags,
                sampling->maxAnisotropy);
    text_format(line, "\tbias=%u\tmin_level=%u\tmax_level=%u\tborder=%u,%u,%u,%u",
                bits_of(&sampling->mipmapLevelBias), bits_of(&sampling->minMipmapLevelClamp),
                bits_of(&sampling->maxMipmapLevelClamp), bits_of(&border[0]), bits_of(&border[1]),
                bits_of(&border[2]), bits_of(&border[3]));
}

static void add_resource_view(struct text *line, const CUDA_RESOURCE_VIEW_DESC *view)
{
    text_format(line, "\tview_format=%d\tview_width=%zu\tview_height=%zu", view->format,
                view->width, view->height);
    text_format(line, "\tfirst_level=%u\tlast_level=%u\tfirst_layer=%u\tlast_layer=%u",
                view->firstMipmapLevel, view->lastMipmapLevel, view->firstLayer, view->lastLayer);
}

bool object_save(struct record *record, const struct object *object, array_list *arrays,
                 buffer_list *buffers)
{
    struct text line = {.arena = record->arena};
    text_format(&line, "object\tsurface=%d\tview=%d", object->is_surface, object->has_view);
    if (!add_resource(record, &line, &object->resource, arrays, buffers))
        return false;
    add_sampling(&line, &object->sampling);
    if (object->has_view)
        add_resource_view(&line, &object->view);
    record_line(record, "%s", text_string(&line));
    return true;
}
