"""Numbers in text, from end to end. tests/io has a case for each rule."""

import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

FUSED = "(A + B.T) * (B.T - A)"
LAYOUT = "m n A[m,n] B[n,m]"
EXAMPLE = "3 4\n6 18 -9 9\n-5 13 16 -8\n-6 3 -7 -10\n-3 8 10\n-3 -9 13\n13 -2 10\n14 16 19\n"
RESULT = "-27 -315 88 115\n39 -88 -252 192\n64 160 51 261\n"


@pytest.mark.parametrize(
    "text",
    [
        EXAMPLE.encode(),
        EXAMPLE.replace("\n", "  \r\n").replace("-", "\u2212").encode(),
        EXAMPLE.replace("-", "\u2212").encode("utf-16"),
        EXAMPLE.replace("\n", " ").encode(),
        EXAMPLE.replace(" ", "\r").encode(),
    ],
    ids=["plain", "pasted", "utf-16", "one-line", "one-a-line"],
)
def test_the_worked_example(transom, device, text):
    Path("in.txt").write_bytes(text)
    arguments = ["eval", FUSED, "--read", LAYOUT, "--device", device]
    assert transom(*arguments, piped=text) == RESULT
    assert transom(*arguments, "in.txt") == RESULT


def test_the_error_for_a_stream_without_read_names_it(transom):
    assert "give them to --read" in transom.error("eval", "A", "A=-", piped=EXAMPLE)


def test_a_streams_single_numbers_are_operands(transom):
    assert transom("eval", "sum(A) / n * k + j", "--read", "n k A[n]", "j=1", piped="2 0.5 3 5") == "3.0\n"


def test_transpose_reads_a_stream_and_matrix_market(transom):
    assert transom("transpose", "--read", "m n A[m,n]", piped="2 3 1 2 3\n4 5 +06") == "1 4\n2 5\n3 6\n"
    cube = ["--read", "T[2,1,3]", "--axes", "1,2,0", "--dtype", "int8", "-o", "out.npy"]
    transom("transpose", *cube, piped="0 1 2 3 4 5")
    expected = np.arange(6, dtype="i1").reshape(2, 1, 3).transpose(1, 2, 0)
    np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)

    Path("in.mtx").write_text("%%MatrixMarket matrix coordinate integer general\n2 3 2\n1 2 5\n2 3 7\n")
    assert transom("transpose", "in.mtx") == "0 0\n5 0\n0 7\n"
    transom("transpose", "in.mtx", "-o", "in.mtx")
    assert (
        Path("in.mtx").read_text() == "%%MatrixMarket matrix array integer general\n3 2\n0\n5\n0\n0\n0\n7\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--read", LAYOUT], "takes one array"),
        (["--dtype", "int8"], "need --read"),
        (["-o", "x.mtx", "--fill", "0"], "cells stay text"),
    ],
)
def test_transpose_makes_no_numbers_of_a_table(transom, arguments, message):
    assert message in transom.error("transpose", *arguments, piped="5 6\n", status=2)


def test_each_override(transom):
    overrides = ["--delimiter", "|", "--decimal", ",", "--na", "", "--na", "-999"]
    margins = ["--skip-rows", "1", "--skip-columns", "1"]
    out = transom("eval", "A", "A=-", *overrides, *margins, piped="Run 3\n1|2,5||-999\n")
    assert out == "2.5|nan|nan\n"


MARKET = "%%MatrixMarket matrix array integer general\n{}1 1\n5\n"


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("Title\nx,y\n5,6\n", ["A=in"]),
        ("x,5\n", ["A=in", "--skip-columns", "1"]),
        ("5,6 # metres\n", ["A=in"]),
        ("5,6\n7,8\n", ["A=in", "--skip-rows", "1"]),
        ("Title\n5 6\n", ["--read", "A[2]", "in"]),
        ("5 6 # metres\n", ["--read", "A[2]", "in"]),
        (MARKET.format("% metres\n"), ["A=in"]),
    ],
)
def test_an_input_is_not_replaced_if_something_was_skipped(transom, text, arguments):
    Path("in").write_text(text)
    assert "replacing it would lose" in transom.error("eval", "A * 2", *arguments, "-o", "in")
    assert Path("in").read_text() == text


@pytest.mark.parametrize("text", ["\n5\n", MARKET.format("%\n")])
def test_an_input_of_numbers_alone_is_replaced(transom, text):
    Path("in").write_text(text)
    transom("eval", "A * 2", "A=in", "-o", "in")
    assert transom("eval", "A", "A=in") == "10\n"


def test_an_override_that_no_input_takes_is_refused(transom):
    error = transom.error("eval", "A", "A=-", "--na", "5", piped=MARKET.format(""), status=2)
    assert "--na is for text tables and streams" in error


def saved_somehow(matrix, choose):
    """The bytes of a file, and the options that it needs."""
    separator = choose([" ", "   ", "\t", ",", ", ", ";", "; "])
    spell = choose([str, "{:+}".format] + ([] if matrix.dtype == np.int64 else ["{:.17e}".format]))
    decimal = choose(".,") if separator[0] in ";\t" and matrix.shape[1] > 1 else "."
    minus, quote = choose("-\u2212"), choose(["", "", '"'])
    rows = [
        [quote + spell(x).replace(".", decimal).replace("-", minus) + quote for x in row]
        for row in matrix.tolist()
    ]
    header, labels = choose([False, True]), choose([False, False, True])
    if labels:
        rows = [[choose([f"r{i}", f"2024-01-{i + 10}", f'"row, {i}"']), *row] for i, row in enumerate(rows)]
    if header:
        corner = [choose(["name", '""'])] if labels else []
        rows.insert(0, corner + [f"{quote}größe_{j}{quote}" for j in range(matrix.shape[1])])
    tail = choose(["", "", " ", separator if matrix.shape[1] > 1 else ""])
    lines = [separator.join(row) + tail for row in rows]
    # In one column, a blank line could be a missing value, and a title could be the header.
    is_column = matrix.shape[1] == 1
    for extra in [] if is_column else choose([[], [""], ["# 1, 2; 3\tfour", "  "]]):
        lines.insert(choose(range(len(lines) + 1)), extra)
    title = (
        []
        if is_column
        else choose([[], [], ["Results"], ["Heights, by day; the final table of this year", ""]])
    )
    ending = choose(["\n", "\r\n", "\r"])
    text = ending.join(title + lines) + choose(["", ending])
    encoding = choose(["utf-8", "utf-8", "utf-16-le", "utf-16-be"])
    mark = choose(["", "\ufeff"]) if encoding == "utf-8" else "\ufeff"
    return (mark + text).encode(encoding), ["--labels", "left"] if labels and not header else []


@pytest.mark.parametrize("seed", range(int(os.environ.get("TRANSOM_VARIATIONS", "3"))))
def test_ordinary_variations_of_a_table_are_read_exactly(transom, seed):
    choose, numbers = random.Random(seed).choice, np.random.default_rng(seed)
    for _ in range(60):
        shape = (choose([1, 2, 5]), choose([1, 2, 3, 6]))
        matrix = choose([numbers.integers(-5000, 5000, shape), numbers.normal(0, 100, shape)])
        text, options = saved_somehow(matrix, choose)
        name = choose(["in.txt", "in.csv"])
        Path(name).write_bytes(text)
        transom.run("eval", "A", f"A={name}", "-o", "out.npy", *options)
        np.testing.assert_array_equal(np.load("out.npy"), matrix, strict=True, err_msg=repr(text))


def test_a_large_table_turns_to_floats_late_and_names_its_first_fault(transom):
    matrix = np.random.default_rng(0).integers(-(10**9), 10**9, (20_000, 10)).astype(object)
    matrix[-1, -1] = 0.5
    np.savetxt("in.csv", matrix, "%s", ",")
    for source in [["A=in.csv"], ["--read", "A[20000,10]", "in.csv"]]:
        transom("eval", "A", *source, "-o", "out.npy", "--threads", "4")
        np.testing.assert_array_equal(np.load("out.npy"), matrix.astype(float), strict=True)
    matrix[12_344, 6] = matrix[15_000, 2] = "?"
    np.savetxt("in.csv", matrix, "%s", ",")
    for source in [["A=in.csv"], ["--read", "A[20000,10]", "in.csv"]]:
        assert "line 12345, column 7: '?'" in transom.error("eval", "A", *source, "--threads", "4")


def peak_bytes(transom, text, piped):
    """Python's own size counts towards a child's peak, so this is read while the command is still writing."""
    Path("in.txt").write_bytes(text)
    with Path("in.txt").open("rb") as file:
        process = transom.start(
            "eval", FUSED, "--read", LAYOUT, "--threads", "2", stdin=subprocess.PIPE if piped else file
        )
    if piped:
        process.stdin.write(text)
        process.stdin.close()
        process.stdin = None
    process.stdout.read(2**20)
    status = Path(f"/proc/{process.pid}/status").read_text()
    transom.finish(process)
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


@pytest.mark.parametrize("piped", [False, True])
def test_a_streams_text_is_not_kept_in_memory(transom, piped):
    def stream(number):
        return b"1024 1024\n" + (b"1000 " * 2**20) + (number * 2**20)

    short, padded = (peak_bytes(transom, stream(number), piped) for number in [b"3000 ", b"3000" + b" " * 60])
    assert padded - short < 16 * 2**20
