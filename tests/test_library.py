"""The installed library, used from outside the checkout as host programs use it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from compare import launcher
from conftest import TOP, on_backends, overlook_leaks, sanitizers


def test_only_the_headers_functions_are_exported(installed, stpipe):
    prefix = installed[1]
    words = ["nm", "-D", "--defined-only", "--format=just-symbols", next(prefix.rglob("libstpipe.so.0"))]
    declared = re.findall(r"^(?!typedef)\w.*?(stpipe_\w+)\(", (prefix / "include" / "stpipe.h").read_text(), re.M)
    assert set(subprocess.check_output(words, text=True).split()) == set(declared)
    assert (
        stpipe.json("run", TOP / "tests/cases/core/fourier-mode.cfg", stpipe=prefix / "bin" / "stpipe")["steps"] == 100
    )


@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -x c++"])
def test_a_file_runs_from_c_and_cpp(host, compiler):
    assert host("tests/hosts/run_file.c", TOP / "tests/cases/core/fourier-mode.cfg", compiler=compiler) == ""


def test_a_program_of_the_first_release_still_runs(host):
    """It is built against that release's header; neither it nor that header may change."""
    assert host("tests/samples/host-0.1.c", compiler=f"cc -I{TOP}/tests/samples/include-0.1", flags="-lm") == ""


@pytest.mark.parametrize("name", ["pipeline", "arrays", "rhs", "plan"])
def test_example(host, name):
    assert host(f"examples/embed-{name}.c")
    assert name != "pipeline" or len((TOP / "examples/embed-pipeline.c").read_text().splitlines()) < 40


def test_cmake_builds_the_installed_examples_in_c_and_fortran(installed, tmp_path):
    if sanitizers() or not (shutil.which("cmake") and shutil.which("gfortran")):
        pytest.skip("this needs cmake, gfortran and a library without sanitizers")
    prefix = installed[1]
    for words in (
        ["-S", prefix / "share/stpipe/examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", tmp_path],
    ):
        subprocess.run(["cmake", *words], env=os.environ | {"FFLAGS": "-std=f2018 -Wall -Werror"}, check=True)
    assert subprocess.check_output([tmp_path / "embed-pipeline"])
    assert 0 < float(subprocess.check_output([tmp_path / "embed-fortran"]).split()[-1]) < 2e-4
    assert (prefix / "share/doc/stpipe/docs/library.md").exists()


def test_the_fortran_module_has_every_function_with_its_arguments():
    header = re.findall(r"^(?!typedef)\w.*?(stpipe_\w+)\(([^;]*)\);", (TOP / "include/stpipe.h").read_text(), re.M)
    module = re.findall(r"(stpipe_\w+)\(([^)]*)\)[\s&]+bind", (TOP / "include/stpipe.f90").read_text())
    assert {name: words.count(",") for name, words in header} == {name: words.count(",") for name, words in module}


@pytest.mark.parametrize("ranks", [1, 2])
def test_initial_arrays_tasks_and_resets_on_parts(host, mpirun, ranks):
    assert host("tests/hosts/listing.c", modules="mpi-c", flags="-lm", before=launcher(ranks)) == ""


@on_backends("cuda")
def test_arrays_from_cuda_malloc(host, backend):
    toolkit = subprocess.check_output([TOP / "scripts" / "find-cuda"], text=True).strip()
    flags = f"-DWITH_CUDA -I{toolkit}/include -L{toolkit}/lib64 -Wl,-rpath,{toolkit}/lib64 -lcudart"
    assert host("examples/embed-arrays.c", flags=flags).count(" 0 bytes were copied") == 2


@pytest.mark.parametrize(("source", "arguments"), [("examples/embed-arkode.c", []), ("bench/erkstep.c", [50000])])
def test_sundials_agrees(host, source, arguments):
    if not Path("/usr/include/arkode").exists():
        pytest.skip("SUNDIALS is not installed")
    assert "differ by" in host(source, *arguments, flags="-lsundials_arkode -lsundials_nvecserial")


def test_petsc_agrees(host, monkeypatch):
    overlook_leaks(monkeypatch)
    assert "differ by" in host("examples/embed-petsc.c", modules="PETSc mpi-c")


@on_backends("cpu", "emulator", "gpu")
def test_arrays_parameters_and_functions(host, backend):
    assert host("tests/hosts/arrays.c", backend) == ""


def test_nothing_leaks_and_any_allocation_may_fail(host):
    if sanitizers():
        pytest.skip("the program replaces calloc, as ASan does")
    # glibc counts the free blocks in its threads' caches as in use.
    uncached = ["env", "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"]
    assert host("tests/hosts/memory.c", flags="-D_GNU_SOURCE", before=uncached) == ""


def test_any_allocation_may_fail_on_one_of_two_ranks(host, mpirun, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "1")
    if sanitizers():
        pytest.skip("the program replaces calloc, as ASan does")
    assert host("tests/hosts/memory.c", modules="mpi-c", flags="-D_GNU_SOURCE -DWITH_MPI", before=launcher(2)) == ""


def test_a_forked_child_works_or_is_told_why_not(host, tmp_path, monkeypatch):
    overlook_leaks(monkeypatch)
    assert host("tests/hosts/forks.c", 'output=({file="u.h5";every=0.1;},{file="u.csv";every=0.1;})') == ""
    with h5py.File(tmp_path / "u.h5") as series:
        assert list(series["time"]) == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert len((tmp_path / "u.csv").read_text().splitlines()) == 6


@on_backends("reference", "cpu", "opencl", "cuda")
def test_a_hosts_traps_rounding_and_handlers_stay_its_own(host, backend):
    assert host("tests/hosts/traps.c", backend, flags="-D_GNU_SOURCE -lm") == ""


def test_the_workers_of_a_hosts_starpu_do_not_trap(host, monkeypatch):
    overlook_leaks(monkeypatch)
    flags = "-D_GNU_SOURCE -DWITH_STARPU -lm -Wno-deprecated-declarations -Wl,-rpath,$LD_RUN_PATH"
    assert host("tests/hosts/traps.c", "cpu", modules="starpu-1.4", flags=flags) == ""


def test_a_hosts_runs_lose_no_files(host, tmp_path):
    def values(folder, suffix=""):
        with h5py.File(folder / f"run.h5{suffix}") as file:
            series = list(file["u"][:, 0])
        assert series == list(np.loadtxt(folder / f"run.csv{suffix}", delimiter=",", skiprows=1)[:, 2])
        assert series == [np.load(path)[0] for path in sorted(folder.glob(f"f_*.npy{suffix}"))]
        return series

    assert host("tests/hosts/files.c", flags="-D_GNU_SOURCE") == ""
    runs = tmp_path / "runs"
    assert [values(runs / "written-0", suffix) for suffix in (".~1~", ".~2~", "")] == [[0, 1, 2], [0, 3, 6], [0, 3, 6]]
    assert [values(runs / "stopped-0", suffix) for suffix in (".~1~", "")] == [[0, 1, 2], [0, 1]]
    assert {path.name: np.load(path)[0] for path in (runs / "saved-0" / "out").iterdir()} == {
        "u.npy": 1,
        "u.npy.~1~": 0,
    }
    assert values(runs / "forked-0") == [0, 1, 2]
    retried, unbroken = [*runs.glob("write-*"), *runs.glob("allocation-*")], runs / "written-0"
    names = sorted(["state.h5", *(path.name for path in unbroken.glob("*[!~]"))])
    assert len(retried) > 50
    for folder in retried:
        assert (folder.name, sorted(os.listdir(folder)), values(folder)) == (folder.name, names, [0, 1, 2])
        assert (folder / "run.xdmf").read_text() == (unbroken / "run.xdmf").read_text()


@pytest.mark.parametrize("transfers", ["own", "host"])
def test_it_joins_a_hosts_mpi_and_starpu(host, devices, transfers, monkeypatch):
    overlook_leaks(monkeypatch)
    if not devices["mpi"]["available"]:
        pytest.skip("there is no MPI")
    assert (
        host(
            "tests/hosts/guest.c",
            transfers,
            modules="mpi-c starpumpi-1.4",
            flags="-Wno-deprecated-declarations -Wl,-rpath,$LD_RUN_PATH",
            before=launcher(2),
        )
        == ""
    )
