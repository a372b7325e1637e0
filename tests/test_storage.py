"""Grids whose neighbours come from tables give the bytes of those that count them off."""

import itertools
import json

import numpy as np
import pytest
from compare import ACCESSES, STORAGES, Comparison, table_sweep
from conftest import GPUS, STPIPE, TOP, on_backends

FORMS = list(itertools.product(ACCESSES, [0, 1], [0, 1]))


def weather(name, storage="default", steps=4):
    settings = ["grid.points=[70,37,7]", f"grid.storage={storage}", f"time.steps={steps}"]
    return [TOP / "bench" / "workloads" / f"{name}.cfg", *(f"--set={setting}" for setting in settings)]


def results(report):
    return {name: value.tobytes() for name, value in report.items() if isinstance(value, np.ndarray)} | report[
        "monitors"
    ]


@on_backends("cpu", "gpu")
@pytest.mark.parametrize("name", ["laplap", "hdiff", "fast-waves"])
@pytest.mark.parametrize("storage", STORAGES)
def test_every_order_table_and_access(stpipe, backend, name, storage):
    """One plan holds all forms, a step of each. The initial state has sines, so the judge is the same back end."""
    steps = 2 if name == "fast-waves" else len(FORMS)
    expected = results(stpipe.run(*weather(name, steps=steps), "--schedule", "unfused", backend=backend))
    plan = {"version": 1, "steps": steps, "share": "states", "parts": 1, "reuse": False, "groups": []}
    # fast-waves works out its forcing in the first stage, and all its other steps then fit there too.
    for forms in [[form] for form in FORMS] if name == "fast-waves" else [FORMS]:
        plan |= {"steps": len(forms), "groups": [table_sweep(backend, *form) for form in forms]}
        (stpipe.folder / "plan.json").write_text(json.dumps(plan))
        assert results(stpipe.run(*weather(name, storage, steps), "--plan", "plan.json", backend=backend)) == expected


@pytest.mark.parametrize(
    ("backend", "seed"),
    [
        ("cpu", 0),
        ("cpu", 1),
        ("cpu", 1120),
        ("cpu", 1121),
        ("emulator", 1122),
        ("emulator", 3),
        ("emulator", 8),
        ("opencl", 4),
    ]
    + [(gpu, seed) for gpu in GPUS for seed in range(16)],
    indirect=["backend"],
)
def test_random_pipeline(tmp_path, seed, backend):
    assert Comparison(STPIPE, backend, seed, tmp_path).faults("tables") == []


def test_files_and_ranks_see_the_grid_in_its_own_order(stpipe, mpirun):
    start = np.random.default_rng(0).random((7, 37, 70))
    np.save(stpipe.folder / "start.npy", start)
    given = ["--set", 'fields.q.initial={file="start.npy";}', "--set", "fields.q.next=q - 0.1*laplace(laplace(q))"]
    expected = stpipe.run(*weather("laplap"), *given)["q"]
    mpirun(2, *weather("laplap", "zcurve"), *given, "--save", "cut")
    assert np.load(stpipe.folder / "cut" / "q.npy").tobytes() == expected.tobytes()


def test_the_tuner_times_a_list_of_plans(stpipe):
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False}
    trials = [plan | {"groups": [table_sweep("cpu", access)]} for access in ("naive", "z-loop")]
    (stpipe.folder / "list.json").write_text(json.dumps({"trials": trials}))
    report = stpipe.json("tune", *weather("laplap", "row"), "--plan", "list.json", "--budget", 1)
    assert {trial["groups"][0]["strategy"] for trial in report["trials"]} <= {"naive", "z-loop"}
    assert "no strategy 'naive'" in stpipe.error(*weather("laplap"), "--plan", "list.json", backend="cpu", name="tune")
