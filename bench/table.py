"""Results as Markdown."""

import math
from collections.abc import Sequence
from statistics import fmean


def print_table(
    title: str, rows: dict[str, dict[str, float]], formats: dict[str, str], averaged: Sequence[str]
) -> None:
    """One row per model, with the geometric mean of the `averaged` columns below."""
    lines = [["Model", *formats], ["---"] * (len(formats) + 1)]

    def cell(column: str, value: float) -> str:
        return "-" if math.isnan(value) else formats[column].format(value)

    lines += [[name, *(cell(c, row[c]) for c in formats)] for name, row in rows.items()]
    if averaged:
        logs = {c: [math.log(row[c]) for row in rows.values()] for c in averaged}
        means = {c: cell(c, math.exp(fmean(logs[c]))) for c in averaged}
        lines.append(["geometric mean", *(means.get(column, "") for column in formats)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(f"\n{title}\n")
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |", flush=True)
