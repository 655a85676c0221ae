"""One node each, on a small and a large input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx.parser
from onnx import helper, numpy_helper

from bench.models import Feeds

# Rows and columns. An image has them as its pixels and channels.
SIZES = {"small": (16, 32), "large": (4096, 256)}

_ON_X = """Abs Acos Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid
HardSwish Hardmax IsInf IsNaN LeakyRelu LogSoftmax LpNormalization Mish Neg NonZero Reciprocal Relu
Round Selu Shrink Sigmoid Sign Sin Sinh Softmax Softplus Softsign Tan Tanh ThresholdedRelu Transpose
Trilu ArgMax<axis=1> ArgMin<axis=0> Cast<to=10> Cast<to=7> DynamicQuantizeLinear"""
_ON_PAIRS = "Add Div Equal Greater Max Mean Min Mod<fmod=1> Mul PRelu Sub Sum Concat<axis=1>"
_REDUCING = "L1 L2 LogSumExp Max Mean Min Prod Sum SumSquare"
_ON_IMAGES = """AveragePool<kernel_shape=[3,3]> DepthToSpace<blocksize=2> GlobalAveragePool
GlobalLpPool GlobalMaxPool LpPool<kernel_shape=[2,2]> LRN<size=5> MaxPool<kernel_shape=[3,3]>
SpaceToDepth<blocksize=2>"""
NODES = [
    *(f"{op}(x)" for op in _ON_X.split()),
    *(f"{op}(x, other)" for op in _ON_PAIRS.split()),
    *(f"Reduce{op}(x, last)" for op in _REDUCING.split()),
    *(f"{op}(image)" for op in _ON_IMAGES.split()),
    *(f"{op}(positive)" for op in ["Log", "Sqrt"]),
    *(f"{op}(ids, ids)" for op in ["BitwiseAnd", "Mul"]),
    *(
        f"{op}<hidden_size=64>(steps, w{gates}, r{gates})"
        for op, gates in [("RNN", 1), ("GRU", 3), ("LSTM", 4)]
    ),
    "BatchNormalization(image, row, row, row, row)",
    "Compress<axis=0>(x, flags)",
    "Conv(image, kernel)",
    "ConvInteger(bytes_image, bytes_kernel)",
    "ConvTranspose<strides=[2,2]>(image, kernel)",
    "CumSum(x, one)",
    "DequantizeLinear(bytes, scale)",
    "DFT(signal)",
    'Einsum<equation="ij,kj->ik">(x, matrix)',
    "Gather(x, rows)",
    "GatherElements<axis=1>(x, ids)",
    "GridSample(image, grid)",
    "InstanceNormalization(image, row, row)",
    "LayerNormalization(x, row, row)",
    "MatMul(x, matrix)",
    "MatMulInteger(bytes, bytes_matrix)",
    "OneHot(rows, depth, pair)",
    "Pad(image, pads)",
    'Pad<mode="reflect">(image, pads)',
    "Pow(positive, other)",
    "QuantizeLinear(x, scale)",
    'Resize<mode="linear">(image, "", scales)',
    "RoiAlign<output_height=4, output_width=4>(image, boxes, zeros)",
    "ScatterElements<axis=1>(x, ids, other)",
    "Tile(x, repeats)",
    "TopK(x, five)",
    "Unique(ids)",
    "Where(mask, x, other)",
]


@dataclass(frozen=True)
class Case:
    name: str
    model: bytes
    feeds: Feeds


def _operands(rows: int, columns: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs, and the constants."""
    random = np.random.default_rng(0)
    side = int(rows**0.5)

    def floats(*shape: int) -> Any:
        return random.uniform(-1, 1, shape).astype(np.float32)

    def small(dtype: str, *shape: int) -> Any:
        return random.integers(0, 60, shape).astype(dtype)

    inputs = {name: floats(rows, columns) for name in ["x", "other"]} | {
        "positive": 1.5 + floats(rows, columns),
        "image": floats(1, columns, side, side),
        "grid": floats(1, side, side, 2),
        "signal": floats(rows // 4, columns, 1),
        "steps": floats(rows // 8, 1, columns),
        "boxes": np.sort(abs(floats(side, 4)) * side),
        "ids": random.permuted(np.tile(np.arange(columns), (rows, 1)), axis=1),
        "rows": random.integers(0, rows, rows),
        "flags": floats(rows) > 0,
        "mask": floats(rows, columns) > 0,
        "bytes": small("u1", rows, columns),
        "bytes_image": small("u1", 1, columns, side, side),
    }
    constants = {"last": [1], "one": 1, "five": [5], "depth": columns, "repeats": [2, 2]} | {
        "pads": [0, 0, 1, 2] * 2,
        "zeros": [0] * side,
        "pair": floats(2),
        "scale": np.float32(2**-7),
        "scales": np.array([1, 1, 2, 2], np.float32),
        "row": 1.5 + floats(columns),
        "matrix": floats(columns, columns),
        "kernel": floats(columns, columns, 3, 3),
        "bytes_matrix": small("i1", columns, columns),
        "bytes_kernel": small("u1", columns, columns, 3, 3),
    }
    for gates in (1, 3, 4):
        constants |= {
            f"w{gates}": floats(1, 64 * gates, columns) / 8,
            f"r{gates}": floats(1, 64 * gates, 64) / 8,
        }
    return inputs, constants


def cases(size: str, is_wanted: Callable[[str], bool]) -> Iterator[Case]:
    inputs, constants = _operands(*SIZES[size])
    for text in filter(is_wanted, NODES):
        outputs = {"TopK": "y, i", "Dyna": "y, s, z"}.get(text[:4], "y")
        (node,) = onnx.parser.parse_graph(f"g () => () {{ {outputs} = {text} }}").node
        feeds = {name: inputs[name] for name in node.input if name in inputs}
        graph = helper.make_graph(
            [node],
            "operator",
            [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
                )
                for name, array in feeds.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in node.output],
            [
                numpy_helper.from_array(np.asarray(constants[name]), name)
                for name in set(node.input) & set(constants)
            ],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        yield Case(text, model.SerializeToString(), feeds)
