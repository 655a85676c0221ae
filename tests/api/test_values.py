"""Strings, containers and control flow, as an application meets them."""

import ml_dtypes
import numpy as np
import onnx
import pytest
import tenon
from onnx import numpy_helper

from tests import helpers
from tests.helpers import (
    PARTIAL,
    assert_matches,
    cli,
    cli_json,
    f32,
    model,
    ones,
    reference,
    rnd,
    run,
    save,
    session,
)


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {graph}')


STRINGS = parse(
    'g (string[?] x) => (string[?] y) <string[2] s = {"", "é"}> { y = Concat<axis=0>(x, s) }'
)
LOOP = """n, all = Loop(count, "", x)<body = g (int64 i, bool c, float[?, 64] h) =>
              (bool c, float[?, 64] r, float[?, 64] p) {
                  t = Transpose(w) p = MatMul(h, t) r = Relu(p) }>"""


@pytest.mark.parametrize(
    "x", [["a\0b", "☃"], np.array(["a\0b", "☃"]), np.array([b"a\0b", "☃".encode()], object)]
)
def test_strings(x):
    with session(STRINGS) as runner:
        (y,) = runner.run(None, {"x": x})
    assert (y.dtype, y.tolist()) == (object, ["a\0b", "☃", "", "é"])


def test_strings_cross_partitions_and_warm_starts(tmp_path, provider):
    body = "g = Gather(words, i) j = StringConcat(g, g) y = Identity(j)"
    path = save(
        model(
            body, {"i": [1]}, "y words", {"words": np.array(["a" * 40000, "b"], object)}, opset=20
        ),
        tmp_path / "m.onnx",
    )
    for _ in ("cold", "warm"):
        y, words = tenon.Session(path, providers=helpers.PROVIDERS).run(None, {"i": [1, 0]})
        assert (y.tolist(), words.tolist()) == (["bb", "a" * 80000], ["a" * 40000, "b"])


def test_the_command_line_prints_strings_and_sequences(tmp_path):
    onnx.save_tensor(numpy_helper.from_array(np.array(["\x1b[2J"], object)), tmp_path / "x.pb")
    arguments = ["run", save(STRINGS, tmp_path / "m.onnx"), "-i", f"x={tmp_path}/x.pb"]
    assert cli_json(*arguments)[0]["values"] == ["\x1b[2J", "", "é"]
    assert "\x1b" not in cli(*arguments).stdout
    path = save(model("y = SequenceConstruct(k, k)", {}, "y", {"k": [1, 2]}), tmp_path / "s.onnx")
    assert (cli_json("run", path)[0]["type"], cli_json("run", path)[0]["values"]) == (
        "sequence",
        [[1, 2]] * 2,
    )


@pytest.mark.parametrize("name", ["bfloat16", "float8_e5m2", "int4", "uint2"])
def test_ml_dtypes_go_in_and_out(name):
    x = np.array([[1, 0, 3], [2, 2, 1], [0, 1, 3]]).astype(getattr(ml_dtypes, name))
    np.testing.assert_array_equal(run("y = Transpose(x)", {"x": x.T}, opset=25), x, strict=True)


def test_sequences_and_optionals():
    runner = session(
        parse("""g (optional(seq(float[?])) s, float[?] x) => (bool has, seq(float[?]) y) {
        has = OptionalHasElement(s)
        y = If(has)<then_branch = t () => (seq(float[?]) a) {
                        e = OptionalGetElement(s) a = SequenceInsert(e, x) },
                    else_branch = f () => (seq(float[?]) b) { b = SequenceConstruct(x, x) }> }""")
    )
    assert runner.get_inputs()[0].type == "optional(seq(tensor(float)))"
    for given, expected in [
        ({}, [[7], [7]]),
        ({"s": None}, [[7], [7]]),
        ({"s": []}, [[7]]),
        ({"s": [[1, 2], f32([3])]}, [[1, 2], [3], [7]]),
    ]:
        _, y = runner.run(None, given | {"x": [7]})
        assert [item.tolist() for item in y] == expected
        assert not np.shares_memory(y[0], y[-1]) or len(y) == 1
    for wrong in [[np.int32([1])], ones(1), {1: 2}]:
        with pytest.raises(tenon.InvalidArgumentError, match="'s' is"):
            runner.run(None, {"s": wrong, "x": [7]})


def test_a_loops_body_is_partitioned_and_packs_outer_weights(tmp_path, optimize):
    inputs = {"x": rnd(3, 64), "count": 4}
    path = save(model(LOOP, inputs, "n all", {"w": rnd(64, 64) / 6}), tmp_path / "m.onnx")
    for is_cold in (True, False):
        runner = tenon.Session(path, providers=[PARTIAL, "cpu"], optimize=optimize)
        placed = {node["op"]: node["provider"] for node in runner.explain()}
        assert placed == {"Loop": "core", "MatMul": "cpu", "Relu": "partial"} | (
            {} if optimize else {"Transpose": "cpu"}
        )
        assert_matches(runner.run(None, helpers.feeds(inputs)), reference(path, inputs))
        assert not optimize or (runner.stats()["packed_bytes"] >= 4 * 64 * 64) == is_cold
    last, every = runner.run(None, {"x": inputs["x"], "count": 0})
    assert (
        every.shape == (0, 0, 64)
        and np.array_equal(last, inputs["x"])
        and not np.shares_memory(last, inputs["x"])
    )


def test_a_fallback_inside_a_body_is_visible(capfd):
    proto = model(LOOP, {"x": rnd(3, 64), "count": 4}, "n all", {"w": rnd(64, 64)})
    session(proto, providers=[PARTIAL])
    assert "fall back to cpu" in capfd.readouterr().err
    with pytest.raises(tenon.UnsupportedError, match="MatMul"):
        session(proto, providers=[PARTIAL], fallback=False)


def test_a_value_that_passes_through_a_branch_is_a_result_of_its_own(optimize):
    body = """a = Neg(x) y = If(c)<then_branch = t () => (float[?] a) {},
                                   else_branch = e () => (float[?] x) {}>"""
    for condition in (True, False):
        x = ones(2)
        a, y = run(body, {"x": x, "c": condition}, "a y", optimize=optimize)
        assert y.tolist() == [-1 if condition else 1] * 2
        assert not np.shares_memory(a, y) and not np.shares_memory(x, y)


def test_scan_follows_its_axes_and_directions(provider):
    body = """s, y = Scan<num_scan_inputs=2, scan_input_axes=[1, -1], scan_input_directions=[0, 1],
                          scan_output_axes=[1], scan_output_directions=[1],
                          body = g (float[?] h, float[?] p, float[?] q) => (float[?] n, float[?] o)
                          { m = Mul(h, p) n = Add(m, q) o = Mul(n, k) }>(first, a, b)"""
    helpers.check(
        body, {"first": rnd(3), "a": rnd(3, 5), "b": rnd(3, 5, seed=1), "k": rnd(1)}, "s y"
    )
