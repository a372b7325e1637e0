"""The mesh of mesh-diffusion.cfg."""

import tempfile
from pathlib import Path

import numpy as np

MESH_PIPELINE = "../mesh-diffusion"
MILLION_SIDE = 708


def write_mesh(path: Path, side: int, step: float = 1) -> None:
    """A square of jittered triangles in no order, as binary Gmsh 2.2."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[: side + 1, : side + 1]
    nodes = np.zeros(x.size, "i4,3f8")
    nodes["f0"] = np.arange(x.size) + 1
    nodes["f1"][:, :2] = np.c_[x.ravel(), y.ravel()] + random.uniform(-0.15, 0.15, (x.size, 2))
    nodes["f1"] *= step
    low = (y * (side + 1) + x + 1)[:side, :side].ravel()
    high = low + side + 1
    cells = random.permutation(np.r_[np.c_[low, low + 1, high + 1], np.c_[low, high + 1, high]])
    elements = np.r_[2, len(cells), 0, np.c_[np.arange(len(cells)) + 1, cells].ravel()].astype("i4")
    path.write_bytes(
        b"$MeshFormat\n2.2 1 8\n\1\0\0\0\n$EndMeshFormat\n$Nodes\n%d\n%b\n$EndNodes\n$Elements\n%d\n%b\n$EndElements\n"
        % (len(nodes), nodes.tobytes(), len(cells), elements.tobytes())
    )


def million_triangles() -> Path:
    """It is made once, and kept in build/."""
    path = Path(__file__).resolve().parent.parent / "build" / "square.msh"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            write_mesh(Path(folder, path.name), MILLION_SIDE)
            Path(folder, path.name).replace(path)
    return path
