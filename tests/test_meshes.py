"""Meshes from the real gmsh: the operators against mathematics, and every way of running against the reference."""

import json
import os
import random

import h5py
import numpy as np
import pytest
from compare import ACCESSES, STORAGES, table_sweep
from conftest import TOP, on_backends
from meshing import FORMATS, gmsh, jittered, save_mesh, still
from PIL import Image
from scipy.special import j0, jn_zeros

SQUARE = """$MeshFormat\n2.2 0 8\n$EndMeshFormat
$Nodes\n6\n6 1 0.5 0\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n5 2 2 0\n$EndNodes
$Elements\n2\n7 2 0 1 2 3\n8 2 0 1 3 4\n$EndElements\n"""


@pytest.mark.parametrize("options", FORMATS, ids=" ".join)
def test_each_format_gives_the_geometry_and_the_names(stpipe, options):
    sides = {"west_side": "constant(10)", "east": "constant(100)", "unnamed": "constant(1000)"}
    found = stpipe.run(
        still(
            gmsh("mixed", *options),
            w={"boundary": sides},
            walls="over_edges(across(w) * edge_length)",
            edges="over_edges(1)",
            a="area",
            moment="area*x",
            by_gauss="over_edges(edge_length * (edge_x*normal_x + edge_y*normal_y)) / 2",
        )
    )
    assert [found[name].sum() for name in ("a", "moment", "walls")] == pytest.approx([2, 2, 4110])
    assert set(found["edges"]) == {3, 4}
    np.testing.assert_allclose(found["by_gauss"], found["a"])


@pytest.mark.parametrize(
    "east", ["dirichlet(2*x - 3*y + z)", "neumann(2)", "robin(1, 2, 2*x - 3*y + z + 2*(2*normal_x - 3*normal_y))"]
)
def test_operators_are_exact_for_a_linear_field(stpipe, east):
    given = "dirichlet(2*x - 3*y + z)"
    u = {"initial": "2*x - 3*y + z", "boundary": {"east": east, "west_side": given, "unnamed": given, "z": given}}
    v = {"initial": ["x + y", "4*y", "z"], "boundary": "dirichlet(vec(x + y, 4*y, z))"}
    rest = {"g": "grad(u)", "flat": "laplace(u)", "bowl": "laplace(z^2) - laplace_h(z^2)"}
    rest |= {
        "d": "grad(v.x).x + grad(v.y).y + grad(v.z).z",
        "rise": "div(vec(2, 3, v.z))",
        "mix": "grad(u + v.x + x).x",
    }
    found = stpipe.run(still(gmsh(), 3, u=u, v=v, **rest))
    for name, expected in {"g_x": 2, "g_y": -3, "g_z": 1, "flat": 0, "d": 6, "bowl": 2, "rise": 1, "mix": 4}.items():
        assert len(found[name]) == 3
        np.testing.assert_allclose(found[name], expected, atol=1e-10)


def test_grad_is_exact_under_neumann_rules_in_corners_too(stpipe):
    save_mesh(stpipe, *jittered(6, 0.45))
    u = {"initial": "2*x - 3*y", "boundary": "neumann(2*normal_x - 3*normal_y)"}
    found = stpipe.run(still("mesh.msh", u=u, g="grad(u)", walls="over_edges(on_boundary)"))
    assert found["walls"].max() == 2
    np.testing.assert_allclose([found["g_x"] / 2, found["g_y"] / -3], 1)


@pytest.mark.parametrize("name", ["rough", "mixed", "seamed"])
@pytest.mark.parametrize(("of_h", "of_v"), [("reflect", "reflect"), ("dirichlet(0)", "neumann(0)")])
def test_div_is_minus_the_adjoint_of_grad(stpipe, name, of_h, of_v):
    save_mesh(stpipe, *jittered(6, 0.45))
    h, v = {"initial": "normal()", "boundary": of_h}, {"initial": ["normal()", "normal()"], "boundary": of_v}
    pipeline = still("mesh.msh" if name == "rough" else gmsh(name), h=h, v=v)
    found = stpipe.run(pipeline | {"monitors": {"a": "integral(h*div(v))", "b": "integral(dot(v, grad(h)))"}})
    assert abs(found["a"]) > 0.01 and found["a"] == pytest.approx(-found["b"], abs=1e-12)


def test_the_adjoint_holds_where_two_kinds_of_wall_meet_in_a_triangle(stpipe):
    h = {"initial": "normal()", "boundary": {"heater": "dirichlet(0)", "rest": "reflect"}}
    v = {"initial": ["normal()", "normal()"], "boundary": {"heater": "clamp", "rest": "reflect"}}
    monitors = {"a": "integral(h*div(v))", "b": "integral(dot(v, grad(h)))", "walls": "max(over_edges(on_boundary))"}
    found = stpipe.run(still(gmsh("lattice"), h=h, v=v) | {"monitors": monitors})
    assert found["walls"] == 2 and found["a"] == pytest.approx(-found["b"], abs=1e-12)


def test_div_sums_to_the_flux_at_the_walls_midpoints(stpipe):
    c = {"initial": "random()", "boundary": "dirichlet(1 + y)"}
    v = {"initial": ["normal()", "normal()"], "boundary": "reflect"}
    flux = "(1 + edge_y) * (sin(3*edge_x)*normal_x + edge_x*edge_y*normal_y)"
    monitors = {"closed": "integral(div(c*v))", "open": "integral(div(c*vec(sin(3*x), x*y)))"}
    monitors["flux"] = f"sum(over_edges(on_boundary * edge_length * {flux}))"
    found = stpipe.run(still(gmsh(), c=c, v=v) | {"monitors": monitors})
    assert [found["closed"], found["open"]] == pytest.approx([0, found["flux"]], abs=1e-12)


def test_waves_converge_on_rough_meshes(stpipe):
    h = {"initial": "cos(pi*x)*cos(pi*y)", "rate": "-div(v)", "boundary": "reflect"}
    v = {"initial": [0, 0], "rate": "-grad(h)", "boundary": "reflect"}
    pipeline = still("mesh.msh", h=h, v=v) | {
        "time": {"dt": 0.02, "end": 0.5},
        "monitors": {"error": "sqrt(integral((h - cos(pi*x)*cos(pi*y)*cos(sqrt(2)*pi*t))^2))"},
    }
    errors = []
    for n in (5, 10, 20):
        save_mesh(stpipe, *jittered(n))
        errors.append(stpipe.run(pipeline)["error"])
    assert errors[0] > 1.8 * errors[1] > 3.2 * errors[2] and errors[2] < 0.01


@on_backends("reference", "cpu", "emulator", "gpu")
@pytest.mark.parametrize("levels", [None, 2])
def test_coordinates_are_double_in_single_precision(stpipe, backend, levels):
    nodes, cells = jittered(5)
    save_mesh(stpipe, np.add(nodes, [4e5, 5.8e6]), cells)
    u = {"initial": "y - 5800000", "boundary": "dirichlet(y - 5800000)"}
    ones = {"a": "grad(u).y", "b": "grad(x).x", "c": "1 + laplace_h(u)/100", "d": "1 + laplace_h(x + y)/100"}
    ones["e"] = "over_edges((edge_x - x) * edge_length * normal_x) / area"
    ones["f"] = "over_edges(hypot(across(x) - x, across(y) - y) / edge_distance) / 3"
    found = stpipe.run(still("mesh.msh", levels, u=u, **ones) | {"precision": "single"}, backend=backend)
    np.testing.assert_allclose([found[name] for name in ones], 1, atol=1e-5)


def example(name, mesh):
    return TOP / "examples" / f"mesh-{name}.cfg", "--set", f'mesh.file="{mesh}"'


def test_diffusion_converges_to_the_bessel_solution(stpipe, mpirun):
    errors, root = [], jn_zeros(0, 1)[0]
    for scale in ("4", "2", "1"):
        found = stpipe.run(*example("diffusion", gmsh("disc", "-clscale", scale)), backend="cpu")
        with h5py.File(stpipe.folder / "mesh-diffusion.h5") as file:
            exact = j0(root * np.hypot(file["x"], file["y"])) * np.exp(-(root**2) * 0.05)
        errors.append(np.sqrt(np.mean((found["u"] - exact) ** 2)))
    assert errors[0] > 3 * errors[1] > 9 * errors[2] and errors[2] < 5e-4
    mpirun(3, *example("diffusion", gmsh("disc", "-clscale", "1")), "--save", "cut")
    assert np.load(stpipe.folder / "cut" / "u.npy").tobytes() == found["u"].tobytes()


def test_advection_keeps_its_mass_on_one_rank_and_three(stpipe, mpirun):
    words = example("advection", gmsh("disc"))
    start, end = stpipe.run(*words, "--set", "time.end=0"), stpipe.run(*words, backend="cpu")
    assert end["mass"] == pytest.approx(start["mass"], rel=1e-14) and end["height"] == pytest.approx(0.5, abs=0.02)
    with Image.open(stpipe.folder / "mesh-advection_000001.png") as picture:
        peak = np.argwhere(abs(np.array(picture.convert("RGB"), dtype=int) - [253, 231, 37]).max(axis=2) < 30)
        assert np.median(peak, axis=0) / picture.size[::-1] == pytest.approx([0.29, 0.48], abs=0.05)
    mpirun(3, *words, "--save", "cut")
    assert np.load(stpipe.folder / "cut" / "c.npy").tobytes() == end["c"].tobytes()


def busy(file, levels):
    u = {
        "initial": "random()",
        "rate": "0.001*laplace(u) - 0.1*div(v) - 0.000001*laplace_h(w)",
        "boundary": "neumann(y*t)",
    }
    v = {"initial": ["y", "x*y"], "rate": "vec(grad(u*u).x, over_edges(across(v.x*x)))/10", "boundary": "reflect"}
    return still(file, levels, u=u, v=v) | {
        "tasks": {"w": {"value": "laplace_h(u)", "boundary": "dirichlet(u)"}},
        "time": {"method": "heun", "dt": 0.01, "steps": 5},
        "monitors": {"total": "integral(u)"},
        "precision": "single" if levels else "double",
    }


@on_backends("cpu", "emulator", "gpu")
@pytest.mark.parametrize(
    ("levels", "options"), [(None, "--schedule unfused --blocks 3"), (None, "--schedule multi"), (3, "--blocks 2")]
)
def test_plans_give_the_same_bytes(stpipe, backend, levels, options):
    if backend == "opencl" and "multi" in options:
        pytest.skip("OpenCL has no teams")
    pipeline = busy(gmsh(), levels)
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, *options.split(), backend=backend)
    assert all(np.array_equal(found[name], expected[name]) for name in ("u", "v_x", "v_y", "total"))


@on_backends("cpu", "emulator", "gpu")
def test_every_access_and_table(stpipe, backend):
    u = {"initial": "random()", "rate": "0.001*laplace(u)", "boundary": "neumann(x)"}
    pipeline = still(gmsh(), 4, u=u) | {"time": {"method": "euler", "dt": 0.1, "steps": 5}}
    groups = [table_sweep(backend, access, 0, compress) for access in ACCESSES for compress in (0, 1)]
    plan = {"version": 1, "steps": 5, "share": "states", "parts": 1, "reuse": False, "groups": groups}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    found = stpipe.run(pipeline, "--plan", "plan.json", "--set", "mesh.storage=zcurve", backend=backend)
    assert found["u"].tobytes() == stpipe.run(pipeline)["u"].tobytes()


def random_mesh_pipeline(seed):
    pick = random.Random(seed).choice
    levels = pick([None, None, 1, 5])
    name, walls = ("seamed", []) if seed % 2 else ("mixed", ["east", "west_side"])

    def pointwise():
        return pick(["u", "w", "u*w", "a*x + u", "v.x", "w/(2 + u*u)", "area*w"])

    def stencil(f):
        across = [f"laplace({f})", f"grad({f}).y", f"div(v*({f}))", f"over_edges(normal_x*across({f}))"]
        upright = [f"d_zz({f})", f"laplace_h({f})[0, 0, 1]"] if levels else []
        return pick([*across, *upright, f"over_edges(on_boundary ? t : max({f}, across({f})))", f"mean({f})"])

    def rule():
        return pick(["clamp", "reflect", "neumann(x*t)", "dirichlet(y + a)", "robin(1, 2, t)", "constant(0.3)"])

    def field(initial, rate):
        sides = {side: rule() for side in (*walls, "unnamed", "z")}
        return {"initial": initial, "rate": f"0.001*({rate})", "boundary": pick([sides, rule()])}

    return still(
        gmsh(name),
        levels,
        a={"initial": "x*y", "boundary": "clamp"},
        u=field("random()", f"{stencil(pointwise())} + {stencil('q')}"),
        w=field("1 - x", f"{stencil(pointwise())} * {pointwise()}"),
        v=field(["y", "random()"], f"vec({stencil(pointwise())}, q)"),
    ) | {
        "tasks": {"q": {"value": stencil(pointwise()), "like": "u"}},
        "time": pick([{"method": "euler"}, {"method": "heun"}, {"method": "bs32", "rtol": 1e-3}])
        | {"dt": 0.01, "steps": 5},
        "precision": pick(["single", "double"]),
    }


@on_backends("cpu", "emulator", "cuda")
@pytest.mark.parametrize("seed", range(int(os.environ.get("STPIPE_MESH_SEEDS", "3"))))
def test_random_pipeline(stpipe, backend, seed):
    pipeline = random_mesh_pipeline(seed)
    options = ["--blocks", 1 + seed % 3, "--fuse-stages", 1 + (seed + 1) % 4]
    options += ["--set", f"mesh.storage={[*STORAGES, 'default', 'default'][seed % 5]}"]
    expected, found = stpipe.run(pipeline), stpipe.run(pipeline, *options, backend=backend)
    assert all(found[name].tobytes() == expected[name].tobytes() for name in ("u", "w", "v_x", "v_y"))


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_keep_the_order_of_cells(stpipe, line_end):
    (stpipe.folder / "square.msh").write_text(SQUARE.replace("\n", line_end))
    np.save(stpipe.folder / "in.npy", [[1, 2], [3, 4], [5, 6]])
    pipeline = still("square.msh", 3, u={"initial": {"file": "in.npy"}}, moved="u + 3*x")
    found = stpipe.run(pipeline | {"output": {"file": "top.npy", "fields": "u", "slice": {"z": 2.5}}})
    np.testing.assert_allclose(found["moved"], [[3, 3], [5, 5], [7, 7]])
    assert list(np.load(stpipe.folder / "top_000000.npy")) == [5, 6]
    assert "(levels, cells) = (4, 2)" in stpipe.error(pipeline, "--set", "mesh.levels=4")


def test_a_restart_needs_the_same_mesh(stpipe):
    pipeline = busy(gmsh(), 2) | {"checkpoint": {"file": "state.h5"}, "output": {"file": "run.h5"}}
    expected = stpipe.run(pipeline)
    stpipe.run(pipeline, "--set", "time.steps=2", "--force")
    assert stpipe.run(pipeline, "--restart", "state.h5")["u"].tobytes() == expected["u"].tobytes()
    assert "another grid" in stpipe.error(
        pipeline | {"mesh": {"file": gmsh("disc"), "levels": 2}}, "--restart", "state.h5"
    )


@pytest.mark.parametrize(("levels", "name"), [(None, "u"), (2, "u 1")])
def test_vtk_reads_the_xdmf(stpipe, levels, name):
    xdmf = pytest.importorskip("vtkmodules.vtkIOXdmf2", reason="VTK is not installed")
    initial = "over_edges(edge_x) / over_edges(1)" + (" * k" if levels else "")
    count = stpipe.run(still(gmsh(), levels, u=initial) | {"output": {"file": "run.h5"}})["u"].shape[-1]
    reader = xdmf.vtkXdmfReader()
    reader.SetFileName(str(stpipe.folder / "run.xdmf"))
    reader.Update()
    grid = reader.GetOutputDataObject(0)
    assert grid.GetNumberOfCells() == count
    for n in range(count):
        corners = grid.GetCell(n).GetPoints()
        middle = np.mean([corners.GetPoint(i)[0] for i in range(corners.GetNumberOfPoints())])
        assert grid.GetCellData().GetArray(name).GetValue(n) == pytest.approx(middle, abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("1 3 4", "1 3 9", "square.msh:16: element 8 uses node 9"),
        ("1 3 4", "1 3 5", "element 8 has no area"),
        ("1 3 4", "1 2 4", "overlaps element"),
        ("2\n7", "3\n9 2 0 3 1 6\n7", "at most two cells"),
        ("8 2 0", "8 4 0", "element 8 has the type 4"),
        ("$Nodes\n6", "$Nodes\n5000000000", "count 5000000000"),
        ("2\n7", "1\n7", "expected $EndElements"),
        (" 4\n$EndElements\n", "", "cut short"),
        ("5 2 2 0", "5 2 2 1", "node 5 has another z"),
        ("2.2", "3", "versions 2.2 and 4.1"),
    ],
)
def test_a_broken_mesh(stpipe, old, new, phrase):
    (stpipe.folder / "square.msh").write_text(SQUARE.replace(old, new))
    assert phrase in stpipe.error(still("square.msh", u=0))


@pytest.mark.parametrize(
    ("field", "phrase"),
    [
        ({"boundary": {"est": "clamp"}}, "east"),
        ({"boundary": {"east": "clamp"}, "next": "laplace(u)"}, "has no boundary rule"),
        ({"boundary": "clamp", "next": "laplace(laplace(u))"}, "make it a task"),
        ({"next": "d_x(u)"}, "needs a grid"),
        ({"next": "u[1]"}, "only between levels"),
        ({"boundary": "clamp", "next": "across(u)"}, "inside over_edges"),
        ({"next": "normal_x"}, "inside over_edges"),
        ({"next": "dx"}, "a mesh has no 'dx'"),
    ],
)
def test_what_a_mesh_cannot_do(stpipe, field, phrase):
    assert phrase in stpipe.error(still(gmsh(), u=field))
