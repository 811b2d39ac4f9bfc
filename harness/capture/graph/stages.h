/* Records kernel nodes of a graph that is being launched. The executable graph is launched in
 * stages, with its other nodes switched off each time: for what a node needs, for the node, and
 * after the last such node for the rest, which is the program's own launch. So every node runs
 * once, in an order that the graph allows, and no memory has to be put back. */
#pragma once

#include "capture/graph/graph.h"

struct stages;

/* Tries the switching that the stages take, and undoes it. Nothing runs. A failure becomes the
 * graph's obstacle. */
void stages_try(struct tracker *tracker, CUgraphExec executable, struct graph *graph);

/* Before the program's launch. The graph must have no obstacle. */
struct stages *stages_create(struct tracker *tracker, CUgraphExec executable, struct graph *graph,
                             CUcontext context, CUstream stream);

/* Records a node, and leaves on only the nodes that have not run. Call it in the graph's order. */
void stages_record(struct stages *stages, const struct graph_node *node, struct turn *turn);

/* After the program's launch, which gave `result`. Leaves the executable graph as the program had
 * it, and frees the stages. */
void stages_end(struct stages *stages, CUresult result);
