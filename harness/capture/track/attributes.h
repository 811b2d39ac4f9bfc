/* Attributes of a launch that an experiment cannot repeat. */
#pragma once

#include "capture/track/tracker.h"

struct attributes {
    const char *special;          /* "cooperative" or "cluster": it cannot be replayed */
    bool carveout, access_policy; /* it can, but its time may differ */
};

/* Adds what one attribute says. A later one overrides an earlier one of its kind. */
void attributes_add(struct attributes *attributes, const CUlaunchAttribute *given);

/* Those that launches inherit from their stream. */
struct attributes attributes_of_stream(const struct capture_driver *driver, CUstream stream);

struct attributes attributes_of_node(const struct capture_driver *driver, CUgraphNode node);
