"""Uses headers from CuPy, with the manual's `update`. Prints each one's name, wrong and ready fetches."""

import pathlib
import sys

import cupy as cp
import numpy as np
from cupy.cuda import runtime
from cupy.cuda import texture as tx
from manual import update

KERNEL = """
extern "C" __global__ void compare(cudaTextureObject_t texture, int *counts)
{
    const float x = threadIdx.x * 0.3f - 2, y = blockIdx.x * 0.7f - 2, z = threadIdx.x % 20 - 1.5f;
    const float gap = tuned_k::fetch(texture, x, y, z) - tex3D<float>(texture, x, y, z);
    atomicAdd(&counts[0], !(fabsf(gap) < 0.02f));
    atomicAdd(&counts[1], tuned_k::is_ready(texture));
}
"""

for header in map(pathlib.Path, sys.argv[1:]):
    module = cp.RawModule(code=header.read_text() + KERNEL, options=("-DTEXCOST_CHECK",))
    floats = tx.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = tx.CUDAarray(floats, 16, 15, 14)
    modes = tx.TextureDescriptor(
        [runtime.cudaAddressModeClamp] * 3, runtime.cudaFilterModeLinear, runtime.cudaReadModeElementType
    )
    texture = tx.TextureObject(tx.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array), modes)
    counts = cp.zeros(2, np.int32)
    for _ in range(2):
        array.copy_from(cp.random.random((14, 15, 16), np.float32))
        update(module, "tuned_k", texture)
        module.get_function("compare")((32,), (64,), (texture, counts))
    print(header.stem, *counts.get())
