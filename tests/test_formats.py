"""Each kind of input and output, through the programs that people really use."""

import csv
import re
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from conftest import STPIPE, TOP, on_backends
from PIL import Image

RAMP = {
    "grid": {"points": [5, 3, 4], "upper": [1, 6, 8]},
    "fields": {"u": {"initial": "x + 10*y + 100*z", "rate": 1}},
    "monitors": {"least": "min(u)"},
    "time": {"dt": 0.25, "end": 1},
}
T, X, Y, Z = np.array([0, 0.5, 1]), np.arange(0.1, 1, 0.2), np.arange(1, 6, 2), np.arange(1, 8, 2)
U = T[:, None, None, None] + X + 10 * Y[:, None] + 100 * Z[:, None, None]


def write(stpipe, file, backend="reference", pipeline=RAMP, **settings):
    stpipe.run(pipeline | {"output": {"file": file, "every": 0.5} | settings}, backend=backend)
    return stpipe.folder / file


def test_xarray_finds_the_axes(stpipe):
    with xarray.open_dataset(write(stpipe, "run.h5"), engine="h5netcdf") as data:
        assert data.u.dims == ("time", "z", "y", "x")
        np.testing.assert_allclose(data.u, U)
        assert float(data.u.sel(time=0.5, z=3, y=5, x=0.3, method="nearest")) == pytest.approx(350.8)


@pytest.mark.parametrize("cut", [{}, {"slice": {"z": 3}}])
def test_vtk_reads_the_xdmf(stpipe, cut):
    xdmf = pytest.importorskip("vtkmodules.vtkIOXdmf2", reason="VTK is not installed")
    from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline

    reader = xdmf.vtkXdmfReader()
    reader.SetFileName(str(write(stpipe, "a & b.h5", **cut).with_suffix(".xdmf")))
    reader.UpdateInformation()
    assert reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()) == tuple(T)
    reader.UpdateTimeStep(0.5)
    grid = reader.GetOutputDataObject(0)
    values = grid.GetPointData().GetArray("u")
    assert values.GetNumberOfTuples() == (15 if cut else 60)
    for n in range(values.GetNumberOfTuples()):
        assert values.GetValue(n) == pytest.approx(0.5 + np.dot(grid.GetPoint(n), [1, 10, 100]))


def test_csv_holds_the_monitors(stpipe):
    with open(write(stpipe, "run.csv")) as file:
        rows = [[float(row[name]) for name in ("time", "step", "least")] for row in csv.DictReader(file)]
    np.testing.assert_allclose(rows, np.column_stack([T, T * 4, U[:, 0, 0, 0]]))


@on_backends("cpu", "cuda")
@pytest.mark.parametrize(
    ("cut", "expected"), [({}, U), ({"slice": {"y": 3.2}}, U[:, :, 1]), ({"slice": {"x": 1}}, U[..., 4])]
)
def test_numpy_frames_and_slices(stpipe, backend, cut, expected):
    write(stpipe, "u.npy", backend, **cut)
    np.testing.assert_allclose([np.load(path) for path in sorted(stpipe.folder.glob("u_*.npy"))], expected)


@on_backends("cpu", "cuda")
@pytest.mark.parametrize("points", [{"from": [0, 1, 2], "to": [1, 5.5, 7], "count": 7}, {"file": "receivers.npy"}])
def test_receivers_are_exact_for_a_linear_field(stpipe, backend, points):
    places = np.linspace([0, 1, 2], [1, 5.5, 7], 7)
    np.save(stpipe.folder / "receivers.npy", places)
    with h5py.File(write(stpipe, "run.h5", backend, points=points)) as file:
        assert [axis[0].name for axis in file["u"].dims] == ["/time", "/point"]
        np.testing.assert_allclose(file["u"], T[:, None] + places @ [1, 10, 100])
        np.testing.assert_allclose(file["y"], places[:, 1])


def test_a_picture_is_upright_and_has_the_time(stpipe):
    corner = {"grid": {"points": [8, 8]}, "fields": {"u": {"initial": "x > 4 && y > 4"}}, "monitors": {}}
    write(stpipe, "u.png", pipeline=RAMP | corner, range=[0, 1])
    with Image.open(stpipe.folder / "u_000001.png") as picture:
        assert picture.info["Title"] == "u at t = 0.5"
        pixels = np.array(picture.convert("RGB"), dtype=int)
    ends_of_viridis = ([68, 1, 84], [253, 231, 37])
    low, high = (np.argwhere(abs(pixels - colour).max(axis=2) < 12) for colour in ends_of_viridis)
    assert len(low) / len(high) == pytest.approx(3, rel=0.05)
    assert list(np.sign(high.mean(axis=0) - low.mean(axis=0))) == [-1, 1]


def test_a_curve_rises_with_its_field(stpipe):
    write(stpipe, "u.png", pipeline=RAMP | {"grid": {"points": [50]}, "fields": {"u": {"initial": "x"}}})
    with Image.open(stpipe.folder / "u_000000.png") as picture:
        rows, columns = np.nonzero(np.ptp(np.array(picture.convert("RGB")), axis=2) > 40)
    assert np.corrcoef(rows, columns)[0, 1] < -0.99


VALUES = np.arange(60).reshape(4, 3, 5)


def from_file(**initial):
    return RAMP | {"fields": {"u": {"initial": initial}}, "time": {"steps": 0}}


@pytest.mark.parametrize("kind", ["<f8", ">f8", "<f4", ">f2", ">i2", "i8", "u1", ">u4", "?"])
def test_input_of_any_real_type(stpipe, kind):
    values = (VALUES - 9).astype(kind)
    np.save(stpipe.folder / "c.npy", values)
    np.save(stpipe.folder / "f.npy", np.asfortranarray(values))
    with h5py.File(stpipe.folder / "in.h5", "w") as file:
        file.create_dataset("group/v", data=values, compression="gzip", shuffle=True)
    sources = {"u": {"file": "c.npy"}, "f": {"file": "f.npy"}, "h": {"file": "in.h5", "dataset": "group/v"}}
    found = stpipe.run(from_file() | {"fields": {name: {"initial": source} for name, source in sources.items()}})
    assert all(np.array_equal(found[name], values) for name in sources)


@on_backends("cpu", "cuda")
def test_a_frame_of_an_earlier_run_as_input(stpipe, backend):
    write(stpipe, "run.h5")
    for choice, frame in (({}, -1), ({"frame": 1}, 1)):
        pipeline = from_file(file="run.h5", **choice) | {"precision": "single"}
        np.testing.assert_allclose(stpipe.run(pipeline, backend=backend)["u"], U[frame], rtol=1e-7)


@pytest.mark.parametrize(
    ("values", "phrases"),
    [
        (VALUES[:2], ["(2, 3, 5)", "(4, 3, 5)"]),
        (VALUES.T, ["(5, 3, 4)", "transposed"]),
        (VALUES * 1j, ["not real numbers"]),
    ],
)
def test_input_that_does_not_fit(stpipe, values, phrases):
    np.save(stpipe.folder / "in.npy", values)
    message = stpipe.error(from_file(file="in.npy"))
    assert all(phrase in message for phrase in [*phrases, "test.cfg:", "in.npy"])


def test_input_that_is_cut_short_or_absent(stpipe):
    np.save(stpipe.folder / "in.npy", VALUES)
    whole = (stpipe.folder / "in.npy").read_bytes()
    for size in (0, 7, 40, len(whole) - 1):
        (stpipe.folder / "in.npy").write_bytes(whole[:size])
        assert "cannot read" in stpipe.error(from_file(file="in.npy"))
    assert "absent.h5" in stpipe.error(from_file(file="absent.h5"))


def test_the_manual_page_knows_every_flag(stpipe):
    helps = (stpipe.command(name, "--help").stdout for name in ("run", "check", "plan", "emit", "tune", "bench"))
    flags = set(re.findall(r"--[a-z-]+", " ".join(helps)))
    assert "--restart" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", (TOP / "cli" / "stpipe.1").read_text().replace("\\-", "-")))


@pytest.mark.parametrize(
    ("typed", "offered"), [("tu", "tune"), ("run --rest", "--restart"), ("run --backend h", "hip")]
)
def test_bash_completes(typed, offered):
    script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _stpipe "$1"; echo "${COMPREPLY[@]}"'
    words = ["bash", "-c", script, TOP / "cli" / "completion" / "stpipe", STPIPE, *typed.split()]
    assert subprocess.check_output(words, text=True).split() == [offered]
