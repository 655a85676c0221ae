"""The variants of the shaders that a GPU would choose, and lavapipe by itself would not."""

import numpy as np
import pytest

from bench import checks
from tests.helpers import assert_matches, f32, model, reference, rnd, run, session

ONLY = {"providers": ["vulkan"], "fallback": False}


def check_everywhere(body, inputs, constants):
    """With few large tiles and with many split ones, in both precisions."""
    proto = model(body, inputs, "y", constants, dynamic=False)
    expected = reference(proto, inputs)
    for occupancy in (1, 256):
        keywords = ONLY | {"options": {"vulkan.occupancy": occupancy}}
        assert_matches(session(proto, **keywords).run(None, inputs), expected)
        assert_matches(
            session(proto, precision="f16", **keywords).run(None, inputs), expected, 2e-3
        )


@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [(1, 700, 260), (3, 301, 131), (250, 36, 128), (63, 520, 64), (255, 17, 31), (33, 515, 67)],
)
def test_products(rows, depth, columns):
    inputs = {"x": rnd(rows, depth), "r": rnd(rows, columns)}
    body = "p = MatMul(x, w) q = Add(p, b) s = Add(q, r) y = LeakyRelu<alpha=0.5>(s)"
    check_everywhere(body, inputs, {"w": rnd(depth, columns), "b": rnd(columns)})


@pytest.mark.parametrize(
    ("node", "image", "weights"),
    [
        ("Conv<pads=[1, 1, 1, 1]>", (2, 64, 7, 9), (60, 64, 3, 3)),
        ("Conv<strides=[2, 1], dilations=[1, 2], group=2>", (1, 62, 21, 20), (66, 31, 3, 3)),
        ("ConvTranspose<strides=[2, 2], group=2>", (1, 80, 5, 6), (80, 12, 3, 3)),
    ],
)
def test_convolutions(node, image, weights):
    check_everywhere(f"y = {node}(x, w)", {"x": rnd(*image)}, {"w": rnd(*weights)})


def test_stacks_of_matrices():
    check_everywhere("y = MatMul(x, w)", {"x": rnd(2, 1, 9, 300)}, {"w": rnd(3, 300, 10)})


def test_float16_factors_have_float32_sums():
    x = np.full((16, 4096), 300, np.float32)
    x[:, 0] = 300.1  # Which float16 rounds to 300.
    y = run(
        "y = MatMul(x, w)",
        {"x": x},
        "y",
        {"w": np.eye(4096, 16, dtype="f") + 1},
        precision="f16",
        **ONLY,
    )
    assert (y == 300 * 4097).all()
    exact = run("y = MatMul(x, w)", {"x": x}, "y", {"w": np.eye(4096, 16, dtype="f")}, **ONLY)
    assert (exact[:, 0] == x[:, 0]).all()


def test_a_variance_beyond_float16_survives_its_mode():
    x = f32([[300, -300] * 4])
    body = "y = LayerNormalization(x, g)"
    y = run(body, {"x": x}, "y", {"g": f32([1] * 8)}, precision="f16", **ONLY)
    assert_matches([y], [x / 300])


@pytest.mark.parametrize(
    ("queries", "keys", "depth", "width"), [(70, 45, 64, 64), (5, 100, 130, 77)]
)
def test_attention_over_several_blocks(queries, keys, depth, width):
    inputs = {"q": rnd(2, queries, depth), "k": rnd(2, depth, keys), "v": rnd(2, keys, width)}
    inputs["m"] = np.where(np.arange(keys) < 40, -np.inf, 0).astype(np.float32)
    body = "s = MatMul(q, k) a = Add(s, m) p = Softmax(a) y = MatMul(p, v)"
    expected = reference(model(body, inputs), inputs)
    checks.require_match("attention", [run(body, inputs, **ONLY)], expected)


@pytest.mark.parametrize("seed", range(12))
def test_chains_longer_and_wider_than_one_dispatch(seed):
    random = np.random.default_rng(seed)
    shapes = [(4, 6), (4, 6), (6,), (4, 1), (), (4, 6), (1, 6), (4, 6)]
    inputs = {f"x{i}": rnd(*shape, seed=i) for i, shape in enumerate(shapes)}
    values, nodes = list(inputs), []
    for step in range(24):
        op = random.choice(["Add", "Sub", "Mul", "Max", "Tanh", "Neg"])
        operands = [values[-1], random.choice(values)][: 1 if op in ("Tanh", "Neg") else 2]
        nodes.append(f"v{step} = {op}({', '.join(random.permutation(operands))})")
        values.append(f"v{step}")
    outputs = f"v23 v{random.integers(23)}"
    expected = reference(model(" ".join(nodes), inputs, outputs), inputs)
    assert_matches(run(" ".join(nodes), inputs, outputs, **ONLY), expected)


def test_integers_wrap_within_a_chain():
    body = "s = Add(a, a) n = Less(s, a) y = Cast<to=7>(n) z = Cast<to=7>(s)"
    y, z = run(body, {"a": np.int32([2**30, 1])}, "y z", **ONLY)
    assert (y.tolist(), z.tolist()) == ([1, 0], [-(2**31), 2])
