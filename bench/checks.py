"""What must hold before anything is timed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from bench.models import Feeds

Outputs = Sequence[npt.NDArray[Any]]
Run = Callable[[Feeds], Outputs]

# Relative to the largest output.
TOLERANCE = 1e-4
LEAST_RESPONSE = 100 * TOLERANCE
LEAST_COSINE = 0.999


class RefusedError(Exception):
    """A measurement would mean nothing."""


def difference(actual: Outputs, expected: Outputs) -> float:
    """The largest difference, relative to the largest expected value. NaN counts as infinite."""
    worst = 0.0
    for got, want in zip(actual, expected, strict=True):
        if got.shape != want.shape or got.dtype != want.dtype:
            return np.inf
        got, want = got.astype(np.float64), want.astype(np.float64)
        error = np.abs(got - want).max() / max(np.abs(want).max(), np.finfo(np.float32).tiny)
        worst = max(worst, np.inf if np.isnan(error) else float(error))
    return worst


def cosine(actual: Outputs, expected: Outputs) -> float:
    """The least among the outputs."""
    pairs = zip(actual, expected, strict=True)
    cosines = [np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b)) for a, b in pairs]
    return float(np.nan_to_num(np.min(cosines)))


def require_match(name: str, actual: Outputs, expected: Outputs, precision: str = "f32") -> float:
    error = difference(actual, expected)
    if precision != "f32" and np.isfinite(error):
        if (found := cosine(actual, expected)) < LEAST_COSINE:
            raise RefusedError(f"{name} has a cosine of {found:.4f} with the reference")
    elif error > TOLERANCE:
        raise RefusedError(
            f"{name} differs from the reference by {error:.2g} of the largest output"
        )
    return error


def require_matches(outputs: Mapping[str, Outputs], expected: Outputs, precision: str) -> None:
    """A peer that misses the cosine in 16 bits only gains by that, so it is timed all the same."""
    for name, actual in outputs.items():
        if (
            precision != "f32"
            and not name.startswith("Tenon")
            and cosine(actual, expected) < LEAST_COSINE
        ):
            print(f"{name} has a cosine of only {cosine(actual, expected):.4f} with the reference")
        else:
            require_match(name, actual, expected, precision)


def require_response(run: Run, feeds: Feeds, other_feeds: Feeds) -> None:
    """Any kernel would pass on a model that ignores its input."""
    response = difference([output.copy() for output in run(other_feeds)], run(feeds))
    if response < LEAST_RESPONSE:
        raise RefusedError(f"its output barely depends on its input (by {response:.2g})")
