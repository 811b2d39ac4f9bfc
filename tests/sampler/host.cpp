#include "host.hpp"

#include "sampler/memory.cuh"

#include <fstream>

namespace
{

// The texels are made on demand, so their address is never dereferenced.
constexpr tc::u64 DATA_ADDRESS = 1ULL << 60;

host::Texture *current = nullptr;

} // namespace

tc::Texel tc::load_bytes(u64 address, u32 bytes)
{
    Texel texel = {};
    current->load(address, bytes, texel.word);
    return texel;
}

namespace host
{

Texture::Texture(const matrix::Case &c, const void *bytes)
    : description(c), starts(matrix::level_starts(c)),
      given(static_cast<const unsigned char *>(bytes))
{
    description.texture.data = reinterpret_cast<const void *>(DATA_ADDRESS);
    description.texture.level_start = tables.level_start;
    current = this;
}

Texture::~Texture()
{
    current = nullptr;
}

tc::Fetch Texture::fetch(const matrix::Query &q) const
{
    return {description.form,
            description.format,
            description.texture,
            q.x,
            q.y,
            q.z,
            q.index,
            q.layer,
            q.level,
            {},
            0};
}

void Texture::load(tc::u64 address, tc::u32 count, void *out)
{
    const tc::Texture &t = description.texture;
    const tc::u64 in_starts = address - reinterpret_cast<tc::u64>(tables.level_start);
    if (count == 8 && in_starts % 8 == 0 && in_starts / 8 < t.levels) {
        std::memcpy(out, &starts[in_starts / 8], count);
        return;
    }
    const tc::u64 in_srgb = address - reinterpret_cast<tc::u64>(tables.srgb);
    if (count == 4 && in_srgb % 4 == 0 && in_srgb < sizeof tables.srgb) {
        std::memcpy(out, &tables.srgb[in_srgb / 4], count);
        return;
    }
    const tc::u64 offset = address - DATA_ADDRESS;
    const tc::u64 index = offset / count;
    if (count != tc::texel_bytes(description.format) || offset % count != 0 ||
        index >= starts.back() || index % t.pitch >= t.width) {
        stray_loads++;
        return;
    }
    texel_loads++;
    for (tc::u32 i = 0; i < count; i++)
        static_cast<unsigned char *>(out)[i] =
            given != nullptr ? given[offset + i] : matrix::byte_at(description, offset + i);
}

std::vector<std::vector<tc::Value>> read_recording(const char *path)
{
    std::ifstream file(path, std::ios::binary);
    matrix::Header header = {};
    file.read(reinterpret_cast<char *>(&header), sizeof header);
    std::vector<std::vector<tc::Value>> values;
    for (tc::u32 number = 0; number < header.cases && file; number++) {
        const matrix::Case c = matrix::make_case(number);
        values.emplace_back(header.queries);
        for (tc::u32 i = 0; i < header.queries; i++)
            file.read(reinterpret_cast<char *>(values.back()[i].bits),
                      4L * matrix::recorded_words(c, i));
    }
    if (!file)
        values.clear();
    return values;
}

} // namespace host
