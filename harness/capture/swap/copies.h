/* The converted copies of a program's textures. They are planned and filled by a change's own
 * kernels, as by `update` in a header (variants/header/host.cuh). Kernels share a copy. */
#pragma once

#include "capture/swap/order.h"
#include "capture/swap/targets.h"
#include "variants/header/table.h"

/* The kernels of one kind of copy, in one context. */
struct converter {
    CUcontext context;
    const char *setup;
    CUfunction plan, fill;
    CUdeviceptr exchange;                          /* two descriptions, for `plan` */
    LIST(struct tc_description) originals, shapes; /* what `plan` has answered */
};

struct live_copy {
    struct converter *converter;
    uint64_t serials[2];       /* of its texture, and of a second one or 0 */
    enum swap_outcome outcome; /* unless SWAP_OK, it cannot be used */
    struct tc_description original, shape;
    CUdeviceptr work, memory;
    CUarray array;
    CUtexObject texture, readers[2];
    CUsurfObject surface;
    CUevent used;     /* after the latest work that read or wrote `work` */
    struct lane lane; /* of the first launch that read it */
    bool has_other_lanes;
    uint64_t version; /* the tracker's, when it was last filled */
    uint64_t filling; /* no other filling of any copy has this number; 0 before the first */
};

struct live_copies {
    struct tracker *tracker;
    written_list written;
    LIST(struct converter *) converters;
    SHRINKING_LIST(struct live_copy) all;
    uint64_t fillings;
};

/* Finds or makes the copy of one texture or two. Making one waits for the device. The pointer lasts
 * until the next call. */
enum swap_outcome copies_find(struct live_copies *copies, const struct target *target,
                              const char *setup, const struct object *const textures[2],
                              struct lane lane, struct live_copy **found);

/* If the copy of these textures is stale, queues its filling in the lane. */
enum swap_outcome copies_refresh(struct live_copies *copies, struct live_copy *copy,
                                 const struct object *const textures[2], struct lane lane);

/* Queues the writing of its entry into a table. What follows in the lane finds the copy filled. */
CUresult copies_enter(const struct live_copies *copies, const struct live_copy *copy,
                      CUdeviceptr entry, struct lane lane);

/* Frees those of the current context whose textures are gone, and all of them if the program could
 * not otherwise allocate so many bytes. It then waits for the device. */
void copies_release(struct live_copies *copies, CUcontext context, size_t wanted_bytes);

/* Before a context ends, which frees all that it has. */
void copies_forget_context(struct live_copies *copies, CUcontext context);
