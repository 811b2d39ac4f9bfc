/* The copies of textures that a user's variant keeps in a layout of its own (variants/store.cu). */
#pragma once

#include "builds/build.h"
#include "case/case.h"

/* Of one texture. */
struct storage {
    gpu_address address;
    uint64_t bytes;
    struct gpu_kernel *store;
};

/* One for each of the plan's textures, filled; empty for those that the build does not read at
 * these sites. */
struct storage *storage_create(struct device_case *device, const struct build *build,
                               const bool *sites, struct error *err);

/* With `only_written`, leaves out the textures that no launch changes. */
bool storage_fill(const struct device_case *device, const struct storage *storage,
                  bool only_written, struct error *err);
