"""Matrix products. Integers and bools must be NumPy's, and floats within the bound of docs/arithmetic.md."""

import itertools

import numpy as np
import pytest

import bridge
from comparison import check_cases
from oracle import Oracle, differences
from random_matmul import MatmulCase
from values import DTYPES, edge_values, is_floating

# For each size and depth, the number of cases. The largest are checked with random vectors.
COUNTS = {
    "reference": {(30, 0): 150, (300, 2): 60},
    "cpu": {
        (30, 0): 150,
        (3000, 0): 150,
        (300_000, 0): 60,
        (6_000_000, 0): 20,
        (300, 3): 80,
        (30_000, 2): 40,
    },
    "emulator": {(30, 0): 25, (3000, 0): 12, (300, 2): 8},
    "gpu": {(30, 0): 8, (3000, 0): 10, (300_000, 0): 14, (20_000_000, 0): 10, (30_000, 2): 6},
}


def product(back_end, a, b, **options):
    dtype = options.pop("dtype", None)
    return bridge.evaluate(back_end, "a @ b", {"a": a, "b": b}, dtype=dtype and np.dtype(dtype), **options)


def any_integers(seed, dtype, *shape):
    info = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(info.min, info.max, shape, dtype, endpoint=True)


def test_random_matmuls(back_end, scale, capsys):
    cases = [
        (MatmulCase, (seed, size, depth))
        for (size, depth), count in COUNTS[back_end].items()
        for seed in range(max(1, round(count * scale)))
    ]
    assert check_cases(back_end, cases, capsys) < 0.15


@pytest.mark.parametrize("back_end", ["reference", "cpu"])
def test_every_pair_of_dtypes(back_end):
    rng = np.random.default_rng(0)

    def matrix(dtype, shape):
        # Small whole numbers add up exactly in any order.
        values = np.arange(4).astype(dtype) if is_floating(dtype) else edge_values(dtype)
        return rng.choice(values, shape)

    for left, right in itertools.product(DTYPES, repeat=2):
        operands = {"a": matrix(left, (3, 5)), "b": matrix(right, (5, 4))}
        expected = Oracle(operands)("a @ b")
        actual = product(back_end, **operands)
        assert actual.dtype == expected.dtype, (left, right)
        if is_floating(expected.dtype) and not (is_floating(left) and is_floating(right)):
            bridge.verify(actual, "a @ b", operands)
        else:
            assert np.array_equal(actual, expected), (left, right)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if is_floating(dtype)], ids=str)
def test_verify_accepts_a_large_product_and_finds_a_stale_tile(dtype):
    rng = np.random.default_rng(0)
    operands = {
        "a": rng.normal(size=(200, 600)).astype(dtype),
        "b": rng.normal(size=(600, 300)).astype(dtype),
    }
    wide = dtype if dtype.itemsize > 2 else np.float32
    result = (operands["a"].astype(wide) @ operands["b"].astype(wide)).astype(dtype)
    assert bridge.verify(result, "a @ b", operands) == 0
    result[192:, 296:] = 0
    with pytest.raises(AssertionError, match=r"element \(19\d, 29\d\) is 0"):
        bridge.verify(result, "a @ b", operands)


def test_the_worked_example(back_end):
    a, b = np.array([[1, 2, 3], [4, 5, 6]]), np.array([[10, 11], [20, 21], [30, 31]])
    assert product(back_end, a, b).tolist() == [[140, 146], [320, 335]]


def test_a_wider_dtype_neither_wraps_nor_saturates(back_end):
    a, b = np.diag(np.int8([30, 4])), np.diag(np.int8([5, 4]))
    assert product(back_end, a, b, dtype="int16").tolist() == [[150, 0], [0, 16]]
    assert product(back_end, a, b).tolist() == [[-106, 0], [0, 16]]
    assert product(back_end, np.uint8([255, 255]), np.int8([127, 127]), dtype="int32") == 64770
    wide = product(back_end, np.full((20, 2), 255, "u1"), np.full((2, 20), 127, "i1"), dtype="int32")
    assert np.array_equal(wide, np.full((20, 20), 64770))


def test_wide_integers_are_exact_modulo_2_to_the_64(back_end):
    a, b = any_integers(1, "u8", 9, 33), any_integers(2, "u8", 33, 10)
    assert product(back_end, a, b).tolist() == (a.astype(object) @ b.astype(object) % 2**64).tolist()


@pytest.mark.parametrize(("m", "k", "n"), [(1, 64, 64), (17, 13, 21)])
def test_awkward_shapes_of_int8(back_end, m, k, n):
    a, b = any_integers(1, "i1", m, k), any_integers(2, "i1", k, n)
    assert np.array_equal(product(back_end, a, b, dtype="int32"), np.matmul(a, b, dtype="int32"))


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize("victim", ["a", "b", "b.T"])
def test_a_product_over_one_of_its_inputs(back_end, dtype, victim):
    a, b = (any_integers(seed, "i1", 19, 19).astype(dtype) for seed in (1, 2))
    expected = a @ b
    assert np.array_equal(product(back_end, a, b, out={"a": a, "b": b, "b.T": b.T}[victim]), expected)


@pytest.mark.parametrize("k", [0, 7])
def test_no_nan_is_left_in_a_stale_output(back_end, k):
    out = np.full((19, 35), np.nan, "f4")
    product(back_end, np.ones((19, k), "f4"), np.ones((k, 35), "f4"), out=out)
    assert np.array_equal(out, np.full((19, 35), k))


@pytest.mark.parametrize("k", [255, 256, 512])
def test_a_count_of_true_terms_never_wraps_to_false(back_end, k):
    a = np.full((3, k), 2, "u1").view(bool)
    b = np.full((k, 2), 128, "u1").view(bool)
    a[1] = False
    assert product(back_end, a, b).view("u1").tolist() == [[1, 1], [0, 0], [1, 1]]


def test_16_bit_floats_add_up_in_float32(back_end):
    """In float16 the sum would stop at 2048."""
    assert product(back_end, np.ones((2, 3000), "f2"), np.ones((3000, 2), "f2")).tolist() == [[3000] * 2] * 2


@pytest.mark.parametrize("dtype", ["int32", "uint64"])
def test_integer_products_are_associative(back_end, dtype):
    n = 12 if back_end in ("emulator", "reference") else 200
    operands = {"A": any_integers(1, dtype, n, n + 1), "B": any_integers(2, dtype, n - 1, n)}
    operands["x"] = any_integers(3, dtype, n + 1)
    equal = bridge.evaluate(back_end, "B @ (A @ x) == (B @ A) @ x", operands)
    assert equal.tolist() == [True] * (n - 1)


@pytest.mark.parametrize(
    "text",
    [
        "a * b @ c",
        "a @ b * c",
        "a + b @ c",
        "a // b @ c",
        "a @ b % c",
        "a @ b ** 2",
        "~a @ b",
        "a @ -b.T << c",
    ],
)
def test_precedence_is_pythons(text):
    operands = dict(zip("abc", np.random.default_rng(0).integers(1, 20, (3, 4, 4)), strict=True))
    assert not differences(bridge.evaluate("cpu", text, operands), Oracle(operands)(text)).any()


def test_shapes_are_accepted_and_refused_as_numpy_does():
    shapes = [shape for rank in range(4) for shape in itertools.product([0, 1, 2, 3], repeat=rank)]
    refused = 0
    for left, right in itertools.product(shapes[::2], shapes):
        operands = {"a": np.empty(left, "i1"), "b": np.empty(right, "i1")}
        try:
            expected = np.matmul(*operands.values()).shape
        except ValueError:
            refused += 1
            with pytest.raises(bridge.RefusedError, match="cannot be multiplied as matrices"):
                bridge.result("a @ b", operands)
        else:
            assert bridge.result("a @ b", operands)[0] == expected, (left, right)
    assert refused > 1000


@pytest.mark.parametrize(
    "text", ["a @ 2", "2.5 @ a", "a @ k", "2 @ 3", "matmul(a)", "matmul(a, a, a)", "a @"]
)
def test_a_number_or_a_missing_operand_is_refused(text):
    with pytest.raises(bridge.RefusedError):
        bridge.result(text, {"a": np.eye(2), "k": 3})
