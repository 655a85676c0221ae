"""Runs ONNX models on execution providers that are loaded at run time."""

from tenon import _native
from tenon._errors import (
    Error,
    InvalidArgumentError,
    InvalidModelError,
    NotFoundError,
    OutOfMemoryError,
    UnsupportedError,
)
from tenon._native import DeviceTensor
from tenon._providers import providers
from tenon._session import Session
from tenon._values import ValueInfo

__version__ = _native.version()


def __getattr__(name: str) -> object:
    # These need packages that are slow to import, and optional.
    if name in ("backend", "onnxruntime"):
        return __import__(f"tenon.{name}", fromlist=["*"])
    raise AttributeError(f"module 'tenon' has no attribute {name!r}")


__all__ = [
    "DeviceTensor",
    "Error",
    "InvalidArgumentError",
    "InvalidModelError",
    "NotFoundError",
    "OutOfMemoryError",
    "Session",
    "UnsupportedError",
    "ValueInfo",
    "providers",
]
