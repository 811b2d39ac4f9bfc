/* What the kernels of statistics.cu take and give. Both C and CUDA C++ read this file. */
#pragma once

#include "block.h"

#ifdef __CUDACC__
#define TC_BOTH __device__ inline
#else
#include <math.h>
#define TC_BOTH static inline
#endif

/* Rows of numbers in device memory. */
struct tc_scalars {
    tc_u64 address, count, per_row, row_bytes;
    tc_u32 bytes, is_float, is_signed;
};

struct tc_range {
    double low, high;
    double not_finite; /* how many values are infinite or NaN */
};

#define TC_EMPTY_RANGE                                                                             \
    {                                                                                              \
        1e308, -1e308, 0                                                                           \
    }

TC_BOTH struct tc_range tc_join_ranges(struct tc_range a, struct tc_range b)
{
    const struct tc_range both = {fmin(a.low, b.low), fmax(a.high, b.high),
                                  a.not_finite + b.not_finite};
    return both;
}

/* The magnitudes of the values that are finite and not zero, by the exponent of a double. */
enum { TC_EXPONENTS = 2048 };

struct tc_magnitudes {
    tc_u64 count[TC_EXPONENTS];
    tc_u64 most[TC_EXPONENTS], inverted_least[TC_EXPONENTS]; /* the bits of doubles */
};

/* An output "differs" if its error is over this. */
#define TC_NOTABLE_ERROR 0.01

/* Of the errors of an output's numbers. */
struct tc_difference {
    double worst, squares;
    double differing;
};

/* The error of one number, as a share of the larger of the output's scale and its own magnitude. A
 * number that is no longer finite, or any difference from an output of zeros, is an error of 1. */
TC_BOTH struct tc_difference tc_difference_of(double expected, double found, double scale)
{
    const int is_same = expected == found || (expected != expected && found != found);
    const double share = fabs(expected - found) / fmax(fabs(expected), scale);
    const double error = is_same ? 0 : (isfinite(share) ? share : 1);
    const struct tc_difference difference = {error, error * error,
                                             error > TC_NOTABLE_ERROR ? 1.0 : 0};
    return difference;
}

TC_BOTH struct tc_difference tc_join_differences(struct tc_difference a, struct tc_difference b)
{
    const struct tc_difference both = {fmax(a.worst, b.worst), a.squares + b.squares,
                                       a.differing + b.differing};
    return both;
}
