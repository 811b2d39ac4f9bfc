/* By maximum flow (Edmonds-Karp): the shortest path with capacity is filled, until none is left. */
#include "trace/min_cut.h"

#include <math.h>
#include <stdint.h>

static const size_t NONE = SIZE_MAX;

/* Edge e is arcs 2e, along it, and 2e + 1, against it. */
struct network {
    const struct cut_graph *graph;
    double *capacity;     /* for each arc */
    size_t *first, *next; /* the arcs into each node, as linked lists */
    size_t *toward_sink;  /* for each node that the last search reached, its first arc there */
    size_t *queue;
};

static size_t head_of(const struct network *network, size_t arc)
{
    const struct cut_edge *edge = &network->graph->edges.items[arc / 2];
    return arc % 2 ? edge->from : edge->to;
}

/* Searches backwards from the sink. True if the source has a path to it. */
static bool find_path(const struct network *network)
{
    for (size_t node = 0; node < network->graph->nodes; node++)
        network->toward_sink[node] = NONE;
    network->toward_sink[CUT_SINK] = 0;
    network->queue[0] = CUT_SINK;
    for (size_t done = 0, queued = 1; done < queued; done++) {
        for (size_t arc = network->first[network->queue[done]]; arc != NONE;
             arc = network->next[arc]) {
            size_t tail = head_of(network, arc ^ 1);
            if (network->capacity[arc] <= 0 || network->toward_sink[tail] != NONE)
                continue;
            network->toward_sink[tail] = arc;
            if (tail == CUT_SOURCE)
                return true;
            network->queue[queued++] = tail;
        }
    }
    return false;
}

/* False if the path can take any amount. */
static bool fill_path(const struct network *network)
{
    const size_t *arcs = network->toward_sink;
    double amount = INFINITY;
    for (size_t node = CUT_SOURCE; node != CUT_SINK; node = head_of(network, arcs[node]))
        amount = fmin(amount, network->capacity[arcs[node]]);
    if (isinf(amount))
        return false;
    for (size_t node = CUT_SOURCE; node != CUT_SINK; node = head_of(network, arcs[node])) {
        network->capacity[arcs[node]] -= amount;
        network->capacity[arcs[node] ^ 1] += amount;
    }
    return true;
}

const bool *min_cut_find(struct arena *arena, const struct cut_graph *graph)
{
    size_t arcs = 2 * graph->edges.count;
    struct network network = {.graph = graph,
                              .capacity = ARENA_NEW(arena, double, arcs),
                              .first = ARENA_NEW(arena, size_t, graph->nodes),
                              .next = ARENA_NEW(arena, size_t, arcs),
                              .toward_sink = ARENA_NEW(arena, size_t, graph->nodes),
                              .queue = ARENA_NEW(arena, size_t, graph->nodes)};
    for (size_t node = 0; node < graph->nodes; node++)
        network.first[node] = NONE;
    for (size_t arc = 0; arc < arcs; arc++) {
        network.capacity[arc] = arc % 2 ? 0 : graph->edges.items[arc / 2].cost;
        network.next[arc] = network.first[head_of(&network, arc)];
        network.first[head_of(&network, arc)] = arc;
    }
    while (find_path(&network))
        if (!fill_path(&network))
            return NULL;
    /* An edge that carries nothing is on no path from the source. */
    bool *cut = ARENA_NEW(arena, bool, graph->edges.count);
    for (size_t i = 0; i < graph->edges.count; i++)
        cut[i] = network.toward_sink[graph->edges.items[i].from] == NONE &&
                 network.toward_sink[graph->edges.items[i].to] != NONE &&
                 network.capacity[2 * i + 1] > 0;
    return cut;
}
