#include "capture/swap/copies.h"

#include "capture/track/wait.h"

#include <string.h>

/* Left free for what the driver allocates unasked: code, stacks and page tables. */
static const size_t SPARE_BYTES = (size_t)256 << 20;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult result_ = (call);                                                                 \
        if (result_ != CUDA_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

static const struct {
    CUarray_format format;
    unsigned kind, bits;
} FORMATS[] = {{CU_AD_FORMAT_UNSIGNED_INT8, UNSIGNED_TEXELS, 8},
               {CU_AD_FORMAT_UNSIGNED_INT16, UNSIGNED_TEXELS, 16},
               {CU_AD_FORMAT_UNSIGNED_INT32, UNSIGNED_TEXELS, 32},
               {CU_AD_FORMAT_SIGNED_INT8, SIGNED_TEXELS, 8},
               {CU_AD_FORMAT_SIGNED_INT16, SIGNED_TEXELS, 16},
               {CU_AD_FORMAT_SIGNED_INT32, SIGNED_TEXELS, 32},
               {CU_AD_FORMAT_HALF, FLOAT_TEXELS, 16},
               {CU_AD_FORMAT_FLOAT, FLOAT_TEXELS, 32}};

/* A texture that no change is for, such as a mipmapped one, gets no channels. */
static struct tc_description describe(const struct capture_driver *driver,
                                      const struct object *texture)
{
    const CUDA_RESOURCE_DESC *resource = &texture->resource;
    const CUDA_TEXTURE_DESC *modes = &texture->sampling;
    CUDA_ARRAY3D_DESCRIPTOR shape = {0};
    struct tc_description t = {
        .memory = resource->resType,
        .filters = modes->filterMode == CU_TR_FILTER_MODE_LINEAR,
        .reads_normalized = !(modes->flags & CU_TRSF_READ_AS_INTEGER),
        .normalized = !!(modes->flags & CU_TRSF_NORMALIZED_COORDINATES),
        .address = {modes->addressMode[0], modes->addressMode[1], modes->addressMode[2]}};
    if (t.memory == IN_ARRAY) {
        driver->cuArray3DGetDescriptor(&shape, resource->res.array.hArray);
    } else if (t.memory == IN_PITCHED_MEMORY) {
        shape = (CUDA_ARRAY3D_DESCRIPTOR){resource->res.pitch2D.width, resource->res.pitch2D.height,
                                          .Format = resource->res.pitch2D.format,
                                          .NumChannels = resource->res.pitch2D.numChannels};
        t.row_bytes = (unsigned)resource->res.pitch2D.pitchInBytes;
    } else if (t.memory == IN_LINEAR_MEMORY) {
        shape.Format = resource->res.linear.format;
        shape.NumChannels = resource->res.linear.numChannels;
    }
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].format == shape.Format)
            t.kind = FORMATS[i].kind, t.bits = FORMATS[i].bits;
    if (t.memory == IN_LINEAR_MEMORY && t.bits)
        shape.Width = resource->res.linear.sizeInBytes / (t.bits / 8 * shape.NumChannels);
    if (!t.bits || shape.Width >> 31 || shape.Flags & CUDA_ARRAY3D_CUBEMAP ||
        modes->flags & CU_TRSF_SRGB || modes->maxAnisotropy > 1 ||
        (texture->has_view && (texture->view.format || texture->view.width)))
        return (struct tc_description){0};
    t.channels = shape.NumChannels, t.is_layered = !!(shape.Flags & CUDA_ARRAY3D_LAYERED);
    t.width = (unsigned)shape.Width, t.height = (unsigned)shape.Height;
    t.depth = (unsigned)shape.Depth;
    return t;
}

static CUresult find_converter(struct live_copies *copies, const struct target *target,
                               const char *setup, CUcontext context, struct converter **found)
{
    struct tracker *tracker = copies->tracker;
    const struct capture_driver *driver = &tracker->driver;
    LIST_EACH (each, &copies->converters) {
        if ((*each)->context == context && strcmp((*each)->setup, setup) == 0) {
            *found = *each;
            return CUDA_SUCCESS;
        }
    }
    struct converter made = {.context = context, .setup = setup};
    CUmodule module = NULL;
    TRY(wait_for_device(tracker, context));
    TRY(target_load(driver, target, setup, &module));
    TRY(driver->cuModuleGetFunction(&made.plan, module, "texcost_change_plan"));
    TRY(driver->cuModuleGetFunction(&made.fill, module, "texcost_change_fill"));
    TRY(driver->cuMemAlloc(&made.exchange, 2 * sizeof(struct tc_description)));
    *found = memcpy(ARENA_NEW(tracker->arena, struct converter, 1), &made, sizeof made);
    LIST_PUSH(tracker->arena, &copies->converters, *found);
    return CUDA_SUCCESS;
}

/* Answers are kept, since many programs make a texture of the same shape at each step. */
static CUresult plan(struct tracker *tracker, struct live_copy *copy, struct lane lane)
{
    const struct capture_driver *driver = &tracker->driver;
    struct converter *converter = copy->converter;
    for (size_t i = 0; i < converter->originals.count; i++) {
        if (memcmp(&converter->originals.items[i], &copy->original, sizeof copy->original) == 0) {
            copy->shape = converter->shapes.items[i];
            return CUDA_SUCCESS;
        }
    }
    const struct tc_description both[2] = {copy->original};
    CUdeviceptr answer = converter->exchange + sizeof *both;
    TRY(driver->cuMemcpyHtoDAsync(converter->exchange, both, sizeof both, lane.stream));
    TRY(driver->cuLaunchKernel(converter->plan, 1, 1, 1, 1, 1, 1, 0, lane.stream,
                               (void *[]){&converter->exchange, &answer}, NULL));
    TRY(wait_for_device(tracker, lane.context));
    TRY(driver->cuMemcpyDtoH(&copy->shape, answer, sizeof copy->shape));
    LIST_PUSH(tracker->arena, &converter->originals, copy->original);
    LIST_PUSH(tracker->arena, &converter->shapes, copy->shape);
    return CUDA_SUCCESS;
}

/* Windows does not refuse an allocation that the GPU has no room for, so this asks first. */
static bool has_room(const struct capture_driver *driver, size_t bytes)
{
    size_t free_bytes = 0, total_bytes = 0;
    driver->cuMemGetInfo(&free_bytes, &total_bytes);
    return free_bytes > SPARE_BYTES && bytes <= free_bytes - SPARE_BYTES;
}

static CUresult allocate(const struct capture_driver *driver, struct live_copy *copy)
{
    const struct tc_description *t = &copy->shape;
    CUDA_ARRAY3D_DESCRIPTOR shape = {t->width, t->height, t->depth, .NumChannels = t->channels,
                                     .Flags = CUDA_ARRAY3D_SURFACE_LDST |
                                              (t->is_layered ? CUDA_ARRAY3D_LAYERED : 0)};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i].kind == t->kind && FORMATS[i].bits == t->bits)
            shape.Format = FORMATS[i].format;
    size_t bytes = (size_t)t->row_bytes * (t->height ? t->height : 1) * (t->depth ? t->depth : 1);
    CUDA_RESOURCE_DESC resource = {.resType = t->memory};
    if (!has_room(driver, t->memory == IN_PLACE ? 0 : bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(driver->cuMemAlloc(&copy->work, sizeof(struct tc_work)));
    TRY(driver->cuEventCreate(&copy->used, CU_EVENT_DISABLE_TIMING));
    if (t->memory == IN_ARRAY) {
        TRY(driver->cuArray3DCreate(&copy->array, &shape));
        resource.res.array.hArray = copy->array;
        TRY(driver->cuSurfObjectCreate(&copy->surface, &resource));
    } else if (t->memory != IN_PLACE) {
        TRY(driver->cuMemAlloc(&copy->memory, bytes));
    }
    if (t->memory == IN_BUFFER || t->memory == IN_PLACE)
        return CUDA_SUCCESS;
    if (t->memory == IN_LINEAR_MEMORY)
        resource.res.linear =
            (__typeof__(resource.res.linear)){copy->memory, shape.Format, t->channels, bytes};
    else if (t->memory == IN_PITCHED_MEMORY)
        resource.res.pitch2D = (__typeof__(resource.res.pitch2D)){
            copy->memory, shape.Format, t->channels, t->width, t->height, t->row_bytes};
    CUDA_TEXTURE_DESC modes = {.addressMode = {t->address[0], t->address[1], t->address[2]},
                               .filterMode =
                                   t->filters ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
                               .flags = (t->reads_normalized ? 0 : CU_TRSF_READ_AS_INTEGER) |
                                        (t->normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0)};
    memcpy(modes.borderColor, t->border, sizeof t->border);
    return driver->cuTexObjectCreate(&copy->texture, &resource, &modes, NULL);
}

static CUresult open_readers(const struct capture_driver *driver, struct live_copy *copy,
                             const struct object *const textures[2])
{
    static const CUDA_TEXTURE_DESC RAW = {.flags = CU_TRSF_READ_AS_INTEGER};
    for (int i = 0; i < 2 && textures[i]; i++)
        TRY(driver->cuTexObjectCreate(&copy->readers[i], &textures[i]->resource, &RAW, NULL));
    return CUDA_SUCCESS;
}

static void free_storage(const struct capture_driver *driver, struct live_copy *copy)
{
    const CUtexObject textures[] = {copy->texture, copy->readers[0], copy->readers[1]};
    for (size_t i = 0; i < COUNT_OF(textures); i++)
        if (textures[i])
            driver->cuTexObjectDestroy(textures[i]);
    if (copy->surface)
        driver->cuSurfObjectDestroy(copy->surface);
    if (copy->used)
        driver->cuEventDestroy(copy->used);
    if (copy->array)
        driver->cuArrayDestroy(copy->array);
    if (copy->memory)
        driver->cuMemFree(copy->memory);
    if (copy->work)
        driver->cuMemFree(copy->work);
    *copy = (struct live_copy){copy->converter, .serials = {copy->serials[0], copy->serials[1]}};
}

static enum swap_outcome create(struct tracker *tracker, struct live_copy *copy,
                                const struct object *const textures[2], struct lane lane)
{
    const struct capture_driver *driver = &tracker->driver;
    copy->original = describe(driver, textures[0]);
    struct tc_description second = textures[1] ? describe(driver, textures[1]) : copy->original;
    if (!second.channels || memcmp(&second, &copy->original, sizeof second) != 0)
        return SWAP_UNSUITED;
    CUresult result = plan(tracker, copy, lane);
    if (result != CUDA_SUCCESS || !copy->shape.channels)
        return result ? target_outcome_of(result) : SWAP_UNSUITED;
    /* Writes from before a texture was made have no event in order.h, so they must end first. */
    result = wait_for_device(tracker, lane.context);
    result = result ? result : allocate(driver, copy);
    result = result ? result : open_readers(driver, copy, textures);
    if (result != CUDA_SUCCESS)
        free_storage(driver, copy);
    /* The copy may be past one of the GPU's limits, such as that on layers. */
    return result == CUDA_ERROR_INVALID_VALUE ? SWAP_UNSUITED : target_outcome_of(result);
}

/* A filling reads every texel. A launch need not, so its texture may reach past its allocation, or
 * lie in memory that was freed. */
static bool is_mapped(const struct capture_driver *driver, const struct object *texture,
                      const struct tc_description *t)
{
    CUdeviceptr start = 0;
    size_t mapped = 0, bytes = (size_t)t->row_bytes * (t->height ? t->height - 1 : 0) +
                               (size_t)t->width * t->channels * t->bits / 8;
    return t->memory == IN_ARRAY ||
           (!driver->cuMemGetAddressRange(&start, &mapped, texture->memory) &&
            !driver->cuMemGetAddressRange(&start, &mapped, texture->memory + bytes - 1));
}

static CUresult fill(struct live_copies *copies, struct live_copy *copy,
                     const struct object *const textures[2], struct lane lane)
{
    const struct capture_driver *driver = &copies->tracker->driver;
    for (int i = 0; i < 2 && textures[i]; i++)
        TRY(order_after_writes(copies->tracker, &copies->written, lane, textures[i]));
    /* Another stream may still be reading texels that have not changed. Most copies keep those as
     * they are. But one of two textures is wrong between its steps, and narrower texels may all get
     * a new scale. */
    if (copy->has_other_lanes && (textures[1] || copy->shape.bits < copy->original.bits))
        TRY(wait_for_device(copies->tracker, lane.context));
    uint64_t address = copy->memory ? copy->memory : textures[0]->memory;
    uint64_t place = copy->texture ? copy->texture : address;
    uint64_t target = copy->surface ? copy->surface : address;
    TRY(driver->cuStreamWaitEvent(lane.stream, copy->used, 0));
    for (int step = 0; step < FILL_STEPS + (textures[1] != NULL); step++) {
        uint64_t original = textures[step >= FILL_STEPS]->handle;
        void *params[] = {&step,
                          &copy->work,
                          &original,
                          &copy->readers[step >= FILL_STEPS],
                          &place,
                          &target,
                          &copy->original.width,
                          &copy->original.height,
                          &copy->original.depth,
                          &copy->shape.row_bytes};
        TRY(driver->cuLaunchKernel(copy->converter->fill, FILL_BLOCKS, 1, 1, FILL_THREADS, 1, 1, 0,
                                   lane.stream, params, NULL));
    }
    TRY(driver->cuEventRecord(copy->used, lane.stream));
    copy->version = copies->tracker->version;
    copy->filling = ++copies->fillings;
    return CUDA_SUCCESS;
}

enum swap_outcome copies_find(struct live_copies *copies, const struct target *target,
                              const char *setup, const struct object *const textures[2],
                              struct lane lane, struct live_copy **found)
{
    struct live_copy wanted = {
        .serials = {textures[0]->serial, textures[1] ? textures[1]->serial : 0}};
    struct live_copy *copy = NULL;
    CUresult result = find_converter(copies, target, setup, lane.context, &wanted.converter);
    if (result != CUDA_SUCCESS)
        return target_outcome_of(result);
    LIST_EACH (each, &copies->all)
        if (each->converter == wanted.converter &&
            memcmp(each->serials, wanted.serials, sizeof wanted.serials) == 0)
            copy = each;
    if (!copy) {
        wanted.outcome = create(copies->tracker, &wanted, textures, lane);
        wanted.lane = lane;
        if (wanted.outcome == SWAP_WAITING)
            return SWAP_WAITING;
        SHRINKING_LIST_PUSH(copies->tracker->arena, &copies->all, wanted);
        copy = &copies->all.items[copies->all.count - 1];
    }
    *found = copy;
    return copy->outcome;
}

enum swap_outcome copies_refresh(struct live_copies *copies, struct live_copy *copy,
                                 const struct object *const textures[2], struct lane lane)
{
    copy->has_other_lanes |= !order_is_same(copy->lane, lane);
    bool is_stale = textures[0]->version > copy->version ||
                    (textures[1] && textures[1]->version > copy->version);
    if (!is_stale)
        return SWAP_OK;
    for (int i = 0; i < 2 && textures[i]; i++)
        if (!is_mapped(&copies->tracker->driver, textures[i], &copy->original))
            return SWAP_UNSUITED;
    return target_outcome_of(fill(copies, copy, textures, lane));
}

CUresult copies_enter(const struct live_copies *copies, const struct live_copy *copy,
                      CUdeviceptr entry, struct lane lane)
{
    const struct capture_driver *driver = &copies->tracker->driver;
    TRY(driver->cuStreamWaitEvent(lane.stream, copy->used, 0));
    TRY(driver->cuMemcpyDtoDAsync(entry, copy->work, sizeof(struct tc_entry), lane.stream));
    return driver->cuEventRecord(copy->used, lane.stream);
}

static bool has_textures(const struct tracker *tracker, const struct live_copy *copy)
{
    int missing = 1 + (copy->serials[1] && copy->serials[1] != copy->serials[0]);
    LIST_EACH (object, &tracker->objects)
        missing -= object->serial == copy->serials[0] || object->serial == copy->serials[1];
    return missing == 0;
}

void copies_release(struct live_copies *copies, CUcontext context, size_t wanted_bytes)
{
    struct tracker *tracker = copies->tracker;
    /* Waiting for the device would end a stream capture. */
    if (!copies->all.count || tracker->stream_captures.count)
        return;
    bool is_full = wanted_bytes && !has_room(&tracker->driver, wanted_bytes), is_idle = false;
    for (size_t i = copies->all.count; i-- > 0;) {
        struct live_copy *copy = &copies->all.items[i];
        if (copy->converter->context != context || (!is_full && has_textures(tracker, copy)))
            continue;
        if (copy->work && !is_idle && !(is_idle = !wait_for_device(tracker, context)))
            return;
        free_storage(&tracker->driver, copy);
        *copy = copies->all.items[--copies->all.count];
    }
}

void copies_forget_context(struct live_copies *copies, CUcontext context)
{
    for (size_t i = copies->all.count; i-- > 0;)
        if (copies->all.items[i].converter->context == context)
            copies->all.items[i] = copies->all.items[--copies->all.count];
    for (size_t i = copies->written.count; i-- > 0;)
        if (copies->written.items[i].lane.context == context)
            copies->written.items[i] = copies->written.items[--copies->written.count];
    LIST_EACH (each, &copies->converters)
        if ((*each)->context == context)
            (*each)->context = NULL;
}
