"""Whether a workload's results are NumPy's."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

import workloads

# They have a sum or an `exp`. The bits of the others are promised.
INEXACT = ("swiglu", "add-norm", "softmax", "rmsnorm", "layernorm", "column-statistics", "random")


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _is_near(actual: Any, expected: Any) -> bool:
    """A narrow float is rounded from a float32 that may differ, so a few go to the next value."""
    info = ml_dtypes.finfo(expected.dtype)  # type: ignore[no-untyped-call]
    a, b = actual.astype(np.float64), expected.astype(np.float64)
    noise = 4e-6 * np.abs(b).max()
    if info.bits == 32:
        return bool(np.all(np.abs(a - b) <= 4e-6 * np.abs(b) + noise))
    step = np.maximum(float(info.eps) * np.abs(b), float(info.smallest_subnormal))
    return bool(np.all(np.abs(a - b) <= step + noise) and np.mean(a != b) < 0.005)


def difference_in_gradients(case: str, results: Sequence[Any]) -> str | None:
    """The cotangent was the result, so they are those of half its square. NumPy takes a difference."""
    function, operands = workloads.CASES[case][0], workloads.operands(case, small=True)
    wide = [operand.astype(np.float32) for operand in operands]
    for at, gradient in enumerate(results[1:]):
        way = gradient.astype(np.float32)
        step = 1e-2 / np.abs(way).max()
        ends = [function(*wide[:at], wide[at] + side * step * way, *wide[at + 1 :]) for side in (1, -1)]
        slope = np.sum((ends[0] - ends[1]) * results[0].astype(np.float64)) / (2 * step)
        if not np.isclose(slope, np.sum(way * way, dtype=np.float64), rtol=0.03, atol=0):
            return f"gradient {at} differs from NumPy's"
    return None


def difference(case: str, results: Sequence[Any], is_strict: bool = True) -> str | None:
    """Of NumPy arrays from the small operands. Other libraries may skip roundings, and narrow an index."""
    wanted = as_tuple(workloads.CASES[case][0](*workloads.operands(case, small=True)))
    if len(results) != len(wanted):
        return f"{len(results)} results, not {len(wanted)}"
    for at, (actual, expected) in enumerate(zip(results, map(np.asarray, wanted), strict=True)):
        may_narrow = not is_strict and expected.dtype == np.int64
        if actual.shape != expected.shape or (actual.dtype != expected.dtype and not may_narrow):
            return f"result {at} is {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
        if not is_strict:
            agrees = np.isclose(actual.astype(float), expected.astype(float), rtol=0.02, atol=0).mean() > 0.9
        elif case.startswith(INEXACT) and expected.dtype.kind not in "iu":
            agrees = _is_near(actual, expected)
        else:
            agrees = actual.tobytes() == expected.tobytes()
        if not agrees:
            return f"result {at} differs from NumPy's"
    return None
