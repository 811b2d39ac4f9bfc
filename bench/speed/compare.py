"""Times texcost beside the CuPy script and Nsight Compute, each with empty compile caches.

Needs a GPU, CuPy and ncu. It takes the executable from $TEXCOST, and fails if a target is missed.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXECUTABLE = os.path.abspath(os.environ.get("TEXCOST", "build/texcost"))
TEXCOST = [EXECUTABLE, "run", HERE / "experiment.lua"]
PEER = [sys.executable, HERE / "peer.py"]
PROFILER = ["ncu", "--clock-control", "none", "--set", "full", "-k", "resample", *PEER, "--once"]
CACHES = ("TEXCOST_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH")


def measure(command, points):
    """Returns the seconds that it took, and the MiB of its largest process."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {name: f"{folder}/{name}" for name in CACHES}
        environment = {**os.environ, **settings, "POINTS": str(points)}
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return seconds, usage.ru_maxrss / 1024


def median_seconds(command, points, runs):
    return statistics.median(measure(command, points)[0] for _ in range(runs))


def main():
    one, peer_one = median_seconds(TEXCOST, 1, 3), median_seconds(PEER, 1, 3)
    (many, memory), (peer_many, _) = measure(TEXCOST, 64), measure(PEER, 64)
    most, most_memory = measure(TEXCOST, 640)
    print(f"  1 point:  texcost {one:.2f} s, CuPy {peer_one:.2f} s ({peer_one / one:.1f}x)")
    print(f"            Nsight Compute {measure(PROFILER, 1)[0]:.2f} s")
    print(f" 64 points: texcost {many:.2f} s, CuPy {peer_many:.2f} s ({peer_many / many:.1f}x)")
    print(f"            {many / 64 * 1e3:.1f} ms a point, {memory:.0f} MiB")
    print(f"640 points: texcost {most:.2f} s")
    print(f"            {most / 640 * 1e3:.1f} ms a point, {most_memory:.0f} MiB")
    targets = {
        "2.5 times as fast as CuPy on 1 point": peer_one >= 2.5 * one,
        "4.5 times as fast as CuPy on 64 points": peer_many >= 4.5 * many,
        "no slower a point on 640 than on 64": most <= 10 * many,
        "at most 1.5 times the memory on 640 points": most_memory <= 1.5 * memory,
    }
    missed = [target for target, met in targets.items() if not met]
    if missed:
        sys.exit("Missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
