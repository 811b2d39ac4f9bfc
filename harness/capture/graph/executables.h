/* The program's executable graphs, from their instantiation to their end. Each launch of one is a
 * launch of its kernel nodes. */
#pragma once

#include "capture/graph/stages.h"

#include <cupti.h>

struct executable {
    CUgraphExec handle;
    CUcontext context;
    struct graph *graph;
    CUgraph source;   /* what it was made from; NULL once that is gone */
    bool owns_source; /* the program has destroyed that, but we kept it and must free it */
};

/* A call of cuGraphDestroy: see executables_before_destroy. */
struct graph_swap {
    CUgraph real, empty;
    bool destroyed_real, destroyed_empty; /* as the driver reported */
};

struct executables {
    struct tracker *tracker;
    bool followed;             /* whether CUPTI reports all that changes them */
    struct fact_graphs hidden; /* written once kernels may have run unseen */
    SHRINKING_LIST(struct executable) all;
    struct graph_swap swap;
};

/* The calls to follow, besides launches. Ends with CUPTI_DRIVER_TRACE_CBID_INVALID. */
extern const CUpti_CallbackId EXECUTABLES_WATCHED[];

/* Before any call, and after any that succeeded. */
void executables_note_release(struct executables *executables, CUpti_CallbackId id,
                              const CUpti_CallbackData *call);
void executables_note_change(struct executables *executables, CUpti_CallbackId id,
                             const CUpti_CallbackData *call);

void executables_forget_context(struct executables *executables, CUcontext context);

/* Nodes are switched by their handles, which end with the graph that holds them, and programs often
 * destroy that right after instantiating it. So if it has a wanted kernel, the argument of
 * cuGraphDestroy is swapped for an empty graph, and the real one ends with its last executable.
 * CUPTI does not promise that the driver sees the swap. The real graph is used again only if the
 * empty one's destruction is reported between the two calls, and its own is not. */
void executables_before_destroy(struct executables *executables, CUgraph *argument);
void executables_note_destruction(struct executables *executables, CUgraph graph);
void executables_after_destroy(struct executables *executables);

/* Before cuGraphLaunch. NULL unless some of its nodes are recorded. */
struct stages *executables_launch(struct executables *executables, CUgraphExec handle,
                                  CUcontext context, CUstream stream);
