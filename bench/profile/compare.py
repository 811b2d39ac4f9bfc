"""Holds `texcost profile` to its targets: its accuracy and time on samples/program, and how much it
slows a loop of launches and a long run.

Needs a GPU and nvcc. It takes the executable from $TEXCOST, and fails if a target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

EXECUTABLE = os.path.abspath(os.environ.get("TEXCOST", "build/texcost"))
HERE = os.path.dirname(os.path.abspath(__file__))
SAMPLE = f"{HERE}/../../samples/program/pyramid.cu"
HABITS = f"{HERE}/../../tests/gpu/capture/habits.cu"
MOST_POINTS, MOST_EXTRA_S, LOOPS = 4, 10, 5
LONG_RUN_S, MOST_SLOWDOWN = 30, 1.10


def build(source, program, *flags):
    """With PTX, which -arch=native would leave out."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    arch = subprocess.check_output(query, text=True).split()[0].replace(".", "")
    subprocess.run(["nvcc", f"-arch=sm_{arch}", "-lineinfo", "-o", program, source, *flags], check=True)
    return program


def run(command):
    """Returns the command's standard output, and the seconds that it took."""
    start = time.monotonic()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    return done.stdout, time.monotonic() - start


def profile(program):
    output, seconds = run([EXECUTABLE, "profile", "--out", f"{program}.out", "--json", "-", program])
    return json.loads(output)["program"], seconds


def loop_seconds(program, *command):
    times = []
    for _ in range(LOOPS):
        with tempfile.TemporaryDirectory() as out:
            prefix = [EXECUTABLE, *command, "--out", out, "--"] if command else []
            times.append(float(run([*prefix, program])[0].split()[0]))
    return statistics.median(times)


def long_run_slowdown(program: str) -> float:
    """The time of a run of about LONG_RUN_S under `profile`, over its time alone."""
    step_s = (run([program, "steady", "500"])[1] - run([program, "steady", "0"])[1]) / 500
    timed = ["bash", "-c", 'TIMEFORMAT=%R; { time "$@"; } 2>&1', "-"]
    timed += [program, "steady", str(int(LONG_RUN_S / step_s))]
    alone_s = float(run(timed)[0])
    profiled_s = float(run([EXECUTABLE, "profile", "--out", f"{program}.out", "--", *timed])[0].split()[0])
    print(f"a run of {alone_s:.1f} s takes {profiled_s:.1f} s under profile (target: {MOST_SLOWDOWN}x)")
    return profiled_s / alone_s


def main(folder):
    os.environ["TEXCOST_CACHE_DIR"] = f"{folder}/cache"
    sample = build(SAMPLE, f"{folder}/sample")
    budget, seconds = profile(sample)
    extra_s = seconds - run([sample])[1]
    free, _ = profile(build(SAMPLE, f"{folder}/free", "-DFREE_FETCHES"))
    cost, truth = 100 * budget["cost"]["value"], 100 * (1 - free["gpu_us"] / budget["gpu_us"])
    print(f"cost {cost:.1f}%, against {truth:.1f}% (target: within {MOST_POINTS})")
    print(f"the profile adds {extra_s:.1f} s (target: {MOST_EXTRA_S})")

    loop = build(f"{HERE}/launches.cu", f"{folder}/loop")
    alone, captured, profiled = (loop_seconds(loop, *way) for way in ([], ["capture"], ["profile"]))
    print(f"100,000 launches: {alone:.2f} s alone, {captured:.2f} s under capture,", end=" ")
    print(f"{profiled:.2f} s under profile (target: no more than under capture)")
    is_brief = long_run_slowdown(build(HABITS, f"{folder}/habits")) <= MOST_SLOWDOWN
    return abs(cost - truth) <= MOST_POINTS and extra_s <= MOST_EXTRA_S and profiled <= captured and is_brief


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(scratch) else 1)
