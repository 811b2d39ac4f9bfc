// Which image a fetch reads (its level, layer and face), and under which modes.
#pragma once

#include "sampler/axis.cuh"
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

struct Levels {
    u32 fine, coarse;
    float weight; // of coarse
};

TC_INLINE bool is_cube(const Form &form)
{
    return form.geometry == Geometry::cube || form.geometry == Geometry::layered_cube;
}

TC_INLINE bool is_layered(const Form &form)
{
    return form.geometry == Geometry::layered1 || form.geometry == Geometry::layered2 ||
           form.geometry == Geometry::layered_cube;
}

TC_INLINE bool can_filter(const Fetch &f)
{
    return returns_floats(f.format) && !f.form.integer_coordinates && f.form.gather < 0;
}

TC_INLINE bool blends_texels(const Fetch &f)
{
    return f.format.linear && can_filter(f);
}

TC_INLINE bool chooses_level(const Fetch &f)
{
    return f.format.mipmapped && f.form.level_mode == LevelMode::explicit_level;
}

TC_INLINE bool blends_levels(const Fetch &f)
{
    return f.format.mip_linear && chooses_level(f) && can_filter(f);
}

TC_INLINE Levels choose_levels(const Fetch &f)
{
    if (!chooses_level(f))
        return {0, 0, 0.0f};
    const u32 last = f.texture.levels - 1;
    const u32 fine =
        smaller(floor_unsigned(blends_levels(f) ? f.level : add_down(f.level, 0.5f)), last);
    return {fine, smaller(fine + 1, last), saturated(f.level - float(fine))};
}

TC_INLINE int image_rank(const Fetch &f)
{
    if (f.form.geometry == Geometry::d3)
        return 3;
    // A 1D texture is a 2D one read at y = 0, which shows only when the border is blended in.
    if (f.form.geometry == Geometry::d1)
        return blends_texels(f) && f.format.address[1] == Address::border ? 2 : 1;
    return f.form.geometry == Geometry::layered1 ? 1 : 2;
}

TC_INLINE Axis image_axis(const Fetch &f, u32 size, Address mode)
{
    const bool repeats = mode == Address::wrap || mode == Address::mirror;
    if (repeats && !f.format.normalized)
        mode = Address::clamp;
    if (is_cube(f.form) && !f.format.linear && !f.format.mipmapped)
        mode = Address::clamp;
    return {size, mode, f.format.normalized || f.format.mipmapped || is_cube(f.form)};
}

// The largest component picks the face; in a tie z beats y, and y beats x.
TC_INLINE void project_on_face(const Fetch &f, Image &image)
{
    const bool on_z = fabsf(f.z) >= fmaxf(fabsf(f.x), fabsf(f.y));
    const bool on_y = !on_z && fabsf(f.y) >= fabsf(f.x);
    const float major = on_z ? f.z : (on_y ? f.y : f.x);
    const bool negative = major < 0.0f;
    const float across = on_z ? f.x : -f.z;
    const float s = on_y ? f.x : (negative ? -across : across);
    const float t = on_y ? (negative ? -f.z : f.z) : -f.y;
    const float scale = 0.5f * reciprocal(fabsf(major));
    image.coordinate[0] = fmaf(s, scale, 0.5f);
    image.coordinate[1] = fmaf(t, scale, 0.5f);
    image.slice = 6 * image.slice + (on_z ? 4 : (on_y ? 2 : 0)) + (negative ? 1 : 0);
}

TC_INLINE u32 level_size(const Fetch &f, u32 size, u32 level)
{
    return chooses_level(f) ? larger(size >> level, 1) : size;
}

TC_INLINE Image choose_image(const Fetch &f, u32 level)
{
    const Texture &t = f.texture;
    Image image = {image_rank(f),
                   {image_axis(f, level_size(f, t.width, level), f.format.address[0]),
                    image_axis(f, level_size(f, t.height, level), f.format.address[1]),
                    image_axis(f, level_size(f, t.depth, level), f.format.address[2])},
                   {f.x, f.form.geometry == Geometry::d1 ? 0.0f : f.y, f.z},
                   is_layered(f.form) ? smaller(f.layer, t.layers - 1) : 0,
                   level};
    if (is_cube(f.form))
        project_on_face(f, image);
    return image;
}

} // namespace tc
