"""The operations, done at once on the arrays' memory."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from transom import _core
from transom._core import Computation, Place, View
from transom._libraries import library_of
from transom._library import Library
from transom._meaning import check_arithmetic, check_byte_order, is_ordinary
from transom._recipe import Recipe, inverse, leading_order
from transom._trees import mapped

MATMUL = Computation.matmul()


@lru_cache(maxsize=256)
def parse(expression: str) -> tuple[Computation, tuple[str, ...]]:
    computation = Computation.parse(expression)
    return computation, tuple(computation.names)


def names_in(expression: str) -> tuple[str, ...]:
    return parse(expression)[1]


def _is_numpy_scalar(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "generic", ()))


def is_number(value: object) -> bool:
    """Python's own, which take their dtype from the arrays."""
    return isinstance(value, (int, float, complex)) and not _is_numpy_scalar(value)


class Call:
    """The arrays of one call, as its leading library sees them."""

    __slots__ = ("leader", "like", "place")

    def __init__(self, arrays: Sequence[object]) -> None:
        self.like = arrays[0] if arrays else None
        self.leader = library_of(self.like)
        for array in arrays[1:]:
            if (library := library_of(array)).rank > self.leader.rank:
                self.like, self.leader = array, library
        self.place: Place = self.leader.place(self.like)

    def _library(self, array: object) -> Library:
        library = library_of(array)
        return library if library is self.leader else library.as_guest()

    def view(self, array: Any, what: str, is_operand: bool = False) -> View:
        if not self.place.device.is_cpu and _is_numpy_scalar(array):
            return self._on_device(array, what)
        library = self._library(array)
        return (
            library.operand(array, self.place, what) if is_operand else library.view(array, self.place, what)
        )

    def destination(self, array: object, what: str) -> View:
        return self._library(array).destination(array, self.place, what)

    def _on_device(self, scalar: Any, what: str) -> View:
        """A NumPy scalar has a dtype, so it becomes an array of rank 0."""
        dtype = library_of(scalar).view(scalar, self.place, what).dtype
        if not is_number(scalar.item()) or dtype.name.startswith(("float8", "datetime", "timedelta")):
            raise TypeError(f"{what} is a {dtype.name} scalar, which cannot be passed to a GPU")
        array = self.leader.temporary(dtype, self.like, self.place)
        parse(f"k.astype({dtype.name})")[0].run([array], [scalar.item()], None, self.place, None, 0)
        return array


def _copy_to_new(operation: str, library: Library, a: object, source: View, place: Place) -> Any:
    result = library.empty_like(source, source.shape, a, place)
    _core.copy(operation, result, source, place)
    return library.publish(result, a)


def transpose(a: object, axes: Sequence[int] | None, out: Any) -> Any:
    if out is None:
        library = library_of(a)
        place = library.place(a)
        source = library.view(a, place, "transpose: a").transposed(axes)
        return _copy_to_new("transpose", library, a, source, place)
    call = Call((out, a))
    source = call.view(a, "transpose: a").transposed(axes)
    target = call.destination(out, "transpose: out")
    if target.shape != source.shape:
        raise ValueError(f"transpose: the result has shape {source.shape}, but out has shape {target.shape}")
    _core.copy("transpose", target, source, call.place)
    return out


def transpose_inplace(a: object, axes: Sequence[int] | None, reshapes: bool = True) -> Any:
    library = library_of(a)
    place = library.place(a)
    array = library.destination(a, place, "transpose_inplace: a")
    if not array.is_contiguous:
        raise ValueError("transpose_inplace: a must be C-contiguous")
    order = tuple(axes) if isinstance(axes, Iterator) else axes
    shape = array.transposed(order).shape
    # All that can fail comes before the data moves.
    holders = library.holders(array, a) if reshapes and shape != array.shape else []
    result = library.publish(array, a)
    try:
        for holder in holders:
            library.set_shape(holder, shape)
        _core.transpose_inplace(array, order, place)
    except BaseException:
        # An interruption can come before the call or after it, and the view knows which.
        for holder in holders:
            if holder.shape != array.shape:
                library.set_shape(holder, array.shape)
        raise
    return result


def contiguous(a: object) -> Any:
    library = library_of(a)
    place = library.place(a)
    source = library.view(a, place, "contiguous: a")
    if source.is_contiguous:
        return library.unchanged(source, a)
    return _copy_to_new("contiguous", library, a, source, place)


def copyto(dst: object, src: object) -> None:
    call = Call((dst, src))
    source = call.view(src, "copyto: src")
    _core.copy("copyto", call.destination(dst, "copyto: dst"), source, call.place)


def _compute(
    computation: Computation,
    operands: Mapping[str, Any],
    numbers: Sequence[str],
    out: Any,
    dtype: str | None,
    where: str | None = None,
    most: int | str = 0,
) -> Any:
    """`operands` are in the order of the computation's names. Those not among `numbers` are arrays."""
    memory = byte_size(computation.operation, most) if most else 0
    device = None if where is None else _core.choose_device(where)
    arrays = [value for name, value in operands.items() if name not in numbers]
    operation = computation.operation
    outputs = () if out is None else out if isinstance(out, tuple) and operation == "evaluate" else (out,)
    call = Call([*outputs, *arrays] if outputs else arrays)
    views: list[View | complex] = [
        value if name in numbers else call.view(value, f"{operation}: {name}", True)
        for name, value in operands.items()
    ]
    for array in arrays:
        kind: type = type(array)
        if not is_ordinary(kind):
            check_arithmetic(computation, operands, views, dtype)
            break
    leader, like, place = call.leader, call.like, call.place
    if out is None:
        computation = leader.adapted(computation, views, dtype)
        kinds, is_tuple = computation.results(views, dtype)
        if not is_tuple:
            result = leader.empty(*kinds[0], like, place)
            computation.run([result], views, dtype, place, device, memory)
            return leader.publish(result, like, arrays)
        results = [leader.empty(shape, element, like, place) for shape, element in kinds]
        computation.run(results, views, dtype, place, device, memory)
        return tuple([leader.publish(result, like, arrays) for result in results])
    targets, is_swapped = [], False
    for output in outputs:
        targets.append(target := call.destination(output, f"{operation}: out"))
        is_swapped |= target.is_swapped
    if is_swapped:
        from transom._numpy import write_swapped

        write_swapped(operation, targets, lambda to: computation.run(to, views, dtype, place, device, memory))
    else:
        computation.run(targets, views, dtype, place, device, memory)
    return out


def try_run(recipe: Recipe, values: Sequence[Any]) -> tuple[Any, ...] | None:
    """None unless the arrays are plain."""
    has_options = recipe.device is not None or recipe.memory
    results = None if has_options else recipe.computation.try_run(tuple(values), None, recipe.dtype)
    return results if results is None or type(results) is tuple else (results,)


def run(recipe: Recipe, values: Sequence[Any], out: Any = None) -> tuple[Any, ...]:
    operands = dict(zip(recipe.computation.names, values, strict=True))
    numbers = [name for name, value in operands.items() if is_number(value)]
    results = _compute(recipe.computation, operands, numbers, out, recipe.dtype, recipe.device, recipe.memory)
    return results if type(results) is tuple else (results,)


def _in_leading_order(expression: str, operands: Mapping[str, Any], dtype: str | None) -> Any:
    """None if that is C's order."""
    names = names_in(expression)
    arrays = {name: value for name, value in operands.items() if name in names and not is_number(value)}
    call = Call(list(arrays.values()))
    views = [call.view(value, f"evaluate: {name}", True) for name, value in arrays.items()]
    order, permuted = leading_order([(view.shape, view.strides) for view in views]), call.leader.permuted
    if order is None or permuted is None:
        return None
    turned = Recipe("evaluate", expression).then("permute", more=order).computation
    numbers = [name for name in names if name not in arrays]
    results = _compute(turned, {name: operands[name] for name in names}, numbers, None, dtype)
    return mapped(lambda item: permuted(item, inverse(order)) if item.ndim == len(order) else item, results)


def evaluate(
    expression: str, operands: Mapping[str, Any], out: Any, dtype: str | None, keeps_order: bool = False
) -> Any:
    computation, names = parse(expression)
    for name in names:
        if name not in operands:
            computation.refuse_names(list(operands), name)
    used = {name: operands[name] for name in names}
    if "view" in expression:
        check_byte_order(expression, used)
    if (
        keeps_order
        and out is None
        and (results := _in_leading_order(expression, operands, dtype)) is not None
    ):
        return results
    return _compute(computation, used, [name for name in names if is_number(used[name])], out, dtype)


def explain(expression: str, operands: Mapping[str, Any]) -> str:
    computation, names = parse(expression)
    call = Call([operands[name] for name in names if not is_number(operands[name])])
    views = [
        operands[name] if is_number(operands[name]) else call.view(operands[name], f"explain: {name}", True)
        for name in names
    ]
    return call.leader.adapted(computation, views, None).explain(views, None)


summation = lru_cache(maxsize=256, typed=True)(Computation.sum)


def sum(a: object, axis: int | Sequence[int] | None, dtype: str | None, keepdims: bool) -> Any:
    return _compute(Computation.sum(axis, keepdims), {"a": a}, (), None, dtype)


def byte_size(operation: str, memory: int | str) -> int:
    limit = _core.parse_byte_size(str(memory)) if memory != 0 else 0
    if limit is None:
        raise ValueError(f"{operation}: memory is {memory!r}, not a number of bytes or a size such as '40G'")
    return limit


def multiply(fields: Sequence[Any], operands: Mapping[str, Any], out: Any) -> Any:
    """`fields` begin a recipe, and `operands` are in the order of its names."""
    recipe = Recipe(*fields)
    computation = MATMUL if recipe.text == "a @ b" else recipe.computation
    return _compute(computation, operands, (), out, recipe.dtype, recipe.device, recipe.memory)


def uploaded(array: Any, values: Sequence[Any]) -> Any:
    """A NumPy array that a fused function holds, on the device of the others."""
    call = Call([value for value in values if not is_number(value)])
    return array if call.place.device.is_cpu else call.leader.uploaded(array, call.like)
