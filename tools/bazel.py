"""Runs the pinned Bazel with the pinned compiler."""

import os
import subprocess
import sys

from tools import toolchain
from tools.paths import ROOT

_COMMANDS_THAT_BUILD = {"aquery", "build", "coverage", "cquery", "info", "run", "test"}


def run(command: str, *arguments: str, capture: bool = False) -> subprocess.CompletedProcess[str]:
    """Runs one Bazel command. The caller checks its status."""
    bazel = toolchain.environment("bazel")
    cc = toolchain.environment("cc")
    for name in ["onnxruntime", "python", "shaders"]:
        toolchain.environment(name)
    # The compiler's own binutils come first, or Bazel takes the system's.
    path = f"{cc}/x86_64-conda-linux-gnu/bin:/usr/bin:/bin"
    flags = [
        f"--action_env=PATH={path}",
        f"--linkopt=-L{cc}/lib",
        f"--linkopt=-Wl,-rpath,{cc}/lib",
    ]
    if not sys.stderr.isatty():
        flags += ["--show_progress_rate_limit=30", "--show_result=0"]
    return subprocess.run(
        [
            bazel / "bin/bazel-real",
            # Anywhere else, Bazel's helper programs cannot find their libraries.
            f"--output_user_root={bazel}/share/bazel",
            "--max_idle_secs=900",
            command,
            *(flags if command in _COMMANDS_THAT_BUILD else []),
            *arguments,
        ],
        cwd=ROOT,
        env=os.environ
        | {"CC": str(toolchain.cc_tool("gcc")), "JAVA_HOME": f"{bazel}/lib/jvm", "PATH": path},
        stdout=subprocess.PIPE if capture else None,
        text=True,
        check=False,
    )
