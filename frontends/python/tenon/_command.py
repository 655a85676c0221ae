"""The `tenon` console script, which hands over to the native program."""

import os
import signal
import sys

from tenon._providers import entry_point_folders


def main() -> None:
    if any(word.startswith(("-p", "--providers")) or word == "providers" for word in sys.argv[1:]):
        searched = os.environ.get("TENON_PLUGIN_PATH", "")
        os.environ["TENON_PLUGIN_PATH"] = f"{searched}:{entry_point_folders()}"
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = __file__.removesuffix("_command.py") + "bin/tenon"
    os.execv(program, [program, *sys.argv[1:]])
