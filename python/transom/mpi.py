"""Permutes an array that the ranks of an mpi4py communicator hold in blocks."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from transom import _core, _direct
from transom._libraries import library_of

if TYPE_CHECKING:
    from collections.abc import Sequence

__all__ = ["Plan", "block"]


def block(shape: Sequence[int], grid: Sequence[int], rank: int) -> tuple[slice, ...]:
    """What `rank` holds when axis `i` is cut into `grid[i]` nearly equal parts, as an index into the array.

    Ranks are numbered in C order, and any further ones hold nothing. `(p, 1, 1)` gives slabs, and
    `(p, q, 1)` pencils.
    """
    return tuple(
        slice(begin, begin + extent) for begin, extent in zip(*_core.block_of(shape, grid, rank), strict=True)
    )


def _bounds(name: str, slices: Any, whole: str, shape: Sequence[int]) -> tuple[list[int], list[int]]:
    """Unlike an index, a block is never clipped: one that sticks out was made for another shape."""
    parts = slices if isinstance(slices, tuple | list) else ()
    if len(parts) != len(shape) or not all(isinstance(s, slice) and s.step in (None, 1) for s in parts):
        raise ValueError(f"plan: {name} must be {len(shape)} slices with no step, not {slices!r}")
    pairs = list(zip(parts, shape, strict=True))
    if any(abs(bound or 0) > extent for part, extent in pairs for bound in (part.start, part.stop)):
        raise ValueError(f"plan: {name}, {slices!r}, is not within the {whole}'s shape {tuple(shape)}")
    ranges = [range(extent)[part] for part, extent in pairs]
    return [part.start for part in ranges], [len(part) for part in ranges]


class _Layout(NamedTuple):
    shape: Sequence[int]
    axes: Sequence[int]
    source_begin: Sequence[int]
    source_shape: Sequence[int]
    target_begin: Sequence[int]
    target_shape: Sequence[int]
    memory: int


def _layout(
    shape: Sequence[int], axes: Sequence[int] | None, source: Any, target: Any, memory: int | str | None
) -> _Layout:
    order = tuple(reversed(range(len(shape))) if axes is None else axes)
    if sorted(axis + len(shape) if axis < 0 else axis for axis in order) != list(range(len(shape))):
        raise ValueError(f"plan: axes {order} are not a permutation of {len(shape)} axes")
    held = _bounds("source", source, "array", shape)
    wanted = _bounds("target", target, "result", [shape[axis] for axis in order])
    return _Layout(shape, order, *held, *wanted, _direct.byte_size("plan", memory or 0))


class Plan:
    """Takes each rank from `array[source]` to `array.transpose(axes)[target]`, for a global array of `shape`.

    Every rank of `comm` makes each call, and a bad argument on one raises the same ValueError on all. No two
    ranks hold the same element, but several may get it. `memory`, in bytes or as "64M", is the most scratch
    that a rank takes. A plan is a context manager, which closes it.
    """

    def __init__(
        self,
        comm: Any,
        shape: Sequence[int],
        axes: Sequence[int] | None,
        source: Sequence[slice],
        target: Sequence[slice],
        *,
        memory: int | str | None = None,
    ) -> None:
        from transom._communicator import Communicator

        layout = cache(partial(_layout, shape, axes, source, target, memory))
        self._communicator = Communicator(comm)
        self._exchange: _core.Exchange | None = _core.Exchange(self._communicator, layout)
        self._target_shape, self._axes = tuple(layout().target_shape), layout().axes

    @property
    def target_shape(self) -> tuple[int, ...]:
        """The shape of this rank's block of the result."""
        return self._target_shape

    def close(self) -> None:
        """Frees the scratch and the plan's communicator now, and not whenever the plan is collected."""
        self._exchange = None
        self._communicator.close()

    def __enter__(self) -> Plan:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def execute(self, a: Any, *, out: Any = None) -> Any:
        """This rank's block of the result, from its block `a` of the array. On a GPU too, it waits."""
        from transom._communicator import require_running

        if self._exchange is None:
            raise ValueError("execute: the plan is closed")
        require_running("execute")
        results: list[tuple[_direct.Call, _core.View, _core.View]] = []

        def arguments() -> tuple[_core.View, _core.View, _core.Place]:
            if a is None:
                raise ValueError(
                    "execute: a is None; a rank that holds nothing passes an empty array of the dtype"
                )
            if not all(library_of(array).is_plain(array) for array in (a, out)):
                raise ValueError("execute has no gradient and cannot be traced; detach the tensors")
            call = _direct.Call((a,) if out is None else (out, a))
            source = call.view(a, "execute: a")
            if source.is_packed and len(source.shape) == len(self._axes):
                source.transposed(self._axes)  # It refuses to move the last axis.
            if out is None:
                target = received = call.leader.empty_like(source, self._target_shape, a, call.place)
            else:
                target = received = call.destination(out, "execute: out")
            if target.has_gaps:
                # Messages carry whole records. This copy moves nothing, but refuses what the last one would.
                _core.copy("execute", target, target, call.place)
                received = library_of(out).empty_like(target, target.shape, out, call.place)
            results.append((call, target, received))
            return received, source, call.place

        self._exchange.run(arguments)
        call, target, received = results[0]
        if received is not target:
            call.place.waits = not call.place.device.is_cpu
            _core.copy("execute", target, received, call.place)
        return call.leader.publish(target, a) if out is None else out
