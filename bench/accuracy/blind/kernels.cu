// Kernels of known cost, written by a model that had not seen the method, and first run once it was
// fixed. They show whether the accuracy carries over, so nothing may be tuned to them.
#include "helpers.cuh"

#include "rendering.cuh"
#include "tomography.cuh"
#include "vision.cuh"
