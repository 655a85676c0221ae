"""ONNX's own test cases, for every operator and type that cpu is to support."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from tests.helpers import ISAS, session

DATA = Path(onnx.__file__).parent / "backend/test/data"

FLOAT = {TensorProto.FLOAT}
NUMBERS = FLOAT | {TensorProto.DOUBLE}
NUMBERS |= {getattr(TensorProto, f"{u}INT{n}") for u in ("", "U") for n in (8, 16, 32, 64)}
BOOL = {TensorProto.BOOL}
MOVABLE = NUMBERS | BOOL | {TensorProto.FLOAT16}
# Written out apart from the kernels, so that one that stops claiming a case fails here.
SUPPORTED = {
    op: types
    for ops, types in {
        "AveragePool BatchNormalization Ceil Conv Erf Exp Floor Gelu Gemm GlobalAveragePool": FLOAT,
        "GlobalMaxPool HardSigmoid HardSwish LayerNormalization LeakyRelu Log MatMul": FLOAT,
        "MaxPool Reciprocal Sigmoid Softmax Sqrt Tanh": FLOAT,
        "ConvTranspose InstanceNormalization Resize": FLOAT,
        "Abs Add Clip Div Greater GreaterOrEqual Less LessOrEqual Max Min Mul Neg Pow": NUMBERS,
        "Range ReduceMax ReduceMean ReduceMin ReduceSum Relu Sub Sum": NUMBERS,
        "And Not Or Xor": BOOL,
        "Equal Where": NUMBERS | BOOL,
        "IsNaN": FLOAT,
        "Cast Concat Constant ConstantOfShape Expand Flatten Gather GatherElements": MOVABLE,
        "GatherND Identity Reshape Shape Size Slice Split Squeeze Transpose Unsqueeze": MOVABLE,
        # These have no kernel, and run as their function bodies.
        "CastLike GroupNormalization LogSoftmax ReduceL1 ReduceSumSquare RMSNormalization": FLOAT,
        "MeanVarianceNormalization Softsign Swish": FLOAT,
    }.items()
    for op in ops.split()
}
OLDEST_OPSETS = dict.fromkeys(["Add", "BatchNormalization", "Div", "Gemm", "Mul", "Pow", "Sub"], 7)
OLDEST_OPSETS["LogSoftmax"] = 13  # Its first version with a body.


def is_in_scope(proto):
    graph = onnx.shape_inference.infer_shapes(proto).graph
    types = {
        v.name: v.type.tensor_type.elem_type
        for v in [*graph.input, *graph.value_info, *graph.output]
    }
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    if any(types[value.name] not in MOVABLE for value in [*graph.input, *graph.output]):
        return False
    return all(
        node.op_type in SUPPORTED
        and not node.domain
        and all(types.get(name) in SUPPORTED[node.op_type] for name in node.input[:1])
        and not (node.op_type in ("MaxPool", "BatchNormalization") and len(node.output) > 1)
        and proto.opset_import[0].version >= OLDEST_OPSETS.get(node.op_type, 1)
        for node in graph.node
    )


CASES = [
    path.parent
    for path in sorted(DATA.glob("*/*/model.onnx"))
    if {node.op_type for node in onnx.load(path).graph.node} <= SUPPORTED.keys()
    and is_in_scope(onnx.load(path))
]


def read(folder, kind):
    paths = sorted(folder.glob(f"{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def test_every_supported_operator_has_cases():
    tested = {node.op_type for case in CASES for node in onnx.load(case / "model.onnx").graph.node}
    assert tested == SUPPORTED.keys()


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_case(case):
    proto = onnx.load(case / "model.onnx")
    inputs, expected = (read(case / "test_data_set_0", kind) for kind in ("input", "output"))
    names = [value.name for value in session(proto).get_inputs()]
    given = dict(zip(names, inputs, strict=True))

    def check(feeds, **keywords):
        for got, want in zip(session(proto, **keywords).run(None, feeds), expected, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-7, strict=True)

    for isa in ISAS:
        check(given, options={"cpu.isa": isa})

    # Then with all but the first input constant, so that packing runs, and with all, for folding.
    for fed in (names[:1], []):
        for value in [v for v in proto.graph.input if v.name in names and v.name not in fed]:
            proto.graph.initializer.append(numpy_helper.from_array(given[value.name], value.name))
            proto.graph.input.remove(value)
        check({name: given[name] for name in fed})
    check({}, optimize=False)
