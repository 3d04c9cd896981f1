"""`make demo`: transposes, combines and quantises .npy files, and shows results and speeds."""

import array
import shlex
import subprocess
import sys
from pathlib import Path

ROWS, COLUMNS = 6000, 8000
FUSED = "(A + B.T) * (B.T - A)"
QUANTIZE = """\
g = A.astype(float32).reshape(-1, 128, A.shape[1] // 128, 128)
scale = maximum(max(abs(g), axis=(1, 3), keepdims=True), 1e-4) / 448
q = (g * (1 / scale)).astype(float8_e4m3fn).reshape(A.shape)
qt = q.T
q, qt, scale"""
SIZES_AND_MATRICES = """\
3 4
6 18 -9 9
-5 13 16 -8
-6 3 -7 -10
-3 8 10
-3 -9 13
13 -2 10
14 16 19
"""


def write_matrix(file: Path, rows: int, columns: int) -> None:
    """Element (i, j) is 10000 * i + j, so that its digits say where it came from."""
    order = "<" if sys.byteorder == "little" else ">"
    header = repr({"descr": f"{order}i4", "fortran_order": False, "shape": (rows, columns)}).ljust(117) + "\n"
    with file.open("wb") as stream:
        stream.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        for row in range(rows):
            array.array("i", range(10000 * row, 10000 * row + columns)).tofile(stream)


def show_corner(file: Path, rows: int, columns: int) -> None:
    print(f"\n{file}, {rows} x {columns}:")
    with file.open("rb") as stream:
        for row in range(3):
            stream.seek(-4 * (rows - row) * columns, 2)
            print(*(f"{value:10}" for value in array.array("i", stream.read(4 * 5))), " ...")
    print("    ...")


def run(*words: str | Path, given: str = "") -> None:
    print(f"\n$ {shlex.join(map(str, words))}", flush=True)
    if status := subprocess.run(words, input=given, text=True, check=False).returncode:
        sys.exit(status)


def show_transpose(transom: Path, device: str, matrix: Path, result: Path) -> None:
    write_matrix(matrix, ROWS, COLUMNS)
    show_corner(matrix, ROWS, COLUMNS)
    run(transom, "transpose", matrix, "-o", result, "--device", device, "--verify", "--time")
    show_corner(result, COLUMNS, ROWS)
    case = f"suite\tname\tdtype\tshape\taxes\ndemo\tthe same matrix\tint32\t{ROWS},{COLUMNS}\t1,0\n"
    run(transom, "bench", "--cases", "-", "--device", device, given=case)


def show_expression(transom: Path, device: str, a: Path, b: Path, result: Path) -> None:
    print(f"\nNext, {FUSED}, first on these sizes and matrices:\n\n{SIZES_AND_MATRICES}", end="")
    run(transom, "eval", FUSED, "--read", "m n A[m,n] B[n,m]", "--device", device, given=SIZES_AND_MATRICES)
    write_matrix(b, COLUMNS, ROWS)
    show_corner(b, COLUMNS, ROWS)
    run(transom, "eval", FUSED, f"A={a}", f"B={b}", "-o", result, "--device", device, "--verify", "--time")
    show_corner(result, ROWS, COLUMNS)


def show_workload(transom: Path, device: str, matrix: Path, result: Path) -> None:
    print("\nLast, FP8 with a scale for each square of 128, and its transpose, from one read:")
    write_matrix(matrix, 1024, 2048)
    run(transom, "eval", QUANTIZE, f"A={matrix}", "-o", result, "--device", device, "--verify", "--time")
    run(transom, "explain", QUANTIZE, "A=16384x7168:bfloat16")


def main() -> None:
    build = Path(sys.argv[1])
    transom = build / "transom"
    probe = subprocess.run(
        [transom, "devices", "--device", "gpu"], capture_output=True, text=True, check=False
    )
    device = "gpu" if probe.returncode == 0 else "cpu"
    if device == "cpu":
        print(f"\nRunning on the CPU, since no GPU is usable. `{transom} devices` says why.")

    a, transposed, b, fused = (build / f"demo{name}.npy" for name in ["", "-transposed", "-b", "-fused"])
    show_transpose(transom, device, a, transposed)
    show_expression(transom, device, a, b, fused)
    show_workload(transom, device, a, quantized := build / "demo-quantized.safetensors")
    for file in (a, transposed, b, fused, quantized):
        file.unlink()


if __name__ == "__main__":
    main()
