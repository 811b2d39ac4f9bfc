"""Sets each way to time a launch beside events around a loop with CUPTI off, and holds a profile's
corrected times to a mean error of 5%.

Needs a GPU and nvcc. It takes the executable from $TEXCOST, and fails if the target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile

EXECUTABLE = os.path.abspath(os.environ.get("TEXCOST", "build/texcost"))
SOURCE = os.path.dirname(os.path.abspath(__file__)) + "/kernels.cu"
MOST_MEAN_ERROR = 0.05
# A longer kernel's own drift hides a clock's constant. A shorter one is mostly launch overhead.
LONGEST_US, SHORTEST_US = 50, 5


def output_of(*command: str) -> str:
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)


def samples_us(program: str, clock: str) -> list[list[float]]:
    """The times of each kernel, in the order of their numbers."""
    return [[float(us) for us in line.split()[1:]] for line in output_of(program, clock).splitlines()]


def spread_us(samples: list[float]) -> float:
    low, _, high = statistics.quantiles(samples)
    return high - low


def print_clock(name: str, truths_us: list[float], samples: list[list[float]]) -> None:
    pairs = [pair for pair in zip(truths_us, samples, strict=True) if pair[0] <= LONGEST_US]
    added = statistics.quantiles((statistics.median(each) - truth for truth, each in pairs), n=10)
    noise = statistics.median(spread_us(each) for _, each in pairs)
    print(f"{name}, on {len(pairs)} kernels: adds {added[4]:.2f} us [{added[0]:.2f}, {added[-1]:.2f}]", end="")
    print(f"; the middle half of its times spans {noise:.2f} us")


def print_errors(name: str, truths_us: list[float], times_us: list[float]) -> float:
    """Returns the mean error."""
    errors = [abs(us / truth - 1) for truth, us in zip(truths_us, times_us, strict=True) if truth >= SHORTEST_US]
    mean = statistics.mean(errors)
    print(f"{name}, on {len(errors)} kernels: mean error {mean:.1%}, worst {max(errors):.1%}")
    return mean


def main(folder: str) -> bool:
    program = f"{folder}/kernels"
    query = output_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    output_of("nvcc", "-arch=sm_" + query.split()[0].replace(".", ""), "-o", program, SOURCE, "-lcupti")
    truths_us = [us for [us] in samples_us(program, "loop")]
    by_clock = {clock: samples_us(program, clock) for clock in ("serial", "graph", "events", "concurrent")}
    for clock, samples in by_clock.items():
        print_clock(clock, truths_us, samples)
    print_errors("as recorded", truths_us, [statistics.mean(each) for each in by_clock["concurrent"]])

    result = output_of(EXECUTABLE, "profile", "--out", f"{folder}/out", "--json", "-", "--", program, "loop")
    by_name = {each["name"]: each["time_us"] / each["launches"] for each in json.loads(result)["program"]["kernels"]}
    corrected_us = [by_name[f"work<{number}>"] for number in range(len(truths_us))]
    return print_errors("in a profile", truths_us, corrected_us) <= MOST_MEAN_ERROR


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(scratch) else 1)
