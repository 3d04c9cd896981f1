"""Reductions that the CPU does by a search, or ends early, on arrays that take several tiles and threads."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import transom

VIEWS = ["a", "a.T", "a[::-1]", "a[:, ::-1]", "a[:, 1:-2]", "a[:, ::2]", "a[:, :3]", "a.reshape(3, -1, 503)"]


def check(name, a):
    for view in VIEWS:
        seen = eval(view)
        for axis in (None, *range(seen.ndim)):
            wanted = getattr(np, name)(seen, axis)
            assert_array_equal(transom.evaluate(f"{name}(x, {axis})", x=seen), wanted, f"{view} {axis}")
            assert_array_equal(transom.evaluate(f"{name}({view}, {axis})", a=a), wanted, f"{view} {axis}")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex64"])
def test_the_first_extreme_wins(dtype):
    rng = np.random.default_rng(0)
    a = (rng.standard_normal((600, 503)) + 6).astype(np.int8).astype(dtype)
    if a.dtype.kind in "fc":
        a[rng.integers(600, size=9), rng.integers(503, size=9)] = np.nan
    check("argmax", a)
    check("argmin", a)


@pytest.mark.parametrize("share", [0, 3e-6, 2e-3, 0.5])
def test_any_and_all_read_as_far_as_they_must(share):
    a = np.random.default_rng(1).random((1500, 503)) < share
    a[-1, -1] = True
    check("any", a)
    check("all", ~a)
    row, column = np.arange(503) % 3 == 1, np.arange(1500) % 3 == 2
    assert_array_equal(transom.matmul(a, row), a @ row, strict=True)
    assert_array_equal(transom.matmul(column, a), column @ a, strict=True)


@pytest.mark.parametrize("axis", [None, 0, 2, (0, 2), (1, 2)])
@pytest.mark.parametrize("name", ["any", "all"])
def test_truths_that_the_first_terms_settle_or_nearly(name, axis):
    shape = (1100, 3, 1200)
    for place in [None, (0, 0, 0), (-1, -1, -1), (517, 1, 33)]:
        a = np.ones(shape, bool)
        if place is not None:
            line = tuple(
                slice(None) if axis is None or at in np.ravel(axis) else place[at] for at in range(3)
            )
            a[line] = False
        for is_late in (False, True):
            if is_late and place is not None:
                a[line][(-1,) * a[line].ndim] = True
            given = a if name == "any" else ~a
            expected = getattr(np, name)(given, axis)
            out = np.flip(np.zeros(expected.shape, bool, order="F")) if expected.ndim else None
            assert np.array_equal(transom.evaluate(f"{name}(a, axis={axis})", a=given, out=out), expected)
