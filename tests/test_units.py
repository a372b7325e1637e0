"""Builds each C file in tests/unit against the library's objects, and runs it."""

import subprocess

import pytest
from conftest import STPIPE, TOP


@pytest.mark.parametrize("source", sorted((TOP / "tests" / "unit").glob("*.c")), ids=lambda source: source.stem)
def test_unit(tmp_path, source):
    if not (STPIPE.parent / "libcore.la").exists():
        pytest.skip("STPIPE is not in a build folder")
    program = tmp_path / source.stem
    for words in (["make", "-sC", STPIPE.parent, "unit-test", f"SOURCE={source}", f"PROGRAM={program}"], [program]):
        run = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=False)
        assert run.returncode == 0, run.stdout + run.stderr
    assert "PASSED" in run.stderr
