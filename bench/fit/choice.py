#!/usr/bin/env python3
"""Times the model's own choice for each workload, beside `unfused` and the fastest plan in timings/.

The last comparison means something only on the device that those timings are from. Speeds are in Gcell-steps/s.
"""

import argparse
import os
import statistics
import tempfile

import records
from common import ask, row, speed, table
from judging import PROBLEMS
from suite import Job, prepared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stpipe")
    parser.add_argument("backend", choices=["cuda", "cpu"])
    parser.add_argument("names", nargs="*", help="workloads; all by default")
    parser.add_argument("--seconds", type=float, default=0.3, help="of measuring, for each workload")
    parser.add_argument("--target", help="the GPU's architecture, so that kernels can be compiled side by side")
    parser.set_defaults(repeats=0)
    arguments = parser.parse_args()
    device, found = records.read(records.file_for(arguments.backend))
    fastest = {PROBLEMS[series.problem]: min(timing.seconds for timing in series.timings) for series in found}
    jobs = [
        Job(case, precision, [*case.options(arguments.backend), f"--set=precision={precision}"])
        for case, precision in fastest
        if precision == case.precision and (not arguments.names or case.file in arguments.names)
    ]
    print(f"The timings are from: {device}.\n")
    print(table(["workload", "unfused", "choice", "best known", "over unfused", "over the best"], []))
    shares = []
    with tempfile.TemporaryDirectory() as cache:
        os.environ["STPIPE_CACHE"] = cache
        for job in prepared(arguments, jobs):
            cells = ask(arguments.stpipe, "check", job.case.file, *job.options)["cells"]
            report = ask(arguments.stpipe, "bench", job.case.file, *job.options, "--budget", arguments.seconds)
            unfused, chosen = speed(report["unfused"]), speed(report["plan"])
            best = max(cells / fastest[job.case, job.precision] / 1e9, chosen, unfused)
            shares.append(chosen / best)
            print(row(job.case.name, unfused, chosen, best, f"{chosen / unfused:.2f}", f"{shares[-1]:.2f}"), flush=True)
    print(f"\nOver the best: geometric mean {statistics.geometric_mean(shares):.2f}, worst {min(shares):.2f}.")


if __name__ == "__main__":
    main()
