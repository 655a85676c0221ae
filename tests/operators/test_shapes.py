"""Shapes that change, that are empty, and that depend on data."""

import numpy as np
import pytest
import tenon

from tests.helpers import (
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

pytestmark = pytest.mark.usefixtures("provider")


def test_empty_tensors(optimize):
    constants = {"w": ones(4, 3), "b": ones(3)}
    linear = model("p = MatMul(x, w) y = Add(p, b)", {"x": ones(1, 2, 4)}, "y", constants)
    runner = session(linear, optimize=optimize)
    for n in (2, 0, 2):
        assert_matches(runner.run(None, {"x": ones(1, n, 4)}), [5 * ones(1, n, 3)])
    product = session(
        model("y = MatMul(a, b)", {"a": ones(2, 4), "b": ones(4, 3)}), optimize=optimize
    )
    for k in (4, 0):
        assert_matches(product.run(None, {"a": ones(2, k), "b": ones(k, 3)}), [k * ones(2, 3)])
    assert run("y = Gemm(x, w)", {"x": ones(0, 4)}, "y", constants, optimize=optimize).shape == (
        0,
        3,
    )
    assert run("y = Concat<axis=0>(a, b)", {"a": ones(0), "b": [1.0, 2.0]}).tolist() == [1, 2]
    assert run("y = Add(a, a)", {"a": 1.5}, optimize=optimize).shape == ()
    empty_conv = run(
        "y = Conv(x, w, b)", {"x": ones(1, 0, 2)}, "y", {"w": ones(3, 0, 1), "b": ones(3)}
    )
    assert_matches([empty_conv], [ones(1, 3, 2)])


def test_more_shapes_than_there_are_plans():
    constants = {"w": rnd(32, 48), "b": rnd(32)}
    proto = model("g = Gemm<transB=1>(x, w, b) y = Relu(g)", {"x": rnd(1, 48)}, "y", constants)
    runner = session(proto)
    for n in [8, 8, 1, 8, 3, *range(1, 150), 8]:
        expected = np.maximum(rnd(n, 48) @ constants["w"].T + constants["b"], 0)
        assert_matches(runner.run(None, {"x": rnd(n, 48)}), [expected])


def test_shape_arithmetic():
    body = """s = Shape(x) n = Gather(s, zero) m = Mul(n, two) u = Unsqueeze(m, zeros)
              t = Slice(s, ones, twos) h = Div(t, two) e = Equal(h, twos) k = Where(e, h, open)
              c = Concat<axis=0>(u, k) y = Reshape(x, c) z = Range(zero, m, two)"""
    constants = {"zero": 0, "two": 2, "zeros": [0], "ones": [1], "twos": [2], "open": [-1]}
    for shape in [(3, 4), (5, 6)]:
        check(body, {"x": ramp(*shape)}, "y z c", constants)


@pytest.mark.parametrize(
    "body",
    [
        "y = Reshape(x, n)",
        "m = ReduceMax(n) z = Slice(x, zeros, m) s = Shape(z) o = ConstantOfShape(s) y = Add(o, z)",
        "f = Cast<to=1>(n) g = Sqrt(f) h = Mul(f, g) i = Div(h, g) j = Ceil(f) k = Cast<to=7>(j)"
        " r = Reshape(x, k) y = Mul(r, r)",
    ],
)
def test_a_shape_that_depends_on_data_is_never_stale(body):
    proto = model(body, {"x": ramp(12), "n": [3, 4]}, "y", {"zeros": [0]})
    runner = session(proto)
    for n in ([3, 4], [2, 6], [3, 4], [12, 1]):
        inputs = {"x": ramp(12), "n": np.array(n)}
        assert_matches(runner.run(None, inputs), reference(proto, inputs))


@pytest.mark.parametrize(
    ("body", "inputs", "message"),
    [
        (
            "y = MatMul(a, b)",
            {"a": ones(2, 3), "b": ones(4, 5)},
            r"\(MatMul\).*\[2, 3\] by \[4, 5\]",
        ),
        ("y = Add(a, b)", {"a": ones(2), "b": ones(3)}, r"\[2\] and \[3\] do not broadcast"),
        ("y = Reshape(a, b)", {"a": ones(6), "b": [4, -1]}, r"cannot reshape \[6\] to \[4, -1\]"),
        (
            "y = Gather(a, b)",
            {"a": ones(9000, 4), "b": [9000] * 9000},
            "index 9000 is out of range",
        ),
        ("y = GatherND(a, b)", {"a": ones(3), "b": [[-4]]}, "index -4 is out of range"),
        ("y = Div(a, b)", {"a": [1], "b": [0]}, "division by zero"),
        ("y = Conv(a, b)", {"a": ones(1, 2, 4), "b": ones(1, 3, 1)}, "has 2 channels"),
        ("y = Conv(a, b)", {"a": ones(1, 1, 2), "b": ones(1, 1, 3)}, "smaller than the kernel"),
        ("y = Expand(a, b)", {"a": ones(1), "b": [2**40, 2**40]}, r"over 2\^48 elements"),
        ("y = Expand(a, b)", {"a": ones(1), "b": [2**47]}, "cannot allocate|the shaders count"),
        ("y = Range(a, a, b)", {"a": 1, "b": 0}, "delta is 0"),
    ],
)
def test_a_run_that_breaks_a_rule_names_it(body, inputs, message):
    with pytest.raises(tenon.Error, match=message):
        run(body, inputs)


def test_a_failed_run_leaves_the_session_usable():
    runner = session(model("y = Gather(t, i)", {"i": [0]}, "y", {"t": f32([5, 6])}))
    with pytest.raises(tenon.InvalidArgumentError):
        runner.run(None, {"i": [2]})
    assert runner.run(None, {"i": [1]})[0].tolist() == [6]
