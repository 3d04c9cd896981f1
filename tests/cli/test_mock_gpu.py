"""The command on the mock driver of tests/gpu/runtime: GPUs of 64 MiB that copy bytes but run no kernel."""

import json
import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def mocked(transom, tmp_path):
    mocks = transom.path.parent / "tests" / "mocks"
    if not (mocks / "libcuda.so.1").exists():
        pytest.skip(f"the mock driver is not built in {mocks}")
    search_path = os.pathsep.join(filter(None, [str(mocks), os.environ.get("LD_LIBRARY_PATH")]))
    environment = os.environ | {"LD_LIBRARY_PATH": search_path, "TRANSOM_CACHE_DIR": str(tmp_path / "cache")}
    environment |= {"TRANSOM_GPU": "", "TRANSOM_HIP": str(mocks)}  # So that no AMD GPU is found.
    cuda = json.loads(transom("devices", "--json", env=environment))["back_ends"][1]
    if not cuda["available"]:
        pytest.skip(cuda["reason"])
    return environment


def test_gpus_are_listed_with_their_limits(transom, mocked):
    _, *gpus = json.loads(transom("devices", "--json", env=mocked))["devices"]
    assert [gpu["device"] for gpu in gpus] == ["cuda:0", "cuda:1", "cuda:2"]
    assert gpus[0]["limits"]["warp_size"] == 32
    text = transom("devices", "--device", "cuda:1", env=mocked)
    assert text.startswith("cuda:1: ")
    assert "32 a warp" in text
    assert "cuda:0" not in text


def test_an_array_goes_to_the_gpu_and_back(transom, mocked):
    # The transpose of a Fortran-order array is a plain copy, which needs no kernel.
    array = np.asfortranarray(np.arange(600).reshape(20, 30))
    np.save("in.npy", array)
    report = transom("transpose", "in.npy", "-o", "out.npy", "--device", "cuda:1", "--json", env=mocked)
    assert json.loads(report)["device"] == "cuda:1"
    np.testing.assert_array_equal(np.load("out.npy"), array.T)


def test_a_full_gpu(transom, mocked, old_output):
    np.lib.format.open_memmap("in.npy", "w+", "u1", (6000, 6000))
    error = transom.error("transpose", "in.npy", "-o", old_output, "--device", "cuda:0", env=mocked)
    assert "out of memory" in error
    assert "cuda:0" in error


def test_verify_catches_a_kernel_that_did_nothing(transom, mocked, old_output):
    np.save("in.npy", np.arange(600).reshape(20, 30))
    error = transom.error(
        "transpose", "in.npy", "-o", old_output, "--device", "cuda:0", "--verify", env=mocked
    )
    assert "differs from the reference loop's" in error


def test_eval_takes_its_operands_to_the_gpu_and_checks_what_comes_back(transom, mocked, old_output):
    arguments = ["--read", "m n A[m,n] B[n,m]", "--device", "cuda:1"]
    options = {"piped": "2 2\n5 6 7 8\n1 2 3 4\n", "env": mocked}
    assert transom("eval", "B", *arguments, **options) == "1 2\n3 4\n"  # A plain copy needs no kernel.
    error = transom.error("eval", "A + B.T", *arguments, "--verify", "-o", old_output, **options)
    assert "the result from cuda:1 differs from the reference loop's" in error


def test_check_compares_its_arrays_with_the_gpus(transom, mocked):
    Path("k.cu").write_text("__global__ void k(float* out, float const* in) { out[threadIdx.x] = 2; }")
    words = ["check", "k.cu", "k", "zeros:float32[40]", "float32[9]", "--device=cuda:0", "--json"]
    report = json.loads(transom(*words, "--block=32", env=mocked))
    assert [(one["array"], one["count"]) for one in report["gpu"]["differences"]] == [("argument 0", 32)]
    out, errors = transom.run(*words, "--block=64", env=mocked, status=1)
    assert "gpu" not in json.loads(out)
    assert "could fault" in errors
