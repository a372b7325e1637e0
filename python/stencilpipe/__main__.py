"""The stpipe command that comes with the package."""

import os
import signal
import sys

from ._places import find_nvrtc, native_file


def main() -> None:
    find_nvrtc()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a new program would inherit that
    os.execv(native_file("stpipe"), ["stpipe", *sys.argv[1:]])


if __name__ == "__main__":
    main()
