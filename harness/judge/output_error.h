/* How far a change's outputs are from those of the user's kernel. */
#pragma once

#include "data/scalar.h"
#include "variants/statistics.h"

/* `max` and `rms` are shares of an output's scale, for the worst of all outputs. NaN stands for "no
 * output". `differing` counts the numbers whose error is over TC_NOTABLE_ERROR. */
struct output_error {
    double max, rms, differing;
};

#define NO_OUTPUT_ERROR ((struct output_error){NAN, NAN, 0})

/* An output's largest magnitude, leaving out outliers: a marker such as -9999 would hide any error
 * in the values that matter. */
double output_error_scale(const struct tc_magnitudes *magnitudes);

/* Adds an output of `count` numbers. */
struct output_error output_error_add(struct output_error so_far, struct tc_difference difference,
                                     double count);

/* Whether an output must be compared byte by byte instead. Large 32-bit integers are often packed
 * colours, and as numbers they would hide any error in the low bytes. */
bool output_error_needs_bytes(struct scalar_format scalar, const struct tc_magnitudes *magnitudes);
