#include "builds/change.h"

const struct change_part *change_part_at(const struct change *change, size_t site)
{
    for (size_t i = 0; change && i < change->parts.count; i++)
        if (change->parts.items[i].sites[site])
            return &change->parts.items[i];
    return NULL;
}

bool change_is_second(const struct change *change, const struct kernel_code *code, size_t fetch)
{
    const struct change_part *part = change_part_at(change, code->site_of[fetch]);
    const struct fetch *all = code->fetches.items;
    bool is_second = false;
    for (size_t i = fetch; part && part->merge && i-- > 0 && all[i].stretch == all[fetch].stretch;)
        is_second ^= part->sites[code->site_of[i]];
    return is_second;
}
