"""A CuPy kernel that writes a JAX array, inside the block that JAX takes of most of the GPU."""

import cupy
import jax.numpy as jnp
import numpy
from cupy.cuda import runtime, texture

SIDE = 2048
SOURCE = r"""
extern "C" __global__ void smear(cudaTextureObject_t image, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = 0; i < 24; i++)
        sum += tex2D<float>(image, x + i * 0.37f, y + i * 0.61f);
    out[y * 2048 + x] = sum;
}
"""

# These fill the pool on both sides of the output.
before = jnp.arange(1 << 28, dtype="float32").block_until_ready()
out = jnp.ones((SIDE, SIDE), "float32").block_until_ready()
after = [(before + step).block_until_ready() for step in range(4)]

channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
array = texture.CUDAarray(channel, SIDE, SIDE)
array.copy_from(numpy.random.default_rng(1).random((SIDE, SIDE), dtype=numpy.float32))
image = texture.TextureObject(
    texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
    texture.TextureDescriptor((runtime.cudaAddressModeClamp,) * 2, runtime.cudaFilterModeLinear),
)
arguments = (image, numpy.uint64(out.unsafe_buffer_pointer()))
cupy.RawKernel(SOURCE, "smear")((SIDE // 16, SIDE // 16), (16, 16), arguments)
runtime.deviceSynchronize()
