"""Start-up and placement on nodes of many GPUs, under a stand-in for CUDA. Its kernels compute nothing."""

import json
import os
import subprocess
from collections import defaultdict

import pytest
from conftest import STPIPE, TOP, build_setting, overlook_leaks

EIGHT = " ".join(["90"] * 8)
PIPELINE = {
    "grid": {"points": [64, 64], "periodic": True},
    "fields": {"u": {"next": "u[0, 1] + u[0, -1]"}},
    "time": {"steps": 3},
}
PLAIN = ["--schedule", "unfused", "--json"]


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory, devices):
    if "built without" in devices["cuda"]["detail"]:
        pytest.skip(devices["cuda"]["detail"])
    library = tmp_path_factory.mktemp("stand-in") / "libcuda.so.1"
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", *build_setting("CUDA_CFLAGS").split()]
    subprocess.run(["cc", *flags, TOP / "tests" / "cuda_stand_in.c", "-o", library], check=True)
    return library


class Node:
    def __init__(self, stand_in, log):
        self.stand_in, self.log = stand_in, log

    def env(self, gpus=EIGHT, **more):
        return {"LD_PRELOAD": str(self.stand_in), "STAND_IN_GPUS": gpus, "STAND_IN_LOG": str(self.log), **more}

    def gpus(self, event):
        """Those of each process."""
        found = defaultdict(list)
        for path in sorted(self.log.glob(f"{event}-*")):
            _, gpu, process = path.name.split("-")
            found[process].append(int(gpu))
        return sorted(found.values())


@pytest.fixture
def node(stand_in, tmp_path, monkeypatch):
    overlook_leaks(monkeypatch)
    (tmp_path / "log").mkdir()
    return Node(stand_in, tmp_path / "log")


@pytest.mark.parametrize(("options", "gpus"), [(["--devices", 6], [6]), (["--devices", "1,5,7"], [1, 5, 7])])
def test_a_process_opens_only_the_gpus_that_it_is_given(stpipe, node, options, gpus):
    stpipe.json("run", PIPELINE, *PLAIN, *options, backend="cuda", env=node.env())
    assert node.gpus("opened") == node.gpus("launched") == [gpus]


def test_a_large_grid_takes_all_eight(stpipe, node):
    done = stpipe.command("run", stpipe.path(PIPELINE), *PLAIN, "--set=grid.points=[256,131072]", env=node.env())
    assert node.gpus("launched") == [list(range(8))]
    assert (json.loads(done.stdout)["halo_route"], done.stderr) == ("from GPU to GPU", "")


def test_the_cpu_opens_no_gpu(stpipe, node):
    stpipe.json("run", PIPELINE, *PLAIN, env=node.env())
    assert node.gpus("opened") == []


@pytest.mark.parametrize(("ranks", "halos", "route"), [(8, "", "straight into"), (2, "host", "pinned memory")])
def test_each_rank_has_its_own_gpu_in_exclusive_mode(mpirun, node, ranks, halos, route):
    env = node.env(STAND_IN_EXCLUSIVE="1", STPIPE_HALOS=halos)
    wide = "--set=grid.points=[262144,16]" if halos else "--set=time.steps=5"
    before = ["env", *map("=".join, env.items())]
    assert (
        route in json.loads(mpirun(ranks, PIPELINE, *PLAIN, wide, backend="cuda", before=before).stdout)["halo_route"]
    )
    assert node.gpus("opened") == node.gpus("launched") == [[gpu] for gpu in range(ranks)]


@pytest.mark.parametrize(("wish", "route"), [("1", "from the GPU's own memory"), ("0", "pinned memory")])
def test_halos_leave_from_the_gpu_if_mpi_can_send_them(mpirun, node, wish, route):
    env = node.env(STAND_IN_GPU_MPI="1", STARPU_MPI_GPUDIRECT=wish, STPIPE_HALOS="host")
    done = mpirun(2, PIPELINE, *PLAIN, backend="cuda", before=["env", *map("=".join, env.items())])
    assert route in json.loads(done.stdout)["halo_route"]


def with_own_list(env, lists):
    choose = f'[ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = 0 ] && v={lists[0]} || v={lists[1]}'
    return ["env", *map("=".join, env.items()), "sh", "-c", f'{choose}; CUDA_VISIBLE_DEVICES=$v exec "$@"', "sh"]


def test_ranks_use_all_of_their_own_lists(mpirun, node):
    before = with_own_list(node.env(), ["0,1", "4,5"])
    mpirun(2, PIPELINE, *PLAIN, "--set=grid.points=[256,65536]", backend="cuda", before=before)
    assert node.gpus("launched") == [[0, 1], [4, 5]]


def test_ranks_on_unlike_gpus_are_refused(mpirun, node):
    done = mpirun(2, PIPELINE, backend="cuda", status=1, before=with_own_list(node.env("90 80"), ["0", "1"]))
    assert "sm_90 and sm_80" in done.stderr


def test_a_rank_without_a_gpu_ends_the_others(mpirun, node):
    done = mpirun(2, PIPELINE, backend="cuda", status=1, before=with_own_list(node.env(), ["0", ""]))
    assert "cuda is not available" in done.stderr and "(on rank 1)" in done.stderr


def test_a_card_that_is_too_old_is_named_and_passed_over(stpipe, node):
    done = stpipe.command("run", stpipe.path(PIPELINE), *PLAIN, env=node.env("35"))
    assert "Card 35" in done.stderr and "CUDA 12.8" in done.stderr and json.loads(done.stdout)["backend"] == "cpu"
    stpipe.json("run", PIPELINE, *PLAIN, backend="auto", env=node.env("35 90"))
    assert node.gpus("launched") == [[1]]


def test_a_card_newer_than_the_toolkit_gets_ptx(stpipe, node):
    stpipe.json("run", PIPELINE, *PLAIN, backend="cuda", env=node.env("250"))
    assert (node.gpus("ptx"), node.gpus("cubin")) == ([[0]], [])


def test_more_gpus_than_starpu_can_drive(stpipe, node):
    message = stpipe.error(PIPELINE, "--devices", 17, backend="cuda", status=1, env=node.env(" ".join(["90"] * 20)))
    assert "CUDA_VISIBLE_DEVICES" in message


def test_a_host_program_stays_on_its_gpu(host, node):
    flags = f"{build_setting('CUDA_CFLAGS')} -DWITH_CUDA {node.stand_in} -Wl,-rpath,{node.stand_in.parent}"
    assert host("tests/hosts/own_gpu.c", flags=flags, before=["env", *map("=".join, node.env().items())]) == ""
    assert node.gpus("opened") == node.gpus("launched") == [[3, 5]]


def test_a_starpu_that_resets_gpus_is_not_started_on_one_in_use(node, tmp_path):
    source, program = tmp_path / "late.c", tmp_path / "late"
    source.write_text('#include "runtime/starpu/workers.c"\n#include "tests/hosts/late_start.c"\n')
    flags = f"CPPFLAGS=-DSTARPU_RESETS_GPUS -DWITH_CUDA -I{TOP}/include"
    subprocess.run(
        ["make", "-sC", STPIPE.parent, "unit-test", f"SOURCE={source}", f"PROGRAM={program}", flags], check=True
    )
    subprocess.run([program], env=os.environ | node.env(), timeout=120, check=True)


def test_a_launch_for_amd_has_fewer_than_2_to_the_32_threads(stpipe):
    heavy = {
        "precision": "single",
        "grid": {"points": [2048, 2048, 1280]},
        "fields": {"u": {"next": " + ".join(f"sin({n}*u)" for n in range(2, 12))}},
        "time": {"steps": 1},
    }
    words = [STPIPE, "plan", stpipe.path(heavy), "--json", "--backend=opencl", "--target=gfx942", "--schedule=unfused"]
    x, y, z = json.loads(subprocess.check_output(words))["groups"][0]["cells"]
    assert 2048 * 2048 * 1280 / (x * y * z) < 2**32
