"""Tenon's providers within an unmodified ONNX Runtime."""

import ctypes
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
import tenon
from tenon.onnxruntime import NAME

from bench.models import Sizes
from bench.suites import SUITES
from tests.bridge.hosting import run_profiled
from tests.helpers import DIGITS, PARTIAL, ROOT, assert_matches, feeds, model, reference, rnd, save

SAMPLE = ROOT / "bazel-bin/samples/plugins/libtenon_sample_c.so"
HOST = "CPUExecutionProvider"
IMAGES = {"images": rnd(3, 1, 8, 8)}


@pytest.fixture(scope="session", params=["newest", "1.26"])
def on_host(request, tmp_path_factory):
    """Runs a module of this folder, and gives the JSON that it prints."""
    folder = tmp_path_factory.mktemp("host")
    if request.param != "newest":
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
        subprocess.run([*install, folder, f"onnxruntime=={request.param}.*"], check=True)

    def run(module, *arguments):
        path = {"PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}"}
        command = [sys.executable, "-m", f"tests.bridge.{module}", *arguments]
        report = json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | path))
        assert report.pop("version").startswith(
            request.param.replace("newest", onnxruntime.__version__)
        )
        return report

    return run


def test_onnxs_cases(on_host):
    summary = on_host("cases")
    assert summary["broken"] == {}
    assert summary["on_tensors"] > 1200
    assert len(summary["left_out"]) <= 0.1 * summary["on_tensors"]


def test_a_whole_model(on_host, provider, tmp_path):
    np.savez(tmp_path / "x.npz", **IMAGES)
    operators = on_host("hosting", DIGITS, tmp_path / "x.npz", provider)
    assert [len(each) for each in operators.values()] == [1]
    assert NAME in operators


def test_the_c_sample_takes_what_it_can(on_host, tmp_path):
    np.savez(tmp_path / "x.npz", **IMAGES)
    operators = on_host("hosting", DIGITS, tmp_path / "x.npz", SAMPLE)
    assert operators[NAME]
    assert "Relu" not in operators[HOST]
    assert "Softmax" in operators[HOST]


@pytest.mark.full
@pytest.mark.parametrize("name", ["resnet50", "minilm", "gpt2"])
def test_a_pretrained_model(on_host, provider, name, tmp_path):
    np.savez(tmp_path / "x.npz", **SUITES["steady"][name].feeds(Sizes()))
    operators = on_host("hosting", SUITES["steady"][name].fetch(), tmp_path / "x.npz", provider)
    assert operators[NAME]
    assert not re.search("Conv|Gemm|MatMul", " ".join(operators.get(HOST, [])))


@pytest.mark.parametrize(
    ("body", "groups"),
    [
        ("a = Relu(x) b = Neg(a) y = Add(a, b)", 2),
        ("a = Relu(x) s = Cast<to=8>(a) b = Cast<to=1>(s) y = Add(a, b)", 2),
        (
            "a = Relu(x) s = SequenceConstruct(a, x) b = ConcatFromSequence<axis=0>(s) y = Relu(b)",
            2,
        ),
    ],
)
def test_no_group_is_left_and_entered_again(body, groups):
    inputs = {"x": np.round(4 * rnd(2, 3))}
    proto = model(body, inputs)
    outputs, operators = run_profiled(proto.SerializeToString(), inputs, PARTIAL)
    assert_matches(outputs, reference(proto, inputs))
    assert len(operators[NAME]) == groups


def test_the_body_of_a_loop_with_outer_values():
    body = """a = Neg(x) y = Loop(n, "", x)<body = b (int64 i, bool c, float[?, 4] v) =>
              (bool d, float[?, 4] u) { d = Identity(c) p = MatMul(v, w) u = Add(p, a) }>"""
    inputs = feeds({"x": rnd(2, 4), "n": 3})
    proto = model(body, inputs, "y", {"w": rnd(4, 4)})
    outputs, operators = run_profiled(proto.SerializeToString(), inputs, "cpu")
    assert_matches(outputs, reference(proto, inputs))
    assert operators[HOST] == ["Loop"]


def test_an_initializer_that_may_be_fed():
    proto = model("y = MatMul(x, w)", {"x": rnd(2, 4), "w": rnd(4, 4)}, "y", {"w": rnd(4, 4)})
    session = tenon.onnxruntime.session(proto.SerializeToString())
    for inputs in [{"x": rnd(2, 4)}, {"x": rnd(5, 4), "w": rnd(4, 4, seed=1)}]:
        assert_matches(session.run(None, inputs), reference(proto, inputs))


def test_only_a_models_file_reaches_the_cache_and_a_warm_start_packs_nothing(
    tmp_path, cache_dir, capfd
):
    def packed_bytes(source, weights):
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 1
        session = tenon.onnxruntime.session(source, session_options=options)
        assert_matches(session.run(None, {"x": rnd(2, 256)}), [rnd(2, 256) @ weights])
        return int(re.search(r'"packed_bytes":(\d+)', capfd.readouterr().err)[1])

    for seed in (0, 1):
        weights = rnd(256, 256, seed=seed)
        proto = model("y = MatMul(x, w)", {"x": rnd(2, 256)}, "y", {"w": weights})
        assert packed_bytes(proto.SerializeToString(), weights) > 0
        assert seed != 0 or not cache_dir.exists()
        path = save(proto, tmp_path / "m.onnx", external=seed == 1)
        assert packed_bytes(path, weights) > 0
        assert packed_bytes(path, weights) == 0


def test_runs_may_overlap():
    session = tenon.onnxruntime.session(DIGITS, threads=2)
    inputs = [{"images": rnd(1 + i % 7, 1, 8, 8, seed=i)} for i in range(60)]
    with ThreadPoolExecutor(4) as pool:
        for given, outputs in zip(
            inputs, pool.map(lambda x: session.run(None, x), inputs), strict=True
        ):
            assert_matches(outputs, session.run(None, given), 0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"providers": "absent"}, "absent"),
        ({"options": {"cpu.isa": "z80"}}, "z80"),
        ({"precision": "f8"}, "f8"),
    ],
)
def test_a_bad_setting_is_an_error(keywords, message):
    with pytest.raises(Exception, match=message):
        tenon.onnxruntime.session(DIGITS, **keywords)


def test_an_old_host_is_refused(monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.22.1")
    with pytest.raises(tenon.UnsupportedError, match=r"1\.24 or newer, not 1\.22\.1"):
        tenon.onnxruntime.session(DIGITS)

    # The library says the same to a host that has only the first version of the API.
    address, messages, version = ctypes.c_void_p, [], ctypes.create_string_buffer(b"1.22.1")

    def table(*functions):
        return (address * len(functions))(
            *(ctypes.cast(each, address) for each in functions)
        ), functions

    api = table(
        ctypes.CFUNCTYPE(address, ctypes.c_int, ctypes.c_char_p)(
            lambda _, text: messages.append(text) or 1
        )
    )
    base = table(
        ctypes.CFUNCTYPE(address, ctypes.c_uint32)(
            lambda n: ctypes.addressof(api[0]) if n == 1 else None
        ),
        ctypes.CFUNCTYPE(address)(lambda: ctypes.addressof(version)),
    )
    assert (
        ctypes.CDLL(tenon.onnxruntime.library_path()).CreateEpFactories(
            b"", base[0], None, None, 0, None
        )
        == 1
    )
    assert messages == [b"Tenon needs ONNX Runtime 1.24 or newer, not 1.22.1"]
