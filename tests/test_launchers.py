"""The tasks of a launch are one run of one problem, or are told to run apart."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from compare import launcher
from conftest import STPIPE

PIPELINE = """@include "size.cfg"
parameters = { k = 1; };
fields = { u = { initial = { file = "u.npy"; }; rate = "k*laplace(u)"; }; };
time = { method = "euler"; dt = 0.1; steps = 3; };
monitors = { total = "sum(u)"; };
"""
RUN = ["run", "p.cfg", "--backend", "cpu", "--schedule", "unfused"]


@pytest.fixture
def folders(stpipe):
    """Two copies of a problem, as on the disks of two nodes."""
    first = stpipe.folder / "a"
    first.mkdir()
    (first / "p.cfg").write_text(PIPELINE)
    (first / "size.cfg").write_text("grid = { points = 256; periodic = true; };\n")
    np.save(first / "u.npy", np.ones(256))
    return first, shutil.copytree(first, stpipe.folder / "b")


@pytest.fixture
def pair(folders, mpirun):
    def run(first, second, status):
        words = [*launcher(2)[:-1], "1", "-wdir", folders[0], STPIPE, *first]
        words += [":", "-n", "1", "-wdir", folders[1], STPIPE, *second]
        done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.parametrize(
    ("second", "complaint"),
    [
        ([*RUN, "--set", "parameters.k=2"], "different pipelines"),
        ([*RUN, "--save", "there"], "different values of --save"),
        (["check", "p.cfg"], "different commands"),
    ],
)
def test_unlike_command_lines_are_refused(pair, second, complaint):
    message = pair(RUN, second, 2).stderr
    assert message.count(complaint) == 1 and "STPIPE_MPI=0" in message


def test_one_ranks_wrong_option_is_heard_of(pair):
    assert (
        "unknown option '--nonsense'; see `stpipe run --help` (on rank 1)" in pair(RUN, ["run", "--nonsense"], 2).stderr
    )


def test_unlike_copies_of_files_are_refused(pair, folders):
    np.save(folders[1] / "u.npy", 3 * np.ones(256))
    assert "different contents of u.npy" in pair(RUN, RUN, 2).stderr
    (folders[1] / "size.cfg").write_text("grid = { points = 256; periodic = true; upper = 512; };\n")
    assert "different pipelines" in pair(RUN, RUN, 2).stderr


def test_what_concerns_one_rank_may_differ(pair, folders):
    (folders[1] / "p.cfg").write_text("# a copy\n" + PIPELINE)
    done = pair([*RUN, "--json", "--threads", "1"], [*RUN, "--json", "--verbose", "--threads", "2", "--trace", "t"], 0)
    report = json.loads(done.stdout)
    assert (report["ranks"], report["monitors"]) == (2, {"total": 256})
    assert json.loads((folders[1] / "t.1").read_text())


def test_a_sweep_runs_apart(pair, folders, monkeypatch):
    monkeypatch.setenv("STPIPE_MPI", "0")
    np.save(folders[1] / "u.npy", 3 * np.ones(256))
    alone = ["run", "p.cfg", "--backend", "reference", "--save", "end"]
    pair(alone, alone, 0)
    assert [np.load(folder / "end" / "u.npy").sum() for folder in folders] == [256, 768]


@pytest.mark.parametrize(
    "env",
    [{"SLURM_STEP_NUM_TASKS": 4}, {"PMI_ID": 1, "SLURM_STEP_NUM_TASKS": 1}, {"PALS_RANKID": 0, "PALS_LOCAL_SIZE": 2}],
)
def test_a_rank_that_mpi_left_alone_is_refused(stpipe, env, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    assert "STPIPE_MPI=0" in stpipe.command("methods", env=env, status=1).stderr
    assert "rk4" in stpipe.command("methods", env=env | {"STPIPE_MPI": 0}).stdout


def test_mpi_can_be_asked_for(stpipe, folders, mpirun):
    unknown = ["env", "-u", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS=1", "STPIPE_MPI=1"]
    assert (
        json.loads(mpirun(2, folders[0] / "p.cfg", "--json", "--schedule", "unfused", before=unknown).stdout)["ranks"]
        == 2
    )
    assert "0 or 1" in stpipe.command("methods", env={"STPIPE_MPI": "no"}, status=2).stderr
