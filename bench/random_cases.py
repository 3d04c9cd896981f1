#!/usr/bin/env python3
"""Writes seeded random cases for `transom bench --cases`, to show the speed on shapes nobody tuned for."""

import argparse
import math
import random
import sys
from pathlib import Path

from cases import ELEMENT_BYTES, Case, format_cases

DTYPES = ["uint8", "uint8", "float16", "float16", "float32", "float32", "float64", "complex128"]


def random_extent(rng: random.Random, near: float) -> int:
    """A round, odd or arbitrary number close to `near`."""
    extent = max(2, round(near))
    kind = rng.choice(["round", "odd", "any"])
    if kind == "round":
        multiple = min(rng.choice([8, 16, 64, 256]), 1 << (extent.bit_length() - 1))
        return round(extent / multiple) * multiple
    return extent | 1 if kind == "odd" else extent


def random_shape(rng: random.Random, rank: int, elements: float) -> tuple[int, ...]:
    """Some axes are short; the others share what is left of `elements` unevenly."""
    shape = [rng.randint(2, 9) for _ in range(rank - 1) if rng.random() < 0.25]
    for left in range(rank - len(shape), 0, -1):
        even_share = (elements / math.prod(shape)) ** (1 / left)
        shape.append(random_extent(rng, even_share * (1 if left == 1 else 4 ** rng.uniform(-1, 1))))
    rng.shuffle(shape)
    return tuple(shape)


def random_case(rng: random.Random, name: str, low_bytes: float, high_bytes: float) -> Case:
    rank = rng.randint(2, 6)
    dtype = rng.choice(DTYPES)
    axes = list(range(rank))
    while axes == sorted(axes):
        rng.shuffle(axes)
    while True:
        shape = random_shape(rng, rank, rng.uniform(low_bytes, high_bytes) / ELEMENT_BYTES[dtype])
        case = Case(f"rank-{rank}", name, dtype, shape, tuple(axes))
        if low_bytes <= case.bytes <= high_bytes:
            return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="how many cases (default: 100)")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same cases")
    parser.add_argument(
        "--megabytes", type=float, default=250, help="each array is within 20%% of this (default: 250)"
    )
    parser.add_argument("-o", "--output", type=Path, help="the file to write (default: standard output)")
    arguments = parser.parse_args()
    if not 0.01 <= arguments.megabytes <= 1e6:
        parser.error(f"--megabytes is {arguments.megabytes}, but must be from 0.01 to 1000000")

    rng = random.Random(arguments.seed)
    size = arguments.megabytes * 1e6
    cases = [random_case(rng, f"random-{n:03}", 0.8 * size, 1.2 * size) for n in range(arguments.count)]
    if arguments.output:
        arguments.output.write_text(format_cases(cases))
    else:
        sys.stdout.write(format_cases(cases))


if __name__ == "__main__":
    main()
