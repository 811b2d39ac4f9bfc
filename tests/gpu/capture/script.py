"""A CuPy script for `texcost capture` to record. It takes the output's side, in pixels."""

import sys

import cupy
from cupy.cuda import runtime, texture

SOURCE = r"""
extern "C" __global__ void zoom(float *out, cudaTextureObject_t image, int side, float scale)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * side + x] = tex2D<float>(image, x * scale, y * scale);
}
"""
SIDE = int(sys.argv[1]) if len(sys.argv) > 1 else 2048

format = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
array = texture.CUDAarray(format, 512, 512)
array.copy_from(cupy.arange(512 * 512, dtype=cupy.float32).reshape(512, 512))
image = texture.TextureObject(
    texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
    texture.TextureDescriptor((runtime.cudaAddressModeClamp,) * 2, runtime.cudaFilterModeLinear),
)

# Freeing this leaves a block in the pool, which the next two arrays share.
cupy.zeros(SIDE * SIDE + (1 << 19), dtype=cupy.float32)
before = cupy.ones(1 << 19, dtype=cupy.float32)
out = cupy.zeros((SIDE, SIDE), dtype=cupy.float32)
arguments = (out, image, cupy.int32(SIDE), cupy.float32(0.25))
cupy.RawKernel(SOURCE, "zoom")((SIDE // 16, SIDE // 16), (16, 16), arguments)
print(float(out[100, 100]))
