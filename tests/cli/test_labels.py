"""A table's header and first column follow their axes, and agree with pandas and Python's csv."""

import csv
import io
import random
from pathlib import Path

import numpy as np
import pytest

GENES = "gene,s1,s2\nTP53,1,3\nEGFR,3,1\n"


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("A / sum(A, axis=0)", "gene,s1,s2\nTP53,0.25,0.75\nEGFR,0.75,0.25\n"),
        ("A.T * 2", "gene,TP53,EGFR\ns1,2,6\ns2,6,2\n"),
        ("sum(A, axis=0)", "s1,s2\n4,4\n"),
        ("max(A, axis=-1)", "TP53,EGFR\n3,3\n"),
        ("sum(A, axis=1, keepdims=True)", "TP53,4\nEGFR,4\n"),
        ("A @ A.T", "gene,TP53,EGFR\nTP53,10,6\nEGFR,6,10\n"),
        ("A.T @ A", ",s1,s2\ns1,10,6\ns2,6,10\n"),
        ("sum(A)", "8\n"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--memory", "1K"]])
def test_labels_follow_their_axes(transom, expression, result, options):
    assert transom("eval", expression, "A=-", *options, piped=GENES) == result


@pytest.mark.parametrize(
    ("arguments", "other", "difference"),
    [
        (["eval", "A - B", "A=a", "B=b"], "gene,s1,s2\nEGFR,3,1\nTP53,1,3\n", "row 1 of A is 'TP53'"),
        (["eval", "where(A > 0, 1, B)", "A=a", "B=b"], "s1,s3\n5,6\n", "column 2 of B is 's3'"),
        (["eval", "A - sum(B, axis=1)", "A=a", "B=b"], GENES, "row 1 of B is 'TP53'"),
        (["eval", "A + B.T", "A=a", "B=b"], GENES, "column 1 of B is 's1'"),
        (["matmul", "a", "b"], "id,x\ns2,1\ns1,2\n", "column 1 of A is 's1'"),
    ],
)
def test_labels_that_differ_are_an_error(transom, arguments, other, difference):
    Path("a").write_text(GENES)
    Path("b").write_text(other)
    error = transom.error(*arguments)
    assert "the labels differ" in error
    assert difference in error
    assert not any(letter.isalpha() for letter in transom(*arguments, "--drop-labels"))


def test_labels_are_compared_without_their_quotes_and_pair_with_bare_numbers(transom):
    Path("a").write_text(GENES)
    Path("b").write_text('"s1";"s2"\n"TP53";1;1\n"EGFR";1;1\n')
    np.save("c.npy", [10, 20])
    assert transom("eval", "A - B + C", "A=a", "B=b", "C=c.npy") == "gene,s1,s2\nTP53,10,22\nEGFR,12,20\n"


def test_labels_for_one_table_take_nothing_from_another(transom):
    Path("a").write_text("id,x,y\n7,1,2\n8,3,4\n")
    Path("b").write_text("1,2\n3,4\n")
    arguments = ["eval", "A + B", "A=a", "B=b", "--labels"]
    assert "--labels A=both" in transom.error(*arguments, "both", status=2)
    assert "no operand C" in transom.error(*arguments, "C=both", status=2)
    assert transom(*arguments, "A=both") == "id,x,y\n7,2,4\n8,6,8\n"


def test_a_format_with_no_labels_gets_one_note(transom):
    _, notes = transom.run("transpose", "-o", "out.npy", piped=GENES)
    assert notes.count("\n") == 1
    assert "labels" in notes
    assert np.load("out.npy").tolist() == [[1, 3], [3, 1]]
    transom("transpose", "-o", "out.npy", "--drop-labels", piped=GENES)


def test_a_label_is_quoted_if_the_new_separator_needs_it(transom):
    transom("eval", "A", "A=-", "-o", "out.csv", piped='id\t5" disk\ntumor protein, p53\t1\n')
    assert Path("out.csv").read_text() == 'id,5" disk\n"tumor protein, p53",1\n'


def test_a_labelled_table_is_replaced_only_with_its_labels(transom):
    Path("a.csv").write_text(GENES)
    for arguments in (["sum(A, axis=0)"], ["A", "--drop-labels"]):
        assert "would lose" in transom.error("eval", *arguments, "A=a.csv", "-o", "a.csv")
    transom("eval", "A * 2", "A=a.csv", "-o", "a.csv")
    assert Path("a.csv").read_text() == "gene,s1,s2\nTP53,2,6\nEGFR,6,2\n"


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("gene\t0\t24\nTP53\t10\t20\n", {"--labels both": "30", "--labels left": "54"}),
        ("gene_id\ts1\ts2\n7157\t10\t20\n", {"--labels both": "30", "--labels top": "7187"}),
        ("#OTU ID\ts1\ts2\n4479946\t5\t6\n", {"--labels both": "11", "--labels top": "4479957"}),
        (",2,3\n4,5,6\n7,8,9\n", {"--labels both": "28", "--labels none --na ''": "nan"}),
        ("0,1\n15,6\n", {"--labels top": "21", "--labels none": "22"}),
        ("s,v\n001,1\n002,2\n", {"--labels both": "3", "--labels top": "6"}),
        ("10%,50%\n1,2\n", {"--labels top": "3"}),
        ("Weight height\n1 5 2\n2 3 4\n", {"--row-names": "14"}),
        ("rank,a\n#1,5\n3,7\n", {"--labels both": "12"}),
        ("price\n1,000\n3,500\n", {"--thousands ,": "4500", "--delimiter ,": "504"}),
        ("5kg,1\n6kg,2\n", {"--labels left": "3"}),
        ("1,234\t5,678\n", {"--decimal ,": "6.912", "--thousands ,": "6912"}),
    ],
)
def test_an_ambiguous_table_is_refused_with_flags_that_work(transom, text, readings):
    error = transom.error("eval", "sum(A)", "A=-", piped=text)
    assert "ambiguous" in error
    for flags, total in readings.items():
        assert flags in error
        words = [word.strip("'") for word in flags.split()]
        assert transom.run("eval", "sum(A)", "A=-", *words, piped=text)[0] == total + "\n"


def test_a_geo_series_matrix(transom):
    text = '!Series_title\t"a\rb"\n\n!begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"7_at"\t1.5\t2\n"53_at"\t3\t4\n!end\n'
    transom.run("transpose", "--comment", "!", "-o", "out.npy", piped=text)
    assert np.load("out.npy").tolist() == [[1.5, 3], [2, 4]]


def test_many_labels_stream_within_the_memory(transom):
    rows = [f"g{row},{row},{-row}\n" for row in range(30_000)]
    Path("a.csv").write_text("gene,x,y\n" + "".join(rows))
    transom("eval", "A.T", "A=a.csv", "-o", "b.csv", "--memory", "64K")
    assert Path("b.csv").read_text() == transom("transpose", "a.csv")
    assert transom("eval", "max(abs(A - B.T))", "A=a.csv", "B=b.csv", "--memory", "64K") == "0\n"


@pytest.mark.parametrize("seed", range(2))
def test_what_pandas_writes_is_read_as_pandas_means_it(transom, pd, seed):
    choose, numbers = random.Random(seed).choice, np.random.default_rng(seed)
    for _ in range(60):
        rows, columns = choose([2, 3, 7]), choose([2, 3, 5])
        frame = pd.DataFrame(
            choose([numbers.integers(-999, 999, (rows, columns)), numbers.normal(0, 9, (rows, columns))]),
            index=choose(
                [None, [f'gene, "{i}"' for i in range(rows)], pd.date_range("2024-01-30", periods=rows)]
            ),
            columns=[choose(["größe {}", "s{}", "a;b,{}x"]).format(j) for j in range(columns)],
        )
        frame.index.name = choose([None, "id"]) if frame.index.dtype != np.int64 else None
        separator, has_index = choose(",;\t"), choose([True, False])
        how = {"sep": separator, "decimal": choose(".,") if separator == ";" else "."}
        saved = {
            "index": has_index,
            "quoting": choose([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
            "lineterminator": choose(["\n", "\r\n"]),
            "encoding": choose(["utf-8", "utf-8-sig", "utf-16"]),
        }
        frame.to_csv("in.txt", **how, **saved)
        out = transom("eval", "A * 2", "A=in.txt")
        read = {"index_col": 0 if has_index else None, "sep": separator}
        expected = pd.read_csv("in.txt", encoding=saved["encoding"], **how | read) * 2
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out), **read), expected, rtol=1e-13, atol=0)


@pytest.mark.parametrize("seed", range(2))
def test_text_and_numbers_agree_and_transposing_twice_restores_the_table(transom, seed):
    choose = random.Random(seed).choice
    for _ in range(40):
        rows, columns, separator = choose([2, 3, 9]), choose([2, 4]), choose(",;\t ")
        cells = [[str(choose(range(5, 900, 2))) for _ in range(columns)] for _ in range(rows)]
        if has_left := choose([False, True]):
            cells = [[choose(["r{}", '"row {}"', "C#{}"]).format(i), *row] for i, row in enumerate(cells)]
        if has_top := choose([False, True]):
            cells.insert(0, ["name"] * has_left + [f"c{j}" for j in range(columns)])
        clean = "".join(separator.join(row) + "\n" for row in cells)
        saved = choose(["", "\ufeff", "# made today\n"]) + clean.replace("\n", choose(["\n", "\r\n"]))
        as_text, _ = transom.run("transpose", piped=saved)
        labels = ["--labels", "left"] if has_left and not has_top else []
        assert transom.run("eval", "A.T", "A=-", *labels, piped=saved)[0] == as_text, saved
        assert transom("transpose", piped=as_text) == clean
