"""Usage: solver.py OUTPUT

A CuPy solver for `texcost try`, which copies new texels into its texture at every fourth step.
"""

import sys

import cupy as cp
from cupy.cuda import runtime, texture

SIDE, DEPTH, STEPS = 128, 64, 40
SOURCE = r"""
__constant__ float2 turn;

extern "C" __global__ void gather(cudaTextureObject_t slices, float *sums)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    const float x = i - 64, y = j - 64, z = blockIdx.z * 8;
    float column[8] = {};
    for (int round = 0; round < 6; round++)
        for (int slice = 0; slice < 64; slice++)
#pragma unroll
            for (int k = 0; k < 8; k++)
                column[k] += tex3D<float>(slices, x * turn.x + y * turn.y + 0.11f * slice + round + 64,
                                          1.3f * (z + k) + 0.2f * y, slice + 0.5f);
    for (int k = 0; k < 8; k++)
        sums[((blockIdx.z * 8 + k) * 128 + j) * 128 + i] += column[k] / 384;
}
"""

module = cp.RawModule(code=SOURCE)
gather = module.get_function("gather")
turn = cp.ndarray(2, cp.float32, module.get_global("turn"))
texel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
array = texture.CUDAarray(texel, SIDE, SIDE, DEPTH)
slices = texture.TextureObject(
    texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
    texture.TextureDescriptor([runtime.cudaAddressModeClamp] * 3, runtime.cudaFilterModeLinear, 0),
)
sums = cp.zeros((DEPTH, SIDE, SIDE), cp.float32)
ramp = cp.arange(SIDE, dtype=cp.float32)
for step in range(STEPS):
    if step % 4 == 0:
        array.copy_from(1 + cp.sin(0.05 * ramp + 0.4 * step) + 0.3 * sums / (step + 1))
    # A kernel writes the constant.
    cp.cos(ramp[:2] * 1.57 + 0.1 * step, out=turn)
    gather((SIDE // 16, SIDE // 16, DEPTH // 8), (16, 16), (slices, sums))
sums.get().tofile(sys.argv[1])
