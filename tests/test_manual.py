"""The manual's examples run, and what it points to exists."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import STPIPE, TOP

PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    return [text for kind, text in found if kind == language]


def test_the_tutorial(tmp_path):
    page = TOP / "docs" / "tutorial.md"
    (tmp_path / "plate.cfg").write_text(blocks(page, "cfg")[0])
    env = os.environ | {"PATH": f"{STPIPE.parent}:{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    said = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert said.returncode == 0, said.stderr
    assert "smaller dt" in said.stderr
    heat = float(re.search(r"^ +\d+ +0.5 +(\S+)", said.stdout, re.M).group(1))
    assert f"The heat reaches {heat:.3f}." in page.read_text()
    assert all((tmp_path / name).exists() for name in re.findall(r"`(plate\S*)`", page.read_text()))


def test_the_gallery(tmp_path):
    """For a step each; tests/test_examples.py runs them to their ends."""
    if not shutil.which("gmsh"):
        pytest.skip("gmsh is not installed")
    options = ["--backend", "reference", "--set", "time.steps=1"]
    subprocess.run([TOP / "scripts/gallery", tmp_path, *options], env=os.environ | {"STPIPE": str(STPIPE)}, check=True)
    shown = re.findall(r"pictures/(\S+\.png)", (TOP / "docs/gallery.md").read_text())
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(shown)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "cfg")], ids=lambda page: page.stem)
def test_whole_pipelines(stpipe, page):
    for pipeline in blocks(page, "cfg"):
        steps = int("\ntime " in pipeline)
        assert stpipe.run(pipeline, *["--set=time.steps=1"] * steps)["steps"] == steps


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_paths(page):
    text = page.read_text()
    for path in re.findall(
        r"`((?:bench|codelets|docs|examples|pipelines|runtime|scheduler|scripts|support|tests)/[\w./-]*)", text
    ):
        assert (TOP / path).exists(), path
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
            anchor
        )
