/* A copy of what an executable graph will do. The driver tells this only of the graph that it was
 * made from, which the program may change or destroy. */
#pragma once

#include "capture/timing/timeline.h"
#include "capture/track/attributes.h"
#include "capture/track/turns.h"

struct graph_node {
    CUgraphNode handle;
    CUgraphNodeType type;
    index_list needs; /* the nodes that end before it starts; a child graph needs its own nodes */
    bool enabled;
    CUDA_HOST_NODE_PARAMS host;
    uint64_t destination; /* the array or the address that a copy or a memset writes, or 0 */
    bool writes_array;

    /* Of a kernel node. */
    struct launch launch; /* without its arguments */
    struct attributes attributes;
    struct kernel *kernel;     /* NULL until it is identified */
    struct timed_class *class; /* NULL until a profile counts it */
    bool has_arguments;
    char *arguments; /* packed */
    size_t argument_room;
};

/* The nodes of child graphs are listed with the others. */
struct graph {
    struct arena *arena;
    LIST(struct graph_node) nodes;
    index_list order;         /* empty until graph_order is called */
    struct obstacle obstacle; /* to recording any node */
    bool hides_kernels;       /* it may run kernels that are not listed */
};

/* `context` is the current one. Never NULL: what cannot be read becomes an obstacle. */
struct graph *graph_read(struct tracker *tracker, CUgraph source, CUcontext context);
void graph_free(struct graph *graph);

/* Only the first obstacle is kept. */
void graph_obstruct(struct graph *graph, const char *cause, CUresult result);

/* NULL if there is none. */
struct graph_node *graph_find(const struct graph *graph, CUgraphNode handle);

/* Copies a kernel node's new parameters. */
void graph_set_kernel(struct tracker *tracker, struct graph *graph, struct graph_node *node,
                      const CUDA_KERNEL_NODE_PARAMS *params, CUcontext context);

/* After cuGraphExecUpdate: `graph` takes the place of `old`, whose handles still name the nodes. */
void graph_inherit(struct graph *graph, const struct graph *old);

/* Whether one kernel is all that it runs or waits for, so that it can be recorded as a whole. */
bool graph_is_lone_kernel(const struct graph *graph);

/* A kernel node's launch, with its arguments. `extra` is room for them, and must last as long. */
struct launch graph_launch_of(const struct graph_node *node, void *extra[3]);

/* As wait_note_launch, for each node. */
void graph_note_launch(struct tracker *tracker, const struct graph *graph);

/* The nodes' indices, each after those that it needs, and otherwise in the order of the list. */
index_list graph_order(struct graph *graph);
