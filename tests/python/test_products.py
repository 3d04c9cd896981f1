"""`einsum`, `tensordot`, `matrix_power` and moduli, on each library's arrays. tests/numpy has the rules."""

import numpy as np
import pytest
from frameworks import assert_same, numbers

import transom

A, B = numbers((2, 3, 4), np.int32) % 50, numbers((4, 3), np.int32) % 50


def test_each_product(framework):
    a, b = framework.make(A), framework.make(B)
    for actual, expected in (
        (transom.einsum("...ij, jk -> k...i", a, b), np.einsum("...ij,jk->k...i", A, B)),
        (transom.einsum(a, [..., 0, 30], b, [30, 0]), np.einsum(A, [..., 0, 30], B, [30, 0])),
        (transom.einsum(a, [0, 1, 2], [2, 0], dtype="float32"), A.sum(1).T.astype("f4")),
        (transom.tensordot(a, b, np.array([[1, 2], [1, 0]])), np.tensordot(A, B, ([1, 2], [1, 0]))),
        (transom.matmul(a, b, modulus=np.int64(2**31 - 1)), A @ B),
        (transom.matrix_power(framework.make(B[:3]), 3, modulus=11), np.linalg.matrix_power(B[:3], 3) % 11),
    ):
        assert_same(framework.read(actual), expected)


def test_numpys_path_and_an_output():
    subscripts, out = "bij,jk,li->bkl", np.zeros((2, 3, 4), np.int32)
    path, _ = np.einsum_path(subscripts, A, B, B)
    assert transom.einsum(subscripts, A, B, B, optimize=path, out=out) is out
    assert_same(out, np.einsum(subscripts, A, B, B))


def test_in_a_fused_function():
    def function(a, b):
        square = np.einsum("bij,jk->ik", a + 1, B, optimize=True)
        return (
            np.linalg.matrix_power(square, 2),
            np.tensordot(a, b, axes=1),
            transom.matmul(a, b, modulus=13) * 2,
        )

    for actual, expected in zip(transom.fuse(function)(A, B), function(A, B), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: transom.einsum("i', x0) + sum('", A), ValueError, '"\'" in the subscripts'),
        (lambda: transom.einsum("ij"), TypeError, "at least one operand"),
        (lambda: transom.einsum(A, B), TypeError, "a string of subscripts"),
        (lambda: transom.einsum("ij,jk", B, B), ValueError, "einsum: 'j' has size 4"),
        (lambda: transom.einsum("ij", B, optimize="fast"), ValueError, "optimize is 'fast'"),
        (lambda: transom.matmul(A, B, modulus=0), ValueError, "from 2 to"),
        (lambda: transom.matmul(A, B, modulus=7.0), TypeError, "modulus must be an integer"),
        (lambda: transom.matmul(A, B, modulus=2**64 + 1), ValueError, "beyond"),
        (lambda: transom.matmul(A, B, modulus=7, dtype="uint64"), ValueError, "would change residues"),
        (
            lambda: transom.fuse(lambda a: transom.matmul(a, B, modulus=7, dtype="int8"))(A),
            TypeError,
            "would change residues",
        ),
        (lambda: transom.tensordot(A, B, "1"), TypeError, "an axis must be an integer"),
    ],
)
def test_a_mistake_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_high_power_of_a_large_matrix_is_planned():
    power = transom.fuse(lambda a: transom.matrix_power(a, 2**64 - 1, modulus=2**61 - 1))
    assert "matmul" in power.explain(np.broadcast_to(np.int64(1), (12000, 12000)))


def test_a_modulus_with_little_gpu_memory(gpu_framework):
    a, modulus = numbers((700, 300), np.int32), 2**31 - 1
    expected = transom.matmul(a, a.T, modulus=modulus)
    for memory in ("2M", "4M", "9M"):
        found = transom.matmul(
            gpu_framework.make(a), gpu_framework.make(a.T.copy()), modulus=modulus, memory=memory
        )
        assert_same(gpu_framework.read(found), expected)
