"""Matmuls and contractions. Each writes one call of the language, from settings that it has checked."""

import operator
import sys
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from transom import _direct
from transom._arguments import autocast_dtype, dtype_name, has_torch, is_compiling, quick_dtype_name, route
from transom._core import Computation

_LETTERS = ascii_uppercase + ascii_lowercase
_parsed = lru_cache(maxsize=256)(Computation.parse)


def _integer(operation: str, name: str, value: Any) -> str:
    if isinstance(value, bool) or not (isinstance(value, int) or hasattr(value, "__index__")):
        raise TypeError(f"{operation}: {name} must be an integer, not a {type(value).__name__}")
    number = operator.index(value)
    if abs(number) > 2**64:
        raise ValueError(f"{operation}: {name} is beyond 2**64")
    return "2 ** 64" if number == 2**64 else str(number)


def _nested(operation: str, name: str, value: Any) -> str:
    """An integer, or lists of them."""
    if isinstance(value, (list, tuple, range)) or (
        not isinstance(value, int) and getattr(value, "ndim", None)
    ):
        return "[" + ", ".join([_nested(operation, name, item) for item in value]) + "]"
    return _integer(operation, name, value)


def _multiply(
    operation: str,
    call: str,
    operands: dict[str, Any],
    modulus: Any,
    out: Any,
    dtype: Any,
    device: Any = None,
    memory: int | str | None = None,
) -> Any:
    """`call` has the arguments, with each operand's name in braces."""
    arrays = tuple(operands.values())
    if modulus is not None:
        call += ", modulus=" + _integer(operation, "modulus", modulus)
    elif dtype is None and out is None and len(arrays) > 1:
        dtype = autocast_dtype(*arrays)
    text = "a @ b" if call == "{a}, {b}" else f"{operation}({call.replace('{', '').replace('}', '')})"
    if not is_compiling() and device is None and not memory:
        name = None if dtype is None else quick_dtype_name(dtype)
        computation = _direct.MATMUL if text == "a @ b" else _parsed(text, operation)
        if (result := computation.try_run(arrays, out, name)) is not None:
            return result
        traced: Any = sys.modules.get("transom._traced")
        if traced is not None and any(isinstance(array, traced.Traced) for array in arrays):
            return traced.product(operation, call, operands, out, dtype)
    fields = (operation, text, dtype_name(dtype), None if device is None else str(device), memory or 0)
    return route(*arrays, out).multiply(fields, operands, out)


def matmul(
    a: Any,
    b: Any,
    *,
    out: Any = None,
    dtype: Any = None,
    modulus: int | None = None,
    device: Any = None,
    memory: int | str | None = None,
) -> Any:
    """The matrix product `a @ b`. Integers are exact modulo 2^bits: they wrap in the dtype, as in NumPy.

    With a `modulus` from 2 to 2**64, nothing wraps, and the result is exact modulo that. `dtype` casts both
    first, so int8 with `dtype="int32"` gives int32, but never to a lower kind. `device`, such as "cuda:0" or
    "gpu", is where to multiply host arrays: they go there and back in panels. `memory`, in bytes or as "40G",
    is the most GPU memory that the product takes for itself. With no `dtype` or `out`, it follows
    `torch.autocast`.
    """
    is_plain = modulus is None and dtype is None and device is None and not memory
    is_plain &= not has_torch() or (not is_compiling() and autocast_dtype(a, b) is None)
    if is_plain and (result := _direct.MATMUL.try_run((a, b), out, None)) is not None:
        return result
    return _multiply("matmul", "{a}, {b}", {"a": a, "b": b}, modulus, out, dtype, device, memory)


def matrix_power(a: Any, n: int, *, out: Any = None, dtype: Any = None, modulus: int | None = None) -> Any:
    """Square matrices to a power from 0 to 2**64, by repeated squaring. The rest is as in `matmul`."""
    return _multiply(
        "matrix_power", "{a}, " + _integer("matrix_power", "n", n), {"a": a}, modulus, out, dtype
    )


def tensordot(
    a: Any, b: Any, axes: Any = 2, *, out: Any = None, dtype: Any = None, modulus: int | None = None
) -> Any:
    """Sums products over the last `axes` of `a` and the first of `b`, or over a pair of lists of axes."""
    call = "{a}, {b}, " + _nested("tensordot", "an axis", axes)
    return _multiply("tensordot", call, {"a": a, "b": b}, modulus, out, dtype)


def _letters(labels: Sequence[Any]) -> str:
    if not isinstance(labels, (list, tuple, range)) or not all(
        label is ... or (hasattr(label, "__index__") and 0 <= label < len(_LETTERS)) for label in labels
    ):
        raise TypeError("einsum: give a string of subscripts, or after each array a list of numbers below 52")
    return "".join(["..." if label is ... else _LETTERS[label] for label in labels])


def einsum(
    *arguments: Any, out: Any = None, dtype: Any = None, modulus: int | None = None, optimize: Any = True
) -> Any:
    """NumPy's `einsum`, as in `einsum("bik,bkj->bij", a, b)`. The rest is as in `matmul`.

    Several operands are contracted in a cheap order, or along a path such as `optimize=[(1, 2), (0, 1)]`.
    """
    if arguments and isinstance(arguments[0], str):
        subscripts, arrays = arguments[0], arguments[1:]
    else:
        arrays = arguments[:-1:2]
        subscripts = ",".join([_letters(labels) for labels in arguments[1::2]])
        subscripts += "->" + _letters(arguments[-1]) if len(arguments) % 2 else ""
    if unknown := subscripts.strip(_LETTERS + " ,.->"):
        raise ValueError(f"einsum: {unknown[0]!r} in the subscripts is not a letter")
    if not arrays:
        raise TypeError("einsum: it needs subscripts and at least one operand")
    operands = {f"x{at}": array for at, array in enumerate(arrays)}
    call = f"'{subscripts}', " + ", ".join(["{" + name + "}" for name in operands])
    if isinstance(optimize, (list, tuple)) and not (optimize and optimize[0] in ("greedy", "optimal")):
        steps = [step for step in optimize if not isinstance(step, str)]
        call += ", optimize=" + _nested("einsum", "a place in the path", steps)
    elif not isinstance(optimize, (bool, list, tuple)) and optimize not in (None, "greedy", "optimal"):
        raise ValueError(f"einsum: optimize is {optimize!r}, not True or a path such as [(1, 2), (0, 1)]")
    return _multiply("einsum", call, operands, modulus, out, dtype)
