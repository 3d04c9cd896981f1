"""What each operator would return, for tensors that have no memory and may have symbolic sizes."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import torch

from transom import _direct
from transom._core import Computation
from transom._library import hollow
from transom._torch import DTYPES

_SYMBOLIC = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}


def interleave(kinds: str, tensors: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
    """An operator has no list of both. `kinds` has a "t" or an "n" for each operand."""
    sources = {"t": iter(tensors), "n": iter(numbers)}
    return [next(sources[kind]) for kind in kinds]


def as_list(result: Any) -> list[Any]:
    """An operator has one type of result. An empty tensor at the end tells a tuple of one from a tensor."""
    return [*result, result[0].new_empty(0)] if isinstance(result, tuple) else [result]


def from_list(tensors: Sequence[Any]) -> Any:
    return tensors[0] if len(tensors) == 1 else tuple(tensors[:-1])


def stand_ins(values: Sequence[Any], size_of: Callable[[Any], int], is_specific: bool = True) -> list[Any]:
    """Operands for the engine. Asking for a symbolic number's value compiles for that value alone."""

    def stand_in(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return hollow([size_of(size) for size in value.shape], DTYPES[value.dtype])
        kind = _SYMBOLIC.get(type(value))
        return value if kind is None else kind(value if is_specific else 1)

    return [stand_in(value) for value in values]


class _Sizes:
    """Gives symbolic sizes numbers, so that the engine's own rules can be applied to them.

    Those rules only ask whether a size is 0, 1 or equal to another. Asking that here leaves guards behind.
    """

    def __init__(self, tensors: Sequence[Any]) -> None:
        known = {size for tensor in tensors for size in tensor.shape if isinstance(size, int)}
        self.by_number: dict[int, Any] = {size: size for size in (0, 1, *known)}

    def number(self, size: Any) -> int:
        for number, other in self.by_number.items():
            if size == other:
                return number
        number = next(unused for unused in itertools.count(2) if unused not in self.by_number)
        self.by_number[number] = size
        return number


def _results(computation: Computation, values: Sequence[Any], dtype: str | None) -> list[Any]:
    tensors = [value for value in values if isinstance(value, torch.Tensor)]
    sizes = _Sizes(tensors)
    size_of: Callable[[Any], int] = int if computation.computes_extents else sizes.number
    is_specific = True
    with suppress(ValueError):  # It may be one that the true numbers do not cause, as in `1 / (k - 1)`.
        is_specific = computation.is_typed_by_value(stand_ins(values, size_of, False), dtype)
    try:
        kinds, is_tuple = computation.results(stand_ins(values, size_of, is_specific), dtype)
    except ValueError:
        computation.results(stand_ins(values, int), dtype)  # For a message with the true sizes.
        raise
    results = [
        tensors[0].new_empty(
            shape if size_of is int else [sizes.by_number[n] for n in shape], dtype=getattr(torch, kind.name)
        )
        for shape, kind in kinds
    ]
    return as_list(tuple(results) if is_tuple else results[0])


def permuted(shape: Sequence[Any], axes: list[int]) -> list[Any]:
    rank = len(shape)
    if sorted([axis + rank if axis < 0 else axis for axis in axes]) != list(range(rank)):
        raise ValueError(f"transpose: axes {tuple(axes)} are not a permutation of {rank} axes")
    return [shape[axis] for axis in axes]


def transpose(a: Any, axes: list[int]) -> Any:
    return a.new_empty(permuted(a.shape, axes))


def evaluate(expression: str, kinds: str, tensors: list[Any], numbers: list[Any], dtype: str | None) -> Any:
    return _results(_direct.parse(expression)[0], interleave(kinds, tensors, numbers), dtype)


def sum(a: Any, axes: list[int] | None, dtype: str | None, keepdims: bool) -> Any:
    return _results(Computation.sum(axes, keepdims), [a], dtype)[0]


def matmul(a: Any, b: Any, dtype: str | None, _device: str | None, _memory: str) -> Any:
    return _results(_direct.MATMUL, [a, b], dtype)[0]
