"""Faults that other runtimes have shipped in their graph rewrites."""

import numpy as np
import pytest
import tenon
from onnx import TensorProto, helper

from tests.helpers import check, f32, model, ones, ramp, rnd, run, save, session

pytestmark = [
    pytest.mark.usefixtures("provider"),
    pytest.mark.parametrize("provider", ["cpu", "onednn", "vulkan", "openvino"], indirect=True),
]


def test_sharing_keeps_output_names(optimize):
    runner = session(
        model("y = Add(x, a)", {"x": ones(2)}, "y b", {"a": 1.0, "b": 1.0}), optimize=optimize
    )
    assert [output.name for output in runner.get_outputs()] == ["y", "b"]
    for _ in range(2):
        y, b = runner.run(["y", "b"], {"x": [1, 2]})
        assert (y.tolist(), b.tolist()) == ([2, 3], 1)
        b[...] = 9


def test_a_graph_of_one_constant(optimize):
    assert run("", {}, "c", {"c": [1.0, 2.0]}, optimize=optimize).tolist() == [1, 2]


def test_sharing_keeps_types_shapes_and_signs_apart(optimize):
    zeros = [np.zeros(shape, np.float32) for shape in [(), (1,), (1, 1), (2, 3), (3, 2)]]
    values = [*zeros, np.int32(0), np.float32(-0.0), np.float16(0), np.int16(0)]
    constants = {f"c{i}": value for i, value in enumerate(values)}
    results = run("", {}, " ".join(constants), constants, optimize=optimize)
    assert [(r.dtype, r.shape, r.tobytes()) for r in results] == [
        (value.dtype, value.shape, value.tobytes()) for value in values
    ]


@pytest.mark.parametrize("cache", [True, False])
def test_sharing_compares_all_bytes(cache):
    a, b = ones(100_000), ones(100_000)
    b[-1] = 2
    constants = {"a": a, "b": b, "c": a}
    runner = session(
        model("p = Add(x, a) q = Add(x, b) r = Add(x, c)", {"x": a}, "p q r", constants),
        cache=cache,
    )
    assert [result[-1] for result in runner.run(None, {"x": a})] == [2, 3, 2]
    assert len(runner.explain()) == 2  # Once a and c are one, so are their nodes.


def test_batch_norm_scales_the_bias_of_its_conv(optimize):
    body = "c = Conv<group=2>(x, w, b) y = BatchNormalization<epsilon=1.0>(c, g, s, m, v)"
    constants = {"w": f32([1, 2]).reshape(2, 1, 1, 1), "b": [10.0, 20.0], "g": [2.0, 3.0]}
    constants |= {"s": [1.0, 1.0], "m": [1.0, 2.0], "v": [3.0, 3.0]}
    assert run(
        body, {"x": ones(1, 2, 1, 1)}, "y", constants, optimize=optimize
    ).ravel().tolist() == [11, 31]


@pytest.mark.parametrize(("shape", "axis"), [((1, 1, 4), -1), ((3, 4), 1), ((3, 1), -1)])
def test_layer_norm_takes_any_scale(shape, axis):
    body = f"s = Add(a, b) y = LayerNormalization<axis={axis}>(s, g, c)"
    check(
        body,
        {"a": rnd(2, 3, 4), "b": rnd(2, 3, 4, seed=1)},
        "y",
        {"g": rnd(*shape), "c": rnd(*shape, seed=1)},
    )


@pytest.mark.parametrize("perm", ["", "<perm=[0, 1, 2]>", "<perm=[1, 0, 2]>", "<perm=[0, 2, 1]>"])
def test_a_transpose_before_a_product_keeps_its_perm(perm):
    check(f"t = Transpose{perm}(x) y = MatMul(t, w)", {"x": rnd(3, 3, 3)}, "y", {"w": rnd(3, 3)})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_fed", [False, True])
@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(-1, None, [0, 0.5, 7]), (None, 6, [0, 0.5, 6]), (1, 6, [1, 1, 6]), (-3, -1, [-1, -1, -1])],
)
def test_relu_then_clip(low, high, expected, is_fed, dtype, optimize):
    bounds = {name: dtype(value) for name, value in {"low": low, "high": high}.items() if value}
    operands = ", ".join(name if name in bounds else '""' for name in ("low", "high"))
    inputs = {"x": np.array([-2, 0.5, 7], dtype)} | (bounds if is_fed else {})
    body = f"r = Relu(x) y = Clip(r, {operands})"
    assert run(body, inputs, "y", {} if is_fed else bounds, optimize=optimize).tolist() == expected


def test_clip_with_attributes(optimize):
    y = run("r = Relu(x) y = Clip<min=-1.0>(r)", {"x": [-2, 0.5, 7]}, opset=6, optimize=optimize)
    assert y.tolist() == [0, 0.5, 7]


@pytest.mark.parametrize("external", [False, True])
def test_a_folded_view_outlives_its_source(tmp_path, external, optimize):
    x = np.zeros(65536, np.float32)
    constants = {"w": ramp(256, 256), "flat": [65536]}
    proto = model("r = Reshape(w, flat) y = Add(x, r)", {"x": x}, "y", constants)
    path = save(proto, tmp_path / "m.onnx", external=external)
    runners = [tenon.Session(path, optimize=optimize) for _ in range(3)]
    while runners:
        np.testing.assert_array_equal(runners.pop(0).run(None, {"x": x})[0], ramp(65536))


def test_folding_does_not_bloat(tmp_path, cache_dir):
    proto = model(
        "e = Expand(one, n) y = Add(x, e)", {"x": ones(1)}, "y", {"one": [1.0], "n": [2**24]}
    )
    runner = tenon.Session(save(proto, tmp_path / "m.onnx"))
    assert (runner.run(None, {"x": ones(1)})[0] == 2).all()
    assert runner.stats()["private_weight_bytes"] + runner.stats()["mapped_bytes"] < 10_000
    assert sum(path.stat().st_size for path in cache_dir.rglob("*.blob")) < 10_000


def test_a_folded_tile_does_not_bloat(tmp_path, cache_dir):
    proto = model(
        "t = Tile(one, n) y = Add(x, t)", {"x": ones(1)}, "y", {"one": [1.0], "n": [2**24]}
    )
    assert (tenon.Session(save(proto, tmp_path / "m.onnx")).run(None, {"x": ones(1)})[0] == 2).all()
    assert sum(path.stat().st_size for path in cache_dir.rglob("*.blob")) < 10_000


def test_sharing_keeps_float16_apart(optimize):
    inputs, constants = {"x": [1.0, 2.0], "h": np.float16([1, 2])}, {"a": 2.0, "b": np.float16(2)}
    y, z = run("y = Mul(x, a) z = Mul(h, b)", inputs, "y z", constants, optimize=optimize)
    assert (y.dtype, z.dtype, y.tolist(), z.tolist()) == ("f4", "f2", [2, 4], [2, 4])


@pytest.mark.parametrize(
    ("body", "x", "sign", "expected"),
    [
        ("y = MaxPool<kernel_shape=[2, 2]>(p)", -ones(2, 2), 1, [[0, 0, 0], [0, -1, 0], [0, 0, 0]]),
        (
            "y = AveragePool<kernel_shape=[2, 2]>(p)",
            ones(2, 2),
            1,
            np.outer([0.5, 1, 0.5], [0.5, 1, 0.5]),
        ),
        ("y = Conv(p, w)", ramp(4, 4), -1, [[5, 6], [9, 10]]),
    ],
)
def test_a_pad_is_not_a_windows_own(body, x, sign, expected, optimize):
    constants = {"pads": sign * np.array([0, 0, 1, 1] * 2), "w": ones(1, 1, 1, 1)}
    y = run(
        f"p = Pad(x, pads) {body}",
        {"x": x[None, None]},
        "y",
        constants,
        opset=19,
        optimize=optimize,
    )
    np.testing.assert_array_equal(y[0, 0], expected)


def test_a_dropouts_mask_is_not_its_input(optimize):
    y, mask, z = run(
        "y, m = Dropout(x) z = Cast<to=1>(m)",
        {"x": [0.0, -2, 3]},
        "y m z",
        opset=13,
        optimize=optimize,
    )
    assert (y.tolist(), mask.tolist(), z.tolist()) == ([0, -2, 3], [True] * 3, [1, 1, 1])


def test_a_scale_does_not_move_across_a_float16_product(optimize):
    inputs = {"a": np.float16([[2**-10]]), "b": np.float16([[14000]])}
    assert (
        run("p = MatMul(a, b) y = Mul(p, k)", inputs, "y", {"k": np.float16(32)}, optimize=optimize)
        == 437.5
    )


@pytest.mark.parametrize("source", ["x", "s"])
def test_a_float16_variance_does_not_overflow(source, optimize):
    x = np.float16([[300, -300] * 4])
    constants = {"g": np.ones(8, "f2"), "b": np.zeros(8, "f2")}
    y = run(
        f"s = Add(x, z) y = LayerNormalization({source}, g, b)",
        {"x": x, "z": 0 * x},
        "y",
        constants,
        optimize=optimize,
    )
    np.testing.assert_array_equal(y, x / np.float16(300), strict=True)


def test_branches_see_outer_initializers(optimize):
    body = """y = If(c)<then_branch = t () => (float[2] p) { p = Add(x, k) },
                        else_branch = e () => (float[2] q) { q = Sub(x, k) }>"""
    for condition, expected in [(True, [11, 12]), (False, [9, 8])]:
        y = run(
            body, {"x": [10.0, 10.0], "c": condition}, "y", {"k": [1.0, 2.0]}, optimize=optimize
        )
        assert y.tolist() == expected


def test_branches_keep_their_own_initializers(optimize):
    def squeezing(name, axis):
        return f"""{name} = If(c)<
            then_branch = t () => (float[?, ?] p) <int64[1] ax = {{{axis}}}> {{
                p = Squeeze(x, ax) }},
            else_branch = e () => (float[?, ?, ?] q) {{ q = Identity(x) }}>"""

    body = f"""s = Shape(x) n = Gather(s, zero) c = Equal(n, one)
               {squeezing("y", 0)} {squeezing("z", 2)}"""
    y, z = run(body, {"x": ramp(1, 3, 1)}, "y z", {"zero": 0, "one": 1}, optimize=optimize)
    assert (y.tolist(), z.tolist()) == ([[0], [1], [2]], [[0, 1, 2]])


def test_a_loops_input_hides_an_outer_name(optimize):
    body = """y, z = Loop(n, go, b)<body = g (int64 i, bool c, float[1] b) =>
                  (bool c, float[1] d, float[1] e) { d = Sub(a, b) e = Identity(d) }>"""
    y, z = run(body, {}, "y z", {"a": [3.0], "b": [6.0], "n": 2, "go": True}, optimize=optimize)
    assert (y.tolist(), z.tolist()) == ([6], [[-3], [6]])


def test_integer_arithmetic_is_not_reordered(optimize):
    assert run(
        "d = Div(one, a) y = Mul(d, b)", {"a": [2], "b": [6]}, "y", {"one": 1}, optimize=optimize
    ) == [0]


def test_an_initializer_that_is_an_input_is_a_default(tmp_path, optimize):
    eye = np.eye(2, dtype=np.float32)
    body = "m = Mul(w, two) y = MatMul(x, m) z = MatMul(x, w)"
    path = save(
        model(body, {"x": ones(1, 2), "w": eye}, "y z", {"w": eye, "two": 2.0}), tmp_path / "m.onnx"
    )
    for _ in ("cold", "warm"):
        runner = tenon.Session(path, optimize=optimize)
        assert [value.name for value in runner.get_inputs()] == ["x"]
        assert [value.name for value in runner.get_overridable_initializers()] == ["w"]
        for fed, expected in [({}, [1, 2]), ({"w": eye[::-1]}, [2, 1]), ({}, [1, 2])]:
            y, z = runner.run(None, {"x": [[1, 2]]} | fed)
            assert ((y / 2).tolist(), z.tolist()) == ([expected], [expected])


def test_before_ir_4_such_an_initializer_is_a_constant():
    proto = model("y = Neg(w)", {"w": ones(1)}, "y", {"w": ones(1)}, opset=8, ir_version=3)
    assert session(proto).get_overridable_initializers() == []


@pytest.mark.parametrize(
    ("opset", "axis", "count"), [(11, "", 6), (11, "<axis=1>", 6), (13, "", 3), (13, "<axis=1>", 2)]
)
def test_softmax_follows_its_opset(opset, axis, count, optimize):
    y = run(f"y = Softmax{axis}(x)", {"x": 0 * ones(1, 2, 3)}, opset=opset, optimize=optimize)
    np.testing.assert_allclose(y, ones(1, 2, 3) / count, rtol=1e-6)


def test_folding_merging_and_dead_code():
    body = "c = Add(one, one) a = Mul(x, c) b = Mul(x, c) dead = Sin(x) y = Sub(a, b)"
    proto = model(body, {"x": ones(2)}, "y", {"one": 1.0})
    assert [node["op"] for node in session(proto).explain()] == ["Mul", "Sub"]
    assert len(session(proto, optimize=False).explain()) == 4


def test_a_constant_that_contradicts_its_declared_shape_is_reported(capfd):
    constants = {"w": ones(6), "a": [1, 1], "b": [1, 2]}
    proto = model("s = Add(a, b) y = Reshape(w, s)", {}, "y", constants)
    proto.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", TensorProto.FLOAT, [3, 2]))
    assert session(proto).run(None, {})[0].shape == (2, 3)
    assert (
        "declares 'y' as float32[3, 2], but it is the constant float32[2, 3]"
        in capfd.readouterr().err
    )
