"""Seeded sweeps of sizes around the kernels' tiles, and of layouts, against ONNX Runtime."""

import math

import numpy as np
import pytest

from tests.helpers import ISAS, check, f32, model, rnd, run, session

pytestmark = pytest.mark.usefixtures("provider")

SIZES = [1, 2, 3, 5, 6, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 70]


def ints(values):
    return [int(value) for value in values]


@pytest.mark.parametrize("seed", range(60))
def test_matmul(seed):
    random = np.random.default_rng(seed)
    m, k, n = (int(random.choice([*SIZES, 145, 257, 400, 700])) for _ in range(3))
    left, right = [((), ()), ((3,), ()), ((2, 1), (3,)), ((), (2,)), ((2, 2), (1, 1))][seed % 5]
    a, b = rnd(*left, m, k), rnd(*right, k, n, seed=1)
    check("y = MatMul(a, b)", {"a": a, "b": b})
    check("p = MatMul(a, b) q = Add(p, c) y = Relu(q)", {"a": a}, "y", {"b": b, "c": rnd(n)})


@pytest.mark.parametrize(("a", "b"), [((5,), (5,)), ((5,), (2, 5, 3)), ((2, 4, 5), (5,))])
def test_matmul_of_vectors(a, b):
    check("y = MatMul(a, b)", {"a": rnd(*a), "b": rnd(*b, seed=1)})
    check("p = MatMul(a, b) y = Add(p, c)", {"a": rnd(*a)}, "y", {"b": rnd(*b), "c": rnd(1)})


@pytest.mark.parametrize("c_shape", [(), (1,), (19,), (1, 19), (7, 1), (7, 19)])
@pytest.mark.parametrize(("trans_a", "trans_b"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_gemm(trans_a, trans_b, c_shape):
    a, b = rnd(7, 33), rnd(33, 19)
    check(
        f"p = Gemm<alpha=0.5, beta=2.0, transA={trans_a}, transB={trans_b}>(a, b, c) y = Add(r, p)",
        {"a": a.T.copy() if trans_a else a, "r": rnd(7, 19, seed=2)},
        "y",
        {"b": b.T.copy() if trans_b else b, "c": rnd(*c_shape)},
    )


def random_window(random, rank):
    kernel, strides = random.integers(1, 5, rank), random.integers(1, 4, rank)
    dilations = random.integers(1, 3, rank)
    pads = random.integers(0, np.tile(kernel, 2))
    size = (kernel - 1) * dilations + random.integers(1, [40, 18, 7][rank - 1], rank)
    text = f"kernel_shape={ints(kernel)}, strides={ints(strides)}, pads={ints(pads)}"
    return text, f", dilations={ints(dilations)}", ints(kernel), ints(size)


@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2), (7, 1)])
@pytest.mark.parametrize("pad", [0, 1, 3, 9])
def test_depthwise_strips(kernel, stride, pad):
    conv = f"Conv<strides=[{stride}, {stride}], pads={[pad, pad, 2, pad // 2]}, group=19>"
    constants = {"w": rnd(19, 1, kernel, kernel), "b": rnd(19)}
    for width in (13, 14, 31):
        body = f"c = {conv}(x, w, b) r = {conv}(x, w) s = Add(c, r) y = Relu(s)"
        check(body, {"x": rnd(2, 19, 8, width)}, "y", constants)


@pytest.mark.parametrize("seed", range(36))
def test_conv_transpose(seed):
    random = np.random.default_rng(seed)
    window, dilations, kernel, size = random_window(random, rank=1 + seed % 3)
    groups, ins, outs = [(1, 17, 9), (5, 1, 1), (2, 3, 8), (1, 4, 1)][seed % 4]
    x, w = rnd(2, groups * ins, *(n + 3 for n in size)), rnd(groups * ins, outs, *kernel)
    body = f"y = ConvTranspose<{window}{dilations}, group={groups}>(x, w, b)"
    check(body, {"x": x}, "y", {"w": w, "b": rnd(groups * outs)})
    check(body, {"x": x, "w": w, "b": rnd(groups * outs)})


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(
    "coordinates", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
)
@pytest.mark.parametrize("size", [(14, 33), (5, 4), (7, 23)])
def test_resize(mode, coordinates, size):
    resize = f'Resize<mode="{mode}", coordinate_transformation_mode="{coordinates}">'
    body = f"c = Conv(x, w) y = {resize}(c, , , sizes) z = {resize}(x, , , sizes)"
    constants = {"w": rnd(9, 9, 1, 1), "sizes": np.int64([2, 9, *size])}
    check(body, {"x": rnd(2, 9, 7, 11)}, "y z", constants)


def test_casts_to_and_from_halves_round_as_numpy_does():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(
        run("y = Cast<to=1>(x)", {"x": halves}), halves.astype(np.float32)
    )
    for dtype in (np.float32, np.float64):
        finite = np.sort(halves[np.isfinite(halves)]).astype(dtype)
        ties = np.append((finite[1:] + finite[:-1]) / 2, dtype([65520, -65520, np.inf, np.nan]))
        x = np.concatenate([finite, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
        with np.errstate(over="ignore"):
            np.testing.assert_array_equal(run("y = Cast<to=10>(x)", {"x": x}), x.astype(np.float16))


@pytest.mark.parametrize("seed", range(90))
def test_conv(seed):
    random = np.random.default_rng(seed)
    window, dilations, kernel, size = random_window(random, rank=1 + seed % 3)
    some, other = ints(random.choice(SIZES, 2))
    groups, ins, outs = [(1, some, other), (some, 1, 1), (3, some, other), (4, 1, 2)][seed % 4]
    x, w = rnd(1 + seed % 2, groups * ins, *size), rnd(groups * outs, ins, *kernel)
    conv = f"Conv<{window}{dilations}, group={groups}>"
    check(f"y = {conv}(x, w)", {"x": x, "w": w})
    check(
        f"c = {conv}(x, w, b) n = BatchNormalization(c, b, b, b, v) r = {conv}(x, u)"
        " s = Add(n, r) y = Sigmoid(s)",
        {"x": x / np.float32(np.sqrt(w[0].size))},
        "y",
        {"w": w, "u": -w / 2, "b": rnd(len(w)), "v": 1 + rnd(len(w)) ** 2},
    )


@pytest.mark.parametrize("op", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "])
@pytest.mark.parametrize("seed", range(24))
def test_pool(op, seed):
    random = np.random.default_rng(seed)
    window, dilations, _, size = random_window(random, rank=1 + seed % 3)
    body = f"y = {op}{window}{dilations}, ceil_mode={seed % 2}>(x)"
    check(body, {"x": rnd(2, int(random.choice(SIZES)), *size)}, opset=19)


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"])
@pytest.mark.parametrize("axes", [[0], [1], [3], [0, 2], [1, 3], [2, 3], [0, 1, 2, 3]])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_reduce(op, axes, dtype):
    x = (rnd(3, 17, 5, 37) * 9 + 3).astype(dtype)
    body = f"y = {op}<keepdims=0>(x, axes) t = Transpose<perm=[0, 3, 1, 2]>(x) z = {op}(t, axes)"
    check(body, {"x": x}, "y z", {"axes": axes}, opset=18)


@pytest.mark.parametrize("shape", [(2_000_000, 1), (500_000, 3)])
def test_a_long_sum_stays_accurate(shape):
    x = np.full(shape, 0.1, np.float32)
    total = run("y = ReduceSum(x, axes)", {"x": x}, "y", {"axes": [0]})
    np.testing.assert_allclose(total, x.sum(0, np.float64, keepdims=True), rtol=5e-6)


@pytest.mark.parametrize("width", [*SIZES, 3000])
def test_rows(width):
    constants = {"g": rnd(width), "b": rnd(width, seed=1)}
    body = "y = Softmax(x) z = LayerNormalization(x, g, b) w = Softmax<axis=0>(x)"
    check(body, {"x": rnd(9, width) * 5}, "y z w", constants)


VIEWS = [
    "Transpose<perm=[0, 2, 3, 1]>({})",
    "Transpose<perm=[3, 1, 0, 2]>({})",
    "Slice({}, starts, ends, axes, steps)",
    "Identity({})",
    "Reshape({}, shape)",
    "Concat<axis=1>({0}, {0})",
]
CONSUMERS = [
    "y = Relu(v)",
    "y = Softmax<axis=1>(v)",
    "m = ReduceMax<axes=[2]>(v) y = Sub(m, v)",
    "t = Transpose<perm=[0, 1, 3, 2]>(v) y = MatMul(v, t)",
    "y = MaxPool<kernel_shape=[1, 1]>(v)",
    "y = Gather<axis=2>(v, picks)",
    "p = Less(v, zero) y = Where(p, zero, v)",
    "i = Cast<to=6>(v) y = Mul(i, i)",
    "m = ReduceMean<axes=[1]>(v) s = Shape(v) e = Expand(m, s) y = Tanh(e)",
    "y = Identity(v)",
]


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize("seed", range(12))
def test_any_kernel_reads_any_layout(consumer, seed):
    first, second, third = np.random.default_rng(seed).choice(VIEWS, 3)
    body = f"a = {first.format('x')} b = {second.format('a')} v = {third.format('b')} {consumer}"
    slicing = {"starts": [-1, 0], "ends": [-99, 99], "axes": [1, 3], "steps": [-1, 2]}
    constants = slicing | {"shape": [0, -1, 1, 0], "picks": [0, -1], "zero": 0.0}
    check(body, {"x": rnd(2, 6, 9, 20) * 3}, "y", constants)


SPECIAL = f32([np.nan, np.inf, -np.inf, 0, -0.0, 1e-30, -1e-30, 3e38, -3e38, 88, -88, 89, -120])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize(
    ("op", "function"),
    {
        "Exp": np.exp,
        "Log": np.log,
        "Tanh": np.tanh,
        "Sqrt": np.sqrt,
        "Floor": np.floor,
        "Ceil": np.ceil,
        "Sigmoid": sigmoid,
        "Erf": np.vectorize(math.erf),
        "Relu": lambda x: np.maximum(x, 0),
    }.items(),
)
def test_a_function_is_accurate_over_its_whole_range(op, function, isa, provider):
    x = np.concatenate([SPECIAL, np.linspace(-20, 20, 20001, dtype=np.float32), f32([1e-42])])
    with np.errstate(all="ignore"):
        expected = function(x.astype(np.float64)).astype(np.float32)
    if (provider, op) == ("onednn", "Relu"):
        expected[np.isnan(x)] = 0  # ONNX leaves this open; see docs/onednn.md.
    actual = run(f"y = {op}(x)", {"x": x}, options={"cpu.isa": isa})
    np.testing.assert_allclose(actual, expected, rtol=6e-7, atol=1e-37)


@pytest.mark.parametrize(
    "body",
    [
        "y = Softmax(x)",
        "y = ReduceMax<axes=[1]>(x)",
        "y = Max(zero, x)",
        "y = Min(x, zero)",
        "p = MatMul(x, w) y = Relu(p)",
    ],
)
def test_nan_reaches_its_own_row_and_no_other(body, provider):
    x = rnd(3, 21)
    x[1, 4] = np.nan
    y = run(body, {"x": x}, "y", {"zero": 0.0, "w": rnd(21, 5)})
    passes_nan = provider != "onednn" or "Relu" not in body  # See docs/onednn.md.
    assert np.isnan(y).any(axis=1).tolist() == [False, passes_nan, False]


def test_integer_edge_cases():
    low = np.iinfo(np.int64).min
    assert run("y = Div(a, b)", {"a": [low, -7], "b": [-1, 2]}).tolist() == [low, -3]
    assert run("y = Cast<to=6>(x)", {"x": [1e20, -1e20, np.nan]}).tolist() == [
        2**31 - 1,
        -(2**31),
        0,
    ]


def test_results_do_not_depend_on_the_thread_count():
    x = rnd(2, 24, 31, 31)
    body = "c = Conv<pads=[1, 1, 1, 1]>(x, w) p = GlobalAveragePool(c) y = Mul(c, p)"
    proto = model(body, {"x": x}, "y", {"w": rnd(300, 24, 3, 3)})
    first, *others = (session(proto, threads=n).run(None, {"x": x})[0] for n in (1, 2, 3, 7))
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize("seed", range(40))
def test_winograd(seed):
    random = np.random.default_rng(seed)
    ins, outs = ints(random.choice([16, 17, 24, 63, 64, 65, 130, 400], 2))
    height, width = ints(random.choice([3, 4, 5, 7, 8, 13, 14, 30], 2))
    x, w = rnd(1 + seed % 3, ins, height, width), rnd(outs, ins, 3, 3) / np.float32(ins)
    conv = f"Conv<pads={ints(random.integers(0, 3, 4))}>"
    activation = ["Relu", "Tanh"][seed % 2]
    body = f"r = {conv}(x, w) c = {conv}(x, u, b) s = Add(c, r) y = {activation}(s)"
    # Declared sizes choose the method, so both kinds of model are needed to reach each.
    for dynamic in (True, False):
        check(body, {"x": x}, "y", {"w": w, "u": w[::-1], "b": rnd(outs)}, dynamic=dynamic)


def test_winograd_keeps_what_is_not_finite_within_its_image():
    x, w = rnd(3, 16, 20, 20), rnd(16, 16, 3, 3)
    x[1, 2, 9, 9] = np.inf
    y = run("y = Conv(x, w)", {"x": x}, "y", {"w": w})
    assert not np.isfinite(y[1, :, 7:10, 7:10]).any()
    assert np.isfinite(y[[0, 2]]).all() and np.isfinite(y[1, :, 12:]).all()


def test_weights_that_are_not_finite_get_the_direct_method():
    w = rnd(16, 16, 3, 3)
    w[5, 2, 0, 1] = np.inf
    check("y = Conv(x, w)", {"x": rnd(1, 16, 20, 20)}, "y", {"w": w})


@pytest.mark.parametrize("op", ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1, "])
@pytest.mark.parametrize(
    "attributes",
    ["strides=[2, 3], pads=[1, 0, 2, 1]", "dilations=[2, 1]", "strides=[2, 2], ceil_mode=1"],
)
def test_pools_in_either_layout(op, attributes):
    pool = f"y = {op}kernel_shape=[3, 2], {attributes}>"
    check(f"{pool}(x)", {"x": rnd(2, 37, 20, 21)}, opset=19)
    check(f"t = Transpose<perm=[0, 3, 1, 2]>(x) {pool}(t)", {"x": rnd(2, 20, 21, 37)}, opset=19)


@pytest.mark.parametrize(
    ("body", "outputs"),
    [
        ("y = Acos(x) z = Asin(x) r = Reciprocal(x) w = Atan(r)", "y z w"),
        ("y = ArgMax<axis=1>(x) z = ArgMin<axis=1>(x) w = Hardmax(x)", "y z w"),
        ("y = LogSoftmax(x) z = LogSoftmax<axis=0>(x)", "y z"),
        (
            "y, z = TopK(x, few) w, v = TopK<axis=0, largest=0>(x, few) u, t = TopK(x, many)",
            "y z w v u t",
        ),
        ("y, z, w, v = Unique(x) u, t, s, r = Unique<sorted=0>(x)", "y z w v u t s r"),
        ("y, z, w = DynamicQuantizeLinear(x)", "y z w"),
    ],
)
def test_long_rows_with_ties(body, outputs):
    x = np.round(rnd(301, 131) * 8) / 16 + f32(0)
    check(body, {"x": x}, outputs, {"few": [7], "many": [40]})


def test_whole_vectors_of_floats_saturate_to_int64():
    x = np.tile(f32([np.nan, np.inf, -np.inf, 1e30, -1e30, -2.9, 2**62]), 9)
    expected = [0, 2**63 - 1, -(2**63), 2**63 - 1, -(2**63), -2, 2**62] * 9
    for isa in ISAS:
        assert run("y = Cast<to=7>(x)", {"x": x}, options={"cpu.isa": isa}).tolist() == expected


@pytest.mark.parametrize("seed", range(24))
def test_a_convolution_before_a_depthwise_one(seed):
    random = np.random.default_rng(seed)
    window, dilations, kernel, size = random_window(random, rank=2)
    inputs, channels = int(random.choice([3, 24, 200])), int(random.choice([5, 64, 150, 330]))
    first = "pads=[1, 1, 1, 1], strides=[1, 2]" if seed % 3 == 0 else "group=1"
    body = f"""c = Conv<{first}>(x, w, b) s = Sigmoid(c) a = Mul(c, s)
               d = Conv<{window}{dilations}, group={channels}>(a, v, b) y = Tanh(d)"""
    taps = [3, 3] if seed % 3 == 0 else [1, 1]
    constants = {
        "w": rnd(channels, inputs, *taps) / inputs,
        "v": rnd(channels, 1, *kernel) / 4,
        "b": rnd(channels),
    }
    check(
        body,
        {"x": rnd(1 + seed % 2, inputs, size[0] * (1 + seed % 5), 2 * size[1])},
        "y",
        constants,
    )
