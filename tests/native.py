"""Building C and C++ programs against an installed package, as an application would."""

import subprocess

import numpy as np
import onnx

from tests.helpers import PACKAGE, ROOT

COMPILERS = ROOT / ".toolchain/cc/bin"


def build(source, folder, package=PACKAGE):
    is_c = source.suffix == ".c"
    program = folder / source.name.replace(".", "_")
    command = [
        COMPILERS / f"x86_64-conda-linux-gnu-{'gcc' if is_c else 'g++'}",
        source,
        "-o",
        program,
    ]
    command += ["-std=c11" if is_c else "-std=c++20", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    command += [f"-I{package}/include", f"-L{package}/lib", f"-Wl,-rpath,{package}/lib", "-ltenon"]
    subprocess.run(command, check=True)
    return program


def run_in_cpp(program, model, input_sets, folder, provider="cpu"):
    """Runs samples/apps/run_model.cc. Gives the first output for each set, flat."""
    folders = [folder / f"set_{index}" for index in range(len(input_sets))]
    for each, feeds in zip(folders, input_sets, strict=True):
        each.mkdir()
        for index, array in enumerate(feeds.values()):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), each / f"input_{index}.pb")
    subprocess.run([program, model, provider, *folders], check=True, capture_output=True)
    return [np.fromfile(each / "output.bin", np.float32) for each in folders]
