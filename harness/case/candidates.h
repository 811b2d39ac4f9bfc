/* Values that a dummy could return, from a sample of what textures hold. */
#pragma once

#include "builds/build.h"
#include "case/resources.h"

/* For each channel, in stored units. The first is the median, and the rest are for spreading. */
struct candidates {
    double values[SPREAD_CONSTANTS][4];
    /* For each channel: the median; or if that is 0, the median of the other values, or else 1. */
    double not_zero[4];
};

bool candidates_find(const struct case_resources *resources, index_list textures,
                     struct candidates *found, struct error *err);
