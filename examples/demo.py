"""`make demo`: writes a .npy file, transposes it with the command, and shows the result and the speed."""

import array
import shlex
import subprocess
import sys
from pathlib import Path

ROWS, COLUMNS = 6000, 8000


def write_matrix(file: Path) -> None:
    """Element (i, j) is 10000 * i + j, so that its digits say where it came from."""
    order = "<" if sys.byteorder == "little" else ">"
    header = repr({"descr": f"{order}i4", "fortran_order": False, "shape": (ROWS, COLUMNS)}).ljust(117) + "\n"
    with file.open("wb") as stream:
        stream.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        for row in range(ROWS):
            array.array("i", range(10000 * row, 10000 * row + COLUMNS)).tofile(stream)


def show_corner(file: Path, rows: int, columns: int) -> None:
    print(f"\n{file}, {rows} x {columns}:")
    with file.open("rb") as stream:
        for row in range(3):
            stream.seek(-4 * (rows - row) * columns, 2)
            print(*(f"{value:7}" for value in array.array("i", stream.read(4 * 5))), " ...")
    print("    ...")


def run(*words: str | Path, given: str = "") -> None:
    print(f"\n$ {shlex.join(map(str, words))}", flush=True)
    if status := subprocess.run(words, input=given, text=True, check=False).returncode:
        sys.exit(status)


def main() -> None:
    build = Path(sys.argv[1])
    transom, matrix, result = build / "transom", build / "demo.npy", build / "demo-transposed.npy"
    probe = subprocess.run(
        [transom, "devices", "--device", "gpu"], capture_output=True, text=True, check=False
    )
    device = "gpu" if probe.returncode == 0 else "cpu"
    if device == "cpu":
        print(f"\nRunning on the CPU. {probe.stderr.strip()}")

    write_matrix(matrix)
    show_corner(matrix, ROWS, COLUMNS)
    run(transom, "transpose", matrix, "-o", result, "--device", device, "--verify", "--time")
    show_corner(result, COLUMNS, ROWS)
    case = f"suite\tname\tdtype\tshape\taxes\ndemo\tthe same matrix\tint32\t{ROWS},{COLUMNS}\t1,0\n"
    run(transom, "bench", "--cases", "-", "--device", device, given=case)
    print(f"\nThe two files are {matrix} and {result}.")


if __name__ == "__main__":
    main()
