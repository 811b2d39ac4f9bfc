#include "matrix.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>

namespace matrix
{
namespace
{

using tc::Geometry;
using tc::Kind;
using tc::Memory;

class Random
{
  public:
    explicit Random(u64 seed) : state(scramble(seed))
    {
    }

    u32 below(u32 limit)
    {
        state += 0x9e3779b97f4a7c15;
        return static_cast<u32>(scramble(state) >> 32) % limit;
    }

    bool one_in(u32 n)
    {
        return below(n) == 0;
    }

    double between(double low, double high)
    {
        return std::fma(high - low, below(1U << 31) * 0x1p-31, low);
    }

    template <class T, size_t N> T pick(const T (&choices)[N])
    {
        return choices[below(N)];
    }

  private:
    u64 state;
};

struct Resource {
    Geometry geometry;
    Memory memory;
    bool mipmapped, gather;
};

struct Type {
    Kind kind;
    int bits;
    bool read_normalized;
};

// The lengths of these two lists have no common factor, so every pair comes up.
constexpr Resource RESOURCES[] = {
    {Geometry::d1, Memory::linear, false, false},
    {Geometry::d2, Memory::pitch, false, false},
    {Geometry::d1, Memory::array, false, false},
    {Geometry::d2, Memory::array, false, false},
    {Geometry::d3, Memory::array, false, false},
    {Geometry::layered1, Memory::array, false, false},
    {Geometry::layered2, Memory::array, false, false},
    {Geometry::cube, Memory::array, false, false},
    {Geometry::layered_cube, Memory::array, false, false},
    {Geometry::d2, Memory::array, false, true},
    {Geometry::d2, Memory::pitch, false, true},
    {Geometry::d1, Memory::array, true, false},
    {Geometry::d2, Memory::array, true, false},
    {Geometry::d3, Memory::array, true, false},
    {Geometry::layered1, Memory::array, true, false},
    {Geometry::layered2, Memory::array, true, false},
    {Geometry::cube, Memory::array, true, false},
    {Geometry::layered_cube, Memory::array, true, false},
    {Geometry::d3, Memory::array, false, false},
};

constexpr Type TYPES[] = {
    {Kind::floating, 32, false},         {Kind::floating, 16, false},
    {Kind::unsigned_integer, 8, false},  {Kind::unsigned_integer, 8, true},
    {Kind::signed_integer, 8, false},    {Kind::signed_integer, 8, true},
    {Kind::unsigned_integer, 16, false}, {Kind::unsigned_integer, 16, true},
    {Kind::signed_integer, 16, false},   {Kind::signed_integer, 16, true},
    {Kind::unsigned_integer, 32, false}, {Kind::signed_integer, 32, false},
    {Kind::floating, 32, false},         {Kind::floating, 32, true},
    {Kind::floating, 16, true},
};

// Float textures past 2 and 4 GiB: a pitched one, a 2D and a 3D array, and a mipmapped one.
constexpr struct {
    u32 number, width, height, depth;
} GIANTS[] = {
    {1, 60001, 20011, 1}, {3, 30011, 20011, 1}, {4, 1201, 1103, 907}, {12, 32749, 32719, 1}};

constexpr float SPECIALS[] = {NAN,      -NAN,    INFINITY, -INFINITY, 3e38f,   -3e38f,  0x1p31f,
                              -0x1p31f, 0x1p32f, 1e6f,     -1e6f,     0.0f,    -0.0f,   1e-40f,
                              -1e-40f,  1e-30f,  -1e-30f,  -1e-8f,    1000.3f, -777.7f, 70000.25f};

bool is_cube(const Case &c)
{
    return c.form.geometry == Geometry::cube || c.form.geometry == Geometry::layered_cube;
}

u32 shrink(u32 size, u32 level)
{
    return std::max(size >> level, 1U);
}

void choose_modes(tc::Format &format, Random &random)
{
    const bool floats = format.kind == Kind::floating || format.read_normalized;
    format.normalized = !random.one_in(format.mipmapped ? 6 : 3);
    format.linear = floats && random.one_in(2);
    format.mip_linear = floats && random.one_in(2);
    const bool same_modes = random.one_in(3);
    for (int i = 0; i < 3; i++)
        format.address[i] =
            i > 0 && same_modes ? format.address[0] : static_cast<tc::Address>(random.below(4));
    for (u32 &bits : format.border) {
        const float colour = random.one_in(5) ? random.pick(SPECIALS)
                                              : static_cast<float>(random.between(-1.2, 1.2));
        std::memcpy(&bits, &colour, sizeof bits);
    }
}

void choose_sizes(Case &c, Random &random)
{
    constexpr u32 SMALL[] = {1, 2, 3, 4, 5, 7, 8, 11, 13, 16, 23, 37, 64, 101};
    const Geometry geometry = c.form.geometry;
    const bool flat = geometry == Geometry::d1 || geometry == Geometry::layered1;
    const u32 rank = flat ? 1 : (geometry == Geometry::d3 ? 3 : 2);
    u32 size[3] = {1, 1, 1};
    for (u32 i = 0; i < rank; i++)
        size[i] = random.pick(SMALL);
    // One long axis, where the hardware's fixed-point coordinates show.
    if (random.one_in(4)) {
        const u32 axis = is_cube(c) ? 0 : random.below(rank);
        u32 limit = is_cube(c) ? 1024 : 16384;
        if (!c.format.mipmapped && c.form.gather < 0 && geometry <= Geometry::d2)
            limit = axis == 0 ? 131072 : 65000;
        limit >>= random.one_in(2) ? 0 : random.below(6);
        size[axis] = random.one_in(6) ? limit : limit - random.below(limit / 2);
    }
    const bool layered = geometry == Geometry::layered1 || geometry == Geometry::layered2 ||
                         geometry == Geometry::layered_cube;
    c.texture.width = size[0];
    c.texture.height = is_cube(c) ? size[0] : size[1];
    c.texture.depth = size[2];
    c.texture.layers = layered ? 1 + random.below(4) : 1;
}

void enlarge_if_giant(Case &c)
{
    for (const auto &giant : GIANTS) {
        if (giant.number != c.number)
            continue;
        c.format.kind = Kind::floating;
        c.format.bits = 32;
        c.format.channels = 1;
        c.texture.width = giant.width;
        c.texture.height = giant.height;
        c.texture.depth = giant.depth;
        c.content = Content::noise;
    }
}

float step_ulps(float x, int steps)
{
    for (; steps != 0; steps += steps > 0 ? -1 : 1)
        x = std::nextafter(x, steps > 0 ? INFINITY : -INFINITY);
    return x;
}

float make_coordinate(Random &random, u32 size, bool normalized)
{
    // Texel edges, centres, and where a filter weight rounds up to 1.
    constexpr double BOUNDARIES[] = {0.0, 0.0, 0.5, 0.5 - 0x1p-9};
    const double n = size;
    const u32 kind = random.below(16);
    if (kind == 0)
        return random.pick(SPECIALS);
    double texels = random.between(0, n);
    if (kind < 3)
        texels = random.between(-3 * n, 4 * n);
    else if (kind < 5)
        texels = random.between(-1.5, 1.5) + n * (kind - 3);
    const bool on_boundary = random.one_in(2);
    if (on_boundary)
        texels = std::floor(texels) + random.pick(BOUNDARIES);
    const auto x = static_cast<float>(normalized ? texels / n : texels);
    const int spread = random.one_in(2) ? 1 : 12;
    const auto steps = static_cast<int>(random.below(static_cast<u32>(2 * spread + 1))) - spread;
    return on_boundary ? step_ulps(x, steps) : x;
}

void make_direction(Random &random, u32 size, Query &query)
{
    float v[3] = {};
    const u32 major = random.below(3);
    const float length = random.one_in(2) ? 1.0f : static_cast<float>(random.between(0.01, 50));
    for (u32 i = 0; i < 3; i++) {
        const double across = 2.0 * make_coordinate(random, size, true) - 1;
        const double along = random.one_in(2) ? 1 : -1;
        v[i] = static_cast<float>((i == major || random.one_in(12) ? along : across) * length);
    }
    if (random.one_in(24))
        for (float &component : v)
            component = random.pick(SPECIALS);
    query.x = v[0];
    query.y = v[1];
    query.z = v[2];
}

float make_level(Random &random, u32 levels)
{
    if (random.one_in(12))
        return random.pick(SPECIALS);
    const double level = random.between(-0.5, levels);
    if (!random.one_in(4))
        return static_cast<float>(level);
    return step_ulps(static_cast<float>(std::round(2 * level) / 2),
                     static_cast<int>(random.below(3)) - 1);
}

} // namespace

Case make_case(u32 number)
{
    Random random(number);
    const Resource resource = RESOURCES[number % std::size(RESOURCES)];
    const Type type = TYPES[number % std::size(TYPES)];
    const auto round = static_cast<u32>(number / (std::size(RESOURCES) * std::size(TYPES)));
    Case c = {};
    c.number = number;
    c.content = random.one_in(2) ? Content::noise : static_cast<Content>(1 + random.below(3));
    c.form.geometry = resource.geometry;
    c.form.integer_coordinates = resource.memory == Memory::linear;
    c.form.gather = resource.gather ? static_cast<int>(random.below(4)) : -1;
    // Now and then a plain fetch of a mipmapped texture, or a level for one that has none.
    if (resource.mipmapped != random.one_in(8) && !resource.gather && !c.form.integer_coordinates)
        c.form.level_mode = tc::LevelMode::explicit_level;
    c.format.kind = type.kind;
    c.format.bits = type.bits;
    c.format.read_normalized = type.read_normalized;
    c.format.channels = 1 << (round + number % std::size(RESOURCES)) % 3;
    c.format.memory = resource.memory;
    c.format.mipmapped = resource.mipmapped;
    if (c.form.gather >= c.format.channels && !random.one_in(8))
        c.form.gather %= c.format.channels;
    choose_modes(c.format, random);
    choose_sizes(c, random);
    enlarge_if_giant(c);

    tc::Texture &t = c.texture;
    const auto most_levels =
        static_cast<u32>(std::ilogb(std::max({t.width, t.height, t.depth}))) + 1;
    t.levels =
        resource.mipmapped ? most_levels - (random.one_in(3) ? random.below(most_levels) : 0) : 1;
    t.pitch = resource.memory == Memory::pitch ? (t.width / 32 + 1) * 32 : t.width;
    const auto bytes = static_cast<u32>(c.format.bits / 8 * c.format.channels);
    c.format.wide = level_starts(c).back() * bytes >= 1ULL << 31;
    return c;
}

Query make_query(const Case &c, u32 number)
{
    constexpr int FAR_INDICES[] = {-1, -2147483647 - 1, 2147483647, 1 << 28, 1 << 30, 65536};
    Random random((static_cast<u64>(c.number) + 1) << 32 | number);
    const tc::Texture &t = c.texture;
    Query query = {};
    query.level = make_level(random, t.levels);
    query.index = random.one_in(8) ? random.pick(FAR_INDICES)
                                   : static_cast<int>(random.below(t.width + 2)) - 1;
    query.layer =
        random.one_in(8) ? static_cast<u32>(random.pick(FAR_INDICES)) : random.below(t.layers + 1);
    // Aim at the boundaries of the level that will be read.
    const bool has_level = c.form.level_mode == tc::LevelMode::explicit_level;
    const float nearest = std::fmin(std::fmax(query.level + 0.5f, 0.0f), float(t.levels - 1));
    const u32 level = has_level ? static_cast<u32>(nearest) : 0;
    if (is_cube(c)) {
        make_direction(random, shrink(t.width, level), query);
        return query;
    }
    const bool normalized = c.format.normalized || c.format.mipmapped;
    query.x = make_coordinate(random, shrink(t.width, level), normalized);
    query.y = make_coordinate(random, shrink(t.height, level), normalized);
    query.z = make_coordinate(random, shrink(t.depth, level), normalized);
    return query;
}

u32 slices(const Case &c, u32 level)
{
    return shrink(c.texture.depth, level) * c.texture.layers * (is_cube(c) ? 6 : 1);
}

std::vector<u64> level_starts(const Case &c)
{
    std::vector<u64> starts = {0};
    for (u32 level = 0; level < c.texture.levels; level++) {
        const u64 rows = static_cast<u64>(shrink(c.texture.height, level)) * slices(c, level);
        starts.push_back(starts.back() + rows * shrink(c.texture.pitch, level));
    }
    return starts;
}

int recorded_words(const Case &c, u32 query)
{
    return c.form.gather >= 0 || query < 4 ? 4 : c.format.channels;
}

} // namespace matrix
