// Prints the recorded cases that a change can be made for, as Lua, for write.lua.
#include "matrix.hpp"

#include <cstdio>

int main()
{
    constexpr unsigned RECORDED_CASES = 1710, MOST_TEXELS = 40000;
    std::printf("return {\n");
    for (unsigned number = 0; number < RECORDED_CASES; number++) {
        const matrix::Case c = matrix::make_case(number);
        const tc::Format &f = c.format;
        const tc::Texture &t = c.texture;
        // Texels that are not finite would leave every fetch to the hardware.
        const bool is_tame = f.kind != tc::Kind::floating || c.content == matrix::Content::noise;
        if (c.form.geometry >= tc::Geometry::cube || c.form.gather >= 0 || f.mipmapped ||
            !is_tame || c.form.level_mode != tc::LevelMode::base ||
            matrix::level_starts(c).back() > MOST_TEXELS)
            continue;
        std::printf(
            "{ number = %u, geometry = %d, kind = %d, bits = %d, channels = %d, memory = %d, "
            "scaled = %d, normalized = %d, filters = %d, address = { %d, %d, %d }, "
            "border = { %u, %u, %u, %u }, size = { %u, %u, %u }, layers = %u },\n",
            number, int(c.form.geometry), int(f.kind), f.bits, f.channels, int(f.memory),
            int(f.read_normalized), int(f.normalized), int(f.linear), int(f.address[0]),
            int(f.address[1]), int(f.address[2]), f.border[0], f.border[1], f.border[2],
            f.border[3], t.width, t.height, t.depth, t.layers);
    }
    std::printf("}\n");
}
