/* A plan's buffers, textures and surfaces on the GPU, and its launches' arguments. */
#pragma once

#include "driver/texture.h"
#include "kernel/workload.h"
#include "variants/block.h"

struct case_texture {
    struct gpu_texture object;
    struct tc_record record; /* its `data` is a linear copy of an array, or the memory of a view */
    bool has_surface;
};

struct case_launch {
    const struct launch_plan *plan;
    void **params;        /* with free slots at the end, for a variant's block and tape */
    gpu_address *globals; /* the value of each, ready to be copied */
};

struct case_resources {
    struct gpu *gpu;
    const struct plan *plan;
    const bool *gathered; /* for each texture: a gather may read it */
    bool runs_once;       /* so buffers are never put back as they were */
    gpu_address *buffers;
    gpu_address *starts; /* a constant copy of each as the timed launches find it, or 0 */
    struct case_texture *textures;
    uint64_t *surfaces;
    uint32_t handle_mask; /* under which the textures' handles all differ */
    LIST(struct case_launch) launches;
    size_t first_timed;
};

bool resources_create(struct arena *arena, struct gpu *gpu, const struct workload *workload,
                      bool runs_once, struct case_resources *resources, struct error *err);

size_t resources_timed_launches(const struct case_resources *resources);

/* Brings the linear copies of arrays that have surfaces up to date. */
bool resources_refresh_copies(const struct case_resources *resources, struct error *err);

/* Gives a module's variables the values that one launch sets. */
bool resources_set_globals(const struct case_resources *resources, const struct case_launch *launch,
                           struct gpu_module *module, struct error *err);

/* Runs the setup launches in the baseline's module, and sets the first timed launch's globals. */
bool resources_set_up(const struct case_resources *resources, struct gpu_module *module,
                      struct error *err);
