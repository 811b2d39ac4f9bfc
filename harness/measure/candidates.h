/* Values that a dummy could return, from a sample of what textures hold. */
#pragma once

#include "data/scalar.h"
#include "measure/build.h"
#include "measure/scene.h"

/* The candidates for a constant, in the order in which they are tried. */
enum statistic {
    STATISTIC_MEDIAN,
    STATISTIC_MEAN,
    STATISTIC_LOWER_QUARTILE,
    STATISTIC_UPPER_QUARTILE,
    STATISTIC_LARGEST,
    STATISTIC_SMALLEST,
    STATISTIC_COUNT,
};

/* For each channel, in stored units: the statistics, then a value for each turn (see SPREAD). */
struct candidates {
    double values[STATISTIC_COUNT + SPREAD][4];
};

bool candidates_find(const struct scene *scene, index_list textures, struct candidates *found,
                     struct error *err);

/* How a texture stores each channel. */
struct scalar_format candidates_scalar(const struct texture_format *format);
