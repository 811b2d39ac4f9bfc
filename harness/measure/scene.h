/* A plan's buffers, textures and surfaces on the GPU. */
#pragma once

#include "gpu/texture.h"
#include "measure/plan.h"
#include "variants/block.h"

struct scene_texture {
    struct gpu_texture object;
    struct tc_record record; /* its `data` is a linear copy of an array, or the memory of a view */
    bool has_surface;
};

struct scene_launch {
    const struct launch_plan *plan;
    void **params;        /* with a free slot at the end, for a variant's block */
    gpu_address *globals; /* the value of each, ready to be copied */
};

struct scene {
    struct gpu *gpu;
    const struct plan *plan;
    gpu_address *buffers;
    struct scene_texture *textures;
    uint64_t *surfaces;
    uint32_t handle_mask; /* under which the textures' handles all differ */
    LIST(struct scene_launch) launches;
    size_t first_timed;
};

bool scene_create(struct arena *arena, struct gpu *gpu, const struct plan *plan,
                  struct scene *scene, struct error *err);

/* Brings the linear copies of arrays that have surfaces up to date. */
bool scene_refresh_copies(const struct scene *scene, struct error *err);

/* Gives a module's variables the values that one launch sets. */
bool scene_set_globals(const struct scene *scene, const struct scene_launch *launch,
                       struct gpu_module *module, struct error *err);

/* Runs the setup launches in the baseline's module, and sets the first timed launch's globals. */
bool scene_set_up(const struct scene *scene, struct gpu_module *module, struct error *err);
