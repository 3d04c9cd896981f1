"""Each failure gives a message and the right status, and `old_output` checks that nothing was lost."""

import contextlib
import os
import resource
import signal
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _input(_in_empty_folder):
    np.save("in.npy", np.arange(500 * 300).reshape(500, 300))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--axes", "0,0"], "--axes lists axis 0 twice"),
        (["--axes", "0,2"], "axis 2 is out of range"),
        (["--axes", "2,0,1"], "--axes lists 3, but the input has 2 axes"),
        (["--axes", "0"], "--axes lists 1, but the input has 2 axes"),
        (["--delimiter", "ab"], "'ab' is not one ASCII character"),
        (["--delimiter", "\n"], "cannot separate cells"),
        (["--delimiter", ","], "is for text tables"),
        (["--axes", ""], "--axes"),
        (["--axes", "1,,0"], "'1,,0'"),
        (["--axes", "1.0,0"], "'1.0,0'"),
        (["--axes", ",".join(map(str, range(65)))], "64 axes"),
        (["--device", "tpu"], "'tpu'"),
        (["--device", "cuda:-1"], "'cuda:-1'"),
        (["--threads", "0"], "--threads"),
        (["--threads", "99999999999"], "--threads"),
        (["--time-limit", "nan"], "--time-limit"),
        (["--no-such-option"], "--no-such-option"),
        (["second.npy"], "second.npy"),
    ],
)
def test_bad_usage(transom, old_output, arguments, message):
    assert message in transom.error("transpose", "in.npy", "-o", old_output, *arguments, status=2)


@pytest.mark.parametrize(
    "name", ["x.h5ad", "x.loom", "x.nc4", "x.PNG", "x.json", "x.pt", "x.tif", "x.tar.gz", "x.bgz", "x.tgz"]
)
def test_an_output_format_that_is_not_written(transom, name):
    assert "not supported" in transom.error("transpose", "in.npy", "-o", name, status=2)
    assert not Path(name).exists()


def test_a_bad_thread_count_in_the_environment_fails_for_any_size(transom, monkeypatch):
    monkeypatch.setenv("TRANSOM_NUM_THREADS", "abc")
    assert "TRANSOM_NUM_THREADS" in transom.error("transpose", piped="1 2\n")
    assert transom("transpose", "--threads", "1", piped="1 2\n") == "1\n2\n"


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent.npy", "No such file"), (".", "Is a directory"), ("/dev/zero", "neither .npy nor text")],
)
def test_an_unreadable_input(transom, old_output, path, message):
    error = transom.error("transpose", path, "-o", old_output)
    assert f"cannot read {path}: " in error
    assert message in error


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent/out.npy", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left")],
)
def test_an_unwritable_output(transom, path, message):
    assert f"cannot write {path}: {message}" in transom.error("transpose", "in.npy", "-o", path)


@pytest.mark.parametrize("arguments", [["transpose", "in.npy"], ["devices"], ["--help"]])
def test_a_full_standard_output(transom, arguments):
    with Path("/dev/full").open("wb") as full:
        assert "cannot write standard output: No space left" in transom.error(*arguments, stdout=full)


def test_a_disk_that_fills_part_way(transom, old_output):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    error = transom.error("transpose", "in.npy", "-o", old_output, preexec_fn=limit_file_size)
    assert f"cannot write {old_output}: File too large" in error


def test_a_closed_pipe_fails_in_silence(transom):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert transom.run("transpose", "in.npy", stdout=pipe, status=1) == ("", "")


def test_closed_standard_streams(transom):
    error = transom.error("transpose", "-o", "out.txt", preexec_fn=lambda: os.close(0))
    assert "cannot read standard input" in error
    transom("transpose", "-o", "out.txt", piped="1,5 2,5\n", preexec_fn=lambda: os.close(2))
    assert Path("out.txt").read_text() == "1,5\n2,5\n"


@pytest.mark.parametrize("name", ["gpu", "cuda", "cuda:99", "hip:99"])
def test_an_absent_device_is_never_replaced_by_another(transom, old_output, name):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
    error = transom.error("transpose", "in.npy", "-o", old_output, "--device", name, env=hidden)
    assert name.split(":")[0] in error.lower()


def test_the_time_limit_ends_a_blocked_read(transom, old_output, silent_pipe):
    error = transom.error("transpose", "-o", old_output, "--time-limit", "0.1", stdin=silent_pipe)
    assert "time limit of 0.1 s" in error


def test_the_time_limit_ends_a_blocked_write_even_if_its_message_would_block(transom):
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb"), os.fdopen(writer, "wb") as pipe:
        process = transom.start("transpose", "in.npy", "--time-limit", "0.1", stdout=pipe, stderr=pipe)
        with process:
            assert process.wait(timeout=60) == 1


def test_a_time_limit_that_is_not_reached_changes_nothing(transom):
    assert transom("transpose", "--time-limit", "1e300", piped="1 2\n") == "1\n2\n"


def wait_until_open(process, folder):
    """Waits until the process has a file open in the folder."""
    while process.poll() is None:
        with contextlib.suppress(FileNotFoundError):
            if any(link.readlink().parent == folder for link in Path(f"/proc/{process.pid}/fd").iterdir()):
                return
        time.sleep(0.005)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption(transom, old_output, silent_pipe, number):
    process = transom.start_interruptible("transpose", "-o", old_output, stdin=silent_pipe)
    wait_until_open(process, old_output.parent.resolve())
    process.send_signal(number)
    assert transom.finish(process, status=-number) == ("", "transom: interrupted\n")


def test_an_input_that_shrinks_while_it_is_mapped(transom):
    np.save("in.npy", np.zeros((1000, 1000)))
    os.mkfifo("late")
    process = transom.start("eval", "A + B", "A=in.npy", "B=late")
    with Path("late").open("wb") as late:  # It opens its inputs in order, so the first is mapped by now.
        os.truncate("in.npy", 4096)
        late.write(b"1\n")
    assert "shrank" in transom.finish(process, status=1)[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("transpos in.npy", "'transpos' is not a command; they are transpose, eval, matmul"),
        ("transpose in.npy out.npy", "not expected: out.npy; an output file follows -o"),
        ("transpose in.npy --axes 0 3 1 2", "not expected: 3 1 2; --axes takes one word"),
        ("transpose in.npy --quick", "not expected: --quick\n"),
    ],
)
def test_extra_words_are_explained(transom, words, message):
    assert message in transom.error(*words.split(), status=2)


def test_help_is_a_command_too(transom):
    assert transom("help") == transom("--help")
    assert transom("help", "eval") == transom("eval", "--help")
