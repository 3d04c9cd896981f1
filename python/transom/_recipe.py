"""A program with the transforms that derive another from it, as a value that a framework can keep in a graph.

src/expr/derive/transforms.hpp says what each transform does.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from transom._core import Computation
from transom._library import hollow

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from transom._core import DType

Numbers = tuple[int, ...]
Transform = tuple[str, Numbers, Numbers, Numbers]


class Recipe(NamedTuple):
    operation: str
    text: str
    dtype: str | None = None
    device: str | None = None
    memory: int | str = 0
    transforms: tuple[Transform, ...] = ()

    def then(
        self, kind: str, operands: Iterable[int] = (), results: Iterable[int] = (), more: Iterable[int] = ()
    ) -> Recipe:
        return Recipe(*self[:-1], (*self.transforms, (kind, tuple(operands), tuple(results), tuple(more))))

    def without(self, kind: str) -> tuple[Recipe, int]:
        """If its last transform is that one, "save" or "reuse", the rest, and how many arrays are saved."""
        if not self.transforms or self.transforms[-1][0] != kind:
            return self, 0
        return Recipe(*self[:-1], self.transforms[:-1]), self.transforms[-1][3][-1]

    @property
    def transforms_text(self) -> str:
        return ";".join(
            f"{kind} {':'.join(' '.join(map(str, numbers)) for numbers in lists)}"
            for kind, *lists in self.transforms
        )

    @property
    def computation(self) -> Computation:
        return _computation(self)


@lru_cache(maxsize=1024)
def _computation(recipe: Recipe) -> Computation:
    return Computation.parse(recipe.text, recipe.operation).transformed(recipe.transforms_text)


def for_sum(axes: Sequence[int] | None, dtype: str | None, keepdims: bool) -> Recipe:
    axis = None if axes is None else axes[0] if len(axes) == 1 else tuple(axes)
    return Recipe("sum", f"sum(a, axis={axis}, keepdims={keepdims})", dtype)


def is_inexact(dtype: DType) -> bool:
    return dtype.name.startswith(("float", "bfloat", "complex"))


class Needs(NamedTuple):
    """What the gradients of some operands need."""

    reads: tuple[bool, ...]
    """For each operand, whether they need its elements."""
    saved: int
    """How many more results "save" gives."""


def needs_of(recipe: Recipe, operands: list[Any], varied: Sequence[int]) -> Needs:
    kinds, _ = recipe.computation.results(operands, recipe.dtype)
    inexact = [at for at, (_, dtype) in enumerate(kinds) if is_inexact(dtype)]
    cotangents = [hollow(*kinds[at]) for at in inexact]
    reads = recipe.then("vjp", varied, inexact).computation.reads([*operands, *cotangents], recipe.dtype)
    with_saved, _ = recipe.then("save", varied).computation.results(operands, recipe.dtype)
    return Needs(tuple(reads[: len(operands)]), len(with_saved) - len(kinds))


def memory_order(shape: Sequence[Any], strides: Sequence[Any]) -> Numbers:
    """The axes, outermost first. One that has no stride to speak of keeps its place."""
    placed = [axis for axis, size in enumerate(shape) if size != 1 and strides[axis] != 0]
    by_stride = iter(sorted(placed, key=lambda axis: -abs(strides[axis])))
    return tuple([next(by_stride) if axis in placed else axis for axis in range(len(shape))])


def leading_order(layouts: Iterable[tuple[Sequence[Any], Sequence[Any]]]) -> Numbers | None:
    """That of the first array with the most axes, not counting those of size 1. None if it is C's."""
    first = max(layouts, key=lambda layout: sum(bool(size != 1) for size in layout[0]), default=((), ()))
    order = memory_order(*first)
    return None if list(order) == sorted(order) else order


def inverse(axes: Sequence[int]) -> list[int]:
    forwards = [axis % len(axes) for axis in axes]
    return [forwards.index(axis) for axis in range(len(axes))]
