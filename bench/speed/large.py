"""Times large jobs on a GPU, by the clock and from an empty cache, and watches device memory.

    python bench/speed/large.py [NAME...]

It takes the executable from $TEXCOST, and fails if a target is missed. It needs 8 GiB on the GPU.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sizes import EXECUTABLE, KERNEL, sites, unrolled_site, write_image

EXPERIMENT = """
local tc = require "texcost"
return tc.experiment {
  source = "filter.cu",
  kernel = "filter",
  sweep = { point = { %s } },
  launch = function()
    local image = tc.texture { type = "float", filter = "linear", %s }
    local out = tc.buffer { type = "float", count = 1024 * 256 }
    return { grid = 1024, block = 256, args = { image, out } }
  end,
}
"""
SMALL_IMAGE = "size = { 1024, 1024 }"
LARGE_IMAGE = "size = { 16384, 16384 }, data = tc.file('image.raw')"
LARGE_MIB = 1024


def run(body, *flags, image=SMALL_IMAGE, points=1):
    """Returns the seconds that it took, and its first case."""
    Path("filter.cu").write_text(KERNEL % body)
    Path("filter.lua").write_text(EXPERIMENT % (", ".join(map(str, range(points))), image))
    with tempfile.TemporaryDirectory() as folder:
        command = [EXECUTABLE, "run", "filter.lua", "--out", f"{folder}/out", "--json", "-", *flags]
        caches = {name: f"{folder}/{name}" for name in ("TEXCOST_CACHE_DIR", "CUDA_CACHE_PATH")}
        start = time.perf_counter()
        output = subprocess.check_output(command, env={**os.environ, **caches})
        seconds = time.perf_counter() - start
    cases = json.loads(output)["cases"]
    if not all(case.get("cost") for case in cases):
        sys.exit("a case got no cost")
    return seconds, cases[0]


def unrolled():
    return run(unrolled_site(961))[0], 10, "s for a site of 961 fetches"


def all_sites():
    return run(sites(200), "--all-sites")[0], 20, "s for 200 sites"


def long_kernel():
    body = """    for (int i = 0; i < 780000; i++)
        sum += tex2D<float>(image, x + (i & 511) + 0.3f, y + 0.6f);"""
    seconds, case = run(body)
    own = case["variants"]["texture"]["time_us"]["value"] * 1e-6
    return seconds / own, 35, f"times the {own:.2f} s of a long kernel"


def file_cases():
    write_image()
    one, ten = (run(sites(1), image=LARGE_IMAGE, points=points)[0] for points in (1, 10))
    return ten / one, 3, f"times the {one:.1f} s of one case, for ten over 1 GiB"


def most_mib(**job):
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "-lms", "5"]
    with tempfile.TemporaryFile() as log, subprocess.Popen(query, stdout=log) as watcher:
        try:
            run(sites(1), points=10, **job)
        finally:
            watcher.terminate()
            watcher.wait()
        log.seek(0)
        return max(map(int, log.read().split()))


def memory():
    """A small job shows what the driver and the output buffer take."""
    write_image()
    added = most_mib(image=LARGE_IMAGE) - most_mib()
    return added / LARGE_MIB, 3, "times the data, in device memory"


def main():
    missed = []
    for benchmark in unrolled, all_sites, long_kernel, file_cases, memory:
        if sys.argv[1:] and benchmark.__name__ not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            figure, most, unit = benchmark()
        print(f"{figure:.3g} {unit} (target: {most})", flush=True)
        if figure > most:
            missed.append(benchmark.__name__)
    if missed:
        sys.exit("Missed: " + ", ".join(missed))


if __name__ == "__main__":
    main()
