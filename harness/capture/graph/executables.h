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
    bool owns_source; /* the program takes that for destroyed */
};

/* A call of cuGraphDestroy: see executables_before_destroy. */
struct graph_swap {
    CUgraph real, decoy;
    bool real_died, decoy_died;
};

struct executables {
    struct choice *choice;
    bool followed;        /* whether CUPTI reports all that changes them */
    bool device_launches; /* whether a kernel may launch one */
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
 * decoy's death is reported between the two calls, and its own is not. */
void executables_before_destroy(struct executables *executables, CUgraph *argument);
void executables_note_death(struct executables *executables, CUgraph graph);
void executables_after_destroy(struct executables *executables);

/* Before cuGraphLaunch. NULL unless some of its nodes are recorded. */
struct stages *executables_launch(struct executables *executables, CUgraphExec handle,
                                  CUcontext context, CUstream stream);
