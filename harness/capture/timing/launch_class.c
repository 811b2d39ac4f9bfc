#include "capture/timing/launch_class.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

/* Each step has a quarter more blocks than the one before. */
static int size_step(const struct launch_class *class)
{
    static const double STEP_FACTOR = 1.25;
    double blocks = fmax(1, (double)class->grid[0] * class->grid[1] * class->grid[2]);
    return (int)(log(blocks) / log(STEP_FACTOR));
}

int launch_class_compare(const void *one, const void *other)
{
    const struct launch_class *a = one, *b = other;
    int order = strcmp(a->symbol, b->symbol);
    order = order ? order : memcmp(a->block, b->block, sizeof a->block);
    order = order ? order : size_step(a) - size_step(b);
    order = order ? order : a->is_early - b->is_early;
    order = order ? order : strcmp(a->code, b->code);
    return order ? order : strcmp(a->model, b->model);
}

const char *launch_class_id(struct arena *arena, const struct launch_class *class)
{
    const char *text = arena_format(arena, "%s %s %s %d %u %u %u %d", class->symbol, class->code,
                                    class->model, class->is_early, class->block[0], class->block[1],
                                    class->block[2], size_step(class));
    /* The letter keeps it from reading as a number. */
    return arena_format(arena, "k%.16s", hash_of(span_of(text)).hex);
}
