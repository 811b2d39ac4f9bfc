"""Holds `texcost try` to its target: it adds at most 3 us to a launch that it swaps.

Needs a GPU and nvcc. It takes the executable from $TEXCOST, and fails if the target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile

EXECUTABLE = os.path.abspath(os.environ.get("TEXCOST", "build/texcost"))
SOURCE = os.path.dirname(os.path.abspath(__file__)) + "/launches.cu"
MOST_US, RUNS = 3, 3
# A run's first waits are slower, at a cost of 50 ms in all. Most batches must come after those.
BATCHES = "2000"


def first_line(*command: str) -> str:
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).splitlines()[0]


def launch_us(*command: str) -> float:
    return float(first_line(*command, "1", "1", BATCHES))


def main(folder: str) -> bool:
    program, out = f"{folder}/launches", f"{folder}/out"
    arch = first_line("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").replace(".", "")
    subprocess.run(["nvcc", f"-arch=sm_{arch}", "-lineinfo", "-o", program, SOURCE], check=True)
    first_line(EXECUTABLE, "profile", "--tune", "--out", out, "--", program, "2048", "128", "1")
    # In turns, since a shared host's speed drifts.
    runs = [(launch_us(program), launch_us(EXECUTABLE, "try", out, "--", program)) for _ in range(RUNS)]
    alone, tried = map(statistics.median, zip(*runs, strict=True))
    with open(f"{out}/result.json", encoding="utf-8") as file:
        counts = json.load(file)["program"]["tried"]
    print(f"{counts['swapped']:,} of {counts['launches']:,} launches were swapped")
    print(f"a launch takes {alone:.2f} us alone and {tried:.2f} us under try (target: {MOST_US} more)")
    return tried - alone <= MOST_US and counts["swapped"] > 0.99 * counts["launches"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(scratch) else 1)
