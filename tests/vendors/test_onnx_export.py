"""The ONNX-export extension, as a vendor's compiler sees it."""

import os

import numpy as np
import onnx
import pytest
import tenon
from onnx import numpy_helper

from bench.models import MODELS
from tests.helpers import PLUGINS, assert_matches, cli, model, reference, rnd, save

EXPORTING = PLUGINS / "libtenon_exporting.so"
INPUTS = {"x": rnd(2, 3, 64)}
BODY = """[turn] t = Transpose(w) [product] p = MatMul(x, t) k = Constant<value = float[1] {2}>()
          [scale] m = Mul(p, k) [bias] a = Add(m, b) [last] s = Softmax<axis = 1>(a)
          [mean] r = ReduceMean<axes = [1]>(s) [flat] y = Reshape(r, shape)"""
CONSTANTS = {"w": rnd(5000, 64) / 8, "b": rnd(5000), "shape": np.array([-1, 100])}


def export(source, folder, **keywords):
    options = {"exporting.folder": folder} | keywords.pop("options", {})
    return tenon.Session(source, providers=[EXPORTING, "cpu"], options=options, **keywords)


def entries(tensor):
    return {entry.key: entry.value for entry in tensor.external_data}


@pytest.fixture
def proto():
    proto = model(BODY, INPUTS, "y", CONSTANTS)
    proto.producer_name, proto.doc_string, proto.model_version = "maker", "About it", 7
    proto.metadata_props.add(key="labels", value="cat,dog")
    return proto


@pytest.mark.parametrize("origin", ["inline", "external", "bytes", "memory", "warm"])
def test_every_weight_is_a_handle_whatever_its_size_and_origin(tmp_path, proto, origin):
    path = save(proto, tmp_path / "in/model.onnx", external=origin == "external")
    keywords = {"initializers": {"b": CONSTANTS["b"]}} if origin == "memory" else {}
    for _ in range(2 if origin == "warm" else 1):
        export(path.read_bytes() if origin == "bytes" else path, tmp_path, **keywords)
    exported = onnx.load(tmp_path / "by_handle.onnx", load_external_data=False)
    assert (tmp_path / "by_handle.onnx").stat().st_size < 2000
    assert [entries(tensor)["location"] for tensor in exported.graph.initializer] == [
        f"tenon-weight:{index}" for index in range(4)
    ]
    assert_matches(
        reference(onnx.load(tmp_path / "by_handle.onnx"), INPUTS), reference(proto, INPUTS)
    )


@pytest.mark.parametrize("name", ["whole.onnx", "written.onnx"])
def test_a_standard_model_keeps_names_opsets_and_metadata(tmp_path, proto, name):
    path = save(proto, tmp_path / "model.onnx")
    for _ in ["cold", "warm"]:
        (tmp_path / name).unlink(missing_ok=True)
        export(path, tmp_path)
        onnx.checker.check_model(tmp_path / name, full_check=True)
        exported = onnx.load(tmp_path / name)
        for field in [
            "producer_name",
            "doc_string",
            "model_version",
            "metadata_props",
            "opset_import",
        ]:
            assert getattr(exported, field) == getattr(proto, field)
        assert [node.name for node in exported.graph.node] == [
            "product",
            "scale",
            "bias",
            "last",
            "mean",
            "flat",
        ]
        assert (exported.graph.input[0].name, exported.graph.output[0].name) == ("x", "y")
        assert_matches(reference(tmp_path / name, INPUTS), reference(proto, INPUTS))


def test_a_written_model_has_shape_operands_inline_and_weights_beside_it(tmp_path):
    sizes = np.ones(200, np.int64)
    outputs = [f"y{index}" for index in range(200)]
    body = f"a = Add(x, b) {','.join(outputs)} = Split<axis = 0>(a, sizes)"
    proto = model(body, {"x": rnd(200, 8)}, " ".join(outputs), {"b": rnd(200, 8), "sizes": sizes})
    export(proto.SerializeToString(), tmp_path)
    written = onnx.load(tmp_path / "written.onnx", load_external_data=False)
    tensors = {tensor.name: tensor for tensor in written.graph.initializer}
    np.testing.assert_array_equal(numpy_helper.to_array(tensors["sizes"]), sizes)
    assert entries(tensors["b"])["location"] == "written.onnx.data"


def test_a_folder_that_cannot_be_written_is_an_error(tmp_path, proto):
    with pytest.raises(tenon.Error, match=r"cannot write '.*absent/written\.onnx': No such file"):
        export(proto.SerializeToString(), tmp_path / "absent")


def test_a_provider_of_static_shapes_sees_no_shape_arithmetic(tmp_path):
    body = """s = Shape(x) n = Slice(s, zero, one) t = Concat<axis = 0>(n, rest)
              r = Reshape(x, t) y = Relu(r)"""
    proto = model(body, INPUTS, "y", {"zero": [0], "one": [1], "rest": [-1]})
    session = export(proto.SerializeToString(), tmp_path, options={"exporting.static": "yes"})
    assert not (tmp_path / "whole.onnx").exists()
    assert_matches(session.run(None, INPUTS), reference(proto, INPUTS))
    graph = onnx.load(tmp_path / "whole.onnx").graph
    assert [node.op_type for node in graph.node] == ["Reshape", "Relu"]
    assert [
        [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in [*graph.input, *graph.value_info, *graph.output]
    ] == [[2, 3, 64], [2, 192], [2, 192]]


def allocated_by_export(path, folder):
    environment = os.environ | {"LD_PRELOAD": str(PLUGINS / "libcounting.so")}
    cli(
        "cache",
        "warm",
        path,
        "-p",
        f"{EXPORTING},cpu",
        "--option",
        f"exporting.folder={folder}",
        env=environment,
    )
    return int((folder / "allocated").read_text())


def test_exporting_by_handle_copies_no_weight(tmp_path, proto):
    assert (
        0
        < allocated_by_export(save(proto, tmp_path / "model.onnx"), tmp_path)
        < CONSTANTS["w"].nbytes / 10
    )


@pytest.mark.full
def test_exporting_bert_allocates_under_five_megabytes(tmp_path):
    allocated = allocated_by_export(MODELS["bert-base"].fetch(), tmp_path)
    print(f"{allocated} bytes")
    assert len(onnx.load(tmp_path / "by_handle.onnx", load_external_data=False).graph.node) > 400
    assert 0 < allocated < 5e6
