"""Seeded programs that use a reduction of their input, with odd sizes and mixed layouts.

Nobody tuned for these. `random-N` has the seed N.
"""

import random
from typing import Any

import numpy as np

from random_cases import random_axes, shape_of_size
from workloads import CASES, bf16, f32

MEGABYTES = 200
PREFIX = "random-"

# `{0}` is the terms, and `{1}` says what to reduce.
USES = (
    "{0} - np.mean({0}, {1})",
    "{0} / np.sqrt(np.mean({0} * {0}, {1}) + 1e-6)",
    "{0} * (1 / np.maximum(np.max(np.abs({0}), {1}), 1e-4))",
    "np.where({0} > np.min({0}, {1}) + 1, {0}, 0)",
    "(e := np.exp({0} - np.max({0}, {1}))) / np.sum(e, {1})",
)


def draw(seed: int) -> tuple[str, list[tuple[Any, tuple[int, ...], tuple[int, ...]]]]:
    """A function's text, and its operands as `CASES` has them."""
    rng = random.Random(seed)
    dtype, stored = rng.choice(((bf16, "bf16"), (np.float16, "np.float16"), (f32, "f32")))
    rank = rng.choice((2, 2, 3, 3, 4))
    shape = shape_of_size(rng, rank, "float32" if dtype is f32 else "float16", MEGABYTES * 1e6)
    small = tuple(extent if extent < 10 else 10 + extent % (100 // rank**2) for extent in shape)
    operands = [(dtype, shape, small)]
    terms = "x.astype(f32)"
    other = rng.choice(("none", "none", "alike", "permuted", "vector"))
    if other == "vector":
        operands.append((dtype, shape[-1:], small[-1:]))
        terms += " * y.astype(f32)"
    elif other != "none":
        axes = random_axes(rng, rank) if other == "permuted" else tuple(range(rank))
        large, little = (tuple(sides[axes.index(axis)] for axis in range(rank)) for sides in (shape, small))
        operands.append((dtype, large, little))
        terms += f" + y.transpose({axes}).astype(f32)"
    reduced = f"axis={rng.choice((rank - 1, rng.randrange(rank)))}, keepdims=True"
    results = f"({rng.choice(USES).format('t', reduced)}).astype({stored})"
    if rng.random() < 0.25:
        results += f".transpose({random_axes(rng, rank)})"
    if rng.random() < 0.25:
        results += f", np.max(t, {reduced})"
    return (
        f"def workload({', '.join('xy'[: len(operands)])}):\n    t = {terms}\n    return {results}\n",
        operands,
    )


def add(names: list[str]) -> None:
    """Puts the random ones among these into `CASES`."""
    for name in names:
        if name.startswith(PREFIX):
            text, operands = draw(int(name.removeprefix(PREFIX)))
            scope: dict[str, Any] = {"np": np, "f32": f32, "bf16": bf16}
            exec(text, scope)
            CASES[name] = (scope["workload"], operands)
