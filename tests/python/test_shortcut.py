"""A repeated call takes the native shortcut, and must notice whatever has changed since the first."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import transom


def thrice(text, **operands):
    results = [transom.evaluate(text, **operands) for _ in range(3)]
    for result in results[1:]:
        assert_array_equal(result, results[0], strict=True)
    return results[-1]


def test_a_repeated_call_runs_no_general_route(monkeypatch):
    a = np.arange(6.0).reshape(2, 3)
    calls = [
        lambda: transom.evaluate("a * k + b", a=a, k=2, b=np.float32(1)),
        lambda: transom.transpose(a),
        lambda: transom.sum(a, 0),
        lambda: transom.matmul(a, a.T),
    ]
    firsts = [call() for call in calls]
    monkeypatch.setattr(transom, "_route", None)
    for call, first in zip(calls, firsts, strict=True):
        assert_array_equal(call(), first, strict=True)


def test_one_text_follows_its_operands():
    a = np.arange(12, dtype=np.int32).reshape(3, 4)
    for given in (a, a.T, a[::-1, ::2], a.astype(">i4"), a.astype(np.float16), a[0], a[:0], a[0, 0]):
        for k in (2, 2.5, True, 1j, np.int64(3), np.float32(0.5)):
            assert_array_equal(thrice("a * k", a=given, k=k), given * k, strict=True)


def test_a_scalar_can_change_the_dtype_or_be_refused():
    a = np.arange(4, dtype=np.int8)
    for k in (2, -1, 3):
        assert_array_equal(thrice("a * 2**k", a=a, k=k), a * 2**k, strict=True)
    thrice("a + k", a=a, k=1)
    with pytest.raises((ValueError, OverflowError), match="300"):
        transom.evaluate("a + k", a=a, k=300)


def test_an_output_that_has_become_read_only_is_left_alone():
    a, out = np.ones((2, 2)), np.zeros((2, 2))
    for call in (lambda: transom.evaluate("a + 1", a=a, out=out), lambda: transom.copyto(out, a)):
        out.flags.writeable = True
        call()
        call()
        out[...] = 0
        out.flags.writeable = False
        with pytest.raises(ValueError, match="read-only"):
            call()
        assert not out.any()


def test_a_known_text_still_names_a_missing_operand():
    a = np.ones(3)
    thrice("a + b", a=a, b=a)
    with pytest.raises((TypeError, ValueError), match="'b'"):
        transom.evaluate("a + b", a=a, c=a)
