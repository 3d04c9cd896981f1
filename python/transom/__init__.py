"""Transposes, combines, sums and multiplies dense arrays at the speed of the hardware.

Every function takes NumPy, PyTorch, CuPy and JAX arrays as they are, with any strides. A result is
C-contiguous, of the same kind as the inputs, and on their device. Types and broadcasting follow NumPy 2.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

from transom import _core, _direct
from transom._arguments import KNOWN_TEXTS as _KNOWN_TEXTS
from transom._arguments import check_unused as _check_unused
from transom._arguments import dtype_name as _dtype_name
from transom._arguments import is_compiling as _is_compiling
from transom._arguments import keeps_order as _keeps_order
from transom._arguments import operands_for as _operands_for
from transom._arguments import quick_dtype_name as _quick_dtype_name
from transom._arguments import remember as _remember
from transom._arguments import route as _route
from transom._core import try_evaluate as _try_evaluate
from transom._fuse import fuse
from transom._products import einsum, matmul, matrix_power, tensordot

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from numpy.typing import ArrayLike

__all__ = [
    "DeviceInfo",
    "contiguous",
    "copyto",
    "devices",
    "einsum",
    "evaluate",
    "fuse",
    "matmul",
    "matrix_power",
    "num_threads",
    "set_num_threads",
    "sum",
    "tensordot",
    "transpose",
    "transpose_inplace",
]
__version__: str = _core.version

_core.set_python_path([folder for folder in sys.path if isinstance(folder, str)])


class _Array(Protocol):
    def __dlpack_device__(self) -> Any: ...


_A = TypeVar("_A", bound=_Array)
_Out = TypeVar("_Out")


@overload
def transpose(a: _A, axes: Sequence[int] | None = None, *, out: None = None) -> _A: ...
@overload
def transpose(a: ArrayLike, axes: Sequence[int] | None = None, *, out: None = None) -> Any: ...
@overload
def transpose(a: _Array | ArrayLike, axes: Sequence[int] | None = None, *, out: _Out) -> _Out: ...
def transpose(a: Any, axes: Sequence[int] | None = None, *, out: Any = None) -> Any:
    """A contiguous copy of `a` with its axes reversed, or permuted as by `numpy.transpose`.

    It replaces `a.T.contiguous()` and `np.ascontiguousarray(a.T)`, moves the bits of any dtype unchanged,
    and is differentiable in PyTorch. `out` has the result's shape and dtype, and may overlap `a`.
    """
    if not _is_compiling() and (result := _core.try_transpose(a, axes, out)) is not None:
        return result
    return _route(a, out).transpose(a, axes, out)


def transpose_inplace(a: _A, axes: Sequence[int] | None = None) -> _A:
    """Permutes a writable, C-contiguous array within its own memory, gives it the new shape, and returns it.

    It needs at most 2% more memory, plus 16 MiB. Where the new shape could not be recorded, as in the header
    of a mapped file, it raises before anything moves.
    """
    result: _A = _route(a).transpose_inplace(a, axes)
    return result


@overload
def contiguous(a: _A) -> _A: ...
@overload
def contiguous(a: ArrayLike) -> Any: ...
def contiguous(a: Any) -> Any:
    """`a` itself if it is C-contiguous, and otherwise a copy that is. It is differentiable in PyTorch."""
    if not _is_compiling() and (result := _core.try_contiguous(a)) is not None:
        return result
    return _route(a).contiguous(a)


def copyto(dst: Any, src: _Array | ArrayLike) -> None:
    """Copies `src` into `dst`, whatever their strides. It broadcasts, never casts, and allows overlap."""
    if _is_compiling() or _core.try_copyto(dst, src) is None:
        _route(dst, src).copyto(dst, src)


def evaluate(
    expression: str,
    operands: Mapping[str, Any] | None = None,
    /,
    *,
    out: Any = None,
    dtype: Any = None,
    **named: Any,
) -> Any:
    """The value of a NumPy expression, in one pass over memory: `evaluate("A + B.T * k", A=a, B=b, k=0.5)`.

    Operands are arrays or numbers, given as keywords or in a mapping. `dtype` casts every array first, but
    never to a lower kind. `out` has the result's shape and dtype, and may overlap the operands. A program
    such as "q = A * k; q, q.T" returns a tuple, and takes one as `out`. With `order="K"`, results have the
    first operand's order in memory, such as `channels_last`. It is differentiable in PyTorch and JAX.
    """
    if is_eager := not _is_compiling():
        name = None if dtype is None else _quick_dtype_name(dtype)
        if (result := _try_evaluate(_KNOWN_TEXTS, expression, operands, named, out, name)) is not None:
            return result
    keeps_order = isinstance(named.get("order"), str) and _keeps_order("evaluate", named.pop("order"))
    given = _operands_for(expression, operands, named)
    if is_eager:
        _remember(expression)
    way = _route(*out, *given.values()) if isinstance(out, tuple) else _route(out, *given.values())
    _check_unused(way.names_in(expression), given, named)
    return way.evaluate(expression, given, out, _dtype_name(dtype), keeps_order)


def sum(
    a: _Array | ArrayLike,
    axis: int | Sequence[int] | None = None,
    *,
    dtype: Any = None,
    keepdims: bool = False,
) -> Any:
    """The sum over one axis, several or all. Floats are summed pairwise, and integers in 64 bits.

    `dtype` casts `a` first, but never to a lower kind. The sum of everything is an array of rank 0.
    """
    if not _is_compiling() and (axis is None or type(axis) in (int, tuple)):
        name = None if dtype is None else _quick_dtype_name(dtype)
        if (result := _direct.summation(axis, bool(keepdims)).try_run((a,), None, name)) is not None:
            return result
    return _route(a).sum(a, axis, _dtype_name(dtype), bool(keepdims))


@dataclass(frozen=True)
class DeviceInfo:
    """A device such as "cpu" or "cuda:0", its model, its architecture such as "sm_90", and its memory."""

    device: str
    name: str
    architecture: str
    memory_bytes: int


def devices() -> list[DeviceInfo]:
    """The CPU, and then every GPU. This starts the GPU drivers; `transom devices` says why one is absent."""
    return [DeviceInfo(*fields) for fields in _core.devices()]


def num_threads() -> int:
    """The most threads that an operation on the CPU uses."""
    return _core.num_threads()


def set_num_threads(n: int) -> None:
    """Limits the threads of every operation on the CPU. 0 restores the default."""
    _core.set_num_threads(n)
