"""Memory and time stay bounded, whatever arrives."""

import contextlib
import io
import resource
from pathlib import Path

import numpy as np
import pytest


def within(mebibytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)}


def small_npy():
    np.save(file := io.BytesIO(), np.zeros((2, 2)))
    return file.getvalue()


@pytest.mark.parametrize(
    ("arguments", "start", "message"),
    [
        (["transpose"], small_npy(), "more than its header describes"),
        (["transpose", "--shape", "2x2", "--dtype", "int8"], b"1234", "over"),
        (["transpose"], b"a,b\n1,", "16 MiB"),
        (["transpose"], b'a,b\n1,"', "16 MiB"),
        (["transpose", "--comment", "!"], b"1,2\n!", "16 MiB"),
        (["eval", "A", "A=-"], b"", "16 MiB"),
        (["eval", "A", "A=-"], b"1 2\n# ", "16 MiB"),
        (["eval", "A", "--read", "A[3]"], b"1 2 ", "16 MiB"),
        (["eval", "A", "--read", "A[3]"], b"1 2 # ", "16 MiB"),
        (["eval", "A", "A=-"], b"%%MatrixMarket matrix array real general\n%", "16 MiB"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--memory", "16M"]])
def test_a_pipe_that_goes_on_is_refused_early(transom, arguments, start, message, options):
    process = transom.start(*arguments, *options, bufsize=0)
    sent = 0
    with contextlib.suppress(BrokenPipeError):
        process.stdin.write(start)
        while sent < 2**30:
            sent += process.stdin.write(b"7" * 2**20)
    assert message in transom.finish(process, status=1)[1]
    assert sent < 100 * 2**20


def test_the_default_memory_respects_a_limit_on_addresses(transom):
    Path("in.csv").write_bytes((b"1234567," * 999 + b"7654321\n") * 12_000)
    transom("transpose", "in.csv", "-o", "out.csv", **within(80))
    assert Path("out.csv").read_bytes().endswith(b"1234567\n" + b"7654321," * 11_999 + b"7654321\n")
    transom("transpose", "in.csv", "-o", "out.npy", **within(80))
    assert transom("eval", "max(A + A)", "A=out.npy", **within(80)) == "15308642\n"


def test_floats_are_multiplied_under_a_limit_on_addresses(transom):
    np.save("a.npy", np.ones((300, 300)))
    assert transom("eval", "sum(A @ A)", "A=a.npy", **within(150)) == "27000000.0\n"
