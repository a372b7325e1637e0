"""What all tests share. STPIPE names the command under test."""

import importlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compare import launcher
from random_pipeline import render_pipeline

TOP = Path(__file__).resolve().parent.parent
STPIPE = Path(os.environ.get("STPIPE", TOP / "build" / "stpipe")).resolve()
GPUS = ["cuda", "hip", "opencl on a GPU"]


class Runner:
    """Runs the command in a test's own folder. A pipeline is a path, its text, or a dict of settings."""

    def __init__(self, folder):
        self.folder = folder

    def path(self, pipeline):
        if isinstance(pipeline, Path):
            return pipeline
        path = self.folder / "test.cfg"
        path.write_text(render_pipeline(pipeline) if isinstance(pipeline, dict) else pipeline)
        return path

    def shim(self, source, *flags):
        """Compiles a C file for LD_PRELOAD."""
        library = self.folder / f"{source.stem}.so"
        subprocess.run(["cc", "-D_GNU_SOURCE", *flags, "-shared", "-fPIC", source, "-o", library], check=True)
        return library

    def command(self, *words, status=0, env=None, stpipe=STPIPE):
        words = [stpipe, *map(str, words)]
        env = os.environ | {name: str(value) for name, value in (env or {}).items()}
        run = subprocess.run(
            words, cwd=self.folder, env=env, capture_output=True, text=True, errors="replace", timeout=300, check=False
        )
        assert run.returncode == status, run.stderr
        return run

    def json(self, name, pipeline, *options, backend="cpu", **keywords):
        return json.loads(
            self.command(name, self.path(pipeline), "--json", "--backend", backend, *options, **keywords).stdout
        )

    def run(self, pipeline, *options, backend="reference", **keywords):
        """The report, with the monitors and the saved fields as further entries."""
        report = self.json("run", pipeline, "--save", "saved", *options, backend=backend, **keywords)
        return (
            report | report["monitors"] | {path.stem: np.load(path) for path in (self.folder / "saved").glob("*.npy")}
        )

    def error(self, pipeline, *options, status=2, backend="reference", name="run", **keywords):
        return self.command(name, self.path(pipeline), "--backend", backend, *options, status=status, **keywords).stderr


@pytest.fixture
def stpipe(tmp_path):
    return Runner(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["STPIPE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # For a build with sanitizers: hwloc's plugins leak, as do libconfig 1.5 after a syntax error, StarPU's queues
    # and fontconfig's settings.
    leaks = tmp_path_factory.mktemp("sanitizers") / "leaks"
    leaks.write_text("leak:libconfig.so\nleak:_starpu_push_local_task\nleak:libfontconfig.so\n")
    os.environ |= {"HWLOC_PLUGINS_PATH": "", "LSAN_OPTIONS": f"suppressions={leaks}:print_suppressions=0"}
    # PoCL would otherwise compile each kernel twice, and keep the results in the home folder.
    os.environ |= {"POCL_CACHE_DIR": str(tmp_path_factory.mktemp("pocl")), "POCL_WORK_GROUP_SPECIALIZATION": "0"}


def overlook_leaks(monkeypatch):
    """Open MPI and PoCL leak from plugins that are gone before a sanitizer can name them."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0:verify_asan_link_order=0")


@pytest.fixture(scope="session")
def devices():
    return json.loads(subprocess.check_output([STPIPE, "devices", "--json"]))


@pytest.fixture
def backend(request, devices, monkeypatch):
    """For tests that are parametrised with indirect=["backend"]."""
    name = request.param.split()[0]
    if not devices[name]["available"]:
        pytest.skip(f"{name}: {devices[name]['detail']}")
    if request.param != name and not devices[name]["target"].startswith(("sm_", "gfx")):
        pytest.skip(f"{name}: there is no GPU")
    if name == "opencl":
        overlook_leaks(monkeypatch)
    return name


@pytest.fixture
def mpirun(stpipe, devices, monkeypatch):
    overlook_leaks(monkeypatch)
    if not shutil.which("mpirun") or not devices["mpi"]["available"]:
        pytest.skip("there is no MPI")

    def run(ranks, pipeline, *options, status=0, backend="cpu", env=None, name="run", before=()):
        words = [*launcher(ranks), *before, STPIPE, name, stpipe.path(pipeline), "--backend", backend, *options]
        env = os.environ | (env or {})
        done = subprocess.run(
            list(map(str, words)), cwd=stpipe.folder, env=env, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def build_setting(name):
    return re.search(f"^{name} = (.*)", (STPIPE.parent / "Makefile").read_text(), re.M).group(1)


def sanitizers():
    """A host must be built with the same ones as the library."""
    return " ".join(flag for flag in build_setting("CFLAGS").split() if "sanitize" in flag)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The environment in which pkg-config finds a fresh installation, and its prefix."""
    prefix = tmp_path_factory.mktemp("installed")
    subprocess.run(["make", "-s", "-C", STPIPE.parent, "install", f"DESTDIR={prefix}"], check=True, capture_output=True)
    description = next(prefix.rglob("stpipe.pc"))
    description.write_text(re.sub("^prefix=", f"prefix={prefix}", description.read_text()))
    starpu = build_setting("PKG_CONFIG_PATH")
    return {"PKG_CONFIG_PATH": f"{description.parent}:{starpu}", "LD_RUN_PATH": f"{starpu}/.."}, description.parents[2]


@pytest.fixture
def host(installed, tmp_path):
    """Builds a program in a folder of its own, runs it, and returns what it printed."""

    def run(source, *arguments, modules="", flags="", before=(), compiler="cc"):
        env = os.environ | installed[0] | {"STARPU_SILENT": "1", "STARPU_HOME": str(tmp_path)}
        for folder in ("examples", "tests/hosts"):
            shutil.copytree(TOP / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.h5"), dirs_exist_ok=True)
        (tmp_path / source).parent.mkdir(exist_ok=True)
        shutil.copy(TOP / source, tmp_path / source)
        if modules and subprocess.run(["pkg-config", "--exists", *modules.split()], env=env, check=False).returncode:
            pytest.skip(f"pkg-config does not know {modules}")
        found = subprocess.check_output(f"pkg-config --cflags --libs stpipe {modules}".split(), env=env, text=True)
        build = f"{compiler} -Wall -Wextra -Werror {sanitizers()} {source} {found.strip()} {flags}"
        subprocess.run(build, shell=True, cwd=tmp_path, env=env, check=True)
        done = subprocess.run(
            [*before, "./a.out", *map(str, arguments)],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
            timeout=280,
            check=False,
        )
        complaints = re.sub(r".*ASan doesn't fully support makecontext.*\n", "", done.stderr)  # under the emulator
        assert (done.returncode, complaints) == (0, ""), done.stdout + done.stderr
        return done.stdout

    return run


def evaluate(stpipe, grid, initials, monitors=None, options=(), backend="reference", **settings):
    fields = {name: value if isinstance(value, dict) else {"initial": value} for name, value in initials.items()}
    pipeline = {"grid": grid, "fields": fields, "time": {"steps": 0}, "monitors": monitors or {}} | settings
    return stpipe.run(pipeline, *options, backend=backend)


def on_backends(*names):
    """ "gpu" stands for each back end that has a real GPU. PoCL compiles too slowly to be one of those."""
    names = [each for name in names for each in (GPUS if name == "gpu" else [name])]
    return pytest.mark.parametrize("backend", names, indirect=True)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, broken, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + broken} failed, {skipped} skipped")


@pytest.fixture
def sp(tmp_path, monkeypatch):
    """The Python package, in a test's own folder."""
    if sanitizers():
        pytest.skip("Python is not built with the sanitizers")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STPIPE_LIBRARY", str(STPIPE.parent / ".libs" / "libstpipe.so"))
    monkeypatch.syspath_prepend(TOP / "python")
    return importlib.import_module("stencilpipe")
