"""`fuse`, which keeps a program for each kind of call of a function."""

from __future__ import annotations

import itertools
import sys
from contextlib import suppress
from functools import lru_cache, partial, update_wrapper
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, overload
from weakref import WeakValueDictionary

from transom._arguments import is_compiling, keeps_order, tracer_type
from transom._surroundings import hold
from transom._trees import is_branch

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable

    from transom._program import Program

_MOST_PROGRAMS = 128
_SERIALS = itertools.count()


class _NestedError(Exception):
    """An argument is a stand-in, so the call is a part of another function's trace."""


@lru_cache(maxsize=256)
def _role(kind: type) -> str:
    if kind in (float, complex):
        return "number"
    if is_branch(kind):
        return "dict" if issubclass(kind, dict) else "sequence"
    if kind is getattr(sys.modules.get("transom._traced"), "Traced", None):
        return "traced"
    np: Any = sys.modules.get("numpy")
    if np is not None and issubclass(kind, np.generic):  # An integer may be an axis or an extent.
        return "setting" if issubclass(kind, (np.integer, np.bool_, np.character)) else "array"
    if issubclass(kind, tracer_type()):
        return "tracer"
    return "array" if hasattr(kind, "__dlpack_device__") or hasattr(kind, "__array__") else "setting"


def _is_operand(value: object) -> bool:
    kind: type = type(value)
    return _role(kind) in ("array", "number", "tracer")


def _key(value: Any, operands: list[Any]) -> Hashable:
    """All that a trace may depend on. It adds the arrays and floats to `operands`."""
    kind: type = type(value)
    role = _role(kind)
    if role == "array":
        operands.append(value)
        try:
            return kind, value.shape, value.dtype
        except AttributeError:
            raise TypeError(
                f"fuse: a {kind.__name__} has no one shape and dtype; pass a plain array"
            ) from None
    if role == "number":
        operands.append(value)
        return kind
    if role == "tracer":
        operands.append(value)
        return role, value.shape, value.dtype, value.weak_type
    if role == "sequence":
        return kind, *[_key(item, operands) for item in value]
    if role == "dict":
        return kind, *[(type(name), name, _key(item, operands)) for name, item in value.items()]
    if role == "traced":
        raise _NestedError
    if kind is slice:
        return kind, repr(value)
    # Objects that are equal may yet differ. What they hold is among a program's conditions.
    return (kind, id(value)) if hasattr(value, "__dict__") or kind.__hash__ is None else (kind, value)


class Fused:
    """What `fuse` returns."""

    __wrapped__: Callable[..., Any]
    __qualname__: str
    BY_TOKEN: ClassVar[WeakValueDictionary[str, Fused]] = WeakValueDictionary()

    def __init__(self, function: Callable[..., Any], order: str) -> None:
        if not callable(function):
            raise TypeError(f"fuse: expected a function, not a {type(function).__name__}")
        update_wrapper(self, function)
        self.__programs: dict[Hashable, Program] = {}
        self.__keeps_order = keeps_order("fuse", order)
        self.__token = str(next(_SERIALS))  # Dynamo guards on a string, and could make a number symbolic.
        Fused.BY_TOKEN[self.__token] = self

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if is_compiling():
            from transom._torch_fuse import call

            return call(self, self.__token, arguments, named)
        operands: list[Any] = []
        try:
            program = self.__program(arguments, named, operands)
        except _NestedError:
            program = None
        return self.__wrapped__(*arguments, **named) if program is None else program.run(operands)

    def explain(self, /, *arguments: Any, **named: Any) -> str:
        """The program for such a call, then its steps, their kernels and the bytes that they move."""
        operands: list[Any] = []
        return self.__program(arguments, named, operands).explain(operands)

    def __program(self, arguments: tuple[Any, ...], named: dict[str, Any], operands: list[Any]) -> Program:
        key = (*[_key(value, operands) for value in arguments], _key(named, operands) if named else None)
        try:
            program = self.__programs.get(key)
        except TypeError:  # A size is symbolic, so the trace belongs to one compilation.
            program, key = None, ()
        if program is not None and hold(program.conditions or ()):
            return program
        from transom._program import Program

        program = Program(self.__wrapped__, (arguments, named), _is_operand, self.__keeps_order)
        # Each step is atomic. A lock could be left held in a forked child.
        self.__programs.pop(key, None)
        if program.conditions is not None and key:
            self.__programs[key] = program
        for old in list(self.__programs)[:-_MOST_PROGRAMS]:
            self.__programs.pop(old, None)
        return program

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        if instance is None:
            return self
        method = partial(self, instance)
        if is_compiling():
            return method
        names = {name: value for name, value in vars(self).items() if name in ("__name__", "__doc__")}
        vars(method).update(names, explain=partial(self.explain, instance))
        return method

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By its name if that leads to it. Otherwise a copy of a model gets a copy of its fused method."""
        name = getattr(self, "__qualname__", "")
        with suppress(AttributeError):
            if attrgetter(name)(sys.modules.get(self.__module__)) is self:
                return name
        return Fused, (self.__wrapped__, "K" if self.__keeps_order else "C")


@overload
def fuse(function: Callable[..., Any], *, order: str = "C") -> Fused: ...
@overload
def fuse(*, order: str) -> Callable[[Callable[..., Any]], Fused]: ...
def fuse(function: Any = ..., *, order: str = "C") -> Any:
    """Makes one program of a function that is written for NumPy's arrays, and runs it on any library's.

    The function is called with stand-ins, once for each set of shapes, dtypes and other arguments. Floats can
    change without that. What cannot be traced, such as a branch on an element, is an error. It is
    differentiable in PyTorch and JAX. `@fuse(order="K")` gives results the first argument's order in memory.
    """
    return partial(Fused, order=order) if function is ... else Fused(function, order)
