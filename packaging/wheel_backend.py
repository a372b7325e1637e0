"""How pip builds stencilpipe: Autotools makes the library and the command, Hatchling packs them, and auditwheel adds
the libraries that they need."""

import os
import re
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
# auditwheel takes these for granted, but servers and containers often lack them. Cairo needs them.
OFTEN_ABSENT = ["libX11.so.6", "libXext.so.6", "libXrender.so.1"]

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


def disguise_libraries(folder: Path) -> None:
    """Fills a folder with those under other names, and with the libraries that need them, which now ask for these."""
    listing = subprocess.check_output(["ldd", f"{FOLDER}/stpipe"], text=True)
    aliases = {name: name.replace(".so", "-own.so") for name in OFTEN_ABSENT}
    renaming = [word for pair in aliases.items() for word in ("--replace-needed", *pair)]
    folder.mkdir()
    for name, path in re.findall(r"(\S+) => (/\S+)", listing):
        needs = subprocess.check_output(["patchelf", "--print-needed", path], text=True).split()
        if aliases.keys() & {name, *needs}:
            subprocess.run(["patchelf", *renaming, "--output", folder / aliases.get(name, name), path], check=True)


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: Any = None) -> str:
    with tempfile.TemporaryDirectory() as work:
        plain = Path(work, build.build_wheel(work))
        repair = [sys.executable, "-m", "auditwheel", "repair", "--strip"]
        disguise_libraries(Path(work, "libraries"))
        search = ":".join(filter(None, [f"{work}/libraries", os.environ.get("LD_LIBRARY_PATH")]))
        subprocess.run(
            [*repair, "-w", f"{work}/whole", plain], env=os.environ | {"LD_LIBRARY_PATH": search}, check=True
        )
        (whole,) = Path(work, "whole").iterdir()
        shutil.copy(whole, wheel_directory)
        return whole.name
