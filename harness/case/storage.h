/* The copies of textures that a user's variant keeps in a layout of its own (variants/store.cu). */
#pragma once

#include "builds/build.h"
#include "case/case.h"

/* Of one texture, for some sites. */
struct storage {
    size_t texture;
    const bool *sites;
    gpu_address address;
    uint64_t bytes;
    struct gpu_kernel *store;
};

typedef LIST(struct storage) storage_list;

/* Adds a filled one for each texture that the build reads at these sites. */
bool storage_create(struct device_case *device, const struct build *build, const bool *sites,
                    storage_list *all, struct error *err);

/* With `only_written`, leaves out the textures that no launch changes. */
bool storage_fill(const struct device_case *device, storage_list all, bool only_written,
                  struct error *err);
