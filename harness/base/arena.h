/* Memory with one owner and one lifetime: everything in an arena is freed with it.
 * Host memory running out aborts the process, which the supervisor reports as a lost worker. */
#pragma once

#include <stddef.h>

struct arena;

struct arena *arena_create(void);
void arena_destroy(struct arena *arena);

/* Has arena_destroy call release(resource). The latest is released first, and before any memory. */
void arena_defer(struct arena *arena, void (*release)(void *resource), void *resource);

/* Zeroed, aligned for any type, and never NULL. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
/* For a size that comes from a file: NULL if there is not so much memory. */
void *arena_try_alloc(struct arena *arena, size_t count, size_t size);

/* A terminated copy of `length` bytes. */
char *arena_copy(struct arena *arena, const char *bytes, size_t length);
__attribute__((format(printf, 2, 3))) char *arena_format(struct arena *arena, const char *format,
                                                         ...);

/* A growing array. All zeros is the empty list. Growing moves the items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }

/* Appends a value, which is computed first. */
#define LIST_PUSH(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                          \
        *LIST_ADD(arena, list) = pushed_;                                                          \
    } while (0)

/* Appends a zeroed item and yields its address. */
#define LIST_ADD(arena, list)                                                                      \
    ((list)->items =                                                                               \
         arena_grow(arena, (list)->items, (list)->count, sizeof(__typeof__(*(list)->items))),      \
     &(list)->items[(list)->count++])

/* A list that also shrinks. A plain one would take more of its arena each time that it grew back.
 */
#define SHRINKING_LIST(type)                                                                       \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, most;                                                                        \
    }

#define SHRINKING_LIST_PUSH(arena, list, ...)                                                      \
    do {                                                                                           \
        if ((list)->count == (list)->most)                                                         \
            (list)->items = arena_grow(arena, (list)->items, (list)->most++,                       \
                                       sizeof(__typeof__(*(list)->items)));                        \
        (list)->items[(list)->count++] = __VA_ARGS__;                                              \
    } while (0)

#define LIST_EACH(item, list)                                                                      \
    for (__typeof__(*(list)->items) *(item) = (list)->items;                                       \
         (item) && (item) < (list)->items + (list)->count; (item)++)

#define LIST_SORT(list, compare)                                                                   \
    list_sort((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), compare)

/* The index of the first item of a sorted list that is not below *key; or else the count. */
#define LIST_LOWER_BOUND(list, key, compare)                                                       \
    list_lower_bound(key, (list)->items, (list)->count, sizeof *(list)->items, compare)

typedef int list_compare(const void *left, const void *right);
void list_sort(void *items, size_t count, size_t size, list_compare *compare);
size_t list_lower_bound(const void *key, const void *items, size_t count, size_t size,
                        list_compare *compare);

#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__((array)[0])))

__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count,
                                                  size_t size);

typedef LIST(const char *) string_list;
typedef LIST(size_t) index_list;
