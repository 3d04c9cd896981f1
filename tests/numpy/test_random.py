"""Random expressions, and a few that chance would miss."""

import numpy as np
import pytest

import bridge
from comparison import check_cases
from oracle import Oracle, differences
from random_case import Case

# For each size, the number of cases. The large ones reach the tiled kernels and the threads. A GPU compiles a
# kernel for each step of each case.
COUNTS = {
    "reference": {1: 50, 30: 250, 2000: 50},
    "cpu": {1: 50, 30: 250, 2000: 200, 40_000: 40, 300_000: 12},
    "emulator": {1: 20, 30: 60, 2000: 40, 40_000: 8, 300_000: 4},
    "gpu": {1: 10, 30: 30, 2000: 20, 40_000: 20, 300_000: 40, 3_000_000: 10},
}


def test_random_expressions(back_end, scale, capsys):
    cases = [
        (Case, (seed, size))
        for size, count in COUNTS[back_end].items()
        for seed in range(max(1, round(count * scale)))
    ]
    assert check_cases(back_end, cases, capsys) < 0.1  # It is about 0.03.


@pytest.mark.parametrize("side", [2, 91, 512])
def test_a_matrix_plus_its_transpose_into_itself(back_end, side):
    a = np.arange(side * side).reshape(side, side)
    expected = a + a.T
    assert np.array_equal(bridge.evaluate(back_end, "a + a.T", {"a": a}, out=a), expected)


def test_a_bool_may_be_any_byte(back_end):
    a = np.arange(300 * 512).astype(np.uint8).reshape(300, 512).view(bool)
    tidy = a.view(np.uint8) != 0
    for text in (
        "~a",
        "a.T & (a.T == True)",
        "a + 1",
        "sum(a, axis=0)",
        "max(a, axis=1)",
        "where(a, a, False)",
    ):
        actual = bridge.evaluate(back_end, text, {"a": a})
        assert not differences(actual, Oracle({"a": tidy})(text)).any(), text


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_sum_is_as_accurate_as_a_pairwise_one(back_end, axis):
    """Adding 0.1 one term at a time is off by a thousandth here."""
    a = np.full((2, 200_000) if axis else (200_000, 2), 0.1, np.float32)
    sums = bridge.evaluate(back_end, f"sum(a, axis={axis})", {"a": a})
    assert sums == pytest.approx([200_000 * float(a[0, 0])] * 2, rel=1e-6)
