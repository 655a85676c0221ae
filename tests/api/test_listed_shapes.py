"""shapes= compiles a list of input shapes ahead, and forbids the others."""

import numpy as np
import pytest
import tenon

from tests.helpers import DIGITS, assert_matches, cli, model, reference, rnd, session

PROTO = model("s = Shape(a) e = Expand(b, s) y = Add(a, e)", {"a": rnd(1, 1), "b": rnd(1)})


def test_only_listed_shapes_run(provider, optimize):
    listed = [{"a": (2, 3), "b": (3,)}, {"a": np.array([0, 5]), "b": [1]}]
    fixed = session(PROTO, shapes=listed, optimize=optimize)
    for shapes in listed:
        feeds = {name: rnd(*shape) for name, shape in shapes.items()}
        assert_matches(fixed.run(None, feeds), reference(PROTO, feeds))
    message = r"are a \[2, 3\], b \[1\], but .* only: a \[2, 3\], b \[3\]; a \[0, 5\], b \[1\]"
    with pytest.raises(tenon.InvalidArgumentError, match=message):
        fixed.run(None, {"a": rnd(2, 3), "b": rnd(1)})


def test_an_input_of_fixed_shape_or_with_a_default_may_be_left_out():
    proto = model(
        "t = Add(a, b) y = Add(t, c)",
        {"a": rnd(1), "b": rnd(3), "c": rnd(3)},
        "y",
        {"c": rnd(3)},
        dynamic=False,
    )
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n"
    fixed = session(proto, shapes={"a": [3]})
    for feeds in [{"a": rnd(3), "b": rnd(3)}, dict.fromkeys("abc", rnd(3, seed=1))]:
        assert_matches(fixed.run(None, feeds), reference(proto, feeds))


@pytest.mark.parametrize(
    ("shapes", "error", "message"),
    [
        ({"a": (2, 3)}, tenon.InvalidArgumentError, "leaves out 'b'"),
        ({"a": (2, 3), "b": (3,), "c": ()}, tenon.InvalidArgumentError, "'c', which is no input"),
        ({"a": (2,), "b": (3,)}, tenon.InvalidArgumentError, r"gives 'a' as \[2\]"),
        ({"a": (-1, 3), "b": (3,)}, tenon.InvalidArgumentError, "gives 'a' as"),
        ({"a": (2, 3), "b": (2,)}, tenon.InvalidArgumentError, "Expand"),
        ([{}], tenon.InvalidArgumentError, "names no input"),
        ([(2, 3)], TypeError, "expected a list such as"),
        ({"a": (2.5, 3)}, TypeError, "expected a list such as"),
    ],
)
def test_a_bad_list_is_refused_at_once(shapes, error, message):
    with pytest.raises(error, match=message):
        session(PROTO, shapes=shapes)


def test_the_command_line():
    flags = ["--shapes", "images=2x1x8x8", "--shapes", "images=3x1x8x8"]
    assert "[2, 10]" in cli("run", DIGITS, *flags).stdout
    assert "[3, 10]" in cli("run", DIGITS, *flags, "--shape", "images=3x1x8x8").stdout
    assert (
        "shapes are only"
        in cli("run", DIGITS, *flags, "--shape", "images=1x1x8x8", status=1).stderr
    )
