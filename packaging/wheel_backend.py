"""How pip builds stencilpipe: Autotools makes the library and the command, Hatchling packs them, and auditwheel adds
the libraries that they need."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling import build
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDER = "build-wheel"
NATIVE_FILES = ["stpipe", ".libs/libstpipe.so.0"]

build_sdist = build.build_sdist


class NativeParts(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        options = ["--without-mpi", "--without-hip", "CFLAGS=-O2", "LDFLAGS=-s"]
        if subprocess.run(["scripts/build", FOLDER, *options], cwd=self.root, check=False).returncode:
            sys.exit("stpipe could not be built. On Debian, scripts/install-packages installs all that it needs.")
        for name in NATIVE_FILES:
            built = Path(self.root, FOLDER, name)
            build_data["force_include"][str(built.resolve())] = f"stencilpipe/_native/{built.name}"
        build_data |= {"pure_python": False, "tag": f"py3-none-{sysconfig.get_platform().replace('-', '_')}"}


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    with tempfile.TemporaryDirectory() as work:
        plain = Path(work, build.build_wheel(work))
        repair = [sys.executable, "-m", "auditwheel", "repair", "--strip"]
        subprocess.run([*repair, "-w", f"{work}/whole", plain], check=True)
        (whole,) = Path(work, "whole").iterdir()
        shutil.copy(whole, wheel_directory)
        return whole.name
