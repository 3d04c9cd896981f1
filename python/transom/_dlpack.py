"""Any library that speaks DLPack. Its streams are unknown, so a call on a GPU waits for its result."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from transom._core import DType, Place, View, dlpack_device, exported, new_array, view_of_capsule
from transom._library import Library
from transom._meaning import check_elements_suffice


def _stream_for(array: Any, place: Place) -> int | None:
    """The stream that the producer is to make wait, as DLPack spells it."""
    if place.device.is_cpu or str(dlpack_device(*array.__dlpack_device__())) != str(place.device):
        return None  # Devices that differ are refused before anything is read.
    legacy_default = 0 if place.device.is_hip else 1
    return place.stream or legacy_default


def _check_can_make(like: Any, advice: str = "") -> None:
    if not hasattr(like, "__array_namespace__") and not dlpack_device(*like.__dlpack_device__()).is_cpu:
        raise TypeError(f"there is no standard way to make a new {type(like).__name__} on a GPU{advice}")


def imported(array: Any, place: Place, **wishes: bool) -> tuple[View, bool]:
    """With whether the producer says that it is a copy. An older one knows fewer keywords."""
    stream = _stream_for(array, place)
    if stream is not None:
        place.waits = True
    capsule = None
    for keywords in (wishes, {}) if wishes else ({},):
        with suppress(TypeError):
            capsule = array.__dlpack__(stream=stream, max_version=(1, 1), **keywords)
            break
    return view_of_capsule(array.__dlpack__(stream=stream) if capsule is None else capsule)


class DLPack(Library):
    rank = 1

    def place(self, like: Any) -> Place:
        return Place(dlpack_device(*like.__dlpack_device__()), 0, None)

    def view(self, array: Any, place: Place, what: str) -> View:
        check_elements_suffice(array, what)
        return imported(array, place)[0]

    def destination(self, array: Any, place: Place, what: str) -> View:
        check_elements_suffice(array, what)
        try:
            view, is_copy = imported(array, place, copy=False)
        except BufferError as error:
            raise ValueError(f"{what} does not export its own memory to be written: {error}") from error
        # Not every producer owns up to a copy, but two copies that are both alive have different addresses.
        if is_copy or (0 not in view.shape and imported(array, place, copy=False)[0].address != view.address):
            raise ValueError(f"{what} exports a copy of itself, so writing to that would leave it unchanged")
        return view

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        _check_can_make(like, "; pass out=")
        return new_array(shape, dtype, place.device)

    def temporary(self, dtype: DType, like: Any, place: Place) -> View:
        return new_array((), dtype, place.device)

    def unchanged(self, source: View, like: Any) -> Any:
        return like

    def publish(self, result: View, like: Any, inputs: Sequence[Any] = ()) -> Any:
        _check_can_make(like)
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(exported(result))
        import numpy as np

        return np.from_dlpack(exported(result))


LIBRARY = DLPack()
