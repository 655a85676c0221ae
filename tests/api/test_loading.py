"""What is, and is not, a model."""

import io
import os
import pickle
import zipfile

import numpy as np
import onnx
import pytest
import tenon
from onnx import TensorProto, helper

from tests.helpers import DIGITS, cli, f32, model, ones, ramp, rnd, run, session


def zipped_checkpoint():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"weight": [1.0]}))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (zipped_checkpoint(), "PyTorch checkpoint"),
        (pickle.dumps({"weight": [1.0]}, protocol=2), "PyTorch checkpoint"),
        (b"\x02\0\0\0\0\0\0\0{}", "safetensors"),
        (b"<!DOCTYPE html><html></html>", "web page"),
        (DIGITS.read_bytes()[:20000], "cut short"),
        (b"", "it is empty"),
        (b"hello", "expected a binary ONNX protobuf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_onnx(tmp_path, content, cause):
    path = tmp_path / "model.onnx"
    path.write_bytes(content)
    for source in (path, content):
        with pytest.raises(tenon.InvalidModelError, match=f"is not an ONNX model: .*{cause}"):
            tenon.Session(source)
    (line,) = cli("run", path, status=1).stderr.splitlines()
    assert str(path) in line and cause in line


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"cannot open '.*absent\.onnx': No such file"):
        tenon.Session(tmp_path / "absent.onnx")
    with pytest.raises(tenon.InvalidArgumentError, match="is a folder, expected a file"):
        tenon.Session(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(tenon.InvalidArgumentError, match="is a pipe"):
        tenon.Session(tmp_path / "pipe")


@pytest.mark.parametrize(
    ("body", "x", "message"),
    [
        (
            "y = ImageDecoder(x)",
            np.uint8([1]),
            r"no provider supports node 'y' \(ImageDecoder\); cpu: no kernel for ImageDecoder",
        ),
        (
            "a = ImageDecoder(x) y = acme.Frob(a)",
            np.uint8([1]),
            "2 nodes have no provider: ImageDecoder, acme.Frob",
        ),
        (
            "y = com.microsoft.BiasGelu(x, x)",
            np.ones(1),
            "input 0 is float64, but the com.microsoft.BiasGelu kernel takes float32",
        ),
        ("y = acme.Frob(x)", ones(2), r"\(acme.Frob\); cpu: it does not know the domain 'acme'"),
    ],
)
def test_an_unsupported_operator(body, x, message):
    with pytest.raises(tenon.UnsupportedError, match=message):
        run(body, {"x": x}, opset=20)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"opset": 28}, "opset 28 .* is 27"), ({"ir_version": 14}, "IR version 14, .* is 13")],
)
def test_a_newer_model_names_both_versions(keywords, message):
    with pytest.raises(tenon.UnsupportedError, match=message):
        session(model("y = Sigmoid(x)", {"x": ones(1)}, **keywords))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Neg(q)", "uses 'q', which nothing defines"),
        ("y = Neg(x) y = Abs(x)", "'y' is defined twice"),
        ("a = Neg(y) y = Neg(a)", "depends on a cycle"),
        ("y = Neg(x, x)", "input size 2"),
        ("y = GatherND<batch_dims=-9>(x, i)", "batch_dims -9 is out of range"),
        ("y, m = LayerNormalization<axis=2147483648>(x, x)", "axis 2147483648 is out of range"),
        ("y = Neg<bogus=1>(x)", "Unrecognized attribute: bogus"),
        ("y = Add(x, i)", r"Add.*tensor\(int64\)"),
    ],
)
def test_an_invalid_graph(body, message):
    with pytest.raises(tenon.InvalidModelError, match=message) as caught:
        run(body, {"x": ones(1), "i": [1]})
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("size", [2, 5000])
def test_a_tensor_with_too_few_bytes(size):
    proto = model("y = Neg(w)", {}, "y", {"w": ones(size)})
    proto.graph.initializer[0].dims[0] += 1
    with pytest.raises(tenon.InvalidModelError, match=f"tensor 'w' has {4 * size} bytes"):
        session(proto)


def test_a_model_as_editing_tools_leave_it(capfd):
    proto = model("y = Neg(a) a = Relu(x)", {"x": ones(2)}, dynamic=False)
    proto.graph.name = ""
    proto.opset_import[0].domain = proto.graph.node[0].domain = "ai.onnx"
    proto.opset_import.add(domain="ai.onnx.ml", version=99)
    proto.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT, [7, 7]))
    assert session(proto).run(None, {"x": [-1, 2]})[0].tolist() == [0, -2]
    assert "ignoring the model's declared shapes" in capfd.readouterr().err


@pytest.mark.parametrize("size", [3, 3000])
@pytest.mark.parametrize("dtype", ["f4", "f8", "f2", "i1", "u2", "i4", "u4", "i8", "u8", "?"])
def test_tensors_stored_as_lists(dtype, size):
    array = np.abs(rnd(size) * 30).astype(dtype)
    tensor = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(array.dtype), [size], array)
    proto = model("", {}, "w c")
    proto.graph.initializer.append(tensor)
    proto.graph.node.append(helper.make_node("Constant", [], ["c"], value=tensor))
    for result in session(proto).run(None, {}):
        np.testing.assert_array_equal(result, array, strict=True)


def test_constants_given_as_plain_attributes():
    body = "a = Constant<value_int=3>() b = Constant<value_floats=[1.5]>()"
    a, b = run(body, {}, "a b")
    assert (a.tolist(), a.dtype, b.tolist(), b.dtype) == (3, np.int64, [1.5], np.float32)


def test_functions_run_as_their_bodies(tmp_path):
    text = """
        <ir_version: 10, opset_import: ["": 18, "local": 1]>
        g (float[n] x) => (float[n] y) { y = local.Outer<gain=0.5>(x) }
        <domain: "local", opset_import: ["": 18, "local": 1]>
        Outer<gain>(a) => (b) { c = local.Inner(a) b = LeakyRelu<alpha: float = @gain>(c) }
        <domain: "local", opset_import: ["": 18]>
                Inner<axis: int = 0>(a) => (b) { c = Softsign(a) b = Concat<axis: int = @axis>(c) }
    """
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    for _ in ("cold", "warm"):
        (y,) = tenon.Session(tmp_path / "m.onnx").run(None, {"x": f32([-3, 1])})
        assert y.tolist() == [-0.375, 0.5]


def test_a_long_chain_loads():
    count = 20_000
    proto = model("y = Identity(v0)", {f"v{count}": ramp(2)})
    proto.graph.node.extend(helper.make_node("Neg", [f"v{i + 1}"], [f"v{i}"]) for i in range(count))
    assert session(proto).run(None, {f"v{count}": ramp(2)})[0].tolist() == [0, 1]
