"""The benchmarks of matrix products, on cases so small that their times mean nothing."""

import dataclasses
import json

import numpy as np
import pytest
from bench_programs import BUILD, run, script

import report
from cases import PRODUCT_HEADING, STANDARD_PRODUCTS, format_cases, parse_matmul_case, read_cases
from other_libraries import LIBRARIES, accepted_cases
from workbench import Workbench, WorkbenchError


def bench(table, *options):
    return run(BUILD / "transom", "bench", "--cases", "-", *options, given=table)


def line(*cells, name="case"):
    return "\t".join(["mine", name, *cells])


def shrunk(case):
    def shrink(operand):
        return dataclasses.replace(operand, shape=tuple(8 * (3 + extent % 3) for extent in operand.shape))

    return dataclasses.replace(case, operands=tuple(map(shrink, case.operands)))


@pytest.mark.parametrize(
    ("a", "b", "result", "terms"),
    [
        ("int8[30,20].T", "uint8[10,30].T", "int32", 20 * 30 * 10),
        ("float32[5,1,4,6]", "float32[3,7,6].T", "float32", 5 * 3 * 4 * 6 * 7),
        ("int64[6]", "int64[2,6,9]", "int64", 2 * 6 * 9),
        ("int16[2,9,6]", "int16[6]", "int16", 2 * 9 * 6),
    ],
)
def test_the_command_and_the_scripts_count_operations_alike(a, b, result, terms):
    text = line(a, b, result, "all")
    (case,) = json.loads(bench(f"{PRODUCT_HEADING}\n{text}\n", "--json").stdout)["cases"]
    assert (case["verified"], case["result_dtype"]) == (True, result)
    assert case["operations"] == parse_matmul_case(text).operations == 2 * terms
    assert case["teraoperations_per_second"] == pytest.approx(2e-12 * terms / case["seconds"])
    assert parse_matmul_case(text).line() == text


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("int8[2,2] int8[2,2] int8", "expected 6 cells between tabs, found 5"),
        ("int8[2,2].t int8[2,2] int8 all", "expected an operand such as"),
        ("int8[2,3] int8[2,3] int8 all", "cannot be multiplied as matrices"),
        ("int8[2].T int8[2] int8 all", ".mT"),
        ("int8[2,2] int8[2,2] int8 128", "'128' is neither for int8"),
        ("float32[2,2] float32[2,2] float32 5", "'5' is neither for float32"),
    ],
)
def test_a_bad_case_is_named_with_its_line(cells, message):
    result = bench(f"{PRODUCT_HEADING}\n{line(*cells.split())}\n")
    assert result.returncode == 1
    assert "line 2: " in result.stderr
    assert message in result.stderr


def test_values_fill_their_range():
    case = parse_matmul_case(line("int32[90,90]", "uint8[90,90]", "int32", "100"))
    library = LIBRARIES["numpy"](Workbench(BUILD, "cpu", [case]))
    library.workbench.load(case)
    a, b = library.operands(case)
    assert (np.unique(a).tolist(), np.unique(b).tolist()) == (list(range(-100, 101)), list(range(101)))


@pytest.mark.parametrize("name", ["numpy", "torch"])
def test_a_library_is_right_on_each_kind_of_case(name):
    pytest.importorskip(name)
    names = {"int64-20-bits", "int8-tn", "float16", "matvec-int8", "vecmat-int32", "batch-32-float32"}
    cases = [shrunk(case) for case in read_cases(STANDARD_PRODUCTS["gpu"]) if case.name in names]
    assert len(accepted_cases(name, cases, "cpu")) == len(names)
    library = LIBRARIES[name](Workbench(BUILD, "cpu", cases))
    for case in cases:
        library.workbench.load(case)
        assert library.workbench.measure(case, library.contender(case)).seconds > 0


def test_a_library_that_multiplies_something_else_gets_no_score():
    case = parse_matmul_case(line("int32[170,170]", "int32[170,170]", "int32", "all"))
    library = LIBRARIES["numpy"](Workbench(BUILD, "cpu", [case]))
    library.workbench.load(case)
    with pytest.raises(WorkbenchError, match="but should be"):
        library.workbench.measure(
            case, library.contender(dataclasses.replace(case, transposed=(False, True)))
        )


def test_libraries_are_spared_what_they_cannot_do_or_would_take_minutes_over():
    def names(library, kind):
        return {case.name for case in accepted_cases(library, read_cases(STANDARD_PRODUCTS[kind]), kind)}

    assert {"int8-nn", "bfloat16", "int32", "odd-int8"} & names("torch", "gpu") == {"int8-nn", "bfloat16"}
    assert {"int32", "int32-256", "float64"} & names("numpy", "cpu") == {"int32-256", "float64"}
    assert not names("cupy.fuse", "gpu") | names("torch.compile", "gpu") | names("jax", "gpu")


def test_the_summary_gives_rates_and_the_ratio_to_blas():
    def scored(name, rate):
        common = {"operands": [{"shape": [9, 9]}] * 2, "operations": 1, "verified": True}
        return {"name": name, "result_dtype": name, "teraoperations_per_second": rate, **common}

    ours = [scored("int32", 0.1), scored("int64", 0.0125), scored("float32", 0.18), scored("float64", 0.1)]
    numpy = {"version": "2", "cases": [scored("float32", 0.2), scored("float64", 0.1)]}
    text = report.summary(
        report.compare({"hardware": "X", "cases": ours}, {"hardware": "X", "peers": {"numpy": numpy}})
    )
    assert text.startswith("10^12 operations a second on X")
    assert "| int32 | 0.100 |  | 0.50 |\n| int64 | 0.0125 |  | 0.12 |\n| float32 | 0.180 | 0.200 |  |" in text
    assert "behind another library: 1\n- float32: 0.180, against 0.200 for NumPy\n" in text


def test_one_command_scores_products_and_draws_them(tmp_path):
    pytest.importorskip("matplotlib")
    options = ["--suite", "matmul", "--only", "int32-64", "--build", BUILD, "-o", tmp_path]
    result = script("compare.py", *options, "--device", "cpu", "--peers", "numpy")
    assert result.returncode == 0, result.stderr
    assert "| Case | Transom | NumPy |\n|---|---|---|\n| int32-64 | " in result.stdout
    assert "1 products on" in (tmp_path / "cpu.svg").read_text()


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_the_standard_cases_are_valid(kind):
    cases = read_cases(STANDARD_PRODUCTS[kind])
    assert format_cases(cases) == STANDARD_PRODUCTS[kind].read_text()
    workbench = Workbench(BUILD, "cpu", cases)
    assert [workbench.layout(case).result.dtype for case in cases] == [case.result_dtype for case in cases]


def test_the_streamed_product_runs_on_the_cpu_too():
    program = BUILD / "bench" / "streamed_product"
    result = run(program, "200", "1G", "cpu")
    assert result.returncode == 0, result.stderr
    assert [text.split()[0] for text in result.stdout.splitlines()] == ["filled", "multiplied", "verified"]
    assert run(program, "200", "much").returncode == 2
