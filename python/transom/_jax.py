"""JAX's arrays, by DLPack. They never change, and JAX lends no allocator."""

from collections.abc import Sequence
from typing import Any

import jax

from transom._core import Computation, DType, Place, View, exported
from transom._dlpack import DLPack, imported


def _check_concrete(array: Any, what: str) -> None:
    if isinstance(array, jax.core.Tracer):
        raise TypeError(f"{what} is a JAX tracer, and this needs an array's elements now")
    if len(array.devices()) != 1:
        raise ValueError(f"{what} is sharded over {len(array.devices())} devices, and a call runs on one")


def check_not_narrowed(dtype: DType) -> None:
    narrowed = jax.dtypes.canonicalize_dtype(dtype.name).name
    if narrowed != dtype.name:
        raise TypeError(
            f"the result is {dtype.name}, which JAX would narrow to {narrowed}; turn on jax_enable_x64, "
            f"or if its values fit, use evaluate and end the expression with .astype({narrowed})"
        )


class Jax(DLPack):
    rank = 2

    def place(self, like: Any) -> Place:
        _check_concrete(like, "the array")
        return super().place(like)

    def view(self, array: Any, place: Place, what: str) -> View:
        _check_concrete(array, what)
        return imported(array, place)[0]

    def destination(self, array: Any, place: Place, what: str) -> View:
        raise TypeError(f"{what} is a JAX array, and those are immutable")

    def adapted(
        self, computation: Computation, views: list[View | complex], dtype: str | None
    ) -> Computation:
        wide = [] if jax.config.jax_enable_x64 else computation.wide_results(views, dtype)
        return computation.transformed(f"narrow :{' '.join(map(str, wide))}") if wide else computation

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Any, place: Place) -> View:
        check_not_narrowed(dtype)
        return super().empty(shape, dtype, like, place)

    def uploaded(self, array: Any, like: Any) -> Any:
        (device,) = like.devices()
        made = jax.device_put(array, device)
        if made.dtype.name != array.dtype.name:
            raise TypeError(f"JAX would narrow a {array.dtype} array; cast it, or turn on jax_enable_x64")
        return made

    def publish(self, result: View, like: Any, inputs: Sequence[Any] = ()) -> Any:
        """As in JAX, it is committed to its device only if some input is."""
        committed = [array for array in (like, *inputs) if isinstance(array, jax.Array) and array._committed]
        (device,) = (committed or [like])[0].devices()
        made = jax.dlpack.from_dlpack(exported(result), device=device)
        if made._committed == bool(committed):
            return made
        # No public function takes a commitment back.
        return type(made)(made.aval, made.sharding, [made], committed=bool(committed), _skip_checks=True)


LIBRARY = Jax()
