"""The console scripts, which hand over to the native programs."""

import os
import signal
import sys

from tenon._providers import entry_point_folders


def main() -> None:
    if any(word.startswith(("-p", "--providers")) or word == "providers" for word in sys.argv[1:]):
        _search_entry_points()
    _become("bin/tenon", sys.argv[1:])


def conform() -> None:
    from importlib import util

    _search_entry_points()
    onnx = util.find_spec("onnx")
    folders = onnx.submodule_search_locations if onnx else None
    data = [f"--onnx-data={folder}/backend/test/data" for folder in folders or []]
    _become("lib/tenon-conform", [*data, *sys.argv[1:]])


def _search_entry_points() -> None:
    searched = os.environ.get("TENON_PLUGIN_PATH", "")
    os.environ["TENON_PLUGIN_PATH"] = f"{searched}:{entry_point_folders()}"


def _become(program: str, arguments: list[str]) -> None:
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    path = __file__.removesuffix("_command.py") + program
    os.execv(path, [path, *arguments])
