"""A small UGRID mesh, as xarray saves it."""

import numpy as np
import xarray

# A pentagon, a square that turns clockwise, and a triangle.
X, Y = [0, 2, 2, 1, 0, 3, 3, 4], [0, 0, 1, 2, 1, 0, 1, 0.0]
FACES = np.array([[0, 1, 2, 3, 4], [1, 2, 6, 5, np.nan], [5, 7, 6, np.nan, np.nan]])


def save(stpipe, engine="scipy", first=0, faces=FACES, order=("face", "corner"), nodes=None, listed="x y"):
    topology = {
        "cf_role": "mesh_topology",
        "topology_dimension": 2,
        "node_coordinates": listed,
        "face_node_connectivity": "faces",
        "face_dimension": "face",
        "boundary_node_connectivity": "walls",
    }
    flags = {"location": "boundary", "flag_values": np.int32([7, 3]), "flag_meanings": "river sea"}
    variables = {
        "mesh": ((), 0, topology),
        **(nodes or {"x": ("node", X, {"units": "m"}), "y": ("node", Y)}),
        "faces": xarray.Variable(("face", "corner"), faces + first, {"start_index": first}).transpose(*order),
        "walls": (("wall", "two"), np.array([[0, 1], [7, 5]]) + first, {"start_index": first}),
        "kind": ("wall", [7, 3], flags),
    }
    encoding = {"faces": {"dtype": "int32", "_FillValue": -9}}
    xarray.Dataset(variables).to_netcdf(stpipe.folder / "mesh.nc", engine=engine, encoding=encoding)
