/* Moves large contents in pieces, with threads for the work on the host. Each piece passes through
 * a lane: a thread with memory of its own. Only the caller's thread ever calls the driver. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Smaller contents are moved in less time than it takes to pin the lanes' memory. */
enum { RELAY_PIECE_BYTES = 2 << 20, RELAY_LEAST_PINNED_BYTES = 32 << 20 };

struct relay {
    size_t pieces, lanes, lane_bytes;
    char *memory; /* of all lanes, in whole pages */
    size_t memory_bytes;
};

/* What happens to each piece, in this order. Any may be NULL. */
struct relay_steps {
    bool (*wants)(void *context, size_t piece);
    bool (*start)(void *context, size_t piece, char *memory);  /* on the caller's thread */
    int (*work)(void *context, size_t piece, char *memory);    /* on the lane's; 0 or an errno */
    bool (*finish)(void *context, size_t piece, char *memory); /* on the caller's thread */
};

/* Its memory goes with the arena. False if there is not so much. */
bool relay_create(struct arena *arena, size_t pieces, size_t lane_bytes, struct relay *relay);

/* Stops at the first step that fails. *problem is the errno if that was `work`, and otherwise 0.
 * No thread is left when it returns, and none of them takes a signal. */
bool relay_run(const struct relay *relay, struct relay_steps steps, void *context, int *problem);
