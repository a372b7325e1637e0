"""`configure` finds the MPI and the ROCm of a cluster, which lie where no Debian package would put them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import TOP


class Site:
    """pkg-config knows only what a test puts here, and what every build needs."""

    def __init__(self, folder):
        self.folder = folder
        for module in ("libconfig", "jansson"):
            self.describe(module)

    def describe(self, module, cflags="", libs=""):
        text = f"libdir=/usr/lib\nName: {module}\nDescription:\nVersion: 9\nCflags: {cflags}\nLibs: {libs}\n"
        (self.folder / f"{module}.pc").write_text(text)

    def library(self, name, function):
        (self.folder / "lib").mkdir(exist_ok=True)
        words = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", self.folder / "lib" / f"lib{name}.so"]
        subprocess.run(words, input=f"int {function}() {{ return 0; }}", text=True, check=True)

    def header(self, name, text):
        (self.folder / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "include" / name).write_text(text)

    def configure(self, *arguments, status=0):
        env = os.environ | {"PKG_CONFIG_LIBDIR": str(self.folder), "PKG_CONFIG_PATH": ""}
        words = [TOP / "configure", "--without-cuda", "--disable-dependency-tracking", *arguments]
        done = subprocess.run(words, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr

    def setting(self, name):
        return re.search(f"^{name} = (.*)", (self.folder / "Makefile").read_text(), re.M).group(1).split()


@pytest.fixture
def site(tmp_path):
    if not (TOP / "configure").exists() or (TOP / "config.status").exists():
        pytest.skip("the source cannot be configured from another folder")
    return Site(tmp_path)


@pytest.fixture
def mpi(site):
    """The flags of an MPI that StarPU was built with."""
    site.describe("starpu-1.4")
    site.describe("starpumpi-1.4")
    site.header("mpi.h", "int MPI_Init(int *, char ***);")
    site.library("sitempi", "MPI_Init")
    return f"-I{site.folder}/include", f"-L{site.folder}/lib -lsitempi"


def test_mpi_is_found_under_its_own_name(site, mpi):
    site.describe("mpich", *mpi)
    site.configure("MPICC=absent")
    assert "-lsitempi" in site.setting("MPI_LIBS")


def test_the_wrappers_mpi_comes_before_the_systems(site, mpi):
    site.library("systemmpi", "MPI_Init")
    site.describe("ompi-c", mpi[0], mpi[1].replace("sitempi", "systemmpi"))
    wrapper = site.folder / "mpicc"
    wrapper.write_text(f"#!/bin/sh\necho cc {' '.join(mpi)}\n")
    wrapper.chmod(0o700)
    site.configure(f"MPICC={wrapper}")
    assert "-lsitempi" in site.setting("MPI_LIBS")


def test_a_missing_mpi_stops_it(site, mpi):
    assert "--without-mpi" in site.configure("MPICC=absent", status=1)


def test_rocm_is_found_in_its_own_folder(site):
    site.describe("starpu-1.4", f"-I{site.folder}/include -D__HIP_PLATFORM_AMD__")
    site.header("starpu_config.h", "#define STARPU_USE_HIP")
    site.header("hip/hiprtc.h", "")
    site.library("hiprtc", "hiprtcCreateProgram")
    assert "has no MPI" in site.configure("--with-hip", f"ROCM_PATH={site.folder}")
    assert site.setting("HIP_LIBS") == [f"-L{site.folder}/lib", "-lhiprtc", "-lamdhip64"]
    assert f"-R{site.folder}/lib" in site.setting("RUN_PATHS")


def test_a_new_recipe_leaves_the_starpu_that_older_programs_load(tmp_path):
    """This StarPU installs only the options that it was given."""
    source = tmp_path / "starpu"
    script = Path(shutil.copytree(TOP / "scripts", tmp_path / "scripts")) / "build-starpu"
    for name in re.findall(r"src/[\w/]+\.c", script.read_text()):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).touch()
    (source / "Makefile").write_text("all install:\n")
    (source / "configure").write_text('#!/bin/sh\nto=${1#--prefix=}\nmkdir -p "$to"\necho "$*" >>"$to/options"\n')
    (source / "configure").chmod(0o755)
    tarball = shutil.make_archive(source, "gztar", tmp_path, source.name)
    env = os.environ | {"STARPU_TARBALL": tarball, "STPIPE_DEPS": str(tmp_path / "deps")}

    def built_options():
        return Path(subprocess.check_output([script], env=env, text=True).strip()) / "options"

    older = built_options()
    script.write_text(script.read_text().replace("maxcpus=256", "maxcpus=512"))
    newer = built_options()
    assert built_options() == newer
    assert [re.findall(r"maxcpus=(\d+)", each.read_text()) for each in (older, newer)] == [["256"], ["512"]]
