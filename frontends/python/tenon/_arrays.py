"""The slow path for inputs that the native module cannot read where they are."""

from typing import Any

import numpy as np
import numpy.typing as npt

from tenon._errors import InvalidArgumentError


def as_dense_array(name: str, value: Any, declared_type: str) -> npt.NDArray[Any]:
    """Returns a contiguous, aligned array in native byte order.

    An array keeps its element type. Lists and Python numbers have none, and take the declared one.
    """
    try:
        if isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value)
        elif hasattr(value, "__dlpack__"):
            array = np.from_dlpack(value.detach() if hasattr(value, "detach") else value)
        else:
            array = np.asarray(value)
            if declared_type != "undefined" and array.dtype.kind in "biuf":
                array = _as_declared(array, np.dtype(declared_type))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"cannot use '{name}' as a tensor: {error}") from error
    if array.dtype.kind not in "biufc" or array.dtype.char in "gG":
        found = type(value).__name__ if array.dtype == object else f"an array of {array.dtype}"
        raise InvalidArgumentError(f"'{name}' is {found}, expected an array of numbers")
    return np.array(array, dtype=array.dtype.newbyteorder("="), order="C")


def _as_declared(array: npt.NDArray[Any], dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    if dtype.kind in "biu" and not np.array_equal(converted, array):
        raise ValueError(f"its values do not fit {dtype}")
    return converted
