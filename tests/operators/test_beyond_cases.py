"""Shapes, types and attributes that ONNX's own cases leave out, against ONNX Runtime or NumPy."""

import ml_dtypes
import numpy as np
import pytest
import tenon
from onnx import helper

from tests.helpers import (
    ISAS,
    assert_matches,
    check,
    f32,
    model,
    ones,
    ramp,
    reference,
    rnd,
    run,
    session,
)

TURNED = "x = Transpose(t)"  # So that the operator reads a strided view.


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize("pads", [[0, 2, 1, 0, 3, 4], [1, 0, 9, 2, 0, 13], [0, -1, 2, 0, 2, -3]])
def test_pad(mode, pads):
    x = rnd(3, 5, 7)
    widths = np.reshape(pads, (2, 3)).T
    kept = x[
        tuple(slice(max(-a, 0), n + min(b, 0)) for (a, b), n in zip(widths, x.shape, strict=True))
    ]
    y = run(f'{TURNED} y = Pad<mode="{mode}">(x, p)', {"t": x.T}, "y", {"p": pads}, opset=19)
    np.testing.assert_array_equal(y, np.pad(kept, np.maximum(widths, 0), mode))


@pytest.mark.parametrize(
    ("body", "constants"),
    [
        ("y = Tile(x, n)", {"n": [2, 1, 3, 2]}),
        ('y = DepthToSpace<blocksize=2, mode="CRD">(x)', {}),
        ("y = SpaceToDepth<blocksize=3>(x)", {}),
        ("y, i = TopK<axis=1>(x, k)", {"k": [3]}),
        ("v, y = TopK<largest=0>(x, k)", {"k": [5]}),
        ("y = ArgMin<axis=2, keepdims=0>(x)", {}),
        ("y = CumSum<exclusive=1, reverse=1>(x, a)", {"a": 1}),
        ("y = Trilu<upper=0>(x, k)", {"k": -2}),
        ("y = LRN<size=5, alpha=0.3>(x)", {}),
        ("y = LogSoftmax<axis=1>(x)", {}),
        ("y = ReduceLogSumExp<axes=[0, 2]>(x)", {}),
        ("y = ReduceProd<axes=[1]>(x)", {}),
        ("y = LpNormalization<axis=1, p=1>(x)", {}),
        ("y = GlobalLpPool<p=3>(x)", {}),
        ("y = LpPool<kernel_shape=[2, 3], pads=[1, 0, 0, 2], strides=[2, 1]>(x)", {}),
        ("v, y = MaxPool<kernel_shape=[3, 2], pads=[1, 1, 1, 0], storage_order=1>(x)", {}),
        ("g = Greater(x, zero) y = NonZero(g)", {"zero": 0.0}),
        ("r = Round(x) y, a, b, c = Unique<axis=3, sorted=0>(r)", {}),
        ("y = PRelu(x, s)", {"s": rnd(8, 1, 1)}),
        ("m = Mul(x, k) a = Sin(m) b = Cos(m) y = Add(a, b)", {"k": 20000.0}),
        ("a = Elu(x) b = Selu(a) c = Softplus(b) d = Celu<alpha=2.0>(x) y = Mean(b, c, d)", {}),
        (
            "y = MaxRoiPool<pooled_shape=[2, 3], spatial_scale=0.5>(x, r)",
            {"r": f32([[1, 2, 1, 40, 9], [0, 5, 5, 6, 6]])},
        ),
        (
            "y = RoiAlign<output_height=2, output_width=3>(x, r, n)",
            {"r": f32([[-3, 1, 20, 4], [1, 1, 1.5, 9]]), "n": [1, 0]},
        ),
        (
            'y = GridSample<mode="bicubic", padding_mode="reflection">(x, g)',
            {"g": 2 * rnd(2, 4, 5, 2)},
        ),
        ('y = GridSample<padding_mode="border", align_corners=1>(x, g)', {"g": rnd(2, 4, 5, 2)}),
    ],
)
def test_an_operator_on_a_view(body, constants):
    check(f"{TURNED} {body}", {"t": rnd(33, 6, 8, 2)}, "y", constants)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 5, 7), (2, 3, 4, 7)]),
        ("...ij,...jk", [(2, 1, 3, 4), (1, 5, 4, 2)]),
        ("iij,jk,kl->li", [(3, 3, 4), (4, 5), (5, 2)]),
        ("ab,cd->ca", [(2, 3), (4, 5)]),
        ("Ba,a", [(2, 3), (3,)]),
        ("ij,jk->ik", [(2, 0), (0, 3)]),
        ("i,i->", [(9,), (9,)]),
    ],
)
def test_einsum(equation, shapes, dtype):
    inputs = {f"x{i}": (4 * rnd(*shape, seed=i)).astype(dtype) for i, shape in enumerate(shapes)}
    y = run(f'y = Einsum<equation="{equation}">({", ".join(inputs)})', inputs)
    assert_matches([y], [np.asarray(np.einsum(equation, *inputs.values()))])


@pytest.mark.parametrize("length", [1, 2, 20, 31, 37, 400, 1009])
def test_dft(length):
    x = rnd(2, length, 2).astype("f8")
    for attributes, transform in [("", np.fft.fft), ("<inverse=1>", np.fft.ifft)]:
        expected = transform(x[..., 0] + 1j * x[..., 1])
        assert_matches(
            [run(f"y = DFT{attributes}(x)", {"x": x})],
            [expected.view("f8").reshape(x.shape)],
            1e-12,
        )


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("op", "gates", "attributes"),
    [
        ("RNN", 1, ""),
        ("GRU", 3, ""),
        ("GRU", 3, ", linear_before_reset=1"),
        ("LSTM", 4, ""),
        ("LSTM", 4, ", clip=0.8, input_forget=1"),
    ],
)
def test_recurrent(op, gates, attributes, direction):
    count, hidden = 2 if direction == "bidirectional" else 1, 37
    constants = {
        "w": rnd(count, gates * hidden, 5) / 3,
        "r": rnd(count, gates * hidden, hidden) / 8,
        "b": rnd(count, 2 * gates * hidden) / 3,
    }
    inputs = {"x": rnd(6, 3, 5), "n": np.int32([6, 2, 5]), "h": rnd(count, 3, hidden)}
    operands, outputs = "x, w, r, b, n, h", "y, last"
    if op == "LSTM":
        inputs |= {"c": rnd(count, 3, hidden, seed=1), "p": rnd(count, 3 * hidden) / 3}
        operands, outputs = f"{operands}, c, p", f"{outputs}, cell"
    body = (
        f'{outputs} = {op}<hidden_size={hidden}, direction="{direction}"{attributes}>({operands})'
    )
    check(body, inputs, outputs.replace(",", ""), constants)


@pytest.mark.parametrize(
    "name",
    [
        "float16",
        "bfloat16",
        "float8_e4m3fn",
        "float8_e4m3fnuz",
        "float8_e5m2",
        "float8_e5m2fnuz",
        "float4_e2m1fn",
    ],
)
def test_every_small_float_and_every_tie_converts_as_in_numpy(name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    values = np.arange(2 ** ml_dtypes.finfo(dtype).bits).astype(f"u{dtype.itemsize}").view(dtype)
    finite = np.unique(values.astype("f4")[np.isfinite(values.astype("f4"))])
    ties = finite[:-1] / 2 + finite[1:] / 2
    x = np.concatenate([finite, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    for isa in ISAS:
        keywords = {"opset": 23, "options": {"cpu.isa": isa}}
        np.testing.assert_array_equal(
            run("y = Cast<to=1>(x)", {"x": values}, **keywords), values.astype("f4")
        )
        narrowed = run(
            f"y = Cast<to={helper.np_dtype_to_tensor_dtype(dtype)}>(x)", {"x": x}, **keywords
        )
        assert narrowed.tobytes() == x.astype(dtype).tobytes()


def test_a_cast_to_float16_rounds_even_if_it_is_cast_back(optimize):
    assert run("h = Cast<to=10>(x) y = Cast<to=1>(h)", {"x": [2049.0]}, optimize=optimize) == 2048


def test_numbers_and_text():
    texts = np.array(["1e-3", "-INF", "+7", "NaN"], object)
    np.testing.assert_array_equal(
        run("y = Cast<to=1>(x)", {"x": texts}), f32([1e-3, -np.inf, 7, np.nan])
    )
    x = np.array([2**63 - 1, -5])
    assert run("t = Cast<to=8>(x) y = Cast<to=7>(t)", {"x": x}).tolist() == x.tolist()
    with pytest.raises(tenon.InvalidArgumentError, match="'seven' is not a number"):
        run("y = Cast<to=1>(x)", {"x": np.array(["seven"], object)})


def test_case_changes_beyond_ascii():
    body = 'y = StringNormalizer<case_change_action="UPPER", stopwords=["ÉTÉ"]>(x)'
    assert run(body, {"x": np.array(["été", "grün", "ωμέγα"], object)}).tolist() == [
        "GRÜN",
        "ΩΜΈΓΑ",
    ]


@pytest.mark.parametrize(
    ("body", "inputs", "message"),
    [
        (
            "y = ScatterND(x, i, u)",
            {"x": ones(3), "i": [[3]], "u": ones(1)},
            "index 3 is out of range",
        ),
        (
            "y = ScatterElements(x, i, u)",
            {"x": ones(3), "i": [-4], "u": ones(1)},
            "index -4 is out of range",
        ),
        ("y = Compress(x, c)", {"x": ones(2), "c": [False, False, True]}, "past the end"),
        ("y, i = TopK(x, k)", {"x": ones(2), "k": [3]}, "k is 3"),
        ("y = Tile(x, n)", {"x": ones(4), "n": [2**62]}, r"over 2\^48"),
        ("y = Pad(x, p)", {"x": ones(4), "p": [-3, -3]}, "negative dimension"),
        ("y = ReverseSequence(x, n)", {"x": ones(2, 1), "n": [3]}, "length 3 of 2"),
        (
            "y = RoiAlign(x, r, n)",
            {"x": ones(1, 1, 2, 2), "r": ones(1, 4), "n": [1]},
            "in image 1 of 1",
        ),
        (
            "y = MaxUnpool<kernel_shape=[2]>(x, i)",
            {"x": ones(1, 1, 1), "i": [[[2]]]},
            "index 2 is out of range",
        ),
        ("y = Mod(a, b)", {"a": [1], "b": [0]}, "division by zero"),
        ('y = RegexFullMatch<pattern="(">(x)', {"x": np.array(["a"], object)}, "not valid"),
        (
            "s = SequenceConstruct(x) y = SequenceAt(s, i)",
            {"x": ones(1), "i": 1},
            "position 1 is out of range",
        ),
    ],
)
def test_data_that_does_not_fit_is_an_error(body, inputs, message):
    with pytest.raises(tenon.InvalidArgumentError, match=message):
        run(body, inputs, opset=20)


def draws(body, inputs, count=2, **keywords):
    runner = session(model(body, inputs, opset=22), **keywords)
    return [runner.run(None, inputs)[0].astype("f8") for _ in range(count)]


@pytest.mark.parametrize(
    ("node", "x", "mean", "deviation"),
    [
        ("RandomNormal<shape=[40000], mean=3.0, scale=2.0{}>()", ones(1), 3, 2),
        ("RandomNormalLike<dtype=11{}>(x)", ones(200, 200), 0, 1),
        ("RandomUniform<shape=[200, 200], low=-1.0, high=2.0{}>()", ones(1), 0.5, 0.75**0.5),
        ("RandomUniformLike<dtype=10{}>(x)", ones(40000), 0.5, 12**-0.5),
        ("Bernoulli<dtype=1{}>(x)", ones(40000) / 2, 0.5, 0.5),
        ("Bernoulli<dtype=9{}>(x)", ones(40000) / 10, 0.1, 0.3),
        ("Multinomial<sample_size=40000{}>(x)", np.log(f32([[1, 1, 2]])), 1.25, 0.6875**0.5),
    ],
)
def test_random_numbers(node, x, mean, deviation):
    seeded = f"y = {node.format(', seed=7.0')}"
    first, second = draws(seeded, {"x": x})
    assert abs(first.mean() - mean) < 0.02 * deviation and abs(first.std() / deviation - 1) < 0.02
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(draws(seeded, {"x": x}), [first, second])
    unseeded = [draws(f"y = {node.format('')}", {"x": x}, 1) for _ in range(2)]
    assert not np.array_equal(*unseeded)


def test_dropout_in_training():
    inputs = {"x": 1 + ramp(40000), "r": f32(0.75), "t": True}
    y, mask = run("y, m = Dropout<seed=1>(x, r, t)", inputs, "y m")
    np.testing.assert_array_equal(y, 4 * inputs["x"] * mask)
    assert abs(mask.mean() - 0.25) < 0.01


def test_a_float16_network_keeps_its_weights_small_where_it_only_reads_rows():
    halves = {"table": rnd(5000, 64).astype("f2"), "w": (rnd(64, 32) / 8).astype("f2")}
    proto = model(
        "e = Gather(table, i) p = MatMul(e, w) y = Tanh(p)", {"i": [3, 4999]}, "y", halves
    )
    runner = session(proto, memory_limit=100_000)
    assert_matches(runner.run(None, {"i": [3, 4999]}), reference(proto, {"i": [3, 4999]}), 2e-3)
