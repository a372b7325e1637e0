"""When the machine lets a run down, the run works or fails cleanly.

Full disks are in test_checkpoints.py, damaged kernels in test_plans.py and missing drivers in test_backends.py.
"""

import json
import os
import signal
import subprocess
import time
import xml.etree.ElementTree as ET

import pytest
from conftest import STPIPE

SMALL = {
    "grid": {"points": [40, 9], "periodic": True},
    "fields": {"u": {"initial": "x*y", "rate": "laplace(u)"}},
    "time": {"method": "euler", "dt": 0.1, "steps": 1},
    "monitors": {"size": "rms(u)"},
}


def start(stpipe, *options, pipeline=SMALL, env=None, **keywords):
    words = [STPIPE, "run", stpipe.path(pipeline), "--backend", "cpu", *options]
    keywords = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | keywords
    return subprocess.Popen(words, cwd=stpipe.folder, env=os.environ | (env or {}), text=True, **keywords)


def test_eight_runs_at_once_on_an_empty_cache(stpipe):
    pipeline = stpipe.path(SMALL)
    runs = [
        start(stpipe, "--json", pipeline=pipeline, env={"STPIPE_CACHE": str(stpipe.folder / "cache")}) for _ in range(8)
    ]
    said = [run.communicate(timeout=200) for run in runs]
    assert [run.returncode for run in runs] == [0] * 8
    assert [line for _, errors in said for line in errors.splitlines() if not line.startswith("compiling")] == []
    assert {json.loads(report)["monitors"]["size"] for report, _ in said} == {stpipe.run(SMALL)["size"]}
    assert (stpipe.folder / "cache").stat().st_mode & 0o077 == 0
    assert all(path.suffix == ".bin" for path in (stpipe.folder / "cache").iterdir() if path.is_file())


@pytest.mark.parametrize("home", ["", "/proc/self"], ids=["missing", "read-only"])
def test_a_home_that_takes_no_cache(stpipe, home):
    """Not even root can write to /proc."""
    (stpipe.folder / "tmp").mkdir()
    env = {"HOME": home, "STPIPE_CACHE": "", "XDG_CACHE_HOME": "", "TMPDIR": stpipe.folder / "tmp"}
    assert "set STPIPE_CACHE" in stpipe.error(SMALL, backend="cpu", status=0, env=env)
    assert not list((stpipe.folder / "tmp").iterdir())


def test_the_cache_keeps_to_its_size(stpipe):
    cache = stpipe.folder / "cache"
    cache.mkdir(0o700)
    names = [f"cpu-{digit * 32}.bin" for digit in "abc"] + [f"tuned-{'d' * 32}.json", "mine.bin"]
    for age, name in enumerate(names, 1):
        (cache / name).write_bytes(bytes(400_000))
        os.utime(cache / name, (0, time.time() - 3600 * age))
    stpipe.run(SMALL, backend="cpu", env={"STPIPE_CACHE": cache, "STPIPE_CACHE_MIB": 0.7})
    assert [(cache / name).exists() for name in names] == [True, False, False, True, True]


def test_a_closed_pipe_stops_the_run_with_a_checkpoint(stpipe):
    endless = SMALL | {"output": {"every_steps": 1}, "checkpoint": {"file": "state.h5"}}
    with start(stpipe, "--set=time.steps=1e12", "--fuse-steps", "1", pipeline=endless) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.wait(timeout=100) == 128 + signal.SIGPIPE
    assert stpipe.run(endless, "--restart", "state.h5")["steps"] >= 1


def test_standard_output_on_a_full_disk(stpipe):
    with open("/dev/full", "w") as full, start(stpipe, "--json", stdout=full) as run:
        assert "cannot write to standard output" in run.communicate(timeout=100)[1]
    assert run.returncode == 1


def test_text_never_becomes_code_or_markup(stpipe):
    folder = stpipe.folder / "-o x $(touch made) */ é"
    folder.mkdir(parents=True)
    (folder / "a b.cfg").write_text(
        """# */ #error from a comment
        grid = { points = [20, 9]; periodic = true; };
        fields = { shared = { initial = "x"; rate = "laplace(shared) + int"; }; }; tasks = { int = "shared[1, 0]"; };
        time = { method = "euler"; dt = 0.1; steps = 1; }; monitors = { a-1 = "max(shared)"; };
        output = ({ file = "<b>&'é'.h5"; }, { file = "m.csv"; });"""
    )
    stpipe.run(folder / "a b.cfg", backend="cpu", env={"STPIPE_CACHE": folder.relative_to(stpipe.folder)})
    assert not (stpipe.folder / "made").exists()
    assert "<b>&'é'.h5:/shared" in [item.text for item in ET.parse(stpipe.folder / "<b>&'é'.xdmf").iter()]
    assert (stpipe.folder / "m.csv").read_text().startswith("time,step,a-1\n")
    for words in (["emit"], ["plan", "--dot"]):
        text = stpipe.command(*words, folder / "a b.cfg", "--backend", "cpu").stdout
        assert "#error from" not in text and "touch" not in text


@pytest.mark.parametrize("name", ["=1+1", "@SUM", "-2", "a*/b", '"=1+1"', '"a*/b"', '"a,b"'])
def test_a_name_cannot_be_a_formula_or_end_a_comment(stpipe, name):
    assert "test.cfg:2" in stpipe.error(
        f'fields = {{ u = {{}}; }}; time = {{ steps = 1; }};\nmonitors = {{ {name} = "1"; }};'
    )
