"""Fused attention around its chunks and blocks, against ONNX Runtime."""

import numpy as np
import pytest

from tests.helpers import assert_matches, check, model, reference, rnd, session

BODY = """t = Transpose<perm=[0, 2, 1]>(k) s = MatMul(q, t) m = Add(s, mask) p = Softmax(m)
          y = MatMul(p, v)"""


def operands(queries, keys, depth=21, width=70):
    # Later keys score higher for some queries, and lower for others.
    mask = rnd(queries, 1) * np.linspace(0, 30, keys, dtype=np.float32)
    return {
        "q": rnd(3, queries, depth),
        "k": rnd(3, keys, depth, seed=1) / 4,
        "v": rnd(3, keys, width),
        "mask": mask,
    }


@pytest.mark.parametrize("queries", [1, 4, 5, 49, 100])
@pytest.mark.parametrize("keys", [1, 17, 512, 513, 1100])
def test_sizes(queries, keys):
    inputs = operands(queries, keys)
    check(BODY, inputs)
    proto = model(BODY, inputs)
    assert_matches(
        session(proto, precision="bf16").run(None, inputs), reference(proto, inputs), 3e-2
    )


@pytest.mark.parametrize("queries", [4, 9])
def test_masked_chunks_and_rows(queries):
    inputs = operands(queries, 1100)
    mask = inputs["mask"]
    mask[0, :900] = mask[1, 10:] = mask[2] = -np.inf
    mask[3, 300] = np.nan
    proto = model(BODY, inputs)
    (y,) = session(proto).run(None, inputs)
    assert_matches([y], session(proto, optimize=False).run(None, inputs))
    assert np.isfinite(y[:, :2]).all()
    assert np.isnan(y[:, 2:4]).all()
