// A variant of your own: texels in global memory as 4x4x4 bricks, or 4x4 tiles if there is no
// depth, so that a filter's neighbours share cache lines. The built-in sampler does the rest.
#include "sampler/sampler.cuh"

#define TC_STORAGE

TC_INLINE tc::u32 bricks(tc::u32 texels)
{
    return (texels + 3) / 4;
}

TC_INLINE tc::u64 position(const tc::Texture &t, tc::u32 x, tc::u32 y, tc::u32 z)
{
    const tc::u32 deep = tc::FORM.geometry == tc::Geometry::d3 ? 4 : 1;
    const tc::u32 brick = (z / deep * bricks(t.height) + y / 4) * bricks(t.width) + x / 4;
    return tc::u64(brick) * (16 * deep) + (z % deep * 16 + y % 4 * 4 + x % 4);
}

TC_INLINE tc::u64 tc_storage_bytes(const tc::Texture &t)
{
    const tc::u32 slices = t.depth * t.layers * (TC_IS_CUBE(tc::FORM) ? 6 : 1);
    return (position(t, t.width - 1, t.height - 1, slices - 1) + 1) * tc::texel_bytes(tc::FORMAT);
}

TC_INLINE void tc_store(void *storage, const tc::Texture &t, tc::u32 x, tc::u32 y, tc::u32 z)
{
    const tc::Texel texel = tc::source_texel(tc::FORMAT, t, x, y, z);
    tc::store_texel(tc::FORMAT, storage, position(t, x, y, z), texel);
}

TC_INLINE tc::Value tc_fetch(const tc::Fetch &f)
{
    return tc::sample(f, [&](tc::Place p) {
        return tc::load_texel(f.format, f.texture.storage, position(f.texture, p.x, p.y, p.z));
    });
}
