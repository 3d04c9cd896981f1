import json

import numpy as np
import pytest
from bench_programs import BUILD, script

import workloads
from workload_checks import as_tuple, difference
from workload_worker import shrink

needs_package = pytest.mark.skipif(
    not any(BUILD.glob("python/transom/_core.*.so")), reason="no Python package"
)


def run_suite(*options, build=BUILD):
    ran = script("run_workloads.py", "--small", "--build", build, *options)
    return ran, [json.loads(line) for line in ran.stdout.splitlines() if line.startswith("{")]


@needs_package
def test_transom_is_checked_and_timed():
    ran, results = run_suite("--libraries", "transom", "--cases", "laplacian,cast-*")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [result["case"] for result in results] == ["cast-transpose", "cast-transpose-odd", "laplacian"]
    assert results[2]["bytes"] == 4 * (67 * 130 + 65 * 128)
    for result in results:
        assert result["is_checked"]
        assert result["fraction"] == result["copy_seconds"] / result["seconds"]
        assert f"| {result['case']} | {result['fraction']:.3f} |" in ran.stdout


@needs_package
def test_random_programs_are_checked_and_reported(tmp_path):
    ran, results = run_suite("--random", "12", "--seed", "5", "-o", tmp_path)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert [result["case"] for result in results if result["is_checked"]] == [
        f"random-{n}" for n in range(5, 17)
    ]
    report = script("report.py", tmp_path / "workloads-transom.json", tmp_path / "workloads-peers.json")
    assert "| Transom | 12 |" in report.stdout


@pytest.mark.parametrize("case", workloads.CASES)
def test_a_tenth_is_about_that(case, monkeypatch):
    function, whole = workloads.CASES[case]
    monkeypatch.setitem(workloads.CASES, case, (function, whole))
    shrink(case)
    assert 0.08 < np.prod(workloads.CASES[case][1][0][1]) / np.prod(whole[0][1]) < 0.13


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_the_other_libraries_do_the_same_work(library, tmp_path):
    pytest.importorskip("torch", minversion="2.7")
    pytest.importorskip(library)
    _, results = run_suite("--libraries", library, "--cache", tmp_path)
    assert [result.get("error") or result["case"] for result in results] == list(workloads.CASES)


def test_a_failure_costs_only_its_case(tmp_path):
    ran, results = run_suite("--libraries", "transom", "--cases", "rmsnorm*", build=tmp_path)
    assert ran.returncode == 1
    assert ["no Python package" in result["error"] for result in results] == [True, True]
    assert "| rmsnorm | failed |" in ran.stdout


@needs_package
def test_a_process_that_dies_is_replaced():
    _, results = run_suite("--libraries", "transom", "--cases", "rmsnorm*", "--timeout", "0.001")
    assert [result["error"].rpartition(" ")[0] for result in results] == ["the process ended with"] * 2


@pytest.mark.parametrize("case", ["laplacian", "rmsnorm", "swiglu-columns", "column-statistics"])
def test_one_wrong_element_is_found(case):
    function = workloads.CASES[case][0]
    results = [
        np.array(part, order="C") for part in as_tuple(function(*workloads.operands(case, small=True)))
    ]
    assert difference(case, results) is None
    results[0].flat[5] *= -1
    assert difference(case, results) == "result 0 differs from NumPy's"
