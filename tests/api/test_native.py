"""C and C++ programs, built against the package."""

import subprocess
import sys

import numpy as np
import pytest

from tests.helpers import (
    DIGITS,
    PACKAGE,
    PARTIAL,
    PLUGINS,
    ROOT,
    assert_matches,
    model,
    ones,
    reference,
    rnd,
    save,
)
from tests.native import COMPILERS, build, run_in_cpp


def test_the_c_sample(tmp_path):
    program = build(ROOT / "samples/apps/run_model.c", tmp_path)
    (expected,) = reference(DIGITS, {"images": 0 * ones(1, 1, 8, 8)})
    for providers in ([], [PARTIAL]):
        printed = subprocess.check_output([program, DIGITS, *providers], text=True)
        assert_matches([np.float32(printed.split())], [expected[0]])


def test_the_cpp_sample(tmp_path):
    input_sets = [{"images": rnd(batch, 1, 8, 8)} for batch in (1, 8)]
    program = build(ROOT / "samples/apps/run_model.cc", tmp_path)
    expected = [reference(DIGITS, feeds)[0].ravel() for feeds in input_sets]
    assert_matches(run_in_cpp(program, DIGITS, input_sets, tmp_path, PARTIAL), expected)


def test_the_python_sample():
    command = [sys.executable, ROOT / "samples/apps/run_model.py", DIGITS, PARTIAL]
    *placements, values = subprocess.check_output(command, text=True).splitlines()
    assert sum(line.endswith("(Relu) runs on partial") for line in placements) == 2
    (expected,) = reference(DIGITS, {"images": 0 * ones(1, 1, 8, 8)})
    assert_matches([np.float32(values.split())], [expected[0]])


def test_loading_and_unloading_leak_nothing(tmp_path):
    (tmp_path / "needy.so").write_bytes(
        (PACKAGE / "lib/libtenon_cpu.so").read_bytes().replace(b"libhwy-", b"libxyz-")
    )
    bad = [tmp_path / "absent.so", tmp_path / "needy.so", PLUGINS / "libfull_disk.so"]
    bad.append(PLUGINS / "libtenon_partial_other_abi.so")
    program = ROOT / "bazel-bin/tests/api/reloading"
    subprocess.run([program, PACKAGE / "lib/libtenon.so", DIGITS, PARTIAL, *bad], check=True)


def test_the_native_api(tmp_path):
    proto = model(
        "y = ScatterND(x, at, row)", {"x": ones(2, 2), "row": ones(1, 2)}, "y", {"at": [[1]]}
    )
    program = build(ROOT / "tests/api/native_api.cc", tmp_path)
    subprocess.run([program, DIGITS, save(proto, tmp_path / "update.onnx")], check=True)


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_each_c_header_stands_alone(language, standard):
    headers = [path for path in (PACKAGE / "include").rglob("*.h") if "sdk" not in path.parts]
    assert len(headers) > 8
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    compiler = COMPILERS / "x86_64-conda-linux-gnu-gcc"
    subprocess.run([compiler, *flags, f"-I{PACKAGE}/include", "-x", language, *headers], check=True)


def test_a_steady_run_allocates_only_its_output(tmp_path):
    body = """c = Conv<pads=[1, 1, 1, 1]>(x, w) r = Relu(c) e = Conv(r, p) d = Conv<group=192>(e, v)
              s = Reshape(d, rows) t = Transpose<perm=[0, 2, 1]>(s) m = MatMul(t, q)
              a = MatMul(m, s) n = Softmax(a) o = MatMul(n, t) y = LayerNormalization(o, g)"""
    constants = {"w": rnd(32, 32, 3, 3), "p": rnd(192, 32, 1, 1), "v": rnd(192, 1, 3, 3)}
    constants |= {"rows": [1, 192, -1], "q": rnd(192, 192), "g": rnd(192)}
    path = save(model(body, {"x": ones(1, 32, 20, 20)}, "y", constants), tmp_path / "mixed.onnx")
    program = build(ROOT / "tests/api/steady_runs.cc", tmp_path)
    for arguments in [[path, "x", "1", "32", "20", "20"], [DIGITS, "images", "4", "1", "8", "8"]]:
        # The elements, their owner and their handle; and in C++, the list of results.
        assert subprocess.check_output([program, *arguments]).split() == [b"3", b"4"]
