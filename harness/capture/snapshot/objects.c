#include "capture/snapshot/objects.h"

#include "capture/snapshot/formats.h"

#include <string.h>

const struct object *object_find(const struct tracker *tracker, CUcontext context, uint64_t handle,
                                 bool is_surface)
{
    LIST_EACH (object, &tracker->objects) {
        if (object->context != context || object->handle != handle ||
            object->is_surface != is_surface)
            continue;
        struct buffer buffer;
        bool is_freed = object_is_linear(object) && !buffer_find(tracker, object->memory, &buffer);
        return is_freed ? NULL : object;
    }
    return NULL;
}

static bool add_array(struct record *record, struct fact_object *fact, CUarray array,
                      array_list *arrays)
{
    size_t number = 0;
    if (!array_add(record, arrays, array, &number))
        return false;
    arrays->items[number - 1]->has_surface |= fact->surface;
    LIST_PUSH(record->arena, &fact->arrays, (unsigned)number);
    return true;
}

static bool add_levels(struct record *record, struct fact_object *fact, CUmipmappedArray mipmaps,
                       array_list *arrays)
{
    CUarray array = NULL;
    /* Nothing tells how many levels there are, except asking for one too many. */
    for (unsigned level = 0;
         record->tracker->driver.cuMipmappedArrayGetLevel(&array, mipmaps, level) == CUDA_SUCCESS;
         level++)
        if (!add_array(record, fact, array, arrays))
            return false;
    return fact->arrays.count ||
           record_refuse(record, "system", "a texture's mipmapped array was freed");
}

static bool add_buffer(struct record *record, struct fact_object *fact, CUdeviceptr address,
                       unsigned channels, buffer_list *buffers)
{
    struct format format = format_of_memory(record->arena, fact->format, channels);
    struct buffer buffer;
    if (!buffer_find(record->tracker, address, &buffer))
        return record_refuse(record, "system", "a texture's memory was freed");
    fact->type = format.type;
    fact->reading = format.reading;
    fact->offset = address - buffer.start;
    return buffer_add(record, buffers, buffer, address, fact->bytes, &fact->buffer);
}

static bool add_memory(struct record *record, struct fact_object *fact, const struct object *object,
                       array_list *arrays, buffer_list *buffers)
{
    const CUDA_RESOURCE_DESC *resource = &object->resource;
    switch (resource->resType) {
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
        fact->memory = "mipmaps";
        return add_levels(record, fact, resource->res.mipmap.hMipmappedArray, arrays);
    case CU_RESOURCE_TYPE_LINEAR:
        fact->memory = "linear";
        fact->format = resource->res.linear.format;
        fact->bytes = resource->res.linear.sizeInBytes;
        return add_buffer(record, fact, object->memory, resource->res.linear.numChannels, buffers);
    case CU_RESOURCE_TYPE_PITCH2D:
        fact->memory = "pitch";
        fact->format = resource->res.pitch2D.format;
        fact->width = resource->res.pitch2D.width;
        fact->height = resource->res.pitch2D.height;
        fact->pitch = resource->res.pitch2D.pitchInBytes;
        fact->bytes = fact->pitch * fact->height;
        return add_buffer(record, fact, object->memory, resource->res.pitch2D.numChannels, buffers);
    default:
        fact->memory = "array";
        return add_array(record, fact, resource->res.array.hArray, arrays);
    }
}

/* Floats are given as their bits: printf would follow the program's locale. */
static unsigned bits_of(const float *value)
{
    unsigned bits = 0;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

bool object_save(struct record *record, const struct object *object, array_list *arrays,
                 buffer_list *buffers)
{
    const CUDA_TEXTURE_DESC *sampling = &object->sampling;
    const CUDA_RESOURCE_VIEW_DESC *view = &object->view;
    unsigned address[3], border[4];
    memcpy(address, sampling->addressMode, sizeof address);
    memcpy(border, sampling->borderColor, sizeof border);
    struct fact_object fact = {.handle = object->handle,
                               .surface = object->is_surface,
                               .address = {address, COUNT_OF(address)},
                               .filter = sampling->filterMode,
                               .mip_filter = sampling->mipmapFilterMode,
                               .flags = sampling->flags,
                               .anisotropy = sampling->maxAnisotropy,
                               .bias = bits_of(&sampling->mipmapLevelBias),
                               .min_level = bits_of(&sampling->minMipmapLevelClamp),
                               .max_level = bits_of(&sampling->maxMipmapLevelClamp),
                               .border = {border, COUNT_OF(border)},
                               .view = object->has_view,
                               .view_format = view->format,
                               .view_type = format_of_view(view->format),
                               .view_width = view->width,
                               .view_height = view->height,
                               .first_level = view->firstMipmapLevel,
                               .last_level = view->lastMipmapLevel,
                               .first_layer = view->firstLayer,
                               .last_layer = view->lastLayer};
    if (!add_memory(record, &fact, object, arrays, buffers))
        return false;
    fact_write_object(&record->facts, &fact);
    return true;
}
