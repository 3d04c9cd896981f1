"""The benchmark's workloads, as they are written, on each library's arrays."""

import numpy as np
import pytest

import transom
import workloads
from workload_checks import as_tuple, difference
from workload_worker import InTorch


@pytest.mark.parametrize("case", workloads.CASES)
def test_a_workload_equals_numpy(framework, case):
    make, read = framework.make, framework.read
    if framework.name == "torch":  # It converts none of ml_dtypes' arrays.
        if case.startswith("mxfp8") and not hasattr(framework.module, "float8_e8m0fnu"):
            pytest.skip("this PyTorch has no float8_e8m0fnu")
        tensors = InTorch(on_gpu=framework.device == "cuda")
        make, read = tensors.from_numpy, tensors.to_numpy
    function, on_host = workloads.CASES[case][0], workloads.operands(case, small=True)
    if framework.name == "cupy":
        for array in (*on_host, *as_tuple(function(*on_host))):
            try:
                make(np.zeros(1, array.dtype))
            except (TypeError, ValueError):
                pytest.skip(f"this CuPy has no {array.dtype}")
    operands = [make(array) for array in on_host]
    results = as_tuple(transom.fuse(function)(*operands))
    assert {type(result) for result in results} == {type(operands[0])}
    assert difference(case, [np.asarray(read(result)) for result in results]) is None
