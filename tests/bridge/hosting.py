"""Runs models through the bridge, on whichever ONNX Runtime this process has."""

import collections
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import tenon

from bench import checks


def run_profiled(model, feeds, providers):
    """The outputs, and by provider, the operators that ONNX Runtime's profile shows."""
    options = onnxruntime.SessionOptions()
    options.enable_profiling = True
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/profile"
        session = tenon.onnxruntime.session(model, providers, session_options=options)
        outputs = session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text())
    operators = collections.defaultdict(list)
    for node in (event["args"] for event in events if "provider" in event["args"]):
        operators[node["provider"]].append(node["op_name"])
    return outputs, operators


if __name__ == "__main__":
    model, inputs, provider = sys.argv[1:]
    feeds = dict(np.load(inputs))
    outputs, operators = run_profiled(model, feeds, provider)
    checks.require_match(provider, outputs, onnxruntime.InferenceSession(model).run(None, feeds))
    print(json.dumps({"version": onnxruntime.__version__, **operators}))
