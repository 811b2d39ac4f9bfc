"""Measures the host's work on large inputs, each at its usual size and at a tenth or ten times it.

    python bench/speed/sizes.py [NAME...]

It needs no GPU: whole runs go through the fake driver of tests/fake/. Figures are CPU time, with
that of the compilers, from an empty cache. It takes the executable from $TEXCOST, and fails if ten
times the size takes more than MOST_GROWTH times as long, or a target is missed.
"""

import array
import ctypes
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLE = Path(os.environ.get("TEXCOST", ROOT / "build/texcost")).resolve()
TOOLKIT, HEADERS = subprocess.check_output([ROOT / "tools/find-toolkit"], text=True).split("\n")[:2]
MOST_GROWTH = 15
PR_SET_CHILD_SUBREAPER = 36

KERNEL = """
extern "C" __global__ void filter(cudaTextureObject_t image, float *out)
{
    const float x = threadIdx.x, y = blockIdx.x;
    float sum = 0;
%s
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
"""

EXPERIMENT = """
local tc = require "texcost"
local points = {}
for point = 1, %d do
  points[point] = point
end
return tc.experiment {
  source = "filter.cu",
  kernel = "filter",
  sweep = { point = points },
  launch = function()
    local image = tc.texture { type = "float", size = { 64, 64 } }
    return { grid = 1, block = 32, args = { image, tc.buffer { type = "float", count = 32 } } }
  end,
}
"""


def seconds(*command, env=None):
    """The CPU time of a command, and of every process that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    settings = {**os.environ, "TEXCOST_CACHE_DIR": os.path.abspath("cache"), **(env or {})}
    ended = subprocess.run(command, env=settings, capture_output=True, text=True)
    if ended.returncode != 0:
        sys.exit(f"{command[0]} failed: {ended.stderr}")
    try:
        while True:
            os.wait()
    except ChildProcessError:
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def fake_gpu():
    """Lays out a toolkit and a driver as tests/fake/init.lua does, and gives their environment."""
    library = EXECUTABLE.parent / "tests/fake/libfake_cuda.so"
    nvrtc = next(at for at in Path(TOOLKIT).rglob("libnvrtc.so.*") if "stubs" not in at.parts)
    folder = Path("fake").resolve()
    for name, target in {
        "bin/ptxas": ROOT / "tests/fake/compiler",
        "include": HEADERS,
        "lib64/libnvrtc.so.0": nvrtc,
        "lib64/libcupti.so.0": library,
        "driver/libcuda.so.1": library,
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)
    return {"CUDA_HOME": folder, "FAKE_REAL_TOOLKIT": TOOLKIT, "LD_LIBRARY_PATH": folder / "driver"}


def write_kernel(body, points=1):
    Path("filter.cu").write_text(KERNEL % body)
    Path("filter.lua").write_text(EXPERIMENT % points)


def sites(count):
    line = "    sum += tex2D<float>(image, x + %d, y + %d);"
    return "\n".join(line % (site % 50, site // 50) for site in range(count))


def unrolled_site(count):
    loop = f"#pragma unroll\n    for (int i = 0; i < {count}; i++)\n"
    return loop + "        sum += tex2D<float>(image, x + i % 31, y + i / 31);"


def write_image():
    """1 GiB of floats from 0 to 1."""
    row = array.array("f", (random.random() for _ in range(1 << 18)))
    with open("image.raw", "wb") as file:
        file.writelines([row.tobytes()] * 1024)
    time.sleep(3)  # a file that has only just changed is read afresh


def run(*flags, **settings):
    env = {**fake_gpu(), **settings}
    return seconds(EXECUTABLE, "run", "filter.lua", "--out", "out", *flags, env=env)


def nvcc(count):
    write_kernel(sites(count))
    return seconds(f"{TOOLKIT}/bin/nvcc", "-cubin", "-arch=sm_90", "filter.cu")


def stats(count):
    write_kernel(sites(count))
    return seconds(EXECUTABLE, "stats", "filter.cu")


def init(count):
    """Past these sizes, the compiler's own -G build grows with the cube of a function's length."""
    write_kernel(sites(count))
    return seconds(EXECUTABLE, "init", "filter.cu")


def stats_again(count):
    """A file with many kernels and host code, whose headers name others through a macro."""
    kernels = [KERNEL.replace("filter", f"filter{number}") % sites(20) for number in range(count)]
    Path("plugin.h").write_text("#ifdef PLUGIN\n#include PLUGIN\n#endif\n")
    Path("many.cu").write_text('#include <iostream>\n#include "plugin.h"\n' + "".join(kernels))
    seconds(EXECUTABLE, "stats", "many.cu")
    return seconds(EXECUTABLE, "stats", "many.cu")


def unrolled(count):
    write_kernel(unrolled_site(count))
    return run()


def all_sites(count):
    """Each site has builds of its own of the whole kernel, so this grows with the square."""
    write_kernel(sites(count))
    return run("--all-sites")


def dry_sweep(count):
    write_kernel(sites(1), count)
    return run("--dry-run")


def sweep(count):
    write_kernel(sites(1), count)
    return run()


def file_cases(count):
    """Cases over one file of 1 GiB. The fake's copies within device memory count as CPU time."""
    write_kernel(sites(1), count)
    script = Path("filter.lua")
    image = "{ 16384, 16384 }, data = tc.file('image.raw')"
    script.write_text(script.read_text().replace("{ 64, 64 }", image))
    write_image()
    return run("--variants", "texture", FAKE_GPU_MIB="4096")


def report(megabytes):
    result = json.loads((ROOT / "samples/trilinear/result.json").read_text())
    case = result["cases"][0]
    count = megabytes * 10**6 // len(json.dumps(case))
    result["cases"] = [{**case, "index": n, "params": {"point": n}} for n in range(1, count + 1)]
    result.update(axes=[{"name": "point", "values": list(range(1, count + 1))}], total_cases=count)
    result.pop("baseline", None)
    Path("result.json").write_text(json.dumps(result))
    return seconds(EXECUTABLE, "report", "result.json")


# The smaller size of each.
BENCHMARKS = {
    nvcc: 200,
    stats: 200,
    init: 50,
    stats_again: 10,
    unrolled: 96,
    all_sites: 20,
    dry_sweep: 1000,
    sweep: 100,
    file_cases: 1,
    report: 4,
}


def measure(benchmark, size):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        return benchmark(size)


def main():
    # A compiler may outlive the process that started it, and its time must still be counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    largest, missed = {}, []
    for benchmark, size in BENCHMARKS.items():
        name = benchmark.__name__
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        small, large = measure(benchmark, size), measure(benchmark, 10 * size)
        print(f"{name:12}{size:6}: {small:6.2f} s {10 * size:8}: {large:6.2f} s", flush=True)
        largest[name] = large
        if large > MOST_GROWTH * small and benchmark not in (nvcc, all_sites):
            missed.append(f"{name} grows {large / small:.0f} times")
    if largest.get("stats", 0) > 5 * largest.get("nvcc", float("inf")):
        missed.append("stats takes more than five times as long as nvcc")
    if missed:
        sys.exit("Missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
