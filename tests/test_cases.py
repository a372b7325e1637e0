"""Pipelines whose comments say what to expect of them."""

import re

import numpy as np
import pytest
from conftest import TOP, on_backends

CASES = sorted((TOP / "tests" / "cases").rglob("*.cfg"))
WORKLOADS = sorted((TOP / "bench" / "workloads").glob("*.cfg"))


@on_backends("reference", "cpu", "gpu")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(stpipe, case, backend):
    text = case.read_text(encoding="utf-8")
    values = re.findall(r"# expect (\w+) = (\S+) \+- (\S+)", text)
    if status := re.search(r"# expect exit (\d+)", text):
        message = stpipe.error(case, status=int(status.group(1)), backend=backend).replace(
            str(case.with_suffix("")), ""
        )
        for words in re.findall(r"# expect message (.+)", text):
            assert words.lower() in message.lower()
        return
    assert values
    report = stpipe.json("run", case, backend=backend)
    for name, value, tolerance in values:
        assert abs((report | report["monitors"])[name] - float(value)) <= float(tolerance)


@on_backends("cpu", "gpu")
@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.stem)
def test_workload_agrees_with_the_reference(stpipe, workload, backend):
    dimensions = re.search(r"points = ([^;]*)", workload.read_text()).group(1).count(",") + 1
    small = ["--set", f"grid.points={[[20011], [75, 41], [37, 18, 13]][dimensions - 1]}", "--set", "time.steps=5"]
    expected, found = stpipe.run(workload, *small), stpipe.run(workload, *small, backend=backend)
    arrays = [name for name, value in expected.items() if isinstance(value, np.ndarray)]
    assert arrays
    for name in arrays:
        rounding = 200 * np.finfo(expected[name].dtype).eps * max(np.abs(expected[name]).max(), 1)
        np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=rounding)
