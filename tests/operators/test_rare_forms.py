"""Types and forms that ONNX defines, but that exporters seldom write."""

import ml_dtypes
import numpy as np
import pytest
import tenon
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from tests.helpers import assert_matches, check, f32, feeds, model, reference, rnd, run, session

STATE = {"x": rnd(4, 2, 5), "h": rnd(2, 2, 3)}


def recurrent(gates):
    return STATE | {"w": rnd(2, 3 * gates, 5), "r": rnd(2, 3 * gates, 3), "b": rnd(2, 6 * gates)}


BOTH_WAYS = 'hidden_size=3, direction="bidirectional"'


@pytest.mark.parametrize(
    ("body", "operands"),
    [
        (
            "y = Conv<group=2, pads=[1, 0, 2, 1], strides=[2, 1], dilations=[1, 2]>(x, w, b)",
            {"x": rnd(2, 4, 7, 6), "w": rnd(6, 2, 3, 2), "b": rnd(6)},
        ),
        ("y = Conv<group=3>(x, w)", {"x": rnd(1, 3, 9), "w": rnd(3, 1, 4)}),
        (
            "y = ConvTranspose<group=2, pads=[1, 0, 0, 1], strides=[2, 3]>(x, w, b)",
            {"x": rnd(2, 4, 3, 5), "w": rnd(4, 3, 3, 2), "b": rnd(6)},
        ),
        ("y = ConvTranspose(x, w)", {"x": rnd(1, 3, 9), "w": rnd(3, 1, 4)}),
        (
            f'y = RNN<{BOTH_WAYS}, activations=["Softsign", "Softplus"]>(x, w, r, b, "", h)',
            recurrent(1),
        ),
        (f'y = GRU<{BOTH_WAYS}, linear_before_reset=1>(x, w, r, b, "", h)', recurrent(3)),
        (f'y = LSTM<{BOTH_WAYS}>(x, w, r, b, "", h, h)', recurrent(4)),
        (
            's = Constant<value_floats=[0.7, 2.5]>() y = Resize<mode="cubic">(x, "", s)',
            {"x": rnd(9, 4)},
        ),
    ],
)
@pytest.mark.parametrize("is_constant", [False, True])
def test_float64_is_computed_in_float64(body, operands, is_constant):
    doubles = {name: value.astype(np.float64) for name, value in operands.items()}
    inputs = {"x": doubles.pop("x")} if is_constant else doubles
    runner = session(model(body, inputs, "y", doubles if is_constant else {}))
    (y,) = runner.run(None, inputs)
    (expected,) = reference(model(body, operands), operands)
    assert_matches([y], [expected.astype(np.float64)])

    # A step that float32 cannot see has an effect in proportion to its size.
    def change(step):
        return runner.run(None, inputs | {"x": inputs["x"] * (1 + step)})[0] - y

    assert np.abs(change(1e-9)).max() > 0
    assert_matches([1000 * change(1e-9)], [change(1e-6)], 1e-4)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resized_integers_are_rounded_and_saturate(dtype, mode):
    x = np.random.default_rng(0).integers(0, 256, (1, 2, 7, 5)).astype(dtype)
    scales = {"s": f32([1, 1, 0.6, 2.3])}
    body = f'y = Resize<mode="{mode}">(x, "", s)'
    (real,) = ReferenceEvaluator(model(body, {"x": f32(x)}, "y", scales)).run(None, {"x": f32(x)})
    y = run(body, {"x": x}, "y", scales)
    assert y.dtype == dtype
    assert np.abs(y - real.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)).max() <= 0.501


@pytest.mark.parametrize(
    "x", [np.array([2**62 + 1, -3]), np.array(["a", "bc"], object), np.array([True, False])]
)
def test_the_nearest_element_is_copied(x):
    np.testing.assert_array_equal(
        run('y = Resize(x, "", s)', {"x": x}, "y", {"s": [2.0]}), x.repeat(2)
    )


def test_integers_outside_a_crop():
    body = """y = Resize<coordinate_transformation_mode="tf_crop_and_resize",
                         extrapolation_value=7.0>(x, roi, "", n)"""
    y = run(body, {"x": np.int16([1, 2, 3])}, "y", {"roi": [0.0, 2.0], "n": [5]})
    np.testing.assert_array_equal(y, [1, 2, 3, 7, 7])


def sparse(indices, shape=(2, 3)):
    values = numpy_helper.from_array(f32([5, 7]), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), shape)


def with_sparse(tensor, is_node=False):
    proto = model("y = Add(x, w)", {"x": f32(1)})
    if is_node:
        proto.graph.node.insert(0, helper.make_node("Constant", [], ["w"], sparse_value=tensor))
    else:
        proto.graph.sparse_initializer.append(tensor)
    return proto


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
@pytest.mark.parametrize("is_node", [False, True])
def test_sparse_weights(indices, is_node):
    results = session(with_sparse(sparse(indices), is_node)).run(None, {"x": f32(1)})
    assert_matches(results, [f32([[1, 6, 1], [1, 1, 8]])])


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (sparse([1, 6]), "index 6"),
        (sparse([[0, 1], [0, -1]]), "index -1"),
        (sparse([1]), "has 2 values"),
        (sparse([0, 1], [2**20, 2**20]), "past 1073741824 bytes"),
    ],
)
def test_bad_sparse_weights(tensor, message):
    with pytest.raises(tenon.Error, match=f"sparse tensor 'w' .*{message}"):
        session(with_sparse(tensor))


def test_batch_normalization_of_each_position():
    statistics = {name: np.abs(rnd(3, 4, seed=seed)) for seed, name in enumerate("sbmv")}
    body = "y = BatchNormalization<spatial=0>(x, s, b, m, v)"
    check(body, {"x": rnd(2, 3, 4)}, "y", statistics, opset=7)


def test_scanning_sequences_of_different_lengths():
    body = """last, y = Scan<num_scan_inputs=1, body = b (float[2] s, float[2] v) =>
              (float[2] t, float[2] u) { t = Add(s, v) u = Neg(t) }>(n, start, x)"""
    inputs = {"n": np.array([2, 0, 3]), "start": rnd(3, 2), "x": rnd(3, 4, 2)}
    kept = (np.arange(4) < inputs["n"][:, None])[..., None]
    sums = inputs["start"][:, None] + np.cumsum(inputs["x"] * kept, axis=1)
    assert_matches(run(body, inputs, "last y", opset=8), [sums[:, -1], -sums * kept])
    with pytest.raises(tenon.InvalidArgumentError, match="length 5 of 4"):
        run(body, inputs | {"n": np.array([2, 5, 3])}, "last y", opset=8)


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.float8_e4m3fn])
def test_a_quantised_product_with_a_scale_per_row(dtype):
    a, b = (np.round(4 * x).astype(dtype) for x in (rnd(3, 9), rnd(9, 4)))
    rows, columns = f32([0.5, 1, 2]), f32([1, 2, 4, 8])
    constants = {"sa": rows, "za": np.array([0, 1, 2]).astype(dtype), "b": b, "sb": columns}
    constants |= {"zb": np.zeros(4, dtype), "sy": f32(4), "zy": np.zeros((), dtype)}
    proto = model(
        "y = QLinearMatMul(a, sa, za, b, sb, zb, sy, zy)",
        {"a": a},
        "y",
        constants,
        opset=21,
        ir_version=10,
    )
    real = ((f32(a) - f32([[0], [1], [2]])) * rows[:, None]) @ (f32(b) * columns) / 4
    expected = np.round(real).clip(-128, 127) if dtype == np.int8 else real.clip(-448, 448)
    (y,) = session(proto).run(None, feeds({"a": a}))
    np.testing.assert_array_equal(f32(y), f32(expected.astype(dtype)))
