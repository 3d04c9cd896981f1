"""`transom ladder`, and `--kernel` on the user's own data. With `--device cpu`, GPU rungs are emulated."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "fused"
FUSED = "(A + B.T) * (B.T - A)"
KERNELS = {
    "transpose": ["one-per-thread", "naive", "shared", "padded", "unrolled"],
    "fused": ["per-row-column", "per-column-row", "per-element"],
    "matmul": ["naive", "tiled-8", "tiled-16", "tiled-32", "register-tiled"],
    "add": ["strided", "divergent", "rolled", "unrolled"],
    "sum": ["atomic", "block", "unrolled"],
}


def saved(name, array):
    np.save(name, array)
    return f"{name}.npy"


def small(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(0, 9, shape).astype(dtype)


@pytest.mark.parametrize("ladder", KERNELS)
def test_every_rung_is_checked_and_only_real_runs_are_timed(transom, device, ladder):
    report = json.loads(transom("ladder", ladder, "--size", "70x45", "--device", device, "--json"))
    rungs = report["sizes"][0]["rungs"]
    for_gpu = [*KERNELS[ladder], "transom"]
    ceiling = ["memcpy"] if ladder == "transpose" else []
    assert [rung["name"] for rung in rungs] == ["cpu-naive", "transom-cpu", *for_gpu, *ceiling]
    for rung in rungs:
        assert rung["verified"]
        assert rung["emulated"] == (device == "cpu" and rung["name"] in for_gpu)
        assert (rung["seconds"] is None) == (rung["fraction_of_ceiling"] is None) == rung["emulated"]
        assert (rung["sectors_per_request"] is not None) == (rung["name"] in for_gpu)


def test_the_table_has_the_predictions_and_bars(transom):
    table = transom(
        "ladder", "transpose", "--size", 128, "--arch", "sm_80", "--kernel", "shared", "--kernel", "memcpy"
    )
    rows = {line.split()[0]: line for line in table.splitlines() if line}
    assert "sm_80" in table
    assert "32-way" in rows["shared"]
    assert "emulated" in rows["shared"]
    assert rows["memcpy"].endswith("1.000  " + "█" * 20)
    assert "padded" not in rows


@pytest.mark.parametrize(
    ("kernel", "dtype"),
    list(
        zip(
            [*KERNELS["transpose"], "cpu-naive", "transom"],
            ["?", ">i2", "f4", "c16", "f8", "u1", "i4"],
            strict=True,
        )
    ),
)
def test_a_rung_transposes_a_file(transom, device, kernel, dtype):
    a = np.asfortranarray(small((70, 45), dtype))
    place = "cpu" if kernel == "cpu-naive" else device
    out, _ = transom.run(
        "transpose", saved("a", a), "-o", "t.npy", "--kernel", kernel, "--device", place, "--verify", "--json"
    )
    assert json.loads(out)["emulated"] == (place == "cpu" and kernel != "cpu-naive")
    np.testing.assert_array_equal(np.load("t.npy"), a.T, strict=True)


def test_a_rung_transposes_text_and_says_that_it_was_emulated(transom):
    out, notes = transom.run(
        "transpose", "--kernel", "padded", "--device", "cpu", "--time", piped="a b c\nd e f\n"
    )
    assert out == "a d\nb e\nc f\n"
    assert "emulated" in notes
    assert "compute" not in notes


@pytest.mark.parametrize("kernel", KERNELS["fused"])
def test_a_fused_rung_gives_the_worked_example(transom, device, kernel):
    stream = (EXAMPLE / "input.txt").read_text().replace("\n", " \r\n").replace("-", "\N{MINUS SIGN}")
    out, _ = transom.run(
        "eval",
        "(X+Y.T)*(Y.T-X)",
        "--read",
        "m n X[m,n] Y[n,m]",
        "--kernel",
        kernel,
        "--device",
        device,
        piped=stream,
    )
    assert out == "-27 -315 88 115\n39 -88 -252 192\n64 160 51 261\n"


@pytest.mark.parametrize(
    ("first", "second"), [("i1", "i1"), ("u1", "i2"), ("f2", "f2"), ("i4", "f4"), ("c8", "?")]
)
def test_a_fused_rung_promotes_as_numpy_does(transom, device, first, second):
    a, b = small((5, 40), first) * 9, small((40, 5), second, 1)
    launch = ["--kernel", "per-element", "--grid", "3x5", "--block", "7x2", "--device", device]
    transom.run("eval", FUSED, f"B={saved('b', b)}", f"A={saved('a', a)}", "-o", "c.npy", *launch)
    np.testing.assert_array_equal(np.load("c.npy"), (a + b.T) * (b.T - a), strict=True)


@pytest.mark.parametrize(
    ("kernel", "dtype"), list(zip(KERNELS["matmul"], ["i1", "?", "f2", "c16", "i8"], strict=True))
)
@pytest.mark.parametrize("terms", [0, 37])
def test_a_rung_multiplies_files(transom, device, kernel, dtype, terms):
    a, b = small((19, terms), dtype), small((terms, 34), dtype, 1)
    transom.run(
        "matmul",
        saved("a", a),
        saved("b", b),
        "-o",
        "c.npy",
        "--kernel",
        kernel,
        "--device",
        device,
        "--verify",
    )
    np.testing.assert_array_equal(np.load("c.npy"), a @ b, strict=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("ladder sort", "they are transpose, fused, matmul, add and sum"),
        ("ladder add --kernel padded", "which has cpu-naive, transom-cpu, strided"),
        ("ladder add --size 0", "above 0"),
        ("ladder fused --size 2x3x4", "only matmul takes three"),
        ("ladder sum --arch sm_99", "sm_90"),
        ("ladder sum --arch sm_13", "5.0"),
        ("ladder matmul --size 4096", "A size of 1024 would do"),
        ("ladder matmul --size 1x1x10000000 --kernel tiled-32", "emulating tiled-32 at 1 x 1 x 10000000"),
        ("ladder fused --size 64 --size 20000 --kernel transom", "A size of 8192 would do"),
        ("ladder sum --size 1000000000", "A size of 134217728 would do"),
        ("transpose a.npy --kernel naive --grid 30000x30000", "with that grid"),
        ("matmul tall.npy wide.npy -o c.npy --kernel naive", "emulating naive at 30000 x 30000 x 1"),
        ("ladder sum --block 64", "--kernel must name"),
        ("transpose a.npy --kernel memcpy", "only a ceiling"),
        ("transpose a.npy --kernel naive --axes 0,1", "1,0"),
        ("transpose cube.npy -o t.npy --kernel naive", "takes matrices"),
        ("transpose a.npy --kernel naive --block 32x8", "64 wide"),
        ("transpose a.npy --kernel one-per-thread --block 64x32", "at most 1024 threads"),
        ("transpose a.npy --kernel one-per-thread --block 2x2 --grid 1x2", "at least 2x2"),
        ("eval A+B.T A=a.npy B=a.npy --kernel per-element", f"computes only {FUSED}"),
        ("eval (A+B.T)*(B.T-A) A=a.npy B=row.npy --kernel per-element", "does not broadcast"),
        ("eval (A+B.T)*(B.T-A) A=2 B=a.npy --kernel per-element", "A is a number"),
        ("eval (A+B.T)*(B.T-A) A=a.npy B=a.npy --kernel per-row-column --block 4x4", "a 1-D block"),
        ("eval (A+B.T)*(B.T-A) A=a.npy B=a.npy --kernel per-column-row --grid 2x2", "a 1-D grid"),
        (
            "eval (A+B.T)*(B.T-A) A=a.npy B=a.npy --kernel per-element --block 2x2 --grid 2",
            "at least 3 blocks",
        ),
        ("matmul a.npy a.npy --kernel tiled-8 --block 16x16", "only a block of 8x8"),
        ("matmul a.npy a.npy --kernel naive --memory 1G", "--memory"),
    ],
)
def test_what_cannot_work_says_what_would(transom, words, message):
    shapes = {"a": (3, 3), "row": (1, 3), "cube": (2, 2, 2), "tall": (30000, 1), "wide": (1, 30000)}
    for name, shape in shapes.items():
        saved(name, small(shape, "i4"))
    assert message in transom.error(*words.split(), "--device", "cpu", status=2)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_the_example_builds_with_plain_nvcc_and_gives_its_sample_output(gpus):
    subprocess.run(["nvcc", "--Werror", "all-warnings", "-o", "fused", EXAMPLE / "main.cu"], check=True)
    short = subprocess.run(["./fused"], input="2 2 1 2 3", capture_output=True, text=True, check=False)
    assert (short.returncode, short.stderr) == (1, "fused: the input ends before the end of A\n")
    if not gpus:
        pytest.skip("no GPU: the example was only built")
    run = subprocess.run(["./fused", EXAMPLE / "input.txt"], capture_output=True, text=True, check=True)
    assert run.stdout == (EXAMPLE / "output.txt").read_text()
    assert (run.stderr.count(" ms"), run.stderr.count("right")) == (4, 3)
