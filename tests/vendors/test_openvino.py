"""The openvino provider, on OpenVINO's CPU device."""

import os

import numpy as np
import pytest
import tenon

from bench import checks
from bench.models import MODELS
from tests.helpers import (
    DIGITS,
    assert_matches,
    cli,
    cli_json,
    in_new_process,
    model,
    reference,
    rnd,
    save,
)

PROVIDERS = ["openvino", "cpu"]
X = {"x": rnd(2, 256)}


def product(width):
    return model("p = MatMul(x, w) y = Relu(p)", X, "y", {"w": rnd(256, width)})


def compiles(path, *flags):
    """Whether a start in a new process compiles anything."""
    stats = cli_json("cache", "warm", path, "-p", "openvino,cpu", *flags)
    assert (stats["packed_bytes"] == 0) == (stats["cache_misses"] == 0)
    return stats["packed_bytes"] != 0


@pytest.mark.parametrize("static_shapes", ["yes", "no"])
def test_a_model_matches_at_changing_batches(static_shapes):
    session = tenon.Session(
        DIGITS, providers=PROVIDERS, options={"openvino.static_shapes": static_shapes}
    )
    assert [node["op"] for node in session.explain() if node["provider"] == "cpu"] == ["Softmax"]
    for batch in [1, 5, 1]:
        feeds = {"images": rnd(batch, 1, 8, 8)}
        assert_matches(session.run(None, feeds), reference(DIGITS, feeds))


def test_a_warm_start_compiles_nothing_unless_a_setting_changes():
    for flags in [
        ["--threads=2"],
        ["--threads=1"],
        ["--shapes=images=2x1x8x8"],
        ["--option=openvino.properties=NUM_STREAMS=2"],
    ]:
        assert [compiles(DIGITS, *flags) for _ in range(2)] == [True, False]


# The wider one reaches OpenVINO as files, and the other in memory.
@pytest.mark.parametrize("width", [64, 20000])
def test_one_changed_weight_in_a_data_file_gives_the_new_answer(tmp_path, cache_dir, width):
    path = save(product(width), tmp_path / "model.onnx", external=True)
    data = path.with_name("model.onnx.data")
    answers = []
    for value in [1000, -1000]:
        times = data.stat()
        with data.open("r+b") as file:
            file.write(np.float32(value).tobytes())
        os.utime(data, ns=(times.st_atime_ns, times.st_mtime_ns))
        answers += tenon.Session(path, providers=PROVIDERS).run(None, X)
        assert_matches(answers[-1:], reference(path, X))
    assert not np.allclose(*answers)
    assert not list(cache_dir.rglob("*.onnx*"))


def test_weights_from_memory_reach_no_disk(cache_dir):
    proto = product(20000)
    assert_matches(
        tenon.Session(proto.SerializeToString(), providers=PROVIDERS).run(None, X),
        reference(proto, X),
    )
    assert not cache_dir.exists()


def test_a_sealed_folder_holds_what_it_compiled(tmp_path):
    cli("cache", "warm", DIGITS, "-p", "openvino", "--seal", tmp_path / "sealed")
    assert (
        tenon.Session(DIGITS, providers=PROVIDERS, sealed=[tmp_path / "sealed"]).stats()[
            "packed_bytes"
        ]
        == 0
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"library": "/absent/libopenvino_c.so"},
            r"not installed .* pip install 'tenon-runtime\[openvino\]'",
        ),
        ({"library": "libm.so.6"}, "is not OpenVINO's C library"),
        ({"device": "ABACUS"}, "ABACUS"),
        ({"properties": "CACHE_DIR=here"}, "misses changed weights"),
        ({"properties": "NO_SUCH=1"}, "NO_SUCH"),
        ({"properties": "nothing"}, "expected NAME=VALUE"),
        ({"static_shapes": "1"}, "expected yes, no or auto"),
    ],
)
def test_a_bad_setup_is_a_clear_error(options, message):
    with pytest.raises(tenon.Error, match=message):
        tenon.Session(
            DIGITS, providers=PROVIDERS, options={f"openvino.{k}": v for k, v in options.items()}
        )


def test_large_integers_stay_exact():
    feeds = {"x": np.array([2**40 + 1, 2**24 + 1])}
    session = tenon.Session(
        model("y = Add(x, x)", feeds).SerializeToString(), providers=["openvino", "cpu"]
    )
    assert "large integers" in session.explain()[0]["declined"]["openvino"]
    np.testing.assert_array_equal(session.run(None, feeds)[0], 2 * feeds["x"])


@pytest.mark.parametrize("imports", ["openvino, tenon", "tenon, openvino"])
def test_it_lives_beside_openvinos_own_package(imports):
    code = f"""
        import sys, numpy, {imports}
        x = numpy.ones((1, 1, 8, 8), "f")
        (ours,) = tenon.Session(sys.argv[1], providers=["openvino"]).run(None, {{"images": x}})
        theirs = openvino.compile_model(sys.argv[1], "CPU", {{"INFERENCE_PRECISION_HINT": "f32"}})
        numpy.testing.assert_allclose(ours, theirs(x)[0], atol=1e-6)
    """
    in_new_process(code, DIGITS)


@pytest.mark.full
@pytest.mark.parametrize("name", MODELS)
def test_a_pretrained_model(name):
    path = MODELS[name].fetch()
    session = tenon.Session(path, providers=["openvino", "cpu"])
    heavy = {node["provider"] for node in session.explain() if node["op"] in ("Conv", "MatMul")}
    assert heavy == {"openvino"}
    for seed, shape in enumerate([(1, 128), (3, 33)]):
        feeds = MODELS[name].inputs(*shape, seed=seed)
        checks.require_match("openvino", session.run(None, feeds), reference(path, feeds))
    assert tenon.Session(path, providers=["openvino", "cpu"]).stats()["packed_bytes"] == 0
