"""The commands of ./dev."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import (
    bazel,
    build_backend,
    gpu_kit,
    lavapipe,
    lint,
    python_env,
    sdk_archive,
    stage,
    testing,
)
from tools.paths import PACKAGE, ROOT, SITE

USAGE = """\
usage: ./dev COMMAND ...     Each command installs what it needs into .toolchain/ and builds first.

  run [MODEL ...]     run MODEL as `tenon run` does, or else the sample that reads digits
  tenon ...           run the `tenon` command
  conform ...         run the `tenon-conform` command
  python ...          run Python with the `tenon` package
  test [--full] ...   run the tests; --full adds real-size models. Other arguments go to pytest
  lint [--fix]        check format and style, and the Python source's types
  bench [--gpu] ...   compare with ONNX Runtime and OpenVINO, or with the Vulkan peers; see --help
  operators           rewrite docs/operators.md from what each provider claims
  package [--gpu-kit] build the wheel and the SDK archive into dist/, or else a kit for a GPU
  lavapipe COMMAND    run another of these with Vulkan on the processor
  bazel ...           run the pinned Bazel"""


def tenon(arguments: list[str]) -> int:
    stage.stage()
    return subprocess.call([PACKAGE / "bin/tenon", *arguments])


def python(arguments: list[str]) -> int:
    python_env.install("runtime")
    stage.stage()
    return subprocess.call([python_env.PYTHON, *arguments])


def conform(arguments: list[str]) -> int:
    python_env.install("test")
    return python(["-c", "from tenon._command import conform; conform()", *arguments])


def run(arguments: list[str]) -> int:
    if arguments:
        return tenon(["run", *arguments])
    return python([str(ROOT / "samples/digits/predict.py")])


def bench(arguments: list[str]) -> int:
    python_env.install("models")
    python_env.install("peers", upgrade=True)
    if "--gpu" not in arguments:
        bazel.run("build", "//bench:ceilings").check_returncode()
        return python(["-m", "bench", *arguments])
    python_env.install("gpu-peers", upgrade=True)
    arguments.remove("--gpu")
    return python(["-m", "bench.gpu", f"--tenon={PACKAGE}/bin/tenon", *arguments])


def operators(arguments: list[str]) -> int:
    python_env.install("test")
    os.environ |= lavapipe.environment()
    return python(["-m", "tools.operator_table", *arguments])


def package(arguments: list[str]) -> int:
    if arguments not in ([], ["--gpu-kit"]):
        print(USAGE)
        return 2
    stage.stage()
    for write in [gpu_kit.write] if arguments else [build_backend.write_wheel, sdk_archive.write]:
        print(write(ROOT / "dist"))
    return 0


def on_lavapipe(arguments: list[str]) -> int:
    return subprocess.call([ROOT / "dev", *arguments], env=os.environ | lavapipe.environment())


COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "run": run,
    "tenon": tenon,
    "conform": conform,
    "python": python,
    "test": testing.main,
    "lint": lint.main,
    "bench": bench,
    "operators": operators,
    "package": package,
    "lavapipe": on_lavapipe,
    "bazel": lambda arguments: bazel.run(*(arguments or ["help"])).returncode,
}


def main() -> int:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name not in COMMANDS:
        print(USAGE)
        return 0 if name in ("-h", "--help") else 2
    os.environ["PYTHONPATH"] = f"{SITE}:{ROOT}"
    try:
        return COMMANDS[name](arguments)
    except subprocess.CalledProcessError as error:
        print(f"./dev: {Path(error.cmd[0]).name} failed", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


sys.exit(main())
