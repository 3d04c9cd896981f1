"""Data that does not fit in `--memory`: results, the limit itself, and work that is cut short."""

import gzip
import io
import os
import pty
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

LITTLE = ["--memory", "16K"]


def numbers(shape, dtype):
    return np.random.default_rng(0).integers(-99, 99, shape).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    ("shape", "axes", "dtype", "order"),
    [
        ((301, 203), (1, 0), "u1", "C"),
        ((9001, 3), (1, 0), ">f8", "C"),
        ((11, 13, 17, 7), (2, 0, 3, 1), "c8", "F"),
        ((3, 4, 5000), (1, 0, 2), "U3", "C"),
        ((90, 80), (0, 1), "i4", "C"),
    ],
)
def test_npy_from_and_to_files_and_pipes(transom, shape, axes, dtype, order):
    array = np.asarray(numbers(shape, dtype), order=order)
    np.save("a.npy", array)
    options = ["--axes", ",".join(map(str, axes)), *LITTLE]
    transom("transpose", "-o", "b.npy.gz", *options, piped=Path("a.npy").read_bytes())
    transom("transpose", "a.npy", "-o", "a.npy", *options)
    assert_same(np.load("a.npy"), array.transpose(axes))
    assert gzip.decompress(Path("b.npy.gz").read_bytes()) == Path("a.npy").read_bytes()
    assert sorted(map(str, Path().iterdir())) == ["a.npy", "b.npy.gz"]


@pytest.mark.parametrize("memory", [[], LITTLE])
def test_raw_files(transom, memory):
    array = numbers((50, 60, 3), "f4")
    array.view("u1").flat[:2] = [0x1F, 0x8B]
    array.tofile("a.dat")
    raw = ["transpose", "a.dat", *memory, "--dtype"]
    transom(*raw, "float32", "--shape", "50x60x3", "-o", "b.npy")
    assert_same(np.load("b.npy"), array.T)
    transom(*raw, "opaque12", "--shape", "50,60", "-o", "b.dat")
    assert Path("b.dat").read_bytes() == array.swapaxes(0, 1).tobytes()
    printed = transom(*raw, "int32", "--shape", "100x90")
    assert_same(np.loadtxt(io.StringIO(printed), "i4"), array.view("i4").reshape(100, 90).T)
    assert "it holds 36000 bytes, but shape (50, 60) of float32 takes 12000" in transom.error(
        *raw, "float32", "--shape", "50x60"
    )
    assert "needs --dtype" in transom.error("transpose", "a.dat", "--shape", "5", status=2)
    assert "--shape and --dtype" in transom.error("transpose", piped=bytes(9))


@pytest.mark.parametrize(
    "expression", ["(A + B.T) * (B.T - A) + k", "sum(A * B.T, axis=0)", "A - sum(A)", "B"]
)
def test_expressions(transom, expression):
    a, b = numbers((130, 170), ">i4"), numbers((170, 130), "i8")
    np.save("a.npy", a)
    np.savetxt("b.csv", b, "%d", ",")
    transom.run(
        "eval", expression, "A=-", "B=b.csv", "k=2", "-o", "c.npy", *LITTLE, piped=Path("a.npy").read_bytes()
    )
    assert_same(np.load("c.npy"), eval(expression, {"A": a, "B": b, "k": 2, "sum": np.sum}))


def test_a_long_float_sum_stays_accurate(transom):
    np.save("a.npy", np.full((300_000, 2), 0.1, "f4"))
    total = np.array(transom("eval", "sum(A, axis=0)", "A=a.npy", *LITTLE).split(), float)
    np.testing.assert_allclose(total, [30_000, 30_000], rtol=1e-6)


@pytest.mark.parametrize("memory", [[], LITTLE])
def test_a_table_to_npy_and_back(transom, memory):
    rows = [[f"r{index}", *map(str, row)] for index, row in enumerate(numbers((9000, 6), "i8"))]
    rows[3][1], rows[-1][2] = "-0", "2.5"  # So the integers that were read first must be read again.
    text = "".join(",".join(row) + "\r\n" for row in [["id", *"abcdef"], *rows, [""] * 7, [""] * 7])
    expected = np.array([row[1:] for row in rows], float)
    _, notes = transom.run("transpose", "-o", "a.npy", *memory, piped=text)
    assert np.load("a.npy").tobytes() == expected.T.tobytes()
    assert [notes.count(words) for words in ("labels", "empty rows")] == [1, 1]
    transom("transpose", "a.npy", "-o", "b.tsv", *memory)
    assert_same(np.loadtxt("b.tsv"), expected)
    message = transom.error("transpose", "-o", "a.npy", *memory, piped=text.replace("r8000,", "r8000,1,"))
    assert "line 8002 has 8 cells, but line 1 has 7" in message


def test_margins_that_are_longer_than_the_memory(transom):
    text = "# a long comment\n" * 20_000 + "950;2\n" * 40_000 + "1.25;2\n" + ";\n" * 20_000
    _, notes = transom.run("transpose", "-o", "a.npy", *LITTLE, piped=text)
    assert np.load("a.npy").shape == (2, 40_001)
    assert "empty rows" in notes
    assert "line 60002, column 1" in transom.error("transpose", "-o", "a.npy", *LITTLE, piped=text + "1;2\n")


@pytest.mark.parametrize("arguments", [["transpose", "a.npy", "--verify"], ["eval", "A @ A", "A=a.npy"]])
def test_a_limit_that_cannot_be_kept_is_refused(transom, arguments):
    np.save("a.npy", numbers((99, 99), "i8"))
    assert "needs all the data in memory" in transom.error(*arguments, *LITTLE, status=2)
    assert "is not a size" in transom.error(*arguments, "--memory", "lots", status=2)
    assert "a temporary file in absent" in transom.error(*arguments, "--temp-dir", "absent")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """An array and a table, of about 100 MB each."""
    folder = tmp_path_factory.mktemp("large")
    np.save(folder / "a.npy", np.zeros((5000, 5000), "f4"))
    (folder / "a.csv").write_bytes((b"123," * 4999 + b"123\n") * 5000)
    yield folder
    for file in folder.iterdir():
        file.unlink()


def command_on(large, kind, output):
    if kind == "eval":
        return ["eval", "A + A.T", f"A={large}/a.npy", "-o", output]
    return ["transpose", large / ("a.npy" if kind == "npy" else "a.csv"), "-o", output]


@pytest.mark.parametrize("kind", ["npy", "eval", "table", "conversion"])
def test_the_peak_stays_within_the_limit(transom, large, kind):
    output = Path("out.csv" if kind == "table" else "out.npy")
    # A child starts with its parent's peak, so a small one stands between.
    program = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    program += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [transom.path, *command_on(large, kind, output), "--memory", "16M", "--threads", "2"]
    peak = subprocess.run(
        [sys.executable, "-S", "-c", program, *command], stdout=subprocess.PIPE, check=True
    ).stdout
    assert output.stat().st_size >= 10**8
    output.unlink()
    assert int(peak) <= (16 + 32) * 1024


def start_midway(transom, arguments, source):
    """Stops the process once it has read some of its input, and not all."""
    process = transom.start_interruptible(*arguments, "--memory", "256K")
    counters = Path(f"/proc/{process.pid}/io")
    while int(counters.read_text().split()[1]) < 1 << 20:
        assert process.poll() is None
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    assert int(counters.read_text().split()[1]) < source.stat().st_size
    return process


@pytest.mark.parametrize("kind", ["npy", "table"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_everything_as_it_was(transom, large, old_output, kind, number):
    output = old_output if kind == "npy" else old_output.with_name("new.csv")
    arguments = command_on(large, kind, output)
    process = start_midway(transom, arguments, arguments[1])
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    transom.finish(process, -number)


@pytest.mark.parametrize("name", ["a.npy", "a.csv"])
def test_an_input_that_shrinks_is_an_error(transom, large, old_output, name):
    Path(name).write_bytes((large / name).read_bytes())
    process = start_midway(
        transom, ["transpose", name, "-o", old_output.with_suffix(Path(name).suffix)], Path(name)
    )
    os.truncate(name, 2 << 20)
    process.send_signal(signal.SIGCONT)
    errors = transom.finish(process, 1)[1]
    assert f"cannot read {name}: it shrank" in errors or f"{name} changed while" in errors


def test_an_input_that_grows_is_not_replaced(transom):
    text = b"1,2\n" * 5_000_000
    Path("a.csv").write_bytes(text)
    process = start_midway(transom, ["transpose", "a.csv", "-o", "a.csv"], Path("a.csv"))
    with Path("a.csv").open("ab") as file:
        file.write(b"new,row\n")
    process.send_signal(signal.SIGCONT)
    assert "changed while it was being read" in transom.finish(process, 1)[1]
    assert Path("a.csv").read_bytes() == text + b"new,row\n"


@pytest.mark.parametrize("kind", ["npy", "table", "conversion"])
def test_a_write_that_fails_leaves_everything_as_it_was(transom, large, old_output, kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    output = old_output.with_name("new.csv") if kind == "table" else old_output
    assert "cannot write" in transom.error(
        *command_on(large, kind, output), "--memory", "1M", preexec_fn=limit
    )


@pytest.mark.parametrize("options", [["--shape", f"{1 << 21}x{1 << 20}", "--dtype", "int32"], []])
def test_free_space_is_checked_first(transom, old_output, options):
    Path("sparse").write_bytes(b"1,2\n" * 1000)
    os.truncate("sparse", 1 << 43)
    output = old_output if options else old_output.with_name("new.csv")
    assert "MiB of free space are needed" in transom.error("transpose", "sparse", *options, "-o", output)


@pytest.mark.parametrize("kind", ["npy", "table"])
def test_a_terminal_sees_the_rate_and_the_time_left(transom, large, kind):
    screen, terminal = pty.openpty()
    output = Path("out.csv" if kind == "table" else "out.npy")
    transom.run(*command_on(large, kind, output), "--memory", "16M", stderr=terminal)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    output.unlink()
    assert "% " in shown
    assert " MB/s, 0:" in shown
    assert shown.endswith(" \r")
