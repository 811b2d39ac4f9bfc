#include "capture/graph/executables.h"

#include "capture/timing/counting.h"
#include "capture/timing/part.h"
#include "capture/timing/schedule.h"
#include "capture/track/calls.h"
#include "capture/track/kernels.h"
#include "capture/track/writes.h"

#include <string.h>

const CUpti_CallbackId EXECUTABLES_WATCHED[] = {CALL(cuGraphInstantiate),
                                                CALL(cuGraphInstantiate_v2),
                                                CALL(cuGraphInstantiateWithFlags),
                                                CALL(cuGraphInstantiateWithParams),
                                                CALL(cuGraphInstantiateWithParams_ptsz),
                                                CALL(cuGraphExecUpdate),
                                                CALL(cuGraphExecUpdate_v2),
                                                CALL(cuGraphExecKernelNodeSetParams),
                                                CALL(cuGraphExecKernelNodeSetParams_v2),
                                                CALL(cuGraphExecHostNodeSetParams),
                                                CALL(cuGraphExecChildGraphNodeSetParams),
                                                CALL(cuGraphExecNodeSetParams),
                                                CALL(cuGraphNodeSetEnabled),
                                                CALL(cuGraphExecDestroy),
                                                CALL(cuGraphDestroy),
                                                CALL(cuGraphDestroyNode),
                                                CALL(INVALID)};

static struct executable *find(const struct executables *executables, CUgraphExec handle)
{
    LIST_EACH (each, &executables->all)
        if (each->handle == handle)
            return each;
    return NULL;
}

static void forget(struct executables *executables, CUgraphExec handle)
{
    struct executable *place = find(executables, handle);
    if (!place)
        return;
    struct executable gone = *place;
    *place = executables->all.items[--executables->all.count];
    bool ends_source = gone.source && gone.owns_source;
    LIST_EACH (each, &executables->all)
        ends_source &= each->source != gone.source;
    if (ends_source)
        executables->tracker->driver.cuGraphDestroy(gone.source);
    graph_free(gone.graph);
}

/* Its nodes' handles must never be used again. */
static void invalidate_nodes(struct executable *executable)
{
    if (!graph_is_lone_kernel(executable->graph))
        graph_obstruct(executable->graph, "destroyed", CUDA_SUCCESS);
}

void executables_forget_context(struct executables *executables, CUcontext context)
{
    LIST_EACH (each, &executables->all) {
        if (each->context == context) {
            invalidate_nodes(each);
            each->source = NULL;
        }
    }
}

void executables_note_release(struct executables *executables, CUpti_CallbackId id,
                              const CUpti_CallbackData *call)
{
    if (id == CALL(cuGraphExecDestroy))
        forget(executables, PARAMS(cuGraphExecDestroy)->hGraphExec);
    if (id == CALL(cuGraphDestroyNode))
        LIST_EACH (each, &executables->all)
            if (graph_find(each->graph, PARAMS(cuGraphDestroyNode)->hNode))
                invalidate_nodes(each);
}

static void instantiate(struct executables *executables, CUgraphExec handle, CUgraph source,
                        CUcontext context)
{
    struct tracker *tracker = executables->tracker;
    forget(executables, handle);
    struct graph *graph = graph_read(tracker, source, context);
    cuuint64_t flags = 0;
    CUresult result = tracker->driver.cuGraphExecGetFlags(handle, &flags);
    if (result != CUDA_SUCCESS)
        graph_obstruct(graph, "unreadable", result);
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        executables->hidden.device_launches = true;
        fact_write_graphs(&tracker->facts, &executables->hidden);
    }
    SHRINKING_LIST_PUSH(
        tracker->arena, &executables->all,
        (struct executable){
            .handle = handle, .context = context, .graph = graph, .source = source});
}

static void update(struct tracker *tracker, struct executable *executable, CUgraph from,
                   CUcontext context)
{
    struct graph *graph = graph_read(tracker, from, context);
    graph_inherit(graph, executable->graph);
    graph_free(executable->graph);
    executable->graph = graph;
}

/* The three versions of a kernel node's parameters begin alike, and the last two are the same. */
static void set_kernel(struct tracker *tracker, struct graph *graph, struct graph_node *node,
                       const void *given, size_t bytes, CUcontext context)
{
    CUDA_KERNEL_NODE_PARAMS params = {0};
    memcpy(&params, given, bytes);
    graph_set_kernel(tracker, graph, node, &params, context);
}

static void change_node(struct tracker *tracker, struct graph *graph, CUpti_CallbackId id,
                        const CUpti_CallbackData *call)
{
    /* The parameters of all these calls begin alike. */
    struct graph_node *node = graph_find(graph, PARAMS(cuGraphNodeSetEnabled)->hNode);
    const CUgraphNodeParams *any =
        id == CALL(cuGraphExecNodeSetParams) ? PARAMS(cuGraphExecNodeSetParams)->nodeParams : NULL;
    if (!node || node->type == CU_GRAPH_NODE_TYPE_GRAPH)
        graph_obstruct(graph, node ? "child-update" : "reordered", CUDA_SUCCESS);
    else if (id == CALL(cuGraphNodeSetEnabled))
        node->enabled = PARAMS(cuGraphNodeSetEnabled)->isEnabled;
    else if (id == CALL(cuGraphExecHostNodeSetParams))
        node->host = *PARAMS(cuGraphExecHostNodeSetParams)->nodeParams;
    else if (any && any->type == CU_GRAPH_NODE_TYPE_HOST)
        node->host = (CUDA_HOST_NODE_PARAMS){.fn = any->host.fn, .userData = any->host.userData};
    else if (any && any->type == CU_GRAPH_NODE_TYPE_KERNEL)
        set_kernel(tracker, graph, node, &any->kernel, sizeof(CUDA_KERNEL_NODE_PARAMS),
                   call->context);
    else if (id == CALL(cuGraphExecKernelNodeSetParams_v2))
        graph_set_kernel(tracker, graph, node,
                         PARAMS(cuGraphExecKernelNodeSetParams_v2)->nodeParams, call->context);
    else if (id == CALL(cuGraphExecKernelNodeSetParams))
        set_kernel(tracker, graph, node, PARAMS(cuGraphExecKernelNodeSetParams)->nodeParams,
                   sizeof(CUDA_KERNEL_NODE_PARAMS_v1), call->context);
}

void executables_note_change(struct executables *executables, CUpti_CallbackId id,
                             const CUpti_CallbackData *call)
{
    struct executable *executable = NULL;
    if (!executables->followed)
        return;
    /* In each group, the parameters begin alike. */
    switch (id) {
    case CALL(cuGraphInstantiate):
    case CALL(cuGraphInstantiate_v2):
    case CALL(cuGraphInstantiateWithFlags):
    case CALL(cuGraphInstantiateWithParams):
    case CALL(cuGraphInstantiateWithParams_ptsz):
        instantiate(executables, *PARAMS(cuGraphInstantiateWithFlags)->phGraphExec,
                    PARAMS(cuGraphInstantiateWithFlags)->hGraph, call->context);
        break;
    case CALL(cuGraphExecUpdate):
    case CALL(cuGraphExecUpdate_v2):
        executable = find(executables, PARAMS(cuGraphExecUpdate_v2)->hGraphExec);
        if (executable)
            update(executables->tracker, executable, PARAMS(cuGraphExecUpdate_v2)->hGraph,
                   call->context);
        break;
    case CALL(cuGraphExecKernelNodeSetParams):
    case CALL(cuGraphExecKernelNodeSetParams_v2):
    case CALL(cuGraphExecHostNodeSetParams):
    case CALL(cuGraphExecChildGraphNodeSetParams):
    case CALL(cuGraphExecNodeSetParams):
    case CALL(cuGraphNodeSetEnabled):
        executable = find(executables, PARAMS(cuGraphNodeSetEnabled)->hGraphExec);
        if (executable)
            change_node(executables->tracker, executable->graph, id, call);
        break;
    default:
        break;
    }
}

static bool may_need_switching(const struct graph *graph)
{
    bool wanted = false;
    LIST_EACH (node, &graph->nodes)
        wanted |= node->kernel && node->kernel->fact.wanted;
    return wanted && !graph->obstacle.cause && !graph_is_lone_kernel(graph);
}

void executables_before_destroy(struct executables *executables, CUgraph *argument)
{
    const struct tracker *tracker = executables->tracker;
    bool needed = false;
    LIST_EACH (each, &executables->all)
        needed |= *argument && each->source == *argument && may_need_switching(each->graph);
    executables->swap = (struct graph_swap){.real = *argument};
    if (needed && !turns_are_over(tracker) &&
        tracker->driver.cuGraphCreate(&executables->swap.empty, 0) == CUDA_SUCCESS)
        *argument = executables->swap.empty;
}

static void forget_source(struct executables *executables, CUgraph source)
{
    LIST_EACH (each, &executables->all) {
        if (source && each->source == source) {
            invalidate_nodes(each);
            each->source = NULL;
        }
    }
}

void executables_note_destruction(struct executables *executables, CUgraph graph)
{
    executables->swap.destroyed_real |= graph == executables->swap.real;
    executables->swap.destroyed_empty |= graph && graph == executables->swap.empty;
    forget_source(executables, graph);
}

void executables_after_destroy(struct executables *executables)
{
    struct graph_swap swap = executables->swap;
    if (!swap.destroyed_empty)
        forget_source(executables, swap.real);
    if (swap.empty && swap.destroyed_real && !swap.destroyed_empty)
        executables->tracker->driver.cuGraphDestroy(swap.empty);
    LIST_EACH (each, &executables->all)
        each->owns_source |= each->source == swap.real;
}

static bool runs_kernel(const struct graph_node *node)
{
    return node->kernel && node->enabled;
}

static void count_launches(struct tracker *tracker, struct graph *graph, CUcontext context)
{
    LIST_EACH (node, &graph->nodes) {
        if (!node->kernel && node->enabled && context)
            node->kernel = kernel_identify(tracker, node->launch.function);
        if (runs_kernel(node))
            node->kernel->fact.launches++;
    }
    /* Writing a count is slow, and a large graph has many nodes of each kernel. */
    LIST_EACH (node, &graph->nodes)
        if (runs_kernel(node) && node->kernel->saved_launches != node->kernel->fact.launches)
            kernel_save(tracker, node->kernel);
}

/* Counts a node as it is launched, and takes the turn that is due for it, if one is. */
static struct turn *take_turn(struct tracker *tracker, struct graph_node *node, CUcontext context)
{
    if (node->destination && node->enabled)
        writes_note_memory(tracker, node->destination, node->writes_array);
    if (!runs_kernel(node))
        return NULL;
    if (!tracker->settings.is_profile)
        return node->kernel->fact.wanted ? turns_count(tracker) : NULL;
    if (!node->class)
        node->class = counting_classify(tracker, node->kernel, NULL, &node->launch).class;
    void *extra[3];
    struct seen_launch known = {graph_launch_of(node, extra), node->kernel, node->class};
    bool is_counted = part_has_thread();
    counting_note_textures(tracker, &known, &known.launch, is_counted);
    if (!is_counted)
        return NULL;
    uint64_t index = timeline_note_node(node->class);
    return schedule_may_be_due(node->class, index)
               ? schedule_take(tracker, node->class, index, context)
               : NULL;
}

static struct obstacle find_obstacle(const struct executables *executables,
                                     const struct executable *executable,
                                     const struct graph_node *node, CUcontext context,
                                     CUstream stream, bool is_first)
{
    struct tracker *tracker = executables->tracker;
    /* A graph that a kernel launches may wait for the end of this one, which would come early. */
    if (executables->hidden.device_launches)
        return (struct obstacle){.cause = "device-launch"};
    if (!context || (node->launch.context && node->launch.context != context))
        return (struct obstacle){.cause = "other-context"};
    struct obstacle obstacle =
        turns_stream_obstacle(tracker, &(struct launch){.context = context, .stream = stream});
    if (obstacle.cause)
        return obstacle;
    if (is_first)
        stages_try(tracker, executable->handle, executable->graph);
    return executable->graph->obstacle;
}

struct stages *executables_launch(struct executables *executables, CUgraphExec handle,
                                  CUcontext context, CUstream stream)
{
    struct tracker *tracker = executables->tracker;
    const struct executable *executable = find(executables, handle);
    if ((!executable || executable->graph->hides_kernels) && !executables->hidden.position)
        fact_write_graphs(&tracker->facts, &executables->hidden);
    if (!executable || calls_is_capturing(tracker, stream))
        return NULL;
    struct graph *graph = executable->graph;
    count_launches(tracker, graph, context);
    if (turns_are_over(tracker))
        return NULL;
    struct stages *stages = NULL;
    index_list order = graph_order(graph);
    LIST_EACH (index, &order) {
        struct graph_node *node = &graph->nodes.items[*index];
        struct turn *turn = take_turn(tracker, node, context);
        if (!turn)
            continue;
        struct obstacle obstacle =
            find_obstacle(executables, executable, node, context, stream, !stages);
        if (obstacle.cause) {
            turns_pass(tracker, node->kernel, turn, obstacle);
            continue;
        }
        if (!stages)
            stages = stages_create(tracker, handle, graph, context, stream);
        stages_record(stages, node, turn);
    }
    graph_note_launch(tracker, graph);
    return stages;
}
