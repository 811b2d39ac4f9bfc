/* The code that a program loads, and the PTX and the cubins in it. */
#pragma once

#include "capture/track/tracker.h"

/* `code` is PTX, a cubin, a fat binary or the runtime's wrapper of one. */
struct image *image_create(struct arena *arena, const void *code);
struct image *image_from_file(struct arena *arena, const char *path);

/* The image that a module came from, or NULL. `symbol` is one of the module's kernels. */
struct image *image_of(const struct tracker *tracker, CUmodule module, const char *symbol);

/* Which PTX will do. */
struct ptx_choice {
    int architecture; /* of the GPU: 90 for sm_90 */
    bool takes_unfit; /* where none suits that GPU, PTX for another will do */
};

/* The kernel in the best of its PTX, or NULL. */
const struct function *image_find(const struct tracker *tracker, struct image *image,
                                  const char *symbol, struct ptx_choice choice,
                                  const struct unit **unit);

/* The kernel among the cubins that run on that architecture, or NULL. */
const struct function *image_find_cubin(const struct tracker *tracker, struct image *image,
                                        const char *symbol, int architecture,
                                        const struct unit **unit);

/* After image_find: the best PTX in one of image->packed, or NULL. In an image of linked code, the
 * first of those is the result of the link, and the others are the objects that went into it. */
const struct unit *image_object(const struct tracker *tracker, struct image *image, size_t object,
                                struct ptx_choice choice);
