"""Tenon as an ONNX backend, for onnx.backend.test and other tools that take one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from tenon._session import Session


class BackendRep(base.BackendRep):
    def __init__(self, session: Session) -> None:
        self.session = session

    def run(self, inputs: Any, **keywords: Any) -> tuple[Any, ...]:
        """Takes the inputs by name, in the model's order, or as the only one."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            names = [value.name for value in self.session.get_inputs()]
            if len(values) != len(names):
                raise TypeError(f"the model takes {len(names)} inputs, not {len(values)}")
            inputs = dict(zip(names, values, strict=True))
        names = [value.name for value in self.session.get_outputs()]
        results: tuple[Any, ...] = base.namedtupledict("Outputs", names)(
            *self.session.run(None, inputs, **keywords)
        )
        return results


def supports_device(device: str) -> bool:
    """Inputs and outputs are on the host, whichever provider computes."""
    return device.split(":")[0] == "CPU"


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **keywords: Any) -> bool:
    return supports_device(device)


def prepare(model: Any, device: str = "CPU", **keywords: Any) -> BackendRep:
    """Takes a ModelProto, a path or bytes, and the keywords of tenon.Session."""
    if not supports_device(device):
        raise ValueError(f"the device is {device!r}; choose one with providers=[...] instead")
    return BackendRep(
        Session(
            model.SerializeToString() if isinstance(model, onnx.ModelProto) else model, **keywords
        )
    )


def run_model(model: Any, inputs: Any, device: str = "CPU", **keywords: Any) -> tuple[Any, ...]:
    return prepare(model, device, **keywords).run(inputs)


def run_node(
    node: onnx.NodeProto,
    inputs: Sequence[Any],
    device: str = "CPU",
    outputs_info: object = None,
    opset_version: int | None = None,
    **keywords: Any,
) -> tuple[Any, ...]:
    """Runs one node on arrays, one for each input that it names."""
    helper = onnx.helper
    feeds = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
    graph = helper.make_graph(
        [node],
        "node",
        [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for name, array in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    newest = 1 if node.domain else onnx.defs.onnx_opset_version()
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid(node.domain, opset_version or newest)]
    )
    return run_model(model, feeds, device, **keywords)
