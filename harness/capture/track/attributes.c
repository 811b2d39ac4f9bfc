#include "capture/track/attributes.h"

enum { WHOLE_CARVEOUT_PERCENT = 100 };

void attributes_add(struct attributes *attributes, const CUlaunchAttribute *given)
{
    const CUlaunchAttributeValue *value = &given->value;
    if (given->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value->cooperative)
        attributes->special = "cooperative";
    else if (given->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && !attributes->special &&
             value->clusterDim.x * value->clusterDim.y * value->clusterDim.z > 1)
        attributes->special = "cluster";
    else if (given->id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        attributes->carveout = value->sharedMemCarveout <= WHOLE_CARVEOUT_PERCENT;
    else if (given->id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        attributes->access_policy = value->accessPolicyWindow.num_bytes > 0;
}

struct attributes attributes_of_stream(const struct capture_driver *driver, CUstream stream)
{
    struct attributes attributes = {0};
    CUlaunchAttribute window = {.id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
    if (driver->cuStreamGetAttribute(stream, window.id, &window.value) == CUDA_SUCCESS)
        attributes_add(&attributes, &window);
    return attributes;
}

struct attributes attributes_of_node(const struct capture_driver *driver, CUgraphNode node)
{
    static const CUlaunchAttributeID ASKED[] = {
        CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
        CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
    struct attributes attributes = {0};
    for (size_t i = 0; i < COUNT_OF(ASKED); i++) {
        CUlaunchAttribute found = {.id = ASKED[i]};
        if (driver->cuGraphKernelNodeGetAttribute(node, found.id, &found.value) != CUDA_SUCCESS)
            continue;
        /* A node's carveout of 0 cannot be told from one that was never set. */
        if (found.id != CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ||
            found.value.sharedMemCarveout)
            attributes_add(&attributes, &found);
    }
    return attributes;
}
