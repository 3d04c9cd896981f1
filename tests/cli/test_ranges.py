"""No value wraps unless the user chose its dtype, and none is cast to a dtype that cannot hold it."""

from pathlib import Path

import numpy as np
import pytest

LARGE = "4000000000 4000000000\n"


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("A @ A.T", LARGE),
        ("(A @ A.T) % 998244353", LARGE),
        ("A * A / 2", LARGE),
        ("sum(A)", f"{2**62} {2**62}"),
        ("prod(A)", LARGE),
        ("A + 1", f"{2**63 - 1}"),
        ("-A", f"{-(2**63)}"),
        ("abs(A)", f"{-(2**63)}"),
        ("A // -1", f"{-(2**63)}"),
        ("A ** 64", "2"),
        ("2 ** A", "63"),
        ("A << 70", "1"),
    ],
)
def test_text_with_no_dtype_never_wraps(transom, device, expression, text):
    arguments = ["eval", expression, "A=-", "--device", device]
    assert "--dtype int64 to wrap" in transom.error(*arguments, "--verify", piped=text)
    transom(*arguments, "--dtype", "int64", piped=text)


def test_a_negative_power_of_text_is_not_truncated(transom):
    assert "negative power" in transom.error("eval", "2 ** A", "A=-", piped="1 -1")
    assert transom("eval", "2 ** A", "A=-", "--dtype", "float64", piped="1 -1") == "2.0 0.5\n"


def test_no_other_way_in_wraps_either(transom):
    Path("a").write_text("4000000000")
    Path("m.mtx").write_text("%%MatrixMarket matrix array integer general\n1 1\n4000000000\n")
    Path("long").write_text("1 1\n" * 5000 + LARGE)
    np.save("b.npy", [[4_000_000_000]])
    for arguments in [
        ["matmul", "a", "b.npy"],
        ["eval", "A * A", "A=m.mtx"],
        ["eval", "A * A", "--read", "A[1]", "a"],
        ["eval", "A * A", "A=long", "--memory", "4K"],
    ]:
        assert "does not fit in int64" in transom.error(*arguments)
    assert transom("matmul", "b.npy", "b.npy") == f"{16 * 10**18 - 2**64}\n"


@pytest.mark.parametrize(
    ("expression", "text", "value"),
    [
        ("A @ A.T", "3000000000 400000000", 3000000000**2 + 400000000**2),
        ("A + 1", f"{2**63 - 2}", 2**63 - 1),
        ("sum(A)", f"{2**62} {2**62} {-(2**62)}", 2**62),
        ("A ** 63", "-2", -(2**63)),
        ("A - A", f"{2**63 - 1}", 0),
    ],
)
def test_a_value_that_fits_is_computed(transom, expression, text, value):
    assert transom("eval", expression, "A=-", piped=text) == f"{value}\n"


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (300, "int8"),
        (-1, "uint64"),
        (300.0, "uint8"),
        (1.5, "int32"),
        (2.0**63, "int64"),
        (np.nan, "int64"),
        (np.inf, "int64"),
        (2, "bool"),
        (70000, "float16"),
        (1e300, "complex64"),
        (1 + 1j, "float64"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--memory", "1K"]])
def test_an_array_is_not_cast_to_a_dtype_that_cannot_hold_it(transom, value, dtype, options):
    array = np.ones((20, 30), type(value))
    np.save("a.npy", array)
    arguments = ["eval", "A", "A=a.npy", "--dtype", dtype, *options]
    transom(*arguments, "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), array.real.astype(dtype), strict=True)
    array[13, 7] = value
    np.save("a.npy", array)
    assert f"does not fit in {dtype}" in transom.error(*arguments, "-o", "a.npy")
    np.testing.assert_array_equal(np.load("a.npy"), array, strict=True)
