/* The first steps of a case: the user's kernel, then the probe on the real data. */
#pragma once

#include "builds/builder.h"
#include "measure/measurement.h"

/* Puts the case on the GPU, and learns which textures each fetch reads and how often. It leaves the
 * probe's `real` NULL if the probe failed, or there is nothing to replace. */
bool observe_case(struct measurement *measurement, struct builder *builder, struct gpu *gpu,
                  struct error *err);

/* The first of those steps alone: runs the user's kernel, and enters it in the race. */
bool observe_kernel(struct measurement *measurement, struct builder *builder, struct gpu *gpu,
                    struct error *err);
