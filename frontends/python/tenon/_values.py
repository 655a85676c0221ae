"""A model's inputs and outputs, described as onnxruntime describes them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tenon._native import TypeDescription, ValueDescription

SEQUENCE, MAP, OPTIONAL = 2, 3, 4
_ONNX_NAMES = {"float32": "float", "float64": "double"}


class ValueInfo(NamedTuple):
    name: str
    type: str
    """Such as 'tensor(float)'."""
    shape: list[int | str | None]
    """A dynamic dimension is its name, or None."""


def value_info(description: ValueDescription) -> ValueInfo:
    name, value_type, _ = description
    return ValueInfo(name, _type_text(value_type), value_type[2])


def _type_text(description: TypeDescription) -> str:
    kind, element, _, contained = description
    element = _ONNX_NAMES.get(element, element)
    if contained is None:
        return f"tensor({element})"
    prefix = {SEQUENCE: "seq(", MAP: f"map({element},", OPTIONAL: "optional("}[kind]
    return f"{prefix}{_type_text(contained)})"
