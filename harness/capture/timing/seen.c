#include "capture/timing/seen.h"

#include <string.h>

static struct routine_launch key_of(const struct launch *launch)
{
    struct routine_launch key = {.context = launch->context, .function = launch->function};
    memcpy(key.grid, launch->grid, sizeof key.grid);
    memcpy(key.block, launch->block, sizeof key.block);
    return key;
}

static size_t slot_of(const struct launch *launch)
{
    uint64_t mixed = (uintptr_t)launch->function;
    for (int axis = 0; axis < 3; axis++)
        mixed = (mixed + launch->grid[axis]) * 0x9E3779B97F4A7C15U;
    return (mixed >> 32) % ROUTINE_SLOTS;
}

bool routine_has(const struct routine *routine, const struct launch *launch)
{
    const struct routine_launch key = key_of(launch);
    return launch->function && memcmp(&routine->slots[slot_of(launch)], &key, sizeof key) == 0;
}

void routine_add(struct routine *routine, const struct launch *launch)
{
    routine->slots[slot_of(launch)] = key_of(launch);
}

void routine_forget(struct routine *routine)
{
    *routine = (struct routine){0};
}
