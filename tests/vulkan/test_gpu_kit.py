"""The bundle for a GPU machine, unpacked elsewhere."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tools import gpu_kit


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a kit")
    archive = gpu_kit.write(folder)
    assert archive.stat().st_size < 40 << 20
    with tarfile.open(archive) as packed:
        assert not [name for name in packed.getnames() if "dnn" in name]
    subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
    return folder / gpu_kit.NAME


def run(kit, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    return subprocess.check_output([kit / "run", *arguments], cwd="/", env=environment, text=True)


def test_it_runs_the_conformance_suite(kit):
    printed = run(kit, "conform", "--filter", "onnx.*test_relu:generated.Neg/0")
    assert str(kit) in printed and "PASS: 2 passed" in printed


@pytest.mark.full
def test_it_runs_the_benchmark(kit):
    assert "| mobilenetv2 " in run(kit, "bench", "mobilenetv2", "--rounds", "1")
