"""What Transom needs of an array library."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from transom._core import Computation, Device, DType, Place, View, view_at

# The library's own dtype, the address, the shape, the strides and the device. If strides count elements
# and not bytes, last comes how many bytes the storage has from that address on.
Description = tuple[Any, int, Sequence[int], Sequence[int], Device, int | None]


def hollow(shape: Sequence[int], dtype: DType) -> View:
    """A view that is never read."""
    return view_at((), 1, dtype, shape, [0] * len(shape), False, Device.cpu())


class Library(ABC):
    """In a call with arrays of several, the highest `rank` leads: it gives the place and makes the result.

    `what` begins the message of an error, as in "transpose: a". `like` is the leader's first array.
    """

    rank: ClassVar[int]

    # For python/native/shortcut.cpp, to which a library may add itself with `_core.add_library`.

    element_type: Callable[[Any], DType | None]
    """For one of the library's own dtypes. None if a call needs more than its size and kind."""
    own_dtype: Callable[[str], Any]
    """The reverse, by name."""
    describe: Callable[[Any, bool], Description | None] | None = None
    """An array that is to be read, or written, if it is plain. Native code reads NumPy's itself."""
    allocate: Any
    """From a shape, its own dtype and `like` to an array and its address. For NumPy, its C interface."""

    def plain_place(self, like: Any) -> Place:
        """As `place`, for a call that does not change it."""
        return self.place(like)

    def is_plain(self, array: Any) -> bool:
        """Whether it is real memory, and the library need not see what is done with it."""
        return True

    @abstractmethod
    def place(self, like: Any) -> Place:
        """The device, the stream and the source of scratch memory for one call."""

    @abstractmethod
    def view(self, array: Any, place: Place, what: str) -> View:
        """For reading."""

    def destination(self, array: Any, place: Place, what: str) -> View:
        """For writing."""
        return self.view(array, place, what)

    def operand(self, array: Any, place: Place, what: str) -> View:
        """For computing on."""
        return self.view(array, place, what)

    def adapted(
        self, computation: Computation, views: list[View | complex], dtype: str | None
    ) -> Computation:
        """With a result that the library can hold."""
        return computation

    permuted: Callable[[Any, Sequence[int]], Any] | None = None
    """A view of an array with its axes permuted. None if the library's arrays have no layout."""

    def as_guest(self) -> "Library":
        """How its arrays are reached when another library leads."""
        return self

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        """A result in C order."""

    def empty_like(self, source: View, shape: tuple[int, ...], like: Any, place: Place) -> View:
        """The same with the dtype of `source`, which views `like`."""
        return self.empty(shape, source.dtype, like, place)

    def temporary(self, dtype: DType, like: Any, place: Place) -> View:
        """An array of rank 0 that lasts for the call."""
        return self.empty((), dtype, like, place)

    def uploaded(self, array: Any, like: Any) -> Any:
        """A copy of a NumPy array, on the GPU that `like` is on."""
        raise TypeError(f"there is no standard way to copy a NumPy array to a {type(like).__name__} on a GPU")

    def unchanged(self, source: View, like: Any) -> Any:
        """The result of a call that had nothing to do to `source`, which views `like`."""
        return source.owner

    def holders(self, array: View, like: Any) -> list[Any]:
        """All that must take a new shape if `array`, which views `like`, does. It raises if one cannot."""
        raise ValueError(
            f"transpose_inplace: a {type(like).__name__} cannot be given the new shape; use transpose"
        )

    def set_shape(self, holder: Any, shape: tuple[int, ...]) -> None:
        """Of a C-contiguous array, which keeps its memory."""
        holder.shape = shape

    def publish(self, result: View, like: Any, inputs: Sequence[Any] = ()) -> Any:
        """The array that the caller gets, once the work is queued. `inputs` are for a call with several."""
        return result.owner
