"""Each fused pattern, then with each inner value exposed and with each constant altered."""

import re

import numpy as np
import pytest

from tests.helpers import check, f32, ones, rnd, run
from tests.operators.patterns import PATTERNS

pytestmark = pytest.mark.usefixtures("provider")


@pytest.mark.parametrize("name", PATTERNS)
def test_pattern(name):
    body, inputs, constants = PATTERNS[name]
    check(body, inputs, "y", constants)
    for inner in re.findall(r"(\w+) = ", body)[:-1]:
        check(body, inputs, f"y {inner}", constants)
    for key, value in constants.items():
        if np.ndim(value) == 0:
            check(body, inputs, "y", constants | {key: value + 2})
        check(body, inputs | {key: value}, "y", {k: v for k, v in constants.items() if k != key})


@pytest.mark.parametrize(
    ("q", "k", "v", "mask"),
    [
        ((100, 5), (5, 300), (300, 70), (300,)),
        ((2, 3, 7, 4), (1, 4, 9), (2, 1, 9, 5), (7, 1)),
        ((7, 4), (4, 9), (3, 9, 5), ()),
        ((7, 4), (4, 9), (9, 5), (2, 7, 9)),
        ((1, 1), (1, 1), (1, 1), (1,)),
        ((3, 4), (4, 9), (9,), (9,)),
    ],
)
def test_attention_broadcasts(q, k, v, mask):
    inputs = {"q": rnd(*q), "k": rnd(*k, seed=1), "v": rnd(*v, seed=2), "mask": rnd(*mask, seed=3)}
    body = "s = MatMul(q, k) m = Add(s, mask) p = Softmax(m) y = MatMul(p, v)"
    check(body, inputs)
    check(body, {"q": inputs.pop("q")}, "y", inputs)


def test_a_row_that_is_masked_entirely(optimize):
    inputs = {"q": ones(2, 3), "k": ones(3, 4), "v": ones(4, 1), "mask": f32([[0], [-np.inf]])}
    scores = "s = MatMul(q, k) m = Add(s, mask) p = Softmax(m)"
    plain = run(f"{scores} y = MatMul(p, v)", inputs, optimize=optimize)
    np.testing.assert_array_equal(plain, [[1], [np.nan]])
    body = f"{scores} n = IsNaN(p) w = Where(n, zero, p) y = MatMul(w, v)"
    np.testing.assert_array_equal(
        run(body, inputs, "y", {"zero": 0.0}, optimize=optimize), [[1], [0]]
    )


def test_a_rounded_root_makes_a_gelu_only_in_float16():
    body, _, constants = PATTERNS["gelu"]
    x = rnd(4096).astype(np.float16)
    halves = {name: np.float16(value) for name, value in constants.items()}
    np.testing.assert_array_equal(
        run(body, {"x": x}, "y", halves), run("y = Gelu(x)", {"x": x}, opset=20)
    )
    check(body, {"x": f32(x)}, "y", {name: float(value) for name, value in halves.items()})
