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


@pytest.mark.parametrize(
    ("name", "text", "result", "taken", "rival"),
    [
        ("in", "1,5 2,5\n3,5 4,5\n", "1,5 3,5\n2,5 4,5\n", "blanks", "commas"),
        ("in", "1\t2\t\n3\t4\t\n", "1\t3\n2\t4\n", "blanks", "tabs"),
        ("in", "x,a;b\ny,c;d\n", "x,a;y,c\nb;d\n", "semicolons", "commas"),
        ("in.csv", "x,a;b\ny,c;d\n", "x,y\na;b,c;d\n", "commas", "semicolons"),
        ("in.csv", "1,5;2,5\n3,5;4,5\n", "1,5;3,5\n2,5;4,5\n", "semicolons", "commas"),
        ("in.csv", "1 2\n3 4\n", "1 3\n2 4\n", "blanks", "commas"),
        ("in.tsv", "1 2\n3 4\n", "1 2\t3 4\n", "tabs", "blanks"),
    ],
)
def test_a_choice_between_two_separators_is_noted(transom, name, text, result, taken, rival):
    Path(name).write_text(text)
    out, notes = transom.run("transpose", name)
    assert out == result
    assert f"taking {taken} as the separator, but {rival} fit too; choose with --delimiter" in notes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.tsv", "Smith, J\tDoe, K\n"),
        ("in.tsv", "\ta;b\t\t\n"),
        ("in.csv", "1,2,\n"),
        ("in.csv", ",,\n"),
        ("in.csv", "x,y\na;b,c;d\n"),
    ],
)
def test_transposing_twice_restores_the_file(transom, name, text):
    Path(name).write_text(text)
    for _ in range(2):
        transom.run("transpose", name, "-o", name)
    assert Path(name).read_text() == text


@pytest.mark.parametrize(
    ("delimiter", "text", "result"),
    [
        (";", "x,a;b\ny,c;d\n", "x,a;y,c\nb;d\n"),
        ("|", "a b|\n1,2|3\n", "a b|1,2\n|3\n"),
        (",", "a|b\nc|d\n", "a|b,c|d\n"),
        ("tab", "1\t2\t\n3\t4\t\n", "1\t3\n2\t4\n\t\n"),
        ("blanks", "1\t\t2\n123456789\t4\n", "1\t123456789\n2\t4\n"),
    ],
)
def test_delimiter_overrides_the_guess(transom, delimiter, text, result):
    Path("in.csv").write_text(text)
    assert transom("transpose", "in.csv", "--delimiter", delimiter) == result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"1 2 3\n4 5\n", "cannot read in.txt: line 2 has 2 cells, but line 1 has 3"),
        (b'a,b\n"1,5",2\n', "quoted cells that hold the separator"),
        (b"a,b\t1\nc\t2\n", "the cell 'a,b' holds the output's separator"),
        ("1 2\n".encode("utf-16"), "UTF-16"),
        (b"1 2\n" * 500 + b"3 \0\n", "line 501 holds a NUL byte"),
    ],
    ids=["ragged", "quoted", "separator", "utf-16", "binary"],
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


@pytest.mark.parametrize("arguments", [["--axes", "0"], ["--axes", "1,-1"], ["--delimiter", ","]])
def test_bad_usage_is_reported_before_any_question(typed, arguments):
    _, errors = typed("", *arguments, status=2)
    assert errors.startswith(f"transom: {arguments[0]}")


def test_a_dash_reads_a_terminal_without_questions(typed):
    assert typed("1 2\n3 4\n\x04", "-") == ("1 3\n2 4\n", "")
