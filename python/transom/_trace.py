"""Writes the text of a program one statement at a time, and asks the engine what each one gives."""

import math
from typing import Any

import numpy as np

from transom._arguments import dtype_name, tracer_type
from transom._core import Computation, DType, View
from transom._extents import Extent, present
from transom._library import hollow
from transom._meaning import check_elements_suffice, is_ordinary
from transom._recipe import Recipe
from transom._surroundings import Surroundings


def number_text(number: complex | Extent) -> str:
    if isinstance(number, Extent):
        return number.text
    if isinstance(number, complex):
        return f"complex({number_text(number.real)}, {number_text(number.imag)})"
    if isinstance(number, int):
        return repr(number if isinstance(number, bool) else int(number))
    if math.isfinite(number):
        return repr(float(number))
    return ("-" if math.copysign(1, number) < 0 else "") + ("np.nan" if math.isnan(number) else "np.inf")


def _native_name(dtype: Any) -> str:
    return str(dtype_name(dtype)).removeprefix("byte-swapped ")


def dtype_text(dtype: Any) -> str:
    name = str(dtype_name(dtype))
    if not name.isidentifier():
        raise TypeError(f"fuse: nothing can compute on the dtype {name}")
    return f"np.{name}"


class Trace:
    """Each value has a name, and a sample: a hollow view, or for a weak number its value in this call."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.statements: list[str] = []
        self.samples: dict[str, Any] = {}
        self.captured: dict[str, Any] = {}
        self.surroundings = surroundings
        self.is_open = True
        self._symbolic: dict[str, Any] = {}  # The operands whose sizes PyTorch leaves open.

    def _named(self, letter: str, sample: object) -> str:
        name = f"{letter}{len(self.samples)}"
        self.samples[name] = sample
        return name

    def _assigned(self, expression: str, sample: object) -> str:
        name = self._named("v", sample)
        self.statements.append(f"{name} = {expression}")
        return name

    def operand(self, value: Any) -> str:
        if type(value) in (float, complex):
            return self._named("k", value)
        if isinstance(value, tracer_type()) and value.weak_type and value.ndim == 0:
            # JAX's tracer for a Python number. Any value will do that Python's arithmetic does not refuse.
            return self._named("k", {"f": 0.7310585, "c": 0.7310585j}.get(value.dtype.kind, 1009))
        check_elements_suffice(value, "fuse: an array")
        kind: type = type(value)
        if not is_ordinary(kind):
            raise TypeError(f"fuse: a {kind.__name__} has operations of its own; pass a plain array")
        dtype = DType(_native_name(value.dtype), value.dtype.itemsize)
        name = self._named("x", hollow(tuple(map(present, value.shape)), dtype))
        if any(hasattr(size, "node") for size in value.shape):
            self._symbolic[name] = value
        return name

    def shape_of(self, name: str) -> tuple[Any, ...]:
        shape = self._symbolic_shapes(name)[0] if self._symbolic else self.samples[name].shape
        return tuple(
            size if type(size) is int else Extent(f"{name}.shape[{axis}]", size)
            for axis, size in enumerate(shape)
        )

    def _symbolic_shapes(self, name: str) -> list[Any]:
        from transom import _torch_shapes

        if name in self._symbolic:
            return [self._symbolic[name].shape]
        recipe = Recipe("evaluate", "\n".join([*self.statements, name]))
        values = [self._symbolic.get(used, self.samples[used]) for used in recipe.computation.names]
        if self._symbolic.keys().isdisjoint(recipe.computation.names):
            return [shape for shape, _ in recipe.computation.results(values, None)[0]]
        return [shape for shape, _ in _torch_shapes.results(recipe, values)[0]]

    def constant(self, array: Any) -> str:
        """For a NumPy scalar or an array that is not an argument."""
        is_outer = self.surroundings.is_outer(array)
        if getattr(array, "requires_grad", False):
            is_outer = self.surroundings.is_unknown = True  # However it was reached, it is being trained.
        if isinstance(array, np.generic) and isinstance(array.item(), (int, float, complex)):
            return f"asarray({number_text(array.item())}, {dtype_text(array.dtype)})"
        for name, earlier in self.captured.items():
            if earlier is array:
                return name
        name = self.operand(array)
        # The function may go on to change an array of its own.
        self.captured[name] = (
            array if is_outer else array.clone() if hasattr(array, "clone") else array.copy()
        )
        return name

    def number(self, expression: str, value: complex) -> str:
        return self._assigned(expression, value)

    def arrays(self, operation: str, expression: str) -> str | list[str]:
        """The name of what the expression gives, or a name for each item of its tuple."""
        names: list[str] = []
        try:
            computation = Computation.parse(expression)
            names = computation.names
            kinds, is_tuple = computation.results([self.samples[name] for name in names], None)
        except (TypeError, ValueError) as error:
            reason = str(error).partition("\n")[0].partition(": ")[2]
            given = ", ".join(map(self.described, names))
            raise type(error)(f"fuse: {operation}{given and f' of {given}'}: {reason}") from None
        if not is_tuple:
            return self._assigned(expression, hollow(*kinds[0]))
        whole = self._assigned(expression, None)
        if self._symbolic:
            self._symbolic_shapes(whole)  # That fixes any size which their number depends on.
        return [self._assigned(f"{whole}[{at}]", hollow(*kind)) for at, kind in enumerate(kinds)]

    def described(self, name: str) -> str:
        sample = self.samples[name]
        if isinstance(sample, View):
            return f"{sample.dtype.name}[{', '.join(map(str, sample.shape))}]"
        return f"the {type(sample).__name__} {sample}"
