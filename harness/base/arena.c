#include "base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is its own block of the heap, so that sanitizers see its ends. */
struct block {
    struct block *next;
    max_align_t bytes[];
};

struct deferred {
    struct deferred *next;
    void (*release)(void *resource);
    void *resource;
};

struct arena {
    struct deferred *deferred;
    struct block *blocks;
};

static void *checked(void *memory)
{
    if (!memory) {
        (void)fputs("texcost: out of host memory\n", stderr);
        abort();
    }
    return memory;
}

struct arena *arena_create(void)
{
    return checked(calloc(1, sizeof(struct arena)));
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    for (struct deferred *each = arena->deferred; each; each = each->next)
        each->release(each->resource);
    while (arena->blocks) {
        struct block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    free(arena);
}

void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource)
{
    struct deferred *deferred = ARENA_NEW(arena, struct deferred, 1);
    *deferred = (struct deferred){arena->deferred, release, resource};
    arena->deferred = deferred;
}

void *arena_try_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    bool overflow = __builtin_mul_overflow(count, size, &bytes) ||
                    __builtin_add_overflow(bytes, sizeof(struct block), &bytes);
    struct block *block = overflow ? NULL : calloc(1, bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return checked(arena_try_alloc(arena, count, size));
}

char *arena_copy(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    if (length)
        memcpy(copy, bytes, length);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    char *formatted = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    char *copy = arena_copy(arena, checked(length < 0 ? NULL : formatted), (size_t)length);
    free(formatted);
    return copy;
}

/* The capacity is implied: the count, rounded up to a power of two. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *grown = arena_alloc(arena, count ? 2 * count : 1, size);
    if (count)
        memcpy(grown, items, count * size);
    return grown;
}

/* qsort may not be given an empty list's NULL. */
void list_sort(void *items, size_t count, size_t size, list_compare *compare)
{
    if (count)
        qsort(items, count, size, compare);
}

size_t list_lower_bound(const void *key, const void *items, size_t count, size_t size,
                        list_compare *compare)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare((const char *)items + middle * size, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
