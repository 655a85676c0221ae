"""A changed weight is never served stale, and a live session never notices."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tenon

from tests.cache.common import IDS, assert_answers, network, truth, weights, write
from tests.helpers import PARTIAL, cli, cli_json, model, ones, rnd, save


@pytest.fixture(params=["disk", "tmpfs"])
def folder(request, tmp_path):
    if request.param == "disk":
        yield tmp_path
    else:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
            yield Path(name)


def test_equal_names_with_other_weights(tmp_path):
    np.save(tmp_path / "x.npy", ones(1, 64))
    for value in (1, 2, 1):
        proto = model("y = MatMul(x, w)", {"x": ones(1, 64)}, "y", {"w": value * ones(64, 64)})
        path = save(proto, tmp_path / "m.onnx")
        assert (tenon.Session(path).run(None, {"x": ones(1, 64)})[0] == 64 * value).all()
        (y,) = cli_json("run", path, "-i", f"x={tmp_path / 'x.npy'}")
        assert y["values"] == [64 * value] * 64


def test_equal_bytes_with_another_meaning(tmp_path):
    w = rnd(64, 64)
    changed = w.copy()
    changed[40, 40] += 1
    for attributes, weight, effective in [
        ("", w, w),
        ("", changed, changed),
        ("<transB=1>", w, w.T),
        ("", w.reshape(32, 128), w.reshape(32, 128)),
    ] * 2:
        x = rnd(1, len(effective))
        path = save(
            model(f"y = Gemm{attributes}(x, w)", {"x": x}, "y", {"w": weight}), tmp_path / "m.onnx"
        )
        np.testing.assert_allclose(
            tenon.Session(path).run(None, {"x": x})[0], x @ effective, atol=1e-4
        )


def test_equal_bytes_of_another_type(tmp_path):
    halves = np.ones((256, 256), np.float16)
    for w in [halves, halves.view(np.int16)] * 2:
        proto = model("f = Cast<to=1>(w) y = MatMul(x, f)", {"x": ones(1, 256)}, "y", {"w": w})
        (y,) = tenon.Session(save(proto, tmp_path / "m.onnx")).run(None, {"x": ones(1, 256)})
        assert (y == 256 * float(w[0, 0])).all()


def test_a_conv_with_and_without_its_bias(tmp_path):
    for operands, expected in [("x, w", 8), ("x, w, b", 9)] * 2:
        x, constants = ones(1, 8, 4, 4), {"w": ones(8, 8, 1, 1), "b": ones(8)}
        path = save(model(f"y = Conv({operands})", {"x": x}, "y", constants), tmp_path / "m.onnx")
        assert (tenon.Session(path).run(None, {"x": x})[0] == expected).all()


def locate(path, values, name):
    """The file that holds a weight, and its offset there."""
    data = path.with_name(path.name + ".data")
    file = data if data.exists() else path
    return file, file.read_bytes().index(values[name].tobytes())


@pytest.mark.parametrize("external", [False, True])
def test_a_file_changed_with_its_size_and_mtime_kept(folder, external):
    values = weights()
    path = write(folder / "m.onnx", external=external)
    for name in [*values] * 2:
        assert_answers(path, values)
        file, offset = locate(path, values, name)
        before = file.stat()
        values[name] = values[name] + 1
        with file.open("r+b") as opened:
            opened.seek(offset)
            opened.write(values[name].tobytes())
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert assert_answers(path, values)["cache_misses"] == 1 + (name != "bias")


def test_a_file_changed_again_and_again_through_one_mapping(folder):
    values = weights()
    path = write(folder / "m.onnx", external=True)
    file, offset = locate(path, values, "second")
    values["second"] = np.memmap(file, np.float32, "r+", offset, values["second"].shape)
    for _ in range(4):
        values["second"] += 1
        for _ in ("cold", "warm"):
            assert_answers(path, values)


def test_a_miss_says_that_the_model_changed(tmp_path):
    path = write(tmp_path / "m.onnx")
    assert_answers(path, weights())
    path.touch()
    stats = assert_answers(path, weights())
    assert (stats["miss_reasons"], stats["packed_bytes"]) == ({"model changed": 1}, 0)


def test_a_file_that_changes_during_a_load_poisons_nothing(tmp_path, cache_dir):
    def write_adder(value):
        proto = model("y = Add(x, w)", {"x": ones(1)}, "y", {"w": value * ones(20_000)})
        with (tmp_path / "m.onnx").open("r+b" if value == 2 else "wb") as file:
            file.write(proto.SerializeToString())

    def load(quirk):
        return tenon.Session(
            tmp_path / "m.onnx", providers=[PARTIAL], options={"partial.quirk": quirk}
        )

    write_adder(1)
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load, "slow_pack")
        while not list(cache_dir.rglob("*.blob")):  # Once the graph is stored, the digest is taken.
            assert not loading.done()
        write_adder(2)
        with pytest.raises(tenon.Error, match="changed while it was being loaded"):
            loading.result()
    write_adder(1)
    assert (load("").run(None, {"x": [0]})[0] == 1).all()


@pytest.mark.parametrize("cache", ["cold", "warm", "off"])
@pytest.mark.parametrize("external", [False, True])
def test_a_live_session_outlasts_its_files_and_the_cache(tmp_path, external, cache, optimize):
    path = write(tmp_path / "model/m.onnx", external=external)
    if cache == "warm":
        tenon.Session(path, optimize=optimize).close()
    session = tenon.Session(path, cache=cache != "off", optimize=optimize)
    files = list(path.parent.iterdir())
    other = network(weights(seed=1)).SerializeToString()
    disturbances = [
        lambda file: file.write_bytes(other),
        lambda file: os.truncate(file, 0),
        Path.unlink,
        lambda _: cli("cache", "clear"),
    ]
    # A new batch size each time, so that planning reads the constants again too.
    for batch, disturb in enumerate(disturbances, 1):
        for file in files:
            disturb(file)
        answer = session.run(None, {"ids": IDS.repeat(batch, 0)})[0]
        np.testing.assert_array_equal(answer[-1:], truth(weights(), optimize))
