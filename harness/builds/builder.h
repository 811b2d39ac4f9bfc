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

/* Makes the builds that were requested since the last call, side by side. Only the baseline's
 * failure is an error; another build's is in its state. */
bool builder_make(struct builder *builder, struct error *err);
