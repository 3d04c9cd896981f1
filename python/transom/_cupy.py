"""CuPy's arrays, on its current stream and from its allocator."""

from functools import cache, partial
from typing import Any

import cupy

from transom import _dlpack, _reshaping
from transom._core import Device, DType, Place, View, add_library, view_at
from transom._library import Description, Library
from transom._numpy import element_type, from_numpy_dtype, sparing_gaps, to_numpy_dtype

_device = cache(Device.hip if cupy.cuda.runtime.is_hip else Device.cuda)


def _scratch(device: Any, size: int) -> tuple[object, int]:
    with device:
        memory = cupy.cuda.alloc(size)
    return memory, memory.ptr


def _view(array: Any, dtype: DType) -> View:
    memory = array.data
    return view_at(array, memory.ptr, dtype, array.shape, array.strides, True, _device(memory.device_id))


def _describe(array: Any, _is_written: bool) -> Description | None:
    """Only on the current device, where results are allocated."""
    memory = array.data
    if (index := memory.device_id) != cupy.cuda.runtime.getDevice():
        return None
    return array.dtype, memory.ptr, array.shape, array.strides, _device(index), None


def _allocate(shape: tuple[int, ...], dtype: Any, _like: Any) -> tuple[Any, int]:
    array = cupy.ndarray(shape, dtype)
    return array, array.data.ptr


class CuPy(Library):
    rank = 3
    element_type = staticmethod(element_type)
    own_dtype = staticmethod(to_numpy_dtype)
    describe = staticmethod(_describe)
    allocate = staticmethod(_allocate)
    permuted = staticmethod(cupy.transpose)

    def place(self, like: Any) -> Place:
        device = like.device
        stream = cupy.cuda.get_current_stream(device.id)
        # CuPy's pool would hand a graph's scratch to others while the graph still uses it.
        is_captured = stream.ptr != 0 and not cupy.cuda.runtime.is_hip and stream.is_capturing()
        return Place(_device(device.id), stream.ptr, None if is_captured else partial(_scratch, device))

    def view(self, array: Any, place: Place, what: str) -> View:
        dtype = from_numpy_dtype(array.dtype)
        if dtype is None:
            raise TypeError(f"{what} has dtype {array.dtype}, which holds references to objects")
        return _view(array, dtype)

    def destination(self, array: Any, place: Place, what: str) -> View:
        return sparing_gaps(self.view(array, place, what))

    def holders(self, array: View, like: Any) -> list[Any]:
        owner = like.base
        owners = [(owner, owner.flags.c_contiguous)] if isinstance(owner, cupy.ndarray) else []
        return [like, *_reshaping.aliases(like, owners)]

    def as_guest(self) -> Library:
        return _dlpack.LIBRARY

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        with like.device:
            return _view(cupy.empty(shape, to_numpy_dtype(dtype.name)), dtype)

    def uploaded(self, array: Any, like: Any) -> Any:
        with like.device:
            return cupy.asarray(array)

    def empty_like(self, source: View, shape: tuple[int, ...], like: Any, place: Place) -> View:
        with like.device:
            return self.view(cupy.empty(shape, like.dtype), place, "the result")


LIBRARY = CuPy()
add_library(LIBRARY, [cupy.ndarray])
