"""Meshes for tests: from the real gmsh, and written by hand."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from conftest import TOP
from scipy.spatial import Delaunay

FORMATS = [("-format", version, *binary) for version in ("msh22", "msh41") for binary in ([], ["-bin"])]
# Triangles turning one way beside quadrilaterals turning the other.
MIXED = """
Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {2, 0, 0}; Point(4) = {2, 1, 0}; Point(5) = {1.2, 1, 0};
Point(6) = {0, 1, 0};
For n In {1:6}
  Line(n) = {n, n % 6 + 1};
EndFor
Line(7) = {2, 5}; Curve Loop(1) = {1, 7, 5, 6}; Curve Loop(2) = {7, -4, -3, -2};
Plane Surface(1) = {1}; Plane Surface(2) = {2}; Recombine Surface{2};
Physical Curve("west side") = {6}; Physical Curve("east") = {3};
Physical Surface("all") = {1, 2}; Physical Surface("again") = {2};
Mesh.MeshSizeMax = 0.12;
"""
BOX = """
Point(1) = {0, 0, 0}; Point(2) = {2, 0, 0}; Point(3) = {2, 1, 0}; Point(4) = {0, 1, 0};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {4, 3}; Line(4) = {1, 4};
Curve Loop(1) = {1, 2, -3, -4}; Plane Surface(1) = {1}; Physical Surface("all") = {1};
"""
CHANNEL = (
    BOX
    + """Periodic Curve{2} = {4} Translate{2, 0, 0};
Physical Curve("banks") = {1, 3}; Physical Curve("ends") = {2, 4}; Mesh.MeshSizeMax = 0.08;
"""
)
GEOMETRIES = {
    "disc": (TOP / "examples" / "disc.geo").read_text(),
    "mixed": MIXED,
    "seamed": MIXED + "Periodic Curve{3} = {-6} Translate{2, 0, 0};\n",
    "channel": CHANNEL,
    "torus": CHANNEL + "Periodic Curve{3} = {1};\n",
    "groups": BOX
    + """Physical Curve("outline") = {1:4}; Physical Curve("heater") = {-4};
Physical Curve("rest") = {1:3}; Mesh.MeshSizeMin = 0.5;
""",
}
GEOMETRIES["lattice"] = (
    GEOMETRIES["groups"] + "Transfinite Curve{1:4} = 5 Using Progression 1.3; Transfinite Surface{1};\n"
)
FOLDER = tempfile.TemporaryDirectory(prefix="stpipe-meshes-")


@functools.cache
def gmsh(name="mixed", *options):
    """The path of one of the geometries, meshed."""
    if not shutil.which("gmsh"):
        pytest.skip("gmsh is not installed")
    source, path = Path(FOLDER.name, f"{name}.geo"), Path(FOLDER.name, f"{name}{''.join(options)}.msh")
    source.write_text(GEOMETRIES[name])
    subprocess.run(["gmsh", "-2", "-v", "0", source, *options, "-o", path], check=True)
    return str(path)


def still(file, levels=None, **fields):
    fields = {name: field if isinstance(field, dict) else {"initial": field} for name, field in fields.items()}
    return {"mesh": {"file": file} | ({"levels": levels} if levels else {}), "fields": fields, "time": {"steps": 0}}


def jittered(n, roughness=0.3):
    """The nodes and triangles of a unit square, each node moved by up to `roughness` of the n steps."""
    nodes = np.stack(np.meshgrid(*[np.linspace(0, 1, n + 1)] * 2), axis=-1).reshape(-1, 2)
    nodes += (nodes % 1 > 0) * np.random.default_rng(n).uniform(-roughness, roughness, nodes.shape) / n
    nodes[[1, n + 1, n + 2]] = np.divide([(0.8, 0), (0, 0.9), (1.2, 1.1)], n)  # a triangle with two walls
    return nodes, Delaunay(nodes).simplices


def save_mesh(stpipe, nodes, cells, links=()):
    """Writes mesh.msh. Nodes count from 0, and a periodic link is a dimension and pairs of a node and its master."""
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$Nodes", len(nodes)]
    lines += [f"{n + 1} {x:.17g} {y:.17g} 0" for n, (x, y) in enumerate(nodes)]
    lines += ["$EndNodes", "$Elements", len(cells)]
    lines += [f"{n + 1} {len(cell) - 1} 0 " + " ".join(str(node + 1) for node in cell) for n, cell in enumerate(cells)]
    lines += ["$EndElements", "$Periodic", len(links)]
    for dimension, pairs in links:
        lines += [f"{dimension} 1 2", len(pairs), *(f"{node + 1} {master + 1}" for node, master in pairs)]
    (stpipe.folder / "mesh.msh").write_text("\n".join(map(str, [*lines, "$EndPeriodic"])))
