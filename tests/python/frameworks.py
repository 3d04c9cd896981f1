"""Each array library on each device, behind the few functions that the tests need."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

GPU_FRAMEWORKS = ["torch-gpu", "cupy-gpu", "jax-gpu"]
FRAMEWORKS = ["numpy-cpu", "torch-cpu", "jax-cpu", *GPU_FRAMEWORKS]


@dataclass
class Framework:
    name: str
    module: Any
    device: Any
    make: Callable
    read: Callable
    is_mutable: bool = True


class Exporter:
    """Knows nothing but DLPack."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)


def start(label):
    """Skips the test if the library or the device is absent."""
    name, kind = label.split("-")
    module = pytest.importorskip(name)
    if name == "numpy":
        return Framework(name, module, "cpu", np.array, np.asarray)
    if name == "torch":
        if kind == "gpu" and not module.cuda.is_available():
            pytest.skip("PyTorch finds no GPU")
        device = "cuda" if kind == "gpu" else "cpu"
        return Framework(
            name, module, device, lambda a: module.tensor(a, device=device), lambda t: t.cpu().numpy()
        )
    if name == "cupy":
        if not module.cuda.is_available():
            pytest.skip("CuPy finds no GPU")
        return Framework(name, module, module.cuda.Device(), module.array, module.asnumpy)
    module.config.update("jax_enable_x64", True)
    try:
        device = module.devices(kind)[0]
    except RuntimeError:
        pytest.skip("JAX finds no GPU")
    return Framework(
        name, module, device, lambda a: module.device_put(np.array(a), device), np.asarray, False
    )


def numbers(shape, dtype, seed=0):
    """Small whole numbers, on which every library's arithmetic is exact."""
    return np.random.default_rng(seed).integers(0, 10, shape).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


SCALE = int(os.environ.get("TRANSOM_TEST_SCALE", "1"))
