"""Weights in files beside the model."""

import numpy as np
import pytest
import tenon
from onnx import TensorProto

from tests.helpers import f32, model, ones, save, session


def external(name, array, location, offset=0):
    tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
    tensor.data_type = TensorProto.UINT8 if array.dtype == np.uint8 else TensorProto.FLOAT
    for key, value in {"location": location, "offset": offset, "length": array.nbytes}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def adder(location):
    proto = model("y = Add(x, w)", {"x": ones(4)})
    proto.graph.initializer.append(external("w", ones(4), location))
    return proto


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def answer(*arguments, **keywords):
    return tenon.Session(*arguments, **keywords).run(None, {"x": 0 * ones(4)})[0].tolist()


W = f32([1, 2, 3, 4]).tobytes()


def test_the_hugging_face_cache(tmp_path):
    write(tmp_path / "blobs/aaa", adder("model.onnx.data").SerializeToString())
    write(tmp_path / "blobs/bbb", W)
    snapshot = tmp_path / "snapshots/r"
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to("../../blobs/aaa")
    (snapshot / "model.onnx.data").symlink_to("../../blobs/bbb")
    assert answer(snapshot / "model.onnx") == answer(snapshot / "model.onnx") == [1, 2, 3, 4]

    write(tmp_path / "blobs/ccc", ones(4).tobytes())
    (snapshot / "model.onnx.data").unlink()
    (snapshot / "model.onnx.data").symlink_to("../../blobs/ccc")
    assert answer(snapshot / "model.onnx") == [1, 1, 1, 1]


@pytest.mark.parametrize("location", ["w.bin", "./w.bin", "sub folder/wé.bin"])
def test_relative_locations(tmp_path, monkeypatch, location):
    write(tmp_path / "m" / location, W)
    write(tmp_path / "m/model.onnx", adder(location).SerializeToString())
    monkeypatch.chdir(tmp_path / "m")
    assert answer("model.onnx") == [1, 2, 3, 4]
    assert answer(adder(location).SerializeToString(), base_dir=".") == [1, 2, 3, 4]


@pytest.mark.parametrize("location", ["../other.bin", "a/../../other.bin", "{}/other.bin", "link"])
def test_data_outside_the_models_folder_is_refused(tmp_path, location):
    write(tmp_path / "other.bin", W)
    path = write(tmp_path / "m/model.onnx", adder(location.format(tmp_path)).SerializeToString())
    (tmp_path / "m/link").symlink_to("../other.bin")
    with pytest.raises(tenon.InvalidModelError, match=r"'w'.*outside the model's folder"):
        tenon.Session(path)


def test_missing_data(tmp_path):
    with pytest.raises(tenon.InvalidArgumentError, match="needs base_dir"):
        session(adder("w.bin"))
    path = write(tmp_path / "model.onnx", adder("w.bin").SerializeToString())
    write(tmp_path / "w.bin", W)
    answer(path)
    (tmp_path / "w.bin").unlink()
    with pytest.raises(tenon.NotFoundError, match=r"tensor 'w'.*w\.bin': No such file"):
        tenon.Session(path)


@pytest.mark.parametrize("offset", [3, 4100, 2**31 + 4096, 2**32 + 4096])
def test_unaligned_and_large_offsets(tmp_path, offset, optimize):
    u, w = np.uint8([1, 2, 3]), ones(64, 64)
    proto = model("y = MatMul(x, w) z = Identity(u) n = Neg(w)", {"x": ones(1, 64)}, "y z n")
    proto.graph.initializer.extend([external("u", u, "data"), external("w", w, "data", offset)])
    path = write(tmp_path / "model.onnx", proto.SerializeToString())
    with (tmp_path / "data").open("wb") as data:
        data.write(u.tobytes())
        data.seek(offset)
        data.write(w.tobytes())
        data.flush()
        y, z, n = tenon.Session(path, optimize=optimize).run(None, {"x": ones(1, 64)})
        assert ((y == 64).all(), z.tolist(), (n == -1).all()) == (True, [1, 2, 3], True)
        data.truncate(offset + w.nbytes - 4)
    with pytest.raises(tenon.InvalidModelError, match="tensor 'w' needs 16384 bytes at offset"):
        tenon.Session(path)


def test_supplied_initializers_replace_external_data(tmp_path):
    path = save(adder("absent.bin"), tmp_path / "model.onnx")
    w = f32([5, 6, 7, 8])
    runner = tenon.Session(path, initializers={"w": w})
    w[:] = 0  # The session must not have kept the application's memory.
    assert runner.run(None, {"x": 0 * ones(4)})[0].tolist() == [5, 6, 7, 8]
    with pytest.raises(tenon.InvalidArgumentError, match=r"is float32\[3\], expected float32\[4\]"):
        tenon.Session(path, initializers={"w": ones(3)})
    with pytest.raises(tenon.InvalidArgumentError, match="no initializer 'v'"):
        tenon.Session(path, initializers={"w": w, "v": w})


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@pytest.mark.full
@pytest.mark.parametrize("is_inline", [False, True])
def test_a_model_over_2_gb(tmp_path, is_inline):
    rows, width = 600_000, 1024
    size = rows * width * 4
    proto = model("y = Gather(table, i)", {"i": [0]})
    table = TensorProto(name="table", dims=[rows, width], data_type=TensorProto.FLOAT)
    head = b""
    if is_inline:  # protobuf cannot write this, but a second `graph` field merges with the first.
        head = table.SerializeToString()
        for tag in (b"\x4a", b"\x2a", b"\x3a"):  # raw_data, initializer, graph
            inner = b"" if tag == b"\x4a" else head
            head = (
                head + tag + varint(size) if not inner else tag + varint(len(inner) + size) + inner
            )
        head = proto.SerializeToString() + head
    else:
        table.data_location = TensorProto.EXTERNAL
        table.external_data.add(key="location", value="data")
        proto.graph.initializer.append(table)
        write(tmp_path / "model.onnx", proto.SerializeToString())
    with (tmp_path / ("model.onnx" if is_inline else "data")).open("wb") as file:
        file.write(head)
        file.seek(len(head) + size - 4 * width)
        file.write(ones(width).tobytes())
    for packed in (size, 0):
        runner = tenon.Session(tmp_path / "model.onnx")
        assert runner.run(None, {"i": [0, rows - 1]})[0].sum(axis=1).tolist() == [0, width]
        assert runner.stats()["packed_bytes"] == packed
