#include "data/scalar.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold a 64-bit integer");

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_FRACTION_BITS = 10,
    HALF_BIAS = 15,
    DOUBLE_BIAS = 1023,
    DROPPED_BITS = 52 - HALF_FRACTION_BITS,
};

uint16_t scalar_half_bits(double value)
{
    unsigned sign = signbit(value) ? HALF_SIGN : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return HALF_NAN;
    if (magnitude >= 65520) /* halfway from the largest half to the next power of two */
        return (uint16_t)(sign | HALF_INFINITY);
    if (magnitude < 0x1p-14)
        return (uint16_t)(sign | (unsigned)nearbyint(magnitude * 0x1p24));
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    bits += (UINT64_C(1) << (DROPPED_BITS - 1)) - 1 + ((bits >> DROPPED_BITS) & 1);
    uint64_t rebias = (uint64_t)(DOUBLE_BIAS - HALF_BIAS) << HALF_FRACTION_BITS;
    return (uint16_t)(sign | ((bits >> DROPPED_BITS) - rebias));
}

double scalar_half_value(uint16_t bits)
{
    int exponent = (bits & HALF_INFINITY) >> HALF_FRACTION_BITS;
    int fraction = bits & ((1 << HALF_FRACTION_BITS) - 1);
    double magnitude = fraction * 0x1p-24;
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent > 0)
        magnitude = (magnitude + 0x1p-14) * (1 << (exponent - 1));
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

union stored {
    uint64_t bits;
    float single;
    double wide;
};

long double scalar_load(struct scalar_format format, const void *from)
{
    union stored stored = {0};
    memcpy(&stored, from, format.bytes);
    if (format.kind == SCALAR_UNSIGNED)
        return (long double)stored.bits;
    if (format.kind == SCALAR_SIGNED) {
        uint64_t sign = UINT64_C(1) << (8 * format.bytes - 1);
        return (long double)(int64_t)((stored.bits ^ sign) - sign);
    }
    if (format.bytes == sizeof(uint16_t))
        return scalar_half_value((uint16_t)stored.bits);
    return format.bytes == sizeof(float) ? stored.single : stored.wide;
}

static bool round_float(size_t bytes, long double value, union stored *stored)
{
    if (bytes == sizeof(uint16_t)) {
        stored->bits = scalar_half_bits((double)value);
        return (stored->bits & ~(uint64_t)HALF_SIGN) != HALF_INFINITY || isinf(value);
    }
    if (bytes == sizeof(float)) {
        stored->single = (float)value;
        return !isinf(stored->single) || isinf(value);
    }
    stored->wide = (double)value;
    return true;
}

static bool exact_integer(struct scalar_format format, long double value, union stored *stored)
{
    long double half_range = (long double)(UINT64_C(1) << (8 * format.bytes - 1));
    long double lowest = format.kind == SCALAR_SIGNED ? -half_range : 0;
    if (!(value >= lowest && value <= lowest + (2 * half_range - 1)))
        return false;
    stored->bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    return value == (value < 0 ? (long double)(int64_t)stored->bits : (long double)stored->bits);
}

bool scalar_store(struct scalar_format format, long double value, void *to)
{
    union stored stored = {0};
    bool fits = format.kind == SCALAR_FLOAT ? round_float(format.bytes, value, &stored)
                                            : exact_integer(format, value, &stored);
    memcpy(to, &stored, format.bytes);
    return fits;
}

void scalar_swap(struct scalar_format format, const char *from, size_t count, char *to)
{
    /* A scalar's size is a power of two, so this mirrors each byte's index within its scalar. */
    for (size_t i = 0; i < count * format.bytes; i++)
        to[i] = from[i ^ (format.bytes - 1)];
}

struct scalar_difference scalar_compare(struct scalar_format format, const void *expected,
                                        const void *found, size_t count)
{
    struct scalar_difference difference = {0};
    for (size_t i = 0; i < count; i++) {
        const char *left = (const char *)expected + i * format.bytes;
        const char *right = (const char *)found + i * format.bytes;
        double wanted = (double)scalar_load(format, left);
        if (isfinite(wanted))
            difference.magnitude = fmax(difference.magnitude, fabs(wanted));
        if (memcmp(left, right, format.bytes) == 0)
            continue;
        difference.unequal++;
        double got = (double)scalar_load(format, right);
        if (isnan(wanted) != isnan(got))
            difference.worst = INFINITY;
        else if (!isnan(wanted))
            difference.worst = fmax(difference.worst, fabs(wanted - got));
    }
    return difference;
}
