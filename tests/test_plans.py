"""What the scheduler chooses and says, and the tools around it."""

import json
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import STPIPE, TOP

WORKLOADS = TOP / "bench" / "workloads"
HEAT = WORKLOADS / "heat2d.cfg"
SMALL = ["--set", "grid.points=[96,64]", "--set", "time.steps=12"]


def ask_judge(question, name, *options):
    words = [STPIPE.with_name("judge"), "plan", WORKLOADS / f"{name}.cfg", *map(str, options)]
    return json.loads(subprocess.check_output(words, input=question + "\n", text=True))


def guesses(name, *options, variants=1):
    """The model's candidates before anything is compiled."""
    return ask_judge(f"search {variants} 0", name, *options)


def gpu_plan(name, *options):
    return guesses(name, "--target", "sm_90", *options)[0]


def fit_report(kind):
    """The rows of the fitter's table, by problem."""
    table = subprocess.check_output(
        [sys.executable, TOP / "bench/fit/fit.py", STPIPE.with_name("judge"), kind, "check"], text=True
    )
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    return {row[0]: [float(cell) for cell in row[2:]] for row in rows}


@pytest.mark.parametrize(("kind", "error", "mean", "worst"), [("gpu", 0.12, 0.92, 0.7), ("cpu", 0.25, 0.85, 0.5)])
def test_the_weights_predict_the_timings(kind, error, mean, worst):
    report = fit_report(kind)
    median_error, by_guess, as_compiled, _ = report["mean"]
    assert len(report) > 20 and median_error < error and min(by_guess, as_compiled) > mean
    assert report["worst"][2] > worst


@pytest.fixture
def nvrtc(devices):
    if "built without" in devices["cuda"]["detail"]:
        pytest.skip(devices["cuda"]["detail"])


def stack_bytes(report):
    return [int(count) for count in re.findall(r"(\d+) bytes stack frame", report["log"])]


def test_a_cap_that_makes_a_kernel_spill_is_lifted(stpipe, nvrtc):
    options = [WORKLOADS / "elastic3d.cfg", "--target=sm_90"]
    (stpipe.folder / "guess.json").write_text(json.dumps(guesses(options[0].stem, *options[1:])[0]))
    guessed = stpipe.json("emit", *options, "--plan", "guess.json")
    env = {"STPIPE_CACHE": stpipe.folder / "cache"}
    cold, warm = (stpipe.json("plan", *options, env=env) for _ in range(2))
    (stpipe.folder / "chosen.json").write_text(json.dumps(cold))
    chosen = stpipe.json("emit", *options, env=env)
    assert cold == warm and max(stack_bytes(chosen)) <= 64 < max(stack_bytes(guessed))
    assert chosen["source"] == stpipe.json("emit", *options, "--plan", "chosen.json", env=env)["source"]
    assert "as compiled" in stpipe.command("plan", *options, env=env).stdout


def test_a_plan_file_is_not_refused_for_a_guess_of_registers(stpipe):
    group = {"stages": 4, "strategy": "planes", "threads": [32, 32], "cells": [2, 1], "occupancy": 2}
    group |= {"length": 64, "unroll": 2, "prefetch": 2}
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False, "groups": [group]}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    found = stpipe.json(
        "plan", WORKLOADS / "heat3d.cfg", "--target", "sm_90", "--set", "precision=single", "--plan", "plan.json"
    )
    assert found["groups"][0]["predicted"]["registers"] == 32


@pytest.mark.parametrize(
    ("target", "shared_kib", "workgroups", "warp"),
    [
        ("sm_75", 64, 16, 32),
        ("sm_86", 99, 16, 32),
        ("sm_100", 227, 32, 32),
        ("sm_120", 99, 24, 32),
        ("gfx950", 160, 32, 64),
        ("gfx1100", 64, 32, 32),
    ],
)
def test_plans_keep_to_each_card_s_limits(target, shared_kib, workgroups, warp):
    groups = [group for plan in guesses("heat2d", "--target", target, variants=30) for group in plan["groups"]]
    assert max(group["predicted"]["local_bytes"] for group in groups) <= shared_kib << 10
    assert max(group["occupancy"] for group in groups) <= workgroups
    assert {group["threads"][0] for group in groups if group["strategy"] == "registers"} == {warp}
    assert any("inbox" in group for group in groups) == (target in ("sm_86", "sm_100", "sm_120"))


def test_tiles_that_store_many_arrays_keep_whole_sectors():
    group = guesses("lbm-d3q19", "--target", "sm_90")[0]["groups"][0]
    halo = 2 * (group["stages"] - group.get("direct", 0))
    assert group["stages"] > 1 and 4 * (group["threads"][0] * group["cells"][0] - halo) % 32 == 0


def test_the_model_fuses_where_that_pays():
    assert gpu_plan("heat2d")["steps"] > 1
    assert [group["stages"] for group in gpu_plan("heat3d")["groups"]] == [4]
    assert len(gpu_plan("heat3d", "--set", "grid.order=6")["groups"]) > 1
    assert gpu_plan("gray-scott")["groups"][0]["resident"]
    assert gpu_plan("flat-ode", "--set", "parameters.d=1024")["groups"][0]["strategy"] == "line"


def test_teams_take_over_where_one_workgroup_is_too_small(stpipe):
    def group(distance, target="sm_90"):
        return guesses("flat-ode", "--set", f"parameters.d={distance}", "--target", target)[0]["groups"][0]

    assert (group(4096)["strategy"], group(4096)["cluster"]) == ("team-line", 1)
    assert 2048 % (group(4096)["team"] * group(4096)["stride"]) == 0
    assert group(65536)["strategy"] == "team-line" and "cluster" not in group(65536)
    assert "team" in group(4096, "sm_80") and "cluster" not in group(4096, "sm_80")
    assert "no clusters" in stpipe.command("plan", WORKLOADS / "flat-ode.cfg", "--target", "sm_80").stdout


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"team": 1024}, "does not fit on the chip"),
        ({"team": 32, "cluster": 1}, "no cluster of that size"),
        ({"length": 100}, "wider than its sides slant"),
        ({"strategy": "line"}, "'line' has no `team`"),
    ],
)
def test_a_team_that_could_not_finish_is_refused(stpipe, changes, reason):
    group = {
        "stages": 4,
        "strategy": "hexagons",
        "threads": 256,
        "occupancy": 1,
        "team": 8,
        "height": 4,
        "length": 20000,
    }
    plan = {"version": 1, "steps": 1, "share": "states", "parts": 1, "reuse": False, "groups": [group | changes]}
    (stpipe.folder / "plan.json").write_text(json.dumps(plan))
    assert reason in stpipe.error(
        WORKLOADS / "flat-ode.cfg", "--plan", "plan.json", "--target", "sm_90", name="plan", backend="auto"
    )


@pytest.mark.parametrize(("name", "arrays"), [("heat2d", 16), ("wave3d", 4 / 2)])
def test_unfused_moves_no_more_than_it_must(name, arrays):
    """RK4 carries partial sums rather than all its rates, and a copied field is a swap of buffers."""
    assert gpu_plan(name, "--schedule", "unfused")["predicted"]["bytes_per_cell_step"] == 8 * arrays


def test_a_step_written_by_hand_is_fused_too(stpipe):
    plan = stpipe.json("plan", TOP / "examples" / "rk4-by-hand.cfg", "--target", "sm_90", "--fuse-steps", 1)
    assert [group["stages"] for group in plan["groups"]] == [4]


def test_plan_says_why_it_went_no_further(stpipe):
    assert "needs a reduction" in stpipe.command("plan", TOP / "examples" / "sod.cfg", "--backend", "cpu").stdout
    text = stpipe.command("plan", WORKLOADS / "brusselator2d.cfg", "--target", "sm_90").stdout
    assert all(words in text for words in ("bytes per cell-step", "tiles of", "ends here: error control"))


def test_dot_draws_the_groups(stpipe):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    graph = stpipe.command("plan", HEAT, "--backend", "cpu", "--fuse-stages", 2, "--dot").stdout
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson"], input=graph.encode()))
    labels = [item["label"] for item in drawn["objects"]]
    assert {"group 1: row streaming", "group 2: row streaming", "u", "u at stage 3", "stage 4"} <= set(labels)


def test_run_takes_an_edited_plan_back(stpipe):
    plan = stpipe.json("plan", HEAT, *SMALL, "--fuse-steps", 3)
    plan["groups"][0]["cells"][0] = 32
    (stpipe.folder / "plan.json").write_text(json.dumps(plan, indent=1))
    found = stpipe.run(HEAT, *SMALL, "--plan", "plan.json", backend="cpu")
    assert "3 steps in 1 group; row streaming, strips of 32" in found["plan"]
    assert found["u"].tobytes() == stpipe.run(HEAT, *SMALL, "--schedule", "unfused", backend="cpu")["u"].tobytes()


def test_a_plan_of_version_1_still_runs(stpipe):
    assert (
        "2 steps"
        in stpipe.run(HEAT, *SMALL, "--plan", TOP / "tests" / "samples" / "plan-1.json", backend="cpu")["plan"]
    )


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("brusselator2d", ["--fuse-steps", 2], "error control"),
        ("heat2d", ["--fuse-steps", 2, "--schedule", "unfused"], "fuses nothing"),
        ("heat3d", ["--fuse-steps", 16, "--schedule", "tile"], "halo"),
        ("flat-ode", ["--fuse-stages", 4, "--schedule", "tile", "--set", "parameters.d=65536"], "shared memory"),
        ("heat2d", ["--plan", TOP / "tests" / "samples" / "plan-1.json"], "no strategy 'rows'"),
    ],
)
def test_a_forced_plan_that_cannot_run_is_refused(stpipe, name, options, reason):
    assert reason in stpipe.error(WORKLOADS / f"{name}.cfg", *options, name="plan", backend="emulator")


def test_a_chosen_plan_that_does_not_compile_gives_way(stpipe):
    chosen = stpipe.json("emit", HEAT, *SMALL)["source"]
    (stpipe.folder / "chosen.c").write_text(chosen)
    compiler = stpipe.folder / "choosy-cc"
    compiler.write_text(
        '#!/bin/sh\nfor word; do cmp -s -- "$word" chosen.c && echo refused >&2 && exit 1; done\nexec cc "$@"\n'
    )
    compiler.chmod(0o755)
    run = stpipe.command("run", HEAT, *SMALL, "--backend", "cpu", "--json", env={"STPIPE_CC": compiler})
    assert "the next candidate is tried" in run.stderr and "refused" in run.stderr
    assert json.loads(run.stdout)["monitors"] == stpipe.run(HEAT, *SMALL, backend="cpu")["monitors"]


@pytest.mark.parametrize("name", ["heat2d-walls", "heat3d", "flat-ode", "gray-scott", "brusselator2d", "wave3d"])
def test_cuda_kernels_compile_with_no_device(stpipe, nvrtc, name):
    assert "registers" in stpipe.json("emit", WORKLOADS / f"{name}.cfg", "--target", "sm_90")["log"]


def test_other_coefficients_compile_nothing(stpipe):
    env = {"STPIPE_CACHE": stpipe.folder / "cache"}
    words = ["run", HEAT, *SMALL, "--backend", "cpu", "--verbose"]
    assert "compiled" in stpipe.command(*words, env=env).stderr
    assert (
        "compiled"
        not in stpipe.command(
            *words, "--set", "parameters.kappa=0.07", "--set", "time.dt=0.5", "--set", "grid.upper=[192,128]", env=env
        ).stderr
    )


def test_a_damaged_kernel_is_compiled_again(stpipe):
    env = {"STPIPE_CACHE": stpipe.folder / "cache"}
    before = stpipe.run(HEAT, *SMALL, backend="cpu", env=env)["size"]
    for path in (stpipe.folder / "cache").glob("*.bin"):
        path.write_bytes(path.read_bytes()[:999])
    assert stpipe.run(HEAT, *SMALL, backend="cpu", env=env)["size"] == before


def test_a_cache_that_others_can_write_is_refused(stpipe):
    (stpipe.folder / "cache").mkdir()
    (stpipe.folder / "cache").chmod(0o777)
    assert "others can write" in stpipe.error(
        HEAT, *SMALL, backend="cpu", status=1, env={"STPIPE_CACHE": stpipe.folder / "cache"}
    )


@pytest.mark.parametrize("name", ["navier-stokes-tgv", "heat3d"])
def test_a_plan_s_neighbours_include_other_workgroups(name):
    def each(plan, *knobs):
        return tuple(str([group[knob] for knob in knobs]) for group in plan["groups"])

    plan = gpu_plan(name)
    neighbours = ask_judge(f"neighbours {json.dumps(plan)}", name, "--target", "sm_90")
    assert {each(other, "stages", "strategy") for other in neighbours} == {each(plan, "stages", "strategy")}
    others = {each(other, "threads", "cells") for other in neighbours} - {each(plan, "threads", "cells")}
    assert len(others) >= 2 and all(len(set(workgroups)) == 1 for workgroups in others)


def test_a_run_tries_a_clear_gain_before_other_workgroups_and_an_unseen_move_last():
    def speed(plan):
        return plan["predicted"]["cell_steps_per_second"]

    plan = next(each for each in guesses("wave3d", "--target", "sm_90") if each["groups"][0]["strategy"] == "rings")
    tried = ask_judge(f"neighbours {json.dumps(plan)}", "wave3d", "--target", "sm_90")
    workgroups = [[each["groups"][0][knob] for knob in ("threads", "cells")] for each in [plan, *tried[:2]]]
    assert workgroups[0] == workgroups[1] != workgroups[2]
    assert speed(tried[0]) > 1.02 * speed(plan)
    assert speed(tried[-1]) == pytest.approx(speed(plan), rel=1e-9)


@pytest.mark.parametrize(("name", "knob", "value"), [("wave3d", "unroll", 2), ("maxwell-yee-graded", "hasty", 1)])
def test_the_model_sees_a_gain_in_what_rings_leave_to_tuning(name, knob, value):
    plan = next(each for each in guesses(name, "--target", "sm_90") if each["groups"][0]["strategy"] == "rings")
    tried = ask_judge(f"neighbours {json.dumps(plan)}", name, "--target", "sm_90")
    [moved] = [each for each in tried if each["groups"][0].get(knob, 0) != plan["groups"][0].get(knob, 0)]
    assert moved["groups"][0][knob] == value
    assert moved["predicted"]["cell_steps_per_second"] > plan["predicted"]["cell_steps_per_second"]


def test_tuning_is_remembered_for_that_problem_alone(stpipe):
    env = {"STPIPE_CACHE": stpipe.folder / "cache"}
    options = [*SMALL, "--set", "output.file=never.h5"]
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: stpipe.json("tune", HEAT, *options, "--budget", 3, env=env), range(2)))
    assert not (stpipe.folder / "never.h5").exists()
    recalled = stpipe.json("plan", HEAT, *SMALL, "--set", "parameters.kappa=0.03", env=env)
    assert recalled["origin"] == "tuned"
    assert recalled["groups"] in [report["trials"][0]["groups"] for report in reports]
    assert "(tuned)" in stpipe.command("run", HEAT, *SMALL, "--backend", "cpu", env=env).stdout
    assert (
        stpipe.json("plan", HEAT, *SMALL, "--set", "grid.points=[96,65]", env=env)["origin"] == "tuned at another size"
    )
    for change in ("grid.points=[960,640]", "precision=single", "time.method=heun"):
        assert stpipe.json("plan", HEAT, *SMALL, "--set", change, env=env)["origin"] == "model"

    with open(reports[0]["file"], "r+") as file:
        file.truncate(70)
    run = stpipe.command("run", HEAT, *SMALL, "--backend", "cpu", env=env)
    assert "damaged" in run.stderr and "(tuned)" not in run.stdout


def test_bench_and_tuning_without_an_energy_counter(stpipe):
    env = {"STPIPE_POWERCAP": stpipe.folder}
    report = stpipe.json("bench", HEAT, *SMALL, "--budget", 0.2, env=env)
    assert all(
        report[row]["cell_steps_per_second"] > 0 and report[row]["joules_per_cell_step"] is None
        for row in ("plan", "unfused", "copy")
    )
    assert "not available" in stpipe.command("bench", HEAT, *SMALL, "--backend", "cpu", "--budget", 0.2, env=env).stdout
    assert "no energy counter" in stpipe.error(
        HEAT, "--objective", "energy", *SMALL, name="tune", backend="cpu", status=1, env=env
    )


def test_bench_reads_rapl(stpipe):
    package = stpipe.folder / "intel-rapl:0"
    package.mkdir()
    done = threading.Event()

    def count(microjoules):
        (package / "draft").write_text(str(microjoules))
        (package / "draft").rename(package / "energy_uj")

    def drain():
        for tick in range(1, 10**9):
            if done.wait(0.01):
                return
            count(tick * 1000)

    count(0)
    with ThreadPoolExecutor() as pool:
        pool.submit(drain)
        try:
            report = stpipe.json("bench", HEAT, *SMALL, "--budget", 3, env={"STPIPE_POWERCAP": stpipe.folder})
        finally:
            done.set()
    assert report["energy_counter"] == "RAPL"
    assert report["plan"]["joules_per_cell_step"] > 0
