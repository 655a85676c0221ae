"""Writes docs/operators.md: python -m tools.operator_table [PATH]."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import onnx
from onnx import defs
from tenon import _native

from tools.paths import ROOT

PROVIDERS = ["cpu", "onednn", "vulkan", "openvino"]
CASES = Path(onnx.__file__).parent / "backend/test/data/node"
HEADING = """# Operators

`./dev operators` writes this page. It offers each provider one of ONNX's cases for each operator
and each type of first input, and lists the types that it takes. "Yes" is all of those, "core" means
that the host runs it, and "body" that it runs as its function body. A provider may still decline a
node for its attributes, and `tenon explain` then says why. [Limits](limits.md) has what `cpu`
leaves out.
"""


def samples() -> dict[str, dict[str, Path]]:
    """By operator and type, the case of one node with the fewest attributes and outputs."""
    models = {path: onnx.load(path) for path in sorted(CASES.glob("*/model.onnx"))}
    nodes = {
        path: model.graph.node[0]
        for path, model in models.items()
        if len(model.graph.node) == 1 and "expanded" not in path.parent.name
    }
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(
        nodes, key=lambda path: len(nodes[path].attribute) + len(nodes[path].output)
    ):
        graph = models[path].graph
        first = [*graph.input, *graph.output][0].type
        kind = (
            onnx.TensorProto.DataType.Name(first.tensor_type.elem_type).lower()
            if first.HasField("tensor_type")
            else "containers"
        )
        found[f"{nodes[path].domain}.{nodes[path].op_type}".lstrip(".")].setdefault(kind, path)
    return found


def offer(path: Path, provider: str) -> _native.Session:
    options = _native.Options()
    options.providers, options.fallback, options.cache = [provider], False, False
    options.partition_only, options.optimize = True, False
    model = onnx.load(path)
    # ONNX's cases have the newest opset, which would hide all that a provider has in older ones.
    node = model.graph.node[0]
    if (
        not node.domain
        and model.opset_import[0].version > 21
        and not defs.get_schema(node.op_type).has_function  # type: ignore[attr-defined]
        and defs.has(node.op_type, 21)
        and provider == "openvino"
    ):
        model.opset_import[0].version = 21
    return _native.Session(model.SerializeToString(), options, {})


def cell(op: str, cases: dict[str, Path], provider: str) -> str:
    taken = {}
    for kind, path in cases.items():
        try:
            nodes = json.loads(offer(path, provider).explain())
        except ValueError:  # The older opset lacks this type.
            continue
        if all(node["provider"] for node in nodes):
            taken[kind] = {node["provider"] if node["op"] == op else "body" for node in nodes} or {
                "core"
            }
    ways = set().union(*taken.values())
    types = "yes" if len(taken) == len(cases) else ", ".join(sorted(taken))
    return (
        "core"
        if "core" in ways and provider not in ways
        else f"{types} (body)"
        if ways == {"body"}
        else types
    )


def without_cases(tested: set[str]) -> list[str]:
    """The operators that cpu's sources register, and that have no case of one node."""
    sources = [*ROOT.glob("plugins/cpu/ops/**/*.cc"), ROOT / "core/partition/placement.cc"]
    names = set(re.findall(r'"([\w.]+)"', "".join(path.read_text() for path in sources)))
    known = {f"{each.domain}.{each.name}".lstrip(".") for each in defs.get_all_schemas()}
    own = {name for name in names if name.startswith(("com.microsoft.", "Simplified"))}
    return sorted(
        ({name for name in known if names & {name, name.removeprefix("ai.onnx.ml.")}} | own)
        - tested
    )


def page() -> str:
    cases = samples()
    # While one session lives, a device stays open.
    held = [offer(cases["Abs"]["float"], provider) for provider in PROVIDERS]
    rows = [["Operator", *PROVIDERS], ["---"] * (1 + len(held))]
    rows += [
        [op, *(cell(op, cases[op], provider) for provider in PROVIDERS)] for op in sorted(cases)
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    others = "".join(f"- {name}\n" for name in without_cases(set(cases)))
    rest = "ONNX has no such case for these, which `cpu` or the core runs:"
    return f"{HEADING}\n{table}\n{rest}\n\n{others}"


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else ROOT / "docs/operators.md").write_text(page())
