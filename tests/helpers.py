"""Building small models, and running them in the ways that tests need."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import tenon
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = Path(tenon.__file__).parent
TENON = PACKAGE / "bin/tenon"
PLUGINS = ROOT / "bazel-bin/tests/plugins"
PARTIAL = str(PLUGINS / "libtenon_partial.so")
PLANTED = PLUGINS / "libtenon_planted.so"
DIGITS = ROOT / "samples/digits/digits.onnx"

PROVIDERS = ["cpu"]

_ISA_ORDER = ["avx512", "avx2", "sse2"]
_CPU = next(provider for provider in tenon.providers() if provider["name"] == "cpu")
_BEST_ISA = _CPU["devices"][0].split("(")[1].split(")")[0]
ISAS = _ISA_ORDER[_ISA_ORDER.index(_BEST_ISA) :] if _BEST_ISA in _ISA_ORDER else [_BEST_ISA]
CAN_STAGE = "bfloat16" in _CPU["devices"][0]


def f32(values):
    return np.array(values, dtype=np.float32)


def ones(*shape):
    return np.ones(shape, dtype=np.float32)


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def rnd(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def _as_array(value):
    array = np.asarray(value)
    is_plain = not isinstance(value, np.ndarray | np.generic)
    return array.astype(np.float32) if is_plain and array.dtype == np.float64 else array


def model(body, inputs, outputs="y", constants=None, *, opset=17, ir_version=8, dynamic=True):
    """Builds a model from nodes in ONNX's text syntax. `inputs` are examples, by name."""
    nodes = onnx.parser.parse_graph(f"g () => () {{ {body} }}").node
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(_as_array(value).dtype),
            [None if dynamic else size for size in np.shape(value)],
        )
        for name, value in inputs.items()
    ]
    graph = helper.make_graph(
        nodes,
        "test",
        declared,
        [helper.make_empty_tensor_value_info(name) for name in outputs.split()],
        [numpy_helper.from_array(_as_array(v), name) for name, v in (constants or {}).items()],
    )
    domains = {"": opset} | {node.domain: 1 for node in nodes if node.domain}
    imports = [helper.make_opsetid(domain, version) for domain, version in domains.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=ir_version)


def session(proto, **keywords):
    return tenon.Session(proto.SerializeToString(), **({"providers": PROVIDERS} | keywords))


def feeds(inputs):
    return {name: _as_array(value) for name, value in inputs.items()}


def run(body, inputs, outputs="y", constants=None, *, opset=17, **keywords):
    """Runs a model once. Gives the only output, or else the list of them."""
    proto = model(body, inputs, outputs, constants, opset=opset)
    results = session(proto, **keywords).run(None, feeds(inputs))
    return results[0] if len(results) == 1 else results


def reference(proto, inputs):
    """ONNX Runtime's answer, with its own rewrites off."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    source = proto if isinstance(proto, Path) else proto.SerializeToString()
    return onnxruntime.InferenceSession(source, options).run(None, feeds(inputs))


def assert_matches(actual, expected, tolerance=1e-5):
    """Equal types and shapes, and floats within `tolerance` of the largest finite value."""
    for got, want in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        scale = np.abs(want[np.isfinite(want)]).max(initial=0) if want.dtype.kind == "f" else 0
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * scale)


def check(body, inputs, outputs="y", constants=None, **model_keywords):
    """Compares with ONNX Runtime: on every instruction set, and with optimisation off."""
    proto = model(body, inputs, outputs, constants, **model_keywords)
    expected = reference(proto, inputs)
    isas = ISAS if PROVIDERS == ["cpu"] else ISAS[:1]
    variants = [{"options": {"cpu.isa": isa}, "threads": 3} for isa in isas]
    for keywords in [*variants, {"optimize": False, "threads": 1}]:
        assert_matches(session(proto, **keywords).run(None, feeds(inputs)), expected)


def save(proto, path, *, external=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    copy = onnx.ModelProto()
    copy.CopyFrom(proto)
    data = path.with_name(path.name + ".data")
    data.unlink(missing_ok=True)  # onnx would append to it.
    onnx.save(copy, path, save_as_external_data=external, location=data.name, size_threshold=0)
    return path


def cli(*arguments, status=0, **keywords):
    result = subprocess.run(
        [TENON, *map(str, arguments)], capture_output=True, text=True, timeout=120, **keywords
    )
    assert result.returncode == status, result.stderr
    return result


def cli_json(*arguments, **keywords):
    return json.loads(cli(*arguments, "--json", **keywords).stdout)


def conform(plugin, *arguments, report, status=0):
    """Runs tenon-conform as its console script does, and gives its JSON report and its text."""
    command = [sys.executable, "-c", "from tenon._command import conform; conform()"]
    command += map(str, [plugin, *arguments, "--json", report, "-j", len(os.sched_getaffinity(0))])
    result = subprocess.run(command, capture_output=True, text=True, timeout=2400)
    failures = [part[:1000] for part in result.stdout.split("FAILED ")[1:6]]
    assert result.returncode == status, [*failures, result.stdout[-200:], result.stderr]
    return json.loads(report.read_text()), result.stdout


def in_new_process(code, *arguments, python=sys.executable, **keywords):
    """Runs Python code, which must succeed, in a process of its own."""
    command = [python, "-c", textwrap.dedent(code), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)
    assert result.returncode == 0, result.stderr
    return result
