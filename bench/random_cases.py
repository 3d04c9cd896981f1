#!/usr/bin/env python3
"""Writes seeded random cases for `transom bench --cases`, to show the speed on shapes nobody tuned for."""

import argparse
import math
import random
import sys
from pathlib import Path

from cases import ELEMENT_BYTES, AnyCase, Array, Case, ExpressionCase, format_cases

DTYPES = ["uint8", "uint8", "float16", "float16", "float32", "float32", "float64", "complex128"]
ARITHMETIC_DTYPES = ["int8", "int32", "int64", "float16", "float16", "float32", "float32", "float64"]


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


def shape_of_size(rng: random.Random, rank: int, dtype: str, size: float) -> tuple[int, ...]:
    """Within 20% of `size` bytes."""
    low, high = 0.8 * size, 1.2 * size
    while True:
        shape = random_shape(rng, rank, rng.uniform(low, high) / ELEMENT_BYTES[dtype])
        if low <= math.prod(shape) * ELEMENT_BYTES[dtype] <= high:
            return shape


def random_axes(rng: random.Random, rank: int) -> tuple[int, ...]:
    axes = list(range(rank))
    while axes == sorted(axes):
        rng.shuffle(axes)
    return tuple(axes)


def random_permutation(rng: random.Random, name: str, size: float) -> AnyCase:
    rank = rng.randint(2, 6)
    dtype = rng.choice(DTYPES)
    axes = random_axes(rng, rank)
    return Case(f"rank-{rank}", name, dtype, shape_of_size(rng, rank, dtype, size), axes)


def random_term(
    rng: random.Random, name: str, dtype: str, shape: tuple[int, ...], layout: str
) -> tuple[str, Array]:
    """An operand, and the text that brings it to `shape`."""
    if layout == "permuted":
        axes = random_axes(rng, len(shape))
        stored = tuple(shape[axes.index(axis)] for axis in range(len(shape)))
        return f"transpose({name}, {axes})", Array(name, dtype, stored)
    if layout == "broadcast":
        kept = rng.randrange(len(shape))
        shape = tuple(extent if axis == kept else 1 for axis, extent in enumerate(shape))
    return name, Array(name, dtype, shape)


def combine(
    rng: random.Random, dtype: str, shape: tuple[int, ...], layouts: list[str]
) -> tuple[str, tuple[Array, ...]]:
    terms = [
        random_term(rng, name, dtype, shape, layout) for name, layout in zip("ABC", layouts, strict=False)
    ]
    text = terms[0][0]
    for number, (term, _) in enumerate(terms[1:]):
        text = f"{f'({text})' if number else text} {rng.choice('+-*')} {term}"
    return text, tuple(operand for _, operand in terms)


def random_fused(rng: random.Random, name: str, size: float) -> AnyCase:
    dtype = rng.choice(ARITHMETIC_DTYPES)
    shape = shape_of_size(rng, rng.randint(2, 4), dtype, size)
    layouts = ["permuted", *rng.choices(["same", "same", "permuted", "broadcast"], k=rng.randint(1, 2))]
    rng.shuffle(layouts)
    return ExpressionCase("fused", name, *combine(rng, dtype, shape, layouts))


def random_sum(rng: random.Random, name: str, size: float) -> AnyCase:
    rank = rng.randint(2, 4)
    dtype = rng.choice(ARITHMETIC_DTYPES)
    layouts = rng.choice([["same"], ["same"], ["permuted"], ["same", "permuted"]])
    text, operands = combine(rng, dtype, shape_of_size(rng, rank, dtype, size), layouts)
    axes = tuple(sorted(rng.sample(range(rank), rng.randint(1, rank))))
    fold = rng.choice(["sum", "sum", "sum", "min", "max"])
    return ExpressionCase("sum", name, f"{fold}({text}, axis={axes})", operands)


KINDS = {"permute": random_permutation, "fused": random_fused, "sum": random_sum}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, default="permute", help="default: permute")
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
    cases = [KINDS[arguments.kind](rng, f"random-{n:03}", size) for n in range(arguments.count)]
    if arguments.output:
        arguments.output.write_text(format_cases(cases))
    else:
        sys.stdout.write(format_cases(cases))


if __name__ == "__main__":
    main()
