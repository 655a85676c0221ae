"""Random graphs around each rewrite and fusion give the same results optimised and plain."""

import numpy as np
import pytest
import tenon
from onnx import helper, numpy_helper, printer

from tests.helpers import assert_matches, feeds, model, rnd, session
from tests.operators.patterns import PATTERNS, X

UNIT = {"s": 0.125, "t": 0.25, "z": np.int8(0), "w": np.int8(rnd(24, 24) * 9)}
REWRITES = {
    "folding": (
        "a = Add(c, d) t = Transpose(a) p = MatMul(x, t) y = Sub(p, e)",
        X,
        {"c": rnd(24, 24), "d": rnd(24), "e": 1.0},
    ),
    "merging": (
        "a = Mul(x, c) b = Mul(x, d) e = Sub(x, c) f = Sub(c, x) s = Sum(a, b, e) y = Mul(s, f)",
        X,
        {"c": rnd(24), "d": rnd(24)},
    ),
    "passing on": (
        "a = Identity(x) b = Dropout(a) c = Cast<to=1>(b) u = Neg(c) y = Add(c, x)",
        X,
        {},
    ),
    "shapes": (
        "s = Shape(x) f = Flatten(x) r = Reshape(f, s) c = ConstantOfShape(s) y = Sub(c, r)",
        X,
        {},
    ),
    "quantised unit": (
        """q = QuantizeLinear(x, s, z) a = DequantizeLinear(q, s, z) b = DequantizeLinear(w, s, z)
           p = MatMul(a, b) r = Relu(p) u = QuantizeLinear(r, t, z) d = DequantizeLinear(u, t, z)
           y = Add(d, a)""",
        X,
        UNIT,
    ),
}
SEEDS = PATTERNS | REWRITES
SIBLINGS = [("Add", "Sub", "Mul"), ("Erf", "Sigmoid", "Relu"), ("Softmax", "LogSoftmax")]


def pick(random, choices):
    return choices[random.integers(len(choices))]


def expose(random, graph, inputs):
    name = pick(random, graph.node).output[0]
    if name not in [output.name for output in graph.output]:
        graph.output.append(helper.make_empty_tensor_value_info(name))


def read_twice(random, graph, inputs):
    name = f"reader{len(graph.node)}"
    graph.node.append(helper.make_node("Neg", [pick(random, graph.node).output[0]], [name]))
    graph.output.append(helper.make_empty_tensor_value_info(name))


def swap_operands(random, graph, inputs):
    node = pick(random, graph.node)
    if node.op_type in ("Add", "Sub", "Mul"):
        node.input.reverse()


def use_a_sibling(random, graph, inputs):
    node = pick(random, graph.node)
    for family in SIBLINGS:
        if node.op_type in family:
            node.op_type = pick(random, family)


def interpose(random, graph, inputs):
    index = int(random.integers(len(graph.node)))
    name = f"between{len(graph.node)}"
    extra = helper.make_node(
        pick(random, ["Identity", "Abs"]), [graph.node[index].input[0]], [name]
    )
    graph.node[index].input[0] = name
    graph.node.insert(index, extra)


def rewire(random, graph, inputs):
    index = int(random.integers(len(graph.node)))
    if index > 0 and graph.node[index].op_type in ("Add", "Sub", "Mul"):
        graph.node[index].input[random.integers(2)] = pick(random, graph.node[:index]).output[0]


def alter_a_constant(random, graph, inputs):
    floats = [each for each in graph.initializer if each.data_type == each.FLOAT]
    if floats:
        constant = pick(random, floats)
        array = numpy_helper.to_array(constant)
        altered = pick(random, [array * np.float32(2), array[None], array[..., None]])
        constant.CopyFrom(numpy_helper.from_array(altered, constant.name))


def feed_a_constant(random, graph, inputs):
    if graph.initializer:
        constant = graph.initializer.pop(int(random.integers(len(graph.initializer))))
        graph.input.append(
            helper.make_tensor_value_info(constant.name, constant.data_type, constant.dims)
        )
        inputs[constant.name] = numpy_helper.to_array(constant)


CHANGES = [
    expose,
    read_twice,
    swap_operands,
    use_a_sibling,
    interpose,
    rewire,
    alter_a_constant,
    feed_a_constant,
]


@pytest.mark.parametrize("name", SEEDS)
def test_optimising_changes_no_result(name, provider):
    body, example, constants = SEEDS[name]
    trials = 60 if provider == "cpu" else 10
    compared = 0
    for seed in range(trials):
        random = np.random.default_rng([seed, len(body)])
        proto = model(body, example, "y", constants, dynamic=bool(random.integers(2)))
        inputs = feeds(example)
        for _ in range(random.integers(1, 6)):
            pick(random, CHANGES)(random, proto.graph, inputs)
        try:
            expected = session(proto, optimize=False, cache=False).run(None, inputs)
        except (tenon.InvalidArgumentError, tenon.InvalidModelError):
            continue  # The changes left shapes or types that do not fit.
        actual = session(proto, cache=False).run(None, inputs)
        try:
            assert_matches(actual, expected, 1e-4)
        except AssertionError as error:
            pytest.fail(f"seed {seed}: {printer.to_text(proto.graph)}\n{error}")
        compared += 1
    assert compared >= trials / 4
