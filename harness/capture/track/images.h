/* The code that a program loads, and the PTX and the cubins in it. */
#pragma once

#include "capture/track/tracker.h"

/* `code` is PTX, a cubin, a fat binary or the runtime's wrapper of one. */
struct image *image_create(struct arena *arena, const void *code);
struct image *image_from_file(struct arena *arena, const char *path);

/* The image that a module came from, or NULL. `symbol` is one of the module's kernels. */
struct image *image_of(const struct tracker *tracker, CUmodule module, const char *symbol);

/* The kernel's PTX for the newest architecture up to the given one, or NULL. */
const struct function *image_find(const struct tracker *tracker, struct image *image,
                                  const char *symbol, int architecture, const struct unit **unit);

/* The same among its cubins that run on that architecture. */
const struct function *image_find_cubin(const struct tracker *tracker, struct image *image,
                                        const char *symbol, int architecture,
                                        const struct unit **unit);

/* The oldest architecture for which image_find came across the kernel's PTX, or 0. */
int image_ptx_architecture(const struct image *image, const char *symbol);
