"""Reruns and restarts lose nothing and mix nothing up."""

import gzip
import re
import shutil
import signal
import subprocess
import time
import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
from conftest import STPIPE, TOP

# The mean of u is u0 + 0.5 + c t.
RISE = {
    "grid": {"points": [4, 4], "upper": [1, 1], "periodic": True},
    "parameters": {"c": 1, "u0": 0, "y0": 0.2},
    "fields": {"u": {"initial": "u0 + y", "rate": "c"}},
    "monitors": {"size": "mean(u)"},
    "time": {"dt": 0.25, "end": 2},
    "output": [{"file": file, "every": 1} for file in ("run.h5", "run.csv", "f.npy")],
}
KEPT = RISE | {"checkpoint": {"file": "state.h5"}}
RESTART = "--restart state.h5"


def options(*words):
    return [each for word in words for each in (["--set", word] if "=" in word else word.split())]


def run(stpipe, pipeline, *words, status=0):
    """Returns the messages."""
    return stpipe.error(pipeline, *options(*words), status=status)


def means(stpipe, name):
    if ".csv" in name:
        return list(np.loadtxt(stpipe.folder / name, delimiter=",", skiprows=1, ndmin=2)[:, 2])
    if ".npy" in name:
        return [np.load(path).mean() for path in sorted(stpipe.folder.glob(name))]
    with h5py.File(stpipe.folder / name) as file:
        return [frame.mean() for frame in file["u"][: len(file["time"])]]


def all_means(stpipe, suffix=""):
    """Those that the three outputs agree on."""
    series, *others = (means(stpipe, name + suffix) for name in ("run.h5", "run.csv", "f_*.npy"))
    assert others == [series, series]
    return series


def backups(stpipe):
    return sorted(str(path.relative_to(stpipe.folder)) for path in stpipe.folder.rglob("*~"))


def contents(stpipe):
    return {path: path.read_bytes() for path in stpipe.folder.rglob("*") if path.is_file() and path.name != "test.cfg"}


def series_of(xdmf):
    return {item.text.split(":")[0] for item in ET.parse(xdmf).iter() if item.get("Format") == "HDF"}


def test_another_experiment_keeps_all_of_the_first(stpipe):
    run(stpipe, RISE, "time.end=3", "--save out")
    first = contents(stpipe)
    message = run(stpipe, RISE, "parameters.u0=100", "--save out")
    assert backups(stpipe) == sorted(f"{path.relative_to(stpipe.folder)}.~1~" for path in first)
    assert all(
        path.with_name(path.name + ".~1~").read_bytes() == first[path] for path in first if path.suffix != ".xdmf"
    )
    assert series_of(stpipe.folder / "run.xdmf.~1~") == {"run.h5.~1~"}
    assert all_means(stpipe) == [100.5, 101.5, 102.5]
    size = sum((stpipe.folder / name).stat().st_size for name in backups(stpipe))
    said = re.fullmatch(r"warning: .* run.h5.~1~ and 7 more files, (\d+) KiB in all\n", message)
    assert int(said[1]) == pytest.approx(size / 1024, abs=0.5)
    run(stpipe, RISE, "parameters.u0=200")
    assert (all_means(stpipe, ".~1~"), all_means(stpipe, ".~2~")) == ([0.5, 1.5, 2.5, 3.5], [100.5, 101.5, 102.5])


def test_a_repeat_and_a_forced_run_leave_no_backup(stpipe):
    run(stpipe, RISE, "time.end=4", "--save out")
    assert run(stpipe, RISE, "time.end=4", "--save out") == ""
    assert run(stpipe, RISE, "parameters.u0=100", "--save out", "--force") == ""
    assert not backups(stpipe) and all_means(stpipe) == [100.5, 101.5, 102.5]


@pytest.mark.parametrize("difference", ["input", "restart", "edited table", "annotated series"])
def test_what_only_looks_like_a_repeat(stpipe, difference):
    pipeline = KEPT | {"fields": {"u": {"initial": {"file": "u0.npy"}, "rate": 1}}}
    np.save(stpipe.folder / "u0.npy", np.zeros((4, 4)))
    run(stpipe, pipeline)
    if difference == "input":
        np.save(stpipe.folder / "u0.npy", np.ones((4, 4)))
    elif difference == "restart":
        run(stpipe, pipeline, RESTART)
    elif difference == "edited table":
        with open(stpipe.folder / "run.csv", "a") as table:
            table.write("3,12,3\n")
    else:
        with h5py.File(stpipe.folder / "run.h5", "a") as file:
            file.attrs["remark"] = 1
    (stpipe.folder / "state.h5").unlink()
    assert run(stpipe, pipeline).count("backup") == 1
    assert means(stpipe, "run.h5.~1~") == means(stpipe, "run.csv.~1~")[:3] == [0, 1, 2]


def stop_at_second_frame(stpipe, pipeline, number, *words):
    """The stepping after that frame never ends. Returns the messages."""
    endless = pipeline | {"time": {"dt": 0.25, "end": 1e12}}
    words = [STPIPE, "run", stpipe.path(endless), "--backend", "reference", *options(*words)]
    with subprocess.Popen(
        words, cwd=stpipe.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any(line.split()[:2] == ["4", "1"] for line in process.stdout)
            time.sleep(0.1)
            process.send_signal(number)
            return process.communicate(timeout=30)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_repeat_that_is_stopped_early_keeps_what_it_did_not_make_again(stpipe, number):
    pipeline = RISE | {"output": {"file": "run.csv", "times": [0, 1]}}
    run(stpipe, RISE | {"output": {"file": "run.csv", "every": 1}})
    assert ("backup" in stop_at_second_frame(stpipe, pipeline, number)) == (number == signal.SIGTERM)
    assert means(stpipe, "run.csv.~1~") == [0.5, 1.5, 2.5]


def test_a_repeat_of_a_run_that_was_stopped_leaves_no_backup(stpipe):
    pipeline = RISE | {"output": {"file": "run.h5", "times": [0, 1]}}
    for _ in range(2):
        stop_at_second_frame(stpipe, pipeline, signal.SIGTERM)
    assert not backups(stpipe) and means(stpipe, "run.h5") == [0.5, 1.5]


def test_force_removes_the_checkpoint_before_the_first_output(stpipe):
    run(stpipe, KEPT)
    assert "--force" in run(stpipe, KEPT, status=2)
    stop_at_second_frame(stpipe, KEPT | {"output": {"file": "run.h5", "times": [0, 1]}}, signal.SIGKILL, "--force")
    assert not (stpipe.folder / "state.h5").exists() and not backups(stpipe)


def test_a_restart_from_an_earlier_checkpoint_keeps_the_later_results(stpipe):
    run(stpipe, KEPT)
    shutil.copy(stpipe.folder / "state.h5", stpipe.folder / "early.h5")
    assert run(stpipe, KEPT, RESTART, "time.end=4") == ""
    assert run(stpipe, KEPT, "--restart early.h5", "time.end=3", "parameters.c=2").count("backup") == 1
    assert all_means(stpipe) == [0.5, 1.5, 2.5, 4.5]
    assert means(stpipe, "run.h5.~1~") == means(stpipe, "run.csv.~1~") == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert (means(stpipe, "f_*.npy.~1~"), means(stpipe, "state.h5.~1~")) == ([3.5, 4.5], [4.5])
    assert [series_of(stpipe.folder / f"run.xdmf{suffix}") for suffix in ("", ".~1~")] == [{"run.h5"}, {"run.h5.~1~"}]


@pytest.mark.parametrize("other", [["--force", "parameters.u0=100"], ["--restart early.h5", "parameters.c=2"]])
def test_a_restart_does_not_continue_another_runs_files(stpipe, other):
    """The other run starts elsewhere, or branches off."""
    run(stpipe, KEPT, "time.end=1")
    shutil.copy(stpipe.folder / "state.h5", stpipe.folder / "early.h5")
    run(stpipe, KEPT, RESTART)
    shutil.move(stpipe.folder / "state.h5", stpipe.folder / "own.h5")
    run(stpipe, KEPT, *other)
    others = all_means(stpipe)
    run(stpipe, KEPT, "--restart own.h5", "time.end=3")
    assert all_means(stpipe) == [2.5, 3.5] and all_means(stpipe, backups(stpipe)[-1][-4:]) == others


LINE = {"points": {"from": [0.1, "y0"], "to": [0.9, "y0"], "count": 3}}
CHANGES = [
    ({"file": "run.h5"} | LINE, "parameters.y0=0.8"),
    ({"file": "f.npy"} | LINE, "parameters.y0=0.8"),
    ({"file": "run.h5", "slice": {"y": "y0"}}, "parameters.y0=0.8"),
    ({"file": "run.h5", "fields": ["u", "twice"]}, 'tasks.twice="3*u"'),
    ({"file": "run.csv"}, 'monitors.size="max(u)"'),
]


@pytest.mark.parametrize(("output", "change"), CHANGES)
def test_an_output_that_means_another_thing_begins_again(stpipe, output, change):
    pipeline = KEPT | {"tasks": {"twice": "2*u"}, "output": output | {"every": 1}}
    name = output["file"].replace("f.", "f_*.")
    run(stpipe, pipeline)
    assert "backup" not in run(stpipe, pipeline, RESTART, "time.end=3", "parameters.c=2")
    earlier = means(stpipe, name)
    assert "backup" in run(stpipe, pipeline, RESTART, "time.end=4", change)
    assert len(earlier) == 4 and means(stpipe, name + ".~1~") == earlier and len(means(stpipe, name)) == 2


def test_the_order_of_fields_and_outputs_means_nothing(stpipe):
    fields = RISE["fields"] | {"a": {"initial": 7}}
    pipeline = KEPT | {"fields": fields, "output": RISE["output"][:2]}
    run(stpipe, pipeline)
    turned = pipeline | {"fields": dict(reversed(fields.items())), "output": RISE["output"][1::-1]}
    assert "backup" not in run(stpipe, turned, RESTART, "time.end=3")
    assert means(stpipe, "run.h5") == means(stpipe, "run.csv") == [0.5, 1.5, 2.5, 3.5]


def under(prefix):
    return KEPT | {"output": [output | {"file": prefix + output["file"]} for output in RISE["output"]]}


def test_a_file_is_known_however_its_path_is_spelt(stpipe):
    (stpipe.folder / "here").symlink_to(".")
    (stpipe.folder / "below").mkdir()
    run(stpipe, KEPT)
    for end, prefix in enumerate(["./", "here/", "below/../", f"{stpipe.folder}//"], 3):
        assert run(stpipe, under(prefix), "--restart here/state.h5", f"time.end={end}") == ""
    assert all_means(stpipe) == [0.5 + t for t in range(7)]


def test_a_run_goes_on_in_a_copy_of_its_folder(stpipe):
    run(stpipe, KEPT)
    stpipe.folder = shutil.copytree(stpipe.folder, stpipe.folder / "copy", ignore=shutil.ignore_patterns("copy", ".*"))
    assert run(stpipe, KEPT, RESTART, "time.end=3") == "" and all_means(stpipe) == [0.5, 1.5, 2.5, 3.5]


def test_frames_that_were_cleared_away_keep_their_numbers(stpipe):
    run(stpipe, KEPT)
    for path in stpipe.folder.glob("f_*.npy"):
        path.unlink()
    run(stpipe, KEPT, RESTART, "time.end=3")
    assert [path.name for path in stpipe.folder.glob("f_*")] == ["f_000003.npy"]


def test_links_stay_and_backups_lie_where_they_lead(stpipe):
    (stpipe.folder / "far").mkdir()
    for name in ("run.h5", "run.csv", "state.h5"):
        (stpipe.folder / name).symlink_to(f"far/real-{name}")
    run(stpipe, KEPT)
    shutil.copy(stpipe.folder / "state.h5", stpipe.folder / "early.h5")
    run(stpipe, KEPT, "--restart early.h5", "time.end=3")
    run(stpipe, RISE, "parameters.u0=100")
    assert all((stpipe.folder / name).is_symlink() for name in ("run.h5", "run.csv", "state.h5"))
    assert means(stpipe, "far/real-state.h5.~1~") == [2.5] and all_means(stpipe) == [100.5, 101.5, 102.5]
    (series,) = series_of(stpipe.folder / "run.xdmf.~2~")
    assert means(stpipe, series) == means(stpipe, "far/real-run.csv.~2~") == [0.5, 1.5, 2.5, 3.5]


@pytest.fixture
def released(stpipe):
    """The files that the first release wrote, and their pipeline."""
    for path in (TOP / "tests" / "samples" / "run-1").iterdir():
        (stpipe.folder / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    with h5py.File(stpipe.folder / "state.h5") as file:
        return file.attrs["pipeline"].split("\n# --set")[0]


def test_a_released_checkpoint_continues_its_outputs(stpipe, released):
    assert run(stpipe, released.replace('"f.npy"', '"./f.npy"'), RESTART, "time.end=3") == ""
    assert run(stpipe, released, RESTART, "time.end=4") == ""
    assert all_means(stpipe) == [0.5, 1.5, 2.5, 3.5, 4.5] and len(means(stpipe, "cut.h5")) == 5


def test_a_released_series_is_written_anew_with_its_owners_additions(stpipe, released):
    path = stpipe.folder / "run.h5"
    with h5py.File(path, "a") as file:
        file.attrs["note"], file["u"].attrs["range"], file["mine/table"] = "first try", [0, 9], [1, 2, 3]
        file["alias"] = h5py.SoftLink("/u")
        frames, text = file["u"][:], file.attrs["pipeline"]
    path.chmod(0o640)
    assert run(stpipe, released, RESTART, "time.end=3") == ""
    with h5py.File(path) as file:
        assert (file.attrs["note"], file.attrs["pipeline"], file.attrs["stpipe_repeatable"]) == ("first try", text, 0)
        assert (list(file["u"].attrs["range"]), list(file["mine/table"])) == ([0, 9], [1, 2, 3])
        assert (file["alias"][:-1] == frames).all()
    assert path.read_bytes().index(b"TREE") % 512 == 0 and path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("change", "is_own"), [("time.end=7", True), ("fields.u.initial=5", False)])
def test_a_released_checkpoint_knows_another_experiments_series(stpipe, released, change, is_own):
    with h5py.File(stpipe.folder / "run.h5", "a") as file:
        file.attrs["pipeline"] += f"\n# --set {change}\n"
    run(stpipe, released, RESTART, "time.end=3")
    kept = {"run.h5.~1~", "run.csv.~1~", "f_000000.npy.~1~"}
    assert kept & set(backups(stpipe)) == (set() if is_own else kept)
    assert len(means(stpipe, "run.h5")) == (4 if is_own else 2)


def test_a_released_checkpoint_knows_another_experiments_rows(stpipe, released):
    path = stpipe.folder / "run.csv"
    path.write_text(path.read_text().rsplit(",", 1)[0] + ",77\n")
    run(stpipe, released, RESTART, "time.end=3")
    assert {"run.csv.~1~", "f_000000.npy.~1~"} <= set(backups(stpipe)) and len(means(stpipe, "run.h5")) == 4


def test_frames_of_a_field_that_is_no_longer_written_go_too(stpipe):
    """Those of p are an input, and those of q are too few to be that run's."""
    fields = {name: {"rate": 1} for name in "uvwpq"}
    everything = 'output.fields=["u","v","w","p","q","twice"]'
    pipeline = {"grid": {"points": 2}, "fields": fields, "time": {"dt": 1, "steps": 1}, "output": {"file": "o.npy"}}
    pipeline["tasks"] = {"twice": "2*u"}
    run(stpipe, pipeline, everything)
    (stpipe.folder / "o_q_000001.npy").unlink()
    run(stpipe, pipeline, 'output.fields=["u","v"]', 'fields.p.initial={file="o_p_000001.npy";}')
    assert backups(stpipe) == [f"o_{name}_00000{frame}.npy.~1~" for name in ("twice", *"uvw") for frame in (0, 1)]


def test_a_released_checkpoint_knows_what_its_outputs_meant(stpipe, released):
    run(stpipe, released, RESTART, "time.end=3", "parameters.y0=0.8", 'monitors.size="max(u)"')
    assert backups(stpipe) == ["cut.h5.~1~", "cut.xdmf.~1~", "run.csv.~1~"] and len(means(stpipe, "run.h5")) == 4


@pytest.mark.parametrize(
    "words",
    [
        ['output=({file="o.npy";},{file="o_u.npy";fields="v";})'],
        ['output=({file="o.h5";},{file="o.hdf5";})'],
        ['output=({file="run.csv";},{file="link.csv";})'],
        ['output=({file="run.csv";},{file="twin.csv";})'],
        ['output=({file="o.npy";},{file="here/o.npy";})'],
        ['checkpoint.file="here/run.h5"'],
        ["--trace run.xdmf"],
        ["--trace f_u_000007.npy"],
        ["--save .", "fields.f_u_000001.initial=0"],
    ],
)
def test_names_that_could_collide_are_refused(stpipe, words):
    (stpipe.folder / "run.csv").write_text("results")
    (stpipe.folder / "twin.csv").hardlink_to(stpipe.folder / "run.csv")
    (stpipe.folder / "link.csv").symlink_to("run.csv")
    (stpipe.folder / "here").symlink_to(".")
    before = contents(stpipe)
    assert "two outputs" in run(stpipe, RISE, "fields.v.initial=0", *words, status=2)
    assert contents(stpipe) == before


@pytest.mark.parametrize(
    "word",
    [
        "--trace absent/t.json",
        "--trace folder.csv",
        "--save run.csv",
        "--save taken",
        'checkpoint.file="absent/state.h5"',
        'output=({file="run.csv";},{file="folder.csv";})',
        'output=({file="run.csv";},{file="absent/f.png";times=[2];})',
        f'output=({{file="run.csv";}},{{file="{"long" * 61}.npy";times=[2];}})',
    ],
    ids=range(8),
)
def test_a_path_that_cannot_be_written_is_found_first(stpipe, word):
    (stpipe.folder / "run.csv").write_text("results")
    (stpipe.folder / "folder.csv").mkdir()
    (stpipe.folder / "taken" / "u.npy").mkdir(parents=True)
    before = contents(stpipe)
    assert "cannot" in run(stpipe, RISE, word, "--force", status=1)
    assert contents(stpipe) == before


def test_a_trace_replaces_only_a_trace(stpipe):
    (stpipe.folder / "notes").write_text("results")
    for _ in range(2):
        run(stpipe, RISE, "--trace notes")
    assert (stpipe.folder / "notes.~1~").read_text() == "results" and "notes.~2~" not in backups(stpipe)


def test_ranks_make_one_set_of_backups(stpipe, mpirun):
    run(stpipe, KEPT)
    (stpipe.folder / "state.h5").rename(stpipe.folder / "own.h5")
    done = mpirun(2, KEPT, *options("parameters.u0=100"))
    assert done.stderr.count("backup") == 1 and all_means(stpipe, ".~1~") == [0.5, 1.5, 2.5]
    mpirun(2, KEPT, *options("--restart own.h5", "time.end=3"))
    assert all_means(stpipe) == [2.5, 3.5] and all_means(stpipe, ".~2~") == [100.5, 101.5, 102.5]
