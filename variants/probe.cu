// The real fetch, watched: how often it runs, on which textures, where, how often outside, and how
// often beside a lane that reads another texture.
// At run time it can be turned to the flat texture, and then shows what the dummy will do.
#include "operands.cuh"

TC_INLINE bool strays(tc::u32 bits, tc::u32 extent, bool normalized)
{
    const float coordinate = __uint_as_float(bits);
    return !(coordinate >= 0.0f && coordinate <= (normalized ? 1.0f : (float)extent));
}

TC_INLINE bool is_outside()
{
    using tc::Geometry;
    constexpr Geometry geometry = tc::FORM.geometry;
    if (tc::FORM.integer_coordinates)
        return tc::input<0>() >= TC_RECORD(width);
    bool outside = tc::input<3>() >= TC_RECORD(layers);
    if (geometry == Geometry::cube || geometry == Geometry::layered_cube)
        return outside;
    const bool normalized = TC_RECORD(normalized);
    outside |= strays(tc::input<0>(), TC_RECORD(width), normalized);
    if (geometry != Geometry::d1 && geometry != Geometry::layered1)
        outside |= strays(tc::input<1>(), TC_RECORD(height), normalized);
    if (geometry == Geometry::d3)
        outside |= strays(tc::input<2>(), TC_RECORD(depth), normalized);
    return outside;
}

// Summed over threads in any order, so it is mixed: different places should not cancel.
TC_INLINE tc::u32 hash_of_place()
{
    tc::u32 sum = tc::input<0>() * 0x9E3779B1u + tc::input<1>() * 0x85EBCA77u +
                  tc::input<2>() * 0xC2B2AE3Du + tc::input<3>() * 0x27D4EB2Fu +
                  tc::input<4>() * 0x165667B1u + (tc::u32)tc::handle();
    if constexpr (tc::FORM.level_mode == tc::LevelMode::gradient) {
        const tc::Gradients gradients = tc::gradients();
        for (int i = 0; i < 3; i++)
            sum = (sum * 0x9E3779B1u + __float_as_uint(gradients.dx[i])) * 0x85EBCA77u +
                  __float_as_uint(gradients.dy[i]);
    }
    return (sum ^ sum >> 15) * (sum >> 16 | 1);
}

// Among the lanes that execute this instruction together. match.all would need sm_70, and the
// user's PTX may have an older target.
TC_INLINE bool lanes_read_different_textures()
{
    const tc::u32 lanes = __activemask(), own = (tc::u32)tc::handle();
    return __any_sync(lanes, own != __shfl_sync(lanes, own, __ffs(lanes) - 1));
}

TC_BODY
{
    tc::u32 *const cell = tc::counter(0);
    // First, since the branches below may part the lanes.
    if (lanes_read_different_textures())
        atomicAdd(cell + TC_DIVERGENT * TC_CELLS, 1);

    const bool known = TC_RECORD(handle) == tc::handle();
    unsigned char *seen =
        (unsigned char *)TC_OWN(seen) + (known ? TC_RECORD(index) : TC_OWN(unknown));
    __builtin_assume(__isGlobal(seen));
    if (!*seen)
        *seen = 1;
    atomicAdd(cell + TC_EXECUTIONS * TC_CELLS, 1);
    atomicAdd(cell + TC_COORDINATE_SUM * TC_CELLS, hash_of_place());
    if (is_outside())
        atomicAdd(cell + TC_OUTSIDE * TC_CELLS, 1);

    const bool redirected = known && TC_OWN(redirect);
    if (redirected)
        tc::redirect_to_flat();
    const tc::Value value = tc::hardware();

    if (!redirected)
        return;
    uint4 *read_back = (uint4 *)TC_OWN(read_back);
    __builtin_assume(__isGlobal(read_back));
    const uint4 held = *read_back;
    if ((held.x ^ value.bits[0]) | (held.y ^ value.bits[1]) | (held.z ^ value.bits[2]) |
        (held.w ^ value.bits[3]))
        *read_back = {value.bits[0], value.bits[1], value.bits[2], value.bits[3]};
}
