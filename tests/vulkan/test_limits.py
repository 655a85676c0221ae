"""Sizes beyond what one dispatch or one buffer may have."""

import numpy as np
import pytest
import tenon

from tests.helpers import assert_matches, f32, model, ones, rnd, run, session

ONLY = {"providers": ["vulkan"], "fallback": False}


def test_more_workgroups_than_a_grid_is_wide(optimize):
    assert (run("y = Relu(x)", {"x": ones(65535 * 128 + 1)}, optimize=optimize, **ONLY) == 1).all()
    assert (
        run("y = Softmax(x)", {"x": 0 * ones(270000, 2)}, optimize=optimize, **ONLY) == 0.5
    ).all()
    for columns in (2703360, 65536 * 128):
        y = run("y = MatMul(x, w)", {"x": ones(1, 2)}, "y", {"w": ones(2, columns)}, **ONLY)
        assert (y == 2).all()


@pytest.fixture(scope="module")
def table():
    """Over the 128 MiB that a descriptor may span."""
    return np.repeat(np.arange(33000, dtype=np.float32)[:, None], 1024, axis=1)


def test_a_table_larger_than_a_descriptor(table, optimize):
    rows = {"i": [0, 32999]}
    direct = run("y = Gather(t, i)", rows, "y", {"t": table}, optimize=optimize, **ONLY)
    constants = {"t": table.ravel(), "s": [33000, 1024]}
    body = "r = Reshape(t, s) y = Gather(r, i)"
    reshaped = run(body, rows, "y", constants, optimize=optimize, **ONLY)
    assert_matches([direct, reshaped], [table[[0, -1]]] * 2)


def test_an_input_that_outgrows_a_descriptor(table):
    runner = session(model("y = Gather(t, i)", {"t": table, "i": [0]}), **ONLY)
    for size in (10, 33000):
        (y,) = runner.run(None, {"t": table[:size], "i": [0, -1]})
        assert_matches([y], [table[[0, size - 1]]])


def test_long_sums():
    count = 9_000_000
    x = ones(1, count)
    assert run("y = ReduceSum(x)", {"x": x}, **ONLY) == count
    assert run("y = Gemm<transB=1>(x, x)", {"x": x[:, :2_000_000]}, **ONLY) == 2_000_000
    np.testing.assert_allclose(
        run("y = Softmax(x)", {"x": x[:, 1:]}, **ONLY), 1 / (count - 1), 1e-5
    )


def test_a_weight_over_the_buffer_limit_stays_on_cpu():
    proto = model("g = Gather(t, i) y = Relu(g)", {"i": [0]}, "y", {"t": rnd(300, 100)})
    runner = session(proto, providers=["vulkan", "cpu"], options={"vulkan.max_buffer": 100000})
    gather, relu = runner.explain()
    assert (gather["provider"], relu["provider"]) == ("cpu", "vulkan")
    assert "120000 bytes, and a buffer of the device holds 100000" in gather["declined"]["vulkan"]
    assert_matches(runner.run(None, {"i": [299]}), [np.maximum(rnd(300, 100)[299:], 0)])


def test_a_workspace_over_the_buffer_limit():
    x = ones(300, 100)
    keywords = {"providers": ["vulkan", "cpu"], "options": {"vulkan.max_buffer": 100000}}
    (node,) = session(model("y = Neg(x)", {"x": x}, dynamic=False), **keywords).explain()
    assert node["provider"] == "cpu" and "needs a workspace" in node["declined"]["vulkan"]

    runner = session(model("y = Neg(x)", {"x": x}), **keywords)
    with pytest.raises(tenon.OutOfMemoryError, match="a buffer of the device holds 100000"):
        runner.run(None, {"x": x})
    assert_matches(runner.run(None, {"x": x[:2]}), [-x[:2]])


def test_memory_limit_covers_the_device():
    body = "e = Expand(x, s) m = Softmax(e) y = ReduceMax(m)"
    runner = session(model(body, {"x": ones(1), "s": [1]}), memory_limit=100000, **ONLY)
    with pytest.raises(tenon.OutOfMemoryError, match="memory_limit"):
        runner.run(None, {"x": ones(1), "s": [100000]})
    assert runner.run(None, {"x": ones(1), "s": [4]})[0] == f32(0.25)


@pytest.mark.parametrize("value", ["0", "-1", "many", "", "1" * 30])
def test_a_bad_option_is_named(value):
    with pytest.raises(tenon.InvalidArgumentError, match=r"vulkan\.max_groups is .* expected"):
        run("y = Neg(x)", {"x": ones(1)}, options={"vulkan.max_groups": value}, **ONLY)
