"""Tables, sources, time series, noise, and receivers that the steps record."""

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import evaluate, on_backends

PLANE = {"points": [6, 4]}
TABLE = {"functions": {"f": {"file": "f.csv"}}, "fields": {"u": {"initial": "f(1.5) + f(9)"}}, "time": {"steps": 0}}


@pytest.mark.parametrize(
    "text",
    [
        "1,-0.5\n2,2.5\n",
        "\ufefftime (s),value\r\n1,-0.5\r\n2,2.5\r\n\r\n",
        "Pulse of 3 May\n\nt;v\n1;-0,5\n2;2,5\n;\n",
        '"t","v"\n"1","\u22120.5"\n"2","2.5"',
        "# comment\n  1.0D0   -5e-1 % first\n\t+2.\t2.5\n",
        "1\t-0,5\r2\t2,5\r",
        "1,-0.5,\n2,2.5,\n",
    ],
)
def test_a_table_as_people_save_it(stpipe, text):
    (stpipe.folder / "f.csv").write_bytes(text.encode())
    assert stpipe.run(TABLE)["u"] == 3.5


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"1,2\n3\n", "f.csv:2: a table has two columns"),
        (b"0,1,2\n1,3,4\n", "this line has 3"),
        (b"1,2\n3,#N/A\n", "f.csv:2: '#N/A'"),
        (b"1;2,500\n2;3\n", "may separate thousands"),
        (b"1;2,5\n2;3.5\n", "decimal comma"),
        (b"1,2\n1,3\n", "at line 2"),
        (b"1O,2\n20,3\n30,4\n", "f.csv:1"),
        (b"t,v\n", "has 0"),
        ("1,2\n3,4\n".encode("utf-16"), "UTF-16"),
        (b"PK\3\4", "workbook"),
    ],
)
def test_a_table_that_cannot_be_trusted(stpipe, content, words):
    (stpipe.folder / "f.csv").write_bytes(content)
    assert words in stpipe.error(TABLE)


def test_error_control_lands_on_a_tables_points(stpipe):
    functions = {"pulse": {"at": [5.001, 5.002, 5.003], "values": [0, 1000, 0]}}
    time = {"method": "dopri5", "rtol": 1e-6, "end": 10}
    assert stpipe.run({"functions": functions, "fields": {"u": {"rate": "pulse(t)"}}, "time": time})[
        "u"
    ] == pytest.approx(1)


def following(series, **time):
    fields = {"wind": {"series": series}, "total": {"rate": "wind"}}
    return {"grid": PLANE, "fields": fields, "time": {"method": "heun", "dt": 0.25} | time}


@on_backends("reference", "cpu", "gpu")
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["rising", "falling"])
def test_a_series_with_dates_in_any_order_of_axes(stpipe, backend, order):
    records, seconds = np.random.default_rng(0).random([4, 4, 6]), np.array([0, 1, 3, 4])
    dates = np.datetime64("2020-02-29", "ns") + seconds * np.timedelta64(1, "s")
    wind = xr.DataArray(records[order], dims=["time", "y", "x"], coords={"time": dates[order]}, name="wind")
    wind.transpose("x", "time", "y").to_netcdf(stpipe.folder / "wind.nc", engine="h5netcdf")
    found = stpipe.run(following({"file": "wind.nc"}, end=4), backend=backend)
    np.testing.assert_allclose(found["total"], np.tensordot([0.5, 1.5, 1.5, 0.5], records, 1), rtol=1e-14)
    np.testing.assert_allclose(found["wind"], records[-1], rtol=1e-14)


def test_a_run_stays_within_its_records(stpipe):
    np.save(stpipe.folder / "wind.npy", np.ones([4, 4, 6]))
    series = {"file": "wind.npy", "dt": 0.1}
    assert stpipe.run(following(series, end=0.3, dt=0.1))["total"].min() == pytest.approx(0.3)
    assert "from t = 0 to 0.3, but the run goes on to t = 0.5" in stpipe.error(following(series, steps=2))
    assert "begins at t = 0" in stpipe.error(following(series | {"start": 0.01}, end=0.2), name="check")
    assert "goes on to t = 0.5" in stpipe.error(following(series, end=9, stop_when="t > 5"), status=3, backend="cpu")
    assert stpipe.run(following(series, end=9, stop_when="t > 0.2"))["stopped_early"]


def test_only_the_records_in_use_are_read_and_held(stpipe):
    records = np.ones([200, 4, 6])
    records[151, 2, 3] = np.nan
    np.save(stpipe.folder / "wind.npy", records)
    series = {"file": "wind.npy", "dt": 1}
    short, long = (stpipe.run(following(series, end=end), "--fuse-steps=2", backend="cpu") for end in (9, 149.5))
    assert short["array_bytes"] == long["array_bytes"]
    for name in ("run", "check"):
        assert "i = 3, j = 2 in record 151" in stpipe.error(following(series, end=160), name=name, backend="cpu")


@on_backends("cpu", "emulator", "gpu")
def test_a_source_with_more_records_than_are_held(stpipe, backend):
    traces = np.random.default_rng(0).random([2501, 2])
    np.save(stpipe.folder / "traces.npy", traces)
    sources = {"echo": {"points": [[1.2, 2], [5, 0.1]], "series": {"file": "traces.npy", "dt": -1, "start": 2500}}}
    pipeline = {"grid": PLANE, "sources": sources, "fields": {"u": {"next": "0.999*u + echo"}}, "time": {"steps": 2500}}
    found = stpipe.run(pipeline, "--fuse-steps", 3, backend=backend)["u"]
    assert found.tobytes() == stpipe.run(pipeline)["u"].tobytes()
    assert found.sum() == pytest.approx(0.999 ** np.arange(2500) @ traces[1:].sum(1), rel=1e-12)


@pytest.mark.parametrize(
    ("series", "words"),
    [
        ({"file": "wind.npy"}, "with `dt`"),
        ({"file": "wind.npy", "dt": 0}, "0 apart"),
        ({"file": "wind.npy", "dt": 1, "repeat": 2}, "more than this period"),
        ({"file": "one.npy", "dt": 1}, "(time, ny, nx)"),
        ({"file": "months.h5"}, "'months', which has no fixed length"),
        ({"file": "shuffled.h5"}, "all rise or all fall"),
        ("wind.npy", "expected { file"),
    ],
)
def test_bad_series(stpipe, series, words):
    np.save(stpipe.folder / "wind.npy", np.ones([4, 4, 6]))
    np.save(stpipe.folder / "one.npy", np.ones([4, 6]))
    for name, times, units in (("months", [0, 1, 2], "months since 2000-01"), ("shuffled", [0, 2, 1], "s")):
        wind = xr.DataArray(np.ones([3, 4, 6]), dims=["time", "y", "x"], name="wind")
        wind.assign_coords(time=("time", times, {"units": units})).to_netcdf(
            stpipe.folder / f"{name}.h5", engine="h5netcdf"
        )
    assert words in stpipe.error(following(series, end=1))


def test_data_files_are_never_overwritten(stpipe):
    (stpipe.folder / "f.csv").write_text("1,2\n3,4\n")
    assert "is an input of this run" in stpipe.error(TABLE | {"output": {"file": "f.csv"}})


def test_noise_leaves_dirichlet_vertices_alone_and_follows_its_field(stpipe):
    grid = {"points": 2001, "location": "vertex"}
    u = {"noise": 2, "boundary": "dirichlet(5)"}
    fields = {"v": {"initial": [0, 0], "noise": 1}, "line": {"axes": [], "noise": 1}, "u": u}
    alone, among = (
        stpipe.run({"grid": grid, "fields": f, "time": {"dt": 0.5, "steps": 8}}) for f in ({"u": u}, fields)
    )
    assert np.array_equal(alone["u"], among["u"])
    assert alone["u"][[0, -1]].tolist() == [5, 5]
    assert alone["u"].var() == pytest.approx(16, rel=0.15)
    assert abs(np.corrcoef(among["v_x"], among["v_y"])[0, 1]) < 0.1 and among["line"] != 0


def test_a_rate_cannot_draw(stpipe):
    assert "`noise`" in stpipe.error({"fields": {"u": {"rate": "normal()"}}, "time": {"dt": 1, "end": 1}})


def test_many_points_are_the_sum_of_each(stpipe):
    places = np.random.default_rng(0).random([300, 2]) * [6, 4]
    terms = " - ".join(f"{n}*delta({x}, {y})" for n, (x, y) in enumerate(places))
    monitors = {f"m{n}": f"at(plane, {x}, {y})" for n, (x, y) in enumerate(places)}
    found = evaluate(stpipe, PLANE, {"u": terms, "plane": "x + 10*y"}, monitors, backend="cpu")
    assert found["u"].sum() == pytest.approx(-sum(range(300)), rel=1e-13)
    np.testing.assert_allclose([found[name] for name in monitors], places @ [1, 10], rtol=1e-13)


def shot(**schedule):
    fields = {
        "p": {"initial": "random()", "next": "2*p - before + 0.2*laplace(p)"},
        "before": {"initial": "p", "next": "p"},
    }
    output = {"file": "shot.h5", "fields": ["p", "slope"], "points": {"from": [0, 1], "to": [40, 29], "count": 700}}
    grid = {"points": [40, 30], "periodic": True}
    return {
        "grid": grid,
        "tasks": {"slope": "d_x(p)"},
        "fields": fields,
        "time": {"steps": 900},
        "output": output | schedule,
    }


def recorded(stpipe):
    with h5py.File(stpipe.folder / "shot.h5") as file:
        return {name: file[name][:].tobytes() for name in file}


@on_backends("cpu", "gpu")
@pytest.mark.parametrize("schedule", [{"every_steps": 1}, {"every": 7}], ids=["each step", "by time"])
def test_receivers_leave_the_steps_fused_and_print_nothing(stpipe, backend, schedule):
    stpipe.run(shot(**schedule))
    expected = recorded(stpipe)
    said = stpipe.command("run", "test.cfg", "--backend", backend, "--fuse-steps", 4, "--force").stdout
    assert recorded(stpipe) == expected
    assert "of 4 steps" in said and len(said.splitlines()) < 15


def test_a_plan_that_has_no_stage_for_receivers_still_runs(stpipe):
    pipeline = shot(every_steps=1) | {"time": {"steps": 9}}
    stpipe.run(pipeline)
    expected = recorded(stpipe)
    plan = stpipe.command("plan", "test.cfg", "--json", "--backend=cpu", "--schedule=unfused", "--set=output.fields=p")
    (stpipe.folder / "plan.json").write_text(plan.stdout)
    stpipe.run(pipeline, "--plan", "plan.json", "--force", backend="cpu")
    assert recorded(stpipe) == expected


@on_backends("reference", "cpu", "emulator", "gpu")
def test_from_the_library(host, tmp_path, backend):
    np.save(tmp_path / "wind.npy", np.arange(40.0).reshape(5, 8))
    host("tests/hosts/data.c", backend)
