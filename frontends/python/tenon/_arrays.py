"""The slow path, for values that the native module cannot read or give where they are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from tenon import _native
from tenon._errors import InvalidArgumentError
from tenon._values import MAP, OPTIONAL, SEQUENCE

if TYPE_CHECKING:
    from tenon._native import TypeDescription

_PACKED_BITS = {"int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}


def dtype_of(name: str) -> np.dtype[Any]:
    if name == "string":
        return np.dtype(object)
    if hasattr(np, name) or name == "bool":
        return np.dtype(name)
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def as_input(
    name: str, value: Any, declared: TypeDescription | None
) -> npt.NDArray[Any] | _native.DeviceTensor:
    """A dense array that the native module reads in place, or else Tenon's own copy."""
    kind, element, _, contained = declared or (0, "undefined", [], None)
    if kind == OPTIONAL:
        return _native.from_items(kind, []) if value is None else as_input(name, value, contained)
    if kind == SEQUENCE and isinstance(value, list | tuple):
        return _native.from_items(
            kind, [_copied(as_input(name, item, contained)) for item in value]
        )
    if kind == MAP and isinstance(value, Mapping) and contained:
        parts = [
            _as_array(name, [*value], element),
            _as_array(name, [*value.values()], contained[1]),
        ]
        return _native.from_items(kind, [_copied(part) for part in parts])
    if kind in (SEQUENCE, MAP):
        raise InvalidArgumentError(
            f"'{name}' is {type(value).__name__}, expected a {'dict' if kind == MAP else 'list'}"
        )
    array = _as_array(name, value, element)
    return array if array.dtype.isbuiltin == 1 and array.dtype.kind in "biufc" else _copied(array)


def from_bytes(data: bytes, type_name: str, shape: tuple[int, ...]) -> npt.NDArray[Any]:
    """An output of one of ml_dtypes's types."""
    codes: npt.NDArray[Any] = np.frombuffer(bytearray(data), np.uint8)
    if bits := _PACKED_BITS.get(type_name):
        codes = codes[:, None] >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
        codes = codes.ravel()[: np.prod(shape, dtype=int)]
    return codes.view(dtype_of(type_name)).reshape(shape)


def _as_array(name: str, value: Any, declared_type: str) -> npt.NDArray[Any]:
    """Contiguous, aligned and in native byte order.

    An array keeps its element type. Lists and Python numbers have none, and take the declared one.
    """
    try:
        if isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value)
        elif hasattr(value, "__dlpack__"):
            array = np.from_dlpack(value.detach() if hasattr(value, "detach") else value)
        else:
            array = np.asarray(value, object if declared_type == "string" else None)
            if declared_type != "undefined" and array.dtype.kind in "biuf":
                array = _as_declared(array, dtype_of(declared_type))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"cannot use '{name}' as a tensor: {error}") from error
    if array.dtype.kind in "OSTU" and all(isinstance(each, str | bytes) for each in array.flat):
        return array.astype(object)
    if array.dtype.type.__module__ == "ml_dtypes":
        return np.array(array, order="C")
    if array.dtype.kind not in "biufc" or array.dtype.char in "gG":
        found = type(value).__name__ if array.dtype == object else f"an array of {array.dtype}"
        raise InvalidArgumentError(f"'{name}' is {found}, expected an array of numbers or strings")
    return np.array(array, dtype=array.dtype.type, order="C")


def _as_declared(array: npt.NDArray[Any], dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    if ("int" in dtype.name or dtype.kind == "b") and not np.array_equal(converted, array):
        raise ValueError(f"its values do not fit {dtype}")
    return converted


def _copied(array: npt.NDArray[Any] | _native.DeviceTensor) -> _native.DeviceTensor:
    if isinstance(array, _native.DeviceTensor):
        return array
    if array.dtype == object:
        texts = [
            each.encode(errors="surrogateescape") if isinstance(each, str) else each
            for each in array.flat
        ]
        return _native.from_strings(array.shape, texts)
    data = array.tobytes()
    if bits := _PACKED_BITS.get(array.dtype.name):
        codes = np.frombuffer(data + bytes(-len(data) % (8 // bits)), np.uint8) & (1 << bits) - 1
        shifted = codes.reshape(-1, 8 // bits) << np.arange(0, 8, bits, dtype=np.uint8)
        data = shifted.sum(axis=1, dtype=np.uint8).tobytes()
    return _native.from_bytes(array.dtype.name, array.shape, data)
