"""tenon-conform passes sound plugins, and fails each broken one on the check for its fault."""

import fnmatch
import hashlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest

from tests.helpers import ISAS, PACKAGE, PLUGINS, ROOT, conform
from tests.vendors.quantized import SIMULATED

ONNX_CASES = Path(onnx.__file__).parent / "backend/test/data/node"
SAMPLES = ROOT / "bazel-bin/samples/plugins"
NUMBERS = "generated.* onnx.* onnx_constant.* twin.* graph.* mixed.*"
STRICT = "generated.* onnx.* onnx_constant.* twin.* graph.*"

# The fault: a case that must fail, what it must say, and the only others that may fail.
FAULTS = {
    "wrong_tail": ("generated.Relu/*", "wrong result", "graph.* mixed.*"),
    "drops_nan": ("generated.Neg/4", "expected nan", ""),
    "half_precision": ("generated.MatMul/*", "wrong result", NUMBERS),
    "stale_shape": ("graph.*", "output 0 is float32[", f"{NUMBERS} property.concurrent_runs"),
    "rejects_empty": ("graph.*", "run fails: the device is lost", "generated.*/3 mixed.*"),
    "crash": ("onnx.test_neg_example", "it crashes: Segmentation fault", ""),
    "hang": ("onnx.test_neg_example", "it hangs", ""),
    "overrun": ("abi.bounds", "wrote past the end of output", f"{NUMBERS} cache.*"),
    "overread": ("abi.bounds", "reached past the end of input 0", STRICT),
    "writes_input": ("abi.inputs_unchanged", "wrote to input 0", NUMBERS),
    "keeps_borrowed": ("abi.lifetimes", "used a weight's borrowed bytes", f"{NUMBERS} cache.*"),
    "keeps_graph": ("abi.lifetimes", "used a context, graph or run", f"{NUMBERS} cache.*"),
    "leaks_weight": ("abi.handles", "weights", STRICT),
    "leaks_blob": ("abi.handles", "blobs", STRICT),
    "leaks_memory": ("abi.leaks", "bytes with each run", ""),
    "leaks_descriptor": ("abi.leaks", "1 file descriptors with each session", ""),
    "assumes_zeros": ("abi.fresh_memory", "held before", f"{NUMBERS} cache.*"),
    "ignores_failure": ("abi.host_failures", "it crashes", ""),
    "needs_store": ("abi.older_host", "it crashes", ""),
    "steps_by_sizeof": ("abi.newer_host", "it crashes", ""),
    "no_size": ("abi.struct_sizes", "the size of its tenon_executable is 0", "mixed.* cache.*"),
    "claims_unknown": ("abi.claims", "accepts the operator NoSuchOperator", ""),
    "global_state": ("abi.two_hosts", "the device is lost", "abi.any_thread abi.leaks"),
    "bound_to_thread": ("abi.any_thread", "the device is lost", ""),
    "flushes_subnormals": ("abi.float_environment", "flushing subnormals", ""),
    "race": ("property.concurrent_runs", "disturb each other", ""),
    "nondeterministic": ("property.deterministic", "other bits", "cache.*"),
    "bound_to_process": ("property.survives_fork", "the device is lost", ""),
    "lingering_thread": ("property.may_unload", "a thread outlives", "abi.*"),
    "keyed_by_name": ("cache.changed_weights", "stale", "cache.other_models abi.* property.*"),
    "recipe_lacks_attribute": ("cache.other_models", "another model's entry", "abi.* property.*"),
    "recipe_has_address": ("cache.hits", "packs", "cache.other_models cache.changed_weights"),
    "own_cache_keyed_by_name": ("cache.changed_weights", "stale", "cache.other_models"),
    "own_cache_unchecked": ("cache.damage", "wrong after the cache's files are", ""),
    "own_cache_tells_secrets": ("cache.secrets", "reach the disk", ""),
}


def broken(fault):
    return PLUGINS / f"broken/libtenon_{fault}.so"


def cases(report, status):
    return {case["name"]: case for case in report["cases"] if case["status"] == status}


@pytest.fixture(scope="module")
def quickly(tmp_path_factory):
    """Flags for a short run, on the few ONNX cases that the broken plugins take."""
    folder = tmp_path_factory.mktemp("onnx")
    for name in ["test_relu", "test_neg", "test_neg_example", "test_matmul_2d", "test_abs"]:
        shutil.copytree(ONNX_CASES / name, folder / name)
    return ["--onnx-data", folder, "--rounds", 6]


@pytest.mark.parametrize("isa", ISAS)
def test_cpu_passes(tmp_path, isa):
    seed = 1 + ISAS.index(isa)
    arguments = ["--option", f"cpu.isa={isa}", "--seed", seed]
    report, _ = conform("cpu", *arguments, report=tmp_path / "report.json")
    assert isa in report["device"]
    for suite in ["abi", "property", "cache", "generated", "graph", "mixed"]:
        counts = report["suites"][suite]
        assert counts["passed"] == sum(counts.values()), suite
    assert report["suites"]["onnx"]["passed"] >= 691
    assert report["suites"]["onnx_constant"]["passed"] >= 450


@pytest.mark.parametrize(
    ("precision", "isa", "cases"),
    [("f32", "ALL", "*"), ("bf16", "ALL", NUMBERS), ("f32", "SSE41", NUMBERS)],
)
def test_onednn_passes(tmp_path, monkeypatch, precision, isa, cases):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", isa)
    arguments = ["--precision", precision, "--filter", cases.replace(" ", ":")]
    report, _ = conform("onednn", *arguments, report=tmp_path / "report.json")
    assert report["arithmetic"] == (precision if "bfloat16" in report["device"] else "f32")
    assert report["suites"]["onnx"]["passed"] >= 734
    assert report["suites"]["graph"]["passed"] == 60


@pytest.mark.parametrize(
    ("precision", "cases"),
    [("f32", "*"), ("f16", "generated.Conv*:generated.Gemm/*:generated.MatMul/*:graph.?")],
)
def test_vulkan_passes(tmp_path, vulkan, precision, cases):
    arguments = ["--precision", precision, "--filter", cases]
    report, _ = conform("vulkan", *arguments, report=tmp_path / "report.json")
    assert report["arithmetic"] == precision
    for suite in ["abi", "cache", "device", "graph"] if cases == "*" else ["generated"]:
        assert report["suites"][suite]["passed"] == sum(report["suites"][suite].values()), suite


@pytest.mark.parametrize(("static_shapes", "selection"), [("no", "*"), ("yes", "graph.*:mixed.*")])
def test_openvino_passes(tmp_path, static_shapes, selection):
    arguments = ["--option", f"openvino.static_shapes={static_shapes}", "--filter", selection]
    report, _ = conform("openvino", *arguments, report=tmp_path / "report.json")
    # It needs the host's ONNX export, and OpenVINO does not compile a pool of an empty batch.
    for name, case in cases(report, "declined").items():
        if name.split(".")[0] in ("abi", "cache", "graph"):
            assert name == "abi.older_host" or "compile fails" in case["reason"], case
    assert report["suites"]["graph"]["passed"] > 50


def test_the_simulated_accelerator_passes(tmp_path):
    report, _ = conform(SIMULATED, report=tmp_path / "report.json")
    for suite in ["abi", "cache", "device"]:
        assert report["suites"][suite]["passed"] == sum(report["suites"][suite].values()), suite
    for op in ["Add", "Conv", "Gemm", "GlobalAveragePool", "MaxPool"]:
        assert report["operators"][op]["passed"], op


@pytest.mark.parametrize(
    ("name", "operators"), [("sample_c", "Abs Neg Relu"), ("sample_cpp", "MatMul")]
)
def test_the_samples_pass(tmp_path, name, operators):
    report, _ = conform(SAMPLES / f"libtenon_{name}.so", report=tmp_path / "report.json")
    assert [
        op for op, counts in report["operators"].items() if counts["passed"]
    ] == operators.split()
    assert report["suites"]["abi"]["passed"] == sum(report["suites"]["abi"].values())


def test_the_samples_stay_short():
    for name, limit in {"sample_c.c": 200, "sample_cpp.cc": 100}.items():
        assert len((ROOT / "samples/plugins" / name).read_text().splitlines()) < limit


def test_a_custom_operator_passes_on_its_vendors_cases_and_not_without(tmp_path, quickly):
    plugin, folder = SAMPLES / "libtenon_sample_op.so", tmp_path / "my cases"
    _, text = conform(plugin, *quickly, report=tmp_path / "report.json", status=1)
    assert "runs none of the cases" in text

    subprocess.run([sys.executable, ROOT / "samples/plugins/snake_cases.py", folder], check=True)
    report, _ = conform(plugin, *quickly, "--cases", folder, report=tmp_path / "report.json")
    assert report["operators"]["com.example.Snake"]["passed"] == 3
    assert "property.concurrent_runs" in cases(report, "passed")

    data = folder / "snake_alpha_-3.0/test_data_set_1"
    shutil.copy(data / "input_0.pb", data / "output_0.pb")
    (folder / "snake_alpha_0.5/model.onnx").write_text("not a model")
    report, _ = conform(
        plugin, *quickly, "--cases", folder, report=tmp_path / "report.json", status=1
    )
    failed = cases(report, "failed")
    assert list(failed) == ["vendor.snake_alpha__3.0", "vendor.snake_alpha_0.5"]
    assert "in run 1" in failed["vendor.snake_alpha__3.0"]["reason"]
    assert "not an ONNX model" in failed["vendor.snake_alpha_0.5"]["reason"]


@pytest.mark.parametrize("name", ["sound", "sound_own_cache"])
def test_the_broken_plugin_passes_without_a_fault(tmp_path, quickly, name):
    report, _ = conform(broken(name), *quickly, report=tmp_path / "report.json")
    for suite in ["abi", "property", "cache"]:
        assert report["suites"][suite]["passed"] == sum(report["suites"][suite].values())


def test_every_broken_plugin_is_listed():
    built = {path.stem.removeprefix("libtenon_") for path in (PLUGINS / "broken").glob("*.so")}
    assert built == {*FAULTS, "sound", "sound_own_cache", "claims_nothing"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_its_own_check(tmp_path, quickly, fault):
    check, message, others = FAULTS[fault]
    timeout = ["--timeout", 5] if fault == "hang" else []
    report, _ = conform(
        broken(fault), *quickly, *timeout, report=tmp_path / "report.json", status=1
    )
    failed = cases(report, "failed")
    assert any(message in failed[name]["reason"] for name in fnmatch.filter(failed, check)), failed
    for name in failed:
        assert any(fnmatch.fnmatch(name, pattern) for pattern in [check, *others.split()]), failed[
            name
        ]


def test_a_plugin_that_claims_nothing_does_not_pass(tmp_path, quickly):
    arguments = [*quickly, "--junit", tmp_path / "report.xml"]
    report, _ = conform(
        broken("claims_nothing"), *arguments, report=tmp_path / "report.json", status=1
    )
    assert (report["passes"], report["total"]["failed"]) == (False, 0)
    assert ElementTree.parse(tmp_path / "report.xml").findall(".//failure")


def test_the_reports_agree_and_a_failure_replays(tmp_path, quickly):
    plugin = tmp_path / "it's here/libtenon_wrong_tail.so"
    plugin.parent.mkdir()
    shutil.copy(broken("wrong_tail"), plugin)
    arguments = [*quickly, "--seed", 7, "--junit", tmp_path / "report.xml"]
    report, text = conform(plugin, *arguments, report=tmp_path / "report.json", status=1)
    failed = cases(report, "failed")
    relu = report["operators"]["Relu"]
    assert report["sha256"] == hashlib.sha256(plugin.read_bytes()).hexdigest()
    assert report["sha256"] in text and report["seed"] == "7"
    assert ["Relu", *map(str, relu.values())] in [line.split() for line in text.splitlines()]
    assert report["operators"]["Abs"] == {"passed": 0, "failed": 0, "declined": 7, "untested": 0}

    junit = ElementTree.parse(tmp_path / "report.xml")
    properties = {each.get("name"): each.get("value") for each in junit.iter("property")}
    assert properties["sha256"] == report["sha256"]
    assert properties["operator.Relu"].startswith(
        f"{relu['passed']} passed, {relu['failed']} failed"
    )
    assert set(failed) == {
        f"{case.get('classname')}.{case.get('name')}"
        for case in junit.iter("testcase")
        if case.find("failure") is not None
    }

    name, failure = next(iter(failed.items()))
    assert f"replay: {failure['replay']}\n" in text
    replay, _ = conform(
        *shlex.split(failure["replay"])[1:], report=tmp_path / "again.json", status=1
    )
    assert [(case["name"], case["reason"]) for case in replay["cases"]] == [
        (name, failure["reason"])
    ]


@pytest.mark.parametrize(
    ("plugin", "arguments", "message"),
    [
        (PLUGINS / "libtenon_partial_other_abi.so", [], "built for ABI 99"),
        (PACKAGE / "lib/libtenon.so", [], "does not export tenon_get_plugin"),
        (PLUGINS / "libtenon_partial.so", ["--option", "partial.quirk=no_device"], "no device"),
        ("cpu", ["--option", "cpu.nothing=1"], "no option 'cpu.nothing'"),
    ],
)
def test_a_plugin_that_cannot_start_fails_at_once(tmp_path, plugin, arguments, message):
    report, _ = conform(plugin, *arguments, report=tmp_path / "report.json", status=1)
    ((name, failure),) = cases(report, "failed").items()
    assert name == "abi.load" and message in failure["reason"]


def test_a_filter_that_selects_nothing_does_not_pass(tmp_path, quickly):
    conform("cpu", *quickly, "--filter", "nothing", report=tmp_path / "report.json", status=1)
