"""`prod` against NumPy in long double, where no partial product overflows."""

import numpy as np
import pytest

import bridge
from oracle import cast
from values import DTYPES, finfo, is_floating


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_every_dtype_and_axis(back_end, axis):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        for shape in (0, 3), (1, 1), (37, 70):
            if is_floating(dtype):
                values = rng.choice([-1, 1], shape) * np.exp(rng.normal(0, 0.03, shape))
                a = cast(values * np.exp(1j * rng.normal(size=shape)) if dtype.kind == "c" else values, dtype)
                expected = np.prod(cast(a, np.dtype(np.complex128)).astype(np.clongdouble), axis)
                actual = bridge.evaluate(back_end, f"prod(a, axis={axis})", {"a": a})
                assert actual.dtype == dtype
                tolerance = max(float(finfo(dtype).eps), 1e-13)
                np.testing.assert_allclose(cast(actual, np.dtype(np.complex128)), expected, rtol=tolerance)
            else:
                a = (2 * rng.integers(-60, 60, shape) + 1).astype(dtype)
                actual = bridge.evaluate(back_end, f"a.prod({axis})", {"a": a})
                np.testing.assert_array_equal(actual, np.prod(a, axis), strict=True)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (np.arange(1000.0), 0.0),
        ([2.0, 0.5] * 3000, 1.0),
        ([2.0**1000] * 5 + [-(2.0**-1000)] * 5 + [3], -3.0),
        ([2.0**-1000, 2.0**-74], 5e-324),
        ([1e300] * 3, np.inf),
        ([-1e-300] * 3, -0.0),
        ([np.inf, 1e-300, 1e-300], np.inf),
        ([np.inf, 0.0, 2.0], np.nan),
        ([1 + 1j, 0.5 - 0.5j] * 3000 + [2j], 2j),
    ],
)
def test_partial_products_never_overflow(back_end, terms, expected):
    np.testing.assert_equal(bridge.evaluate(back_end, "prod(a)", {"a": np.array(terms)})[()], expected)
