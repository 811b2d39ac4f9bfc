#include "properties.hpp"

#include "trial.hpp"

#include "sampler/texel.cuh"

#include <cstdio>
#include <memory>

namespace
{

// None may be wrong, and this share of the fetches must have had a copy.
bool passes(const Tally &tally, double least_ready, double most_ready)
{
    const double ready = double(tally.ready) / tally.fetches;
    const bool passed = tally.wrong == 0 && ready >= least_ready && ready <= most_ready;
    if (!passed)
        std::printf("# of %d fetches, %d are wrong and %d had a copy\n", tally.fetches, tally.wrong,
                    tally.ready);
    return passed && cudaGetLastError() == cudaSuccess;
}

bool is_float_volume(const matrix::Case &c)
{
    return c.form.geometry == tc::Geometry::d3 && c.format.kind == tc::Kind::floating &&
           c.format.linear;
}

const Subject &layers()
{
    return find_subject("layers", is_float_volume);
}

bool reads_its_copy_of_the_measured_texture()
{
    bool holds = subjects().size() > 150;
    for (const Subject &subject : subjects()) {
        Tally tally;
        try_out(subject, Texture(case_of(subject), !subject.is_recorded || subject.loss > 0),
                tally);
        holds &= passes(tally, 1, 1);
    }
    return holds;
}

bool is_right_at_other_sizes()
{
    constexpr tc::u32 SIZES[] = {1, 2, 3, 5, 8, 17, 33};
    Tally tally;
    tc::u64 seed = 0;
    const auto size = [&] { return SIZES[matrix::scramble(++seed) % std::size(SIZES)]; };
    for (const Subject &subject : subjects()) {
        for (const tc::u32 width : {size(), 300U}) {
            matrix::Case c = case_of(subject);
            c.number += 5000 + width;
            const tc::u32 height = size(), depth = size();
            resize(c, width, width > 100 ? 2 : height, width > 100 ? 3 : depth);
            try_out(subject, Texture(c, width > 100), tally);
        }
    }
    return passes(tally, 0.6, 1);
}

bool is_right_with_infinite_and_huge_texels()
{
    Tally tally;
    for (const Subject &subject : subjects()) {
        for (const auto content : {matrix::Content::with_specials, matrix::Content::wide_range}) {
            matrix::Case c = case_of(subject);
            c.content = content;
            resize(c, 7, c.texture.height > 1 ? 5 : 1, 3);
            try_out(subject, Texture(c), tally);
        }
    }
    return passes(tally, 0.3, 0.9);
}

bool leaves_a_marker_of_1e30_to_the_hardware()
{
    const Subject &subject = find_subject("plain loads", [](const matrix::Case &c) {
        return c.format.kind == tc::Kind::floating && c.format.bits == 32 && c.format.linear &&
               c.format.memory == tc::Memory::array;
    });
    Texture texture(case_of(subject));
    const float marker = 1e30f;
    memcpy(&texture.texels[texture.texels.size() - sizeof marker], &marker, sizeof marker);
    texture.upload();
    Tally tally;
    try_out(subject, texture, tally);
    return passes(tally, 0, 0);
}

// Each changes the texture so that no header for the first can suit it, or gives false.
using Mutation = bool (*)(matrix::Case &);
constexpr Mutation MUTATIONS[] = {
    [](matrix::Case &c) { return c.format.linear ^= true, TC_RETURNS_FLOATS(c.format); },
    [](matrix::Case &c) { return c.format.normalized ^= true, true; },
    [](matrix::Case &c) {
        const bool has_border = c.format.address[0] == tc::Address::border;
        return c.format.address[0] = has_border ? tc::Address::clamp : tc::Address::border, true;
    },
    [](matrix::Case &c) { return c.format.channels = c.format.channels == 1 ? 4 : 1, true; },
    [](matrix::Case &c) {
        return c.format.bits = c.format.bits == 16 ? 32 : 16,
               !TC_IS_SCALED(c.format) && !c.format.read_normalized;
    },
    [](matrix::Case &c) {
        const float old = tc::as_float(c.format.border[0]);
        c.format.border[0] = tc::as_bits(old > 0.5f ? 0.1f : 0.9f);
        return c.format.address[0] == tc::Address::border && TC_RETURNS_FLOATS(c.format);
    },
};

bool leaves_other_formats_and_modes_to_the_hardware()
{
    Tally tally;
    for (const Subject &subject : subjects()) {
        for (const Mutation mutate : MUTATIONS) {
            matrix::Case c = case_of(subject);
            resize(c, 4, c.texture.height > 1 ? 3 : 1, 2);
            if (c.format.memory != tc::Memory::linear && mutate(c))
                try_out(subject, Texture(c), tally);
        }
    }
    return passes(tally, 0, 0);
}

bool leaves_a_resource_view_to_the_hardware()
{
    const Subject &subject = find_subject("plain loads", [](const matrix::Case &c) {
        return c.format.memory == tc::Memory::array && c.form.geometry == tc::Geometry::d1;
    });
    Texture texture(case_of(subject));
    cudaResourceViewDesc view = {};
    const tc::Format &format = texture.c.format;
    const int scalar = format.kind == tc::Kind::floating ? 5 + format.bits / 16
                                                         : format.bits / 16 * 2 + int(format.kind);
    view.format = decltype(view.format)(1 + 3 * scalar + format.channels / 2); // the array's own
    view.width = texture.c.texture.width;
    cudaDestroyTextureObject(texture.handle);
    if (cudaCreateTextureObject(&texture.handle, &texture.resource, &texture.modes, &view) !=
        cudaSuccess)
        return false;
    Tally tally;
    try_out(subject, texture, tally);
    return passes(tally, 0, 0);
}

bool goes_on_working_past_the_limits_of_its_copy()
{
    Tally tally;
    matrix::Case c = case_of(layers());
    resize(c, 3, 2, 2400);
    try_out(layers(), Texture(c), tally);
    const Subject &pitched =
        find_subject("pitched memory", [](const matrix::Case &) { return true; });
    c = case_of(pitched);
    resize(c, 1, 65536, 1);
    try_out(pitched, Texture(c), tally);
    return passes(tally, 0, 0);
}

// A filter would mix in 1/256 of a neighbour, where a texture is this wide.
bool copies_a_wide_normalised_texture_exactly()
{
    const Subject &subject = find_subject("pitched memory", [](const matrix::Case &c) {
        return c.format.normalized && c.format.linear;
    });
    matrix::Case c = case_of(subject);
    resize(c, 30011, 1, 1);
    const Texture texture(c);
    const auto queries = queries_for(subject, c, 256);
    bool holds = subject.update(texture.handle, nullptr) == cudaSuccess;
    for (const Answer &answer : probe(subject, texture.handle, queries))
        holds &=
            answer.is_ready != 0 && memcmp(&answer.ours, &answer.hardware, sizeof answer.ours) == 0;
    return subject.destroy(texture.handle) == cudaSuccess && holds;
}

void probe_and_judge(const Subject &subject, const Texture &texture, Tally &tally)
{
    const auto queries = queries_for(subject, texture.c, 64);
    judge(subject, texture, queries, probe(subject, texture.handle, queries), tally);
}

bool is_right_before_update_and_after_destroy()
{
    const Texture texture(case_of(layers()));
    Tally tally, while_ready;
    probe_and_judge(layers(), texture, tally);
    try_out(layers(), texture, while_ready);
    probe_and_judge(layers(), texture, tally);
    return passes(tally, 0, 0);
}

// Zeros and ones come first, as in an iterative reconstruction.
bool follows_the_texels_from_update_to_update()
{
    Tally tally;
    for (const Subject &subject : subjects()) {
        matrix::Case c = case_of(subject);
        resize(c, 6, c.texture.height > 1 ? 3 : 1, c.texture.depth * c.texture.layers > 1 ? 2 : 1);
        Texture texture(c, true);
        const auto later = texture.texels;
        texture.texels.assign(later.size(), 0);
        for (int round = 0; round < 2; round++, texture.texels = later) {
            texture.upload();
            subject.update(texture.handle, nullptr);
            probe_and_judge(subject, texture, tally);
        }
        subject.destroy(texture.handle);
    }
    return passes(tally, 0.9, 1);
}

bool needs_no_destroy_before_a_handle_is_used_again()
{
    Tally tally;
    cudaTextureObject_t first = 0;
    for (const tc::u32 size : {5U, 5U, 9U}) {
        matrix::Case c = case_of(layers());
        resize(c, size, size, size);
        c.number += size + tc::u32(tally.fetches);
        const Texture texture(c);
        first = first != 0 ? first : texture.handle;
        layers().update(texture.handle, nullptr);
        probe_and_judge(layers(), texture, tally);
        if (texture.handle != first)
            layers().destroy(texture.handle);
    }
    layers().destroy(first);
    return passes(tally, 1, 1);
}

bool serves_many_textures_and_is_right_for_the_rest()
{
    std::vector<std::unique_ptr<Texture>> textures;
    for (unsigned count = 0; count < 100; count++) {
        matrix::Case c = case_of(layers());
        resize(c, 3, 3, 3);
        c.number += count;
        textures.push_back(std::make_unique<Texture>(c));
        layers().update(textures.back()->handle, nullptr);
    }
    Tally tally;
    for (const auto &texture : textures)
        probe_and_judge(layers(), *texture, tally);
    for (const auto &texture : textures)
        layers().destroy(texture->handle);
    return passes(tally, 0.4, 0.61);
}

bool reports_only_its_own_errors()
{
    const Texture texture(case_of(layers()));
    void *memory = nullptr;
    const cudaError_t older = cudaMalloc(&memory, size_t(1) << 60);
    const bool succeeds = layers().update(texture.handle, nullptr) == cudaSuccess;
    const bool keeps_the_older = older != cudaSuccess && cudaGetLastError() == older;
    Tally tally;
    probe_and_judge(layers(), texture, tally);
    layers().destroy(texture.handle);
    return succeeds && keeps_the_older && layers().update(0, nullptr) != cudaSuccess &&
           passes(tally, 1, 1);
}

} // namespace

std::vector<Property> properties()
{
#define PROPERTY(name)                                                                             \
    Property                                                                                       \
    {                                                                                              \
#name, name                                                                                \
    }
    return {PROPERTY(reads_its_copy_of_the_measured_texture),
            PROPERTY(is_right_at_other_sizes),
            PROPERTY(is_right_with_infinite_and_huge_texels),
            PROPERTY(leaves_a_marker_of_1e30_to_the_hardware),
            PROPERTY(leaves_other_formats_and_modes_to_the_hardware),
            PROPERTY(leaves_a_resource_view_to_the_hardware),
            PROPERTY(goes_on_working_past_the_limits_of_its_copy),
            PROPERTY(copies_a_wide_normalised_texture_exactly),
            PROPERTY(is_right_before_update_and_after_destroy),
            PROPERTY(follows_the_texels_from_update_to_update),
            PROPERTY(needs_no_destroy_before_a_handle_is_used_again),
            PROPERTY(serves_many_textures_and_is_right_for_the_rest),
            PROPERTY(reports_only_its_own_errors)};
}
