"""What is done with the arguments before a call is routed. Dynamo can trace all of it."""

import importlib
import sys
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from transom import _direct
from transom._libraries import library_of

_RESERVED = ("stream", "device")
_NUMPYS_OPTIONS = ("axis", "axes", "keepdims", "where", "initial", "casting", "order")
_SIZED_NAMES = ("bfloat", "int", "uint", "float", "complex")


_torch: Any = None


def has_torch() -> bool:
    """Dynamo calls this whole. It can import something as it walks `sys.modules`, and then fails."""
    global _torch
    _torch = sys.modules.get("torch")
    return _torch is not None


has_torch._dynamo_marked_constant = True  # type: ignore[attr-defined]


def is_compiling() -> bool:
    """Whether Dynamo is tracing this, and so must meet no native call."""
    try:
        return has_torch() and _torch.compiler.is_dynamo_compiling()
    except AttributeError:  # One that is too old for this may still be imported beside NumPy's arrays.
        return False


KNOWN_TEXTS: dict[str, Any] = {}


def remember(expression: str) -> None:
    """Opens the native shortcut to the next call, unless a name could be taken for an option."""
    computation, names = _direct.parse(expression)
    if len(KNOWN_TEXTS) >= 256:
        KNOWN_TEXTS.clear()
    if type(expression) is str and not any(name in names for name in _RESERVED):
        KNOWN_TEXTS[expression] = computation


def tracer_type() -> Any:
    return getattr(sys.modules.get("jax.core"), "Tracer", ())


def route(*arrays: object) -> Any:
    """_direct, or the module of a framework that has to see the call."""
    if is_compiling():
        from transom import _torch_operators

        has_tensor = any(isinstance(array, _torch.Tensor) for array in arrays)
        return _torch_operators if has_tensor else _torch_operators.UNTRACED
    tensor = getattr(_torch, "Tensor", ())
    tracer = tracer_type()
    for array in arrays:
        if isinstance(array, tensor) and not library_of(array).is_plain(array):
            return importlib.import_module("transom._torch_operators")
        if isinstance(array, tracer):
            return importlib.import_module("transom._jax_primitive")
    return _direct


def autocast_dtype(a: Any, *others: Any) -> Any:
    """What `torch.matmul` would cast them to, or None."""
    torch: Any = _torch if has_torch() else None
    is_tensor = isinstance(a, getattr(torch, "Tensor", ()))
    if not (is_tensor and torch._C._is_any_autocast_enabled()):
        return None
    for value in (a, *others):
        if (
            not isinstance(value, torch.Tensor)
            or not value.is_floating_point()
            or value.dtype == torch.float64
        ):
            return None
    kind = a.device.type
    return (
        torch.get_autocast_dtype(kind)
        if kind in ("cpu", "cuda") and torch.is_autocast_enabled(kind)
        else None
    )


def keeps_order(operation: str, order: str) -> bool:
    if order not in ("C", "K"):
        raise ValueError(f"{operation}: order is {order!r}, not 'C' or 'K'")
    return order == "K"


def dtype_name(dtype: Any) -> str | None:
    if dtype is None:
        return None
    if has_torch() and isinstance(dtype, getattr(_torch, "dtype", ())):
        return str(dtype).removeprefix("torch.")
    if isinstance(dtype, str) and dtype.startswith(_SIZED_NAMES) and dtype[-1].isdigit():
        return dtype
    if isinstance(dtype, str) and (dtype == "bool" or dtype.startswith(("float8_", "float4_"))):
        return dtype
    import numpy as np

    found = np.dtype(dtype)
    return found.name if found.isnative else f"byte-swapped {found.name}"


_remembered_name = lru_cache(maxsize=256)(dtype_name)


def quick_dtype_name(dtype: Any) -> str | None:
    return _remembered_name(dtype) if type(dtype).__hash__ is not None else dtype_name(dtype)


def operands_for(expression: str, mapping: Mapping[str, Any] | None, named: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(expression, str):
        raise TypeError(f"evaluate: the expression must be a string, not {type(expression).__name__}")
    for name in _RESERVED:
        if name in named:
            raise TypeError(f"evaluate: '{name}' is reserved, and cannot name an operand")
    if mapping is None:
        return named
    if not isinstance(mapping, dict) and not hasattr(mapping, "keys"):
        kind = type(mapping).__name__
        raise TypeError(f"evaluate: operands are given by name, as in A=a or {{'A': a}}, not as a {kind}")
    # It may be all of `globals()`, or a file that reads each array when it is asked for.
    names = [
        name for name in mapping if isinstance(name, str) and name in expression and name not in _RESERVED
    ]
    return {**{name: mapping[name] for name in names}, **named}


def check_unused(names: tuple[str, ...], given: Mapping[str, Any], named: Mapping[str, Any]) -> None:
    """An unused keyword may be a spare operand, unless it looks like an option that was meant to count."""
    for name, value in named.items():
        if name in names or not all(wanted in given for wanted in names):
            continue
        if (
            name in _NUMPYS_OPTIONS
            or isinstance(value, (str, type))
            or "dtype" in type(value).__name__.lower()
        ):
            raise TypeError(
                f"evaluate: '{name}' is not in the expression, and the only options are out, dtype and order"
            )
        warnings.warn(f"evaluate: the expression does not use the keyword '{name}'", stacklevel=3)
