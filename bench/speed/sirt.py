"""Times `texcost profile`, with and without --tune, beside Nsight Compute, on a reconstruction.

    python bench/speed/sirt.py [NAME...]

Needs a GPU with 16 GiB, nvcc and ncu. It takes the executable from $TEXCOST, and fails if a target
is missed. Times are by the clock, from empty caches, and beyond the program's own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
EXECUTABLE = os.path.abspath(os.environ.get("TEXCOST", "build/texcost"))
CACHES = ("TEXCOST_CACHE_DIR", "CUDA_CACHE_PATH")
# Each kernel's first launch only. Every launch would take Nsight Compute many minutes.
NSIGHT = ["ncu", "--clock-control", "none", "--set", "full", "--kernel-id", "::regex:project:1"]


class Job(NamedTuple):
    arguments: tuple[str, ...]  # the side, the views and the iterations
    most_profile_s: float
    most_tune_s: float


# `long` has ten times the work, which should add no time to the answer.
JOBS = {
    "usual": Job(("512", "360", "10"), 12, 25),
    "long": Job(("512", "360", "114"), 12, 25),
}


def build(folder: str) -> str:
    """With PTX, which -arch=native would leave out."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    arch = subprocess.check_output(query, text=True).split()[0].replace(".", "")
    program = f"{folder}/sirt"
    command = ["nvcc", f"-arch=sm_{arch}", "-lineinfo", "-o", program, str(HERE / "sirt.cu")]
    subprocess.run(command, check=True)
    return program


def run(command: list[str]) -> tuple[float, str, int]:
    """Returns the seconds that it took, its standard output, and the bytes that it left."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as caches:
        environment = {**os.environ, **{name: f"{caches}/{name}" for name in CACHES}}
        start = time.perf_counter()
        output = subprocess.check_output(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, text=True)
        seconds = time.perf_counter() - start
        # A file with several names counts once.
        files = [path.lstat() for path in Path(folder).rglob("*")]
        return seconds, output, sum({file.st_ino: file.st_blocks * 512 for file in files}.values())


def measure(name: str, job: Job, program: str) -> list[str]:
    """Prints the job's figures, and returns the targets that it missed."""
    command = [program, *job.arguments]
    profile = [EXECUTABLE, "profile", "--json", "-"]
    own_s = run(command)[0]
    print(f"{name}: sirt {' '.join(job.arguments)} takes {own_s:.1f} s", flush=True)

    seconds, output, left = run([*profile, "--", *command])
    profile_s, cost = seconds - own_s, json.loads(output)["program"]["cost"]["value"]
    print(f"  profile         {profile_s:5.1f} s more; cost {cost:.0%}, {left / 1e9:.1f} GB left")

    seconds, output, _ = run([*profile, "--tune", "--", *command])
    tune_s, ratio = seconds - own_s, json.loads(output)["program"]["tuned"]["ratio"]["value"]
    print(f"  profile --tune  {tune_s:5.1f} s more; gain {1 / ratio:.2f}x", flush=True)

    print(f"  Nsight Compute  {run([*NSIGHT, *command])[0] - own_s:5.1f} s more", flush=True)
    targets = {
        f"{name} measured in {job.most_profile_s} s": profile_s <= job.most_profile_s,
        f"{name} tuned in {job.most_tune_s} s": tune_s <= job.most_tune_s,
    }
    return [target for target, is_met in targets.items() if not is_met]


def main() -> None:
    missed: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        program = build(folder)
        for name in sys.argv[1:] or JOBS:
            missed += measure(name, JOBS[name], program)
    if missed:
        sys.exit("Missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
