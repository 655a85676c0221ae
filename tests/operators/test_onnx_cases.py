"""ONNX's cases on tensors, in the ways that its own runner does not run them."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.helpers import ISAS, session
from tests.operators.onnx_cases import DATA, LEFT_OUT, MISTAKEN, read


def has_only_tensors(graph):
    return all(value.type.HasField("tensor_type") for value in [*graph.input, *graph.output])


CASES = [
    path.parent
    for path in sorted(DATA.glob("*/*/model.onnx"))
    if not LEFT_OUT.search(path.parent.name)
    and path.parent.name not in MISTAKEN
    and has_only_tensors(onnx.load(path).graph)
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_case(case):
    proto = onnx.load(case / "model.onnx")
    inputs, expected = (read(case / "test_data_set_0", kind) for kind in ("input", "output"))
    names = [value.name for value in session(proto).get_inputs()]
    given = dict(zip(names, inputs, strict=True))

    def check(fed, **keywords):
        feeds = {name: numpy_helper.to_array(given[name]) for name in fed}
        results = session(proto, **keywords).run(None, feeds)
        for got, want in zip(results, map(numpy_helper.to_array, expected), strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            if "float" not in want.dtype.name:
                assert got.tolist() == want.tolist()
            else:
                rtol = 2**-6 if want.dtype.name == "bfloat16" else 1e-3  # As in ONNX's runner.
                np.testing.assert_allclose(got.astype("f8"), want.astype("f8"), rtol, atol=1e-7)

    for isa in ISAS[1:]:
        check(names, options={"cpu.isa": isa})
    # Then with all but the first input constant, so that packing runs, and with all, for folding.
    for fed in (names[:1], []):
        for value in [v for v in proto.graph.input if v.name in names and v.name not in fed]:
            proto.graph.initializer.append(given[value.name])
            proto.graph.initializer[-1].name = value.name
            proto.graph.input.remove(value)
        check(fed)
    check([], optimize=False)
