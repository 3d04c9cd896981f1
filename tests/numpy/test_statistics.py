"""Means, variances, positions and the forms that skip NaNs, against NumPy."""

import warnings

import numpy as np
import pytest

import bridge

FUNCTIONS = """mean var std any all argmin argmax count_nonzero
nansum nanprod nanmin nanmax nanmean nanvar nanstd nanargmin nanargmax"""


def sample(dtype, shape, seed=0):
    """With ties, and for floats a few NaNs and infinities."""
    random = np.random.default_rng(seed)
    x = random.integers(-3, 4, shape) + (1j * random.integers(-3, 4, shape) if dtype.kind == "c" else 0)
    x = x.astype(dtype)
    if dtype.kind in "fc":
        x.flat[[1, 7, 8, 30]] = np.nan, np.inf, -0.0, -np.inf
    elif dtype.kind != "b":
        x.flat[[1, 7, 8, 30]] = (
            np.iinfo(dtype).max - 1,
            np.iinfo(dtype).max,
            np.iinfo(dtype).min,
            np.iinfo(dtype).min + 1,
        )
    return x


@pytest.mark.parametrize("function", FUNCTIONS.split())
def test_every_dtype_and_axis(back_end, function):
    dtypes = (
        "float32 int64"
        if back_end in ("emulator", "gpu")
        else "bool int8 uint32 int64 uint64 float16 float32 float64 complex64"
    )
    for dtype in map(np.dtype, dtypes.split()):
        x = sample(dtype, (5, 4, 3))
        if dtype.kind == "c" and "arg" not in function:
            x[np.isinf(x)] = 1
        for axis in (0,) if back_end == "gpu" else (None, 0, -1) if "arg" in function else (None, 1, (0, 2)):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                expected = np.asarray(getattr(np, function)(x, axis=axis, keepdims=axis == 0))
            actual = bridge.evaluate(back_end, f"{function}(x, {axis}, keepdims={axis == 0})", {"x": x})
            error = 8 * np.finfo(expected.dtype).eps if expected.dtype.kind in "fc" else 0
            slack = error * float(np.abs(x[np.isfinite(x)].astype(complex)).max())
            np.testing.assert_allclose(actual, expected, error, slack, strict=True, err_msg=f"{dtype} {axis}")
            assert error or np.array_equal(actual, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("first", [0, 1e5])
def test_variance_is_stable_far_from_zero_and_after_an_outlier(back_end, dtype, first):
    count = 3001 if back_end == "emulator" else 300_001
    x = (np.random.default_rng(1).standard_normal(count) + (1e4 if dtype == "float32" else 1e12)).astype(
        dtype
    )
    x[0] += first
    exact = np.var((x - x[1]).astype(np.longdouble), ddof=1)
    assert abs(bridge.evaluate(back_end, "var(x, ddof=1)", {"x": x}) / exact - 1) < 200 * np.finfo(dtype).eps


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_the_first_extreme_is_found_in_a_long_axis(back_end, dtype):
    x = np.ones(140_003, dtype)
    x[[131_075, 140_001]], x[[65_536, 70_000]] = 2, 0
    assert bridge.evaluate_all(back_end, "argmax(x), argmin(x)", {"x": x}) == [131_075, 65_536]


def test_reductions_of_nothing():
    actual = bridge.evaluate_all(
        "cpu", "any(x), all(x), mean(x), var(x), count_nonzero(x)", {"x": np.zeros(0)}
    )
    np.testing.assert_array_equal(actual, [False, True, np.nan, np.nan, 0])
    with pytest.raises(bridge.RefusedError, match="there is no argmax of nothing"):
        bridge.result("argmax(x)", {"x": np.zeros(0)})


def test_only_nans_have_no_position():
    x = np.array([[np.nan, np.nan], [np.nan, 1]])
    assert bridge.evaluate("cpu", "nanargmax(x, 1)", {"x": x}).tolist() == [-1, 1]
