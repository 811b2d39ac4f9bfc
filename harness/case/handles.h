/* Texture and surface objects with the handles that a script asks for. The driver numbers objects
 * with small integers, and reuses those that are free. So an object is created again and again,
 * and each copy is kept, until its number comes up. */
#pragma once

#include "driver/texture.h"

struct object_request {
    const struct gpu_texture *texture;
    gpu_address memory; /* of a texture that is no array */
    bool is_surface;
    int level;
    uint64_t wanted; /* 0 if any will do */
    uint64_t *handle;
};

typedef LIST(struct object_request) object_request_list;

/* The objects belong to the arena. Fails with ERROR_TAKEN if a number never comes up, and after any
 * other failure sets *culprit to the request's index. */
bool handles_create(struct arena *arena, struct gpu *gpu, object_request_list requests,
                    size_t *culprit, struct error *err);
