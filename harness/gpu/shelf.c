#include "gpu/shelf.h"

#include "gpu/driver.h"

#include <string.h>

static const size_t SHELF_BYTES = (size_t)64 << 20;
enum { MOST_ITEMS = 256 };

struct item {
    const char *identity;
    size_t bytes;
    gpu_address address;
};

struct shelf {
    struct arena *arena;
    LIST(struct item) items;
    size_t bytes;
};

static void clear(void *resource)
{
    struct shelf *shelf = resource;
    arena_destroy(shelf->arena);
    *shelf = (struct shelf){0};
}

gpu_address shelf_find(const struct gpu *gpu, const char *identity, size_t bytes)
{
    if (!gpu->shelf)
        return 0;
    LIST_EACH (item, &gpu->shelf->items)
        if (item->bytes == bytes && strcmp(item->identity, identity) == 0)
            return item->address;
    return 0;
}

bool shelf_keep(struct gpu *gpu, const char *identity, gpu_address contents, size_t bytes,
                struct error *err)
{
    if (bytes > SHELF_BYTES)
        return true;
    if (!gpu->shelf)
        arena_defer(gpu->arena, clear, gpu->shelf = ARENA_NEW(gpu->arena, struct shelf, 1));
    struct shelf *shelf = gpu->shelf;
    if (shelf->bytes + bytes > SHELF_BYTES || shelf->items.count == MOST_ITEMS)
        clear(shelf);
    shelf->arena = shelf->arena ? shelf->arena : arena_create();
    struct item item = {span_copy(shelf->arena, span_of(identity)), bytes, 0};
    if (!gpu_alloc(shelf->arena, gpu, bytes, &item.address, err) ||
        !gpu_copy(gpu, item.address, contents, bytes, err))
        return false;
    LIST_PUSH(shelf->arena, &shelf->items, item);
    shelf->bytes += bytes;
    return true;
}
