"""NumPy's arrays, and through NumPy any buffer, list or number."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from transom import _reshaping
from transom._core import Device, DType, Place, View, add_library, copy, view_of_buffer
from transom._library import Library
from transom._meaning import check_elements_suffice

_HOST = Place(Device.cpu(), 0, None)
# An offset and a size in bytes, and the extent and stride of each axis along which they repeat.
_Field = tuple[int, int, tuple[tuple[int, int], ...]]


@lru_cache(maxsize=256)
def from_numpy_dtype(dtype: np.dtype[Any]) -> DType | None:
    """None if its elements hold references, which a copy of their bytes would not count."""
    if dtype.hasobject:
        return None
    return DType(str(dtype) if dtype.isnative else f"byte-swapped {dtype.newbyteorder()}", dtype.itemsize)


@lru_cache(maxsize=256)
def to_numpy_dtype(name: str) -> np.dtype[Any]:
    if name.startswith(("bfloat", "float8", "float4")):
        try:
            import ml_dtypes
        except ImportError:
            raise TypeError(f"the result is {name}, which NumPy has only with ml_dtypes installed") from None
        scalar: type[np.generic] = getattr(ml_dtypes, name)
        return np.dtype(scalar)
    return np.dtype(name)


def _fields(dtype: np.dtype[Any]) -> list[_Field]:
    """The bytes of an element that hold something, with neighbours joined."""
    if dtype.subdtype is not None:
        base, shape = dtype.subdtype
        if (inner := _fields(base)) != [(0, base.itemsize, ())]:
            return [(at, size, ((math.prod(shape), base.itemsize), *axes)) for at, size, axes in inner]
    if dtype.fields is None or dtype.kind != "V":
        return [(0, dtype.itemsize, ())]
    parts = {
        (offset + at, size, axes)
        for kind, offset, *_ in dtype.fields.values()
        for at, size, axes in _fields(kind)
    }
    joined: list[_Field] = []
    for at, size, axes in sorted(parts):
        if joined and not axes and not joined[-1][2] and at <= joined[-1][0] + joined[-1][1]:
            begin, length, _ = joined.pop()
            at, size = begin, max(length, at + size - begin)
        joined.append((at, size, axes))
    return joined


@lru_cache(maxsize=256)
def _fields_between_gaps(dtype: np.dtype[Any]) -> list[_Field] | None:
    fields = _fields(dtype)
    return None if dtype.itemsize == 0 or fields == [(0, dtype.itemsize, ())] else fields


def sparing_gaps(view: View) -> View:
    """For writing. The gaps in a record can be the fields that a view such as `d[["a", "c"]]` leaves out."""
    dtype = view.owner.dtype
    if dtype.names is not None and (fields := _fields_between_gaps(dtype)) is not None:
        view.keep_to_fields(fields)
    return view


def _shared(value: Any, what: str) -> np.ndarray[Any, Any] | None:
    """An array over the value's own memory, if it has any."""
    if isinstance(value, np.generic):
        return None
    check_elements_suffice(value, what)
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    with suppress(TypeError):
        return np.asarray(memoryview(value))
    return None


def as_array(value: Any, what: str) -> np.ndarray[Any, Any]:
    if (array := _shared(value, what)) is None:
        # A variable in a file can turn out to be a masked array.
        array = np.asanyarray(value)
        if type(array) is not np.ndarray:
            check_elements_suffice(array, what)
    return np.asarray(array)


def in_native_order(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A copy, in which what was broadcast still is."""
    distinct = array[(*(slice(None) if stride else slice(1) for stride in array.strides), ...)]
    return np.broadcast_to(distinct.astype(array.dtype.newbyteorder("=")), array.shape)


def _owners(array: Any) -> Iterator[Any]:
    """The arrays whose memory it views. One of another library, whose shape cannot change, is refused."""
    while isinstance(array, (np.ndarray, memoryview)):
        array = array.obj if isinstance(array, memoryview) else array.base
        if isinstance(array, np.ndarray):
            yield array
        elif not isinstance(getattr(array, "obj", None), np.ndarray) and not _reshaping.is_flat(array):
            raise ValueError(
                f"transpose_inplace: a views a {type(array).__name__}, which would keep the old shape"
            )


def write_swapped(operation: str, targets: list[View], compute: Callable[[list[View]], None]) -> None:
    """Has `compute` fill arrays like `targets` but in native order, and then copies those there."""
    natives = [
        LIBRARY.view(np.empty(to.shape, to.owner.dtype.newbyteorder("=")), _HOST, "the result")
        if to.is_swapped
        else to
        for to in targets
    ]
    compute(natives)
    for target, native in zip(targets, natives, strict=True):
        if target.is_swapped:
            swapped = native.owner.byteswap(inplace=True).view(target.owner.dtype)
            copy(operation, target, LIBRARY.view(swapped, _HOST, "the result"), _HOST)


def element_type(dtype: np.dtype[Any]) -> DType | None:
    return from_numpy_dtype(dtype) if dtype.isnative and dtype.names is None else None


class NumPy(Library):
    rank = 0
    element_type = staticmethod(element_type)
    own_dtype = staticmethod(to_numpy_dtype)
    allocate = np.empty.__self__._ARRAY_API  # type: ignore[attr-defined]
    permuted = staticmethod(np.transpose)

    def place(self, like: Any) -> Place:
        return _HOST

    def view(self, array: Any, place: Place, what: str) -> View:
        given = array
        if type(array) is not np.ndarray:
            array = as_array(given, what)
        dtype = from_numpy_dtype(array.dtype)
        if dtype is None:
            raise TypeError(
                f"{what} ({type(given).__name__}) has dtype {array.dtype}, which holds references to objects"
            )
        return view_of_buffer(array, dtype)

    def destination(self, array: Any, place: Place, what: str) -> View:
        shared = array if type(array) is np.ndarray else _shared(array, what)
        if shared is None:
            raise TypeError(f"{what} must be an array or a buffer, not {type(array).__name__}")
        return sparing_gaps(self.view(shared, place, what))

    def operand(self, array: Any, place: Place, what: str) -> View:
        view = self.view(array, place, what)
        return self.view(in_native_order(view.owner), place, what) if view.is_swapped else view

    def holders(self, array: View, like: Any) -> list[Any]:
        if not isinstance(like, np.ndarray):
            return super().holders(array, like)
        owners = list(_owners(like))
        if not any(owner.flags.owndata for owner in (like, *owners)):
            _reshaping.check_no_header(array.address)
        # An owner's other fields stay where they are.
        moves_whole = [
            (owner, owner.flags.c_contiguous and (not array.has_gaps or owner.dtype == like.dtype))
            for owner in owners
        ]
        return [like, array.owner, *_reshaping.aliases(like, moves_whole)]

    def set_shape(self, holder: Any, shape: tuple[int, ...]) -> None:
        np.ndarray.resize(holder, shape)  # NumPy 2.5 deprecates assigning to `shape`.

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        return view_of_buffer(np.empty(shape, to_numpy_dtype(dtype.name)), dtype)

    def empty_like(self, source: View, shape: tuple[int, ...], like: Any, place: Place) -> View:
        return self.view(np.empty(shape, source.owner.dtype), place, "the result")


LIBRARY = NumPy()
add_library(LIBRARY, [np.ndarray, *(np.dtype(code).type for code in "?bhilqBHILQefdFD")])
