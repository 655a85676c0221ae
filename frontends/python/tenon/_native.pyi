from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

TypeDescription: TypeAlias = tuple[int, str, list[int | str | None], TypeDescription | None]
ValueDescription: TypeAlias = tuple[str, TypeDescription, bool]

def version() -> str: ...
def list_providers(plugin_path: str, /) -> str: ...

class Options:
    providers: list[str]
    fallback: bool
    threads: int
    optimize: bool
    memory_limit: int
    cache: bool
    cache_dir: str | PathLike[str]
    sealed: list[str | PathLike[str]]
    base_dir: str | PathLike[str]
    options: dict[str, str]
    shapes: list[dict[str, list[int]]]
    partition_only: bool
    plugin_path: str
    def set_precision(self, name: str, /) -> None: ...

class DeviceTensor:
    @property
    def device(self) -> str: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def numpy(self) -> npt.NDArray[Any]: ...
    def __array__(self, *dtype: object, **options: object) -> npt.NDArray[Any]: ...

def from_bytes(type_name: str, shape: Sequence[int], data: bytes, /) -> DeviceTensor: ...
def from_strings(shape: Sequence[int], texts: Sequence[bytes], /) -> DeviceTensor: ...
def from_items(kind: int, items: Sequence[DeviceTensor], /) -> DeviceTensor: ...

class Session:
    def __init__(
        self,
        model: str | bytes | bytearray | memoryview,
        options: Options,
        initializers: dict[str, Any],
    ) -> None: ...
    def run(
        self,
        output_names: Sequence[str] | None,
        feeds: dict[str, Any],
        kept: Sequence[str] | None,
        donated: dict[str, str] | None,
        /,
    ) -> list[Any]: ...
    def upload(self, feed: dict[str, Any], /) -> DeviceTensor: ...
    def inputs(self) -> list[ValueDescription]: ...
    def outputs(self) -> list[ValueDescription]: ...
    def explain(self) -> str: ...
    def stats(self) -> str: ...
