"""Outputs that are written over inputs."""

import numpy as np
import pytest
import tenon

from tests.helpers import assert_matches, feeds, model, ramp, reference, rnd, session

UPDATE = {"x": ramp(4, 3), "at": np.array([[2]]), "row": rnd(1, 3)}


def fresh(inputs):
    return {name: value.copy() for name, value in feeds(inputs).items()}


@pytest.mark.parametrize(
    ("body", "outputs"),
    [
        ("y = ScatterND(x, at, row)", "y"),
        ("y = Neg(x)", "y"),
        ("y = Identity(x)", "y"),
        ("y = ScatterND(x, at, row)", "y x"),
        ("y = ScatterND(x, at, row) z = Sub(y, x)", "y z"),
        ("t = Transpose(x) y = ScatterND(x, at, row) z = MatMul(y, t)", "y z"),
        ('y = ScatterND(x, at, row) z = ScatterND<reduction="add">(x, at, row)', "y z"),
        ("y = ScatterND(x, at, row) n = NonZero(y) f = Cast<to=1>(n) z = MatMul(x, x_t) ", "y z f"),
        ("y = ScatterND(x, reversed, x)", "y"),
        (
            "y = ScatterND(x, at, row) s = SequenceConstruct(x) z = ConcatFromSequence<axis=0>(s)",
            "y z",
        ),
        (
            "s = SequenceConstruct(x) y = ScatterND(x, at, row) z = ConcatFromSequence<axis=0>(s)",
            "y z",
        ),
    ],
)
def test_donating_changes_no_result(body, outputs, provider, optimize):
    constants = {"reversed": np.array([[3], [2], [1], [0]]), "x_t": rnd(3, 2)}
    proto = model(body, UPDATE, outputs, constants)
    inputs = fresh(UPDATE)
    results = session(proto, optimize=optimize).run(None, inputs, donate={"x": "y"})
    assert results[0] is inputs["x"]
    assert_matches(results, reference(proto, UPDATE))


def test_two_inputs_may_trade_places():
    inputs = {"a": ramp(3), "b": -ramp(3)}
    runner = session(model("y = Identity(b) z = Identity(a)", inputs, "y z"))
    runner.run(None, inputs, donate={"a": "y", "b": "z"})
    assert_matches([inputs["a"], inputs["b"]], [-ramp(3), ramp(3)])


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_scattered_cache_is_not_copied(dtype):
    inputs = {"x": rnd(1, 2, 4096, 8).astype(dtype), "row": rnd(1, 2, 1, 8).astype(dtype)}
    inputs["at"] = np.array([7])
    proto = model("y = TensorScatter(x, row, at)", inputs, opset=24)
    runner = session(proto, memory_limit=2**16)
    with pytest.raises(tenon.OutOfMemoryError):
        runner.run(None, inputs)
    expected = inputs["x"].copy()
    expected[:, :, 7:8] = inputs["row"]
    runner.run(None, inputs, donate={"x": "y"})
    np.testing.assert_array_equal(inputs["x"], expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float16, 2e-3)])
def test_attention_extends_its_cache_in_place(dtype, tolerance):
    body = """y, nk, nv = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>
              (qkv, "", "", k, v, last, total)"""
    cache = {name: np.zeros((1, 2, 4096, 16), dtype) for name in "kv"}
    total = 0
    for count in [5, 1, 1, 3]:
        total += count
        inputs = {"qkv": rnd(1, count, 128, seed=total).astype(dtype), **cache}
        inputs |= {"last": np.int32([total - 1]), "total": np.array(total, np.int32)}
        proto = model(body, inputs, "y nk nv")
        expected = reference(proto, inputs)
        runner = session(proto, memory_limit=2**17, threads=1)
        assert_matches(runner.run(None, inputs, donate={"k": "nk", "v": "nv"}), expected, tolerance)
    with pytest.raises(tenon.OutOfMemoryError):
        runner.run(None, inputs)


def test_what_cannot_be_donated_is_refused_and_unchanged():
    a, b = ramp(2, 2), ramp(2, 2)
    runner = session(model("y = Add(a, b) z = ReduceSum(a)", {"a": a, "b": b}, "y z"))
    for names, given, donate, message in [
        (None, {"b": a}, {"a": "y"}, "shares memory with the input 'b'"),
        (None, {"a": a.T}, {"a": "y"}, "writable, contiguous"),
        (None, {"a": np.broadcast_to(a, (2, 2))}, {"a": "y"}, "writable, contiguous"),
        (None, {"a": a.tolist()}, {"a": "y"}, "writable, contiguous"),
        (None, {"a": runner.upload("a", a)}, {"a": "y"}, "writable, contiguous"),
        (None, {}, {"a": "z"}, r"'z' is float32\[1, 1\], which does not fit the donated 'a'"),
        (None, {}, {"a": "y", "b": "y"}, "two donors"),
        (None, {}, {"c": "y"}, "'c' is not fed"),
        (None, {}, {"a": "w"}, "no output 'w'"),
        (["z"], {}, {"a": "y"}, "not asked for"),
    ]:
        with pytest.raises(tenon.InvalidArgumentError, match=message):
            runner.run(names, {"a": a, "b": b} | given, donate=donate)
        assert_matches([a, b], [ramp(2, 2)] * 2)
