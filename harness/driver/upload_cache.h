/* Contents that stay on the device from case to case. Most sweeps change the code or the launch,
 * and would otherwise read and upload the same data for every point. Nothing may write to them. */
#pragma once

#include "driver/gpu.h"

/* Contents that no case is using take no more than this, after upload_cache_trim. */
enum { UPLOAD_CACHE_SPARE_BYTES = 64 << 20 };

/* Where contents of that identity and size lie, or 0. They stay there until the arena ends. */
gpu_address upload_cache_borrow(struct arena *arena, const struct gpu *gpu, const char *identity,
                                size_t bytes);

/* False if it holds too many small items to take one more. */
bool upload_cache_has_room(const struct gpu *gpu, size_t bytes);

/* Takes over `owner`, the arena of the memory at `address`. */
void upload_cache_add(struct gpu *gpu, const char *identity, size_t bytes, gpu_address address,
                      struct arena *owner);

/* Frees all that is not borrowed, unless that is little. */
void upload_cache_trim(const struct gpu *gpu);
