import os

import numpy as np
import pytest

import bridge


@pytest.fixture(params=["reference", "cpu", "emulator", "gpu"])
def back_end(request):
    if request.param == "gpu" and (reason := bridge.why_no_gpu()):
        pytest.skip(f"no GPU: {reason}")
    return request.param


@pytest.fixture(scope="session")
def scale():
    """Multiplies the number of random cases."""
    return float(os.environ.get("TRANSOM_TEST_SCALE", "1"))


@pytest.fixture(autouse=True)
def _overflow_is_expected():
    with np.errstate(all="ignore"):
        yield
