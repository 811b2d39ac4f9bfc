/* The driver's calls for streams and graphs, which the injected library makes beside a snapshot's.
 */
#pragma once

#include "base/library.h"

#include <cuda.h>

#define STREAM_CALLS(X)                                                                            \
    X(cuStreamGetAttribute)                                                                        \
    X(cuStreamSynchronize)                                                                         \
    X(cuGraphCreate)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphGetNodes)                                                                             \
    X(cuGraphExecGetFlags)                                                                         \
    X(cuGraphNodeGetType)                                                                          \
    X(cuGraphNodeGetDependencies_v2)                                                               \
    X(cuGraphNodeGetEnabled)                                                                       \
    X(cuGraphNodeSetEnabled)                                                                       \
    X(cuGraphKernelNodeGetParams)                                                                  \
    X(cuGraphKernelNodeGetAttribute)                                                               \
    X(cuGraphHostNodeGetParams)                                                                    \
    X(cuGraphExecHostNodeSetParams)                                                                \
    X(cuGraphChildGraphNodeGetGraph)

struct stream_driver {
    STREAM_CALLS(LIBRARY_MEMBER)
};
