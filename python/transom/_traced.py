"""The stand-ins that a fused function is called with. What NumPy code does to them goes into a trace."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, partialmethod
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from transom import _numpy_names as names
from transom import _products
from transom._arguments import dtype_name
from transom._core import View
from transom._extents import Extent, present
from transom._numpy import to_numpy_dtype
from transom._trace import Trace, dtype_text, number_text
from transom._trees import leaves_of

_PRODUCTS: dict[Any, Any] = {
    np.einsum: _products.einsum,
    np.tensordot: _products.tensordot,
    np.linalg.matrix_power: _products.matrix_power,
}


@dataclass
class _Memory:
    """What NumPy would keep an array in. Values that may be views of each other have the same."""

    is_own: bool
    writes: int = 0


class Traced:
    """An array, or a Python float whose value is only known when the program runs."""

    __slots__ = ("_memory", "_name", "_trace", "_writes")
    __hash__ = None  # type: ignore[assignment]
    device = "cpu"

    def __init__(self, trace: Trace, name: str, memory: _Memory | None = None) -> None:
        self._trace, self._name = trace, name
        self._memory = memory or _Memory(is_own=False)
        self._writes = self._memory.writes

    @property
    def _sample(self) -> Any:
        return self._trace.samples[self._name]

    @property
    def _is_weak(self) -> bool:
        return not isinstance(self._sample, View)

    @property
    def shape(self) -> tuple[int, ...]:
        return () if self._is_weak else self._trace.shape_of(self._name)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(type(self._sample)) if self._is_weak else to_numpy_dtype(self._sample.dtype.name)

    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)
    T = property(lambda self: _call("transpose", self))
    mT = property(lambda self: _call("matrix_transpose", self))  # noqa: N815
    real = property(lambda self: _operate("real", operator.attrgetter("real"), self))
    imag = property(lambda self: _operate("imag", operator.attrgetter("imag"), self))

    def __repr__(self) -> str:
        return (
            f"<traced {type(self._sample).__name__ if self._is_weak else self._trace.described(self._name)}>"
        )

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return int(self.shape[0])

    def __iter__(self) -> Iterator["Traced"]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        items = "".join(
            f"{_index_text(item)}, " for item in (index if isinstance(index, tuple) else (index,))
        )
        return self._view("indexing", f"[{items.removesuffix(', ') or '...'}]")

    def _view(self, operation: str, suffix: str) -> Any:
        return _emit(self._trace, operation, value_text(self._trace, self) + suffix, self._memory)

    def view(self, dtype: Any = None) -> Any:
        return self._view("view", "" if dtype is None else f".view({dtype_text(dtype)})")

    def conjugate(self) -> Any:
        return self._view("conjugate", ".conjugate()")  # Of real numbers, it is the array itself.

    conj = conjugate

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return _call("reshape", self, shape[0] if len(shape) == 1 else shape, **options)

    def transpose(self, *axes: Any) -> Any:
        return _call("transpose", self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> Any:
        return _call("copy", _call("ravel", self, order=order))

    def __copy__(self) -> Any:
        return self if self._is_weak else _call("copy", self)

    def __getattr__(self, name: str) -> Any:
        if name in names.METHODS:
            return partial(_call, name, self)
        raise AttributeError(f"fuse: '{name}' is not supported on {self!r}")

    def _refuse_value(self, what: str, *_arguments: object, **_options: object) -> NoReturn:
        reason = "a float argument, which can change between calls" if self._is_weak else "its elements"
        raise TypeError(f"fuse: {self!r} cannot be {what}, since that needs the value of {reason}")

    __bool__ = partialmethod(_refuse_value, "a condition, except that of np.where")
    __int__ = __index__ = partialmethod(_refuse_value, "made an int")
    __float__ = __complex__ = __round__ = partialmethod(_refuse_value, "made a Python number")
    item = tolist = __contains__ = partialmethod(_refuse_value, "read")
    __array__ = partialmethod(_refuse_value, "given to np.asarray, np.float32 or the like (use np.astype)")

    def __setitem__(self, index: object, value: object) -> NoReturn:
        raise TypeError(f"fuse: assigning to elements of {self!r} is not supported; use np.where")

    def __array_namespace__(self, *, api_version: str | None = None) -> Any:
        return _NAMESPACE

    def __array_function__(self, function: Any, _types: object, arguments: Any, options: Any) -> Any:
        if function in (np.shape, np.ndim, np.size) and len(arguments) == 1 and not options:
            return getattr(self, function.__name__)
        if function in names.QUESTIONS:
            return function(*map(_blank, arguments), **options)
        if function in (np.real, np.imag):  # Of a Python number, they give one.
            return getattr(self, function.__name__)
        if function is np.broadcast_arrays and not options:
            shape = np.broadcast_shapes(*map(np.shape, arguments))
            return tuple(np.broadcast_to(array, shape) for array in arguments)
        if function in _PRODUCTS:
            return _PRODUCTS[function](*arguments, **options)
        if function not in names.FUNCTIONS:
            raise TypeError(f"fuse: {function.__module__}.{function.__name__} is not supported")
        return _call(names.FUNCTIONS[function], *arguments, **options)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        if method == "reduce" and ufunc in names.REDUCTIONS:
            result = _call(names.REDUCTIONS[ufunc], *inputs, **{"axis": 0, **options})
        elif method == "__call__" and ufunc in names.FUNCTIONS:
            result = _call(names.FUNCTIONS[ufunc], *inputs, **options)
        elif method == "__call__" and ufunc.__name__ == "erf" and self.dtype in (np.float32, np.float64):
            result = _call("erf", *inputs, **options)  # SciPy's, which has other rules for other dtypes.
        else:
            raise TypeError(
                f"fuse: {ufunc.__name__}{'' if method == '__call__' else '.' + method} is not supported"
            )
        return result if out is None else _written(out[0], result)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other


def _blank(value: Any) -> Any:
    """For a function that reads no element."""
    if not isinstance(value, Traced):
        return present(value.size) if isinstance(value, Extent) else value
    return value._sample if value._is_weak else np.broadcast_to(np.zeros((), value.dtype), value.shape)


def _is_number(value: object) -> bool:
    if isinstance(value, Traced):
        return value._is_weak
    return isinstance(value, (int, float, complex, Extent)) and not isinstance(value, np.generic)


def _traced_in(value: object) -> list[Traced]:
    return [leaf for leaf in leaves_of(value) if isinstance(leaf, Traced)]


def value_text(trace: Trace, value: Any) -> str:
    """For what is computed on."""
    if isinstance(value, Traced):
        if value._trace is not trace or not trace.is_open:
            raise TypeError(f"fuse: {value!r} was kept from another call")
        if value._writes != value._memory.writes:
            raise TypeError(
                f"fuse: {value!r} may share its memory with an array that has since been changed in place; "
                "write x = x + y for x += y"
            )
        return value._name
    if value is None:
        return "None"
    if _is_number(value):
        return number_text(value)
    if isinstance(value, (list, tuple, range)):
        return _list_text(trace, value) if _traced_in(value) else trace.constant(np.array(value))
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return trace.constant(value)
    raise TypeError(f"fuse: a {type(value).__name__} is neither an array nor a number")


def _list_text(trace: Trace, values: Any) -> str:
    return f"[{', '.join(value_text(trace, value) for value in values)}]"


def _setting_text(operation: str, value: Any) -> str:
    """For axes, shapes, dtypes and the like."""
    if isinstance(value, Traced):
        value._refuse_value(f"a setting of {operation}")
    if isinstance(value, (np.generic, np.ndarray)):
        value = value.tolist()
    if value is None:
        return "None"
    if _is_number(value):
        return number_text(value)
    if isinstance(value, (list, tuple, range)):
        return f"[{', '.join(_setting_text(operation, item) for item in value)}]"
    if operation != "pad":
        return dtype_text(value)
    if value not in names.PAD_MODES:
        raise TypeError(f"fuse: pad does not support {value!r}")
    return f"'{value}'"


def _index_text(item: Any) -> str:
    if item is None or item is Ellipsis:
        return "None" if item is None else "..."
    if isinstance(item, slice):
        return ":".join(
            "" if at is None else number_text(at if isinstance(at, Extent) else operator.index(at))
            for at in (item.start, item.stop, item.step)
        )
    if isinstance(item, bool) or not isinstance(item, (int, np.integer, Extent)):
        raise TypeError(f"fuse: an index is an integer, a slice, None or '...', and not {item!r}")
    return number_text(item if isinstance(item, Extent) else int(item))


def _emit(trace: Trace, operation: str, expression: str, memory: _Memory) -> Any:
    found = trace.arrays(operation, expression)
    if isinstance(found, str):
        return Traced(trace, found, memory)
    parts = [Traced(trace, name, memory) for name in found]
    return tuple(parts) if operation == "unstack" else parts


def _call(name: str, *arguments: Any, **options: Any) -> Any:
    """NumPy's function of that name."""
    if not (traced := _traced_in((arguments, options))):
        raise TypeError(f"fuse: {name} needs a traced argument here")
    trace = traced[0]._trace
    is_elementwise = name in names.ELEMENTWISE
    # NumPy makes an array of a number, unless the number meets one in an elementwise function.
    is_strong = not is_elementwise or all(map(_is_number, arguments))

    def text(value: Any, is_data: bool, is_first: bool) -> str:
        if not is_data:
            return _setting_text(name, value)
        if is_first and name in names.JOINS and isinstance(value, (list, tuple, Traced)):
            return _list_text(trace, value)
        is_made_array = _is_number(value) and (is_strong if is_elementwise else is_first)
        is_made_array &= is_first or isinstance(value, Traced)
        return f"asarray({value_text(trace, value)})" if is_made_array else value_text(trace, value)

    takes_arrays = is_elementwise or name in ("clip", "outer")
    texts = [
        text(value, at == 0 or takes_arrays or (name, at) == ("full_like", 1), at == 0)
        for at, value in enumerate(arguments)
    ]
    for key, value in options.items():
        if names.is_idle(key, value):
            continue
        if key not in names.KEYWORDS:
            raise TypeError(f"fuse: {name} does not support the keyword '{key}'")
        is_data = key in names.ARRAY_KEYWORDS or (key == "constant_values" and isinstance(value, Traced))
        texts.append(f"{key}={text(value, is_data, not texts)}")
    memory = _Memory(is_own=True)
    may_be_view = name in names.VIEWS or (name == "astype" and not options.get("copy", True))
    if may_be_view and not options.get("copy"):
        memory = traced[0]._memory
    return _emit(trace, name, f"{name}({', '.join(texts)})", memory)


def product(operation: str, call: str, operands: dict[str, Any], out: Any, dtype: Any) -> Any:
    """For _products, which writes the call."""
    trace = _traced_in(operands)[0]._trace
    if dtype is not None and "modulus" in call:
        for value in operands.values():
            if not np.can_cast(own := _asarray(value).dtype, str(dtype_name(dtype))):
                raise TypeError(
                    f"fuse: {operation}: that dtype cannot hold every {own}, which would change residues"
                )
    cast = "" if dtype is None else f", {dtype_text(dtype)}"
    texts = {name: f"asarray({value_text(trace, value)}{cast})" for name, value in operands.items()}
    result = _emit(trace, operation, f"{operation}({call.format(**texts)})", _Memory(is_own=len(texts) > 1))
    return result if out is None else _written(out, result)


def _operate(name: str, in_python: Callable[..., Any], *operands: Any) -> Any:
    """An operator, which of numbers alone gives a number."""
    if not all(map(_is_number, operands)):
        return _call(name, *operands)
    trace = _traced_in(operands)[0]._trace
    text = f"{name}({', '.join(value_text(trace, operand) for operand in operands)})"
    return Traced(trace, trace.number(text, in_python(*map(_blank, operands))))


def _written(target: Any, result: Traced) -> Traced:
    """As `out=target`. Other values that may view the same memory can no longer be used."""
    if not isinstance(target, Traced) or not target._memory.is_own:
        raise TypeError(
            "fuse: only an array that the function has computed from its arguments can be changed in place; "
            "write x = x + y for x += y"
        )
    value_text(result._trace, target)
    if result.shape != target.shape:
        raise ValueError(f"fuse: the result {result!r} does not have the shape of its output, {target!r}")
    if dtype_name(result.dtype) != dtype_name(target.dtype):
        if not target.shape or not np.can_cast(result.dtype, target.dtype, "same_kind"):
            raise TypeError(f"fuse: the result {result!r} cannot be written to {target!r}")
        result = _call("astype", result, target.dtype)
    target._memory.writes += 1
    if (
        not target.shape
    ):  # NumPy may have had a scalar here, which `+=` replaces, or an array, which it changes.
        return result
    target._name, target._writes = result._name, target._memory.writes
    return target


def _add_operators(method: str, name: str, sides: Sequence[str]) -> None:
    in_python = getattr(operator, f"__{method}__")

    def forward(*operands: Any) -> Any:
        return _operate(name, in_python, *operands)

    def in_place(self: Traced, other: Any) -> Any:
        result = forward(self, other)
        return result if self._is_weak else _written(self, result)

    ways: dict[str, Any] = {"": forward, "r": lambda self, other: forward(other, self), "i": in_place}
    for side in sides:
        setattr(Traced, f"__{side}{method}__", ways[side])


for _method, _name in names.ARITHMETIC.items():
    _add_operators(_method, _name, ("", "r", "i"))
for _method, _name in names.OTHER_OPERATORS.items():
    _add_operators(_method, _name, ("",))


def _asarray(value: Any, /, dtype: Any = None, *, device: object = None, copy: bool | None = None) -> Any:
    if not _traced_in(value):
        return np.array(value, dtype) if copy else np.asarray(value, dtype)
    return _call("asarray", value, dtype=dtype, copy=copy)


class _Namespace(SimpleNamespace):
    """NumPy is a namespace of the array API, but its `asarray` does not dispatch."""

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


_NAMESPACE = _Namespace(asarray=_asarray, erf=partial(_call, "erf"), rsqrt=partial(_call, "rsqrt"))
