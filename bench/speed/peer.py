"""What a user would write without texcost: three hand-made builds a point, each timed 30 times.

With --once it only launches the texture build, for a profiler to look at.
"""

import os
import sys
from pathlib import Path

import cupy
from cupy.cuda import runtime, texture
from cupyx.profiler import benchmark

source = Path(__file__).with_name("kernel.cu").read_text()
data = cupy.random.rand(128, 128, 128, dtype=cupy.float32)
channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
array = texture.CUDAarray(channels, 128, 128, 128)
array.copy_from(data)
volume = texture.TextureObject(
    texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
    texture.TextureDescriptor((runtime.cudaAddressModeClamp,) * 3, runtime.cudaFilterModeLinear),
)
launch = ((4096,), (256,), (volume, data, cupy.empty(1 << 20, cupy.float32), cupy.int32(16)))


def build(point, mode):
    return cupy.RawKernel(source, "resample", (f"-DPOINT={point}", f"-DMODE={mode}"))


if "--once" in sys.argv:
    build(1, 0)(*launch)
    runtime.deviceSynchronize()
else:
    for point in range(1, int(os.environ.get("POINTS", 1)) + 1):
        runs = [benchmark(build(point, mode), launch, n_repeat=30) for mode in range(3)]
        print(point, [float(run.gpu_times.mean()) for run in runs])
