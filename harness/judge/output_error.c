#include "judge/output_error.h"

#include <string.h>

/* Outliers lie more than this many powers of two above all but this share of the values. */
enum { OUTLYING_EXPONENTS = 2 };
static const double OUTLYING_SHARE = 0.01;

/* -1 if no value has this exponent or a lower one. */
static int highest_up_to(const struct tc_magnitudes *magnitudes, int exponent)
{
    exponent = exponent < TC_EXPONENTS ? exponent : TC_EXPONENTS - 1;
    while (exponent >= 0 && !magnitudes->count[exponent])
        exponent--;
    return exponent;
}

static double largest_up_to(const struct tc_magnitudes *magnitudes, int exponent)
{
    double largest = 0;
    exponent = highest_up_to(magnitudes, exponent);
    if (exponent >= 0)
        memcpy(&largest, &magnitudes->most[exponent], sizeof largest);
    return largest;
}

double output_error_scale(const struct tc_magnitudes *magnitudes)
{
    int usual = highest_up_to(magnitudes, TC_EXPONENTS);
    if (usual < 0)
        return 0;
    /* One value that stands alone at the top may be a marker, however often it occurs. */
    if (magnitudes->most[usual] == ~magnitudes->inverted_least[usual] &&
        highest_up_to(magnitudes, usual - 1) >= 0)
        usual = highest_up_to(magnitudes, usual - 1);
    double count = 0;
    for (int exponent = 0; exponent <= usual; exponent++)
        count += (double)magnitudes->count[exponent];
    for (double spare = OUTLYING_SHARE * count; (double)magnitudes->count[usual] <= spare; usual--)
        spare -= (double)magnitudes->count[usual];
    return largest_up_to(magnitudes, usual + OUTLYING_EXPONENTS);
}

struct output_error output_error_add(struct output_error so_far, struct tc_difference difference,
                                     double count)
{
    return (struct output_error){fmax(so_far.max, difference.worst),
                                 fmax(so_far.rms, count > 0 ? sqrt(difference.squares / count) : 0),
                                 so_far.differing + difference.differing};
}

bool output_error_needs_bytes(struct scalar_format scalar, const struct tc_magnitudes *magnitudes)
{
    return scalar.kind != SCALAR_FLOAT && scalar.bytes == sizeof(uint32_t) &&
           largest_up_to(magnitudes, TC_EXPONENTS) > UINT16_MAX;
}
