"""Uses headers from CuPy, with the manual's `update`. Prints each one's name, wrong and ready fetches."""

import pathlib
import re
import sys

import cupy as cp
import numpy as np
from cupy.cuda import runtime
from cupy.cuda import texture as tx
from manual import update

KERNEL = """
extern "C" __global__ void compare(cudaTextureObject_t texture, cudaTextureObject_t partner, int *counts)
{
    const float x = threadIdx.x * 0.3f - 2, y = blockIdx.x * 0.7f - 2, z = threadIdx.x % 20 - 1.5f;
#if IS_MERGED
    tuned_k::Pair pair;
    float gap = fabsf(pair.fetch(texture, x, y, z) - tex3D<float>(texture, x, y, z));
    const bool has_partner = tuned_k::copy_1::tuned_k_table[unsigned(texture) % 61].partner == partner;
    gap += fabsf(pair.fetch(partner, x, y, z) - tex3D<float>(partner, x, y, z)) + !has_partner;
#else
    const float gap = tuned_k::fetch(texture, x, y, z) - tex3D<float>(texture, x, y, z);
#endif
    atomicAdd(&counts[0], !(fabsf(gap) < 0.02f));
    atomicAdd(&counts[1], tuned_k::is_ready(texture));
}
"""


def new_texture():
    floats = tx.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = tx.CUDAarray(floats, 16, 15, 14)
    modes = tx.TextureDescriptor(
        [runtime.cudaAddressModeClamp] * 3, runtime.cudaFilterModeLinear, runtime.cudaReadModeElementType
    )
    return tx.TextureObject(tx.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array), modes)


for header in map(pathlib.Path, sys.argv[1:]):
    code, is_merged = header.read_text(), header.stem == "merged"
    module = cp.RawModule(code=code + KERNEL, options=("-DTEXCOST_CHECK", f"-DIS_MERGED={is_merged:d}"))
    texture, partner = new_texture(), new_texture()
    counts = cp.zeros(2, np.int32)
    for _ in range(2):
        for each in (texture, partner):
            each.ResDesc.cuArr.copy_from(cp.random.random((14, 15, 16), np.float32))
        for name in re.findall(r"__global__ void (\w+)_plan\(", code):
            update(module, name, texture, partner if is_merged else None)
        module.get_function("compare")((32,), (64,), (texture, partner, counts))
    print(header.stem, *counts.get())
