#include "capture/graph/stages.h"

#include "capture/snapshot/snapshot.h"
#include "capture/timing/schedule.h"
#include "capture/track/wait.h"

enum stage { REST = 1, ANCESTORS = 2, NODE = 4, DONE = 8, NOT_DONE = REST | ANCESTORS | NODE };

struct stages {
    struct arena *arena;
    struct tracker *tracker;
    CUgraphExec executable;
    struct graph *graph;
    CUcontext context;
    CUstream stream;
    enum stage *stage_of;        /* for each node; NULL if nothing is switched */
    CUresult failure;            /* of the first stage that had one */
    struct snapshot *unfinished; /* if the program's own launch is the node's */
    struct turn *unfinished_turn;
};

static void do_nothing(void *data)
{
    (void)data;
}

static bool has_switch(const struct graph_node *node)
{
    return node->type == CU_GRAPH_NODE_TYPE_KERNEL || node->type == CU_GRAPH_NODE_TYPE_MEMCPY ||
           node->type == CU_GRAPH_NODE_TYPE_MEMSET;
}

/* A node that the program has switched off stays off. Events and empty nodes may run each time. */
static CUresult switch_node(const struct capture_driver *driver, CUgraphExec executable,
                            const struct graph_node *node, bool on)
{
    static const CUDA_HOST_NODE_PARAMS IDLE = {.fn = do_nothing};
    if (node->type == CU_GRAPH_NODE_TYPE_HOST)
        return driver->cuGraphExecHostNodeSetParams(executable, node->handle,
                                                    on ? &node->host : &IDLE);
    if (has_switch(node) && node->enabled)
        return driver->cuGraphNodeSetEnabled(executable, node->handle, on);
    return CUDA_SUCCESS;
}

static CUresult expect_switch(const struct capture_driver *driver, CUgraphExec executable,
                              const struct graph_node *node, bool on)
{
    unsigned found = on;
    CUresult result = has_switch(node)
                          ? driver->cuGraphNodeGetEnabled(executable, node->handle, &found)
                          : CUDA_SUCCESS;
    return result == CUDA_SUCCESS && !found == on ? CUDA_ERROR_NOT_SUPPORTED : result;
}

static CUresult try_node(const struct capture_driver *driver, CUgraphExec executable,
                         const struct graph_node *node)
{
    CUresult result = expect_switch(driver, executable, node, node->enabled);
    /* On first, so that a node is never switched off unless it can be switched on again. */
    if (result == CUDA_SUCCESS)
        result = switch_node(driver, executable, node, true);
    if (result != CUDA_SUCCESS)
        return result;
    result = switch_node(driver, executable, node, false);
    if (result == CUDA_SUCCESS)
        result = expect_switch(driver, executable, node, false);
    CUresult restored = switch_node(driver, executable, node, true);
    return result != CUDA_SUCCESS ? result : restored;
}

void stages_try(struct tracker *tracker, CUgraphExec executable, struct graph *graph)
{
    if (graph_is_lone_kernel(graph))
        return;
    LIST_EACH (node, &graph->nodes) {
        CUresult result =
            graph->obstacle.cause ? CUDA_SUCCESS : try_node(&tracker->driver, executable, node);
        if (result != CUDA_SUCCESS)
            graph_obstruct(graph, "unswitchable", result);
    }
}

static void divide(struct stages *stages, size_t chosen)
{
    struct graph *graph = stages->graph;
    index_list order = graph_order(graph);
    if (!stages->stage_of)
        stages->stage_of = ARENA_NEW(stages->arena, enum stage, graph->nodes.count);
    enum stage *stage_of = stages->stage_of;
    for (size_t i = 0; i < graph->nodes.count; i++)
        stage_of[i] = stage_of[i] == DONE ? DONE : i == chosen ? NODE : REST;
    for (size_t i = order.count; i-- > 0;)
        if (stage_of[order.items[i]] & (NODE | ANCESTORS))
            LIST_EACH (need, &graph->nodes.items[order.items[i]].needs)
                stage_of[*need] = stage_of[*need] == DONE ? DONE : ANCESTORS;
}

/* Switches on the nodes of these stages, and the others off. Gives the first failure. */
static CUresult select_stages(const struct stages *stages, unsigned selected)
{
    CUresult first = CUDA_SUCCESS;
    for (size_t i = 0; i < stages->graph->nodes.count; i++) {
        CUresult result =
            switch_node(&stages->tracker->driver, stages->executable,
                        &stages->graph->nodes.items[i], stages->stage_of[i] & selected);
        first = first != CUDA_SUCCESS ? first : result;
    }
    return first;
}

/* Once the stage is launched, its nodes are done. */
static CUresult run_stage(const struct stages *stages, enum stage stage)
{
    const struct capture_driver *driver = &stages->tracker->driver;
    CUresult result = select_stages(stages, stage);
    if (result == CUDA_SUCCESS)
        result = driver->cuGraphLaunch(stages->executable, stages->stream);
    if (result != CUDA_SUCCESS)
        return result;
    for (size_t i = 0; i < stages->graph->nodes.count; i++)
        stages->stage_of[i] = stages->stage_of[i] == stage ? DONE : stages->stage_of[i];
    graph_note_launch(stages->tracker, stages->graph);
    result = wait_for_device(stages->tracker, stages->context);
    /* A graph may run on several contexts. */
    return result == CUDA_SUCCESS ? driver->cuStreamSynchronize(stages->stream) : result;
}

static struct snapshot *begin_snapshot(const struct stages *stages, const struct graph_node *node,
                                       struct turn *turn)
{
    void *extra[3];
    struct launch launch = graph_launch_of(node, extra);
    launch.context = stages->context;
    struct snapshot *snapshot =
        snapshot_begin(stages->tracker, node->kernel, turn, &launch, node->attributes);
    if (!snapshot)
        schedule_end(stages->tracker, turn, false);
    return snapshot;
}

struct stages *stages_create(struct tracker *tracker, CUgraphExec executable, struct graph *graph,
                             CUcontext context, CUstream stream)
{
    struct arena *arena = arena_create();
    struct stages *stages = ARENA_NEW(arena, struct stages, 1);
    *stages = (struct stages){.arena = arena,
                              .tracker = tracker,
                              .executable = executable,
                              .graph = graph,
                              .context = context,
                              .stream = stream};
    return stages;
}

void stages_record(struct stages *stages, const struct graph_node *node, struct turn *turn)
{
    /* A snapshot refuses a special launch before it reads anything. */
    if (graph_is_lone_kernel(stages->graph) || node->attributes.special) {
        stages->unfinished = begin_snapshot(stages, node, turn);
        stages->unfinished_turn = turn;
        return;
    }
    divide(stages, (size_t)(node - stages->graph->nodes.items));
    if (stages->failure == CUDA_SUCCESS)
        stages->failure = run_stage(stages, ANCESTORS);
    if (stages->failure == CUDA_SUCCESS) {
        struct snapshot *snapshot = begin_snapshot(stages, node, turn);
        if (snapshot) {
            stages->failure = run_stage(stages, NODE);
            schedule_end(stages->tracker, turn, snapshot_end(snapshot, stages->failure));
        }
    } else {
        turns_pass(stages->tracker, node->kernel, turn,
                   (struct obstacle){stages->failure == CUDA_ERROR_NOT_READY ? "waiting" : "failed",
                                     stages->failure});
    }
    select_stages(stages, NOT_DONE);
}

void stages_end(struct stages *stages, CUresult result)
{
    if (stages->unfinished)
        schedule_end(stages->tracker, stages->unfinished_turn,
                     snapshot_end(stages->unfinished, result));
    if (stages->stage_of)
        select_stages(stages, NOT_DONE | DONE);
    arena_destroy(stages->arena);
}
