"""The `hsmhs-gpu` command that the wheel installs."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler could not run until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command_line(["hsmhs-gpu", *sys.argv[1:]])
