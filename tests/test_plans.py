"""What the scheduler chooses and says, and the tools around it."""

import json
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import TOP

WORKLOADS = TOP / "bench" / "workloads"
HEAT = WORKLOADS / "heat2d.cfg"
SMALL = ["--set", "grid.points=[96,64]", "--set", "time.steps=12"]


def gpu_plan(stpipe, name, *options):
    return stpipe.json("plan", WORKLOADS / f"{name}.cfg", "--target", "sm_90", *options)


def test_the_model_fuses_where_that_pays(stpipe):
    assert gpu_plan(stpipe, "heat2d")["steps"] > 1
    assert [group["stages"] for group in gpu_plan(stpipe, "heat3d")["groups"]] == [4]
    assert len(gpu_plan(stpipe, "heat3d", "--set", "grid.order=6")["groups"]) > 1
    assert gpu_plan(stpipe, "gray-scott")["groups"][0]["resident"]
    assert gpu_plan(stpipe, "flat-ode", "--set", "parameters.d=1024")["groups"][0]["strategy"] == "line"


def test_teams_take_over_where_one_workgroup_is_too_small(stpipe):
    def group(distance, target="sm_90"):
        options = ["--set", f"parameters.d={distance}", "--target", target]
        return stpipe.json("plan", WORKLOADS / "flat-ode.cfg", *options)["groups"][0]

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
def test_unfused_moves_no_more_than_it_must(stpipe, name, arrays):
    """RK4 carries partial sums rather than all its rates, and a copied field is a swap of buffers."""
    assert gpu_plan(stpipe, name, "--schedule", "unfused")["predicted"]["bytes_per_cell_step"] == 8 * arrays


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
def test_cuda_kernels_compile_with_no_device(stpipe, devices, name):
    if "built without" in devices["cuda"]["detail"]:
        pytest.skip(devices["cuda"]["detail"])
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
    for change in ("grid.points=[96,65]", "precision=single", "time.method=heun"):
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
