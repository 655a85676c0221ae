"""Tenon's providers within an unmodified ONNX Runtime."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from tenon._errors import InvalidArgumentError, UnsupportedError
from tenon._providers import plugin_path_for
from tenon._session import PathLike, _listed

NAME = "TenonExecutionProvider"
_OLDEST_HOST = (1, 24)
_registering = threading.Lock()


def library_path() -> str:
    """The bridge, for onnxruntime.register_execution_provider_library."""
    return str(Path(__file__).parent / "lib/libtenon-onnxruntime.so")


def session(
    model: PathLike | bytes,
    providers: Sequence[PathLike] | PathLike = ("cpu",),
    *,
    threads: int | None = None,
    precision: Literal["f32", "f16", "bf16"] | None = None,
    cache: bool = True,
    cache_dir: PathLike | None = None,
    options: Mapping[str, object] | None = None,
    session_options: Any = None,
) -> Any:
    """An onnxruntime.InferenceSession in which these providers take what they can.

    The keywords are those of tenon.Session. `session_options` are ONNX Runtime's, and get the
    bridge added, so they serve one session.
    """
    import onnxruntime

    names = [os.fspath(provider) for provider in _listed(providers)]
    if any("," in name for name in names):
        raise InvalidArgumentError(f"a provider's path must have no comma: {names}")
    settings = session_options or onnxruntime.SessionOptions()
    if threads is not None:
        settings.intra_op_num_threads = threads
    # Its idle workers would spin on the cores that Tenon's need.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    values = {
        "providers": ",".join(names),
        "plugin_path": plugin_path_for(names),
        "threads": settings.intra_op_num_threads,
        "precision": precision or "f32",
        "cache": int(cache),
        "cache_dir": os.fspath(cache_dir or ""),
        **(options or {}),
    }
    settings.add_provider_for_devices(_devices(), {k: str(v) for k, v in values.items() if v != ""})
    # Its fallback would answer a failure by running on without the bridge.
    return onnxruntime.InferenceSession(model, settings, enable_fallback=False)


def _devices() -> list[Any]:
    import onnxruntime

    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _OLDEST_HOST:
        oldest = ".".join(map(str, _OLDEST_HOST))
        raise UnsupportedError(
            f"Tenon needs ONNX Runtime {oldest} or newer, not {onnxruntime.__version__}"
        )
    with _registering:
        if all(device.ep_name != NAME for device in onnxruntime.get_ep_devices()):
            onnxruntime.register_execution_provider_library(NAME, library_path())
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == NAME][:1]
