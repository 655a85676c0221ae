"""The least time in which the textbook method could run a model on this machine."""

import functools
import json
import math
import subprocess
import tempfile
from pathlib import Path

from bench.models import Feeds

CEILINGS = Path(__file__).resolve().parent.parent / "bazel-bin/bench/ceilings"


@functools.cache
def ceilings(threads: int) -> tuple[float, float]:
    """Float32 operations and bytes of memory, each per second."""
    operations, bandwidth = subprocess.check_output([CEILINGS, str(threads)]).split()
    return float(operations), float(bandwidth)


def work(model: Path, feeds: Feeds) -> tuple[int, int]:
    """The operations of its convolutions and products, and the bytes of their weights."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.disable_prepacking", "1")  # It would hide shapes.
    options.log_severity_level = 3
    options.enable_profiling = True
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/profile"
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text())
    operations = weight_bytes = 0
    for node in (event["args"] for event in events if "output_type_shape" in event["args"]):
        if node["op_name"] not in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            continue
        x, w, y = (
            next(iter(each.values()))
            for each in [*node["input_type_shape"][:2], node["output_type_shape"][0]]
        )
        operations += (
            2
            * {
                "Conv": math.prod(y) * math.prod(w[1:]),
                "ConvTranspose": math.prod(x) * math.prod(w[1:]),
                "Gemm": y[0] * math.prod(w),
                "MatMul": math.prod(y) * x[-1],
            }[node["op_name"]]
        )
        weight_bytes += int(node["parameter_size"])
    return operations, weight_bytes


def least_ms(model: Path, feeds: Feeds, threads: int) -> float:
    return 1000 * max(map(lambda a, b: a / b, work(model, feeds), ceilings(threads)))
