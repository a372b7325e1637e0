#!/usr/bin/env python3
"""Runs random pipelines under several plans, and compares each with the reference interpreter byte for byte.

usage: compare.py STPIPE BACKEND FIRST_SEED END_SEED [OPTION...]
"""

import argparse
import functools
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from random_features import pipeline_with_features
from random_geometry import pipeline_with_geometry
from random_pipeline import random_pipeline
from random_stiff import stiff_pipeline

FIRST_WITH_FEATURES = 1000  # of the seeds
WITH_GEOMETRY = range(5000, 6000)
STIFF = range(9000, 10000)

STORAGES = ["row", "zcurve", "stretched_zcurve"]
ACCESSES = ["naive", "variables", "shared-indices", "z-loop", "z-slices"]


def table_sweep(backend, access, chase=0, compress=0, width=64):
    """A group that sweeps through tables."""
    layers = 1 if access == "z-loop" else 2
    shape = {"cells": width} if backend == "cpu" else {"threads": [width, 1, layers], "cells": 1, "occupancy": 1}
    return {
        "stages": 1,
        "strategy": access,
        "chase": chase,
        "compress": compress,
        "length": 3 * (access == "z-slices"),
    } | shape


def launcher(ranks):
    """Plain mpirun where the cores allow."""
    crowded = ["--oversubscribe", "--bind-to", "none"] if ranks > len(os.sched_getaffinity(0)) else []
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    return ["mpirun", *as_root, *crowded, "-n", str(ranks)] if ranks > 1 else []


@functools.cache
def where_to_plan(stpipe, backend):
    """Planning for a known GPU by its name is much quicker than opening it."""
    target = json.loads(subprocess.check_output([stpipe, "devices", "--json"]))[backend].get("target")
    known = target == "sm_90" and "STPIPE_OPENCL_WARP" not in os.environ
    return ["--backend", backend, *(["--target", target] if known else [])]


class Comparison:
    def __init__(self, stpipe, backend, seed, folder, scale=1, under=(), ranks=1, options=()):
        self.stpipe, self.backend, self.folder = str(stpipe), backend, Path(folder)
        self.under, self.options, self.ranks = [*launcher(ranks), *under], list(options), ranks
        self.random = random.Random(seed)
        self.pipeline = self.folder / "random.cfg"
        self.seed, self.scale = seed, scale
        self.runs, self.plans, self.cutting = 0, [], ()

    def write_pipeline(self, kind):
        if self.seed < FIRST_WITH_FEATURES:
            text = random_pipeline(self.seed, self.scale)
        elif self.seed in WITH_GEOMETRY:
            text = pipeline_with_geometry(self.seed, self.scale)
        elif self.seed in STIFF:
            text = stiff_pipeline(self.seed, self.scale)
        else:
            text = pipeline_with_features(self.seed, self.scale, self.folder, in_rows=kind != "tables")
        self.pipeline.write_text(text.replace("dt = 0.01;", "dt = 0.003;") if kind == "changing" else text)

    def command(self, name, *options, under=()):
        words = [*under, self.stpipe, name, str(self.pipeline), "--json", *map(str, options)]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=600, check=False)

    def outcome(self, *options, under=()):
        """All that must not depend on how the pipeline runs."""
        self.runs += 1
        saved = self.folder / f"saved{self.runs}"
        run = self.command("run", "--save", saved, "--force", *options, under=under)
        if run.returncode:
            return {"status": run.returncode, "message": run.stderr + run.stdout or f"status {run.returncode}"}
        report = json.loads(re.search(r"^\{.*", run.stdout, re.M).group())
        arrays = {path.name: path.read_bytes() for path in saved.iterdir()}
        if (self.folder / "receivers.h5").exists():
            with h5py.File(self.folder / "receivers.h5", locking=False) as series:
                arrays |= {f"receivers' {name}": series[name][:].tobytes() for name in series}
        return {key: report[key] for key in ("time", "steps", "rejected", "monitors")} | arrays

    def restart(self):
        """Takes two steps under one plan, and returns the options that go on from there under another."""
        kept = ["--set", "checkpoint.file=state.h5"]
        first = ["--backend", self.backend, *self.options, *kept, "--set", "time.steps=2", *self.cuts()]
        self.command("run", "--force", *first, under=self.under)
        return [*kept, "--restart", "state.h5", "--schedule", "unfused"]

    def can_restart(self, expected):
        """A run that ends between two frames has one more."""
        return expected["steps"] > 2 and not re.search(r"receivers.h5[^}]*every = ", self.pipeline.read_text())

    def with_own_functions(self, reference):
        """What a back end gives with its own maths functions, if that is the reference's result to rounding."""
        folder = self.folder / f"saved{self.runs}"
        own = self.outcome("--backend", self.backend, "--schedule", "unfused")
        for path in folder.iterdir() if "status" not in own else []:
            close = np.isclose(np.load(path), np.load(self.folder / f"saved{self.runs}" / path.name), 1e-4, 1e-4)
            if close.mean() < 0.9 or own["steps"] != reference["steps"]:
                return {"status": 0, "message": f"{path.name} is far from the reference's"}
        return own

    def refusal(self, plan):
        path = self.folder / "plan.json"
        path.write_text(json.dumps(plan))
        run = self.command(
            "plan",
            "--plan",
            path,
            *where_to_plan(self.stpipe, self.backend),
            "--ranks",
            self.ranks,
            *self.options,
            *self.cutting,
        )
        assert run.returncode in (0, 2), run.stderr
        return run.stderr if run.returncode else None

    def random_team(self, stages, dimensions):
        """A group whose tiles are shared, in any form and shape."""
        pick = self.random.choice
        if self.backend == "cpu":
            cells = [pick([16, 48, 256]), pick([1, 3, 50])]
            return {
                "stages": stages,
                "strategy": "shared",
                "cells": cells,
                "length": pick([2, 9, 40]),
                "team": pick([1, 2, 5]),
            }
        cluster = pick([0, 1])
        team = {
            "cluster": cluster,
            "team": pick([2, 3, 4, 8, 16 if cluster else 32]),
            "occupancy": pick([1, 2]),
            "resident": 0,
        }
        group = self.random_group(stages, dimensions)
        if group["strategy"] == "line":
            return group | team | {"strategy": "team-line", "stride": pick([1, 8, 32, 64])}
        if group["strategy"] == "planes":
            return group | team | {"strategy": "team-planes"}
        shape = {
            "threads": [pick([32, 96])],
            "height": self.random.randint(1, stages),
            "length": pick([3, 7, 20, 90, 400]),
        }
        return {"stages": stages, "strategy": "hexagons"} | shape | team

    def random_group(self, stages, dimensions):
        pick = self.random.choice
        if self.backend == "cpu":
            return {
                "stages": stages,
                "strategy": pick(["sweep", "rows"]),
                "cells": [pick([16, 48, 256]), pick([1, 3, 50])],
            }
        strategy = pick(
            [
                "sweep",
                *[["registers"], ["registers", "line"], ["registers", "planes"], ["planes", "planes", "registers"]][
                    dimensions
                ]
                * 2,
            ]
        )
        marches = strategy == "line" or (
            strategy != "sweep" and dimensions >= 2 + (strategy == "planes" and pick([0, 1]))
        )
        wide = dimensions > 1 + marches and strategy != "registers"
        threads = (
            [pick([32, 64])]
            if strategy == "registers"
            else pick([[16, 8], [32, 4], [24, 4]] if wide else [[64], [128]])
        )
        cells = [pick([1, 2, 4]), pick([1, 2, 3, 4]) if wide else 1]
        if strategy == "sweep":
            cells = [*[pick([1, 2, 4]), 1][: max(dimensions - 1, 0)], pick([1, 3]) if dimensions else 1]
        group = {"stages": stages, "strategy": strategy, "threads": threads, "cells": cells, "occupancy": 1}
        if strategy == "sweep" and dimensions == 3:
            group["band"] = pick([0, 1, 3])
        if marches:
            prefetch = pick([1, 2])
            group.update(
                length=pick([3, 7, 40]), prefetch=prefetch, inbox=pick([0, 1]), unroll=prefetch * pick([1, 1, 2])
            )
        if strategy == "registers" and dimensions == 3:
            cells[1] = pick([1, 4, 7])
        if strategy in ("registers", "planes") and pick([0, 0, 1]):
            return group | {"direct": 1}
        return group | {"resident": int(strategy != "sweep" and pick([0, 1]))}

    def random_rings(self, stages, dimensions):
        pick = self.random.choice
        if dimensions < 2 or not pick(range(4)):
            return self.random_group(stages, dimensions)
        return {
            "stages": stages,
            "strategy": "rings",
            "threads": pick([[16, 4], [32, 4], [8, 8], [24, 8], [1, 64]] if dimensions == 3 else [[64], [128]]),
            "cells": [pick([1, 1, 2, 3, 4]), pick([1, 1, 2]) if dimensions == 3 else 1],
            "occupancy": 1,
            "length": pick([1, 3, 7, 40]),
            "prefetch": pick([1, 2, 3]),
            "queued": pick([0, 1, 3, 99]),
            "ahead": pick([0, 1]),
            "hasty": pick([0, 1]),
            "sided": pick([0, 1]),
            "unroll": pick([0, 0, 0, 2, 3]),
        }

    def random_tables(self, stages, dimensions):
        """A group that finds its neighbours in tables."""
        pick = self.random.choice
        if self.backend == "cpu" or (stages == 1 and pick([0, 1])):
            group = table_sweep(self.backend, pick(ACCESSES), pick([0, 1]), pick([0, 1]), pick([64, 128]))
            return group | ({"threads": group["threads"][0]} if "threads" in group and dimensions < 3 else {})
        group = {
            "stages": stages,
            "strategy": "regions",
            "threads": pick([64, 256]),
            "cells": pick([1, 2, 3]),
            "occupancy": 1,
        }
        marching = {"length": pick([3, 40]), "prefetch": 2, "inbox": pick([0, 1]), "unroll": 2}
        return group | (marching if dimensions == 3 else {})

    def random_plan(self, make=None, cutting=()):
        """Writes a legal plan that the cost model had no say in, and returns the options that use it."""
        self.cutting = cutting
        points = re.search(r"grid = \{ points = \(([^)]*)\)", self.pipeline.read_text())
        dimensions = len(points.group(1).split(",")) if points else 0
        pick = self.random.choice
        for _ in range(200):
            plan = {
                "version": 1,
                "steps": pick([1, 1, 2, 3]),
                "share": pick(["states", "stencils", "costly", "late", "coefficients"]),
            }
            plan.update(parts=pick([1, 1, 2]), reuse=pick([False, True]), groups=[])
            while covered := re.search(r"cover (\d+) of the (\d+) stages", refusal := self.refusal(plan) or ""):
                left = int(covered.group(2)) - int(covered.group(1))
                self.add_group(plan, left, dimensions, make if make and dimensions else self.random_group)
            if not refusal:
                self.plans.append(plan)
                return [
                    "--plan",
                    (self.folder / "plan.json").rename(self.folder / f"plan{len(self.plans)}.json"),
                    *cutting,
                ]
        raise AssertionError("no legal plan was found")

    def add_group(self, plan, left, dimensions, make):
        for attempt in range(1000):
            stages = max(self.random.choice([left, self.random.randint(1, left)]) >> attempt // 4, 1)
            plan["groups"].append(make(stages, dimensions))
            if f"group {len(plan['groups'])}:" not in (self.refusal(plan) or ""):
                return
            plan["groups"].pop()
        raise AssertionError("no legal group was found")

    def cuts(self):
        blocks = ["--blocks", self.random.randint(1, 7)]
        return [*blocks, "--threads", self.random.randint(1, 4)] if self.backend == "cpu" else blocks

    def variants(self, kind):
        """Functions that each give the options of a run, since a random plan takes long to find."""
        if kind == "changing":
            seed = self.random.randrange(1000)
            self.under = ["env", f"STPIPE_TUNE_SEED={seed}", f"STPIPE_CACHE={self.folder / 'cache'}", *self.under]
            return [list, self.cuts]
        if kind == "grids" or (kind == "tables" and "points = " not in self.pipeline.read_text()):
            return [
                lambda: ["--schedule", "unfused", *self.cuts()],
                lambda: ["--schedule", "tile"],
                self.random_plan,
                lambda: ["--fuse-stages", self.random.randint(2, 3), *self.cuts()],
            ]
        if kind == "rings":
            return [
                lambda: self.random_plan(self.random_rings),
                lambda: self.random_plan(self.random_rings, self.cuts()),
            ]
        if kind == "tables":
            self.options += ["--set", f"grid.storage={self.random.choice(STORAGES)}"]
        make = self.random_tables if kind == "tables" else self.random_team
        return [
            self.cuts if kind == "tables" else lambda: ["--schedule", "multi"],
            lambda: self.random_plan(make),
            lambda: self.random_plan(make, self.cuts()),
        ]

    def faults(self, kind="grids", plans=None):
        """Describes each run that differs from the reference. A schedule that does not apply gives way to the next."""
        self.write_pipeline(kind)
        expected = self.outcome("--backend", "reference")
        if expected.get("status") == 3:  # a few blow up, and are compared before they do
            self.pipeline.write_text(
                re.sub(r"\b(end|steps) = [^;]*;", "steps = 1;", self.pipeline.read_text(), count=1)
            )
            expected = self.outcome("--backend", "reference")
        if "status" not in expected and re.search(r"noise|normal", self.pipeline.read_text()):
            expected = self.with_own_functions(expected)
        if "status" in expected:
            return [f"the reference failed: {expected}"]
        faults, compared = [], 0
        variants = self.variants(kind)
        if self.seed >= FIRST_WITH_FEATURES and self.can_restart(expected):
            variants.append(self.restart)
        for variant in self.random.sample(variants, len(variants)):
            if compared == plans:
                break
            options = variant()
            found = self.outcome("--backend", self.backend, *self.options, *options, under=self.under)
            if found.get("status") == 2 and "cannot run as asked" in found["message"] and "unfused" not in options:
                continue
            compared += 1
            if found != expected:
                differing = found.get("message") or [key for key in expected if found.get(key) != expected[key]]
                faults.append(f"{' '.join(map(str, options))}: {differing}")
        return faults if compared else ["no plan ran"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in [("stpipe", Path), ("backend", str), ("first", int), ("end", int)]:
        parser.add_argument(name, type=kind)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--under", type=shlex.split, default=[])
    parser.add_argument(
        "--kind", choices=["grids", "rings", "multi", "tables", "changing"], default="grids", help="of the plans to try"
    )
    parser.add_argument("--plans", type=int, help="how many of each pipeline's three or four plans to run")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--options", type=shlex.split, default=[], help="for every run but the reference's")
    arguments = parser.parse_args()
    strategies = []

    def check(seed):
        with tempfile.TemporaryDirectory() as folder:
            comparison = Comparison(
                arguments.stpipe.resolve(),
                arguments.backend,
                seed,
                folder,
                arguments.scale,
                arguments.under,
                arguments.ranks,
                arguments.options,
            )
            faults = comparison.faults(arguments.kind, arguments.plans)
            strategies.extend(
                g["strategy"] + " in clusters" * g.get("cluster", 0)
                for plan in comparison.plans
                for g in plan["groups"]
            )
        for fault in faults:
            print(f"seed {seed}: {fault[:1500]}", flush=True)
        return not faults

    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(check, range(arguments.first, arguments.end)))
    print("groups in random plans:", dict(Counter(sorted(strategies))))
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
