"""UGRID meshes, as xarray saves them in both of NetCDF's formats."""

import numpy as np
import pytest
from ugrid_file import FACES, X, Y, save

PIPELINE = {
    "mesh": {"file": "mesh.nc"},
    "fields": {
        "a": {"initial": "area", "boundary": {"river": "constant(1)", "sea": "constant(10)", "unnamed": "constant(0)"}},
        "wet": {"initial": "over_edges(on_boundary * across(a) * edge_length)"},
        "u": {"initial": "x + 2*y", "boundary": "dirichlet(x + 2*y)"},
        "slope": {"initial": "grad(u).y + laplace(u)"},
    },
    "time": {"steps": 0},
}


@pytest.mark.parametrize("engine", ["scipy", "h5netcdf"])
@pytest.mark.parametrize(("first", "order"), [(0, ("face", "corner")), (1, ("corner", "face"))])
def test_polygons_and_named_walls(stpipe, engine, first, order):
    save(stpipe, engine, first, order=order)
    found = stpipe.run(PIPELINE)
    np.testing.assert_allclose([found["a"], found["wet"], found["slope"]], [[3, 1, 0.5], [2, 0, 10], [2, 2, 2]])


def test_broken_files(stpipe):
    save(stpipe, faces=np.where(FACES == 7, 8, FACES))
    assert "element 2 uses node 8" in stpipe.error(PIPELINE)
    save(stpipe, nodes={"x": ("node", X), "y": ("node", Y, {"missing_value": 2.0})})
    assert "node 3" in stpipe.error(PIPELINE)
    for engine in ("scipy", "h5netcdf"):
        save(stpipe, engine)
        whole = (stpipe.folder / "mesh.nc").read_bytes()
        for size in (20, len(whole) // 2, len(whole) - 40):
            (stpipe.folder / "mesh.nc").write_bytes(whole[:size])
            assert "cut short" in stpipe.error(PIPELINE)


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("b", {"units": "degrees_north"}),
        ("b", {"units": "Degree_N"}),
        ("b", {"units": "degreesN"}),
        ("b", {"units": "radians"}),
        ("b", {"standard_name": "grid_latitude"}),
        ("b", {"long_name": "Latitude of the nodes"}),
        ("Mesh2_node_lat", {}),
        ("latVertex", {}),
        ("b", {"_CoordinateAxisType": "Lat"}),
    ],
)
def test_a_globe_is_not_a_plane(stpipe, name, marks):
    save(stpipe, nodes={"a": ("node", X), name: ("node", Y, marks)}, listed=f"a {name}")
    assert "project them" in stpipe.error(PIPELINE)


PACKED = {"scale_factor": 0.5, "add_offset": -4.0}


@pytest.mark.parametrize(
    "nodes",
    [
        {"b": (Y, {"standard_name": "projection_y_coordinate"}), "a": (X, {})},
        {"b": (Y, {}), "a": (np.int16(X) * 2 + 8, PACKED | {"axis": "X"})},
        {"node_y": (Y, {}), "node_x": (X, {})},
        {"lon": (Y, {}), "lat": (X, {}), "x": (X, {}), "y": (Y, {})},
        {"x": (X, {"units": "m", "long_name": "projected longitude"}), "y": (Y, {}), "z": (X, {})},
    ],
)
def test_coordinates_are_unpacked_and_told_apart(stpipe, nodes):
    save(stpipe, nodes={name: ("node", *node) for name, node in nodes.items()}, listed=" ".join(nodes))
    assert stpipe.run(PIPELINE)["u"][1:] == pytest.approx([3.5, 4])
