"""The cpu provider's paired, sparse and bfloat16 products, against float64."""

import numpy as np
import pytest
import tenon

from bench import checks
from tests.helpers import CAN_STAGE, assert_matches, f32, model, reference, rnd, session

pytestmark = pytest.mark.skipif(not CAN_STAGE, reason="it takes AVX-512 with bfloat16")

PAIRED = {"options": {"cpu.pairing": "on"}, "threads": 3}
PLAIN = {"options": {"cpu.pairing": "off"}}


def product(a, b, **keywords):
    (y,) = session(model("y = MatMul(a, b)", {"a": a}, "y", {"b": b}), **keywords).run(
        None, {"a": a}
    )
    return y


def assert_accurate(a, b):
    """Each element, against the size that its own terms give it."""
    a, b = f32(a), f32(b)
    a64, b64 = a.astype(float), b.astype(float)
    error = np.abs(product(a, b, **PAIRED) - a64 @ b64)
    assert (error <= 3e-6 * (np.abs(a64) @ np.abs(b64))).all()


def thinned(x, seed=0):
    """Each row keeps another share of its elements, from none to all."""
    random = np.random.default_rng(seed)
    return x * (random.random(x.shape) < random.uniform(-0.1, 1.3, (*x.shape[:-1], 1)))


@pytest.mark.parametrize("seed", range(48))
def test_sizes_around_the_tiles(seed):
    random = np.random.default_rng(seed)
    m = random.choice([1, 2, 3, 7, 8, 9, 17, 49, 145, 290])
    k = random.choice([192, 193, 194, 257, 959, 960, 961, 1727, 1729, 2000])
    n = random.choice([64, 65, 80, 97, 128, 129, 200, 385, 800])
    inputs = {"a": thinned(rnd(m, k), seed) if seed % 3 else rnd(m, k), "r": rnd(m, n)}
    body = f"p = MatMul(a, b) q = Add(p, c) s = Add(q, r) y = {'Relu' if seed % 2 else 'Abs'}(s)"
    proto = model(body, inputs, "y", {"b": rnd(k, n, seed=1), "c": rnd(n)})
    expected = reference(proto, inputs)
    assert_matches(session(proto, **PAIRED).run(None, inputs), expected)
    rough = session(proto, precision="bf16", threads=3).run(None, inputs)
    assert_matches(rough, expected, 2e-2)
    assert checks.difference(rough, expected) > 1e-4


@pytest.mark.parametrize(
    ("attributes", "weights"),
    [
        ("strides=[2, 2], pads=[1, 0, 2, 1]", (100, 21, 3, 3)),
        ("dilations=[2, 3], group=2", (140, 50, 2, 3)),
        ("pads=[1, 1, 1, 1]", (256, 256, 3, 3)),
    ],
)
def test_convolutions(attributes, weights):
    inputs = {"x": rnd(2, weights[1] * (2 if "group" in attributes else 1), 9, 11)}
    proto = model(f"r = Relu(x) y = Conv<{attributes}>(r, w)", inputs, "y", {"w": rnd(*weights)})
    expected = reference(proto, inputs)
    assert_matches(session(proto, **PAIRED).run(None, inputs), expected)
    assert_matches(session(proto, precision="bf16").run(None, inputs), expected, 2e-2)


A, B = rnd(20, 300), rnd(300, 128, seed=1)
SPREAD = 10 ** np.random.default_rng(0).uniform(-4, 4, 300)


def test_the_method_is_not_the_plain_one():
    assert not np.array_equal(product(A, B, **PAIRED), product(A, B, **PLAIN))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        pytest.param(np.abs(A), np.abs(B), id="all positive"),
        pytest.param(A * SPREAD, B / SPREAD[:, None], id="features in different units"),
        pytest.param(A * SPREAD, B, id="large features"),
        pytest.param(A * SPREAD[:20, None] ** 5, B, id="rows of any size"),
        pytest.param(A, B * SPREAD[:128] ** 4, id="columns of any size"),
        pytest.param(A * SPREAD, B * (SPREAD < 1)[:, None], id="large features that are unused"),
        pytest.param(A, B * (SPREAD[:128] < 1), id="columns of zeros"),
        pytest.param(A * SPREAD, np.triu(B), id="triangular"),
        pytest.param(A * SPREAD, np.eye(300, 128), id="a selection"),
    ],
)
def test_accuracy_does_not_depend_on_scale(a, b):
    assert_accurate(a, b)


@pytest.mark.parametrize("special", [np.inf, -np.inf, np.nan])
def test_what_is_not_finite_stays_where_the_plain_method_has_it(special):
    a, b = thinned(A), B.copy()
    a[[3, 11], 7] = b[5, 9] = special
    for operands in [(a, B), (a, b)]:
        assert_matches([product(*operands, **PAIRED)], [product(*operands, **PLAIN)])


def test_a_row_depends_on_no_other_row_and_on_no_thread():
    a = thinned(rnd(150, 300))
    whole = product(a, B, **PAIRED)
    np.testing.assert_array_equal(
        product(a[::-1].copy(), B, **PAIRED | {"threads": 1})[::-1], whole
    )
    np.testing.assert_array_equal(product(a[5:6], B, **PAIRED), whole[5:6])


def test_an_unknown_pairing_is_refused():
    with pytest.raises(tenon.InvalidArgumentError, match="auto, on or off"):
        product(A, B, options={"cpu.pairing": "yes"})
