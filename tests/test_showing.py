"""Output that people show: pictures, units and averages."""

import h5py
import numpy as np
import pytest
import xarray
from conftest import on_backends
from PIL import Image

PLANE = {"grid": {"points": [8, 8]}, "time": {"steps": 0}}
PULSE = {
    "grid": {"points": 100, "upper": 1},
    "fields": {"u": {"initial": 0, "next": "abs(x - t) < 0.05"}},
    "time": {"dt": 0.01, "end": 1},
}
BLUE, WHITE, RED, YELLOW = [0x12, 0x3A, 0x78], [0xF7] * 3, [0x77, 0x10, 0x22], [253, 231, 37]


def places(path, colour):
    """Rows and columns of the pixels of a colour, without the bar at the right."""
    with Image.open(path) as picture:
        pixels = np.array(picture.convert("RGB"), dtype=int)[:, :580]
    return np.argwhere(abs(pixels - colour).max(axis=2) < 3).T


@pytest.mark.parametrize("down", [False, True])
def test_signed_data_diverge_from_white_and_the_axis_may_point_down(stpipe, down):
    fields = {"u": {"initial": "y < 2 ? -3 : y > 4 ? 3 : 0"}}
    stpipe.run(PLANE | {"fields": fields, "output": {"file": "u.png", "down": down}})
    low, zero, high = (places(stpipe.folder / "u_000000.png", colour)[0] for colour in (BLUE, WHITE, RED))
    assert [len(low), len(zero), len(high)] == pytest.approx([512**2 / 4, 512**2 / 4, 512**2 / 2], rel=0.03)
    assert (low.mean() < zero.mean() < high.mean()) == down
    assert (low.mean() > zero.mean() > high.mean()) != down


@pytest.mark.parametrize(("extension", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_vector_formats_repeat_exactly_and_hold_no_markup(stpipe, extension, start):
    fields = {"u": {"initial": "x", "description": "<script>", "units": "m/s"}}
    for _ in range(2):
        stpipe.run(PLANE | {"fields": fields, "output": {"file": f"u.{extension}"}})
    (path,) = stpipe.folder.glob("u_*")
    assert path.read_bytes().startswith(start) and b"<script" not in path.read_bytes()


@pytest.mark.parametrize("value", ["0", "1e308*(x/4 - 1)", "1 + 1e-15*x", "1e-320*x", "1/(i - 3)", "0/0"])
def test_any_values_can_be_drawn(stpipe, value):
    outputs = [{"file": "map.png", "fields": "f"}, {"file": "line.png", "fields": "f", "slice": {"y": 1}}]
    stpipe.run(PLANE | {"fields": {"u": {}}, "tasks": {"f": value}, "output": outputs})
    for name in ("map", "line"):
        with Image.open(stpipe.folder / f"{name}_000000.png") as picture:
            assert 512 < picture.width < 900


@pytest.mark.parametrize(
    ("settings", "frames"),
    [
        ({"every": 0.02, "against": "time"}, 0),
        ({"every": 0.1}, 11),
        ({"every_steps": 1, "points": {"from": 0.005, "to": 0.995, "count": 100}}, 0),
    ],
)
def test_one_picture_against_time(stpipe, settings, frames):
    stpipe.run(PULSE | {"output": {"file": "u.png"} | settings})
    rows, columns = places(stpipe.folder / "u.png", YELLOW)
    assert np.polyfit(columns, rows, 1)[0] == pytest.approx(-1, abs=0.1)
    assert len(list(stpipe.folder.glob("u_*.png"))) == frames


def test_a_long_history_is_thinned_evenly(stpipe):
    wide = {"grid": {"points": 1500, "upper": 1}, "time": {"dt": 1 / 9000, "end": 1}}
    stpipe.run(PULSE | wide | {"output": {"file": "u.png", "every_steps": 1, "against": "time"}})
    rows, columns = places(stpipe.folder / "u.png", YELLOW)
    assert np.ptp(rows) > 505 and np.ptp(rows + columns) < 0.11 * 512


def test_netcdf_has_units_and_descriptions(stpipe):
    fields = {"v": {"initial": ["x", "y"], "units": "m s-1", "description": "wind"}}
    tasks = {"speed": {"value": "hypot(v.x, v.y)", "units": "m s-1"}}
    output = {"file": "run.nc", "fields": ["v", "speed"], "points": [[1, 2], [3, 4]]}
    stpipe.run(PLANE | {"fields": fields, "tasks": tasks, "output": output})
    with xarray.open_dataset(stpipe.folder / "run.nc", engine="h5netcdf") as data:
        assert (data.v_y.units, data.v_y.long_name, data.speed.units) == ("m s-1", "wind", "m s-1")
        assert list(data.v_y.coords["y"]) == [2, 4] and data.Conventions.startswith("CF-")


DECAY = {
    "grid": {"points": [6, 5], "periodic": True},
    "fields": {"u": {"initial": "x + y", "rate": "-u"}},
    "tasks": {"f": "t*(u[1, 0] - u)*exp(t)"},
    "time": {"dt": 0.01, "end": 1},
    "output": {"file": "run.h5", "every": 0.4, "fields": ["u", "f"], "average": True},
}


def means(stpipe):
    with h5py.File(stpipe.folder / "run.h5") as file:
        assert file["u"].attrs["cell_methods"] == "time: mean"
        return [file[name][:] for name in ("time", "u", "f")]


@pytest.mark.parametrize("time", [{"dt": 0.007}, {"method": "dopri5", "rtol": 1e-8, "max_dt": 0.01}])
def test_averages_are_means_since_the_last_frame(stpipe, time):
    stpipe.run(DECAY | {"time": time | {"end": 1}})
    t, u, f = means(stpipe)
    assert u[:, 0, 0] == pytest.approx([1, *(-np.diff(np.exp(-t)) / np.diff(t))], rel=1e-5)
    assert f[:, 0, 0] == pytest.approx([0, 0.2, 0.6, 0.9], rel=1e-7)


@on_backends("cpu", "emulator", "cuda")
def test_averages_have_the_same_bytes_in_kernels_and_across_a_restart(stpipe, backend):
    pipeline = DECAY | {"tasks": {"f": "t*(u[1, 0] - u)"}}
    stpipe.run(pipeline)
    expected = means(stpipe)
    pipeline["checkpoint"] = {"file": "state.h5"}
    pipeline["output"] = DECAY["output"] | {"times": [0, 0.4, 0.8, 1]}
    del pipeline["output"]["every"]
    stpipe.run(pipeline, "--set", "time.steps=53", "--fuse-steps", 2, backend=backend)
    stpipe.run(pipeline, "--restart", "state.h5", "--fuse-steps", 2, backend=backend)
    assert [array.tobytes() for array in means(stpipe)] == [array.tobytes() for array in expected]


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ({"file": "u.csv", "average": True}, "needs a `file`"),
        ({"file": "u.h5", "down": True}, "only a .png"),
        ({"file": "u.png", "against": "time"}, "only a line"),
    ],
)
def test_settings_that_do_not_fit(stpipe, output, complaint):
    assert complaint in stpipe.error(PLANE | {"fields": {"u": {}}, "output": output})
