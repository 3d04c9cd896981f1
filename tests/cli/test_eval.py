"""`transom eval`: its operands, its outputs and its mistakes. tests/numpy checks the arithmetic."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

FUSED = "(A + B.T) * (B.T - A)"


@pytest.fixture
def a(_in_empty_folder):
    array = np.arange(6).reshape(2, 3) + 5
    np.save("a.npy", array)
    return array


@pytest.mark.parametrize("dtype", ["<i8", ">i4", ">f2", ">c8", "u1"])
def test_npy_in_either_order_and_byte_order(transom, device, dtype):
    random = np.random.default_rng(0)
    a = random.integers(0, 20, (67, 130)).astype(dtype)
    b = np.asfortranarray(random.integers(0, 20, (130, 67)).astype(dtype))
    np.save("a.npy", a)
    np.save("b.npy", b)
    _, notes = transom.run("eval", FUSED, "A=a.npy", "B=b.npy", "-o", "c.npy", "--device", device, "--verify")
    assert "verified" in notes
    result = np.load("c.npy")
    np.testing.assert_array_equal(result, (a + b.T) * (b.T - a), strict=True)
    assert result.flags.c_contiguous


def test_operands_of_every_format_together(transom, a):
    Path("b.csv").write_text("0.5,1,2\n")
    Path("c.mtx").write_text("%%MatrixMarket matrix array integer general\n2 1\n10\n20\n")
    out = transom("eval", "A * B + C + D * k", "A=a.npy", "B=b.csv", "C=c.mtx", "D=-", "k=-2", piped="100")
    assert out == "-187.5,-184.0,-176.0\n-176.0,-171.0,-160.0\n"


@pytest.mark.parametrize(
    ("number", "result"),
    [
        ("3", "3"),
        ("\u22122.5", "-2.5"),
        ("1e3", "1000.0"),
        ("1+2j", "1.0+2.0j"),
        ("True", "1"),
        ("inf", "inf"),
    ],
)
def test_a_number_as_an_operand(transom, number, result):
    assert transom("eval", "k", f"k={number}") == result + "\n"


def test_a_number_takes_the_dtype_of_the_arrays(transom, a):
    transom("eval", "A * k", "A=a.npy", "k=0.1", "--dtype", "float32", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), a.astype("f4") * 0.1, strict=True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["-A", "A=a.npy"],
        ["-A + 0", "A=a.npy", "--threads", "1"],
        ["--threads", "1", "-o", "-", "-(A)", "A=a.npy"],
        ["--na", "-x", "--threads=1", "-omega * one", "omega=a.npy", "one=one.txt"],
        ["-1 * A", "A=a.npy"],
        ["--A * -1", "A=a.npy"],
        ["--", "-A", "A=a.npy"],
    ],
)
def test_an_expression_may_begin_with_a_minus(transom, a, arguments):
    Path("one.txt").write_text("1")
    assert transom("eval", *arguments) == "-5 -6 -7\n-8 -9 -10\n"


@pytest.mark.parametrize(
    ("expression", "text"),
    [("sum(A)", "45\n"), ("max(A, axis=0)", "8 9 10\n"), ("A > 7", "0 0 0\n1 1 1\n"), ("1 / 4", "0.25\n")],
)
def test_results_of_each_rank_as_text(transom, a, expression, text):
    assert transom.run("eval", expression, "A=a.npy")[0] == text


def test_an_empty_operand(transom):
    np.save("a.npy", np.zeros((0, 3), ">i4"))
    assert transom("eval", "A + 1", "A=a.npy") == ""
    assert transom("eval", "sum(A, axis=0)", "A=a.npy") == "0 0 0\n"


@pytest.mark.parametrize(
    ("text", "name", "result"),
    [("5;6,5", "out.txt", "5.0;6.5\n"), ("5\t6", "out.txt", "5\t6\n"), ("5;6", "out.csv", "5,6\n")],
)
def test_the_separator_is_the_extensions_else_the_inputs(transom, text, name, result):
    transom("eval", "A", "A=-", "-o", name, piped=text)
    assert Path(name).read_text() == result


def test_the_output_may_be_an_operand_and_keeps_its_format(transom, a):
    Path("a.npy").rename("a")
    transom("eval", "A + B", "A=a", "B=a", "-o", "a")
    np.testing.assert_array_equal(np.load("a"), 2 * a)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint64", "float16", "float32", "float64", "complex64", "complex128"]
)
@pytest.mark.parametrize("name", ["out.txt", "out.mtx"])
def test_text_reads_back_to_the_same_bits(transom, dtype, name):
    values = np.frombuffer(np.random.default_rng(0).bytes(2**20), dtype)
    array = (values.view("u1") > 127 if dtype == "bool" else values[~np.isnan(values)])[:50_000].reshape(
        -1, 250
    )
    np.save("in.npy", array)
    transom("eval", "A", "A=in.npy", "-o", name, "--threads", "3")
    transom("eval", "A", f"A={name}", "--dtype", dtype, "-o", "out.npy", "--threads", "3")
    assert np.load("out.npy").tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["A + * 2", "A=-"], "A + * 2\n"),
        (["-A +", "A=-"], "^"),
        (["A + B", "A=-"], "names B, which has no value"),
        (["A", "A=-", "A=2"], "A is given twice"),
        (["A", "+", "B"], "'+' is not NAME=FILE"),
        (["A", "A="], "'A=' is not NAME=FILE"),
        (["A", "A=99999999999999999999"], "does not fit"),
        (["A", "A=-", "--dtype", "float"], "--dtype: 'float' is not"),
        (["A", "A=-", "--decimal", ";"], "--decimal"),
        (["A", "A=-", "--delimiter", "-"], "cannot separate numbers"),
        (["A", "A=-", "--skip-rows", "-1"], "--skip-rows"),
        (["--verfy", "A", "A=-"], "--verfy"),
        (["A", "--read", "m A[m,n]"], "--read: n is not a size"),
        (["B", "--read", "m A[m]"], "or name it in --read"),
        (["A + B", "B=-", "--read", "m A[m]"], "standard input cannot be both"),
        (["A", "--read", "m A[m]", "--skip-columns", "1"], "--skip-columns is for tables"),
        ([], "EXPR"),
    ],
)
def test_mistakes_are_reported_before_anything_is_read(transom, old_output, silent_pipe, arguments, message):
    assert message in transom.error("eval", *arguments, "-o", old_output, stdin=silent_pipe, status=2)


def test_a_missing_file_is_reported_before_another_is_read(transom, silent_pipe):
    assert "absent.npy: No such file" in transom.error(
        "eval", "A + B", "A=-", "B=absent.npy", stdin=silent_pipe
    )


def test_operands_that_do_not_fit(transom, a, old_output):
    error = transom.error("eval", "A + A.T", "A=a.npy", "-o", old_output)
    assert "(2, 3)" in error
    assert "(3, 2)" in error
    np.save("names.npy", ["x"])
    assert "names.npy holds elements of dtype" in transom.error("eval", "A", "A=names.npy", "-o", old_output)
    error = transom.error("eval", "A", "A=-", "-o", old_output, piped="5 6\n7 x\n")
    assert "cannot read standard input: line 2, column 2: 'x' is not a number" in error


def test_results_that_the_output_cannot_hold(transom, a, old_output):
    error = transom.error("eval", "A", "A=a.npy", "--dtype", "bfloat16", "-o", old_output, status=2)
    assert ".npy has no bfloat16" in error
    assert transom("eval", "A / 3", "A=-", "--dtype", "bfloat16", piped="1") == "0.334\n"
    np.save("cube.npy", np.zeros((2, 2, 2)))
    assert "use -o x.npy" in transom.error("eval", "A", "A=cube.npy", status=2)


def test_an_operand_that_is_not_used_is_not_read(transom):
    assert transom.run("eval", "k", "k=1", "A=absent") == ("1\n", "transom: the expression does not use A\n")


def test_the_reports(transom, a):
    arguments = ["eval", "sum(A * B, axis=0)", "A=a.npy", "B=a.npy", "-o", os.devnull]
    assert transom.run(*arguments, "--time")[1].startswith(
        "A (2, 3), B (2, 3) to (3,), int64, 24 bytes, on cpu\n"
    )
    report = json.loads(transom(*arguments, "--json", "--verify"))
    seconds = report.pop("seconds")
    assert report.pop("gigabytes_per_second") == pytest.approx((a.nbytes + 24) / seconds["compute"] / 1e9)
    assert report == {
        "device": "cpu",
        "input_shapes": {"A": [2, 3], "B": [2, 3]},
        "output_shape": [3],
        "dtype": "int64",
        "bytes": 24,
        "verified": True,
    }


def test_the_time_limit_ends_a_blocked_read(transom, silent_pipe):
    error = transom.error("eval", "A", "--read", "n A[n]", "--time-limit", "0.1", stdin=silent_pipe)
    assert "time limit" in error


def test_a_full_disk_while_threads_make_text(transom):
    np.save("a.npy", np.arange(300_000))
    assert "No space left" in transom.error("eval", "A", "A=a.npy", "-o", "/dev/full", "--threads", "3")
