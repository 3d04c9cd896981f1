"""FP8 and FP4 against ml_dtypes."""

import itertools

import numpy as np
import pytest

import bridge
from oracle import cast, differences
from values import DTYPES, MINIFLOATS, edge_values, finfo, from_parts, is_floating

# Older versions cast wide numbers by way of float32.
ROUNDS_TWICE = np.float64(1.0625 + 2**-40).astype(MINIFLOATS[0]) == 1

each_minifloat = pytest.mark.parametrize("minifloat", MINIFLOATS, ids=str)


def check(back_end, text, operands, expected):
    actual = bridge.evaluate(back_end, text, operands)
    wrong = differences(actual, expected)
    shown = [array[wrong][:8] for array in np.broadcast_arrays(*operands.values(), actual, expected)]
    assert not wrong.any(), f"{text} of {operands['a'].dtype}; operands, ours, theirs: {shown}"


def every_value(dtype):
    return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)


def around_the_boundaries(minifloat, dtype):
    """Each value, each midpoint up to the one that overflows, and what lies next to those."""
    values = np.unique(abs(edge_values(minifloat).astype(float)))
    values = values[np.isfinite(values)]
    beyond = values[-1] + 2.0 ** np.floor(np.log2(values[-1])) * float(finfo(minifloat).eps)
    values = np.concatenate([[0], values, [beyond]])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2])
    if is_floating(dtype):
        points = points.astype(finfo(dtype).dtype)
        near = np.concatenate(
            [np.nextafter(points, 0), points, np.nextafter(points, np.inf), edge_values(points.dtype)]
        )
        signed = np.concatenate([near, -near])
        return from_parts(signed, signed[::-1], dtype) if dtype.kind == "c" else signed
    info = np.iinfo(dtype)
    near = {sign * int(point) + step for point in points for sign in (1, -1) for step in (-1, 0, 1)}
    return np.array(sorted(n for n in near | {info.min, info.max} if info.min <= n <= info.max), dtype)


@each_minifloat
def test_casts_to_it(back_end, minifloat):
    for source in DTYPES + MINIFLOATS:
        if ROUNDS_TWICE and not np.can_cast(source, np.complex64) and source not in MINIFLOATS:
            continue
        if source.kind == "b":
            a = edge_values(source)
        else:
            a = every_value(source) if source.itemsize <= 2 else around_the_boundaries(minifloat, source)
        # Older versions also round subnormal floats wrongly, and cannot cast between all their types.
        if ROUNDS_TWICE and source not in MINIFLOATS and is_floating(source):
            size = abs(a.real.astype(float))
            a = a[~((size > 0) & (size < 2.0**-126))]
        real = a.astype(np.float32) if source in MINIFLOATS and source != minifloat else a
        check(
            back_end,
            f"a.astype({minifloat.name})",
            {"a": a},
            (real.real if source.kind == "c" else real).astype(minifloat),
        )


@each_minifloat
def test_casts_from_it(back_end, minifloat):
    a = every_value(minifloat)
    for target in DTYPES:
        # What an integer cannot hold saturates, which ml_dtypes leaves to the CPU.
        expected = cast(a.astype(float), target) if target.kind in "iu" else a.astype(target)
        check(back_end, f"a.astype({target.name})", {"a": a}, expected)


def test_promotion():
    for minifloat, other in itertools.product(MINIFLOATS, DTYPES + MINIFLOATS):
        for a, b in itertools.permutations([np.ones(1, minifloat), np.ones(1, other)]):
            assert bridge.result("a + b", {"a": a, "b": b})[1] == (a + b).dtype, (a.dtype, b.dtype)
        for number in (True, 1, 1.5, 1j):
            a = np.ones(1, minifloat)
            assert bridge.result("a * b", {"a": a, "b": number})[1] == (a * number).dtype


@each_minifloat
def test_arithmetic_rounds_once_from_float32(back_end, minifloat):
    a, b = edge_values(minifloat)[:, None], edge_values(minifloat)
    for text, expected in {
        "a + b": a + b,
        "a * b": a * b,
        "a < b": a < b,
        "where(a < b, a, b)": np.where(a < b, a, b),
    }.items():
        check(back_end, text, {"a": a, "b": b}, expected)


@each_minifloat
def test_nextafter_is_refused(minifloat):
    with pytest.raises(bridge.RefusedError, match=f"not defined for {minifloat.name}"):
        bridge.result("nextafter(a, a)", {"a": edge_values(minifloat)})
