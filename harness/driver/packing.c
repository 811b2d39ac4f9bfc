/* The layouts are those of the Khronos Data Format Specification: S3TC, RGTC and BPTC. In each
 * block here both endpoints are equal and every index is zero, so nothing is interpolated. */
#include "driver/packing.h"

#include "data/scalar.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { LARGEST_HALF = 65504, HALF_MAGNITUDE = 0x7fff };

const struct packing_kind PACKINGS[] = {
    [PACKING_NONE] = {.side = 1},
    [PACKING_BC1] = {4, 4, .full_scale = {255, 255, 255, 255}},
    [PACKING_BC2] = {4, 4, .full_scale = {255, 255, 255, 255}},
    [PACKING_BC3] = {4, 4, .full_scale = {255, 255, 255, 255}},
    [PACKING_BC4] = {4, 1, .full_scale = {255}},
    [PACKING_BC4_SIGNED] = {4, 1, .is_signed = true, .full_scale = {127}},
    [PACKING_BC5] = {4, 2, .full_scale = {255, 255}},
    [PACKING_BC5_SIGNED] = {4, 2, .is_signed = true, .full_scale = {127, 127}},
    [PACKING_BC6] = {4, 3, .holds_floats = true, .full_scale = {1, 1, 1}},
    [PACKING_BC6_SIGNED] = {4, 3, .is_signed = true, .holds_floats = true, .full_scale = {1, 1, 1}},
    [PACKING_BC7] = {4, 4, .full_scale = {255, 255, 255, 255}},
    [PACKING_RGB10A2] = {1, 4, .full_scale = {1023, 1023, 1023, 3}},
};

/* A block as it is written, from its lowest bit up. */
struct bits {
    unsigned char bytes[16];
    int count;
};

static void put(struct bits *out, int value, int width)
{
    for (int i = 0; i < width; i++, out->count++)
        out->bytes[out->count / 8] |= (unsigned char)(((unsigned)value >> i & 1) << out->count % 8);
}

static void put_indices(struct bits *out, int index, int width)
{
    for (int texel = 0; texel < 16; texel++)
        put(out, index, width);
}

/* Gives a channel's code of fewer than 8 bits, and rounds the value to what that stands for. */
static int narrow(double *value, int width)
{
    int code = (int)round(*value * ((1 << width) - 1) / 255);
    *value = code << (8 - width) | code >> (2 * width - 8);
    return code;
}

/* In BC1, equal endpoints make index 3 transparent black. */
static void put_colour(struct bits *out, double *colour, bool is_transparent)
{
    int code = narrow(&colour[0], 5) << 11 | narrow(&colour[1], 6) << 5 | narrow(&colour[2], 5);
    put(out, code, 16);
    put(out, code, 16);
    put_indices(out, is_transparent ? 3 : 0, 2);
}

static void put_bc1(struct bits *out, double *colour)
{
    bool is_transparent = colour[3] < 128;
    if (is_transparent)
        colour[0] = colour[1] = colour[2] = 0;
    colour[3] = is_transparent ? 0 : 255;
    put_colour(out, colour, is_transparent);
}

static void put_channel(struct bits *out, double value)
{
    put(out, (int)value, 8);
    put(out, (int)value, 8);
    put_indices(out, 0, 3);
}

/* Mode 14: an endpoint of 16 bits, which holds any half, and a difference from it of 4. */
static void put_bc6(struct bits *out, double *colour, bool is_signed)
{
    int codes[3];
    put(out, 0x0f, 5);
    for (int i = 0; i < 3; i++) {
        uint16_t half = scalar_half_bits(colour[i]);
        /* Decoding scales by 31/64, or by 31/32, and rounds down. */
        int magnitude = ((half & HALF_MAGNITUDE) * (is_signed ? 32 : 64) + 30) / 31;
        codes[i] = colour[i] < 0 ? -magnitude : magnitude;
        colour[i] = scalar_half_value(half);
        put(out, codes[i], 10);
    }
    for (int i = 0; i < 3; i++) {
        put(out, 0, 4);
        for (int bit = 15; bit >= 10; bit--)
            put(out, (int)((unsigned)codes[i] >> bit & 1), 1);
    }
    out->count = 128;
}

/* Mode 5: colours of 7 bits, and alpha of 8, so that opaque stays opaque. */
static void put_bc7(struct bits *out, double *colour)
{
    put(out, 1 << 5, 8);
    for (int i = 0; i < 4; i++) {
        int width = i < 3 ? 7 : 8, code = narrow(&colour[i], width);
        put(out, code, width);
        put(out, code, width);
    }
    out->count = 128;
}

static void put_block(struct bits *out, enum packing packing, double *values)
{
    const struct packing_kind *kind = &PACKINGS[packing];
    switch (packing) {
    case PACKING_BC1:
        put_bc1(out, values);
        break;
    case PACKING_BC2:
        put_indices(out, narrow(&values[3], 4), 4);
        put_colour(out, values, false);
        break;
    case PACKING_BC3:
        put_channel(out, values[3]);
        put_colour(out, values, false);
        break;
    case PACKING_BC6:
    case PACKING_BC6_SIGNED:
        put_bc6(out, values, kind->is_signed);
        break;
    case PACKING_BC7:
        put_bc7(out, values);
        break;
    case PACKING_RGB10A2:
        for (int i = 0; i < 4; i++)
            put(out, (int)values[i], i < 3 ? 10 : 2);
        break;
    default:
        for (int i = 0; i < kind->channels; i++)
            put_channel(out, values[i]);
    }
}

bool packing_encode(enum packing packing, const double *values, char *block, double *held)
{
    const struct packing_kind *kind = &PACKINGS[packing];
    bool fits = true;
    for (int i = 0; i < kind->channels; i++) {
        double most = kind->holds_floats ? LARGEST_HALF : kind->full_scale[i];
        double value = kind->holds_floats ? values[i] : round(values[i]);
        held[i] = fmin(fmax(value, kind->is_signed ? -most : 0), most);
        fits &= held[i] == value;
    }
    struct bits out = {0};
    put_block(&out, packing, held);
    memcpy(block, out.bytes, (size_t)out.count / 8);
    return fits;
}
