"""`transom matmul`, and `@` in `transom eval`."""

import json
from pathlib import Path

import numpy as np
import pytest


def save_integers(name, dtype, *shape):
    info = np.iinfo(dtype)
    array = np.random.default_rng(list(name.encode())).integers(info.min, info.max, shape, dtype)
    np.save(name, array)
    return array


@pytest.fixture
def _example():
    Path("a.csv").write_text("1,2,3\n4,5,6\n")
    Path("b.txt").write_text("10 11\n20 21\n30 31\n")


@pytest.mark.usefixtures("_example")
def test_the_worked_example(transom, device):
    assert transom("matmul", "a.csv", "b.txt", "--device", device) == "140,146\n320,335\n"
    assert transom("eval", "A @ B", "A=a.csv", "B=b.txt", "--device", device) == "140,146\n320,335\n"


@pytest.mark.usefixtures("_example")
def test_every_format_and_standard_input(transom):
    transom("eval", "B", "B=b.txt", "-o", "b.mtx")
    transom("matmul", "-", "b.mtx", "-o", "c.npy", "--dtype", "float32", piped="0.5 0 1\n")
    result = np.load("c.npy")
    assert (result.dtype, result.tolist()) == (np.float32, [[35, 36.5]])
    assert transom("matmul", "-", "-", piped="1 2\n3 4\n") == "7 10\n15 22\n"


def test_a_large_product_is_widened_verified_and_timed(transom, device):
    a, b = save_integers("a.npy", "i1", 300, 170), save_integers("b.npy", "u1", 170, 210)
    np.save("b.npy", np.asfortranarray(b))
    options = ["--dtype", "int32", "--device", device, "--memory", "1.5MiB", "--verify", "--json"]
    report = json.loads(transom("matmul", "a.npy", "b.npy", "-o", "c.npy", *options))
    np.testing.assert_array_equal(np.load("c.npy"), np.matmul(a, b, dtype="i4"), strict=True)
    assert report["input_shapes"] == {"A": [300, 170], "B": [170, 210]}
    assert report["verified"]
    operations = report["teraoperations_per_second"] * 1e12 * report["seconds"]["compute"]
    assert operations == pytest.approx(2 * 300 * 170 * 210)


def test_stacks_vectors_and_swapped_bytes_over_an_input(transom):
    a, x = save_integers("a.npy", "i2", 2, 3, 4, 5), save_integers("x.npy", "i8", 5)
    np.save("a.npy", a.astype(">i2"))
    _, times = transom.run("matmul", "a.npy", "x.npy", "-o", "x.npy", "--time")
    np.testing.assert_array_equal(np.load("x.npy"), a @ x, strict=True)
    assert "on cpu" in times
    assert " operations a second" in times


def test_a_result_that_cannot_be_checked_is_not_called_verified(transom):
    np.save("h.npy", np.random.default_rng(0).normal(size=(200, 200)).astype("f4") * 1e19)
    assert "no element could be checked" in transom.error(
        "matmul", "h.npy", "h.npy", "-o", "c.npy", "--verify"
    )
    assert not Path("c.npy").exists()


@pytest.mark.parametrize("dtype", ["i1", "u2", "f2", "c8"])
def test_a_long_stack_of_tiny_matrices(transom, dtype):
    a, b = np.random.default_rng(0).integers(0, 12, (2, 100, 3, 3)).astype(dtype)
    np.save("a.npy", a)
    np.save("b.npy", b)
    transom("matmul", "a.npy", "b.npy", "-o", "c.npy")
    np.testing.assert_array_equal(np.load("c.npy"), a @ b, strict=True)


def test_no_terms_give_zeros(transom):
    np.save("a.npy", np.empty((2, 0)))
    np.save("b.npy", np.empty((0, 3)))
    assert transom("matmul", "a.npy", "b.npy") == "0.0 0.0 0.0\n" * 2


def test_a_chain_in_eval_is_verified(transom, device):
    a, b, c, d = (save_integers(f"{name}.npy", "i4", 170, 170) for name in "abcd")
    operands = [f"{name.upper()}={name}.npy" for name in "abcd"]
    _, notes = transom.run(
        "eval", "(A + B.T) @ C @ D.T", *operands, "-o", "e.npy", "--verify", "--device", device
    )
    assert "verified" in notes
    np.testing.assert_array_equal(np.load("e.npy"), (a + b.T) @ c @ d.T, strict=True)


@pytest.mark.parametrize(
    "size", ["", "0", "40", "-1G", "G", "40X", "4GG", "4iB", "4Kxib", "1e9", "inf", "99999999T"]
)
def test_a_bad_memory_limit_is_refused_before_anything_is_opened(transom, size):
    error = transom.error("matmul", "none.npy", "none.npy", "--memory", size, status=2)
    assert f"--memory: '{size}' is not a size" in error


@pytest.mark.usefixtures("_example")
def test_mistakes_are_named_and_leave_the_old_output(transom, old_output):
    error = transom.error("matmul", "a.csv", "a.csv", "-o", old_output)
    assert "matmul: shapes (2, 3) and (2, 3) cannot be multiplied as matrices" in error
    assert "@" not in error
    assert "cuda:999" in transom.error("matmul", "a.csv", "b.txt", "-o", old_output, "--device", "cuda:999")
    assert "none.npy" in transom.error("matmul", "a.csv", "none.npy", "-o", old_output)
    assert "B is required" in transom.error("matmul", "a.csv", status=2)


def test_a_dtype_of_a_lower_kind_takes_only_values_that_it_holds(transom):
    np.save("a.npy", [[3.0]])
    np.save("b.npy", [[1.5]])
    assert transom("matmul", "a.npy", "a.npy", "--dtype", "int64") == "9\n"
    assert "b.npy holds 1.5" in transom.error("matmul", "a.npy", "b.npy", "--dtype", "int64")


@pytest.mark.parametrize("modulus", [998244353, 2**64 - 59, 2**64])
def test_a_modulus(transom, device, modulus):
    a, b = save_integers("a.npy", "int64", 64, 90), save_integers("b.npy", "uint64", 90, 70)
    transom.run(
        "matmul", "a.npy", "b.npy", "-o", "c.npy", "--modulus", modulus, "--verify", "--device", device
    )
    assert np.load("c.npy").tolist() == (a.astype(object) @ b.astype(object) % modulus).tolist()


def test_products_of_text_never_wrap(transom):
    Path("f.txt").write_text("1 1\n1 0\n")
    Path("g.txt").write_text(f"{2**62} 1\n1 0\n")
    assert transom("matmul", "g.txt", "g.txt", "--modulus=10") == "7 4\n4 1\n"
    assert transom("eval", "matrix_power(F, 90)[0, 1]", "F=f.txt") == "2880067194370816120\n"
    assert transom("eval", "einsum('ij,jk->k', F, G, modulus=10)", "F=f.txt", "G=g.txt").split() == ["9", "2"]
    for text in ("matrix_power(F, 100)", "einsum('ij,jk->k', F, G)", "tensordot(G, G)"):
        assert "fit in int64" in transom.error("eval", f"{text} + F[0, 0] * G[1, 1]", "F=f.txt", "G=g.txt")
    assert "from 2 to 2^64" in transom.error("matmul", "f.txt", "f.txt", "--modulus=1", status=2)


@pytest.mark.parametrize("modulus", ["None", "2 ** 61 - 1"])
def test_labels_follow_a_contraction(transom, modulus):
    names = [f"c{at}" for at in range(40)]
    table = "".join(f"r{at}," + ",".join("1" * 40) + "\n" for at in range(30))
    Path("t.csv").write_text("," + ",".join(names) + "\n" + table)
    Path("u.csv").write_text("," + ",".join(names[::-1]) + "\n" + table)
    assert transom("eval", f"tensordot(A, A, modulus={modulus})", "A=t.csv") == "1200\n"
    gram = transom("eval", f"einsum('ij,ik->jk', A, A, modulus={modulus})", "A=t.csv").splitlines()
    assert (gram[0], gram[1]) == ("," + ",".join(names), "c0" + ",30" * 40)
    assert "c39" in transom.error("eval", f"tensordot(A, B, modulus={modulus})", "A=t.csv", "B=u.csv")
