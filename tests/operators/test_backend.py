"""ONNX's own backend test runner, on tenon.backend."""

import unittest
import warnings

import numpy as np
import onnx.backend.test
import pytest
import tenon
from onnx import helper, numpy_helper

from tests.operators.onnx_cases import DATA, LEFT_OUT, MISTAKEN, read

UNCOMPARABLE = "test_loop16_seq_none"

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {
        name: kind
        for kind in onnx.backend.test.BackendTest(tenon.backend, __name__).test_cases.values()
        for name in dir(kind)
        if name.endswith("_cpu") and not LEFT_OUT.search(name)
    }


def test_only_the_stated_cases_are_left_out():
    assert len(CASES) == 1877 + 9  # The nine are whole models with generated weights.


@pytest.mark.parametrize("name", MISTAKEN)
def test_a_mistaken_case_gives_what_the_specification_says(name):
    folder = DATA / "node" / name
    inputs, (published,) = (
        [*map(numpy_helper.to_array, read(folder / "test_data_set_0", kind))]
        for kind in ("input", "output")
    )
    exact = np.fft.ifft(inputs[0].astype("f8").view("c16"), axis=1).view("f8")
    assert not np.allclose(exact, published, rtol=1e-3, atol=1e-7)
    (actual,) = tenon.backend.run_model(folder / "model.onnx", inputs)
    np.testing.assert_allclose(actual, exact, rtol=1e-3, atol=1e-7)


def test_the_case_that_the_runner_cannot_compare():
    """It takes the length of each item of a sequence, and the first one here is a scalar."""
    folder = DATA / "node" / UNCOMPARABLE / "test_data_set_0"
    given = numpy_helper.to_optional(
        onnx.OptionalProto.FromString((folder / "input_2.pb").read_bytes())
    )
    expected = numpy_helper.to_list(
        onnx.SequenceProto.FromString((folder / "output_0.pb").read_bytes())
    )
    with pytest.raises(TypeError, match="Unable to compare"):
        onnx.backend.test.BackendTest.assert_similar_outputs([expected], [expected], 1e-3, 1e-7)
    inputs = [numpy_helper.to_array(onnx.load_tensor(folder / f"input_{i}.pb")) for i in range(2)]
    (actual,) = tenon.backend.run_model(folder.parent / "model.onnx", [*inputs, given])
    for got, want in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize(
    "name", [name for name in CASES if name.removesuffix("_cpu") not in [*MISTAKEN, UNCOMPARABLE]]
)
def test_case(name, tmp_path, monkeypatch):
    monkeypatch.setenv("ONNX_MODELS", str(tmp_path))
    try:
        getattr(CASES[name](name), name)()
    except unittest.SkipTest as skipped:
        pytest.fail(f"the runner skipped it: {skipped}")


def test_run_node_and_the_sessions_keywords():
    node = helper.make_node("Clip", ["x", "", "high"], ["y"])
    outputs = tenon.backend.run_node(node, [np.int8([1, 9]), np.int8(4)], threads=1)
    assert outputs.y.tolist() == [1, 4]
    with pytest.raises(tenon.NotFoundError):
        tenon.backend.run_node(node, [np.int8([1, 9]), np.int8(4)], providers=["absent"])
