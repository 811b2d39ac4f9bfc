// The body with which `texcost try` checks a launch. It holds each fetch of a change to the texture
// unit's, as -DTEXCOST_CHECK does, and goes on with the texture unit's value. Unlike shadow.cu, it
// needs no copy of the texels to compare with, and suits textures of any size.
// The change's code comes first, with tc_fetch.
#define TC_PLANNER __device__ inline

#include "header/check.cuh"
#include "operands.cuh"
#include "verdict.h"

namespace
{

using tc::FORM;
using tc::FORMAT;
using tc::Geometry;

constexpr bool IS_SCALED = FORMAT.read_normalized && FORMAT.bits < 32;
constexpr bool IS_FLOAT = FORMAT.kind == tc::Kind::floating;
constexpr bool FILTERS = FORMAT.linear && (IS_FLOAT || IS_SCALED) && !FORM.integer_coordinates;
constexpr int AXES = FORM.geometry == Geometry::d3                                          ? 3
                     : FORM.geometry == Geometry::d2 || FORM.geometry == Geometry::layered2 ? 2
                                                                                            : 1;

template <class T> TC_INLINE T fetch(tc::u64 texture, float x, float y, float z, int layer)
{
    if (FORM.integer_coordinates)
        return tex1Dfetch<T>(texture, __float_as_int(x));
    if (FORM.geometry == Geometry::layered1)
        return tex1DLayered<T>(texture, x, layer);
    if (FORM.geometry == Geometry::layered2)
        return tex2DLayered<T>(texture, x, y, layer);
    return AXES == 3   ? tex3D<T>(texture, x, y, z)
           : AXES == 2 ? tex2D<T>(texture, x, y)
                       : tex1D<T>(texture, x);
}

// Channels that the kernel does not use are zeros.
TC_INLINE tc::Words used(uint4 value)
{
    constexpr unsigned USED = tc::USE.outputs;
    return {{USED & 1 ? value.x : 0, USED & 2 ? value.y : 0, USED & 4 ? value.z : 0,
             USED & 8 ? value.w : 0}};
}

template <int axis> TC_INLINE tc::Axis axis_of(tc::u64 texture)
{
    constexpr tc::Address MODE = FORMAT.address[axis];
    tc::u32 size = 1;
    if (FORMAT.normalized && axis == 0)
        asm("txq.width.b32 %0, [%1];" : "=r"(size) : "l"(texture));
    if (FORMAT.normalized && axis == 1)
        asm("txq.height.b32 %0, [%1];" : "=r"(size) : "l"(texture));
    if (FORMAT.normalized && axis == 2)
        asm("txq.depth.b32 %0, [%1];" : "=r"(size) : "l"(texture));
    return {size, MODE, FORMAT.normalized, 21};
}

// One copy for all the instructions of a kernel keeps ptxas quick.
__device__ __noinline__ void judge(tc_verdict *verdict, tc::u64 texture, float x, float y, float z,
                                   int layer, uint4 ours)
{
    const auto hardware = [=](float u, float v, float w) {
        if (!IS_FLOAT && !IS_SCALED)
            return used(fetch<uint4>(texture, u, v, w, layer));
        const float4 t = fetch<float4>(texture, u, v, w, layer);
        return used({tc::as_bits(t.x), tc::as_bits(t.y), tc::as_bits(t.z), tc::as_bits(t.w)});
    };
    const tc::Axis axes[3] = {axis_of<0>(texture), axis_of<1>(texture), axis_of<2>(texture)};
    const float at[3] = {x, y, z};
    // The hardware rounds a blend to a float, to a half or to 16 bits.
    const float relative = !FILTERS ? 0.0f : (IS_FLOAT && FORMAT.bits == 16 ? 2.5e-3f : 4e-6f);
    const float absolute = FILTERS && !IS_FLOAT ? 7.0f / 32767 : 1e-37f;
    const tc::Precision precision = {FILTERS ? AXES : 0, relative,
                                     IS_FLOAT || IS_SCALED ? absolute + verdict->slack : 0.0f};
    if (!tc::agrees(used(ours), hardware, axes, at, precision))
        atomicAdd(&verdict->mismatches, 1);
}

} // namespace

TC_BODY
{
    auto *verdict = (tc_verdict *)TC_COMMON(cells);
    const tc::Fetch f = tc::fetch();
    const tc::Value ours = tc_fetch(f), theirs = tc::hardware();
    bool equal = true;
#pragma unroll
    for (int i = 0; i < 4; i++)
        equal &= !(tc::USE.outputs >> i & 1) || ours.bits[i] == theirs.bits[i];
    if (!verdict->has_compared)
        verdict->has_compared = 1;
    if (!equal)
        judge(verdict, f.handle, f.x, f.y, f.z, int(f.layer),
              {ours.bits[0], ours.bits[1], ours.bits[2], ours.bits[3]});
}
