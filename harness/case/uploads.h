/* Brings the contents of a case's buffers and arrays to the GPU, unless an earlier case has. */
#pragma once

#include "driver/gpu.h"
#include "kernel/plan.h"

struct uploads {
    struct arena *arena; /* the case's */
    struct gpu *gpu;
    size_t spare_bytes; /* of the copies that it keeps only for the sake of later cases */
};

/* Frees what earlier cases left that this plan does not need. Call it before any allocation. */
struct uploads uploads_begin(struct arena *arena, struct gpu *gpu, const struct plan *plan);

/* Memory with the feed's contents, which nothing may write to: other cases may share it. */
bool uploads_constant(struct uploads *uploads, struct feed feed, size_t bytes, gpu_address *address,
                      struct error *err);

/* Fills memory that may be written. Large contents are kept only for a caller that needs a constant
 * copy anyway, and says so by giving `copy`. That gets the copy's address, or 0 if there is none.
 */
bool uploads_fill(struct uploads *uploads, struct feed feed, size_t bytes, gpu_address to,
                  gpu_address *copy, struct error *err);
