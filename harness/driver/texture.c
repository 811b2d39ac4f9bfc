#include "driver/texture.h"

#include "driver/driver.h"

#include <string.h>
#include <sys/param.h>

static CUarray_format array_format(const struct texture_format *format)
{
    static const CUarray_format FORMATS[3][3] = {
        [TEXEL_UNSIGNED] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                            CU_AD_FORMAT_UNSIGNED_INT32},
        [TEXEL_SIGNED] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                          CU_AD_FORMAT_SIGNED_INT32},
        [TEXEL_FLOAT] = {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT},
    };
    /* Without sRGB, and with it where there is such a format. */
    static const CUarray_format PACKED[][2] = {
        [PACKING_BC1] = {CU_AD_FORMAT_BC1_UNORM, CU_AD_FORMAT_BC1_UNORM_SRGB},
        [PACKING_BC2] = {CU_AD_FORMAT_BC2_UNORM, CU_AD_FORMAT_BC2_UNORM_SRGB},
        [PACKING_BC3] = {CU_AD_FORMAT_BC3_UNORM, CU_AD_FORMAT_BC3_UNORM_SRGB},
        [PACKING_BC4] = {CU_AD_FORMAT_BC4_UNORM},
        [PACKING_BC4_SIGNED] = {CU_AD_FORMAT_BC4_SNORM},
        [PACKING_BC5] = {CU_AD_FORMAT_BC5_UNORM},
        [PACKING_BC5_SIGNED] = {CU_AD_FORMAT_BC5_SNORM},
        [PACKING_BC6] = {CU_AD_FORMAT_BC6H_UF16},
        [PACKING_BC6_SIGNED] = {CU_AD_FORMAT_BC6H_SF16},
        [PACKING_BC7] = {CU_AD_FORMAT_BC7_UNORM, CU_AD_FORMAT_BC7_UNORM_SRGB},
        [PACKING_RGB10A2] = {(CUarray_format)PACKING_RGB10A2_FORMAT},
    };
    const CUarray_format *packed = PACKED[format->packing];
    if (format->packing)
        return packed[format->srgb && packed[1]];
    return FORMATS[format->kind][format->bits / 16];
}

static void release_array(struct gpu *gpu, uint64_t array)
{
    gpu->driver.cuArrayDestroy((CUarray)array);
}

static void release_mipmaps(struct gpu *gpu, uint64_t array)
{
    gpu->driver.cuMipmappedArrayDestroy((CUmipmappedArray)array);
}

static void release_texture(struct gpu *gpu, uint64_t handle)
{
    gpu->driver.cuTexObjectDestroy(handle);
}

static void release_surface(struct gpu *gpu, uint64_t handle)
{
    gpu->driver.cuSurfObjectDestroy(handle);
}

/* The driver tells shapes apart by which extents are zero. */
static CUDA_ARRAY3D_DESCRIPTOR describe_array(const struct texture_format *format,
                                              bool for_surfaces)
{
    /* Only a plain 2D array may have the flag, and only up to this size. */
    enum { LARGEST_GATHERED = 32768 };
    bool gathered = format->gathered && format->dimensions == 2 && !format->layers &&
                    !format->cubemap && !format->levels && format->size[0] <= LARGEST_GATHERED &&
                    format->size[1] <= LARGEST_GATHERED;
    bool stacked = format->dimensions == 3 || format->layers || format->cubemap;
    return (CUDA_ARRAY3D_DESCRIPTOR){.Width = format->size[0],
                                     .Height = format->dimensions > 1 ? format->size[1] : 0,
                                     .Depth = stacked ? format_slices(format, 0) : 0,
                                     .Format = array_format(format),
                                     .NumChannels = (unsigned)format_channels(format),
                                     .Flags = (format->layers ? CUDA_ARRAY3D_LAYERED : 0) |
                                              (format->cubemap ? CUDA_ARRAY3D_CUBEMAP : 0) |
                                              (gathered ? CUDA_ARRAY3D_TEXTURE_GATHER : 0) |
                                              (for_surfaces ? CUDA_ARRAY3D_SURFACE_LDST : 0)};
}

static bool create_array(struct arena *arena, struct gpu *gpu, struct gpu_texture *texture,
                         bool for_surfaces, struct error *err)
{
    static const char DOING[] = "allocate the texture's array";
    CUDA_ARRAY3D_DESCRIPTOR shape = describe_array(&texture->format, for_surfaces);
    CUarray array = NULL;
    if (!driver_check_room(gpu, format_bytes(&texture->format), err))
        return false;
    if (!texture->format.levels) {
        CUresult result = gpu->driver.cuArray3DCreate(&array, &shape);
        /* Gathers have been seen to work without their flag, should a driver refuse it. */
        if (result == CUDA_ERROR_INVALID_VALUE && shape.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) {
            shape.Flags &= ~(unsigned)CUDA_ARRAY3D_TEXTURE_GATHER;
            result = gpu->driver.cuArray3DCreate(&array, &shape);
        }
        if (!driver_check(gpu, result, DOING, err))
            return false;
        texture->levels[0] = array;
        driver_defer(arena, gpu, release_array, (uint64_t)array);
        return true;
    }
    CUmipmappedArray mipmaps = NULL;
    if (!DRIVER_TRY(gpu, DOING, err,
                    cuMipmappedArrayCreate(&mipmaps, &shape, (unsigned)texture->format.levels)))
        return false;
    texture->mipmaps = mipmaps;
    driver_defer(arena, gpu, release_mipmaps, (uint64_t)mipmaps);
    for (int level = 0; level < texture->format.levels; level++) {
        if (!DRIVER_TRY(gpu, DOING, err,
                        cuMipmappedArrayGetLevel(&array, mipmaps, (unsigned)level)))
            return false;
        texture->levels[level] = array;
    }
    return true;
}

static void describe_view(const struct texture_format *format, gpu_address memory,
                          CUDA_RESOURCE_DESC *resource)
{
    if (format->memory == MEMORY_LINEAR) {
        resource->resType = CU_RESOURCE_TYPE_LINEAR;
        resource->res.linear.devPtr = memory;
        resource->res.linear.format = array_format(format);
        resource->res.linear.numChannels = (unsigned)format_channels(format);
        resource->res.linear.sizeInBytes = format_bytes(format);
        return;
    }
    resource->resType = CU_RESOURCE_TYPE_PITCH2D;
    resource->res.pitch2D.devPtr = memory;
    resource->res.pitch2D.format = array_format(format);
    resource->res.pitch2D.numChannels = (unsigned)format_channels(format);
    resource->res.pitch2D.width = format->size[0];
    resource->res.pitch2D.height = format->size[1];
    resource->res.pitch2D.pitchInBytes = format->pitch_bytes;
}

static CUDA_TEXTURE_DESC describe_sampling(const struct texture_format *format)
{
    static const CUaddress_mode MODES[] = {[ADDRESS_WRAP] = CU_TR_ADDRESS_MODE_WRAP,
                                           [ADDRESS_CLAMP] = CU_TR_ADDRESS_MODE_CLAMP,
                                           [ADDRESS_MIRROR] = CU_TR_ADDRESS_MODE_MIRROR,
                                           [ADDRESS_BORDER] = CU_TR_ADDRESS_MODE_BORDER};
    CUDA_TEXTURE_DESC sampling = {
        .addressMode = {MODES[format->address[0]], MODES[format->address[1]],
                        MODES[format->address[2]]},
        .filterMode = format->linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .mipmapFilterMode = format->mip_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        /* Unlike the runtime, the driver promotes integers to floats unless told not to. */
        .flags = (format->read_normalized || format->packing ? 0 : CU_TRSF_READ_AS_INTEGER) |
                 (format->normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (format->srgb ? CU_TRSF_SRGB : 0) |
                 (format->exact_trilinear ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (format->seamless ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = format->anisotropy ? (unsigned)format->anisotropy : 1,
        .mipmapLevelBias = format_level_bias(format),
        .minMipmapLevelClamp = format_level_clamp(format, 0),
        .maxMipmapLevelClamp = format_level_clamp(format, 1)};
    memcpy(sampling.borderColor, format->border, sizeof format->border);
    return sampling;
}

bool gpu_prepare_texture(struct arena *arena, struct gpu *gpu, const struct texture_format *format,
                         bool for_surfaces, struct gpu_texture *texture, struct error *err)
{
    *texture = (struct gpu_texture){.format = *format};
    return format->memory != MEMORY_ARRAY || create_array(arena, gpu, texture, for_surfaces, err);
}

bool gpu_create_texture(struct arena *arena, struct gpu *gpu, const struct texture_format *format,
                        gpu_address memory, bool for_surfaces, struct gpu_texture *texture,
                        struct error *err)
{
    return gpu_prepare_texture(arena, gpu, format, for_surfaces, texture, err) &&
           gpu_view_texture(arena, gpu, texture, memory, format, &texture->handle, err);
}

bool gpu_view_texture(struct arena *arena, struct gpu *gpu, const struct gpu_texture *texture,
                      gpu_address memory, const struct texture_format *format, uint64_t *handle,
                      struct error *err)
{
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    if (texture->mipmaps) {
        resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        resource.res.mipmap.hMipmappedArray = texture->mipmaps;
    } else if (texture->format.memory == MEMORY_ARRAY) {
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = texture->levels[0];
    } else {
        describe_view(&texture->format, memory, &resource);
    }
    CUDA_TEXTURE_DESC sampling = describe_sampling(format);
    CUtexObject object = 0;
    if (!DRIVER_TRY(gpu, "create the texture", err,
                    cuTexObjectCreate(&object, &resource, &sampling, NULL)))
        return false;
    driver_defer(arena, gpu, release_texture, object);
    *handle = object;
    return true;
}

bool gpu_create_surface(struct arena *arena, struct gpu *gpu, const struct gpu_texture *texture,
                        int level, uint64_t *handle, struct error *err)
{
    CUDA_RESOURCE_DESC resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = texture->levels[level];
    CUsurfObject surface = 0;
    if (!DRIVER_TRY(gpu, "create the surface", err, cuSurfObjectCreate(&surface, &resource)))
        return false;
    driver_defer(arena, gpu, release_surface, surface);
    *handle = surface;
    return true;
}

static bool copy_levels(struct gpu *gpu, const struct gpu_texture *texture, gpu_address linear,
                        bool to_array, struct error *err)
{
    const struct texture_format *format = &texture->format;
    size_t texel = format_texel_bytes(format);
    for (int level = 0; format->memory == MEMORY_ARRAY && level < format_level_count(format);
         level++) {
        CUDA_MEMCPY3D copy = {.WidthInBytes = format_extent(format, 0, level) * texel,
                              .Height = format_extent(format, 1, level),
                              .Depth = format_slices(format, level)};
        gpu_address start = linear + format_level_start(format, level) * texel;
        copy.srcMemoryType = to_array ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_ARRAY;
        copy.dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
        /* Of each pair, the driver reads only the side that the memory type names. */
        copy.srcArray = copy.dstArray = texture->levels[level];
        copy.srcDevice = copy.dstDevice = start;
        copy.srcPitch = copy.dstPitch = copy.WidthInBytes;
        copy.srcHeight = copy.dstHeight = copy.Height;
        if (!DRIVER_TRY(gpu, "copy the texture", err, cuMemcpy3DAsync(&copy, NULL)))
            return false;
    }
    return true;
}

bool gpu_write_texture(struct gpu *gpu, const struct gpu_texture *texture, gpu_address from,
                       struct error *err)
{
    return copy_levels(gpu, texture, from, true, err);
}

bool gpu_read_texture(struct gpu *gpu, const struct gpu_texture *texture, gpu_address to,
                      struct error *err)
{
    return copy_levels(gpu, texture, to, false, err);
}

/* Packed texels are copied whole, since CUDA does not say whether an offset counts their blocks. */
size_t gpu_fill_bytes(const struct texture_format *format)
{
    enum { PIECE_BYTES = 16 << 20 }; /* several of the longest rows that an array can have */
    bool in_pieces = format->memory == MEMORY_ARRAY && !format->packing;
    return in_pieces ? MIN(format_bytes(format), PIECE_BYTES) : format_bytes(format);
}

/* As many whole slices at a time as there is memory for, or else as many rows. */
static bool fill_level(struct gpu *gpu, const struct gpu_texture *texture, int level,
                       gpu_address from, size_t bytes, struct error *err)
{
    const struct texture_format *format = &texture->format;
    size_t row_bytes = format_extent(format, 0, level) * format_texel_bytes(format);
    size_t rows = format_extent(format, 1, level), slices = format_slices(format, level);
    size_t most_rows = MIN(bytes / row_bytes, rows);
    size_t most_slices = bytes / row_bytes / most_rows;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = from,
                          .srcPitch = row_bytes,
                          .srcHeight = most_rows,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = texture->levels[level],
                          .WidthInBytes = row_bytes};
    for (copy.dstZ = 0; copy.dstZ < slices; copy.dstZ += most_slices) {
        for (copy.dstY = 0; copy.dstY < rows; copy.dstY += most_rows) {
            copy.Depth = MIN(most_slices, slices - copy.dstZ);
            copy.Height = MIN(most_rows, rows - copy.dstY);
            if (!DRIVER_TRY(gpu, "fill the texture", err, cuMemcpy3DAsync(&copy, NULL)))
                return false;
        }
    }
    return true;
}

bool gpu_fill_texture(struct gpu *gpu, const struct gpu_texture *texture, gpu_address from,
                      struct error *err)
{
    size_t bytes = gpu_fill_bytes(&texture->format);
    if (bytes == format_bytes(&texture->format))
        return gpu_write_texture(gpu, texture, from, err);
    for (int level = 0; level < format_level_count(&texture->format); level++)
        if (!fill_level(gpu, texture, level, from, bytes, err))
            return false;
    return true;
}
