/* What `tune` must know of a case's data: its textures' values, and how far outputs differ. */
#pragma once

#include "case/case.h"
#include "driver/statistics.h"
#include "judge/output_error.h"

struct texture_contents {
    struct tc_range range; /* of its first level, in stored units */
    bool written;          /* by the timed launches */
};

/* One for each of the plan's textures. The user's kernel must just have run, and been saved. */
const struct texture_contents *contents_of_textures(const struct device_case *device,
                                                    const struct statistics *statistics,
                                                    struct error *err);

/* How one region of the state is compared. All zeros until that is known. */
struct output_scale {
    struct scalar_format scalar;
    double scale;
};

/* Compares what a run has left with what state_save kept. It follows state_watch. `scales` has an
 * item for each region. The first call fills it in, so it must follow a whole launch. */
bool contents_compare(const struct device_case *device, const struct statistics *statistics,
                      struct output_scale *scales, struct view view, struct output_error *error,
                      struct error *err);
