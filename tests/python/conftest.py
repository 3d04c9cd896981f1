import importlib
import os

import built  # noqa: F401
import pytest
from frameworks import FRAMEWORKS, GPU_FRAMEWORKS, start

# The tests of these libraries may not skip.
for _name in os.environ.get("TRANSOM_TEST_NEEDS", "").split():
    importlib.import_module(_name)


@pytest.fixture(params=FRAMEWORKS)
def framework(request):
    return start(request.param)


@pytest.fixture(params=[label for label in FRAMEWORKS if not label.startswith("jax")])
def mutable_framework(request):
    return start(request.param)


@pytest.fixture(params=GPU_FRAMEWORKS)
def gpu_framework(request):
    return start(request.param)


@pytest.fixture(params=["cpu", "gpu"])
def torch_device(request):
    return start(f"torch-{request.param}").device
