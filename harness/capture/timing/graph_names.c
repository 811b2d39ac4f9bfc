#include "capture/timing/graph_names.h"

#include <search.h>
#include <stdbool.h>
#include <string.h>

struct launched {
    const char *symbol, *code;
    size_t unloads;        /* how many came before its latest launch */
    size_t reloaded_after; /* so many unloads, or 0 if no second kernel has taken the name */
};

static int compare_launched(const void *one, const void *other)
{
    const struct launched *a = one, *b = other;
    return strcmp(a->symbol, b->symbol);
}

static struct launched *find_launched(struct graph_names *names, const char *symbol)
{
    struct launched *const *found = (struct launched *const *)tfind(
        &(struct launched){.symbol = symbol}, &names->launched, compare_launched);
    return found ? *found : NULL;
}

void graph_names_note_unload(struct graph_names *names, uint32_t correlation)
{
    LIST_PUSH(names->arena, &names->unloads, correlation);
}

void graph_names_note_launch(struct graph_names *names, const char *symbol, const char *code)
{
    struct launched *launched = find_launched(names, symbol);
    if (!launched) {
        launched = ARENA_NEW(names->arena, struct launched, 1);
        launched->symbol = symbol;
        (void)tsearch(launched, &names->launched, compare_launched);
    }
    launched->unloads = names->unloads.count;
    if (code)
        launched->code = !launched->code || strcmp(launched->code, code) == 0 ? code : "";
}

void graph_names_note_reload(struct graph_names *names, const char *symbol)
{
    struct launched *launched = find_launched(names, symbol);
    if (launched && !launched->reloaded_after)
        launched->reloaded_after = names->unloads.count;
}

/* Correlations wrap around, so only their difference tells their order. */
static size_t count_unloads_before(const struct graph_names *names, uint32_t correlation)
{
    size_t count = names->unloads.count;
    while (count && names->unloads.items[count - 1] - correlation <= INT32_MAX)
        count--;
    return count;
}

const char *graph_names_find(struct graph_names *names, uint32_t correlation, const char *reported)
{
    /* A name that no call launched, as of the driver's own kernels, cannot be checked. */
    const struct launched *launched = find_launched(names, reported);
    if (!launched)
        return "";
    size_t unloads = correlation ? count_unloads_before(names, correlation) : 0;
    bool is_reloaded = launched->reloaded_after && launched->reloaded_after <= unloads;
    if (launched->unloads < unloads || is_reloaded)
        return NULL;
    return launched->code ? launched->code : "";
}
