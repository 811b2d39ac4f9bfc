/* The ranges of this process's address space that are in use. The driver reserves there every
 * address that it gives to the device, so a word outside them is no pointer. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct host_range {
    uint64_t start, end;
    bool is_readable;
};

typedef LIST(struct host_range) host_map;

host_map host_map_read(struct arena *arena);

/* NULL if nothing is there. */
const struct host_range *host_map_find(host_map map, uint64_t address);
