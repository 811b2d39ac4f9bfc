#include "capture/snapshot/host_map.h"

#include <stdio.h>
#include <stdlib.h>

host_map host_map_read(struct arena *arena)
{
    host_map map = {0};
    FILE *file = fopen("/proc/self/maps", "re");
    char *line = NULL;
    /* Each line begins "START-END rwxp", and they are in order. */
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        char *rest = NULL;
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        LIST_PUSH(arena, &map, (struct host_range){start, end, rest[1] == 'r'});
    }
    free(line);
    if (file)
        (void)fclose(file);
    return map;
}

static int compare_address(const void *address, const void *item)
{
    const struct host_range *range = item;
    return (*(const uint64_t *)address >= range->end) - (*(const uint64_t *)address < range->start);
}

const struct host_range *host_map_find(host_map map, uint64_t address)
{
    return map.count ? bsearch(&address, map.items, map.count, sizeof *map.items, compare_address)
                     : NULL;
}
