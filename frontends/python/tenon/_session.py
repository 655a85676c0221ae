from __future__ import annotations

import json
import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from tenon import _native
from tenon._errors import InvalidArgumentError
from tenon._providers import is_path, plugin_path_for
from tenon._values import ValueInfo, value_info

PathLike = str | os.PathLike[str]
Shapes = Mapping[str, Sequence[int]]


class Session:
    """A model, compiled and ready to run from any number of threads.

    Args:
        model: The path of an .onnx file, or its bytes.
        providers: Names or library paths, in order of preference.
        fallback: Whether cpu takes the nodes that the listed providers decline.
        threads: The most that one run uses. By default, one per usable core.
        precision: The least precision that providers may use. By default, the model's own.
        optimize: Whether constants are folded and operators fused.
        shapes: Sets of input shapes, such as [{"x": (1, 3, 224, 224)}]. Each is compiled now, and
            no other can be run.
        memory_limit: Bytes of working memory for all runs together, and for each output.
        cache: Whether packed weights are kept and shared.
        cache_dir: Where. Weights from memory reach a disk only if this is given.
        sealed: Read-only caches made by `tenon cache warm --seal`.
        base_dir: Where external data lies. By default, beside the model's file.
        initializers: Arrays to use in place of the model's initializers of these names.
        options: Providers' options, such as {"cpu.isa": "avx2"}.
    """

    def __init__(
        self,
        model: PathLike | bytes | bytearray | memoryview,
        *,
        providers: Sequence[PathLike] | PathLike = ("cpu",),
        fallback: bool = True,
        threads: int | None = None,
        precision: Literal["f32", "f16", "bf16"] | None = None,
        optimize: bool = True,
        shapes: Sequence[Shapes] | Shapes = (),
        memory_limit: int | None = None,
        cache: bool = True,
        cache_dir: PathLike | None = None,
        sealed: Sequence[PathLike] | PathLike = (),
        base_dir: PathLike | None = None,
        initializers: Mapping[str, Any] | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        if not isinstance(model, bytes | bytearray | memoryview):
            if not isinstance(model, str | os.PathLike):
                raise TypeError(f"the model is a {type(model).__name__}, expected a path or bytes")
            model = os.fsdecode(model)
        settings = _native.Options()
        settings.providers = [os.fspath(provider) for provider in _listed(providers)]
        settings.plugin_path = plugin_path_for(settings.providers)
        settings.fallback = fallback
        settings.threads = _positive("threads", threads)
        settings.set_precision(precision or "f32")
        settings.optimize = optimize
        settings.shapes = _sets_of_shapes([shapes] if isinstance(shapes, Mapping) else shapes)
        settings.memory_limit = _positive("memory_limit", memory_limit)
        settings.cache = cache
        settings.cache_dir = cache_dir or ""
        settings.sealed = _listed(sealed)
        settings.base_dir = base_dir or ""
        settings.options = {name: str(value) for name, value in (options or {}).items()}
        self._native: _native.Session | None = _native.Session(
            model, settings, dict(initializers or {})
        )
        # A buffer may change or be closed, so the session does not hold on to one.
        self._model = (
            _anchored(model)
            if isinstance(model, str)
            else model
            if isinstance(model, bytes)
            else None
        )
        self._keywords: dict[str, Any] = {
            "providers": [
                _anchored(each) if is_path(each) else each for each in settings.providers
            ],
            "fallback": fallback,
            "threads": threads,
            "precision": precision,
            "optimize": optimize,
            "shapes": settings.shapes,
            "memory_limit": memory_limit,
            "cache": cache,
            "cache_dir": cache_dir and _anchored(cache_dir),
            "sealed": [_anchored(each) for each in _listed(sealed)],
            "base_dir": base_dir and _anchored(base_dir),
            "initializers": dict(initializers or {}),
            "options": settings.options,
        }

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        *,
        keep: Sequence[str] = (),
        donate: Mapping[str, str] | None = None,
    ) -> list[Any]:
        """Computes the named outputs, or all of them, with the GIL released.

        An input is a NumPy array, anything with DLPack, a list or a DeviceTensor. Contiguous ones
        are not copied. The results are new arrays, which torch.from_dlpack takes without a copy.
        Those named in `keep` are DeviceTensors instead, and stay where they were made.
        `donate` maps inputs to outputs of the same shape, which are written over them.
        """
        if isinstance(output_names, str):
            raise TypeError(f"output_names is a string, expected a list such as {[output_names]}")
        if isinstance(keep, str):
            raise TypeError(f"keep is a string, expected a list such as {[keep]}")
        if not isinstance(input_feed, dict):
            if not isinstance(input_feed, Mapping):
                raise TypeError(f"input_feed is a {type(input_feed).__name__}, expected a dict")
            input_feed = dict(input_feed)
        if donate is not None and not isinstance(donate, Mapping):
            raise TypeError(f"donate is a {type(donate).__name__}, expected a dict")
        session = self._native or self._open()
        return session.run(
            output_names or None, input_feed, keep or None, dict(donate) if donate else None
        )

    def upload(self, name: str, value: Any) -> _native.DeviceTensor:
        """Copies an input to the device that first reads it, to be fed to any number of runs."""
        return self._open().upload({name: value})

    def get_inputs(self) -> list[ValueInfo]:
        """The inputs that a run must feed."""
        return [value_info(value) for value in self._open().inputs() if not value[2]]

    def get_overridable_initializers(self) -> list[ValueInfo]:
        """The inputs that have a default."""
        return [value_info(value) for value in self._open().inputs() if value[2]]

    def get_outputs(self) -> list[ValueInfo]:
        return [value_info(value) for value in self._open().outputs()]

    def explain(self) -> list[dict[str, Any]]:
        """For each node: its op, provider and partition, and why other providers declined it."""
        nodes: list[dict[str, Any]] = json.loads(self._open().explain())
        return nodes

    def stats(self) -> dict[str, Any]:
        """What the cache did for this session, and where its weights are."""
        stats: dict[str, Any] = json.loads(self._open().stats())
        return stats

    def close(self) -> None:
        """Frees the session once the runs in progress end. Their results stay valid."""
        self._native = self._model = None
        self._keywords = {}

    def __getstate__(self) -> tuple[str | bytes, dict[str, Any]]:
        """A session is pickled as its model and options, and made anew from them."""
        self._open()
        if self._model is None:
            raise TypeError("to pickle a session, give it its model as a path or as bytes")
        return self._model, self._keywords

    def __setstate__(self, state: tuple[str | bytes, dict[str, Any]]) -> None:
        Session.__init__(self, state[0], **state[1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> _native.Session:
        session = self._native
        if session is None:
            raise InvalidArgumentError("the session is closed")
        return session


def _listed(paths: Sequence[PathLike] | PathLike) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _anchored(path: PathLike) -> str:
    """The same place from any working directory. It spares the import of pathlib."""
    return os.path.join("" if os.path.isabs(path) else os.getcwd(), path)  # noqa: PTH109, PTH117, PTH118


def _sets_of_shapes(sets: Sequence[Shapes] | None) -> list[dict[str, list[int]]]:
    try:
        return [{name: [*map(operator.index, each[name])] for name in each} for each in sets or ()]
    except (IndexError, TypeError):
        raise TypeError(f"shapes is {sets!r}, expected a list such as [{{'x': (1, 3)}}]") from None


def _positive(name: str, value: int | None) -> int:
    if value is not None and not 0 < value < 2**63:
        raise InvalidArgumentError(f"{name} is {value}, expected a positive number or None")
    return int(value or 0)
