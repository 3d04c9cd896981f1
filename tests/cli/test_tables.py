"""Text tables from files, pipes and a terminal. tests/io has the many ways to write one."""

import csv
import gzip
import os
import pty
import shutil
import subprocess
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
        (b"\xef\xbb\xbf1  2 \r\n3  4 \r\n\r\n", "1 3\n2 4\n"),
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
        ("1,5;2\n3;4\n", "out.csv", '"1,5",3\n2,4\n'),
        ("tumor protein, p53\t1\nc\t2\n", "out.csv", '"tumor protein, p53",c\n1,2\n'),
        ('a\t"b\nc\td\n', "out.csv", 'a,c\n"""b",d\n'),
        ('"a\nb",c\nd,e\n', "out.tsv", '"a\nb"\td\nc\te\n'),
        ("1;2\n3;4\n", "in", "1;3\n2;4\n"),
    ],
)
def test_the_separator_is_the_extensions_else_the_inputs(transom, text, name, result):
    Path("in").write_text(text)
    transom("transpose", "in", "-o", name)
    assert Path(name).read_text() == result


@pytest.mark.parametrize(
    ("name", "text", "result"),
    [
        ("in", "1,5 2,5\n3,5 4,5\n", "1,5 3,5\n2,5 4,5\n"),
        ("in.csv", "x,a;b\ny,c;d\n", "x,y\na;b,c;d\n"),
        ("in.csv", "1,5;2,5\n3,5;4,5\n", "1,5;3,5\n2,5;4,5\n"),
        ("in.csv", "1 2\n3 4\n", "1 3\n2 4\n"),
        ("in.tsv", "1 2\n3 4\n", "1 3\n2 4\n"),
    ],
)
def test_the_numbers_or_the_name_choose_between_two_separators(transom, name, text, result):
    Path(name).write_text(text)
    assert transom("transpose", name) == result


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("in.tsv", "Smith, J\tDoe, K\n"),
        ("in.tsv", "\ta;b\t\t\nx\ty\t\t\n"),
        ("in.csv", '1,"",2\n'),
        ("in.csv", ",,\n,,\n"),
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
        (b'a,b\n"1,5,2\n', "line 2: the cell '\"1,5,2' opens a quote"),
        ("1 2\n".encode("utf-16-le"), "looks like UTF-16LE with no byte order mark"),
        ("1 2\n".encode("utf-16")[:-1], "ends inside a character"),
        (b"1 2\n" * 500 + b"3 \0\n", "line 501 holds a NUL byte"),
    ],
    ids=["ragged", "open-quote", "no-mark", "utf-16", "binary"],
)
def test_a_table_that_would_come_out_wrong_is_refused(transom, text, message):
    Path("in.txt").write_bytes(text)
    assert message in transom.error("transpose", "in.txt", "-o", "out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("options", [[], ["--memory", "1K"], ["--verify"]])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_results_agree_with_pythons_csv_module(transom, options, line_end):
    random = np.random.default_rng(3)
    pieces = ["a", "1,5", '"', "\n", "\r\n", " ", "é", "😀", ""]
    rows = [["".join(random.choice(pieces, 3)) for _ in range(23)] for _ in range(41)]
    with Path("in.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, lineterminator=line_end).writerows(rows)
    transom.run("transpose", "in.csv", "-o", "out.csv", *options)
    with Path("out.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [list(column) for column in zip(*rows, strict=True)]
    transom.run("transpose", "out.csv", "-o", "out.csv", "--delimiter", ",", *options)
    with Path("out.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == rows


def test_results_agree_with_datamash(transom):
    if not shutil.which("datamash"):
        pytest.skip("datamash is not installed")
    text = as_text(np.random.default_rng(0).choice(["", "NA", '5"', "0.125", "a b"], (70, 90)), "\t")
    theirs = subprocess.run(["datamash", "transpose"], input=text, capture_output=True, text=True, check=True)
    assert transom("transpose", "--memory", "4K", piped=text) == theirs.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_encodings_and_gzip(transom, encoding):
    rows = [[f"😀{row}-{column}" for column in range(50)] for row in range(900)]
    data = (
        as_text(rows, "\t").encode(encoding)
        if encoding != "utf-16-be"
        else ("\ufeff" + as_text(rows, "\t")).encode(encoding)
    )
    # Members that end anywhere, and an empty last one, as bgzip writes them.
    members = [gzip.compress(data[at : at + 65_001]) for at in range(0, len(data) + 65_001, 65_001)]
    Path("in.tsv.gz").write_bytes(b"".join(members))
    expected = as_text(zip(*rows, strict=True), "\t")
    assert transom("transpose", piped=b"".join(members)) == expected
    transom("transpose", "in.tsv.gz", "-o", "out.csv.gz", "--memory", "64K")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == expected.replace("\t", ",")


def test_damaged_gzip_is_an_error_and_a_replaced_file_stays_compressed(transom):
    data = gzip.compress(b"1 2\n3 4\n")
    assert "cut short" in transom.error("transpose", piped=data[:-3])
    assert "damaged" in transom.error("transpose", piped=data[:-8] + bytes(8))
    assert "damaged" in transom.error("transpose", piped=data + b"more")
    Path("table").write_bytes(data)
    transom("transpose", "table", "-o", "table")
    assert gzip.decompress(Path("table").read_bytes()) == b"1 3\n2 4\n"
    transom("transpose", "-o", "empty.gz", piped=b"")
    assert Path("empty.gz").stat().st_size > 0
    assert gzip.decompress(Path("empty.gz").read_bytes()) == b""


@pytest.mark.parametrize(
    ("text", "cure", "result"),
    [
        ("Yield by plot\nid,a,b\nx,1,2\n", ["--skip-rows", "1"], "id,x\na,1\nb,2\n"),
        ('"a" "b"\n"x" 1 2\n"y" 3 4\n', ["--row-names"], '"" "x" "y"\n"a" 1 3\n"b" 2 4\n'),
        ("# made today\n1,2\n", ["--comment", "#"], "1\n2\n"),
        ('a\t"b\tc"\n1\t2\n', ["--quotes"], 'a\t1\n"b\tc"\t2\n'),
    ],
)
def test_an_untidy_table_needs_no_option_but_takes_one(transom, text, cure, result):
    assert transom.run("transpose", piped=text)[0] == result
    assert transom("transpose", *cure, piped=text) == result


def test_the_error_for_a_ragged_table_names_its_cure(transom):
    text = "1,2,3\n4,5\n6,7,8\n"
    assert "--fill" in transom.error("transpose", piped=text)
    assert transom("transpose", "--fill", "NA", piped=text) == "1,4,6\n2,5,7\n3,NA,8\n"


def test_a_short_header_above_rows_that_are_longer_than_the_memory(transom):
    text = "\t".join(["a" * 9000] * 499) + "\n" + ("b" * 9000 + "\t") * 499 + "b\n"
    assert "--row-names" in transom.error("transpose", "--delimiter", "tab", "--memory", "1M", piped=text)


def test_a_late_blank_line_in_one_column_is_a_cell(transom):
    Path("in.csv").write_text("1\n" * 150 + "\n7\n\n")
    assert transom("transpose", "in.csv") == "1," * 150 + ",7\n"
    assert "line 151, column 1: an empty cell" in transom.error("eval", "A", "A=in.csv")


def test_pairs_are_never_cut_at_their_commas(transom):
    text = "(1,2) (3,4)\n(5,6) (7,8)\n"
    assert "ambiguous" in transom.error("transpose", piped=text)
    assert transom("transpose", "--delimiter", "blanks", piped=text) == "(1,2) (5,6)\n(3,4) (7,8)\n"


def test_a_text_table_named_raw_stays_text(transom):
    Path("plink.raw").write_text("FID rs1\nf1 0\n")
    transom("transpose", "plink.raw", "-o", "out.raw")
    assert Path("out.raw").read_text() == "FID f1\nrs1 0\n"


def test_a_message_shows_letters_as_they_were_typed(transom):
    assert "'größe' is not a number" in transom.error("eval", "A", "A=-", piped="1,2\n3,größe\n")


def test_blank_lines_above_a_table_in_little_memory(transom):
    assert transom("transpose", "--memory", "16K", piped="\n" * 40 + "a,b\n1,2\n") == "a,1\nb,2\n"


def test_bgzip_that_is_cut_between_two_blocks_is_an_error(transom):
    def block(data):
        member = gzip.compress(data)
        return member[:3] + b"\4" + member[4:10] + b"\6\0BC\2\0\0\0" + member[10:]

    blocks = block(b"1 2\n") + block(b"3 4\n")
    assert transom("transpose", piped=blocks + block(b"")) == "1 3\n2 4\n"
    assert "cut short" in transom.error("transpose", piped=blocks)


def test_no_line_is_lost_unremarked(transom):
    assert "leaving out a title" in transom.run("transpose", piped="My title\n1,2,3\n")[1]
    Path("in.csv").write_text("My title\n1,2,3\n")
    assert "would lose" in transom.error("transpose", "in.csv", "-o", "in.csv")
    assert "would lose" in transom.error("transpose", "in.csv", "--skip-rows", "1", "-o", "in.csv")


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


def test_a_tab_may_be_written_with_a_backslash(transom):
    assert transom("transpose", "--delimiter", "\\t", piped="a,b\tc\nd,e\tf\n") == "a,b\td,e\nc\tf\n"


def test_an_empty_cell_never_becomes_a_blank_line(transom):
    assert transom("transpose", piped="1,,3\n") == '1\n""\n3\n'
    assert transom("transpose", piped="1,,3\n4,5,6\n") == "1,4\n,5\n3,6\n"
