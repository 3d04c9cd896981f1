"""Text tables from files, pipes and a terminal. tests/io has the many ways to write one."""

import os
import pty
from pathlib import Path

import numpy as np
import pytest


def as_text(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";", ", "])
def test_cells_and_the_separator_stay_as_written(transom, separator):
    rows = [["id", "größe", '"b"'], ["x", "007", "1e3"], ["y", "NA", "+1.50"], ["z", "-0", "9" * 30]]
    assert transom("transpose", piped=as_text(rows, separator)) == as_text(zip(*rows, strict=True), separator)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (b"", ""),
        (b"\n \r\n", ""),
        (b"\xef\xbb\xbf", ""),
        (b"5", "5\n"),
        (b"1 2 3", "1\n2\n3\n"),
        (b"1\n2\n3\n", "1 2 3\n"),
        (b"\xef\xbb\xbf1  2 \r\n3  4\t\r\n\r\n", "1 3\n2 4\n"),
        (b"1\t2\t\n3\t4\t\n", "1\t3\n2\t4\n"),
        (b",a\nb,\n", ",b\na,\n"),
        (b"caf\xe9 1\n", "caf\udce9\n1\n"),
    ],
)
def test_small_and_untidy_tables(transom, text, result):
    assert transom("transpose", "-", piped=text) == result


def test_a_large_table_on_each_device(transom, device):
    cells = np.random.default_rng(0).integers(0, 10**6, (403, 257)).astype(str).astype(object)
    cells[5, 7] = "x" * 300_000
    Path("in.tsv").write_text(as_text(cells, "\t"))
    out, notes = transom.run("transpose", "in.tsv", "--device", device, "--verify")
    assert out == as_text(cells.T, "\t")
    assert "verified" in notes


def test_axes_apply_to_a_table(transom):
    assert transom("transpose", "--axes", "0,1", piped="1 2\n3 4\n") == "1 2\n3 4\n"


@pytest.mark.parametrize(
    ("text", "name", "result"),
    [
        ("1 2\n3 4\n", "out.csv", "1,3\n2,4\n"),
        ("a b,2\n3,4\n", "out.tsv", "a b\t3\n2\t4\n"),
        ("1;2\n3;4\n", "out.txt", "1;3\n2;4\n"),
        ("1;2\n3;4\n", "out.csv", "1,3\n2,4\n"),
        ("1,5;2\n3;4\n", "out.csv", "1,5;3\n2;4\n"),
        ("1;2\n3;4\n", "in", "1;3\n2;4\n"),
    ],
)
def test_the_separator_is_the_extensions_else_the_inputs(transom, text, name, result):
    Path("in").write_text(text)
    transom("transpose", "in", "-o", name)
    assert Path(name).read_text() == result


def test_a_guess_at_decimal_commas_is_noted(transom):
    out, notes = transom.run("transpose", piped="1,5 2,5\n3,5 4,5\n")
    assert out == "1,5 3,5\n2,5 4,5\n"
    assert "commas as parts of numbers" in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"1 2 3\n4 5\n", "cannot read in.txt: line 2 has 2 cells, but line 1 has 3"),
        (b'a,b\n"1,5",2\n', "quoted cells that hold the separator"),
        (b"a,b\t1\nc\t2\n", "the cell 'a,b' holds the output's separator"),
        ("1 2\n".encode("utf-16"), "UTF-16"),
        (b"1 2\n" * 500 + b"3 \0\n", "line 501 holds a NUL byte"),
        (b"%%MatrixMarket matrix array real general\n1 1\n1\n", "Matrix Market"),
    ],
    ids=["ragged", "quoted", "separator", "utf-16", "binary", "mtx"],
)
def test_a_table_that_would_come_out_wrong_is_refused(transom, text, message):
    Path("in.txt").write_bytes(text)
    assert message in transom.error("transpose", "in.txt", "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_a_table_is_not_converted_to_npy(transom, old_output):
    assert "cannot be written as .npy" in transom.error(
        "transpose", "-o", old_output, piped="1 2\n", status=2
    )


@pytest.fixture
def typed(transom):
    keyboard, terminal = pty.openpty()

    def run(keys, *arguments, status=0):
        os.write(keyboard, keys.encode())
        return transom.run("transpose", *arguments, stdin=terminal, status=status)

    yield run
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    "keys",
    ["2\n3\n1 2 3\n4 5 06\n", "2 3\n1\n2\n3\n4\n5\n06\n", "2\n3\n1 2 3 4 5 06\n", "2\n3\n1, 2, 3\n4,5,06\n"],
)
def test_a_terminal_is_asked_for_the_matrix(typed, keys):
    out, questions = typed(keys)
    assert out == "1 4\n2 5\n3 06\n"
    assert "Number of rows: " in questions
    assert "Row 1: " in questions


def test_a_bad_answer_is_asked_for_again(typed):
    out, questions = typed('two\n-1\n\n99999999999\n2\n1.5\n0\n2\n1 2 3\n"1 2\n1 2\n3\n4\n')
    assert out == "1 3\n2 4\n"
    assert questions.count("Number of rows: ") == 5
    assert questions.count("Number of columns: ") == 3
    assert questions.count("Row 1: ") == 3
    assert "Row 2 (1 more): " in questions


def test_the_end_of_input_part_way_is_an_error(typed):
    out, errors = typed("2000000000\n2000000000\n1 2\n\x04", status=1)
    assert out == ""
    assert "ended before the matrix was complete" in errors


def test_a_dash_reads_a_terminal_without_questions(typed):
    assert typed("1 2\n3 4\n\x04", "-") == ("1 3\n2 4\n", "")
