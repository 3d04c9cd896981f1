"""The error of each inexact operation, against long double. `pytest -s` prints what docs/arithmetic.md lists.

A complex number's error is its distance from the exact result, in ULP of that result's modulus.
"""

import numpy as np
import pytest

import bridge
from oracle import Oracle
from values import DTYPES, finfo, from_parts, is_floating

# The most ULP allowed, for float32 and float64 and for complex numbers. A 16-bit float is allowed 1.
OF_BOTH = """exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh
    arcsinh arccosh arctanh"""
REAL = {f"{name}(a)": 4.5 for name in [*OF_BOTH.split(), "cbrt", "erf", "rsqrt"]}
REAL |= {
    "exp(a)": 2.5,
    "log(a)": 2.5,
    "tan(a)": 5,
    "a ** b": 4.5,
    "arctan2(a, b)": 4.5,
    "hypot(a, b)": 3.5,
    "logaddexp(a, b)": 2.5,
}
COMPLEX = {f"{name}(a)": 8 for name in OF_BOTH.split()}
COMPLEX |= {
    "a * b": 2.5,
    "a / b": 5,
    "abs(a)": 3.5,
    "sqrt(a)": 5,
    "sign(a)": 5,
    "reciprocal(a)": 5,
    "a ** b": 8,
}


def spread(rng, count, lowest, highest):
    """Half are of ordinary size, and half have any exponent in the range."""
    exponents = np.concatenate(
        [rng.uniform(-3, 3, count // 2), rng.uniform(lowest, highest, count - count // 2)]
    )
    return rng.choice([-1, 1], count) * 2.0**exponents * rng.uniform(0.5, 1, count)


def operands_for(text, dtype, count):
    rng = np.random.default_rng(0)
    info = finfo(dtype)
    lowest, highest = info.minexp - info.nmant, info.maxexp - 1e-3
    if "b" in text.split():
        lowest, highest = lowest / 2, highest / 2
    a, b, c, d = (spread(rng, count, lowest, highest) for _ in range(4))
    name, is_complex = text.partition("(")[0], dtype.kind == "c"
    if name in ("exp", "exp2", "expm1", "sinh", "cosh") or (is_complex and name in ("sin", "cos")):
        growing = c if name in ("sin", "cos") else a
        growing[count // 2 :] = rng.uniform(lowest, highest + 1, count - count // 2) * (
            1 if name == "exp2" else np.log(2)
        )
    if name in ("sin", "cos", "tan"):
        a[: count // 4] = np.round(2 ** rng.uniform(0, 15, count // 4)) * (np.pi / 2)
    if name.startswith(("log", "arc")):
        # Beside the unit circle, and above all where it meets an axis.
        angle = (
            rng.integers(4, size=count // 4) * np.pi / 2 + spread(rng, count // 4, -info.nmant, 0)
        ) * is_complex
        radius = 1 + spread(rng, count // 4, -info.nmant, 0) / 16
        a[: count // 4], c[: count // 4] = radius * np.cos(angle) - (name == "log1p"), radius * np.sin(angle)
    if text == "a ** b":
        b, d = rng.uniform(-8, 8, (2, count))
        b[::2], d[::2] = np.round(b[::2]), 0
        if dtype.kind != "c":  # Results of any size magnify the error of a logarithm.
            a[1::4] = rng.uniform(0.5, 2, len(a[1::4]))
            b[1::4] = rng.uniform(info.minexp, info.maxexp - 1, len(a[1::4])) / np.maximum(
                abs(np.log2(a[1::4])), 0.01
            )
    if dtype.kind == "c":
        return {"a": from_parts(a, c, dtype), "b": from_parts(b, d, dtype)}
    if name in ("log", "log2", "log10", "rsqrt", "arccosh", "a ** b"):
        a = abs(a)
    if name in ("arcsin", "arccos", "arctanh", "log1p", "arccosh"):
        outside = {"log1p": a < -1, "arccosh": a < 1}.get(name, abs(a) > 1)
        a = np.where(outside, 1 / a, a)
    return {"a": a.astype(dtype), "b": b.astype(dtype)}


def worst_error(back_end, text, dtype, count):
    operands = operands_for(text, dtype, count)
    wide = np.clongdouble if dtype.kind == "c" else np.longdouble
    widened = {name: value.astype(wide) for name, value in operands.items()}
    exact = Oracle(widened)(text)
    info = finfo(dtype)
    least = 1 if text.startswith("logaddexp") else float(info.tiny)
    ulp = np.ldexp(np.longdouble(1), np.frexp(np.maximum(abs(exact), least))[1] - 1 - info.nmant)
    errors = abs(bridge.evaluate(back_end, text, operands).astype(wide) - exact) / ulp
    in_range = abs(exact) < float(info.max) / 2
    if dtype.kind == "c" and text == "exp2(a)":
        errors /= 1 + abs(widened["a"])
    if dtype.kind == "c" and text == "reciprocal(a)":
        in_range &= abs(widened["a"]) < info.max / 2  # Beyond that the divisor overflows, as NumPy's does.
    if dtype.kind == "c" and text == "a ** b":
        errors /= 1 + abs(widened["b"]) * (1 + abs(np.log(widened["a"])))
        in_range &= abs(np.log(abs(exact))) < -np.log(
            info.tiny
        )  # A negative power is 1 over the positive one.
    assert in_range.mean() > 0.4
    return errors[in_range].max()


@pytest.mark.parametrize("dtype", list(filter(is_floating, DTYPES)), ids=str)
@pytest.mark.parametrize("back_end", ["cpu", "gpu"], indirect=True)
def test_errors_are_within_their_bounds(back_end, dtype, scale):
    if np.finfo(np.longdouble).nmant < finfo(dtype).nmant + 10:
        pytest.skip("long double is no more precise here")
    bounds = COMPLEX if dtype.kind == "c" else dict.fromkeys(REAL, 1) if dtype.itemsize == 2 else REAL
    errors = {text: worst_error(back_end, text, dtype, round(20_000 * scale)) for text in bounds}
    print(f"\n{back_end} {dtype}:", ", ".join(f"{text} {error:.2f}" for text, error in errors.items()))
    assert all(errors[text] <= bound for text, bound in bounds.items()), errors


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cube_roots_of_cubes_are_exact_at_every_scale(dtype):
    info = np.finfo(dtype)
    exponents = np.arange((info.minexp - info.nmant) // 3 + 1, info.maxexp // 3 - 8)
    roots = np.ldexp(np.arange(-255, 256, dtype=dtype)[:, None], exponents).astype(dtype)
    assert np.array_equal(bridge.evaluate("cpu", "cbrt(a)", {"a": roots * roots * roots}), roots)
