"""The very text that a GPU gets, compiled by NVRTC and run by the interpreter of `transom check`."""

import numpy as np
import pytest

import bridge
import workloads
from comparison import check_cases
from random_case import Case
from test_derivatives import check_random_programs
from test_programs import check_random_program
from through_python import import_transom
from workload_checks import difference

transom = import_transom(bridge.BUILD)


@pytest.mark.parametrize(
    ("shape", "axes", "dtype"),
    [
        ((128, 256), (1, 0), "float32"),
        ((131, 259), (1, 0), "uint8"),
        ((5, 67, 3, 33), (2, 3, 0, 1), "float16"),
        ((9, 40, 24), (1, 0, 2), "complex128"),
    ],
)
def test_a_transpose(shape, axes, dtype):
    x = np.random.default_rng(0).integers(0, 256, shape).astype(dtype)
    assert np.array_equal(bridge.evaluate("ptx", f"transpose(x, {axes})", {"x": x}), x.transpose(axes))


@pytest.mark.parametrize(
    "text", ["x.sum()", "x.max(0)", "x.sum(1)", "x.argmax()", "x - x.min(1, keepdims=True)"]
)
def test_a_reduction_over_many_blocks(text):
    x = np.random.default_rng(0).integers(-1000, 1000, (301, 1003), dtype="int32")
    assert np.array_equal(bridge.evaluate("ptx", text, {"x": x}), eval(text))


@pytest.mark.parametrize("case", workloads.CASES)
def test_a_workload(case):
    arrays = workloads.operands(case, small=True)
    text, _ = transom.fuse(workloads.CASES[case][0]).explain(*arrays).split("\n\n")
    operands = {f"x{at}": array for at, array in enumerate(arrays)}
    assert difference(case, bridge.evaluate_all("ptx", text, operands)) is None


def test_random_expressions(scale, capsys):
    cases = [(Case, (seed, size)) for size in (30, 40_000) for seed in range(round(4 * scale))]
    assert check_cases("ptx", cases, capsys) < 0.5


def test_random_programs(scale):
    for seed in range(round(4 * scale)):
        check_random_program("ptx", seed)


def test_random_gradients(scale):
    check_random_programs("ptx", round(scale))
