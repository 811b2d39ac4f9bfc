/* Blocks of one colour, and the sizes of compressed textures. */
#include "driver/format.h"

#include "unit.h"

#include <math.h>
#include <stdio.h>

static void assert_encodes(enum packing packing, const double *values, bool fits, const char *hex,
                           const double *expected)
{
    char block[LARGEST_TEXEL] = {0}, found[2 * LARGEST_TEXEL + 1] = "";
    double held[4] = {0};
    assert_int_equal(packing_encode(packing, values, block, held), fits);
    for (size_t i = 0; i < strlen(hex) / 2; i++)
        (void)snprintf(found + 2 * i, 3, "%02x", (unsigned char)block[i]);
    assert_string_equal(found, hex);
    for (int i = 0; i < 4; i++)
        assert_near(held[i], expected[i]);
}

/* An independent decoder, bcdec, was used to check the layouts of the unsigned kinds and of BC6H.
 */
static void blocks_hold_their_colour(void **state)
{
    (void)state;
    static const struct {
        enum packing packing;
        double values[4];
        const char *hex;
    } BLOCKS[] = {
        {PACKING_BC1, {33, 130, 247, 255}, "1e241e2400000000"},
        {PACKING_BC2, {33, 130, 247, 51}, "33333333333333331e241e2400000000"},
        {PACKING_BC3, {33, 130, 247, 77}, "4d4d0000000000001e241e2400000000"},
        {PACKING_BC4, {77}, "4d4d000000000000"},
        {PACKING_BC4_SIGNED, {-77}, "b3b3000000000000"},
        {PACKING_BC5, {77, 200}, "4d4d000000000000c8c8000000000000"},
        {PACKING_BC5_SIGNED, {-77, 100}, "b3b30000000000006464000000000000"},
        {PACKING_BC6, {0.375, 12.5, 3000}, "8fefa51a051b32d80000000000000000"},
        {PACKING_BC6_SIGNED, {-0.375, 12.5, -3000}, "4f085372850964480000000000000000"},
        {PACKING_BC7, {32, 131, 247, 77}, "20104830b8df37350100000000000000"},
        {PACKING_RGB10A2, {1, 500, 1023, 0}, "01d0f73f"},
    };
    for (size_t i = 0; i < COUNT_OF(BLOCKS); i++)
        assert_encodes(BLOCKS[i].packing, BLOCKS[i].values, true, BLOCKS[i].hex, BLOCKS[i].values);
}

static void other_values_are_rounded_or_limited(void **state)
{
    (void)state;
    assert_encodes(PACKING_BC1, (double[]){9, 9, 9, 20}, true, "00000000ffffffff", (double[4]){0});
    assert_encodes(PACKING_BC4, (double[4]){256}, false, "ffff000000000000", (double[4]){255});
    assert_encodes(PACKING_BC4_SIGNED, (double[4]){-128}, false, "8181000000000000",
                   (double[4]){-127});
    assert_encodes(PACKING_BC6, (double[4]){-1, NAN}, false, "0f000000000000000000000000000000",
                   (double[4]){0});
}

static void levels_take_whole_blocks(void **state)
{
    (void)state;
    const struct texture_format volume = {.bits = 32,
                                          .channels = 4,
                                          .packing = PACKING_BC7,
                                          .dimensions = 3,
                                          .size = {18, 8, 5},
                                          .levels = 5};
    assert_int_equal(format_row_texels(&volume), 5);
    assert_int_equal(format_level_start(&volume, 1), 5 * 2 * 5);
    assert_int_equal(format_bytes(&volume), 16 * (50 + 3 * 1 * 2 + 1 + 1 + 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_hold_their_colour),
        cmocka_unit_test(other_values_are_rounded_or_limited),
        cmocka_unit_test(levels_take_whole_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
