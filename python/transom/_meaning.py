"""Refuses arrays that mean more than their elements: by a mask, a unit, labels or operators of their own."""

import inspect
import re
from collections import UserList, deque
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from transom._core import Computation, View
from transom._recipe import Recipe

_NUMBERS = frozenset((bool, int, float, complex))
_FUNCTIONS = frozenset(Computation.functions())
_BINARY = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "matmul": "@",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "lshift": "<<",
    "rshift": ">>",
    "and": "&",
    "or": "|",
    "xor": "^",
}
# What an expression would call in Python, and how it is written there.
_SPELLINGS = {
    **{f"__{side}{name}__": symbol for name, symbol in _BINARY.items() for side in ("", "r")},
    **{"__eq__": "==", "__ne__": "!=", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="},
    **{"__neg__": "-", "__pos__": "+", "__invert__": "~", "__abs__": "abs", "__getitem__": "["},
    **{name: name for name in (*_FUNCTIONS, "flatten", "view", "T", "mT")},
}
# Functions that call a method or an operator of another name.
_CALLS = {
    **{
        f"nan{name}": name for name in ("sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax")
    },
    **{"amin": "min", "amax": "max", "around": "round", "count_nonzero": "sum", "pow": "**"},
}
_PROTOCOLS = ("__array_ufunc__", "__array_function__")
# NumPy's own, which do what an array's do.
_HARMLESS = {("memmap", "__getitem__"), ("matrix", "T")}
_TOKEN = re.compile(r"\w+|\*\*|//|<<|>>|[<>=!]=|\S")
# An extent, or the bracket that opens a list. Neither indexes an array.
_NOT_INDEXING = re.compile(r"\.shape\s*\[|(?:^|[^\w\s)\]])\s*\[")


def _words_in(text: str) -> set[str]:
    words = set(_TOKEN.findall(re.sub(r"#.*", "", text)))
    if text.count("[") == len(_NOT_INDEXING.findall(text)):
        words.discard("[")
    return words | {_CALLS[word] for word in words & _CALLS.keys()}


def _has(value: object, name: str) -> bool:
    """A column or a field of that name does not count, and nor does a method."""
    if not hasattr(type(value), name) and name not in getattr(value, "__dict__", ()):
        return False
    found = getattr(value, name, None)
    return found is not None and not inspect.ismethod(found)


def _nested(value: object) -> Iterator[object]:
    """The value, and all but the numbers that it holds at any depth if it is a list."""
    waiting, seen = [value], set()
    while waiting:
        yield (item := waiting.pop())
        if isinstance(item, (list, tuple, deque, UserList)) and id(item) not in seen:
            seen.add(id(item))
            others = {kind for kind in set(map(type, item)) - _NUMBERS if not _is_numpy_scalar(kind)}
            waiting.extend([part for part in item if type(part) in others] if others else ())


def _is_numpy_scalar(kind: type) -> bool:
    return any((base.__module__, base.__name__) == ("numpy", "generic") for base in kind.__mro__)


def check_elements_suffice(value: object, what: str) -> None:
    """For any operation, since even a copy would lose these."""
    for item in _nested(value):
        verb = "is" if item is value else "holds"
        if _has(item, "mask"):
            raise TypeError(
                f"{what} {verb} a masked array, whose mask would be lost; pass its .filled() or .data"
            )
        if (_has(item, "unit") or _has(item, "units")) and not hasattr(item, "equals"):  # Not pandas' dates.
            raise TypeError(
                f"{what} {verb} a {type(item).__name__} with a unit, which would be lost; pass bare numbers"
            )


def _own_methods(kind: type) -> set[str]:
    """What a subclass of a library's array defines anew."""
    names = [base.__name__ for base in kind.__mro__]
    depth = next((at for at, name in enumerate(names) if name in ("ndarray", "Tensor")), 0)
    own = {(base.__name__, name) for base in kind.__mro__[:depth] for name in vars(base)}
    return {name for _, name in own - _HARMLESS} & {*_SPELLINGS, *_PROTOCOLS}


def _own_meaning(value: object, written: set[str], computation: Computation) -> str | None:
    """What the program uses that the value defines in its own way."""
    own = _own_methods(type(value))
    if _is_pandas(value):  # It indexes by label, and divides by n - 1.
        own = {"__getitem__", "var", "std"}
    for method in sorted(own):
        if _SPELLINGS.get(method) in written:
            return "indexing" if method == "__getitem__" else f"'{_SPELLINGS[method]}'"
    if "__array_ufunc__" in own:
        return "arithmetic"
    if "__array_function__" in own and written & _FUNCTIONS:
        return "functions"
    # As np.matrix, which keeps two axes through a reshape.
    return "indexing" if "__getitem__" in _own_methods(type(value)) and computation.computes_extents else None


def check_byte_order(text: str, operands: Mapping[str, Any]) -> None:
    """An operand is put in native order first, so `view` would see other bytes."""
    for name, value in operands.items():
        if not getattr(getattr(value, "dtype", None), "isnative", True) and "view" in _words_in(text):
            raise TypeError(f"evaluate: {name} is byte-swapped, so a program with 'view' cannot take it")


def _is_pandas(value: object) -> bool:
    return hasattr(type(value), "axes") and hasattr(value, "reindex")


@lru_cache(maxsize=256)
def is_ordinary(kind: type) -> bool:
    """Whether `check_arithmetic` has nothing to say of its instances."""
    return not (_own_methods(kind) or hasattr(kind, "axes") or hasattr(kind, "dims"))


class _Axis(NamedTuple):
    """Either may be None."""

    name: object
    labels: Any


def _labelled_axes(value: Any) -> list[_Axis]:
    if hasattr(type(value), "dims") and hasattr(value, "get_axis_num"):  # xarray
        return [_Axis(name, getattr(value, "indexes", {}).get(name)) for name in value.dims]
    if _is_pandas(value):
        return [_Axis(None, labels) for labels in value.axes]
    return []


def _difference(a: _Axis, b: _Axis) -> str | None:
    if a.name is not None and b.name is not None and a.name != b.name:
        return f"names differ, {a.name!r} and {b.name!r}"
    if a.labels is None or b.labels is None or a.labels.equals(b.labels):
        return None
    first = next(
        (pair for pair in zip(a.labels, b.labels, strict=False) if repr(pair[0]) != repr(pair[1])), None
    )
    return f"labels differ, first at {first[0]!r} and {first[1]!r}" if first else "labels differ"


def check_traced(recipe: Recipe, operands: Mapping[str, Any], views: list[View | complex]) -> None:
    """For a call that a framework traces."""
    check_byte_order(recipe.text, operands)
    kinds: list[type] = [type(value) for value in operands.values()]
    if not all(map(is_ordinary, kinds)):
        check_arithmetic(recipe.computation, operands, views, recipe.dtype)


def check_arithmetic(
    computation: Computation, operands: Mapping[str, Any], views: list[View | complex], dtype: str | None
) -> None:
    """`views` are of `operands`, which are in the order of the computation's names."""
    operation = computation.operation
    written = {"@"} if operation == "matmul" else _words_in(computation.text)
    for name, value in operands.items():
        if own := _own_meaning(value, written, computation):
            raise TypeError(
                f"{operation}: {name} is a {type(value).__name__}, which has its own {own}; to compute "
                f"as on any array, pass a plain one, such as np.asarray({name})"
            )
    names, axes = list(operands), [_labelled_axes(value) for value in operands.values()]
    for (a, i), (b, j), is_rearranged in sorted(computation.paired_axes(views, dtype)):
        if not axes[a] or not axes[b]:
            continue
        moved = "labels cannot be compared after a slice, flip, reshape or join" if is_rearranged else None
        if difference := moved or _difference(axes[a][i], axes[b][j]):
            raise ValueError(
                f"{operation}: axis {i} of {names[a]} meets axis {j} of {names[b]}, but their {difference}; "
                "align them, or pass .to_numpy() to pair elements by position"
            )
