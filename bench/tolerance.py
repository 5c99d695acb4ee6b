"""The rule of `ingot verify`, written apart from the compiler for the checks and benchmarks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

F16_L2_LIMIT, BF16_L2_LIMIT = 5e-3, 4e-2
L2_LIMITS_IN_ONE_ELEMENT = 3


def mismatch(got: NDArray[Any], want: NDArray[Any], l2_limit: float | None = None) -> str | None:
    """Why the answer is wrong, if it is. `l2_limit` is for one that was computed in 16 bits."""
    if got.shape != want.shape:
        return f"shape {got.shape}, expected {want.shape}"
    if got.dtype != want.dtype:
        return f"type {got.dtype}, expected {want.dtype}"
    if want.dtype.kind != "f":
        wrong = int(np.sum(got != want))
        return f"{wrong} values differ" if wrong > (0.02 * want.size if l2_limit else 0) else None
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return "a NaN or infinity is missing"
    size = np.abs(want[finite].astype(np.float64))
    error = np.abs(got[finite].astype(np.float64) - want[finite])
    if l2_limit:
        good = np.linalg.norm(error) <= l2_limit * np.linalg.norm(size)
        good &= np.all(error <= L2_LIMITS_IN_ONE_ELEMENT * l2_limit * size.max(initial=0))
    else:
        good = np.all(error <= 1e-4 * (size + size.max(initial=0)))
    return None if good else f"error {error.max():.3g} on values up to {size.max():.3g}"
