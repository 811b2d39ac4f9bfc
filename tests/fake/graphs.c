/* Graphs as they are built. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

static size_t graphs_alive;

bool fake_graphs_are(const char *way)
{
    const char *setting = getenv("FAKE_GPU_GRAPHS");
    return setting && strcmp(setting, way) == 0;
}

size_t fake_graphs_alive(void)
{
    return graphs_alive;
}

CUgraphNode fake_live_node(CUgraphNode node)
{
    if (node->dead || node->owner->dead)
        abort();
    return node;
}

static CUgraph new_graph(void)
{
    enum { MOST_GRAPHS = 64 };
    static struct CUgraph_st graphs[MOST_GRAPHS];
    static _Atomic size_t count;
    size_t index = count++;
    if (index >= MOST_GRAPHS)
        abort();
    return &graphs[index];
}

void fake_set_work(struct work *work, const CUgraphNodeParams *params)
{
    CUgraphNodeParams copy = *params;
    if (copy.type == CU_GRAPH_NODE_TYPE_GRAPH) {
        copy.graph.graph = fake_copy_graph(copy.graph.graph);
        copy.graph.graph->is_child = true;
    } else if (copy.type == CU_GRAPH_NODE_TYPE_KERNEL) {
        copy.kernel.func = copy.kernel.func ? copy.kernel.func : (CUfunction)copy.kernel.kern;
        const struct function *code = copy.kernel.func->function;
        for (size_t i = 0; i < code->params.count; i++) {
            work->pointers[i] = &work->arguments[i];
            memmove(work->pointers[i], copy.kernel.kernelParams[i], code->params.items[i].bytes);
        }
        copy.kernel.kernelParams = work->pointers;
    }
    work->params = copy;
}

CUgraph fake_copy_graph(CUgraph graph)
{
    CUgraph copy = new_graph();
    *copy = *graph;
    for (size_t i = 0; i < graph->count; i++) {
        CUgraphNode node = &copy->nodes[i];
        node->owner = copy;
        node->origin = fake_live_node(&graph->nodes[i]);
        fake_set_work(&node->work, &node->origin->work.params);
        for (size_t k = 0; k < node->need_count; k++)
            node->needs[k] = &copy->nodes[node->needs[k] - graph->nodes];
    }
    return copy;
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    *phGraph = new_graph();
    graphs_alive++;
    return CUDA_SUCCESS;
}

static void end_graph(CUgraph graph)
{
    CUpti_GraphData data = {.graph = graph};
    if (graph->dead)
        abort();
    if (!fake_graphs_are("silent"))
        fake_report(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING,
                    &(CUpti_ResourceData){.resourceDescriptor = &data});
    graph->dead = true;
    for (CUgraphNode node = graph->nodes; node < graph->nodes + graph->count; node++) {
        memset(node->work.arguments, 0, sizeof node->work.arguments);
        if (node->work.params.type == CU_GRAPH_NODE_TYPE_GRAPH)
            end_graph(node->work.params.graph.graph);
    }
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    end_graph(hGraph);
    graphs_alive--;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode hNode)
{
    hNode->dead = true;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies_v2(CUgraph hGraph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edgeData, size_t numDependencies)
{
    for (size_t i = 0; i < numDependencies; i++) {
        to[i]->edges[to[i]->need_count] = edgeData ? edgeData[i] : (CUgraphEdgeData){0};
        to[i]->needs[to[i]->need_count++] = from[i];
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphAddNode_v2(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *needs,
                           const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *params)
{
    CUgraphNode node = *phGraphNode = &hGraph->nodes[hGraph->count++];
    node->owner = hGraph;
    fake_set_work(&node->work, params);
    for (size_t i = 0; i < count; i++)
        cuGraphAddDependencies_v2(hGraph, &needs[i], &node, edges ? &edges[i] : NULL, 1);
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
    *numNodes = hGraph->count;
    for (size_t i = 0; nodes && i < hGraph->count; i++)
        nodes[i] = fake_live_node(&hGraph->nodes[i]);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode hNode, CUgraphNode *needs,
                                       CUgraphEdgeData *edges, size_t *count)
{
    *count = fake_live_node(hNode)->need_count;
    for (size_t i = 0; needs && i < *count; i++) {
        needs[i] = hNode->needs[i];
        edges[i] = hNode->edges[i];
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type)
{
    *type = fake_live_node(hNode)->work.params.type;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode hNode, CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    memcpy(nodeParams, &fake_live_node(hNode)->work.params.kernel, sizeof *nodeParams);
    return CUDA_SUCCESS;
}

CUresult cuGraphHostNodeGetParams(CUgraphNode hNode, CUDA_HOST_NODE_PARAMS *nodeParams)
{
    memcpy(nodeParams, &fake_live_node(hNode)->work.params.host, sizeof *nodeParams);
    return CUDA_SUCCESS;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode hNode, CUDA_MEMCPY3D *nodeParams)
{
    *nodeParams = fake_live_node(hNode)->work.params.memcpy.copyParams;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode hNode, CUDA_MEMSET_NODE_PARAMS *nodeParams)
{
    memcpy(nodeParams, &fake_live_node(hNode)->work.params.memset, sizeof *nodeParams);
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode hNode, CUgraph *phGraph)
{
    *phGraph = fake_live_node(hNode)->work.params.graph.graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       CUkernelNodeAttrValue *value_out)
{
    *value_out = fake_live_node(hNode)->work.attributes[attr];
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode hNode, CUkernelNodeAttrID attr,
                                       const CUkernelNodeAttrValue *value)
{
    fake_live_node(hNode)->work.attributes[attr] = *value;
    return CUDA_SUCCESS;
}
