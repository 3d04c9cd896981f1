"""`transom bench` and the scripts around it, on cases so small that their times mean nothing."""

import itertools
import json
import math
import os
import shutil
import signal
import statistics

import numpy as np
import pytest
from bench_programs import BUILD, run, script, use_mock_driver

import files
import report
from cases import HEADING, STANDARD_CASES, Case, read_cases
from workbench import Contender, Workbench, WorkbenchError
from worker import Job, LibraryError, Worker

SMALL = f"{HEADING}\nflat\tmatrix\tfloat32\t70,90\t1,0\ndeep\tplanes\tuint8\t2,20,30,3\t0,3,1,2\n"
MATRIX = Case("flat", "matrix", "float32", (70, 90), (1, 0))


def bench(*options, given=SMALL):
    return run(BUILD / "transom", "bench", *options, given=given)


def test_the_json_report_is_consistent():
    result = json.loads(bench("--cases", "-", "--json", "--threads", "1").stdout)
    assert (result["device"], result["threads"]) == ("cpu", 1)
    assert [(case["name"], case["bytes"]) for case in result["cases"]] == [
        ("matrix", 25200),
        ("planes", 3600),
    ]
    for case in result["cases"]:
        assert case["verified"]
        assert case["fraction_of_copy"] == pytest.approx(case["copy_seconds"] / case["seconds"])
    fractions = [case["fraction_of_copy"] for case in result["cases"]]
    assert result["geometric_mean"] == pytest.approx(statistics.geometric_mean(fractions))
    assert result["worst"] == min(fractions)


def test_a_suite_narrows_the_table():
    table = bench("--cases", "-", "--suite", "deep").stdout
    assert "planes" in table
    assert "matrix" not in table


def test_the_standard_cases_are_compiled_in():
    result = bench("--suite", "none")
    assert result.returncode == 2
    assert (
        "there is no suite 'none'; the suites are fused, inplace, matmul, matrix, sum, tensor, ttc"
        in result.stderr
    )
    assert len(read_cases(STANDARD_CASES)) == 88


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "line 1: expected the headings"),
        (f"{HEADING}\n", "has no cases"),
        (f"{HEADING}\na\tb\tfloat32\t2,3\n", "line 2: expected 5 cells between tabs, found 4"),
        (f"{HEADING}\na\tb\tfloat31\t2,3\t1,0\n", "line 2: there is no dtype 'float31'"),
        (f"{HEADING}\na\tb\tint8\t2,x\t1,0\n", "line 2: '2,x' is not a list of integers"),
        (f"{HEADING}\na\tb\tint8\t2,3\t1,1\n", "line 2: transpose: axes (1, 1) repeat axis 1"),
        (f"{HEADING}\na\tb\tint8\t2,0\t1,0\n", "line 2: an empty array cannot be timed"),
        (f"{HEADING}\na\tb\tint8\t1000000000,1000000000\t1,0\n", "out of memory"),
        (f"{SMALL}a\tmatrix\tint8\t2,3\t1,0\n", "line 4: an earlier case is also named 'matrix'"),
    ],
)
def test_a_bad_table_is_named_as_such(table, message):
    result = bench("--cases", "-", given=table)
    assert result.returncode == 1
    assert message in result.stderr


def test_a_missing_file_or_device_fails(tmp_path):
    assert "No such file" in bench("--cases", tmp_path / "none.tsv").stderr
    assert bench("--cases", "-", "--device", "cuda:999").returncode == 1


def test_the_gpu_path_checks_and_times_on_the_mock_driver(monkeypatch, tmp_path):
    use_mock_driver(monkeypatch, tmp_path)
    # The mock copies bytes but runs no kernel, so a true transpose leaves the output poisoned.
    table = f"{HEADING}\na\tcopy\tint8\t70,90\t0,1\na\ttranspose\tint8\t70,90\t1,0\n"
    result = bench("--cases", "-", "--device", "cuda:1", "--json", given=table)
    copy, transpose = json.loads(result.stdout)["cases"]
    assert copy["seconds"] == copy["copy_seconds"] == 0.25  # What the mock's events always say.
    assert transpose["error"] == "element 0 of the result was never written"
    assert result.returncode == 1
    assert "1 of 2 results are wrong" in result.stderr


def test_random_cases_are_seeded_and_of_the_stated_size(tmp_path):
    script("random_cases.py", "--seed", "5", "--count", "300", "-o", tmp_path / "cases.tsv")
    assert (
        script("random_cases.py", "--seed", "5", "--count", "300").stdout
        == (tmp_path / "cases.tsv").read_text()
    )
    cases = read_cases(tmp_path / "cases.tsv")
    assert {len(case.shape) for case in cases} == {2, 3, 4, 5, 6}
    assert all(200e6 <= case.bytes <= 300e6 and list(case.axes) != sorted(case.axes) for case in cases)


def test_a_case_that_reduces_to_a_matrix_moves_the_same_bytes():
    shape = (2, 3, 1, 5, 4)
    elements = np.arange(math.prod(shape))
    reduced = 0
    for axes in itertools.permutations(range(len(shape))):
        if matrix := Case("", "", "uint8", shape, axes).as_matrix():
            as_matrix = elements.reshape(matrix.rows, matrix.columns, matrix.element_bytes).swapaxes(0, 1)
            assert np.array_equal(as_matrix.ravel(), elements.reshape(shape).transpose(axes).ravel())
            reduced += 1
    # Three rotations of four axes, two of three and one of two; the size-1 axis can go in five places.
    assert reduced == (3 + 2 + 1) * 5


def test_a_library_that_is_wrong_or_raises_gets_no_score():
    workbench = Workbench(BUILD, "cpu", [MATRIX])
    with pytest.raises(WorkbenchError, match="element 1 of the result is wrong"):
        workbench.measure(MATRIX, Contender(lambda count: None, lambda: workbench.buffers.input))
    with pytest.raises(ZeroDivisionError):
        workbench.measure(MATRIX, Contender(lambda count: 1 / 0, lambda: workbench.buffers.output))


@pytest.mark.parametrize(("accident", "message"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "no answer")])
def test_a_worker_that_dies_or_stalls_loses_one_case(accident, message):
    worker = Worker(Job("numpy", BUILD, "cpu", [MATRIX]))
    try:
        worker.start()
        os.kill(worker._running[0].pid, accident)
        with pytest.raises(LibraryError, match=message):
            worker.measure(MATRIX, 30 if accident == signal.SIGKILL else 0.01)
        measured = worker.measure(MATRIX, 60)
        assert min(measured.seconds, measured.copy_seconds, measured.python_seconds) > 0
    finally:
        worker.stop()


def test_the_summary_names_the_cases_that_lag():
    def scored(**fractions):
        return [
            {"name": name, "verified": True, "fraction_of_copy": value} for name, value in fractions.items()
        ]

    stalled = {"name": "b", "verified": False, "error": "no answer"}
    libraries = {
        "torch": {"version": "2", "cases": scored(a=0.2, b=0.81)},
        "jax": {"version": "1", "cases": [*scored(a=1.0), stalled]},
        "cupy": {"absent": "no module"},
    }
    ours = {"hardware": "X", "cases": scored(a=0.45, b=0.8)}
    text = report.summary(report.compare(ours, {"hardware": "X", "peers": libraries}))
    assert "| Transom | 2 | 0.600 | 0.450 | 1.00 |" in text
    assert "| Best other library on each case | 2 | 0.900 | 0.810 | 0.67 |" in text
    assert "behind another library: 1\n- a: 0.450, against 1.000 for JAX\n" in text
    assert "JAX failed on 1 of its cases, first on b: no answer" in text
    assert "CuPy is absent: no module" in text
    with pytest.raises(ValueError, match="different hardware"):
        report.compare(ours, {"hardware": "Y", "peers": libraries})


def test_one_command_scores_everything_and_draws_the_chart(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "small.tsv").write_text(SMALL)
    options = ["--cases", tmp_path / "small.tsv", "--build", BUILD, "-o", tmp_path]
    result = script("compare.py", *options, "--device", "cpu", "--peers", "numpy")
    assert result.returncode == 0, result.stderr
    assert f"| NumPy {np.__version__} | 2 |" in result.stdout

    saved = [tmp_path / "cpu-transom.json", tmp_path / "cpu-peers.json"]
    assert script("report.py", *saved, "--chart", tmp_path / "again.svg").stdout in result.stdout
    assert (tmp_path / "again.svg").read_bytes() == (tmp_path / "cpu.svg").read_bytes()


def test_the_files_suite_runs_and_checks_its_results(tmp_path, capsys):
    if not shutil.which("time"):
        pytest.skip("GNU time is not installed")
    files.main(["--build", str(BUILD), "--folder", str(tmp_path), "--scale", "0.0001", "--rounds", "1"])
    assert capsys.readouterr().out.count(" MiB | ") >= 4


def test_libraries_are_scored_in_place():
    case = Case("inplace", "odd", "float32", (30, 47), (1, 0))
    worker = Worker(Job("numpy", BUILD, "cpu", [case]))
    try:
        worker.start()
        measured = worker.measure(case, 60)
        assert min(measured.seconds, measured.python_seconds) > 0
    finally:
        worker.stop()
