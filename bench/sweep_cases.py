"""Seeded cases for sweep.py: every operation and dtype, at sizes from 100 bytes to 100 MB."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from random_cases import random_axes

INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64"]
INEXACT = [*FLOATS, "complex64", "complex128"]
REALS = INTEGERS + FLOATS
NUMBERS = INTEGERS + INEXACT
EVERY = ["bool", *NUMBERS]


def calls(names: str, arguments: str) -> list[str]:
    return [f"{name}({arguments})" for name in names.split()]


# Each text is NumPy's as well as Transom's. `k` is a Python number.
ELEMENTWISE = [
    (EVERY, ["A + B", "A * B", "A == B", "A < B", "where(A > B, A, B)", "abs(A)", "logical_and(A, B)"]),
    (EVERY, [*calls("minimum maximum", "A, B"), "A.astype(complex128)", "A.astype(bool)"]),
    (NUMBERS, ["A - B", "A / B", "-A", "A * k", "A / k", "A ** 2", "A ** 3", "A ** k", "A ** B", "sign(A)"]),
    (REALS, ["A // B", "A % B", "A // 7", "A // k", "A % 7", "fmod(A, B)", "clip(A, 2, 9)", "A > k"]),
    (REALS, [f"A.astype({name})" for name in ("int8", "int32", "int64", "uint64", *FLOATS)]),
    (INTEGERS, ["A & B", "A | B", "A ^ B", "~A", "A << B", "A >> B", "A << 3", "A >> k"]),
    (INEXACT, calls("sqrt exp log exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh", "A")),
    (INEXACT, calls("arcsin arccos arctan arcsinh arccosh arctanh rint reciprocal conj isnan isfinite", "A")),
    (FLOATS, [*calls("floor ceil trunc cbrt signbit", "A"), "A ** 0.5", "A ** 1.5", "A * B + A"]),
    (FLOATS, calls("arctan2 hypot logaddexp copysign nextafter fmax", "A, B")),
]
REDUCTIONS = [
    (EVERY, "sum min max any all count_nonzero argmax argmin mean"),
    (NUMBERS, "prod var std"),
    (FLOATS, "nansum nanmax nanmean"),
]


@dataclass(frozen=True)
class Case:
    family: str
    text: str
    dtype: str
    shapes: dict[str, tuple[int, ...]]
    axes: tuple[int, ...] = ()

    def __str__(self) -> str:
        shapes = " ".join("x".join(map(str, shape)) or "()" for shape in self.shapes.values())
        return f"{self.text} {self.dtype} {shapes}"


def near(rng: random.Random, size: float) -> int:
    """A power of two, one of its neighbours, or any number."""
    power = 1 << round(math.log2(max(size, 2)))
    return max(2, rng.choice((power, power, power - 1, power + 1, round(size))))


def shape_of(rng: random.Random, rank: int, elements: float) -> tuple[int, ...]:
    shape: list[int] = []
    for left in range(rank, 0, -1):
        even = (elements / math.prod(shape)) ** (1 / left)
        is_short = left > 1 and rng.random() < 0.2
        shape.append(
            rng.randint(2, 5) if is_short else near(rng, even * (4 ** rng.uniform(-1, 1) if left > 1 else 1))
        )
    rng.shuffle(shape)
    return tuple(shape)


def transpose(rng: random.Random, dtype: str, elements: float) -> Case:
    rank = rng.choice((2, 2, 2, 3, 3, 4, 5))
    axes = random_axes(rng, rank)
    return Case("transpose", f"transpose{axes}", dtype, {"A": shape_of(rng, rank, elements)}, axes)


def copy(rng: random.Random, dtype: str, elements: float) -> Case:
    rows, columns = shape = shape_of(rng, 2, elements)
    source = rng.choice(((rows, 1), (columns,), (), shape))
    view = rng.choice(("", "[::-1]", "[:, ::-1]")) if source == shape else ""
    return Case("copyto", f"B{view}", dtype, {"A": shape, "B": source})


def elementwise(text: str) -> Callable[[random.Random, str, float], Case]:
    def draw(rng: random.Random, dtype: str, elements: float) -> Case:
        shape = shape_of(rng, rng.choice((1, 2)), elements)
        other = rng.choice((shape, shape, shape, shape[-1:], (*shape[:-1], 1)))
        return Case("elementwise", text, dtype, {"A": shape, **({"B": other} if "B" in text else {})})

    return draw


def reduction(name: str) -> Callable[[random.Random, str, float], Case]:
    def draw(rng: random.Random, dtype: str, elements: float) -> Case:
        rank = rng.choice((1, 2, 2, 3))
        axis = rng.choice((None, *range(rank)))
        return Case("reduction", f"{name}(A, axis={axis})", dtype, {"A": shape_of(rng, rank, elements)})

    return draw


def matmul(rng: random.Random, dtype: str, elements: float) -> Case:
    """NumPy's own loops would take minutes on large squares."""
    side = near(rng, min(elements, 1 << 15) ** 0.5)
    rows, columns = shape_of(rng, 2, elements)
    small = rng.randint(2, 8)
    a, b = rng.choice(
        (
            ((side, side), (side, side)),
            ((rows, columns), (columns,)),
            ((rows,), (rows, columns)),
            ((rows, 1, columns), (rows, columns, 1)),
            ((rows * columns,), (rows * columns,)),
            ((near(rng, elements / small**2), small, small),) * 2,
        )
    )
    return Case("matmul", "A @ B", dtype, {"A": a, "B": b})


def draw_cases(seed: int, repeats: int, most_bytes: float) -> Iterator[Case]:
    rng = random.Random(seed)
    kinds: list[tuple[list[str], Callable[[random.Random, str, float], Case]]] = [
        (EVERY, draw) for draw, count in ((transpose, 16), (copy, 4), (matmul, 6)) for _ in range(count)
    ]
    kinds += [(dtypes, elementwise(text)) for dtypes, texts in ELEMENTWISE for text in texts]
    kinds += [(dtypes, reduction(name)) for dtypes, names in REDUCTIONS for name in names.split()] * 2
    for _ in range(repeats):
        for dtypes, draw in kinds:
            for dtype in dtypes:
                size = math.exp(rng.uniform(math.log(100), math.log(most_bytes)))
                yield draw(rng, dtype, max(size / np.dtype(dtype).itemsize, 4))


def operands_of(case: Case) -> dict[str, Any]:
    """Values for which every function is defined, and which leave nothing to stop early for."""
    rng = np.random.default_rng(0)
    kind = np.dtype(case.dtype).kind

    def draw(shape: tuple[int, ...]) -> Any:
        count = min(math.prod(shape), 65_521)
        real = (
            rng.integers(1, 100, count)
            if kind in "iu"
            else rng.uniform(0.1, 0.9, count) + ("arccosh" in case.text)
        )
        values = real < 0.5 if kind == "b" else real + 1j * real[::-1] if kind == "c" else real
        if case.text.startswith(("any", "all", "arg")) and kind == "b":
            values = np.full(count, case.text.startswith(("all", "argmin")))
        return np.resize(values.astype(case.dtype), shape)

    number = {"k": 2 if "**" in case.text else 3} if "k" in case.text.split() else {}
    return {**{name: draw(shape) for name, shape in case.shapes.items()}, **number}
