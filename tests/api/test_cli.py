"""The `tenon` command."""

import json

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.helpers import (
    DIGITS,
    assert_matches,
    cli,
    cli_json,
    model,
    ones,
    ramp,
    reference,
    rnd,
    save,
)


def write_npy(path, array, version=None):
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, version)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("plain.npy", write_npy),
        ("fortran.npy", lambda path, x: write_npy(path, np.asfortranarray(x))),
        ("swapped.npy", lambda path, x: write_npy(path, x.astype(">f4"))),
        ("version 2=ünï", lambda path, x: write_npy(path, x, (2, 0))),
        ("proto.pb", lambda path, x: onnx.save_tensor(numpy_helper.from_array(x), path)),
    ],
)
def test_run_reads_inputs_and_saves_outputs(tmp_path, name, write):
    images = rnd(3, 1, 8, 8)
    write(tmp_path / name, images)
    result = cli("run", "-i", f"images={tmp_path / name}", DIGITS, "-o", tmp_path / "new/out")
    assert result.stdout.startswith("probabilities: float32[3, 10]\n")
    assert_matches(
        [np.load(tmp_path / "new/out/probabilities.npy")], reference(DIGITS, {"images": images})
    )


def test_run_prints_json(tmp_path):
    path = save(
        model("y = Div(x, z) n = IsNaN(y)", {"x": ones(3)}, "y n", {"z": [10.0, 0.0, 0.0]}),
        tmp_path / "m.onnx",
    )
    np.save(tmp_path / "x.npy", np.float32([1, 1, 0]))
    y, n = cli_json("run", path, "-i", f"x={tmp_path / 'x.npy'}")
    assert (y["name"], y["type"], y["shape"], y["values"][:2]) == (
        "y",
        "float32",
        [3],
        [0.1, "inf"],
    )
    assert n["values"] == [False, False, True]


def test_generated_inputs_share_named_dimensions(tmp_path):
    text = """
        <ir_version: 8, opset_import: ["": 17]>
        g (int64[b, s] ids, int64[b, s] mask, float[k] other) => (y, m, o)
        <float[2] table = {1, 2}> { y = Gather(table, ids) m = Identity(mask) o = Neg(other) }
    """
    path = save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    y, mask, other = cli_json("run", path, "--shape", "ids=2x50")
    assert (set(y["values"]), mask["values"], other["shape"]) == ({1, 2}, [1] * 100, [1])
    assert "generated input mask: int64[2, 50]" in cli("run", path, "--shape", "ids=2x50").stderr


def test_names_stay_text(tmp_path):
    proto = model("a = Neg(x) b = Abs(x)", {"x": ones(1)}, "a b")
    for node, output, name in zip(
        proto.graph.node, proto.graph.output, ["../\x1b[2J", "..:\x1b[2J"], strict=True
    ):
        node.output[0] = output.name = name
    path = save(proto, tmp_path / "m.onnx")
    for result in (cli("run", path, "-o", tmp_path / "out"), cli("explain", path)):
        assert "\x1b" not in result.stdout and "\\x1b[2J" in result.stdout
    assert [file.parent.name for file in tmp_path.rglob("*.npy")] == ["out", "out"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-i", "images=absent.npy"], "cannot read 'absent.npy': No such file"),
        (["-i", "good.npy"], "expected -i NAME=FILE"),
        (["-i", "image=good.npy"], "no input 'image'; it takes: 'images'"),
        (["-i", "images=doubles.npy"], "has type float64, expected float32[batch, 1, 8, 8]"),
        (["-i", "images=short.npy"], "has 252 bytes of data, but its shape takes 256"),
        (["-i", "images=text.npy"], "expected plain numbers"),
        (["-i", "images=many.npz"], "expected a NumPy .npy file"),
        (["-i", "images=junk.pb"], "not an ONNX TensorProto"),
        (["--shape", "images=1x8x8"], "has shape [1, 8, 8], expected float32[batch, 1, 8, 8]"),
        (["--shape", "images=1,1,8,8"], "expected one such as 1x3x224x224"),
        (["--shape", "images=99999999999x99999999999"], "too large"),
        (["--shape", "image=1x1x8x8"], "no input 'image'"),
        (["-p", "npu"], "there is no provider 'npu'"),
        (["--option", "cpu.isa"], "expected --option PROVIDER.NAME=VALUE"),
    ],
)
def test_a_wrong_flag_gets_one_clear_message(tmp_path, flags, message):
    images = ramp(1, 1, 8, 8)
    for name, array in {"good": images, "doubles": images.astype("f8"), "text": ["a"]}.items():
        np.save(tmp_path / name, array)
    np.savez(tmp_path / "many", images)
    (tmp_path / "short.npy").write_bytes((tmp_path / "good.npy").read_bytes()[:-4])
    (tmp_path / "junk.pb").write_text("junk")
    stderr = cli("run", DIGITS, *flags, status=1, cwd=tmp_path).stderr
    (error,) = [line for line in stderr.splitlines() if not line.startswith("generated")]
    assert error.startswith("tenon: error: ") and message in error


def test_bench():
    cold = cli_json("bench", DIGITS, "--seconds", 0.05, "--threads", 1)
    latency = cold["latency_ms"]
    assert 0 < latency["min"] <= latency["p50"] <= latency["p90"] <= latency["p99"]
    assert cold["cache"]["threads"] == 1 and cold["cache"]["miss_reasons"] == {"absent": 4}
    assert "4 hits, 0 misses; 0 B packed" in cli("bench", DIGITS, "--seconds", 0).stdout


def test_bench_traces_the_start_and_each_node(tmp_path):
    cli("bench", DIGITS, "--seconds", 0, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {"load", "compile", "plan", "Conv", "Softmax"} <= {event["cat"] for event in events}
    *nodes, partition = events[-4:]
    assert (partition["name"], partition["cat"], partition["ph"]) == ("cpu", "partition", "X")
    assert all(0 <= node["ts"] - partition["ts"] <= partition["dur"] for node in nodes)
