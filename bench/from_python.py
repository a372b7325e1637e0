#!/usr/bin/env python3
"""Three of py-pde's problems and a Devito shot, each from Python with stencilpipe and with that peer.

Cold is from before the first import to the result, in a new process with empty caches. Warm is the same problem again
in that process, with whatever the tool can keep. Run it with a Python that has all three packages.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from common import table

Solve = Callable[[], Any]

# Points along each axis, the rates, the step and the end. Both tools take Euler steps.
PROBLEMS = {
    "diffusion": (256, {"u": "0.1*laplace(u)"}, 1.0, 20000),
    "Allen-Cahn": (128, {"u": "laplace(u) + u - u**3"}, 0.01, 100),
    "Brusselator": (
        64,
        {"u": "laplace(u) + 1 - 4*u + v*u**2", "v": "0.1*laplace(v) + 3*u - v*u**2"},
        0.001,
        20,
    ),
}
SIDE, SPACING, STEP, STEPS, RECEIVERS = 601, 10.0, 0.001, 2000, 101
AGREEMENT = {"shot": 1e-3}  # which is in single precision; the others agree to 1e-8


def noise(problem: str) -> dict[str, Any]:
    import numpy as np

    points, rates, *_ = PROBLEMS[problem]
    return {name: np.random.default_rng(n).uniform(-1 + n, 1 + n, (points, points)) for n, name in enumerate(rates)}


def with_stencilpipe(problem: str) -> Solve:
    import stencilpipe as sp

    points, rates, step, end = PROBLEMS[problem]
    model = sp.Model(
        grid={"points": [points, points], "periodic": True},
        fields={name: {"rate": rate} for name, rate in rates.items()},
        time={"method": "euler", "dt": step, "end": end},
    )
    return lambda: model.solve(initial=noise(problem), backend="cpu", progress=False).u[-1].values


def with_py_pde(problem: str) -> Solve:
    import pde

    points, rates, step, end = PROBLEMS[problem]
    grid, equation = pde.UnitGrid([points, points], periodic=True), pde.PDE(rates)

    def state() -> Any:
        return pde.FieldCollection([pde.ScalarField(grid, each, label=name) for name, each in noise(problem).items()])

    stepper = pde.EulerSolver(equation, adaptive=False).make_stepper(state(), step)

    def solve() -> Any:
        fields = state()
        stepper(fields, 0.0, float(end))
        return fields["u"].data

    return solve


def survey() -> tuple[Any, Any, Any]:
    """The speed by x and depth, the wavelet, and the positions of the source and then of the receivers."""
    import numpy as np

    speed = np.broadcast_to(np.where(np.arange(SIDE) < SIDE * 0.6, 1500.0, 2500.0), (SIDE, SIDE))
    phase = (np.pi * 10 * (STEP * np.arange(STEPS + 1) - 0.1)) ** 2
    return speed, (1 - 2 * phase) * np.exp(-phase), np.linspace([3000, 2800], [4500, 2900], RECEIVERS + 1)


def shot_with_stencilpipe() -> Solve:
    import numpy as np
    import stencilpipe as sp

    speed, wavelet, places = survey()
    model = sp.Model(
        precision="single",
        grid={"points": [SIDE, SIDE], "upper": SPACING * (SIDE - 1), "location": "vertex", "order": 8},
        functions={"wavelet": {"at": STEP * np.arange(STEPS + 1), "values": wavelet}},
        sources={"shot": {"points": places[0], "value": "wavelet(t)"}},
        fields={
            "c": {"initial": speed.T},
            "p": {"next": "2*p - before + (dt*c)^2*(laplace(p) + shot)", "boundary": "constant(0)"},
            "before": {"next": "p"},
        },
        time={"dt": STEP, "steps": STEPS},
        output={"points": places[1:], "fields": "p", "every_steps": 1},
    )
    return lambda: model.solve(fields=[], backend="cpu", progress=False).p_receivers.values[:STEPS]


def shot_with_devito() -> Solve:
    import devito

    speed, wavelet, places = survey()
    grid = devito.Grid((SIDE, SIDE), extent=(SPACING * (SIDE - 1),) * 2)
    c, p = devito.Function(name="c", grid=grid), devito.TimeFunction(name="p", grid=grid, time_order=2, space_order=8)
    shot = devito.SparseTimeFunction(name="shot", grid=grid, npoint=1, nt=STEPS + 1, coordinates=places[:1])
    traces = devito.SparseTimeFunction(name="traces", grid=grid, npoint=RECEIVERS, nt=STEPS + 1, coordinates=places[1:])
    c.data[:], shot.data[:, 0] = speed, wavelet
    update = devito.Eq(p.forward, 2 * p - p.backward + (STEP * c) ** 2 * p.laplace)
    operator = devito.Operator(
        [update, shot.inject(p.forward, shot * (STEP * c / SPACING) ** 2), traces.interpolate(p)]
    )

    def solve() -> Any:
        p.data[:] = 0
        operator.apply(time_m=0, time_M=STEPS - 1)
        return traces.data[:STEPS]

    return solve


CONTESTS: dict[str, dict[str, Callable[[], Solve]]] = {
    **{
        name: {"stencilpipe": partial(with_stencilpipe, name), "py-pde": partial(with_py_pde, name)}
        for name in PROBLEMS
    },
    "shot": {"stencilpipe": shot_with_stencilpipe, "Devito": shot_with_devito},
}


def measure(problem: str, tool: str, path: str) -> None:
    began = time.perf_counter()
    solve = CONTESTS[problem][tool]()
    solve()
    cold = time.perf_counter()
    answer = solve()
    warm = time.perf_counter()
    import numpy as np

    np.savez(path, answer=answer, seconds=[cold - began, warm - cold])


def in_new_process(problem: str, tool: str) -> Any:
    import numpy as np

    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(["STPIPE_CACHE", "NUMBA_CACHE_DIR", "TMPDIR"], folder)
        env = os.environ | caches | {"DEVITO_LANGUAGE": "openmp", "DEVITO_LOGGING": "ERROR"}
        subprocess.run([sys.executable, __file__, problem, tool, f"{folder}/result.npz"], env=env, check=True)
        return dict(np.load(f"{folder}/result.npz"))


def contest(problem: str) -> list[object]:
    _, peer = CONTESTS[problem]
    ours, theirs = (in_new_process(problem, tool) for tool in CONTESTS[problem])
    difference = float(abs(ours["answer"] - theirs["answer"]).max() / abs(theirs["answer"]).max())
    if not difference < AGREEMENT.get(problem, 1e-8):
        raise SystemExit(f"{problem}: the answers differ by {difference:.2g} of their size")
    seconds = [f"{result['seconds'][run]:.2f}" for run in range(2) for result in (ours, theirs)]
    return [problem, peer, *seconds, f"{difference:.0e}"]


if __name__ == "__main__":
    if len(sys.argv) == 4 and sys.argv[3].endswith(".npz"):
        measure(*sys.argv[1:])
    else:
        titles = ["problem", "peer", "cold, s", "the peer's", "warm, s", "the peer's", "difference"]
        print(table(titles, map(contest, sys.argv[1:] or CONTESTS), words=2))
