"""Every operator and function, on every pair of dtypes and every pair of edge values, and with numbers."""

import re

import numpy as np
import pytest

import bridge
from oracle import REFUSALS, Oracle, cast, differences, is_array, kind_of
from values import BFLOAT16, DTYPES, edge_values, finfo, is_floating

SYMBOLS = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="]
OF_TWO = "minimum maximum fmod arctan2 hypot logaddexp copysign nextafter complex"
OF_ONE = """abs sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh
    arcsinh arccosh arctanh cbrt erf rsqrt floor ceil trunc rint sign signbit reciprocal conj real imag"""
BINARY = [f"a {symbol} b" for symbol in SYMBOLS] + [f"{name}(a, b)" for name in OF_TWO.split()]
BINARY += ["where(a == a, a, b)"]
UNARY = ["a", "-a", "+a", "~a", "where(a, 1, 2)"] + [f"{name}(a)" for name in OF_ONE.split()]
NUMBERS = [True, 0, 1, 2, 3, -1, 200, -129, 2**40, 2**63, -(2**63), 0.5, -0.0, 2.0, -1.0, 0.1, 1e300, 2.5j]


def far_apart(actual, expected, text, operands):
    """For inexact functions. Infinities and NaNs must agree, and so must the signs of zeros."""
    info = finfo(actual.dtype)
    x, y = actual.astype(np.clongdouble), expected.astype(np.clongdouble)
    size = np.fmax(*(np.where(np.isfinite(part), abs(part), 0) for part in (y.real, y.imag)))
    size = np.maximum(size, text.startswith("logaddexp"))
    ulps = 1 if actual.itemsize == 2 else 8
    far = np.zeros(actual.shape, bool)
    for p, q in ((x.real, y.real), (x.imag, y.imag)):
        near = abs(p - q) <= ulps * np.maximum(size * float(info.eps), float(info.smallest_subnormal))
        far |= differences(p.astype(float), q.astype(float)) & ((p == q) | ~near)
    if actual.dtype.kind == "c" and re.match(r"(arc)?(sin|cos|tan)", text):
        # The C standard leaves open the sign of most parts that stand beside a NaN.
        far &= ~(np.isnan(y.real) & np.isnan(x.real) & (x.imag == -y.imag))
        far &= ~(np.isnan(y.imag) & np.isnan(x.imag) & (x.real == -y.real))
        far &= ~(np.isnan(operands["a"]) & (x == y))
    if actual.dtype.kind == "c" and text.startswith("a *"):
        # Whether NumPy fuses a multiplication and an addition depends on the CPU, and shows where a partial
        # product overflows or underflows. A power also magnifies the error of its logarithm.
        for value in operands.values():
            for part in (np.real(value), np.imag(value)):
                magnitude = abs(np.asarray(part, float))
                far &= ~(np.isfinite(magnitude) & (magnitude > 10) | (magnitude > 0) & (magnitude < 1e-10))
        if "**" in text:
            far &= ~((x != y) & (abs(x - y) <= 64 * info.eps * size))
            # exp(-inf + nan j) has a zero with the sign of that NaN, which depends on the processor.
            far &= ~((x == y) & ~(np.isfinite(operands["a"] + 0j) & np.isfinite(operands["b"] + 0j)))
    return far


def check(back_end, text, operands, spelt=None):
    """`spelt` is `text` with its number written out."""
    label = spelt or text, [value.dtype.name if is_array(value) else value for value in operands.values()]
    oracle = Oracle(operands)
    try:
        expected = oracle(spelt or text)
    except REFUSALS:
        with pytest.raises(bridge.RefusedError):
            pytest.fail(f"{label} gives {bridge.result(spelt or text, operands)}")
        return
    try:
        actual = bridge.evaluate(back_end, spelt or text, operands)
    except bridge.RefusedError as error:
        pytest.fail(f"{label}: {error}")
    assert actual.dtype == expected.dtype, label
    wrong = differences(actual, expected)
    if text.startswith(("minimum", "maximum")):
        wrong &= actual != expected
    elif not oracle.exact and wrong.any():
        wrong = far_apart(actual, expected, text, operands)
    if wrong.any():
        columns = [array[wrong][:8] for array in np.broadcast_arrays(*operands.values(), actual, expected)]
        pytest.fail(
            f"{label}: {wrong.sum()} wrong; operands, ours, NumPy's:\n" + "\n".join(map(str, columns))
        )


def test_bfloat16_is_among_the_dtypes():
    pytest.importorskip("ml_dtypes")
    assert BFLOAT16 in DTYPES


@pytest.mark.parametrize("text", UNARY)
def test_one_operand(back_end, text):
    for dtype in DTYPES:
        check(back_end, text, {"a": edge_values(dtype)})


def test_casts(back_end):
    for source in DTYPES:
        for target in DTYPES:
            check(back_end, f"a.astype({target.name})", {"a": edge_values(source)})


def test_the_dtype_option_casts_but_never_to_a_lower_kind():
    for source in DTYPES:
        for target in DTYPES:
            operands = {"a": edge_values(source)}
            if kind_of(target) < kind_of(source):
                with pytest.raises(bridge.RefusedError, match=rf"astype\({target.name}\)"):
                    bridge.result("a", operands, target)
            else:
                actual = bridge.evaluate("cpu", "a", operands, dtype=target)
                assert not differences(actual, Oracle(operands, target)("a")).any(), (source, target)


def test_every_sixteen_bit_float(back_end):
    for dtype in (dtype for dtype in DTYPES if is_floating(dtype) and dtype.itemsize == 2):
        a = np.arange(2**16, dtype=np.uint16).view(dtype)
        b = np.random.default_rng(0).permutation(a)
        for text in (
            "a.astype(float32)",
            "sqrt(a)",
            "rint(a)",
            "a + b",
            "a - b",
            "a * b",
            "a / b",
            "fmod(a, b)",
            "nextafter(a, b)",
        ):
            check(back_end, text, {"a": a, "b": b})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fmod_is_exact_beside_whole_quotients(back_end, dtype):
    rng = np.random.default_rng(0)
    b = (rng.normal(size=3000) * 2.0 ** rng.integers(-140, 60, 3000)).astype(dtype)
    a = b * np.floor(2 ** rng.uniform(0, 60, 3000)).astype(dtype)
    check(back_end, "fmod(a, b)", {"a": np.stack([np.nextafter(a, 0), a, np.nextafter(a, 2 * a)]), "b": b})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_whole_logarithms_and_roots_are_exact_on_the_cpu(dtype):
    info = np.finfo(dtype)
    twos, tens, roots = np.arange(info.minexp - info.nmant, info.maxexp), np.arange(11), np.arange(-255, 256)
    for text, given, expected in [
        ("log2(a)", 2.0**twos, twos),
        ("exp2(a)", twos, 2.0**twos),
        ("log10(a)", 10**tens, tens),
        ("cbrt(a)", roots**3, roots),
    ]:
        np.testing.assert_array_equal(bridge.evaluate("cpu", text, {"a": given.astype(dtype)}), expected)


@pytest.mark.parametrize("text", [text for text in UNARY + BINARY if re.match(r"\w+\(a(, b)?\)", text)])
def test_verify_follows_an_error_through_each_function(text):
    """NumPy's `sinh` differs from the reference's in the last bits, and the subtraction magnifies that."""
    rng = np.random.default_rng(0)
    chained = re.sub(r"\b([ab])\b", r"(sinh(\1) - k)", text)
    for dtype in map(np.dtype, ("f4", "f8", "c8")):
        a, b = rng.normal(size=(2, 2000)) * 1.5 + 1j * rng.normal(size=(2, 2000)) * (dtype.kind == "c")
        a, b = (cast(np.arcsinh(value + 100), dtype) for value in (a, b))
        operands = {"a": a, "b": b, "k": 100}
        try:
            expected = Oracle(operands)(chained)
        except REFUSALS:
            assert dtype.kind == "c"
            continue
        for result in (expected, bridge.evaluate("cpu", chained, operands)):
            bridge.verify(result, chained, operands)
        if dtype == "f8" and expected.dtype != bool:
            with pytest.raises(AssertionError, match="wrong"):
                bridge.verify(expected * (1 + 1e-9) + 1e-9, chained, operands)


@pytest.mark.parametrize("text", BINARY)
def test_two_operands(back_end, text, scale):
    for first in DTYPES:
        # Mixed dtypes are a cast and then the same operation, so a slow back end can leave them out.
        for second in DTYPES if back_end in ("reference", "cpu") or scale > 1 else [first]:
            a, b = edge_values(first), edge_values(second)
            if first != second and scale <= 1:
                a, b = (values[::5] if values.dtype.kind == "c" else values for values in (a, b))
            check(back_end, text, {"a": a[:, None], "b": b})


@pytest.mark.parametrize("text", [*BINARY[:-1], "where(True, a, b)", "where(False, a, b)"])
def test_numbers_as_literals_and_as_operands(text):
    """Promotion is the same for every back end, and the random cases bring numbers to the others."""
    for dtype in DTYPES:
        for number in NUMBERS:
            for array, scalar in ("ab", "ba"):
                operands = {array: edge_values(dtype), scalar: number}
                check("cpu", text, operands)
                check("cpu", text, operands, spelt=re.sub(rf"\b{scalar}\b", f"({number!r})", text))
