"""Where the compiled parts lie."""

import importlib.util
import os
from pathlib import Path


def native_file(name: str) -> Path:
    return Path(__file__).parent / "_native" / name


def library_path() -> str:
    """The one that STPIPE_LIBRARY names, or the package's own, or the system's."""
    own = native_file("libstpipe.so.0")
    return os.environ.get("STPIPE_LIBRARY") or (str(own) if own.exists() else own.name)


def find_nvrtc() -> None:
    """NVIDIA's wheels put it where the dynamic loader does not look."""
    package = importlib.util.find_spec("nvidia")
    for folder in (package and package.submodule_search_locations) or []:
        for library in Path(folder).glob("cu[0-9]*/lib/libnvrtc.so.*"):
            os.environ.setdefault("STPIPE_NVRTC_DIR", str(library.parent))
