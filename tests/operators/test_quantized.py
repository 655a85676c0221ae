"""Products of integers and of blocks of a few bits, against ONNX Runtime or exact arithmetic."""

import contextlib

import numpy as np
import pytest
import tenon
from onnxruntime.quantization import QuantFormat, QuantType

from tests.helpers import ISAS, assert_matches, check, f32, model, rnd, run, session
from tests.vendors.quantized import assert_as_close_as_onnxruntime, images, small_resnet


def integers(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng([seed, *shape]).integers(limits.min, limits.max + 1, shape, dtype)


def everywhere(body, inputs, constants):
    """On each instruction set, and with the constants fed too."""
    for isa in ISAS:
        yield run(body, inputs, "y", constants, options={"cpu.isa": isa}, threads=3)
    yield run(body, inputs | constants)


@pytest.mark.parametrize("left", ["u1", "i1"])
@pytest.mark.parametrize("right", ["u1", "i1"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((1, 1), (1, 1)),
        ((101, 67), (67, 131)),
        ((2, 7, 512), (512, 64)),
        ((2, 1, 5, 9), (3, 9, 17)),
        ((3, 0), (0, 2)),
    ],
)
def test_matmul_integer_is_exact(a, b, left, right):
    inputs = {"a": integers(left, *a), "az": integers(left)}
    constants = {"b": integers(right, *b, seed=1), "bz": integers(right, b[-1])}
    expected = (np.int32(inputs["a"]) - inputs["az"]) @ (np.int32(constants["b"]) - constants["bz"])
    for y in everywhere("y = MatMulInteger(a, b, az, bz)", inputs, constants):
        np.testing.assert_array_equal(y, expected, strict=True)


@pytest.mark.parametrize("dtype", ["u1", "i1"])
@pytest.mark.parametrize(
    ("channels", "weights", "attributes"),
    [
        (5, (70, 5, 3, 3), "pads=[1, 2, 0, 1]"),
        (8, (6, 4, 1, 1), "group=2, strides=[2, 2]"),
        (3, (3, 1, 3, 2), "group=3, dilations=[2, 1]"),
    ],
)
def test_conv_integer_is_exact(channels, weights, attributes, dtype):
    inputs = {"x": integers(dtype, 2, channels, 9, 8), "z": integers(dtype)}
    constants = {"w": integers("i1", *weights)}
    floats = {"x": f32(inputs["x"]) - inputs["z"], "w": f32(constants["w"])}
    expected = run(f"y = Conv<{attributes}>(x, w)", floats, optimize=False)
    for y in everywhere(f"y = ConvInteger<{attributes}>(x, w, z)", inputs, constants):
        np.testing.assert_array_equal(y, np.int32(expected), strict=True)


@pytest.mark.parametrize("per_channel", [True, False])
@pytest.mark.parametrize("activations", [QuantType.QInt8, QuantType.QUInt8])
def test_a_quantised_network(tmp_path, per_channel, activations, provider, optimize):
    paths = small_resnet(tmp_path, per_channel=per_channel, activation_type=activations)
    runner = tenon.Session(
        paths[1], providers=[*dict.fromkeys([provider, "cpu"])], optimize=optimize
    )
    assert_as_close_as_onnxruntime(runner.run(None, images(9))[0], *paths, images(9))


def test_a_network_of_qlinear_convolutions(tmp_path):
    paths = small_resnet(
        tmp_path,
        quant_format=QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "MaxPool"],
        activation_type=QuantType.QUInt8,
    )
    runner = tenon.Session(paths[1])
    assert [node["op"] for node in runner.explain()].count("QLinearConv") == 2
    assert_as_close_as_onnxruntime(runner.run(None, images(9))[0], *paths, images(9))


@pytest.mark.parametrize("activation", ["Identity", "Relu"])
def test_cpu_multiplies_a_unit_in_integers(activation):
    last = (
        "r = Relu(p) y = QuantizeLinear(r, t, z)"
        if activation == "Relu"
        else "y = QuantizeLinear(p, t, z)"
    )
    body = f"a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) p = MatMul(a, b) {last}"
    inputs = {"x": integers("i1", 9, 256)}
    proto = model(
        body, inputs, "y", {"w": integers("i1", 256, 256), "s": 2.0**-6, "t": 0.5, "z": np.int8(-3)}
    )
    fused, plain = session(proto, memory_limit=2**17), session(proto, optimize=False)
    np.testing.assert_array_equal(fused.run(None, inputs), plain.run(None, inputs))


@pytest.mark.parametrize("dtype", ["u1", "i1"])
@pytest.mark.parametrize("dynamic", [True, False])
@pytest.mark.parametrize("name", ["cpu", "onednn"])
@pytest.mark.parametrize(
    ("op", "shape", "weights", "axis"),
    [
        ("Conv<pads=[1, 2, 0, 1]>(a, b, c)", (2, 35, 9, 8), (70, 35, 3, 3), 0),
        ("Conv<strides=[2, 2]>(a, b, c)", (3, 64, 9, 8), (70, 64, 1, 1), 0),
        ("Conv<dilations=[2], pads=[2, 2]>(a, b, c)", (1, 3, 30), (70, 3, 3), 0),
        ("Gemm<transB=1>(a, b, c)", (5, 67), (70, 67), 0),
        ("MatMul(a, b)", (2, 9, 67), (67, 70), 1),
    ],
)
def test_units_are_exact(op, shape, weights, axis, name, dynamic, dtype):
    """The scales are powers of two, so floats and integers must agree."""
    body = f"""a = DequantizeLinear(x, s, z) b = DequantizeLinear<axis={axis}>(w, ws, wz)
               c = DequantizeLinear<axis=0>(bias, cs) p = {op} r = Relu(p)
               y = QuantizeLinear(r, t, z)"""
    scales = f32(2.0 ** (np.arange(70) % 3 - 8))
    constants = {"s": 2.0**-6, "t": 2.0**-3, "z": np.array(9, dtype), "ws": scales}
    constants |= {"w": integers("i1", *weights), "wz": np.zeros(70, "i1"), "cs": scales / 64}
    constants["bias"] = np.int32(integers("i2", 70))
    inputs = {"x": integers(dtype, *shape)}
    proto = model(body, inputs, "y", constants, dynamic=dynamic)
    (expected,) = session(proto, optimize=False).run(None, inputs)
    assert len(np.unique(expected)) > 30
    for _ in ["cold", "warm"]:
        (y,) = session(proto, providers=[name], fallback=False).run(None, inputs)
        np.testing.assert_array_equal(y, expected, strict=True)


def test_the_fusions_of_dynamic_quantisation():
    constants = {
        "w": integers("u1", 40, 70),
        "s": 1 + rnd(70) ** 2,
        "z": integers("u1", 70),
        "b": 100 * rnd(70),
    }
    check(
        "y = com.microsoft.DynamicQuantizeMatMul(x, w, s, z, b)",
        {"x": rnd(2, 5, 40)},
        "y",
        constants,
    )
    body = """q, t, u = DynamicQuantizeLinear(x)
              y = com.microsoft.MatMulIntegerToFloat(q, w, t, s, u, z, b)"""
    check(body, {"x": rnd(2, 5, 40)}, "y", constants)


@pytest.mark.parametrize("zeros", ["none", "packed", "floats"])
@pytest.mark.parametrize(
    ("rows", "depth", "columns", "bits", "block"),
    [
        (1, 64, 64, 4, 32),
        (150, 300, 70, 4, 16),
        (3, 600, 9, 4, 256),
        (5, 96, 33, 8, 32),
        (2, 48, 20, 2, 16),
    ],
)
def test_matmul_n_bits(rows, depth, columns, bits, block, zeros):
    blocks = -(-depth // block)

    def unpacked(packed, count):
        return (packed[..., None] >> np.arange(0, 8, bits) & 2**bits - 1).reshape(columns, -1)[
            :, :count
        ]

    constants = {
        "w": integers("u1", columns, blocks, block * bits // 8),
        "s": rnd(columns * blocks),
        "b": rnd(columns),
    }
    shifts = np.full((columns, blocks), 2 ** (bits - 1))
    if zeros == "packed":
        shifts = unpacked(
            constants.setdefault("z", integers("u1", columns * -(-blocks * bits // 8))).reshape(
                columns, -1
            ),
            blocks,
        )
    elif zeros == "floats":
        shifts = constants["z"] = rnd(columns, blocks)
    steps = (
        unpacked(constants["w"], blocks * block).reshape(columns, blocks, block) - shifts[..., None]
    )
    weights = (steps * constants["s"].reshape(columns, blocks, 1)).reshape(columns, -1)[:, :depth]
    expected = rnd(rows, depth) @ weights.T + constants["b"]
    operands = 'x, w, s, {}, "", b'.format('""' if zeros == "none" else "z")
    sizes = f"K={depth}, N={columns}, bits={bits}, block_size={block}"
    body = f"y = com.microsoft.MatMulNBits<{sizes}>({operands})"
    for y in everywhere(body, {"x": rnd(rows, depth)}, constants):
        np.testing.assert_allclose(y, expected, atol=1e-5 * np.abs(expected).max())


def test_onednn_multiplies_a_unit_in_integers_where_that_is_exact():
    body = """a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) p = MatMul(a, b)
              y = QuantizeLinear(p, s, z)"""
    inputs = {"x": integers("i1", 2, 1024)}
    constants = {"w": integers("i1", 1024, 1024), "s": 2.0**-6, "z": np.int8(0)}
    # As floats, the weights alone would be twice the limit.
    runner = session(model(body, inputs, "y", constants), providers=["onednn"], memory_limit=2**21)
    (onednn,) = (each for each in tenon.providers() if each["name"] == "onednn")
    has_vnni = "with int8" in onednn["devices"][0]
    with contextlib.nullcontext() if has_vnni else pytest.raises(tenon.OutOfMemoryError):
        runner.run(None, inputs)


@pytest.mark.parametrize("rows", [1, 5, 150])
@pytest.mark.parametrize(("bits", "block"), [(4, 32), (4, 16), (8, 128)])
@pytest.mark.parametrize("zeros", ['""', "z"])
def test_matmul_n_bits_on_quantised_rows(rows, bits, block, zeros):
    blocks = -(-500 // block)
    constants = {
        "w": integers("u1", 70, blocks, block * bits // 8),
        "s": rnd(70 * blocks),
        "z": rnd(70, blocks) + 2**bits / 2,
        "b": rnd(70),
    }
    # Whole numbers up to 127 in each block lose nothing.
    x = f32(integers("i1", rows, 500)).clip(-127)
    x[:, ::block] = 127

    def result(level, given):
        body = f"""p = com.microsoft.MatMulNBits<K=500, N=70, bits={bits}, block_size={block},
                       accuracy_level={level}>(x, w, s, {zeros}) q = Add(p, b) y = Relu(q)"""
        return [run(body, {"x": given}, "y", constants, optimize=level == 4)]

    assert_matches(result(4, x), result(0, x))
    assert_matches(result(4, rnd(rows, 500)), result(0, rnd(rows, 500)), 2e-2)
    x[0, 77] = np.nan
    assert np.isnan(result(4, x)[0][0]).all()


@pytest.mark.parametrize("dtype", ["u1", "i1"])
@pytest.mark.parametrize("shape", [(2, 5, 37), (5, 1)])
def test_a_quantised_sum(dtype, shape):
    inputs = {"a": integers(dtype, 2, 5, 37), "b": integers(dtype, *shape)[::-1].copy()}
    constants = {
        "sa": 0.5,
        "sb": 0.25,
        "sy": 0.5,
        "za": np.array(3, dtype),
        "zy": np.array(101, dtype),
    }
    separate = """p = DequantizeLinear(a, sa, za) q = DequantizeLinear(b, sb, zy) s = Add(p, q)
                  {} y = QuantizeLinear(r, sy, zy)"""
    for activation in ["r = Relu(s)", "r = Identity(s)"]:
        check(separate.format(activation), inputs, "y", constants)
    fused = "y = com.microsoft.QLinearAdd(a, sa, za, b, sb, zy, sy, zy)"
    assert_matches(
        [run(fused, inputs, "y", constants)],
        [run(separate.format("r = Identity(s)"), inputs, "y", constants, optimize=False)],
    )


@pytest.mark.parametrize("dtype", ["u1", "i1"])
@pytest.mark.parametrize(
    ("kernel", "stride", "width"), [(3, 1, 16), (3, 2, 29), (5, 1, 4), (4, 3, 20)]
)
def test_a_quantised_depthwise_convolution(dtype, kernel, stride, width):
    inputs = {"x": integers(dtype, 2, 19, 6, width)}
    constants = {
        "w": integers("i1", 19, 1, kernel, kernel),
        "sw": f32(2.0 ** -(7 + np.arange(19) % 3)),
        "zw": np.int8(np.arange(19) - 9),
    }
    constants |= {
        "s": 0.5,
        "zx": np.array(7, dtype),
        "zy": np.array(33, dtype),
        "b": np.round(9 * rnd(19)),
    }
    window = f"<group=19, strides=[{stride}, {stride}], pads=[2, 1, 1, 2]>"
    body = f"""p = DequantizeLinear(x, s, zx) q = DequantizeLinear<axis=0>(w, sw, zw)
               c = Conv{window}(p, q, b) r = Relu(c) y = QuantizeLinear(r, s, zy)"""
    check(body, inputs, "y", constants)
    check(f"y = ConvInteger{window}(x, w, zx)", inputs, "y", constants)
