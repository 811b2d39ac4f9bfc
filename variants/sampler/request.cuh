// The fetch as the sampler sees it. Under NVRTC its form and format are part of the type, so the
// front end drops unused modes instead of leaving them to the optimiser, which is slow at it.
#pragma once

namespace tc
{

#ifdef __CUDACC_RTC__

struct KnownForm {
    static constexpr Geometry geometry = FORM.geometry;
    static constexpr LevelMode level_mode = FORM.level_mode;
    static constexpr bool integer_coordinates = FORM.integer_coordinates;
    static constexpr int gather = FORM.gather;

    TC_INLINE KnownForm(const Form & /*form*/)
    {
    }
};

struct KnownFormat {
    static constexpr Kind kind = FORMAT.kind;
    static constexpr int bits = FORMAT.bits, channels = FORMAT.channels;
    static constexpr bool read_normalized = FORMAT.read_normalized, normalized = FORMAT.normalized;
    static constexpr bool linear = FORMAT.linear, mipmapped = FORMAT.mipmapped;
    static constexpr bool mip_linear = FORMAT.mip_linear, wide = FORMAT.wide;
    static constexpr bool srgb = FORMAT.srgb, clamps_levels = FORMAT.clamps_levels;
    static constexpr u32 level_bias = FORMAT.level_bias;
    const u32 level_clamp[2] = {FORMAT.level_clamp[0], FORMAT.level_clamp[1]};
    const Address address[3] = {FORMAT.address[0], FORMAT.address[1], FORMAT.address[2]};
    const u32 border[4] = {FORMAT.border[0], FORMAT.border[1], FORMAT.border[2], FORMAT.border[3]};

    TC_INLINE KnownFormat(const Format & /*format*/)
    {
    }
};

struct Request {
    KnownForm form;
    KnownFormat format;
    Texture texture;
    float x, y, z;
    int index;
    u32 layer;
    float level;
    Gradients gradients;

    TC_INLINE Request(const Fetch &f)
        : form(f.form), format(f.format), texture(f.texture), x(f.x), y(f.y), z(f.z),
          index(f.index), layer(f.layer), level(f.level), gradients(f.gradients)
    {
    }
};

#else

using KnownForm = Form;
using KnownFormat = Format;
using Request = Fetch;

#endif

// Macros, because a call with a run-time argument is not folded by the front end.
#define TC_IS_SCALED(format)                                                                       \
    ((format).read_normalized && (format).kind != tc::Kind::floating && (format).bits < 32)
#define TC_DECODES_SRGB(format)                                                                    \
    ((format).srgb && (format).read_normalized && (format).kind == tc::Kind::unsigned_integer &&   \
     (format).bits == 8)
#define TC_RETURNS_FLOATS(format) ((format).kind == tc::Kind::floating || TC_IS_SCALED(format))
#define TC_IS_CUBE(form)                                                                           \
    ((form).geometry == tc::Geometry::cube || (form).geometry == tc::Geometry::layered_cube)
// The hardware normalises the coordinates of cubemaps and of several levels unasked.
#define TC_NORMALIZES(f)                                                                           \
    ((f).format.normalized || TC_IS_CUBE((f).form) ||                                              \
     ((f).format.mipmapped && (f).texture.levels > 1))
#define TC_CAN_FILTER(f)                                                                           \
    (TC_RETURNS_FLOATS((f).format) && !(f).form.integer_coordinates && (f).form.gather < 0)
#define TC_BLENDS_TEXELS(f) ((f).format.linear && TC_CAN_FILTER(f))
#define TC_CHOOSES_LEVEL(f) ((f).format.mipmapped && (f).form.level_mode != tc::LevelMode::base)
#define TC_BLENDS_LEVELS(f) ((f).format.mip_linear && TC_CHOOSES_LEVEL(f) && TC_CAN_FILTER(f))

} // namespace tc
