"""What each operator would return, for tensors that have no memory and may have symbolic sizes.

The engine only knows numbers. So it is asked about other sizes, and a formula is fitted to its answers. A
size for which none holds is fixed, and PyTorch then compiles again when it changes.
"""

import itertools
import math
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
import torch

from transom._core import DType
from transom._extents import present
from transom._library import hollow
from transom._recipe import Needs, Recipe, needs_of
from transom._torch import DTYPES

_SYMBOLIC = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
_MOST_SYMBOLS = 8

# What must not change with the sizes, and some extents that may.
Answer = tuple[Hashable, list[Any]]
Question = Callable[[list[Any]], Answer]


def fixed(value: Any) -> Any:
    """For a symbolic number, the one that it now is. The compiled code then serves only that."""
    kind = _SYMBOLIC.get(type(value))
    return value if kind is None else kind(value)


def stand_ins(values: Sequence[Any], size_of: Callable[[Any], int] = present) -> list[Any]:
    """Operands for the engine."""

    def stand_in(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return hollow([size_of(size) for size in value.shape], DTYPES[value.dtype])
        kind = _SYMBOLIC.get(type(value))
        if kind is None:
            return value
        return kind(1 if value.node.hint is None else size_of(value) if kind is int else value.node.hint)

    return [stand_in(value) for value in values]


def _sizes_in(values: Sequence[Any]) -> list[Any]:
    """The symbolic ones."""
    sizes = (size for value in values if isinstance(value, torch.Tensor) for size in value.shape)
    return [size for size in sizes if type(size) is torch.SymInt]


def _symbols_in(sizes: Sequence[Any]) -> dict[Any, Any]:
    """For each of SymPy's symbols, the size that it is alone."""
    found = {symbol: size.node.shape_env for size in sizes for symbol in size.node.expr.free_symbols}
    hints = {
        symbol: (getattr(env, "backed_var_to_val", None) or env.var_to_val)[symbol]
        for symbol, env in found.items()
    }
    return {
        symbol: found[symbol].create_symintnode(symbol, hint=int(hints[symbol]))
        for symbol in sorted(found, key=str)
    }


class _Fit:
    """`terms` has, for each product of the `free` symbols, its coefficient in each extent."""

    def __init__(
        self, recipe: Recipe, values: Sequence[Any], question: Question, now: dict[Any, int]
    ) -> None:
        self._values, self._question, self._now = values, question, now
        self.kind, self._extents = question(stand_ins(values))
        literals = {int(digits) for digits in re.findall(r"\b\d{1,9}\b", recipe.text)}
        self._landmarks = literals if recipe.computation.computes_extents else None
        self.free = [symbol for symbol in now if self._is_linear_in(symbol)][:_MOST_SYMBOLS]
        if (terms := self._polynomials()) is None:
            self.free, terms = [], {(): list(map(Fraction, self._extents))}
        self.terms = terms
        del self._values, self._question

    def _at(self, changed: dict[Any, int]) -> Answer | None:
        """None where a call would fail."""
        numbers = {symbol: sympy.Integer(number) for symbol, number in (self._now | changed).items()}

        def size_of(size: Any) -> int:
            return size if type(size) is int else int(size.node.expr.xreplace(numbers))

        try:
            return self._question(stand_ins(self._values, size_of))
        except (ValueError, ZeroDivisionError):
            return None

    def _is_linear_in(self, symbol: Any) -> bool:
        size = self._now[symbol]
        doubled = self._at({symbol: 2 * size})
        if size < 2 or doubled is None or doubled[0] != self.kind:
            return False
        slopes = [Fraction(far - near, size) for near, far in zip(self._extents, doubled[1], strict=True)]
        others = {size + 1, 3 * size}
        if self._landmarks is not None:
            others |= {mark + step for mark in (*self._landmarks, size) for step in (-1, 0, 1, 2)}
            others |= {*(2**power for power in range(1, 30)), *(size * 3**power for power in range(9))}
        for other in others:
            line = [
                extent + slope * (other - size) for extent, slope in zip(self._extents, slopes, strict=True)
            ]
            if other >= 2 and self._at({symbol: other}) not in (None, (self.kind, line)):
                return False
        return True

    def _polynomials(self) -> dict[tuple[Any, ...], list[Fraction]] | None:
        terms = {}
        for choice in itertools.product((False, True), repeat=len(self.free)):
            product = tuple(itertools.compress(self.free, choice))
            answer = self._at({symbol: 2 * self._now[symbol] for symbol in product})
            if answer is None or answer[0] != self.kind:
                return None
            terms[product] = list(map(Fraction, answer[1]))
        for symbol, product in itertools.product(self.free, terms):
            if symbol in product:
                low, high = terms[tuple(other for other in product if other != symbol)], terms[product]
                high[:] = [(far - near) / self._now[symbol] for near, far in zip(low, high, strict=True)]
                low[:] = [near - slope * self._now[symbol] for near, slope in zip(low, high, strict=True)]
        elsewhere = {symbol: self._now[symbol] * (3 + 2 * at) for at, symbol in enumerate(self.free)}
        return terms if self._at(elsewhere) in (None, (self.kind, _evaluated(terms, elsewhere))) else None


def _evaluated(terms: dict[tuple[Any, ...], list[Fraction]], sizes: dict[Any, Any]) -> list[Any]:
    extents = []
    for coefficients in zip(*terms.values(), strict=True):
        divisor = math.lcm(*(coefficient.denominator for coefficient in coefficients))
        total = sum(
            math.prod((sizes[symbol] for symbol in product), start=int(coefficient * divisor))
            for product, coefficient in zip(terms, coefficients, strict=True)
            if coefficient
        )
        extents.append(total if divisor == 1 else total // divisor)
    return extents


def _is_symbolic(value: Any) -> bool:
    if isinstance(value, torch.Tensor):
        return any(type(size) is not int for size in value.shape)
    return type(value) in _SYMBOLIC


@lru_cache(maxsize=1024)
def _memo(_key: Hashable) -> list[Any]:
    return []


def _key(recipe: Recipe, values: Sequence[Any], topic: Hashable) -> Hashable:
    kinds: list[Any] = [
        (value.shape, value.dtype) if isinstance(value, torch.Tensor) else type(value) for value in values
    ]
    return recipe, topic, *kinds


def _symbolic_key(recipe: Recipe, values: Sequence[Any], topic: Hashable) -> Hashable:
    def plain(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return tuple(map(plain, value.shape)), value.dtype
        return (value.node.expr, value.node.hint) if type(value) in _SYMBOLIC else (type(value), value)

    return (recipe, topic), *map(plain, values)


def _settled(recipe: Recipe, values: Sequence[Any]) -> list[Any]:
    """Fixes the sizes that broadcast, and each number that may be an extent and is not made of sizes."""
    for size in _sizes_in(values):
        if size < 2:
            fixed(size)
    symbols = _symbols_in(_sizes_in(values))
    is_needed = recipe.computation.is_typed_by_value(stand_ins(values), recipe.dtype)

    def settled(value: Any) -> Any:
        if type(value) not in _SYMBOLIC or (
            type(value) is torch.SymInt and is_needed and value.node.expr.free_symbols <= symbols.keys()
        ):
            return value
        return fixed(value) if is_needed else stand_ins([value])[0]

    return list(map(settled, values))


def _ask_of_symbols(
    recipe: Recipe, values: Sequence[Any], topic: Hashable, question: Question
) -> tuple[Any, list[Any]]:
    """Each comparison of a symbolic size leaves a guard behind."""
    values = _settled(recipe, values)
    for may_unite in (True, False):
        symbols = _symbols_in(sizes := _sizes_in(values))
        if not (known := _memo(_symbolic_key(recipe, values, topic))):
            known.append(
                _Fit(recipe, values, question, {symbol: present(size) for symbol, size in symbols.items()})
            )
        stuck = symbols.keys() - known[0].free
        if not stuck or not may_unite:
            break
        # A size that cannot change alone may have to equal another.
        bound = [size for size in sizes if size.node.expr.free_symbols & stuck]
        for size, other in itertools.combinations(bound, 2):
            if present(size) == present(other):
                bool(size == other)
    for symbol in stuck:
        fixed(symbols[symbol])
    return known[0].kind, _evaluated(known[0].terms, symbols)


def _ask(recipe: Recipe, values: Sequence[Any], topic: Hashable, question: Question) -> tuple[Any, list[Any]]:
    with suppress(TypeError):  # A symbolic size has no hash.
        if known := _memo(_key(recipe, values, topic)):
            return known[0]  # type: ignore[no-any-return]
    if any(map(_is_symbolic, values)):
        return _ask_of_symbols(recipe, values, topic, question)
    operands = stand_ins(values)
    answer = question(operands)
    if not recipe.computation.is_typed_by_value(operands, recipe.dtype):
        _memo(_key(recipe, values, topic)).append(answer)
    return answer


def results(recipe: Recipe, values: Sequence[Any]) -> tuple[list[tuple[list[Any], str]], bool]:
    """The shape and the dtype of each, and whether they make a tuple."""

    def question(operands: list[Any]) -> Answer:
        kinds: list[tuple[tuple[int, ...], DType]]
        kinds, is_tuple = recipe.computation.results(operands, recipe.dtype)
        ranks = [(len(shape), dtype.name) for shape, dtype in kinds]
        return (tuple(ranks), is_tuple), [extent for shape, _ in kinds for extent in shape]

    (ranks, is_tuple), extents = _ask(recipe, values, "results", question)
    rest = iter(extents)
    return [(list(itertools.islice(rest, rank)), dtype) for rank, dtype in ranks], is_tuple


def needs(recipe: Recipe, values: Sequence[Any], varied: tuple[int, ...]) -> Needs:
    found: Needs = _ask(recipe, values, varied, lambda operands: (needs_of(recipe, operands, varied), []))[0]
    return found


def permuted(shape: Sequence[Any], axes: list[int]) -> list[Any]:
    rank = len(shape)
    if sorted([axis + rank if axis < 0 else axis for axis in axes]) != list(range(rank)):
        raise ValueError(f"transpose: axes {tuple(axes)} are not a permutation of {rank} axes")
    return [shape[axis] for axis in axes]
