/* Texture and surface objects, and the arrays behind them. */
#pragma once

#include "driver/format.h"
#include "driver/gpu.h"

struct gpu_texture {
    struct texture_format format;
    uint64_t handle;
    void *levels[MOST_LEVELS]; /* an array's own memory */
    void *mipmaps;             /* that the levels belong to, if it has `levels` */
};

/* A texture with no handle yet: gpu_view_texture makes one. An array starts undefined. */
bool gpu_prepare_texture(struct arena *arena, struct gpu *gpu, const struct texture_format *format,
                         bool for_surfaces, struct gpu_texture *texture, struct error *err);

/* Linear and pitched textures read `memory` in place. An array ignores it, and starts undefined. */
bool gpu_create_texture(struct arena *arena, struct gpu *gpu, const struct texture_format *format,
                        gpu_address memory, bool for_surfaces, struct gpu_texture *texture,
                        struct error *err);

/* A new object over a texture's array or its `memory`, with the modes of `format`. */
bool gpu_view_texture(struct arena *arena, struct gpu *gpu, const struct gpu_texture *texture,
                      gpu_address memory, const struct texture_format *format, uint64_t *handle,
                      struct error *err);

bool gpu_create_surface(struct arena *arena, struct gpu *gpu, const struct gpu_texture *texture,
                        int level, uint64_t *handle, struct error *err);

/* Between an array and its linear layout. For other textures there is nothing to do. */
bool gpu_write_texture(struct gpu *gpu, const struct gpu_texture *texture, gpu_address from,
                       struct error *err);
bool gpu_read_texture(struct gpu *gpu, const struct gpu_texture *texture, gpu_address to,
                      struct error *err);

/* Gives an array one value throughout, from gpu_fill_bytes of memory that are full of it. Other
 * textures read that memory in place. */
bool gpu_fill_texture(struct gpu *gpu, const struct gpu_texture *texture, gpu_address from,
                      struct error *err);

/* The texture's size, or far less for a large array. */
size_t gpu_fill_bytes(const struct texture_format *format);
