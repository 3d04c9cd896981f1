"""`report.py --table` rewrites the marked tables of docs/benchmarks.md."""

import json
import re

import pytest
from bench_programs import script

import report
import workloads
from cases import STANDARD_CASES, STANDARD_EXPRESSIONS, STANDARD_IN_PLACE, STANDARD_PRODUCTS, read_cases

PAGE = """Times are in µs.

<!-- libraries on H100 -->
| Library | Cases | Mean | Worst |
|---|---|---|---|
| Stale | 1 | 1.000 | 1.000 |

<!-- cases on H100 -->
| Case | Transom | JAX | Best other library |
|---|---|---|---|
| `odd-*` | 9 | 9 | 9 |
| `even` | 9 | 9 | 9 |

The end.
"""
OURS = {"odd-1": 0.9, "odd-2": 0.4, "even": 0.6}
THEIRS = {"jax": {"odd-1": 0.5}, "cupy": {"odd-1": 0.1, "odd-2": 0.2, "even": 0.4}}


def results(ours=OURS, theirs=THEIRS, hardware="NVIDIA H100", **keys):
    def cases(scores):
        key = "teraoperations_per_second" if "operations" in keys else "fraction_of_copy"
        return [{"name": name, "verified": True, key: score, **keys} for name, score in scores.items()]

    libraries = {name: {"version": "1.2", "cases": cases(scores)} for name, scores in theirs.items()}
    return {"hardware": hardware, "cases": cases(ours)}, {"hardware": hardware, "peers": libraries}


def test_the_command_rewrites_only_the_named_table(tmp_path):
    page, files = tmp_path / "page.md", [tmp_path / "ours.json", tmp_path / "theirs.json"]
    page.write_text(PAGE, encoding="utf-8")
    for file, content in zip(files, results(), strict=True):
        file.write_text(json.dumps(content))
    assert script("report.py", *files, "--page", page, "--table", "cases").returncode == 0
    assert page.read_text(encoding="utf-8") == PAGE.replace(
        "| `odd-*` | 9 | 9 | 9 |\n| `even` | 9 | 9 | 9 |",
        "| `odd-*` | 0.40 to 0.90 | 0.50 | 0.20 to 0.50 |\n| `even` | 0.60 |  | 0.40 |",
    )


def test_a_table_of_libraries_gets_a_row_for_each():
    assert report.with_table(PAGE, "libraries", report.compare(*results())) == PAGE.replace(
        "| Stale | 1 | 1.000 | 1.000 |",
        "| Transom | 3 | 0.600 | 0.400 |\n| Best other library on each case | 3 | 0.342 | 0.200 |\n"
        "| JAX 1.2 | 1 | 0.500 | 0.500 |\n| CuPy 1.2 | 3 | 0.200 | 0.100 |",
    )


def test_matmuls_have_three_digits_and_at_most_three_decimals():
    scores = results({"odd-1": 36.14, "odd-2": 1284.2, "even": 0.0923}, operations=1)
    page = report.with_table(PAGE, "cases", report.compare(*scores))
    assert "| `odd-*` | 36.1 to 1284 |" in page
    assert "| `even` | 0.092 |" in page


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("other", results(), "no table 'other'; the tables are libraries, cases"),
        ("cases", results(hardware="NVIDIA H200"), "is for H100, but the results are from NVIDIA H200"),
        ("cases", results(ours={"odd-1": 0.9}), "lack even"),
        ("cases", results(theirs={}), "lack JAX, Best other library"),
    ],
)
def test_results_that_do_not_fit_the_table_are_refused(name, given, message):
    with pytest.raises(ValueError, match=message):
        report.with_table(PAGE, name, report.compare(*given))


def test_every_marked_table_of_the_docs_names_real_cases_and_libraries():
    page = report.PAGE.read_text(encoding="utf-8")
    tables = re.findall(r"^<!-- (\w+)-([\w-]+) on (.+) -->$", page, re.MULTILINE)
    assert len(tables) == page.count("<!--") > 0
    for kind, suite, hardware in tables:
        files = [STANDARD_IN_PLACE, STANDARD_EXPRESSIONS, STANDARD_PRODUCTS[kind]]
        named = [case for file in files for case in read_cases(file) if case.suite == suite]
        scores = {case.name: 7.0 for case in named or read_cases(STANDARD_CASES)}
        if suite.startswith("workload"):
            scores = dict.fromkeys(workloads.CASES, 7.0)
        comparison = report.compare(*results(scores, dict.fromkeys(report.TITLES, scores), hardware))
        assert "| 7.00" in report.with_table(page, f"{kind}-{suite}", comparison)
