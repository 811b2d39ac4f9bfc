#include "capture/track/launch_class.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

static const double STEP_FACTOR = 1.25;

struct launch_class launch_class_of(const char *symbol, const unsigned grid[3],
                                    const unsigned block[3])
{
    double blocks = fmax(1, (double)grid[0] * grid[1] * grid[2]);
    return (struct launch_class){.symbol = symbol,
                                 .block = {block[0], block[1], block[2]},
                                 .size_step = (int)(log(blocks) / log(STEP_FACTOR))};
}

int launch_class_compare(const void *one, const void *other)
{
    const struct launch_class *a = one, *b = other;
    int order = a->size_step - b->size_step;
    if (!order)
        order = memcmp(a->block, b->block, sizeof a->block);
    return order ? order : strcmp(a->symbol, b->symbol);
}

const char *launch_class_id(struct arena *arena, const struct launch_class *class)
{
    const char *text = arena_format(arena, "%s %u %u %u %d", class->symbol, class->block[0],
                                    class->block[1], class->block[2], class->size_step);
    /* The letter keeps it from reading as a number. */
    return arena_format(arena, "k%.16s", hash_of(span_of(text)).hex);
}
