"""Static shapes and compiling ahead, on the sample's simulated accelerator."""

import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tenon
from onnxruntime.quantization import QuantType

from bench.models import MODELS
from tests.helpers import ROOT, cli, f32, model, reference, rnd, save
from tests.native import build
from tests.vendors.quantized import (
    RUN_ONLY,
    SIMULATED,
    assert_as_close_as_onnxruntime,
    images,
    quantize,
    small_resnet,
)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return small_resnet(tmp_path_factory.mktemp("models"), per_channel=True)


def start(path, plugin=SIMULATED, effort=0, **keywords):
    options = {"simulated.effort": effort} | keywords.pop("options", {})
    return tenon.Session(
        path, providers=[plugin], options=options, **({"fallback": False} | keywords)
    )


def programs(folder):
    return sorted(folder.rglob("sim?-*"))


def seal(path, folder, *shapes, target="sim1"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIMULATED_DEVICE", "none")
        flags = [f"--shapes={each}" for each in shapes]
        cli(
            "cache",
            "warm",
            path,
            "-p",
            SIMULATED,
            "--option",
            f"simulated.target={target}",
            "--seal",
            folder,
            *flags,
        )
    return folder


@pytest.mark.parametrize("per_channel", [True, False])
def test_a_quantised_network_is_one_partition_at_any_batch(tmp_path, per_channel, optimize):
    paths = small_resnet(tmp_path, per_channel=per_channel)
    session = start(paths[1], optimize=optimize)
    assert {(node["provider"], node["partition"]) for node in session.explain()} == {
        ("simulated", 0)
    }
    for batch in [4, 9, 4]:
        assert_as_close_as_onnxruntime(session.run(None, images(batch))[0], *paths, images(batch))


def test_other_types_are_declined_with_a_reason(tmp_path):
    paths = small_resnet(tmp_path, activation_type=QuantType.QUInt8)
    session = start(paths[1], fallback=True)
    conv = next(node for node in session.explain() if node["op"] == "Conv")
    assert (conv["provider"], conv["declined"]) == (
        "cpu",
        {"simulated": "its activations are not int8 with one scale"},
    )
    assert_as_close_as_onnxruntime(session.run(None, images(4))[0], *paths, images(4))


def test_only_the_latest_shapes_are_kept(models, cache_dir):
    session = start(models[1])

    def compiles(batch):
        for program in programs(cache_dir):
            program.unlink()
        session.run(None, images(batch))
        return len(programs(cache_dir))

    assert [compiles(batch) for batch in [1, 2, 3, 4, 1, 5, 1, 2]] == [1, 1, 1, 1, 0, 1, 0, 1]


def test_runs_go_on_while_another_batch_compiles(models, cache_dir):
    start(models[1]).run(None, images(1))
    session = start(models[1], effort=300)
    (expected,) = session.run(None, images(1))
    with ThreadPoolExecutor() as pool:
        other = pool.submit(session.run, None, images(2))
        time.sleep(0.3)
        for _ in range(20):
            np.testing.assert_array_equal(session.run(None, images(1))[0], expected)
        assert not other.done() and len(programs(cache_dir)) == 1
        assert_as_close_as_onnxruntime(other.result()[0], *models, images(2))


def test_threads_at_changing_batches_get_the_serial_results(models):
    session = start(models[1], cache=False)
    expected = [session.run(None, images(batch))[0] for batch in range(1, 8)]
    barrier = threading.Barrier(4)

    def work(seed):
        barrier.wait()
        for index in np.random.default_rng(seed).integers(0, 7, 40):
            np.testing.assert_array_equal(session.run(None, images(index + 1))[0], expected[index])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_a_later_shape_needs_no_file(tmp_path):
    paths = small_resnet(tmp_path)
    copy = shutil.copy(paths[1], tmp_path / "copy.onnx")
    session = start(copy)
    copy.write_bytes(b"")
    assert_as_close_as_onnxruntime(session.run(None, images(5))[0], *paths, images(5))


def test_a_refused_shape_falls_back_by_itself(tmp_path, capfd):
    body = """p = DequantizeLinear(a, s, z) q = DequantizeLinear(b, s, z) r = Add(p, q)
              y = QuantizeLinear(r, s, z)"""
    equal = {"a": np.int8(rnd(3, 4) * 20), "b": np.int8(rnd(3, 4, seed=1) * 20)}
    broadcast = equal | {"b": equal["b"][:1]}
    path = save(model(body, equal, "y", {"s": f32(0.5), "z": np.int8(1)}), tmp_path / "model.onnx")
    session = start(path, fallback=True)
    for feeds, warns in [(equal, False), (broadcast, True), (equal, False)]:
        np.testing.assert_array_equal(session.run(None, feeds), reference(path, feeds))
        assert ("falls back to cpu" in capfd.readouterr().err) == warns
    assert "broadcasts" in session.explain()[2]["declined"]["simulated"]

    strict = start(path)
    with pytest.raises(tenon.UnsupportedError, match="broadcasts"):
        strict.run(None, broadcast)
    np.testing.assert_array_equal(strict.run(None, equal), reference(path, equal))


def test_a_slow_compile_reports_progress_and_can_be_cancelled(models, tmp_path):
    subprocess.run(
        [build(ROOT / "tests/vendors/cancelling.cc", tmp_path), models[1], SIMULATED], check=True
    )


def test_without_a_device_it_needs_a_target_and_cannot_run(models, monkeypatch):
    monkeypatch.setenv("SIMULATED_DEVICE", "none")
    with pytest.raises(tenon.NotFoundError, match=r"set simulated\.target"):
        start(models[1])
    with pytest.raises(tenon.NotFoundError, match="not attached"):
        start(models[1], options={"simulated.target": "sim2"}).run(None, images(1))


def test_a_sealed_folder_serves_a_build_without_the_compiler(models, tmp_path, cache_dir):
    sealed = seal(models[1], tmp_path / "made", "x=1x3x16x16", "x=4x3x16x16").rename(
        tmp_path / "moved"
    )
    assert len(programs(sealed)) == 2
    session = start(models[1], RUN_ONLY, sealed=[sealed])
    for batch in [1, 4]:
        np.testing.assert_array_equal(
            session.run(None, images(batch)), start(models[1], cache=False).run(None, images(batch))
        )
    assert not programs(cache_dir)
    with pytest.raises(tenon.UnsupportedError, match="has no compiler"):
        session.run(None, images(2))


@pytest.mark.parametrize("fault", ["other chip", "damaged", "other weights"])
def test_a_sealed_entry_that_does_not_fit_is_an_error_or_a_visible_fallback(
    models, tmp_path, fault, capfd
):
    source = small_resnet(tmp_path)[1] if fault == "other weights" else models[1]
    sealed = seal(
        source,
        tmp_path / "sealed",
        "x=4x3x16x16",
        target="sim2" if fault == "other chip" else "sim1",
    )
    (program,) = programs(sealed)
    if fault == "damaged":
        program.write_bytes(program.read_bytes()[:-1] + b"!")
    keywords = {"sealed": [sealed], "shapes": {"x": (4, 3, 16, 16)}}
    with pytest.raises(tenon.UnsupportedError, match="no sealed folder has a sound program"):
        start(models[1], RUN_ONLY, **keywords)
    session = start(models[1], RUN_ONLY, fallback=True, **keywords)
    assert "has no compiler" in capfd.readouterr().err
    assert {node["provider"] for node in session.explain()} == {"cpu"}
    assert_as_close_as_onnxruntime(session.run(None, images(4))[0], *models, images(4))


def test_sealing_for_static_shapes_needs_the_shapes(models, tmp_path):
    result = cli(
        "cache", "warm", models[1], "-p", SIMULATED, "--seal", tmp_path / "sealed", status=1
    )
    assert "compiles only fixed shapes" in result.stderr and "--shapes" in result.stderr


@pytest.mark.full
def test_resnet18(tmp_path):
    resnet = MODELS["resnet18"]
    path = quantize(
        resnet.fetch(), tmp_path / "int8.onnx", [resnet.inputs(8, seed=1)], per_channel=True
    )
    sealed = seal(path, tmp_path / "sealed", "image=1x3x224x224", "image=3x3x224x224")
    for session in [start(path, RUN_ONLY, sealed=[sealed]), start(path)]:
        assert {(node["provider"], node["partition"]) for node in session.explain()} == {
            ("simulated", 0)
        }
        for batch in [1, 3]:
            feeds = resnet.inputs(batch)
            assert_as_close_as_onnxruntime(session.run(None, feeds)[0], resnet.fetch(), path, feeds)
