#include "capture/timing/seen.h"

#include <string.h>

static size_t slot_of(const struct launch *launch)
{
    uint64_t mixed = (uintptr_t)launch->function;
    for (int axis = 0; axis < 3; axis++)
        mixed = (mixed + launch->grid[axis]) * 0x9E3779B97F4A7C15U;
    return (mixed >> 32) % SEEN_SLOTS;
}

const struct seen_launch *seen_find(const struct seen *seen, const struct launch *launch)
{
    const struct seen_launch *slot = &seen->slots[slot_of(launch)];
    const struct launch *known = &slot->launch;
    bool is_same = launch->function && known->function == launch->function &&
                   known->context == launch->context &&
                   memcmp(known->grid, launch->grid, sizeof known->grid) == 0 &&
                   memcmp(known->block, launch->block, sizeof known->block) == 0;
    return is_same ? slot : NULL;
}

void seen_add(struct seen *seen, struct seen_launch known)
{
    seen->slots[slot_of(&known.launch)] = known;
}

void seen_forget(struct seen *seen)
{
    *seen = (struct seen){0};
}
