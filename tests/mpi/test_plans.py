"""Plans under `mpirun`: from Python, and from C and C++ against an installed copy."""

import os
import subprocess
from pathlib import Path

import pytest
from jobs import BUILD, ROOT, launcher, mpirun, python

RANKS = Path(__file__).with_name("ranks.py")


def need_gpu():
    if not pytest.importorskip("cupy").cuda.is_available():
        pytest.skip("CuPy finds no GPU")


@pytest.fixture(params=["shared", "sent"])
def _each_way(request, monkeypatch):
    """Without shared memory, the ranks of one machine do as those of many would."""
    monkeypatch.setenv("TRANSOM_MPI_SHARED_MEMORY", "" if request.param == "shared" else "0")


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_random_problems_equal_the_result_in_one_process(ranks):
    assert python(ranks, RANKS, "random_problems") == "passed\n"


def test_memory_is_shared_unless_some_rank_declines_or_cannot():
    assert python(3, RANKS, "sharing") == "passed\n"


@pytest.mark.parametrize("ranks", [2, 3])
def test_an_error_on_one_rank_is_raised_on_all(ranks):
    assert python(ranks, RANKS, "failures") == "passed\n"


def test_the_gaps_in_records_are_not_written():
    assert python(2, RANKS, "records_with_gaps") == "passed\n"


def test_torchs_packed_values_stay_along_the_last_axis():
    pytest.importorskip("torch")
    assert python(2, RANKS, "packed_values") == "passed\n"


def test_an_interruption_leaves_no_message_under_way():
    assert python(2, RANKS, "interruptions") == "passed\n"


def test_gpu_arrays_on_ranks_that_share_an_empty_kernel_cache(tmp_path):
    need_gpu()
    assert python(3, RANKS, "on_a_gpu", environment={"TRANSOM_CACHE_DIR": str(tmp_path)}) == "passed\n"
    assert list(tmp_path.rglob("*.transom-kernel"))


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize("library", ["numpy", "cupy"])
def test_over_2_gib_between_two_ranks(library):
    if library == "cupy":
        need_gpu()
    elif not os.environ.get("TRANSOM_LARGE_TESTS"):
        pytest.skip("it takes 5 GB, and TRANSOM_LARGE_TESTS=1")
    assert python(2, RANKS, "over_2_gib", library) == "passed\n"


def test_the_fft_example():
    assert "on 2 x 2 ranks" in python(4, ROOT / "examples/mpi/fft.py")


def succeed(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    launcher()
    folder = tmp_path_factory.mktemp("mpi")
    succeed("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_cpp_example_builds_with_find_package(installed, tmp_path):
    succeed("cmake", "-S", ROOT / "examples/mpi", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")
    succeed("cmake", "--build", tmp_path)
    assert sorted(mpirun(3, tmp_path / "slabs").splitlines()) == [
        "rank 0: 0 4 8 12 16 1 5 9 13 17",
        "rank 1: 2 6 10 14 18",
        "rank 2: 3 7 11 15 19",
    ]
    assert "transom-mpi " in mpirun(1, installed / "bin/transom-mpi", "--version")


def test_c_with_pkg_config(installed, tmp_path):
    folder = next(installed.rglob("transom-mpi.pc")).parent
    flags = succeed(
        "pkg-config", "--cflags", "--libs", "transom-mpi", env=os.environ | {"PKG_CONFIG_PATH": str(folder)}
    )
    source, strict = Path(__file__).with_name("from_c.c"), ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    succeed(
        "mpicc", *strict, source, *flags.split(), f"-Wl,-rpath,{folder.parent}", "-o", tmp_path / "from_c"
    )
    assert mpirun(2, tmp_path / "from_c").splitlines() == ["rank 1: execute: in is null"] * 2
