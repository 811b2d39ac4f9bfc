// Which image a fetch reads (its level, layer and face), and under which modes.
#pragma once

#include "sampler/levels.cuh"
#include "sampler/texel.cuh"

namespace tc
{

struct Image {
    int rank; // the axes that have a coordinate
    Axis axis[3];
    float coordinate[3];
    u32 slice; // layer and face
    u32 level;
};

TC_INLINE bool is_layered(const KnownForm &form)
{
    return form.geometry == Geometry::layered1 || form.geometry == Geometry::layered2 ||
           form.geometry == Geometry::layered_cube;
}

TC_INLINE int image_rank(const Request &f)
{
    if (f.form.geometry == Geometry::d3)
        return 3;
    // A 1D texture is a 2D one read at y = 0, which shows only when the border is blended in.
    if (f.form.geometry == Geometry::d1)
        return TC_BLENDS_TEXELS(f) && f.format.address[1] == Address::border ? 2 : 1;
    return f.form.geometry == Geometry::layered1 ? 1 : 2;
}

TC_INLINE Axis image_axis(const Request &f, u32 size, Address mode, int fraction_bits)
{
    const bool repeats = mode == Address::wrap || mode == Address::mirror;
    if (repeats && !f.format.normalized && !TC_IS_CUBE(f.form))
        mode = Address::clamp;
    return {size, mode, TC_NORMALIZES(f), fraction_bits};
}

TC_INLINE float longest_component(const Request &f)
{
    return fmaxf(fmaxf(fabsf(f.x), fabsf(f.y)), fabsf(f.z));
}

// The largest component picks the face; in a tie z beats y, and y beats x. As with a real fetch,
// the direction is scaled first.
TC_INLINE void project_on_face(const Request &f, Image &image)
{
    const float scale = reciprocal(longest_component(f));
    const float x = f.x * scale, y = f.y * scale, z = f.z * scale;
    const bool on_z = fabsf(z) >= fmaxf(fabsf(x), fabsf(y));
    const bool on_y = !on_z && fabsf(y) >= fabsf(x);
    const bool negative = (on_z ? z : (on_y ? y : x)) < 0.0f;
    const float across = on_z ? x : -z;
    const float s = on_y ? x : (negative ? -across : across);
    const float t = on_y ? (negative ? -z : z) : -y;
    image.coordinate[0] = fma_down(s, 0.5f, 0.5f);
    image.coordinate[1] = fma_down(t, 0.5f, 0.5f);
    image.slice = 6 * image.slice + (on_z ? 4 : (on_y ? 2 : 0)) + (negative ? 1 : 0);
}

TC_INLINE u32 level_size(const Request &f, u32 size, u32 level)
{
    return TC_CHOOSES_LEVEL(f) ? larger(size >> level, 1) : size;
}

TC_INLINE Image choose_image(const Request &f, u32 level)
{
    const Texture &t = f.texture;
    const u32 width = level_size(f, t.width, level);
    const u32 height = level_size(f, t.height, level);
    const u32 depth = level_size(f, t.depth, level);
    // As recorded: larger images get finer coordinates.
    const int z_bits = depth > 2048 ? 22 : 21;
    const u32 longest = larger(width, height);
    const int xy_bits = longest > 65536 ? 23 : (longest > 8192 || depth > 4096 ? 22 : 21);
    Image image = {image_rank(f),
                   {image_axis(f, width, f.format.address[0], xy_bits),
                    image_axis(f, height, f.format.address[1], xy_bits),
                    image_axis(f, depth, f.format.address[2], z_bits)},
                   {f.x, f.form.geometry == Geometry::d1 ? 0.0f : f.y, f.z},
                   is_layered(f.form) ? smaller(f.layer, t.layers - 1) : 0,
                   level};
    if (TC_IS_CUBE(f.form))
        project_on_face(f, image);
    return image;
}

} // namespace tc
