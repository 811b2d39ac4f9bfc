// The sampler and its precision check, compiled for the host, against values recorded from a GPU.
#include "host.hpp"

#include "precision.cuh"
#include "sampler/sampler.cuh"

#include <csetjmp>
#include <cstdarg>
#include <cstdint>
#include <utility>

extern "C" {
#include <cmocka.h>
}

namespace
{

using tc::Address;
using tc::Fetch;
using tc::u32;
using tc::Value;

struct Tally {
    int fetches = 0, mismatches = 0, inexact = 0, stray_loads = 0;
    int cases = 0, failed_cases = 0;
};

bool any_fetch(const Fetch & /*f*/)
{
    return true;
}

// Holds a sampler to every recorded fetch of the cases that `chosen` accepts.
template <class Chosen, class Sampler> Tally judge(Chosen chosen, Sampler sampler)
{
    static const auto recording = host::read_recording("tests/sampler/hardware.bin");
    assert_true(recording.size() > 1000);
    Tally tally;
    for (u32 number = 0; number < recording.size(); number++) {
        const matrix::Case c = matrix::make_case(number);
        host::Texture texture(c);
        if (!chosen(texture.fetch({})))
            continue;
        const int before = tally.mismatches;
        for (u32 i = 0; i < recording[number].size(); i++) {
            const Fetch f = texture.fetch(matrix::make_query(c, i));
            const Value hardware = recording[number][i];
            const Value software = sampler(f);
            tally.fetches++;
            tally.mismatches += tc::disagreement(f, hardware, software, 0) <= 1 ? 0 : 1;
            tally.inexact += std::memcmp(&hardware, &software, sizeof hardware) != 0 ? 1 : 0;
        }
        tally.cases++;
        tally.failed_cases += tally.mismatches > before ? 1 : 0;
        tally.stray_loads += texture.stray_loads;
    }
    return tally;
}

Value gmem(const Fetch &f)
{
    return tc::sample(f);
}

void matches_every_recorded_fetch_within_bounds(void ** /*state*/)
{
    const Tally tally = judge(any_fetch, gmem);
    assert_int_equal(tally.mismatches, 0);
    assert_int_equal(tally.stray_loads, 0);
}

// A half's NaN loses its payload in conversion, and snorm8 through the filter has 16 bits.
void point_sampling_has_the_hardwares_bits(void ** /*state*/)
{
    const auto unfiltered = [](const Fetch &f) {
        const bool is_half = f.format.kind == tc::Kind::floating && f.format.bits == 16;
        return !f.format.linear && !is_half && !tc::passes_through_filter(f) &&
               !tc::boundaries_are_open(f);
    };
    const Tally tally = judge(unfiltered, gmem);
    assert_true(tally.cases > 500);
    assert_int_equal(tally.inexact, 0);
}

void a_loader_is_asked_only_for_texels_that_exist(void ** /*state*/)
{
    const auto one_level = [](const Fetch &f) { return !f.format.mipmapped; };
    const Tally tally = judge(one_level, [](const Fetch &f) {
        return tc::sample(f, [&](tc::Place p) {
            assert_true(p.x < f.texture.width && p.y < f.texture.height);
            return tc::source_texel(f.format, f.texture, p.x, p.y, p.z);
        });
    });
    assert_int_equal(tally.mismatches, 0);
    assert_int_equal(tally.stray_loads, 0);
}

// Cases with room for a wrong sampler to show, with and without a filter.
template <class Sampler> void assert_caught(Address mode, Sampler wrong)
{
    for (const bool linear : {false, true}) {
        const auto chosen = [&](const Fetch &f) {
            return f.format.linear == linear && f.format.address[0] == mode &&
                   f.format.normalized && f.texture.width > 2 && f.texture.height > 2 &&
                   !TC_IS_CUBE(f.form);
        };
        const Tally tally = judge(chosen, wrong);
        assert_true(tally.cases >= 10);
        assert_true(tally.failed_cases >= tally.cases * 3 / 4);
    }
}

void catches_a_shift_of_half_a_texel(void ** /*state*/)
{
    assert_caught(Address::clamp, [](Fetch f) {
        f.x += 0.5f / float(f.texture.width);
        return tc::sample(f);
    });
}

void catches_a_wrong_address_mode(void ** /*state*/)
{
    assert_caught(Address::wrap, [](Fetch f) {
        f.format.address[0] = Address::mirror;
        return tc::sample(f);
    });
}

void catches_swapped_axes(void ** /*state*/)
{
    assert_caught(Address::clamp, [](Fetch f) {
        std::swap(f.x, f.y);
        return tc::sample(f);
    });
}

// One row of a 2D array: float, clamp, unnormalised.
matrix::Case row(u32 width, bool linear)
{
    matrix::Case c = {};
    c.form = {tc::Geometry::d2, tc::LevelMode::base, false, -1, false, false};
    c.format.kind = tc::Kind::floating;
    c.format.bits = 32;
    c.format.channels = 1;
    c.format.linear = linear;
    c.format.address[0] = c.format.address[1] = Address::clamp;
    c.texture = {nullptr, nullptr, width, 1, 1, 1, 1, width, nullptr};
    return c;
}

constexpr float RAMP[] = {10, 20, 30, 40};

Fetch at(const host::Texture &texture, float x, int index = 0)
{
    return texture.fetch({x, 0.5f, 0, index, 0, 0});
}

bool reads(const Fetch &f, float expected)
{
    return tc::sample(f).bits[0] == tc::as_bits(expected);
}

bool matches(const Fetch &f, float hardware, float tolerance = 0)
{
    return tc::disagreement(f, {{tc::as_bits(hardware)}}, tc::sample(f), tolerance) <= 1;
}

void filters_between_texel_centres(void ** /*state*/)
{
    host::Texture texture(row(4, true), RAMP);
    assert_true(reads(at(texture, 0.5f), 10));
    assert_true(reads(at(texture, 1.0f), 15));
    assert_true(reads(at(texture, 1.5f), 20));
}

void allows_for_eight_bit_weights_and_no_more(void ** /*state*/)
{
    constexpr float TEXELS[] = {1, 2};
    matrix::Case c = row(2, true);
    c.form.geometry = tc::Geometry::d1;
    c.format.normalized = true;
    host::Texture texture(c, TEXELS);
    assert_true(reads(at(texture, 0.3f), 1.1f));
    assert_true(matches(at(texture, 0.3f), 1.1015625f));
    assert_false(matches(at(texture, 0.3f), 1.103f));
    assert_true(matches(at(texture, 0.3f), 1.103f, 0.001f));
}

void allows_for_a_result_rounded_to_16_bits(void ** /*state*/)
{
    constexpr unsigned short TEXELS[] = {11, 12};
    matrix::Case c = row(2, true);
    c.format.kind = tc::Kind::unsigned_integer;
    c.format.bits = 16;
    c.format.read_normalized = true;
    host::Texture texture(c, TEXELS);
    assert_true(matches(at(texture, 1.0f), 12.0f / 65535));
    assert_false(matches(at(texture, 1.0f), 13.0f / 65535));
}

void allows_for_a_result_rounded_to_a_half(void ** /*state*/)
{
    constexpr unsigned short TEXELS[] = {0x6400, 0x6401}; // 1024 and 1025
    matrix::Case c = row(2, true);
    c.format.bits = 16;
    host::Texture texture(c, TEXELS);
    assert_true(matches(at(texture, 1.0f), 1025));
    assert_false(matches(at(texture, 1.0f), 1026));
}

void a_nan_matches_only_a_nan(void ** /*state*/)
{
    constexpr float TEXELS[] = {NAN, 1};
    host::Texture texture(row(2, false), TEXELS);
    assert_true(matches(at(texture, 0.5f), -NAN));
    assert_false(matches(at(texture, 0.5f), 1));
    assert_false(matches(at(texture, 1.5f), NAN));
}

void wrap_clamps_without_normalised_coordinates(void ** /*state*/)
{
    matrix::Case c = row(4, false);
    c.format.address[0] = Address::wrap;
    host::Texture texture(c, RAMP);
    assert_true(reads(at(texture, 5.5f), 40));
    assert_false(matches(at(texture, 5.5f), std::nextafter(40.0f, 41.0f)));
}

void linear_memory_reads_zero_outside_without_a_load(void ** /*state*/)
{
    matrix::Case c = row(4, false);
    c.form.geometry = tc::Geometry::d1;
    c.form.integer_coordinates = true;
    c.format.memory = tc::Memory::linear;
    host::Texture texture(c, RAMP);
    assert_true(reads(at(texture, 0, -1), 0));
    assert_true(reads(at(texture, 0, 3), 40));
    assert_true(reads(at(texture, 0, 4), 0));
    assert_int_equal(texture.texel_loads, 1);
    assert_int_equal(texture.stray_loads, 0);
}

void normalises_every_code_like_a_division(void ** /*state*/)
{
    tc::Format format = {};
    for (const tc::Kind kind : {tc::Kind::unsigned_integer, tc::Kind::signed_integer}) {
        for (const int bits : {8, 16}) {
            format.kind = kind;
            format.bits = bits;
            const u32 scale = tc::full_scale(format);
            for (u32 code = 0; code <= scale; code++)
                assert_true(tc::scale_exactly(format, float(code)) == float(code) / float(scale));
        }
    }
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(matches_every_recorded_fetch_within_bounds),
        cmocka_unit_test(point_sampling_has_the_hardwares_bits),
        cmocka_unit_test(a_loader_is_asked_only_for_texels_that_exist),
        cmocka_unit_test(catches_a_shift_of_half_a_texel),
        cmocka_unit_test(catches_a_wrong_address_mode),
        cmocka_unit_test(catches_swapped_axes),
        cmocka_unit_test(filters_between_texel_centres),
        cmocka_unit_test(allows_for_eight_bit_weights_and_no_more),
        cmocka_unit_test(allows_for_a_result_rounded_to_16_bits),
        cmocka_unit_test(allows_for_a_result_rounded_to_a_half),
        cmocka_unit_test(a_nan_matches_only_a_nan),
        cmocka_unit_test(wrap_clamps_without_normalised_coordinates),
        cmocka_unit_test(linear_memory_reads_zero_outside_without_a_load),
        cmocka_unit_test(normalises_every_code_like_a_division),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
