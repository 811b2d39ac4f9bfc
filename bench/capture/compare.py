"""Captures a launch of a program, and sets the replay's time beside Nsight Compute's.

Needs a GPU and ncu. It takes the executable from $TEXCOST, and fails if the replay does not match,
or if its reported time is not within 5% of the program's under Nsight Compute. That adds about
2 us to any launch, so the replay is timed under Nsight Compute too.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile

EXECUTABLE = os.path.abspath(os.environ.get("TEXCOST", "build/texcost"))
CACHE_CONTROLS = {"warm": "none", "cold": "all"}
METRIC = "gpu__time_duration.sum"
TOLERANCE = 0.05


def output_of(command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def profiled_us(command, kernel, skip, cache):
    with tempfile.NamedTemporaryFile("r") as log:
        output_of(
            ["ncu", "--clock-control", "none", "--cache-control", CACHE_CONTROLS[cache]]
            + ["--kernel-name", kernel, "--launch-skip", skip, "--launch-count", "1"]
            + ["--metrics", METRIC, "--csv", "--print-units", "base", "--log-file", log.name]
            + ["--target-processes", "all", *command]
        )
        row = next(row for row in csv.reader(log) if METRIC in row)
    return float(row[-1].replace(",", "")) / 1000


def compare(arguments, folder, cache):
    """Prints a row of the table, and returns whether it meets the target."""
    replay = [EXECUTABLE, "run", f"{folder}/capture/experiment.lua", "--variants", "texture"]
    replay += ["--cache", cache, "--out", f"{folder}/result", "--json", "-"]
    case = json.loads(output_of(replay))["cases"][0]
    outcome = next(check["outcome"] for check in case["checks"] if check["name"] == "replay")
    program = profiled_us(arguments.command, arguments.kernel, arguments.skip, cache)
    reported = case["variants"]["texture"]["time_us"]["value"]
    profiled = profiled_us(replay, arguments.kernel, "0", cache)
    print(
        f"{cache}: program under ncu {program:.2f} us; "
        f"replay {reported:.2f} ({reported / program - 1:+.1%}), "
        f"under ncu {profiled:.2f} ({profiled / program - 1:+.1%}); the output check {outcome}"
    )
    return outcome == "passed" and abs(reported / program - 1) <= TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", required=True)
    parser.add_argument("--skip", default="0")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        output_of(
            [EXECUTABLE, "capture", "--kernel", arguments.kernel, "--skip", arguments.skip]
            + ["--out", f"{folder}/capture", "--", *arguments.command]
        )
        met = [compare(arguments, folder, cache) for cache in CACHE_CONTROLS]
    if not all(met):
        sys.exit("Missed: a matching replay, within 5% of Nsight Compute's time")


if __name__ == "__main__":
    main()
