"""A plan's actions, and the StarPU tasks that follow from them."""

import re
import subprocess

import pytest
from conftest import STPIPE, TOP, overlook_leaks

HEAT = {
    "grid": {"points": [64, 64], "periodic": True},
    "fields": {"u": {"initial": "x", "rate": "laplace(u)"}},
    "time": {"method": "heun", "dt": 0.1, "steps": 1},
}


def test_plan_lists_the_actions(stpipe):
    options = "--backend", "cpu", "--schedule", "unfused", "--ranks", 2
    said = stpipe.command("plan", stpipe.path(HEAT), *options, env={"STPIPE_RIMS": 1}).stdout.split("actions:\n")[1]
    assert re.findall(r"(\w+) +group (\d)(?:, its (\w+))?", said) == [
        *(
            (kind, group, portion)
            for group in "12"
            for kind, portion in [("receive", ""), ("launch", "rim"), ("send", ""), ("launch", "interior")]
        ),
        ("release", "2", ""),
    ]
    assert re.search(r"launch +group 1, its rim; reads u; writes .*u at stage 2", said)


@pytest.mark.parametrize("blocks", [1, 4])
def test_tasks_name_their_kernel_and_arrays(stpipe, blocks, monkeypatch):
    overlook_leaks(monkeypatch)
    flags = subprocess.check_output(["make", "-sC", STPIPE.parent, "print-flags"], text=True).split()
    shim = stpipe.shim(TOP / "tests" / "record_tasks.c", *flags)
    options = "--backend", "cpu", "--schedule", "unfused", "--blocks", blocks, "--threads", 2
    said = stpipe.command("run", stpipe.path(HEAT), *options, env={"LD_PRELOAD": shim, "STARPU_PROFILING": 1}).stderr
    first, second = ([line.split() for line in re.findall(rf"task\|step, group {g}\|(.*)", said)] for g in (1, 2))
    assert len(first) == len(second) == blocks
    writers = {handle[1:]: block for block, task in enumerate(first) for handle in task if handle[0] == "w"}
    for block, task in enumerate(second):
        awaited = {writers[handle[1:]] for handle in task if handle[0] == "r" and handle[1:] in writers}
        assert awaited == {(block + offset) % blocks for offset in (-1, 0, 1)}
