// Loads of whole texels, and the loader for the harness's own copy of a texture.
#pragma once

#include "sampler/image.cuh"

namespace tc
{

// A texel that exists. z counts slices, or layers and faces.
struct Place {
    u32 x, y, z;
    u32 level;
};

#ifdef __CUDACC__

// One predicated load: a branch would keep a fetch's loads from being issued together.
#define TC_LOAD_IF(load)                                                                           \
    asm("{ .reg .pred wanted; setp.ne.u32 wanted, %5, 0; @wanted ld.global.nc." load ", [%4]; }"   \
        : "+r"(texel.word[0]), "+r"(texel.word[1]), "+r"(texel.word[2]), "+r"(texel.word[3])       \
        : "l"(address), "r"(u32(wanted)))

TC_INLINE Texel load_bytes_if(bool wanted, u64 address, u32 bytes, Texel texel)
{
    if (bytes == 1)
        TC_LOAD_IF("u8 %0");
    else if (bytes == 2)
        TC_LOAD_IF("u16 %0");
    else if (bytes == 4)
        TC_LOAD_IF("u32 %0");
    else if (bytes == 8)
        TC_LOAD_IF("v2.u32 {%0, %1}");
    else
        TC_LOAD_IF("v4.u32 {%0, %1, %2, %3}");
    return texel;
}

#undef TC_LOAD_IF

TC_INLINE Texel load_bytes(u64 address, u32 bytes)
{
    if (bytes == 1)
        return {{__ldg(reinterpret_cast<const unsigned char *>(address))}};
    if (bytes == 2)
        return {{__ldg(reinterpret_cast<const unsigned short *>(address))}};
    if (bytes == 4)
        return {{__ldg(reinterpret_cast<const u32 *>(address))}};
    if (bytes == 8) {
        const uint2 pair = __ldg(reinterpret_cast<const uint2 *>(address));
        return {{pair.x, pair.y}};
    }
    const uint4 quad = __ldg(reinterpret_cast<const uint4 *>(address));
    return {{quad.x, quad.y, quad.z, quad.w}};
}

#else

// The tests define this, and check each address.
Texel load_bytes(u64 address, u32 bytes);

inline Texel load_bytes_if(bool wanted, u64 address, u32 bytes, Texel texel)
{
    return wanted ? load_bytes(address, bytes) : texel;
}

#endif

// Element `index` of an array of texels, in one load.
TC_INLINE Texel load_texel(const KnownFormat &format, const void *texels, u64 index)
{
    const u32 bytes = texel_bytes(format);
    return load_bytes(reinterpret_cast<u64>(texels) + index * bytes, bytes);
}

TC_INLINE void store_texel(const KnownFormat &format, void *texels, u64 index, const Texel &texel)
{
    const u32 bytes = texel_bytes(format);
    memcpy(static_cast<char *>(texels) + index * bytes, texel.word, bytes);
}

// A texel of level 0 as the harness holds it, for a variant's tc_store.
TC_INLINE Texel source_texel(const KnownFormat &format, const Texture &t, u32 x, u32 y, u32 z)
{
    return load_texel(format, t.data, (static_cast<u64>(z) * t.height + y) * t.pitch + x);
}

// The loader for Texture::data.
struct RowMajor {
};

// Row numbers and a row's bytes always fit 32 bits, so two widening multiply-adds reach any texel
// of any texture, and fetches from one row share the first.
TC_INLINE Texel read_taps(const Request &f, RowMajor /*loader*/, const Image &image, Tap x, Tap y,
                          Tap z, Texel outside)
{
    const u32 bytes = texel_bytes(f.format);
    const u32 height = image.axis[1].size;
    const u32 row_bytes = bytes * (TC_CHOOSES_LEVEL(f) ? image.axis[0].size : f.texture.pitch);
    auto address = reinterpret_cast<u64>(f.texture.data);
    if (TC_CHOOSES_LEVEL(f)) {
        const Texel start =
            load_bytes(reinterpret_cast<u64>(f.texture.level_start + image.level), 8);
        const u64 high = f.format.wide ? start.word[1] : 0;
        address += (high << 32 | start.word[0]) * bytes;
    }
    if (f.form.geometry != Geometry::d1)
        address = advance(address, z.anchor * height + y.anchor, row_bytes);
    address = advance(address, x.anchor, bytes);
    if (f.form.geometry != Geometry::d1)
        address += static_cast<u64>(z.step * height + y.step) * row_bytes;
    address += static_cast<u64>(x.step) * bytes;

    bool bordered = f.form.integer_coordinates;
    TC_UNROLL
    for (int i = 0; i < 3; i++)
        bordered |= i < image.rank && image.axis[i].mode == Address::border;
    return bordered ? load_bytes_if(x.inside & y.inside & z.inside, address, bytes, outside)
                    : load_bytes(address, bytes);
}

// Any other loader is a function from a Place to its Texel.
template <class Loader>
TC_INLINE Texel read_taps(const Request & /*f*/, Loader loader, const Image &image, Tap x, Tap y,
                          Tap z, Texel outside)
{
    const bool inside = x.inside & y.inside & z.inside;
    const Texel texel =
        loader(Place{x.inside ? x.anchor + x.step : 0, y.inside ? y.anchor + y.step : 0,
                     z.inside ? z.anchor + z.step : 0, image.level});
    return inside ? texel : outside;
}

} // namespace tc
