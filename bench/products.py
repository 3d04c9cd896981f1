#!/usr/bin/env python3
"""Times `einsum` in turn with NumPy's and PyTorch's, or a matmul with a modulus with python-flint's."""

import argparse
import importlib
import importlib.util
import math
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from through_python import import_transom

Call = Callable[[], Any]
Contraction = tuple[str, list[tuple[int, ...]]]

CONTRACTIONS: list[Contraction] = [
    ("degb,gfac->abcdef", [(24, 16, 24, 16), (24, 16, 24, 16)]),
    ("aebf,dfce->abcd", [(72,) * 4, (72,) * 4]),
    ("ec,abed->abcd", [(96, 96), (96,) * 4]),
    ("dbea,ec->abcd", [(96,) * 4, (96, 24)]),
    ("aib,bjc->icaj", [(1024, 4, 1024), (1024, 4, 1024)]),
    ("abcdefgh,xycf->abxdeygh", [(64, 8, 2, 32, 16, 2, 16, 32), (2, 2, 2, 2)]),
]
MODULI = (251, 2**31 - 1, 2**61 - 1, 2**64 - 59, 2**64)


def random_contractions(count: int, seed: int, most_elements: int) -> Iterator[Contraction]:
    """Each label is in two or three of the operands and the result. No array is tiny or too large."""
    random = np.random.default_rng(seed)
    while count:
        extents = {letter: round(2 ** random.uniform(1, 9)) for letter in "abcdefg"[: random.integers(3, 8)]}
        absent = {letter: random.choice(4, p=(0.3, 0.3, 0.3, 0.1)) for letter in extents}
        terms = ["".join(random.permutation([x for x in extents if absent[x] != at])) for at in range(3)]
        shapes = [tuple(extents[letter] for letter in term) for term in terms]
        largest = max(map(math.prod, shapes))
        if (
            most_elements / 100 < largest <= most_elements
            and math.prod(extents.values()) < 500 * most_elements
        ):
            count -= 1
            yield f"{terms[0]},{terms[1]}->{terms[2]}", shapes[:2]


def seconds_in_turn(calls: list[Call], wait: Call) -> list[float]:
    """The median of five rounds, each of at least 50 ms."""

    def batch(call: Call, count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        return (time.perf_counter() - start) / count

    counts = [math.ceil(0.05 / min(batch(call, 1), batch(call, 1))) for call in calls]
    rounds = [list(map(batch, calls, counts)) for _ in range(5)]
    return list(map(statistics.median, zip(*rounds, strict=True)))


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.transom = import_transom(options.build)
        self.is_gpu = options.device == "gpu"
        self.torch: Any = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
        self.wait: Call = importlib.import_module("torch.cuda").synchronize if self.is_gpu else lambda: None
        self.random = np.random.default_rng(0)

    def placed(self, array: Any) -> Any:
        return self.torch.from_numpy(array).cuda() if self.is_gpu else array

    def contract(self, subscripts: str, shapes: list[tuple[int, ...]], dtype: str) -> dict[str, float]:
        """For each other library, its time over Transom's."""
        arrays = [self.placed(self.random.integers(-2, 3, shape, "int8").astype(dtype)) for shape in shapes]
        others: dict[str, Call] = {}
        if not self.is_gpu:
            others["NumPy"] = lambda: np.einsum(subscripts, *arrays, optimize=True)
        if self.torch:
            others["PyTorch"] = partial(self.torch.einsum, subscripts, *map(self.torch.as_tensor, arrays))
            others["PyTorch in C order"] = lambda: others["PyTorch"]().contiguous()
        ours = partial(self.transom.einsum, subscripts, *arrays)
        if not (ours() == next(iter(others.values()))()).all():
            raise SystemExit(f"{subscripts} is wrong")
        own, *theirs = seconds_in_turn([ours, *others.values()], self.wait)
        ratios = {name: seconds / own for name, seconds in zip(others, theirs, strict=True)}
        print(
            f"{subscripts:26}{dtype:9}{own * 1e3:9.2f} ms ",
            *(f"{x} {y:.2f}" for x, y in ratios.items()),
            *shapes,
        )
        return ratios

    def multiply(self, side: int, modulus: int) -> None:
        a, b = self.random.integers(0, modulus, (2, side, side), np.min_scalar_type(modulus - 1))
        calls: list[Call] = [partial(self.transom.matmul, self.placed(a), self.placed(b), modulus=modulus)]
        if self.is_gpu:
            some = calls[0]()[-1, -64:].cpu().numpy()
            if some.tolist() != (a[-1].astype(object) @ b[:, -64:].astype(object) % modulus).tolist():
                raise SystemExit(f"the product modulo {modulus} is wrong")
        elif modulus < 2**64 and importlib.util.find_spec("flint"):
            flint = importlib.import_module("flint")
            flint.ctx.threads = self.transom.num_threads()
            calls.append(
                partial(flint.nmod_mat.__mul__, *(flint.nmod_mat(x.tolist(), modulus) for x in (a, b)))
            )
            if list(map(int, calls[1]().entries())) != calls[0]().ravel().tolist():
                raise SystemExit(f"the product modulo {modulus} is wrong")
        rates = [2e-9 * side**3 / seconds for seconds in seconds_in_turn(calls, self.wait)]
        print(
            f"n = {side}, modulo {modulus}: {rates[0]:.1f} x 10^9 a second",
            *(f"(FLINT {x:.1f})" for x in rates[1:]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=("einsum", "modulus"))
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--random", type=int, metavar="COUNT", help="random contractions, in float32")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--side", type=int, default=2048, help="of the matrices, with a modulus")
    options = parser.parse_args()
    bench = Bench(options)
    if options.suite == "modulus":
        for modulus in MODULI:
            bench.multiply(options.side, modulus)
        return
    cases = [(*case, dtype) for case in CONTRACTIONS for dtype in ("float32", "float64")]
    if options.random:
        found = random_contractions(options.random, options.seed, 10 ** (8 if bench.is_gpu else 7))
        cases = [(*case, "float32") for case in found]
    ratios = [bench.contract(*case) for case in cases]
    for name in ratios[0]:
        column = [one[name] for one in ratios]
        print(
            f"Times as fast as {name}: mean {statistics.geometric_mean(column):.2f}, worst {min(column):.2f}"
        )


if __name__ == "__main__":
    main()
