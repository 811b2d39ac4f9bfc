// Kernels of known cost, written by a model that had not seen the guard, and first run once it was
// fixed. They show whether the accuracy carries over, so nothing may be tuned to them.
#include "helpers.cuh"

// The twin of a fetch of two channels.
__device__ inline float2 sum_and_difference(float x, float y)
{
    return {add(x, y), add(x, -y)};
}

// The thread's place in a launch of two dimensions.
__device__ inline uint2 grid_place()
{
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y};
}

// Where that place is in an image as wide as the launch.
__device__ inline unsigned place_index()
{
    return grid_place().y * gridDim.x * blockDim.x + grid_place().x;
}

#include "rendering.cuh"
#include "tomography.cuh"
#include "vision.cuh"
