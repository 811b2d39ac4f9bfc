#include "driver/upload_cache.h"

#include "driver/driver.h"

#include <string.h>

enum { MOST_SMALL_ITEMS = 256 };

struct item {
    struct item *next;
    struct arena *arena; /* of this struct too */
    const char *identity;
    size_t bytes, borrowers;
    gpu_address address;
};

struct upload_cache {
    struct item *items;
    size_t count;
};

static void free_unborrowed(void *resource)
{
    struct upload_cache *cache = resource;
    for (struct item **link = &cache->items; *link;) {
        struct item *item = *link;
        if (item->borrowers) {
            link = &item->next;
            continue;
        }
        *link = item->next;
        cache->count--;
        arena_destroy(item->arena);
    }
}

static void end_borrowing(void *item)
{
    ((struct item *)item)->borrowers--;
}

gpu_address upload_cache_borrow(struct arena *arena, const struct gpu *gpu, const char *identity,
                                size_t bytes)
{
    struct item *item = gpu->upload_cache ? gpu->upload_cache->items : NULL;
    while (item && (item->bytes != bytes || strcmp(item->identity, identity) != 0))
        item = item->next;
    if (!item)
        return 0;
    item->borrowers++;
    arena_defer(arena, end_borrowing, item);
    return item->address;
}

bool upload_cache_has_room(const struct gpu *gpu, size_t bytes)
{
    return bytes > UPLOAD_CACHE_SPARE_BYTES || !gpu->upload_cache ||
           gpu->upload_cache->count < MOST_SMALL_ITEMS;
}

void upload_cache_add(struct gpu *gpu, const char *identity, size_t bytes, gpu_address address,
                      struct arena *owner)
{
    if (!gpu->upload_cache)
        arena_defer(gpu->arena, free_unborrowed,
                    gpu->upload_cache = ARENA_NEW(gpu->arena, struct upload_cache, 1));
    struct item *item = ARENA_NEW(owner, struct item, 1);
    *item = (struct item){.next = gpu->upload_cache->items,
                          .arena = owner,
                          .identity = span_copy(owner, span_of(identity)),
                          .bytes = bytes,
                          .address = address};
    gpu->upload_cache->items = item;
    gpu->upload_cache->count++;
}

void upload_cache_trim(const struct gpu *gpu)
{
    struct upload_cache *cache = gpu->upload_cache;
    if (!cache)
        return;
    size_t spare_bytes = 0;
    for (const struct item *item = cache->items; item; item = item->next)
        spare_bytes += item->borrowers ? 0 : item->bytes;
    if (spare_bytes > UPLOAD_CACHE_SPARE_BYTES || cache->count >= MOST_SMALL_ITEMS)
        free_unborrowed(cache);
}
