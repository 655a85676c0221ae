"""Runs ONNX's backend cases on ONNX Runtime, alone and with the bridge. Prints a JSON summary."""

import json

import numpy as np
import onnx
import onnxruntime
import tenon
from onnx import numpy_helper
from onnx.backend.test import BackendTest

from tests.operators.onnx_cases import DATA

READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def read(folder, prefix, values):
    arrays = []
    for index, value in enumerate(values):
        kind, convert = READERS[value.type.WhichOneof("value")]
        arrays.append(convert(kind.FromString((folder / f"{prefix}_{index}.pb").read_bytes())))
    return arrays


def failure(path, start, **entries):
    """Why the case fails, or None."""
    graph = onnx.load(path).graph
    constants = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in constants]
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    for key, value in entries.items():
        options.add_session_config_entry(f"session.{key}", value)
    try:
        session = start(path, options)
        for folder in path.parent.glob("test_data_set_*"):
            feeds = zip(inputs, read(folder, "input", inputs), strict=True)
            actual = session.run(None, {value.name: array for value, array in feeds})
            BackendTest.assert_similar_outputs(
                read(folder, "output", graph.output), actual, 1e-3, 1e-7
            )
    except Exception as error:
        return str(error)[:300] or repr(error)
    return None


def bridged(path, options):
    return tenon.onnxruntime.session(path, session_options=options, cache=False)


def main():
    onnxruntime.set_default_logger_severity(4)
    summary = {"passing": 0, "broken": {}, "on_tensors": 0, "left_out": []}
    for path in sorted(DATA.glob("*/*/model.onnx")):
        if failure(path, onnxruntime.InferenceSession):
            continue
        summary["passing"] += 1
        is_whole = not failure(path, bridged, disable_cpu_ep_fallback="1")
        if not is_whole and (reason := failure(path, bridged)):
            summary["broken"][path.parent.name] = reason
        graph = onnx.load(path).graph
        is_on_tensors = all(
            each.type.HasField("tensor_type") for each in [*graph.input, *graph.output]
        )
        if is_on_tensors and (
            is_whole or not failure(path, lambda path, _: tenon.Session(path, cache=False))
        ):
            summary["on_tensors"] += 1
            summary["left_out"] += [] if is_whole else [path.parent.name]
    print(json.dumps(summary | {"version": onnxruntime.__version__}))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
