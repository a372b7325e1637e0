"""How a mesh's cells and walls fit together: periodic sides, groups and their names, overlaps and slits."""

import itertools
import re

import numpy as np
import pytest
from meshing import FORMATS, gmsh, jittered, save_mesh, still


@pytest.mark.parametrize("options", FORMATS, ids=" ".join)
@pytest.mark.parametrize(("name", "walls"), [("channel", 4), ("torus", 0)])
def test_periodic_sides_are_joined(stpipe, name, walls, options):
    wave = "sin(pi*x + 1)" if walls else "sin(pi*x + 1) * cos(2*pi*y + 1)"
    found = stpipe.run(
        still(
            gmsh(name, *options),
            u={"initial": wave, "boundary": {"banks": "clamp"} if walls else "clamp"},
            walls="over_edges(on_boundary * edge_length)",
            step="over_edges(edge_distance) / over_edges(1)",
            error=f"grad(u).x - {wave.replace('sin', 'pi*cos')}",
        )
    )
    assert found["walls"].sum() == pytest.approx(walls)
    assert found["step"].max() < 0.07 and abs(found["error"]).max() < 0.5


def test_a_seam_is_like_any_other_edge(stpipe):
    """One tile with seams gives what the middle one of a row of five does without."""
    nodes, cells = jittered(5)
    right, left = np.flatnonzero(nodes[:, 0] == 1), np.flatnonzero(nodes[:, 0] == 0)
    nodes[right, 1] = nodes[left, 1]
    u = {"initial": "sin(2*pi*x + y)", "boundary": "neumann(1)"}
    fields = {"u": u, "a": "laplace(u)", "b": "grad(u).x", "c": "div(vec(u, u*u))", "d": "over_edges(edge_distance)"}
    inner = [n for n in right if 0 < nodes[n, 1] < 1]
    links = {
        "whole": [(1, list(zip(right, left, strict=True)))],
        "ends apart": [(0, [(n, n - 5) for n in right if n not in inner]), (1, [(n, n - 5) for n in inner])],
    }
    row, numbers = np.unique(np.vstack([np.add(nodes, [i, 0]) for i in range(-2, 3)]), axis=0, return_inverse=True)
    save_mesh(stpipe, row, numbers.ravel()[np.vstack([cells + i * len(nodes) for i in range(5)])])
    expected = stpipe.run(still("mesh.msh", **fields))
    for link in links.values():
        save_mesh(stpipe, nodes, cells, link)
        found = stpipe.run(still("mesh.msh", **fields))
        for name in "abcd":
            np.testing.assert_allclose(found[name], expected[name].reshape(5, -1)[2], atol=1e-10)


UNIT = [(0, 0), (1, 0), (1, 1), (0, 1)]


@pytest.mark.parametrize(
    ("cells", "distances"), [([[0, 1, 2, 3]], 4), ([[0, 1, 2], [0, 2, 3]], (2**0.5 + 20**0.5) / 3)]
)
def test_the_coarsest_torus(stpipe, cells, distances):
    save_mesh(stpipe, UNIT, cells, [(1, [(1, 0), (2, 3)]), (1, [(3, 0), (2, 1)])])
    u = {"initial": "1 + x", "rate": "laplace(u) + div(grad(u))"}
    pipeline = still("mesh.msh", u=u, d="over_edges(edge_distance)") | {"time": {"dt": 0.01, "end": 1}}
    found = stpipe.run(pipeline, backend="cpu")
    np.testing.assert_allclose([found["u"] / 1.5, found["d"] / distances], 1)


def test_periodic_curves_can_stay_walls(stpipe):
    walls = "over_edges(on_boundary * edge_length * across(u))"
    pipeline = still(gmsh("channel"), u={"boundary": {"banks": "constant(1)", "ends": "constant(10)"}}, w=walls)
    assert re.search("boundary.ends: .* is periodic", stpipe.error(pipeline))
    assert stpipe.run(pipeline, "--set", "mesh.periodic=false")["w"].sum() == pytest.approx(24)
    pipeline = still(gmsh("channel"), u=1) | {"checkpoint": {"file": "state.h5"}}
    stpipe.run(pipeline, "--set", "mesh.periodic=false")
    assert "another grid" in stpipe.error(pipeline, "--restart", "state.h5")
    assert "pairs no curves" in stpipe.error(still(gmsh(), u=1), "--set", "mesh.periodic=true")


@pytest.mark.parametrize("pairs", [[(0, 0), (3, 1)], [(1, 3), (2, 0)]], ids=["turned", "twisted"])
def test_only_shifted_sides_are_joined(stpipe, pairs):
    save_mesh(stpipe, UNIT, [[0, 1, 2], [0, 2, 3]], [(1, pairs)])
    assert "only shifted sides" in stpipe.error(still("mesh.msh", u=0))
    assert len(stpipe.run(still("mesh.msh", u=0), "--set", "mesh.periodic=false")["u"]) == 2


def wall_sum(file, sides):
    return still(file, u={"boundary": sides}, w="over_edges(on_boundary * edge_length * across(u))")


@pytest.mark.parametrize("options", FORMATS, ids=" ".join)
def test_a_curve_in_several_groups(stpipe, options):
    def total(**sides):
        return stpipe.run(wall_sum(gmsh("groups", *options), sides))["w"].sum()

    assert total(outline="constant(1)") == pytest.approx(6)
    assert total(heater="constant(10)", rest="constant(1)") == pytest.approx(15)
    assert total(outline="constant(2)", heater="Constant(1 + 1)") == pytest.approx(12)
    refused = stpipe.error(wall_sum(gmsh("groups", *options), {"outline": "clamp", "heater": "constant(1)"}))
    assert "both outline and heater" in refused
    assert "heater or outline" in stpipe.error(wall_sum(gmsh("groups", *options), {"rest": "clamp"}))


def with_names(stpipe, heater, rest):
    with open(gmsh("groups"), encoding="utf-8") as file:
        text = file.read().replace('"heater"', f'"{heater}"').replace('"rest"', f'"{rest}"')
    (stpipe.folder / "named.msh").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", ["Überlauf", "入口", "1st", "true", "a.b = c", 'the "*/ <x> \\ %n', "-", "plain"])
def test_a_side_may_have_any_name(stpipe, name):
    with_names(stpipe, name, "rest")
    quoted = '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
    pipeline = wall_sum("named.msh", {"rest": "constant(1)", quoted + " /* a comment */\n": "constant(10)"})
    assert stpipe.run(pipeline)["w"].sum() == pytest.approx(15)
    assert stpipe.run(pipeline, "--set", f"fields.u.boundary.{quoted}=constant(0)")["w"].sum() == pytest.approx(5)
    listed = stpipe.error(wall_sum("named.msh", {"somewhere_else": "clamp"}))
    assert quoted in listed or f" {name} " in listed


def test_names_that_are_spelt_alike_without_quotes(stpipe):
    with_names(stpipe, "a b", "a_b")
    assert stpipe.run(wall_sum("named.msh", {'"a b"': "constant(10)", "a_b": "constant(1)"}))[
        "w"
    ].sum() == pytest.approx(15)
    assert 'side "a b" or outline' in stpipe.error(wall_sum("named.msh", {"a_b": "constant(1)"}))


def test_only_sides_may_have_odd_names(stpipe):
    start = "fields = { u = { rate = 1; }; }; time = { steps = 0; };\n"
    for section in ("monitors", "functions", "parameters", "tasks"):
        assert re.search(":2: .*only letters", stpipe.error(start + section + ' = { "=a<b" = 1; };'))
        assert "only letters" in stpipe.error(start, "--set", f'{section}."*/"=1')
        assert "only letters" in stpipe.error(start, "--set", f'{section}={{ "-1" = 1; }}')
    assert ":4: duplicate" in stpipe.error(start + 'monitors = { "a"\n= 1;\na = 2; };')


def two_squares(stpipe, shift, scale=1, place=(0, 0)):
    """Two patches with their own nodes, turned so that no edge follows an axis."""
    (first, cells), (second, others) = jittered(4), jittered(3)
    nodes = np.vstack([first, scale * second + shift]) @ [[0.8, 0.6], [-0.6, 0.8]] + place
    save_mesh(stpipe, nodes, np.vstack([cells, others + len(first)]))
    return still("mesh.msh", a="area")


@pytest.mark.parametrize("place", [(0, 0), (4e5, 5.8e6)])
@pytest.mark.parametrize(
    ("shift", "scale", "verb"),
    [
        ((1, 0), 1, "touches"),
        ((1 + 1e-6, 0.9), 1, "touches"),
        ((1 - 1e-6, 0.4), 0.1, "touches"),
        ((0.99, 0), 1, "overlaps"),
        ((0, 0), 1, "overlaps"),
        ((0.41, 0.43), 0.001, "overlaps"),
        ((-1, -1), 3, "overlaps"),
        ((1.001, 0), 1, None),
        ((1, 1), 1, None),
    ],
)
def test_cells_that_overlap_or_touch(stpipe, shift, scale, verb, place):
    pipeline = two_squares(stpipe, shift, scale, place)
    if verb:
        near = re.search(rf"element \d+ {verb} element \d+ near \((\S+), (\S+)\)", stpipe.error(pipeline))
        point = (np.float64(near.groups()) - place) @ [[0.8, -0.6], [0.6, 0.8]]
        assert (point > np.maximum(shift, 0) - 2e-3).all() and (
            point < np.minimum(np.add(shift, scale), 1) + 2e-3
        ).all()
    slits = ["--set", "mesh.slits=true"] if verb else []
    if verb == "overlaps":
        assert verb in stpipe.error(pipeline, *slits)
    else:
        assert stpipe.run(pipeline, *slits)["a"].sum() == pytest.approx(1 + scale**2)


def test_a_hanging_node(stpipe):
    save_mesh(stpipe, [*UNIT, (1, 0.5), (2, 0.5)], [[0, 1, 2, 3], [1, 5, 4], [4, 5, 2]])
    assert "touches element" in stpipe.error(still("mesh.msh", u=0))


def test_a_curve_that_was_meshed_twice(stpipe):
    save_mesh(stpipe, [*UNIT, (1.03, 0.5), (2, 0.5), (1, 0), (1, 1)], [[0, 1, 2, 3], [6, 5, 4], [4, 5, 7]])
    assert "touches element" in stpipe.error(still("mesh.msh", u=0))


def test_a_strip_that_winds_over_itself(stpipe):
    def strip(count):
        nodes = [(r * np.cos(0.5 * i), r * np.sin(0.5 * i)) for i, r in itertools.product(range(count + 1), (1, 2))]
        save_mesh(stpipe, nodes, [2 * i + np.array([0, 1, 3, 2]) for i in range(count)])
        return still("mesh.msh", u=0)

    assert len(stpipe.run(strip(12))["u"]) == 12
    assert "overlaps element" in stpipe.error(strip(13))


def test_a_cell_that_crosses_itself(stpipe):
    save_mesh(stpipe, [(0, 0), (4, 0), (1.9, 2), (2.1, 2)], [[0, 1, 2, 3]])
    assert "element 1 has edges that cross" in stpipe.error(still("mesh.msh", u=0))
