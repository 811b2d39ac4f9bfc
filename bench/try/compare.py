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


def first_line(*command: str) -> str:
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).splitlines()[0]


def launch_us(*command: str) -> float:
    return statistics.median(float(first_line(*command, "1", "1", "500")) for _ in range(RUNS))


def main(folder: str) -> bool:
    program, out = f"{folder}/launches", f"{folder}/out"
    arch = first_line("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").replace(".", "")
    subprocess.run(["nvcc", f"-arch=sm_{arch}", "-lineinfo", "-o", program, SOURCE], check=True)
    first_line(EXECUTABLE, "profile", "--tune", "--out", out, "--", program, "2048", "128", "1")
    alone, tried = launch_us(program), launch_us(EXECUTABLE, "try", out, "--", program)
    with open(f"{out}/result.json", encoding="utf-8") as file:
        counts = json.load(file)["program"]["tried"]
    print(f"{counts['swapped']:,} of {counts['launches']:,} launches were swapped")
    print(f"a launch takes {alone:.2f} us alone and {tried:.2f} us under try (target: {MOST_US} more)")
    return tried - alone <= MOST_US and counts["swapped"] > 0.99 * counts["launches"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(scratch) else 1)
