#include "case/handles.h"

/* How many copies to make, beyond a number's own value, before taking it to be in use. */
enum { SPARE_COPIES = 1024 };

/* An object that lasts as long as its own arena. */
struct copy {
    struct arena *arena;
    uint64_t handle;
};

struct search {
    struct arena *arena;
    struct gpu *gpu;
    LIST(struct copy) misses; /* kept so that their numbers do not come up again */
};

static bool create(struct arena *arena, struct gpu *gpu, const struct object_request *request,
                   uint64_t *handle, struct error *err)
{
    const struct gpu_texture *texture = request->texture;
    return request->is_surface
               ? gpu_create_surface(arena, gpu, texture, request->level, handle, err)
               : gpu_view_texture(arena, gpu, texture, request->memory, &texture->format, handle,
                                  err);
}

static void release_copy(void *arena)
{
    arena_destroy(arena);
}

/* Freed numbers come up in any order, so a miss may hold one that a later request wants. */
static void free_number(struct search *search, uint64_t number)
{
    LIST_EACH (miss, &search->misses) {
        if (miss->handle == number) {
            arena_destroy(miss->arena);
            *miss = (struct copy){0};
        }
    }
}

static bool create_wanted(struct search *search, const struct object_request *request,
                          struct error *err)
{
    free_number(search, request->wanted);
    for (uint64_t tries = 0; tries < request->wanted + SPARE_COPIES; tries++) {
        struct copy copy = {.arena = arena_create()};
        bool created = create(copy.arena, search->gpu, request, &copy.handle, err);
        if (created && copy.handle == request->wanted) {
            arena_defer(search->arena, release_copy, copy.arena);
            *request->handle = copy.handle;
            return true;
        }
        LIST_PUSH(search->arena, &search->misses, copy);
        if (!created)
            return false;
    }
    return error_set(err, ERROR_TAKEN, "the handle %llu", (unsigned long long)request->wanted);
}

static int compare_wanted(const void *a, const void *b)
{
    const struct object_request *const *first = a, *const *second = b;
    return ((*first)->wanted > (*second)->wanted) - ((*first)->wanted < (*second)->wanted);
}

bool handles_create(struct arena *arena, struct gpu *gpu, object_request_list requests,
                    size_t *culprit, struct error *err)
{
    LIST(const struct object_request *) wanting = {0};
    LIST_EACH (request, &requests)
        if (request->wanted)
            LIST_PUSH(arena, &wanting, request);
    LIST_SORT(&wanting, compare_wanted);

    struct search search = {.arena = arena, .gpu = gpu};
    bool ok = true;
    for (size_t i = 0; ok && i < wanting.count; i++) {
        *culprit = (size_t)(wanting.items[i] - requests.items);
        ok = create_wanted(&search, wanting.items[i], err);
    }
    for (size_t i = search.misses.count; i-- > 0;)
        arena_destroy(search.misses.items[i].arena);
    for (size_t i = 0; ok && i < requests.count; i++) {
        *culprit = i;
        ok = requests.items[i].wanted ||
             create(arena, gpu, &requests.items[i], requests.items[i].handle, err);
    }
    return ok;
}
