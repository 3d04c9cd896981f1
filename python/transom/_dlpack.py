"""Any library that speaks DLPack. Its streams are unknown, so a call on a GPU waits for its result."""

from typing import Any

from transom._core import DType, Place, View, dlpack_device, exported, new_array, view_of_capsule
from transom._library import Library


def _stream_for(array: Any, place: Place) -> int | None:
    """The stream that the producer is to make wait, as DLPack spells it."""
    if place.device.is_cpu or str(dlpack_device(*array.__dlpack_device__())) != str(place.device):
        return None  # Devices that differ are refused before anything is read.
    legacy_default = 0 if place.device.is_hip else 1
    return place.stream or legacy_default


def _check_can_make(like: Any, advice: str = "") -> None:
    if not dlpack_device(*like.__dlpack_device__()).is_cpu and not hasattr(like, "__array_namespace__"):
        raise TypeError(f"there is no standard way to make a new {type(like).__name__} on a GPU{advice}")


class DLPack(Library):
    rank = 1

    def place(self, like: Any) -> Place:
        return Place(dlpack_device(*like.__dlpack_device__()), 0, None)

    def view(self, array: Any, place: Place, what: str) -> View:
        stream = _stream_for(array, place)
        if stream is not None:
            place.waits = True
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 1))
        except TypeError:
            capsule = array.__dlpack__(stream=stream)
        return view_of_capsule(capsule)

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        _check_can_make(like, "; pass out=")
        return new_array(shape, dtype, place.device)

    def temporary(self, dtype: DType, like: Any, place: Place) -> View:
        return new_array((), dtype, place.device)

    def unchanged(self, source: View, like: Any) -> Any:
        return like

    def reshaped(self, source: View, shape: tuple[int, ...], like: Any) -> Any:
        _check_can_make(like)
        return self.publish(source.reshaped(shape), like)

    def publish(self, result: View, like: Any) -> Any:
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(exported(result))
        import numpy as np

        return np.from_dlpack(exported(result))


LIBRARY = DLPack()
