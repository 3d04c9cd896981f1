"""`transom-mpi transpose`."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from jobs import BUILD, SECONDS, mpirun, start

TRANSPOSE = [BUILD / "transom-mpi", "transpose"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("ranks", "shape", "axes", "dtype", "order", "memory"),
    [
        (1, (301, 203), (1, 0), "u1", "C", "8K"),
        (2, (1500, 1700), (1, 0), "f4", "C", "1G"),
        (3, (11, 13, 17, 7), (2, 0, -1, 1), ">c8", "F", "8K"),
        (4, (3, 2, 5000), (1, 0, 2), "U3", "C", "16K"),
        (4, (2, 1), (1, 0), "i8", "C", "1K"),
        (2, (4, 0), (1, 0), "i8", "C", "1K"),
    ],
)
def test_the_result_is_numpys(ranks, shape, axes, dtype, order, memory):
    array = np.random.default_rng(0).integers(0, 200, shape).astype(dtype, order=order)
    np.save("a.npy", array)
    mpirun(
        ranks, *TRANSPOSE, "a.npy", "-o", "a.npy", f"--axes={','.join(map(str, axes))}", "--memory", memory
    )
    np.testing.assert_array_equal(np.load("a.npy"), array.transpose(axes), strict=True)
    assert list(Path().iterdir()) == [Path("a.npy")]


@pytest.fixture
def _old_output():
    np.save("a.npy", np.ones((3000, 3000), "f4"))
    Path("out.npy").write_bytes(b"precious")
    yield
    assert Path("out.npy").read_bytes() == b"precious"
    assert not [*Path().glob(".*"), *Path().glob("*.npy?*")]


@pytest.mark.usefixtures("_old_output")
def test_failures_end_every_rank_with_one_message():
    def error(*arguments, status=1):
        errors = mpirun(2, *TRANSPOSE, *arguments, status=status)
        assert errors.count("transom: ") == 1
        return errors

    usual = ["a.npy", "-o", "out.npy"]
    assert "rank 2 was given other arguments" in error(
        *usual, ":", "-n", "1", *TRANSPOSE, *usual, "--axes", "0,1", status=2
    )
    assert "the input has 2 axes" in error(*usual, "--axes", "0", status=2)
    assert "cannot read out.npy: it is not a .npy file" in error("out.npy", "-o", "b.npy")
    assert "cannot write absent/b.npy" in error("a.npy", "-o", "absent/b.npy")
    Path("elsewhere").mkdir()
    assert "rank 2: cannot read a.npy" in error(
        *usual, ":", "-n", "1", "-wdir", "elsewhere", *TRANSPOSE, *usual
    )
    # Only the last rank's writes fail.
    limited = ["sh", "-c", 'ulimit -f 20000; exec "$0" "$@"', *TRANSPOSE]
    assert "rank 2: cannot write out.npy" in error(*usual, ":", "-n", "1", *limited, *usual)


def slow_job():
    """Two ranks that have begun to write. Their process IDs are in `first` and `second`."""

    def rank(name):
        slow = [*TRANSPOSE, "a.npy", "-o", "out.npy", "--memory", "1K"]
        return ["sh", "-c", f'echo $$ >{name}; exec "$0" "$@"', *slow]

    patient = {"OMPI_MCA_odls_base_sigkill_timeout": "1"}
    job = start(1, *rank("first"), ":", "-n", "1", *rank("second"), environment=patient)
    while not any(1 in np.fromfile(file, "f4", 1000) for file in Path().glob(".transom-*.tmp")):
        assert job.poll() is None
        time.sleep(0.01)
    return job


@pytest.mark.usefixtures("_old_output")
def test_an_interrupted_job_leaves_the_old_output():
    job = slow_job()
    job.terminate()
    job.communicate(timeout=SECONDS)
    assert job.returncode != 0


@pytest.mark.usefixtures("_old_output")
@pytest.mark.parametrize("killed", ["first", "second"])
def test_any_rank_removes_the_unfinished_file(killed):
    """Open MPI kills the rest as soon as one has ended, perhaps before they have handled their signal."""
    job = slow_job()
    os.kill(int(Path(killed).read_text()), signal.SIGKILL)
    job.communicate(timeout=SECONDS)
    assert job.returncode != 0


@pytest.mark.parametrize("name", ["run 12:30.npy", "ufs:a.npy", "d" * 200 + "/" + "a" * 100 + ".npy"])
def test_any_file_name_will_do(name):
    Path(name).parent.mkdir(exist_ok=True)
    np.save(name, [[1, 2, 3], [4, 5, 6]])
    mpirun(2, *TRANSPOSE, name, "-o", name)
    assert np.load(name).tolist() == [[1, 4], [2, 5], [3, 6]]


def test_a_second_array_and_a_hard_linked_output_are_refused():
    np.save("a.npy", [[1, 2]])
    Path("two.npy").write_bytes(2 * Path("a.npy").read_bytes())
    assert "a second array" in mpirun(2, *TRANSPOSE, "two.npy", "-o", "out.npy", status=1)
    os.link("two.npy", "out.npy")
    assert "hard links" in mpirun(2, *TRANSPOSE, "a.npy", "-o", "out.npy", status=1)
