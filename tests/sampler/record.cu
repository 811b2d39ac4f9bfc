// Records the hardware's answers for the descriptor matrix. docs/reference/variants.md has the
// command.
#include "matrix.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <stdexcept>
#include <string>

namespace
{

using matrix::Case;
using matrix::Query;
using tc::Geometry;
using tc::u32;
using tc::u64;

constexpr u64 MOST_BYTES = 6ULL << 30;

void check(CUresult result, const char *call)
{
    const char *name = "an unknown error";
    cuGetErrorName(result, &name);
    if (result != CUDA_SUCCESS)
        throw std::runtime_error(std::string(call) + ": " + name);
}

#define CHECK(call) check(call, #call)

__global__ void fill(Case c, unsigned char *data, u64 bytes)
{
    for (u64 i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x)
        data[i] = matrix::byte_at(c, i);
}

// The type only names the registers: the descriptor decides their bits.
__device__ uint4 fetch(tc::Form form, cudaTextureObject_t t, Query q)
{
#define FETCH(name, ...)                                                                           \
    (form.level_mode == tc::LevelMode::base ? name<uint4>(t, __VA_ARGS__)                          \
                                            : name##Lod<uint4>(t, __VA_ARGS__, q.level))
    if (form.integer_coordinates)
        return tex1Dfetch<uint4>(t, q.index);
    if (form.gather >= 0)
        return tex2Dgather<uint4>(t, q.x, q.y, form.gather);
    switch (form.geometry) {
    case Geometry::d1:
        return FETCH(tex1D, q.x);
    case Geometry::d2:
        return FETCH(tex2D, q.x, q.y);
    case Geometry::d3:
        return FETCH(tex3D, q.x, q.y, q.z);
    case Geometry::layered1:
        return FETCH(tex1DLayered, q.x, q.layer);
    case Geometry::layered2:
        return FETCH(tex2DLayered, q.x, q.y, q.layer);
    case Geometry::cube:
        return FETCH(texCubemap, q.x, q.y, q.z);
    default:
        return FETCH(texCubemapLayered, q.x, q.y, q.z, q.layer);
    }
}

__global__ void answer(tc::Form form, cudaTextureObject_t t, const Query *queries, uint4 *values)
{
    values[blockIdx.x] = fetch(form, t, queries[blockIdx.x]);
}

u32 texel_bytes(const Case &c)
{
    return c.format.bits / 8 * c.format.channels;
}

CUarray_format array_format(const tc::Format &format)
{
    if (format.kind == tc::Kind::floating)
        return format.bits == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    const int narrowest = format.kind == tc::Kind::signed_integer ? CU_AD_FORMAT_SIGNED_INT8
                                                                  : CU_AD_FORMAT_UNSIGNED_INT8;
    return static_cast<CUarray_format>(narrowest + format.bits / 16);
}

CUDA_ARRAY3D_DESCRIPTOR array_shape(const Case &c)
{
    const Geometry geometry = c.form.geometry;
    const bool cube = geometry == Geometry::cube || geometry == Geometry::layered_cube;
    const bool layered = geometry == Geometry::layered1 || geometry == Geometry::layered2 ||
                         geometry == Geometry::layered_cube;
    CUDA_ARRAY3D_DESCRIPTOR shape = {};
    shape.Width = c.texture.width;
    shape.Height =
        geometry == Geometry::d1 || geometry == Geometry::layered1 ? 0 : c.texture.height;
    shape.Depth = geometry == Geometry::d1 || geometry == Geometry::d2 ? 0 : matrix::slices(c, 0);
    shape.Format = array_format(c.format);
    shape.NumChannels = c.format.channels;
    shape.Flags = (cube ? CUDA_ARRAY3D_CUBEMAP : 0) | (layered ? CUDA_ARRAY3D_LAYERED : 0) |
                  (c.form.gather >= 0 ? CUDA_ARRAY3D_TEXTURE_GATHER : 0);
    return shape;
}

void copy_level(const Case &c, u32 level, CUdeviceptr data, CUarray array)
{
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = data + matrix::level_starts(c)[level] * texel_bytes(c);
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array;
    copy.srcPitch = copy.WidthInBytes = std::max(c.texture.width >> level, 1U) * texel_bytes(c);
    copy.srcHeight = copy.Height = std::max(c.texture.height >> level, 1U);
    copy.Depth = matrix::slices(c, level);
    CHECK(cuMemcpy3D(&copy));
}

CUDA_RESOURCE_DESC make_resource(const Case &c, CUdeviceptr data)
{
    const tc::Texture &t = c.texture;
    const CUDA_ARRAY3D_DESCRIPTOR shape = array_shape(c);
    CUDA_RESOURCE_DESC resource = {};
    if (c.format.memory == tc::Memory::linear) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear = {data, shape.Format, shape.NumChannels, t.width * texel_bytes(c)};
    } else if (c.format.memory == tc::Memory::pitch) {
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D = {data,    shape.Format, shape.NumChannels,
                                t.width, t.height,     t.pitch * texel_bytes(c)};
    } else if (c.format.mipmapped) {
        resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        CHECK(cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &shape, t.levels));
        for (u32 level = 0; level < t.levels; level++) {
            CUarray array = nullptr;
            CHECK(cuMipmappedArrayGetLevel(&array, resource.res.mipmap.hMipmappedArray, level));
            copy_level(c, level, data, array);
        }
    } else {
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        CHECK(cuArray3DCreate(&resource.res.array.hArray, &shape));
        copy_level(c, 0, data, resource.res.array.hArray);
    }
    return resource;
}

// As the harness describes its own textures.
CUDA_TEXTURE_DESC describe_modes(const Case &c)
{
    CUDA_TEXTURE_DESC modes = {};
    for (int i = 0; i < 3; i++)
        modes.addressMode[i] = static_cast<CUaddress_mode>(c.format.address[i]);
    modes.filterMode = c.format.linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    modes.mipmapFilterMode =
        c.format.mip_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    modes.flags = (c.format.read_normalized ? 0 : CU_TRSF_READ_AS_INTEGER) |
                  (c.format.normalized ? CU_TRSF_NORMALIZED_COORDINATES : 0);
    modes.maxAnisotropy = 1;
    modes.maxMipmapLevelClamp = static_cast<float>(c.texture.levels - 1);
    std::memcpy(modes.borderColor, c.format.border, sizeof modes.borderColor);
    return modes;
}

struct Workspace {
    CUdeviceptr data, queries, values;
};

std::vector<tc::Value> record_case(const Case &c, u32 count, const Workspace &space)
{
    const u64 bytes = matrix::level_starts(c).back() * texel_bytes(c);
    if (bytes > MOST_BYTES)
        throw std::runtime_error("the texture is larger than the workspace");
    fill<<<1024, 256>>>(c, reinterpret_cast<unsigned char *>(space.data), bytes);
    const CUDA_RESOURCE_DESC resource = make_resource(c, space.data);
    const CUDA_TEXTURE_DESC modes = describe_modes(c);
    CUtexObject texture = 0;
    CHECK(cuTexObjectCreate(&texture, &resource, &modes, nullptr));

    std::vector<Query> queries;
    for (u32 i = 0; i < count; i++)
        queries.push_back(matrix::make_query(c, i));
    CHECK(cuMemcpyHtoD(space.queries, queries.data(), count * sizeof(Query)));
    // A block for each, so that no fetch has neighbours in its quad.
    answer<<<count, 1>>>(c.form, texture, reinterpret_cast<const Query *>(space.queries),
                         reinterpret_cast<uint4 *>(space.values));
    if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
    std::vector<tc::Value> values(count);
    CHECK(cuMemcpyDtoH(values.data(), space.values, count * sizeof(tc::Value)));

    CHECK(cuTexObjectDestroy(texture));
    if (resource.resType == CU_RESOURCE_TYPE_ARRAY)
        CHECK(cuArrayDestroy(resource.res.array.hArray));
    if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        CHECK(cuMipmappedArrayDestroy(resource.res.mipmap.hMipmappedArray));
    return values;
}

// Goes on past a case that the driver refuses, so that one run names them all.
bool record(matrix::Header header)
{
    if (const cudaError_t error = cudaSetDevice(0); error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
    CHECK(cuDeviceGetName(header.device, sizeof header.device, 0));
    Workspace space = {};
    CHECK(cuMemAlloc(&space.data, MOST_BYTES));
    CHECK(cuMemAlloc(&space.queries, header.queries * sizeof(Query)));
    CHECK(cuMemAlloc(&space.values, header.queries * sizeof(tc::Value)));
    std::fwrite(&header, sizeof header, 1, stdout);
    bool complete = true;
    for (u32 number = 0; number < header.cases; number++) {
        const Case c = matrix::make_case(number);
        std::vector<tc::Value> values(header.queries);
        try {
            values = record_case(c, header.queries, space);
        } catch (const std::runtime_error &error) {
            std::fprintf(stderr, "case %u: %s\n", number, error.what());
            complete = false;
        }
        for (u32 i = 0; i < header.queries; i++)
            std::fwrite(values[i].bits, sizeof(u32), matrix::recorded_words(c, i), stdout);
    }
    return complete && std::fflush(stdout) == 0 && !std::ferror(stdout);
}

} // namespace

int main(int argc, char **argv)
{
    const int cases = argc == 3 ? std::atoi(argv[1]) : 0;
    const int queries = argc == 3 ? std::atoi(argv[2]) : 0;
    if (cases <= 0 || queries <= 0) {
        std::fprintf(stderr, "usage: record CASES QUERIES > FILE\n");
        return 2;
    }
    try {
        return record({static_cast<u32>(cases), static_cast<u32>(queries), {}}) ? 0 : 1;
    } catch (const std::runtime_error &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
