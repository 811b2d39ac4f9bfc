/* Makes builds: compiles their bodies, rewrites the user's PTX and assembles it. Needs no GPU. */
#pragma once

#include "builds/build.h"
#include "kernel/workload.h"

struct builder;

struct builder *builder_create(struct arena *arena, const struct workload *workload);

/* The user's own code, which the first builder_make assembles. */
const struct build *builder_baseline(const struct builder *builder);

/* The build is not made until builder_make. */
const struct build *builder_request(struct builder *builder, struct build_request request);

/* The same for a source that has kernels of its own. The job will have their cubin, or the failure.
 * NULL if it cannot be run. */
const struct job *builder_request_kernels(struct builder *builder, const char *source,
                                          struct error *err);

/* Makes the builds that were requested since the last call, side by side. Only the baseline's
 * failure is an error; another build's is in its state. */
bool builder_make(struct builder *builder, struct error *err);
