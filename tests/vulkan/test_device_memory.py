"""Tensors that stay on the device, between partitions and between runs."""

import gc
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tenon

from tests.helpers import (
    DIGITS,
    PARTIAL,
    ROOT,
    assert_matches,
    cli,
    model,
    ones,
    reference,
    rnd,
    save,
    session,
)
from tests.native import build

# vulkan declines float64.
MIXED = """a = Conv(x, w) r = Relu(a)
           d = Cast<to=11>(r) e = Mul(d, d) f = Cast<to=1>(e)
           g = Add(f, r) h = Mul(g, x) big = Gather(t, i) y = Add(h, big)"""
CONSTANTS = {"w": rnd(4, 4, 1, 1), "t": rnd(30000, 1)}


def mixed(**keywords):
    return model(MIXED, {"x": rnd(2, 4, 3, 3), "i": [7]}, "y r", CONSTANTS, **keywords)


@pytest.fixture
def three_ways():
    """A 4-D convolution, which vulkan and onednn decline, leaves cpu a share."""
    body = MIXED.replace(
        "d = Cast<to=11>(r)",
        "n = Reshape(r, s) c = Conv(n, u) o = Shape(r) p = Reshape(c, o) d = Cast<to=11>(p)",
    )
    constants = CONSTANTS | {"s": [-1, 4, 1, 1, 1, 1], "u": rnd(4, 4, 1, 1, 1, 1)}
    return model(body, {"x": rnd(2, 4, 3, 3), "i": [7]}, "y r", constants)


def feeds_for(batch):
    return {"x": rnd(batch, 4, 3, 3), "i": np.array([batch])}


def test_a_model_split_three_ways(three_ways, optimize):
    keywords = {"options": {"vulkan.max_buffer": 100000}, "optimize": optimize}
    runner = session(three_ways, providers=["vulkan", "onednn", "cpu"], **keywords)
    assert {node["provider"] for node in runner.explain()} == {"vulkan", "onednn", "cpu"}
    batches = [1 + index % 5 for index in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda batch: runner.run(None, feeds_for(batch)), batches))
    for batch, result in zip(batches, results, strict=True):
        assert_matches(result, runner.run(None, feeds_for(batch)), tolerance=0)
    for batch in (1, 5):
        assert_matches(results[batch - 1], reference(three_ways, feeds_for(batch)))


def test_explain_lists_each_copy_and_its_size(tmp_path):
    path = save(mixed(dynamic=False), tmp_path / "m.onnx")
    nodes = tenon.Session(path, providers=["vulkan", "cpu"]).explain()
    copies = [(c["value"], c["from"], c["to"], c["bytes"]) for n in nodes for c in n["copies"]]
    # `r` stays on the device for the second partition, and `x` goes there once for both.
    assert sorted(copies) == [
        ("f", "host", "vulkan", 288),
        ("i", "host", "vulkan", 8),
        ("r", "vulkan", "host", 288),
        ("x", "host", "vulkan", 288),
        ("y", "vulkan", "host", 288),
    ]
    text = cli("explain", path, "-p", "vulkan,cpu", "--html", tmp_path / "page.html").stdout
    assert "r vulkan host float32[2, 4, 3, 3] 288 B" in " ".join(text.split())
    assert "<td class=node>r<td>vulkan<td>host" in (tmp_path / "page.html").read_text()
    assert "256 B x batch" in cli("explain", DIGITS, "-p", "vulkan").stdout
    assert "COPY" not in cli("explain", path).stdout


def test_a_trace_has_the_devices_time_for_each_node(tmp_path):
    cli("bench", DIGITS, "-p", "vulkan", "--seconds", 0.01, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {"Conv", "Gemm", "MaxPool", "Softmax"} <= {e["cat"] for e in events if e["dur"] > 0}


DECODER = """keys = Concat<axis=0>(past, x) t = Transpose(keys)
             s = MatMul(x, t) p = Softmax(s) y = MatMul(p, keys)"""


@pytest.mark.parametrize(("providers", "device"), [(["vulkan"], "vulkan"), (["cpu"], "host")])
def test_a_cache_of_keys_stays_where_it_is_made(providers, device):
    proto = model(DECODER, {"past": ones(0, 8), "x": ones(1, 8)}, "y keys")
    runner = session(proto, providers=providers)
    past, tokens = runner.upload("past", ones(0, 8)), rnd(6, 8)
    for step in range(6):
        x = tokens[step : step + 1]
        y, past = runner.run(None, {"past": past, "x": x}, keep=["keys"])
        assert_matches([y], reference(proto, {"past": tokens[:step], "x": x})[:1])
    assert isinstance(past, tenon.DeviceTensor)
    assert (past.device, past.shape, past.dtype) == (device, (6, 8), np.float32)
    assert repr(past) == f"<tenon.DeviceTensor float32[6, 8] on {device}>"
    runner.close()
    gc.collect()
    past.numpy().fill(0)
    np.testing.assert_array_equal(np.asarray(past), tokens)


@pytest.mark.parametrize("providers", [["vulkan"], ["cpu"], [PARTIAL, "vulkan"]])
def test_any_session_takes_a_device_tensor(providers):
    x = rnd(3, 5)
    (kept,) = session(model("y = Neg(x)", {"x": x}), providers=["vulkan"]).run(
        None, {"x": x}, keep=["y"]
    )
    runner = session(model("r = Relu(x) y = Mul(r, x)", {"x": x}, "y x"), providers=providers)
    expected = [np.maximum(-x, 0) * -x, -x]
    assert_matches(runner.run(None, {"x": kept}), expected)
    results = runner.run(["y", "x", "y"], {"x": runner.upload("x", kept)}, keep=["y", "x"])
    assert_matches([each.numpy() for each in results], [*expected, expected[0]])


def test_a_shape_may_come_from_the_device():
    runner = session(model("y = Reshape(x, s)", {"x": ones(6), "s": [2, 3]}), providers=["vulkan"])
    for shape in [(2, 3), (6, 1)]:
        assert runner.run(None, {"x": ones(6), "s": runner.upload("s", shape)})[0].shape == shape


def test_misuse_is_named():
    proto = model("y = Neg(x) z = Abs(x)", {"x": ones(2)}, "y z", dynamic=False)
    runner = session(proto, providers=["vulkan"])
    other = session(model("y = Neg(x)", {"x": ones(3)}), providers=["vulkan"]).upload("x", ones(3))
    for action, message in [
        (lambda: runner.run(None, {"x": other}), r"has shape \[3\], expected float32\[2\]"),
        (lambda: runner.run(None, {"x": ones(2)}, keep=["w"]), "has no output 'w'"),
        (lambda: runner.run(["y"], {"x": ones(2)}, keep=["z"]), "'z' is to be kept, but is not"),
        (lambda: runner.upload("w", ones(2)), "has no input 'w'"),
        (lambda: runner.upload("x", np.ones(2)), "has type float64"),
        (lambda: session(proto, initializers={"x": other}), "'x' is on a device"),
    ]:
        with pytest.raises(tenon.InvalidArgumentError, match=message):
            action()


def test_from_c_and_cpp(tmp_path):
    body = "next = Add(state, x) total = ReduceSum(next)"
    path = save(model(body, {"x": ones(3), "state": ones(3)}, "next total"), tmp_path / "m.onnx")
    program = build(ROOT / "tests/vulkan/device_tensors.cc", tmp_path)
    assert subprocess.check_output([program, path], text=True).splitlines() == [
        "host 12",
        "host 18",
        "host 24",
        "the tensor is on a device",
        "vulkan 12",
        "the output is on the device of vulkan; download it first",
    ]
