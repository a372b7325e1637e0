"""Gives a fuzzer its first inputs, in the working folder.

usage: seed.py STPIPE PARSER
"""

import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np

TOP = Path(__file__).resolve().parents[2]
PIPELINES = sorted([*TOP.glob("examples/*.cfg"), *TOP.glob("tests/cases/*/*.cfg")])
HEAT = 'fields = { u = { initial = "x"; rate = "laplace(u)"; boundary = "clamp"; }; }; time = { dt = 0.1; steps = 2; };'


def pipeline(stpipe):
    return [path.read_bytes() for path in PIPELINES]


def expression(stpipe):
    words = re.findall(r"`([^`]+)`", (TOP / "docs" / "format.md").read_text())
    return [*(re.sub(r"\b[fabq]\b", "u", word).encode() for word in words), b"0 < u <= 1 ? f(u, v.x)[1, 0] : -2^t"]


def npy(stpipe):
    for kind, order, shape in [("<f8", "C", (4, 5)), (">i2", "F", (4, 5)), ("<f2", "C", (2, 4, 5)), ("?", "C", (4, 5))]:
        np.save("seed.npy", np.ones(shape, kind, order))
        yield Path("seed.npy").read_bytes()


def mesh(stpipe):
    for options in ["msh22", "msh41", "msh22 -bin", "msh41 -bin"]:
        words = ["gmsh", "-2", "-v", "0", "-clscale", "30", TOP / "examples" / "disc.geo", "-o", "seed.msh", "-format"]
        subprocess.run([*words, *options.split()], check=True)
        yield Path("seed.msh").read_bytes()


def checkpoint(stpipe):
    Path("seed.cfg").write_text(f'grid = {{ points = [5, 4]; }}; {HEAT} checkpoint = {{ file = "sample.h5"; }};')
    subprocess.run([stpipe, "run", "seed.cfg", "--backend", "reference", "--force", "--quiet"], check=True)
    with h5py.File("sample.h5") as file:
        text = file.attrs["checkpoint"]
    return [text.encode() if isinstance(text, str) else bytes(text)]


def journal(stpipe):
    change = struct.pack("qq", 96, 8) + b"eight of"
    return [change, 3 * change, change + struct.pack("qq", 0, len(change)) + b"stpipe journal 1"]


def plan(stpipe):
    grids = ["5000;", "[90, 70];", "[40, 30, 20];", '[40, 30, 20]; storage = "row";']
    for remainder in range(8):
        Path("seed.cfg").write_text(f"grid = {{ points = {grids[remainder // 2]} }}; {HEAT}")
        where = ["--target", "sm_90"] if remainder % 2 else ["--backend", "cpu"]
        for schedule in ("unfused", "tile", "multi"):
            words = [stpipe, "plan", "seed.cfg", "--json", "--schedule", schedule, *where]
            if found := subprocess.run(words, capture_output=True, check=False).stdout:
                text = json.dumps(json.loads(found, object_hook=lambda d: {k: d[k] for k in d if k != "predicted"}))
                yield (text + " " * ((remainder - len(text)) % 8)).encode()


Path("corpus").mkdir(exist_ok=True)
for number, seed in enumerate(globals()[sys.argv[2]](sys.argv[1])):
    Path("corpus", f"seed{number}").write_bytes(seed)
