#!/usr/bin/env python3
"""Times `transom transpose` on files, beside `cp` and GNU datamash, and checks every byte of each result."""

import argparse
import filecmp
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

LIMIT = ["--memory", "256M"]
BLOCK = 1 << 22

Block = np.ndarray[Any, Any]
# From the indices of rows and of columns, broadcast against each other, to a block's bytes.
Pattern = Callable[[Block, Block], bytes]


class Run(NamedTuple):
    seconds: float
    mebibytes: float


def measure(
    command: Sequence[object], output: Path, *, source: Path | None = None, syncs: bool = False
) -> Run:
    """With `source`, the command is a filter. A child inherits Python's peak, so GNU time reports it."""
    output.unlink(missing_ok=True)
    os.sync()
    nothing = Path(os.devnull)
    with (source or nothing).open("rb") as given, (output if source else nothing).open("wb") as taken:
        started = time.perf_counter()
        timed = ["time", "-f", "%M", *map(str, command)]
        errors = subprocess.run(timed, stdin=given, stdout=taken, stderr=subprocess.PIPE, check=True).stderr
        if syncs:
            os.sync()
        return Run(time.perf_counter() - started, int(errors.split()[-1]) / 1024)


def in_turn(rounds: int, *contenders: Callable[[], Run]) -> list[Run]:
    """The median time and the highest peak of each."""
    runs = zip(*([contender() for contender in contenders] for _ in range(rounds)), strict=True)
    return [Run(statistics.median(r.seconds for r in own), max(r.mebibytes for r in own)) for own in runs]


def blocks(rows: int, columns: int, pattern: Pattern) -> Iterator[bytes]:
    height, width = max(BLOCK // columns, 1), min(columns, BLOCK)
    for row in range(0, rows, height):
        for column in range(0, columns, width):
            down = np.arange(row, min(row + height, rows), dtype=np.uint32)
            yield pattern(down[:, None], np.arange(column, min(column + width, columns), dtype=np.uint32))


def check(path: Path, offset: int, expected: Iterator[bytes]) -> None:
    with path.open("rb") as file:
        file.seek(offset)
        if not all(file.read(len(block)) == block for block in expected) or file.read(1):
            sys.exit(f"files.py: {path} is wrong")


class Suite:
    def __init__(self, transom: Path, folder: Path, rounds: int) -> None:
        self.transpose = [transom, "transpose"]
        self.folder = folder
        self.rounds = rounds

    def array(self, rows: int, columns: int) -> str:
        source, result = self.folder / "a.npy", self.folder / "b.npy"
        with source.open("wb") as file:
            header = {"descr": "<u4", "fortran_order": False, "shape": (rows, columns)}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(blocks(rows, columns, lambda i, j: (i * columns + j).tobytes()))
        copy, ours = in_turn(
            self.rounds,
            lambda: measure(["cp", "--reflink=never", source, result], result, syncs=True),
            lambda: measure([*self.transpose, source, "-o", result, *LIMIT], result, syncs=True),
        )
        offset = result.stat().st_size - 4 * rows * columns
        check(result, offset, blocks(columns, rows, lambda j, i: (i * columns + j).tobytes()))
        return row(f"`.npy`, {rows:,} x {columns:,}", source, ours, "`cp` and `sync`", copy)

    def small_table(self, side: int) -> str:
        source, result, theirs = (self.folder / name for name in ("a.tsv", "b.tsv", "c.tsv"))
        numbers = np.random.default_rng(0).integers(0, 10**6, (side, side))
        np.savetxt(source, numbers, "%d", "\t")
        ours, datamash = in_turn(
            3 * self.rounds,
            lambda: measure(self.transpose, result, source=source),
            lambda: measure(["datamash", "transpose"], theirs, source=source),
        )
        if not filecmp.cmp(result, theirs, shallow=False):
            sys.exit("files.py: the result differs from datamash's")
        return row(f"Text, {side:,} x {side:,}, in memory", source, ours, "datamash", datamash)

    def large_table(self, rows: int, columns: int) -> str:
        def text(cells: Block, is_last: Block) -> bytes:
            letters = np.array(
                [f"{n:03}\t".encode() for n in range(1000)] + [f"{n:03}\n".encode() for n in range(1000)]
            )
            return bytes(letters.view(np.uint32)[cells % 1000 + 1000 * is_last].tobytes())

        source, result = self.folder / "a.tsv", self.folder / "b.tsv"
        with source.open("wb") as file:
            file.writelines(blocks(rows, columns, lambda i, j: text(i * 31 + j * 7, j == columns - 1)))
        command = [*self.transpose, source, "-o", result]
        whole, ours = in_turn(
            self.rounds,
            lambda: measure([*command, "--memory", 3 * source.stat().st_size], result),
            lambda: measure([*command, *LIMIT], result),
        )
        check(result, 0, blocks(columns, rows, lambda j, i: text(i * 31 + j * 7, i == rows - 1)))
        return row(f"Text, {rows:,} x {columns:,}", source, ours, "In memory", whole)


def row(title: str, source: Path, ours: Run, other: str, theirs: Run) -> str:
    def show(run: Run) -> str:
        return f"{run.seconds:.3g} s, {run.mebibytes:,.0f} MiB"

    size, ratio = source.stat().st_size / 2**20, ours.seconds / theirs.seconds
    return f"| {title} | {size:,.0f} MiB | {show(ours)} | {other}: {show(theirs)} | {ratio:.2f} |"


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", metavar="DIR")
    parser.add_argument("--folder", type=Path, metavar="DIR", help="for 16 GiB of files (default: the build)")
    parser.add_argument("--scale", type=float, default=1, help="of the files' sizes (default: 1)")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="default: 3")
    arguments = parser.parse_args(words)
    if not shutil.which("time"):
        sys.exit("files.py: it needs GNU time")
    elements, cells, million = int(2**31 * arguments.scale), int(2**30 * arguments.scale), 10**6
    long = min(million, cells // 4)
    print("| Case | Size | Transom | Beside | Time, over that |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=arguments.folder or arguments.build) as folder:
        suite = Suite(arguments.build.resolve() / "transom", Path(folder), arguments.rounds)
        cases: list[tuple[Callable[..., str], tuple[int, ...]]] = [
            (suite.array, (math.isqrt(elements), math.isqrt(elements))),
            (suite.array, (elements // 5, 5)),
            (suite.small_table, (int(3000 * math.sqrt(arguments.scale)),)),
            (suite.large_table, (cells // long, long)),
            (suite.large_table, (long, cells // long)),
        ]
        for case, sizes in cases:
            if case == suite.small_table and not shutil.which("datamash"):
                print("files.py: datamash is not installed", file=sys.stderr)
                continue
            print(case(*sizes), flush=True)
            for file in Path(folder).iterdir():
                file.unlink()


if __name__ == "__main__":
    main()
