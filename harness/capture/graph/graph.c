#include "capture/graph/graph.h"

#include "capture/track/calls.h"
#include "capture/track/kernels.h"
#include "capture/track/wait.h"
#include "capture/track/writes.h"

#include <string.h>

void graph_obstruct(struct graph *graph, const char *cause, CUresult result)
{
    if (!graph->obstacle.cause)
        graph->obstacle = (struct obstacle){cause, result};
}

static bool was_read(struct graph *graph, CUresult result)
{
    if (result != CUDA_SUCCESS) {
        graph_obstruct(graph, "unreadable", result);
        graph->hides_kernels = true;
    }
    return result == CUDA_SUCCESS;
}

struct graph_node *graph_find(const struct graph *graph, CUgraphNode handle)
{
    LIST_EACH (node, &graph->nodes)
        if (node->handle == handle)
            return node;
    return NULL;
}

/* The program may give a CUkernel in place of a function. */
static CUfunction resolve(const struct tracker *tracker, CUfunction launched)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    if (tracker->driver.cuFuncGetModule(&module, launched) == CUDA_SUCCESS)
        return launched;
    tracker->driver.cuKernelGetFunction(&function, (CUkernel)launched);
    return function;
}

static bool copy_arguments(const struct tracker *tracker, struct graph *graph,
                           struct graph_node *node, const CUDA_KERNEL_NODE_PARAMS *params)
{
    CUfunction function = resolve(tracker, node->launch.function);
    const char *packed = calls_packed_arguments(params->extra);
    size_t count = 0, total = 0, offset = 0, bytes = 0;
    for (; function &&
           tracker->driver.cuFuncGetParamInfo(function, count, &offset, &bytes) == CUDA_SUCCESS;
         count++)
        total = offset + bytes > total ? offset + bytes : total;
    if (!count || (!params->kernelParams && !packed))
        return false;
    /* Programs set new arguments before every launch, so the room is used again. */
    if (total > node->argument_room) {
        node->arguments = arena_alloc(graph->arena, total, 1);
        node->argument_room = total;
    }
    for (size_t i = 0; i < count; i++) {
        tracker->driver.cuFuncGetParamInfo(function, i, &offset, &bytes);
        memcpy(node->arguments + offset,
               params->kernelParams ? params->kernelParams[i] : packed + offset, bytes);
    }
    return true;
}

void graph_set_kernel(struct tracker *tracker, struct graph *graph, struct graph_node *node,
                      const CUDA_KERNEL_NODE_PARAMS *params, CUcontext context)
{
    node->launch =
        (struct launch){.context = node->launch.context,
                        .function = params->func ? params->func : (CUfunction)params->kern,
                        .grid = {params->gridDimX, params->gridDimY, params->gridDimZ},
                        .block = {params->blockDimX, params->blockDimY, params->blockDimZ},
                        .shared_bytes = params->sharedMemBytes};
    /* With no context there is no device, whose architecture decides which PTX is the kernel's. */
    node->kernel = context ? kernel_identify(tracker, node->launch.function) : NULL;
    node->class = NULL;
    bool may_be_chosen = !turns_are_over(tracker) && (!node->kernel || node->kernel->fact.wanted);
    node->has_arguments = (may_be_chosen || tracker->settings.counts_writes) &&
                          copy_arguments(tracker, graph, node, params);
}

static void read_kernel(struct tracker *tracker, struct graph *graph, struct graph_node *node,
                        CUcontext context)
{
    const struct capture_driver *driver = &tracker->driver;
    CUDA_KERNEL_NODE_PARAMS params = {0};
    if (!was_read(graph, driver->cuGraphKernelNodeGetParams(node->handle, &params)))
        return;
    node->launch.context = params.ctx ? params.ctx : context;
    graph_set_kernel(tracker, graph, node, &params, context);
    if (turns_are_over(tracker))
        return;
    node->attributes = attributes_of_node(driver, node->handle);
    CUlaunchAttribute updatable = {.id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE};
    if (driver->cuGraphKernelNodeGetAttribute(node->handle, updatable.id, &updatable.value) ==
            CUDA_SUCCESS &&
        updatable.value.deviceUpdatableKernelNode.deviceUpdatable)
        graph_obstruct(graph, "device-update", CUDA_SUCCESS);
}

/* A node mostly needs those just before it, so the search goes backwards from `near`. */
static size_t index_near(const struct graph *graph, CUgraphNode handle, size_t near)
{
    size_t count = graph->nodes.count;
    for (size_t step = 1; step < count; step++)
        if (graph->nodes.items[(near + count - step) % count].handle == handle)
            return (near + count - step) % count;
    return count;
}

static void read_needs(const struct capture_driver *driver, struct graph *graph, size_t index)
{
    struct graph_node *node = &graph->nodes.items[index];
    size_t count = 0;
    if (!was_read(graph, driver->cuGraphNodeGetDependencies_v2(node->handle, NULL, NULL, &count)) ||
        !count)
        return;
    CUgraphNode *handles = ARENA_NEW(graph->arena, CUgraphNode, count);
    CUgraphEdgeData *edges = ARENA_NEW(graph->arena, CUgraphEdgeData, count);
    if (!was_read(graph,
                  driver->cuGraphNodeGetDependencies_v2(node->handle, handles, edges, &count)))
        return;
    for (size_t i = 0; i < count; i++) {
        size_t need = index_near(graph, handles[i], index);
        if (edges[i].type != CU_GRAPH_DEPENDENCY_TYPE_DEFAULT || edges[i].from_port)
            graph_obstruct(graph, "programmatic", CUDA_SUCCESS);
        if (was_read(graph, need < graph->nodes.count ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND))
            LIST_PUSH(graph->arena, &node->needs, need);
    }
}

/* Why a node of this type cannot be kept from running, or run three times in place of once. */
static const char *obstacle_of(CUgraphNodeType type)
{
    switch (type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return NULL;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return "conditional";
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return "allocation";
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return "semaphore";
    default:
        return "unknown-node";
    }
}

static void read_destination(const struct capture_driver *driver, struct graph_node *node)
{
    CUDA_MEMCPY3D copy = {0};
    CUDA_MEMSET_NODE_PARAMS set = {0};
    if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        driver->cuGraphMemcpyNodeGetParams(node->handle, &copy);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMSET)
        driver->cuGraphMemsetNodeGetParams(node->handle, &set);
    node->destination = set.dst ? set.dst : writes_destination(&copy);
    node->writes_array = copy.dstMemoryType == CU_MEMORYTYPE_ARRAY;
}

static void read_node(struct tracker *tracker, struct graph *graph, struct graph_node *node,
                      CUcontext context)
{
    const struct capture_driver *driver = &tracker->driver;
    if (!was_read(graph, driver->cuGraphNodeGetType(node->handle, &node->type)))
        return;
    graph_obstruct(graph, obstacle_of(node->type), CUDA_SUCCESS);
    graph->hides_kernels |= node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        read_kernel(tracker, graph, node, context);
    else if (node->type == CU_GRAPH_NODE_TYPE_HOST)
        was_read(graph, driver->cuGraphHostNodeGetParams(node->handle, &node->host));
    else if (tracker->settings.counts_writes)
        read_destination(driver, node);
}

static void read_nodes(struct tracker *tracker, struct graph *graph, CUgraph source,
                       CUcontext context)
{
    size_t first = graph->nodes.count, count = 0;
    if (!was_read(graph, tracker->driver.cuGraphGetNodes(source, NULL, &count)) || !count)
        return;
    CUgraphNode *handles = ARENA_NEW(graph->arena, CUgraphNode, count);
    if (!was_read(graph, tracker->driver.cuGraphGetNodes(source, handles, &count)))
        return;
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(graph->arena, &graph->nodes,
                  (struct graph_node){
                      .handle = handles[i], .type = CU_GRAPH_NODE_TYPE_EMPTY, .enabled = true});
    for (size_t i = first; i < graph->nodes.count; i++) {
        read_node(tracker, graph, &graph->nodes.items[i], context);
        read_needs(&tracker->driver, graph, i);
    }
}

/* Its nodes start after what the node that holds it needs, and that node ends after them. */
static void read_child(struct tracker *tracker, struct graph *graph, size_t holder,
                       CUcontext context)
{
    CUgraph child = NULL;
    size_t first = graph->nodes.count, outer_needs = graph->nodes.items[holder].needs.count;
    if (was_read(graph, tracker->driver.cuGraphChildGraphNodeGetGraph(
                            graph->nodes.items[holder].handle, &child)))
        read_nodes(tracker, graph, child, context);
    index_list *needs = &graph->nodes.items[holder].needs;
    for (size_t inner = first; inner < graph->nodes.count; inner++) {
        for (size_t i = 0; i < outer_needs; i++)
            LIST_PUSH(graph->arena, &graph->nodes.items[inner].needs, needs->items[i]);
        LIST_PUSH(graph->arena, needs, inner);
    }
}

struct graph *graph_read(struct tracker *tracker, CUgraph source, CUcontext context)
{
    struct arena *arena = arena_create();
    struct graph *graph = ARENA_NEW(arena, struct graph, 1);
    graph->arena = arena;
    read_nodes(tracker, graph, source, context);
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i].type == CU_GRAPH_NODE_TYPE_GRAPH)
            read_child(tracker, graph, i, context);
    return graph;
}

void graph_free(struct graph *graph)
{
    arena_destroy(graph->arena);
}

/* The driver pairs nodes by the order of their edges. If all of them lie alike in both lists, it
 * has paired the nodes by their places. */
static bool is_alike(const struct graph *one, const struct graph *other)
{
    bool alike = one->nodes.count == other->nodes.count;
    for (size_t i = 0; alike && i < one->nodes.count; i++) {
        const struct graph_node *a = &one->nodes.items[i], *b = &other->nodes.items[i];
        alike = a->type == b->type && a->needs.count == b->needs.count;
        for (size_t k = 0; alike && k < a->needs.count; k++)
            alike = a->needs.items[k] == b->needs.items[k];
    }
    return alike;
}

void graph_inherit(struct graph *graph, const struct graph *old)
{
    bool alike = is_alike(graph, old);
    graph_obstruct(graph, old->obstacle.cause, old->obstacle.result);
    if (!alike)
        graph_obstruct(graph, "reordered", CUDA_SUCCESS);
    for (size_t i = 0; alike && i < graph->nodes.count; i++) {
        graph->nodes.items[i].handle = old->nodes.items[i].handle;
        graph->nodes.items[i].enabled = old->nodes.items[i].enabled;
    }
}

bool graph_is_lone_kernel(const struct graph *graph)
{
    size_t count = 0;
    LIST_EACH (node, &graph->nodes)
        count += node->type != CU_GRAPH_NODE_TYPE_EMPTY && node->type != CU_GRAPH_NODE_TYPE_GRAPH &&
                 node->type != CU_GRAPH_NODE_TYPE_EVENT_RECORD;
    return count == 1;
}

index_list graph_order(struct graph *graph)
{
    if (graph->order.items)
        return graph->order;
    struct arena *arena = graph->arena;
    size_t count = graph->nodes.count;
    index_list order = {ARENA_NEW(arena, size_t, count), 0};
    bool *placed = ARENA_NEW(arena, bool, count);
    for (size_t sweep = 0; sweep < count && order.count < count; sweep++) {
        for (size_t i = 0; i < count; i++) {
            bool ready = !placed[i];
            LIST_EACH (need, &graph->nodes.items[i].needs)
                ready = ready && placed[*need];
            if (ready)
                order.items[order.count++] = i;
            placed[i] |= ready;
        }
    }
    graph->order = order;
    return order;
}

struct launch graph_launch_of(const struct graph_node *node, void *extra[3])
{
    struct launch launch = node->launch;
    extra[0] = CU_LAUNCH_PARAM_BUFFER_POINTER;
    extra[1] = node->arguments;
    extra[2] = CU_LAUNCH_PARAM_END;
    launch.extra = node->has_arguments ? extra : NULL;
    return launch;
}

void graph_note_launch(struct tracker *tracker, const struct graph *graph)
{
    LIST_EACH (node, &graph->nodes) {
        void *extra[3];
        struct launch launch = graph_launch_of(node, extra);
        if (node->enabled && node->type == CU_GRAPH_NODE_TYPE_KERNEL)
            wait_note_launch(tracker, node->kernel, &launch);
        /* A host node may wait for the launching thread too. */
        else if (node->type == CU_GRAPH_NODE_TYPE_HOST)
            wait_note_launch(tracker, NULL, &launch);
    }
}
