"""C and C++ programs, built against the package."""

import subprocess

import numpy as np
import pytest

from tests.helpers import DIGITS, PACKAGE, PARTIAL, ROOT, assert_matches, ones, reference, rnd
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
    assert_matches(run_in_cpp(program, DIGITS, input_sets, tmp_path), expected)


def test_the_native_api(tmp_path):
    subprocess.run([build(ROOT / "tests/api/native_api.cc", tmp_path), DIGITS], check=True)


@pytest.mark.parametrize(("language", "standard"), [("c", "c11"), ("c++", "c++11")])
def test_each_c_header_stands_alone(language, standard):
    headers = list((PACKAGE / "include").rglob("*.h"))
    assert len(headers) > 8
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    compiler = COMPILERS / "x86_64-conda-linux-gnu-gcc"
    subprocess.run([compiler, *flags, f"-I{PACKAGE}/include", "-x", language, *headers], check=True)
