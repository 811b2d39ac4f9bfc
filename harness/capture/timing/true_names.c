#include "capture/timing/true_names.h"

#include "base/span.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

/* Records come some hundreds of launches late. A launch that has lost its slot by then is treated
 * as one of a graph. */
enum { SLOTS = 1 << 16 };

struct launched {
    const char *symbol;
    size_t unloads; /* how many came before its latest launch */
};

struct slot {
    uint32_t correlation;
    const char *symbol;
};

struct true_names {
    pthread_mutex_t lock;
    struct arena *arena;
    void *launched; /* of tsearch */
    LIST(uint32_t) unloads;
    struct slot slots[SLOTS];
};

struct true_names *true_names_create(void)
{
    struct arena *arena = arena_create();
    struct true_names *names = ARENA_NEW(arena, struct true_names, 1);
    names->arena = arena;
    pthread_mutex_init(&names->lock, NULL);
    return names;
}

static int compare_launched(const void *one, const void *other)
{
    const struct launched *a = one, *b = other;
    return strcmp(a->symbol, b->symbol);
}

static struct launched *find_launched(struct true_names *names, const char *symbol)
{
    struct launched *const *found = (struct launched *const *)tfind(
        &(struct launched){.symbol = symbol}, &names->launched, compare_launched);
    return found ? *found : NULL;
}

void true_names_note_unload(struct true_names *names, uint32_t correlation)
{
    pthread_mutex_lock(&names->lock);
    LIST_PUSH(names->arena, &names->unloads, correlation);
    pthread_mutex_unlock(&names->lock);
}

void true_names_note_launch(struct true_names *names, uint32_t correlation, const char *symbol)
{
    pthread_mutex_lock(&names->lock);
    struct launched *launched = find_launched(names, symbol);
    if (!launched) {
        launched = ARENA_NEW(names->arena, struct launched, 1);
        launched->symbol = span_copy(names->arena, span_of(symbol));
        (void)tsearch(launched, &names->launched, compare_launched);
    }
    launched->unloads = names->unloads.count;
    if (correlation && names->unloads.count)
        names->slots[correlation % SLOTS] = (struct slot){correlation, launched->symbol};
    pthread_mutex_unlock(&names->lock);
}

/* Correlations wrap around, so only their difference tells their order. */
static size_t count_unloads_before(const struct true_names *names, uint32_t correlation)
{
    size_t count = names->unloads.count;
    while (count && names->unloads.items[count - 1] - correlation <= INT32_MAX)
        count--;
    return count;
}

const char *true_names_find(struct true_names *names, uint32_t correlation, const char *reported)
{
    pthread_mutex_lock(&names->lock);
    const char *symbol = reported;
    /* A name that no call launched, as of the driver's own kernels, cannot be checked. */
    const struct launched *launched = correlation ? find_launched(names, reported) : NULL;
    const struct slot *slot = &names->slots[correlation % SLOTS];
    if (launched && slot->correlation == correlation)
        symbol = slot->symbol;
    else if (launched && launched->unloads < count_unloads_before(names, correlation))
        symbol = NULL;
    pthread_mutex_unlock(&names->lock);
    return symbol;
}
