#!/usr/bin/env python3
"""Seeded random equations. Run as a script, it compares a back end's bytes and iterations with the interpreter's."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import launcher
from random_pipeline import render_pipeline

RULES = ["dirichlet(0)", "dirichlet(1 + x)", "neumann(0)", "neumann(y)", "robin(2, 0.5, x)", "clamp"]


def random_grid(pick, scale):
    dimensions = pick([1, 2, 2, 2, 3, 3])
    sizes = {1: [7, 50, 128], 2: [5, 8, 13, 20, 33], 3: [3, 4, 6, 9, 11]}[dimensions]
    axes = "xyz"[:dimensions]
    return axes, {
        "points": [pick(sizes) * scale + pick([0, 0, scale // 2]) for _ in axes],
        "upper": [pick([1, 1, 2]) for _ in axes],
        "periodic": [axis for axis in axes if pick([0, 0, 1])] or False,
        "location": pick(["cell", "cell", "vertex"]),
    }


def random_operator(pick, axes):
    axis, last = pick(axes), axes[-1]
    ball = " + ".join(f"({name} - 0.4)^2" for name in axes) + " < 0.06"
    return pick(
        [
            "laplace(u)",
            "laplace(u) - 3*u",
            "diffuse(c, u)",
            f"diffuse({ball} ? 100 : 1 + x, u)",
            f"diffuse(abs({last} - 0.5) < 0.2 ? 0 : 1, u)",
            f"laplace(u) - upwind_{axis}(9*c, u) - u",
            f"({ball} ? u : laplace(u))",
            f"u - diffuse_{axis}(c, u)/50",
            f"u - diffuse_{last}(c, u)/50",
            f"d_{axis}{axis}(u)",
            f"u - d_{axis}{axis}(u)/50 + d_{axis}(u)/3",
        ]
    )


def random_solve(seed, scale=1):
    """Two steps of a field that a solution drives. It has no maths functions, so all back ends give the same bytes."""
    pick = random.Random(seed).choice
    axes, grid = random_grid(pick, scale)
    sides = {
        f"{axis}_{end}": pick(RULES).replace("(y)", f"({axes[-1]})") for axis in axes for end in ("lower", "upper")
    }
    task = {"solve": f"{random_operator(pick, axes)} == f", "boundary": pick([sides, sides, "neumann(0)"])}
    if pick([0] * 7 + [1]):
        task |= {"solve": f"u - (1 + 2j)*{pick(['laplace', 'd_xx'])}(u)/50 == f", "complex": True}
    return {
        "grid": grid,
        "precision": pick(["double", "double", "single"]),
        "tasks": {"u": task},
        "fields": {
            "c": {"initial": "1 + random()", "boundary": "clamp"},
            "f": {"initial": "random() - 0.4", "next": "f/2 + re(u)/(1 + abs(re(u)))"},
        },
        "time": {"steps": 2},
    }


def outcome(words, folder):
    done = subprocess.run([*words, "--json", "--save", folder], capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stderr
    return json.loads(done.stdout)["solves"], (folder / "f.npy").read_bytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the run that is compared.")
    parser.add_argument("stpipe")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(20))
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--ranks", type=int, default=1)
    arguments, options = parser.parse_known_args()
    failures = 0
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as name:
            path = Path(name) / "solve.cfg"
            path.write_text(render_pipeline(random_solve(seed, arguments.scale)))
            words = [arguments.stpipe, "run", path]
            expected = outcome([*words, "--backend", "reference"], Path(name))
            found = outcome([*(launcher(arguments.ranks) if arguments.ranks > 1 else []), *words, *options], Path(name))
            if isinstance(expected, str) or found != expected:
                failures += 1
                said = [each if isinstance(each, str) else each[0] for each in (expected, found)]
                print(f"seed {seed}: {said[0]} against {said[1]}\n{path.read_text()}", flush=True)
    print(f"{failures} of {len(arguments.seeds)} differ")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
