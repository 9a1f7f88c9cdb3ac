"""The check that a result passes before its time counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# As fractions of the largest expected value. Integers must be exact.
TOLERANCES = {"float32": 1e-4, "float64": 1e-12}


def check(who: str, result: Array, expected: Array, tolerance: float | None = None) -> None:
    """Exits if the largest difference is too large."""
    if result.shape != expected.shape or result.dtype != expected.dtype:
        raise SystemExit(
            f"error: {who} gave {result.dtype} {result.shape},"
            f" not {expected.dtype} {expected.shape}"
        )
    difference = float(np.abs(result.astype(np.float64) - expected).max())
    if tolerance is None:
        tolerance = TOLERANCES.get(expected.dtype.name, 0)
    if not difference <= tolerance * np.abs(expected).max():  # Written so that a NaN fails.
        raise SystemExit(f"error: {who} is wrong by {difference:.2g}")
