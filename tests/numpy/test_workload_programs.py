"""The programs that `fuse` writes for the workloads, on the back ends that Python cannot reach."""

import pytest

import bridge
import workloads
from through_python import import_transom
from workload_checks import difference

transom = import_transom(bridge.BUILD)


@pytest.mark.parametrize("way", ["emulator", "varied emulator", "small boxes"])
@pytest.mark.parametrize("case", workloads.CASES)
def test_a_workload_equals_numpy(case, way):
    arrays = workloads.operands(case, small=True)
    text, _ = transom.fuse(workloads.CASES[case][0]).explain(*arrays).split("\n\n")
    operands = {f"x{at}": array for at, array in enumerate(arrays)}
    assert difference(case, bridge.evaluate_all(way, text, operands)) is None
