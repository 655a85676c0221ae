"""tenon verify names the node in which a fault is planted."""

import json
import shlex

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.helpers import (
    DIGITS,
    PACKAGE,
    PARTIAL,
    PLANTED,
    PLUGINS,
    assert_matches,
    cli,
    cli_json,
    conform,
    model,
    ones,
    reference,
    rnd,
    save,
)


def planted(node, when="always"):
    options = [f"cpu={PACKAGE}/lib/libtenon_cpu.so", f"node={node}", f"when={when}"]
    return ["-p", PLANTED, *(f"--option=planted.{option}" for option in options)]


def verify(*arguments):
    """For a model that must differ."""
    return json.loads(cli("verify", *arguments, "--json", status=1).stdout)["fault"]


def assert_reproduces(fault, folder):
    """The minimal model is standard, holds cpu's answer, and shows the fault by itself."""
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    inputs, outputs = (
        [onnx.load_tensor(path) for path in sorted(folder.glob(f"test_data_set_0/{kind}_*.pb"))]
        for kind in ("input", "output")
    )
    feeds = {tensor.name: numpy_helper.to_array(tensor) for tensor in inputs}
    assert_matches([*map(numpy_helper.to_array, outputs)], reference(folder / "model.onnx", feeds))
    assert verify(*shlex.split(fault["replay"])[2:])["node"] == fault["node"]


@pytest.fixture(params=[False, True], ids=["inline", "external"])
def network(request, tmp_path):
    """Six residual blocks, with a weight that is computed from a constant."""
    body, constants = "r0 = Relu(x) turned = Transpose<perm=[1, 0, 2, 3]>(w3)", {}
    for i in range(1, 7):
        body += f" c{i} = Conv<pads=[1, 1, 1, 1]>(r{i - 1}, {'turned' if i == 3 else f'w{i}'})"
        body += f" s{i} = Add(c{i}, r{i - 1}) r{i} = Relu(s{i})"
        constants[f"w{i}"] = rnd(16, 16, 3, 3, seed=i) / 16
    proto = model(
        f"{body} y = GlobalMaxPool(r6)", {"x": ones(1, 16, 9, 9)}, "y", constants, dynamic=False
    )
    return save(proto, tmp_path / "the model/net.onnx", external=request.param)


def test_a_sound_provider_matches(network):
    for arguments in ([], planted("none"), ["-p", PARTIAL]):
        report = cli_json("verify", network, *arguments)
        assert report["matches"] and report["outputs"] == [{"name": "y", "difference": None}]
    assert "y: matches cpu" in cli("verify", network).stdout


@pytest.mark.parametrize("node", ["c1", "c3", "c6"])
def test_a_wrong_node_is_named(network, tmp_path, node):
    fault = verify(network, *planted(node), "--repro", tmp_path / "repro")
    assert (fault["node"], fault["op"], fault["minimal_nodes"]) == (node, "Conv", [node])
    assert_reproduces(fault, tmp_path / "repro")


def test_a_fault_that_needs_a_fusion_keeps_both_nodes(network, tmp_path):
    fault = verify(network, *planted("c4", "fused"), "--repro", tmp_path / "repro")
    assert (fault["node"], fault["minimal_nodes"]) == ("s4", ["c4", "s4"])
    assert_reproduces(fault, tmp_path / "repro")


def test_a_node_that_fails_is_named(network):
    fault = verify(network, *planted("c2", "failing"))
    assert fault["node"] == "c2" and "it fails" in fault["difference"]


def test_the_minimal_model_is_a_conformance_case(tmp_path):
    plugin, folder = PLUGINS / "broken/libtenon_wrong_tail.so", tmp_path / "case"
    path = save(model("n = Neg(x) r = Relu(n) y = Abs(r)", {"x": ones(1)}), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", ones(67))
    text = cli(
        "verify", path, "-p", plugin, "-i", f"x={tmp_path}/x.npy", "--repro", folder, status=1
    ).stdout
    assert "The first node that differs is 'r' (Relu)" in text and "element 64 is -1" in text
    report, _ = conform(
        plugin, "--cases", folder, "--filter", "vendor.*", report=tmp_path / "r.json", status=1
    )
    assert report["total"] == {"passed": 0, "failed": 1, "declined": 0, "untested": 0}
    assert "not an empty folder" in cli("verify", path, "--repro", folder, status=1).stderr


def test_inputs_are_generated_by_type(tmp_path):
    body = """
        flat = Identity(ids) rows = Gather(table, flat) m = Cast<to=1>(attention_mask)
        h = Cast<to=1>(half) b = Identity(brain) a = Add(rows, m) s = Add(a, h) y = Relu(s)
    """
    inputs = {"ids": np.int64([[0]]), "attention_mask": np.int64([[0]]), "half": np.float16([[0]])}
    proto = model(body, inputs, "y b", {"table": -np.arange(500, dtype=np.float32)})
    proto.graph.input.append(
        onnx.helper.make_tensor_value_info("brain", onnx.TensorProto.BFLOAT16, [3])
    )
    path = save(proto, tmp_path / "m.onnx")
    assert cli_json("verify", path)["generated_inputs"] == [
        "ids: int64[2, 32]",
        "attention_mask: int64[2, 32]",
        "half: float16[2, 32]",
        "brain: bfloat16[3]",
    ]
    # A faulty Relu makes verify save what it fed.
    plugin = PLUGINS / "broken/libtenon_wrong_tail.so"
    shapes = [f"--shape={name}=1x71" for name in inputs]
    verify(path, "-p", plugin, *shapes, "--repro", tmp_path / "repro")
    summed = numpy_helper.to_array(onnx.load_tensor(tmp_path / "repro/test_data_set_0/input_0.pb"))
    assert -505 < summed.min() < -400 and summed.max() > -100


def test_a_provider_that_takes_nothing_is_not_verified():
    result = cli("verify", DIGITS, "-p", PARTIAL, "--option", "partial.ops=", status=1)
    assert "takes no node" in result.stderr


@pytest.mark.full
@pytest.mark.parametrize("node", ["/conv1/Conv", "/layer3/layer3.2/conv2/Conv"])
def test_a_fault_planted_in_resnet50(tmp_path, node):
    from bench.models import MODELS

    fault = verify(MODELS["resnet50"].fetch(), *planted(node), "--repro", tmp_path / "repro")
    assert (fault["node"], fault["minimal_nodes"]) == (node, [node])
    assert_reproduces(fault, tmp_path / "repro")
