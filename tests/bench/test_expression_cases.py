"""The benchmarks of expressions and sums, on cases so small that their times mean nothing."""

import dataclasses
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from bench_programs import BUILD, run, script, use_mock_driver

from cases import EXPRESSION_HEADING, STANDARD_EXPRESSIONS, format_cases, parse_expression_case, read_cases
from other_libraries import LIBRARIES
from programs import function_of, hoist_views, parse, vocabulary_of
from workbench import Workbench, WorkbenchError


def bench(table, *options):
    return run(BUILD / "transom", "bench", "--cases", "-", *options, given=table)


def line(expression, operands):
    return f"mine\tcase\t{expression}\t{operands}"


def shrunk(case):
    def shrink(operand):
        shape = tuple(extent if extent < 10 else 10 + extent % 23 for extent in operand.shape)
        return dataclasses.replace(operand, shape=shape)

    return dataclasses.replace(case, operands=tuple(map(shrink, case.operands)))


SMALL_STANDARD = [shrunk(case) for case in read_cases(STANDARD_EXPRESSIONS)]


@pytest.mark.parametrize(
    ("expression", "operands", "traffic"),
    [
        ("A + A.T", "A=float32[10,10]", 400 + 400),
        ("(A + B.T) * (B.T - A)", "A=int8[10,20] B=int8[20,10]", 3 * 200),
        ("sum(A, axis=0) * k", "A=int32[10,20] k=int64[]", 800 + 8 + 160),
    ],
)
def test_traffic_counts_each_buffer_once(expression, operands, traffic):
    (case,) = json.loads(bench(f"{EXPRESSION_HEADING}\n{line(expression, operands)}\n", "--json").stdout)[
        "cases"
    ]
    assert (case["expression"], case["verified"], 2 * case["bytes"]) == (expression, True, traffic)
    assert case["fraction_of_copy"] == pytest.approx(case["copy_seconds"] / case["seconds"])


@pytest.mark.parametrize(
    ("expression", "operands", "message"),
    [
        ("A", "A=int8[2]\tmore", "expected 4 cells between tabs, found 5"),
        ("A", "A=int8:2,3", "expected an operand such as A=float32[64,48], found 'A=int8:2,3'"),
        ("A", "A=int7[2]", "there is no dtype 'int7'"),
        ("1 + 2", "", "a case needs at least one operand"),
        ("A", "A=int8[2] B=int8[2]", "does not use the operand 'B'"),
        ("A", "A=int8[2] A=int8[2]", "two operands are named 'A'"),
        ("sum(A)", "A=int8[2,0]", "an empty array cannot be timed"),
        ("A", "A=int8[1000000000,1000000000]", "is too large"),
        ("A + B", "A=int8[2,3] B=int8[3,2]", "(3, 2)"),
        ("A +* A", "A=int8[2]", "^"),
    ],
)
def test_a_bad_case_is_named_with_its_line(expression, operands, message):
    result = bench(f"{EXPRESSION_HEADING}\n{line(expression, operands)}\n")
    assert result.returncode == 1
    assert "line 2: " in result.stderr
    assert message in result.stderr


def test_python_never_runs_what_transom_refuses():
    with pytest.raises(WorkbenchError, match=r"^case: "):
        Workbench(BUILD, "cpu", [parse_expression_case(line("A.tolist()", "A=int8[2]"))])


@pytest.mark.parametrize("kind", ["fused", "sum"])
def test_random_cases_are_seeded_and_can_be_run(kind):
    options = ["--kind", kind, "--seed", "3", "--megabytes", "0.02"]
    table = script("random_cases.py", *options, "--count", "60").stdout
    first = script("random_cases.py", *options, "--count", "3").stdout
    assert table.startswith(first)
    assert len(json.loads(bench(first, "--json").stdout)["cases"]) == 3
    cases = [parse_expression_case(text) for text in table.splitlines()[1:]]
    assert len(cases) == 60
    workbench = Workbench(BUILD, "cpu", cases)
    assert all(workbench.layout(case).buffer_bytes < 100_000 for case in cases)


def test_the_gpu_path_finds_that_the_mock_driver_runs_no_kernel(monkeypatch, tmp_path):
    use_mock_driver(monkeypatch, tmp_path)
    # A copy is right only if the operand was uploaded, and the result downloaded.
    table = f"{EXPRESSION_HEADING}\na\tcopy\tA\tA=int8[70,90]\na\tsum\tsum(A)\tA=int32[70,90]\n"
    copy, total = json.loads(bench(table, "--device", "cuda:1", "--json").stdout)["cases"]
    assert copy["verified"]
    assert "is -1, but should be" in total["error"]


def test_each_view_is_hoisted_once():
    case = parse_expression_case(
        line("abs(A + B.T) * (B.T - transpose(A, (1, 0)).mT)", "A=int8[2,3] B=int8[3,2]")
    )
    program = hoist_views(case, parse(case))
    assert program.body == "abs(view0 + view1) * (view1 - view2)"
    assert program.views == {"view0": "A", "view1": "B.T", "view2": "transpose(A, (1, 0)).mT"}


def check_standard_cases(name):
    cases = [case for case in SMALL_STANDARD if LIBRARIES[name].accepts(case)]
    assert len(cases) >= 10
    library = LIBRARIES[name](Workbench(BUILD, "cpu", cases))
    for case in cases:
        library.prepare(case)
        library.workbench.load(case)
        assert library.workbench.measure(case, library.contender(case)).seconds > 0


@pytest.mark.parametrize("name", ["numpy", "numexpr", "torch", "jax"])
def test_a_library_is_right_on_every_standard_case(name):
    """In a process of its own, as a library is scored: JAX chooses its device once, for every later test."""
    pytest.importorskip(name)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(check_standard_cases, name).result()


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        ("A - B", WorkbenchError, "not close to Transom's"),
        ("(A + B).astype(float64)", TypeError, "is float64"),
    ],
)
def test_a_library_that_computes_something_else_gets_no_score(mistake, error, message):
    case = parse_expression_case(line("A + B", "A=float16[9] B=float16[9]"))
    library = LIBRARIES["numpy"](Workbench(BUILD, "cpu", [case]))
    library.workbench.load(case)
    function = function_of(case, mistake, vocabulary_of(library.module))
    with pytest.raises(error, match=message):
        library.workbench.measure(case, library.calling(case, function, library.operands(case)))


def test_the_report_lists_every_case(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "small.tsv").write_text(format_cases(SMALL_STANDARD))
    options = [
        "--cases",
        tmp_path / "small.tsv",
        "--build",
        BUILD,
        "-o",
        tmp_path,
        "--only",
        "pair-int8,all-int32",
    ]
    result = script("compare.py", *options, "--device", "cpu", "--peers", "numpy")
    assert result.returncode == 0, result.stderr
    assert "| Case | Transom | NumPy |\n|---|---|---|\n| pair-int8 | " in result.stdout
    assert "2 expressions on" in (tmp_path / "cpu.svg").read_text()
