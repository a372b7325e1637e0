"""Meshes on the sphere, and the operators and points that meshes share with grids."""

import h5py
import numpy as np
import pytest
import xarray
from conftest import on_backends
from meshing import gmsh, still
from scipy.spatial import ConvexHull

TASKS = {"lon": "x*pi/180", "lat": "y*pi/180", "ramp": "cos(lat)*cos(lon)"}
SLOPE, ROTATION = "vec(-sin(lon), -sin(lat)*cos(lon))", "vec(sin(lat)*cos(lon), -sin(lon))"


def globe(count):
    """Points along a spiral, and their triangles."""
    height, turn = np.linspace(-1, 1, 2 * count + 1)[1::2], np.arange(count) * np.pi * (3 - np.sqrt(5))
    points = np.c_[np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height]
    return points, ConvexHull(points).simplices


def save(stpipe, points, cells, form="degrees"):
    angles = np.c_[np.arctan2(points[:, 1], points[:, 0]), np.arcsin(points[:, 2])]
    columns = {"degrees": np.degrees(angles), "radians": angles, "m": 7 * points}[form].T
    names = ["lon", "lat"] if form != "m" else ["px", "py", "pz"]
    topology = {"cf_role": "mesh_topology", "node_coordinates": " ".join(names), "face_node_connectivity": "faces"}
    variables = {name: ("node", column, {"units": form}) for name, column in zip(names, columns, strict=True)}
    variables |= {"mesh": ((), 0, topology), "faces": (("face", "corner"), cells)}
    xarray.Dataset(variables).to_netcdf(stpipe.folder / "globe.nc", engine="scipy")
    return {"file": "globe.nc", "radius": 2}


def on_globe(stpipe, mesh, monitors, backend="reference", **settings):
    fields = {"f": {"initial": "ramp", "boundary": "dirichlet(ramp)"}}
    fields["v"] = {"initial": f"{SLOPE} + {ROTATION}", "boundary": "clamp"}
    pipeline = {"mesh": mesh, "tasks": TASKS, "fields": fields, "time": {"steps": 0}, "monitors": monitors}
    return stpipe.run(pipeline | settings, backend=backend)


@pytest.mark.parametrize("form", ["degrees", "radians", "m"])
def test_the_forms_of_nodes(stpipe, form):
    monitors = {"size": "integral(1)", "probe": "at(f, 200, 40)", "charge": "integral(delta(0, 90))"}
    found = on_globe(
        stpipe, save(stpipe, *globe(400), form), monitors, output=[{"file": "g.h5"}, {"file": "g.png", "fields": "f"}]
    )
    assert (found["size"], found["charge"]) == pytest.approx((16 * np.pi, 1), rel=1e-12)
    assert found["probe"] == pytest.approx(np.cos(np.radians(40)) * np.cos(np.radians(200)), abs=5e-3)
    with xarray.open_dataset(stpipe.folder / "g.h5", engine="h5netcdf") as series:
        np.testing.assert_allclose(np.linalg.norm(series["mesh-nodes"], axis=1), 2)
        np.testing.assert_allclose(series.f[0], np.cos(np.radians(series.y)) * np.cos(np.radians(series.x)), atol=1e-14)


def test_operators_converge_on_the_sphere(stpipe):
    """A second derivative converges only in the mean over many cells."""
    monitors = {
        "grad": f"rms(norm(grad(f) - {SLOPE}/2))",
        "curl": "rms(curl(v) + ramp)",
        "div": "integral(ramp*(div(v) + ramp))",
        "laplace": "integral(ramp*(laplace(f) + ramp/2))",
        "vector": "integral(dot(v, laplace(v) + v/2))",
        "diffuse": "integral(diffuse(2 + ramp, f)*ramp^2 + 2*(2 + ramp)*ramp*(1 - ramp^2)/4)",
    }
    exact = {"kept": "integral(laplace(f^3)) + integral(div(v))", "adjoint": "integral(f*div(v) + dot(v, grad(f)))"}
    coarse, fine = (on_globe(stpipe, save(stpipe, *globe(count)), monitors | exact) for count in (200, 800))
    for name in monitors:
        assert abs(fine[name]) < abs(coarse[name]) / 1.8 < 0.3, name
    assert abs(fine["kept"]) + abs(fine["adjoint"]) < 1e-12


def test_a_cap_has_walls_and_a_slit_is_refused(stpipe):
    points, cells = globe(600)
    cap = cells[points[cells, 2].min(axis=1) > 0.5]
    found = on_globe(stpipe, save(stpipe, points, cap), {"error": f"max(norm(grad(f) - {SLOPE}/2))"})
    assert found["error"] < 0.05
    cells[0] = len(points) + np.arange(3)
    mesh = save(stpipe, np.r_[points, points[globe(600)[1][0]]], cells)
    assert "share no edge" in stpipe.error(still("", u=0) | {"mesh": mesh})


@on_backends("cpu", "emulator", "gpu")
def test_kernels_on_a_sphere_with_levels(stpipe, backend):
    mesh = save(stpipe, *globe(150)) | {"levels": 3}
    fields = {
        "f": {
            "initial": "random()",
            "rate": "diffuse(1 + f^2, f) - div(v) + shot + delta(10, 20, 1.2)",
            "boundary": "clamp",
        },
        "v": {"initial": ["random()", 0], "rate": "laplace_h(v) + curl(v)*v"},
    }
    pipeline = {"mesh": mesh, "fields": fields, "sources": {"shot": {"points": [[0, 90, 1], [99, 5, 2]], "value": "t"}}}
    pipeline |= {"time": {"method": "heun", "dt": 1e-4, "steps": 3}, "monitors": {"probe": "at(f, 11, 19, 1)"}}
    pipeline["output"] = {"file": "heard.h5", "points": [[11, 19, 1]], "fields": "f", "every_steps": 1}
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, "--force", backend=backend)
    assert all(found[name].tobytes() == expected[name].tobytes() for name in ("f", "v_x", "v_y"))
    with h5py.File(stpipe.folder / "heard.h5") as file:
        assert found["probe"] == expected["probe"] == pytest.approx(file["f"][-1, 0], rel=1e-14)


def test_operators_in_a_plane(stpipe):
    fields = {
        "f": {"initial": "x + 2*y", "boundary": "dirichlet(x + 2*y)"},
        "v": {"initial": ["3*y", "-x"], "boundary": "dirichlet(vec(3*y, -x))"},
        "g": {"initial": "1 + random()", "boundary": "y < 0.001 ? neumann(2) : neumann(0)"},
    }
    monitors = {
        "probe": "at(f, 0.7, 0.45) - 1.6",
        "spin": "max(abs(curl(v) + 4))",
        "same": "max(abs(diffuse(3, g) - 3*laplace(g)))/1e3",
        "gain": "integral(diffuse(2 + y, g)) - 8",
        "steady": "integral(diffuse(2 + x, f))/2 - 1",
    }
    found = stpipe.run(still(gmsh(), **fields) | {"monitors": monitors})["monitors"]
    assert abs(found.pop("steady")) < 0.05
    assert np.abs(list(found.values())).max() < 1e-11
    assert "outside the mesh" in stpipe.error(still(gmsh(), u="delta(3, 1)"))


def test_a_field_on_a_mesh_takes_a_series(stpipe):
    cells = len(stpipe.run(still(gmsh(), u=0))["u"])
    np.save(stpipe.folder / "records.npy", records := np.random.default_rng(1).random((2, cells)))
    fields = {"w": {"series": {"file": "records.npy", "dt": 2}}, "u": {"rate": "w"}}
    found = stpipe.run(still(gmsh(), **fields) | {"time": {"dt": 1, "end": 2}})
    np.testing.assert_allclose(found["u"], records.sum(axis=0))


def test_tasks_and_arguments_may_name_edges(stpipe):
    pipeline = still(gmsh(), u={"initial": "random()", "boundary": "dirichlet(x)"})
    pipeline["tasks"] = {"rise": "across(u) - u", "flux": "rise*edge_length/edge_distance"}
    pipeline["functions"] = {"total": "(e) -> over_edges(e)"}
    plain = "over_edges((across(u) - u)*edge_length/edge_distance)"
    pipeline["monitors"] = {
        "size": f"rms({plain})",
        "miss": f"rms(over_edges(flux) - {plain}) + rms(total(flux) - {plain})",
    }
    found = stpipe.run(pipeline)
    assert found["miss"] == 0 < found["size"]
    assert "inside over_edges" in stpipe.error(pipeline | {"monitors": {"open": "max(flux)"}})


@pytest.mark.parametrize("options", [("-order", "2"), ("-order", "3", "-format", "msh22", "-bin")])
def test_elements_of_higher_order_are_read_by_their_corners(stpipe, options):
    field = {"initial": "x*y", "boundary": {"east": "dirichlet(0)", "west_side": "clamp", "unnamed": "clamp"}}
    plain, high = (stpipe.run(still(gmsh("mixed", *each), u=field, w="laplace(u)"))["w"] for each in ((), options))
    np.testing.assert_allclose(high, plain, atol=1e-9)
