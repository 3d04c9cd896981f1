"""The operations on JAX's tracers: one primitive, which XLA runs through python/native/xla.cpp.

Its derivatives and its form for a batch are other recipes for the same primitive. The public functions have
the signatures of those in _direct.
"""

import operator
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from transom import _core, _direct, _meaning, _numpy
from transom._direct import names_in
from transom._jax import check_not_narrowed
from transom._library import hollow
from transom._recipe import Recipe, for_sum, is_inexact, needs_of

_TARGET = "transom_evaluate"
for _platform, _handler in _core.xla_handlers.items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)

_primitive = Primitive(_TARGET)
_primitive.multiple_results = True


@dataclass(frozen=True)
class _Number:
    """Unlike Python's, it equals only one of its own type and bits."""

    words: str
    value: complex = field(compare=False)

    @staticmethod
    def of(value: complex) -> "_Number":
        if isinstance(value, int):
            kind = "bool" if isinstance(value, bool) else "int" if value < 2**63 else "uint"
            return _Number(f"{kind} {int(value)}", value)
        real, imag = struct.unpack("2Q", struct.pack("2d", value.real, value.imag))
        return _Number(f"float {real}" if isinstance(value, float) else f"complex {real} {imag}", value)


# For each operand, its number, or None if it is an array.
Numbers = tuple[_Number | None, ...]


def _as_array(value: Any) -> Any:
    """Outside `jit`, a rule can be given a Python number for an array."""
    return jax.numpy.asarray(value) if _direct.is_number(value) else value


def _joined(numbers: Numbers, arrays: Sequence[Any]) -> list[Any]:
    rest = map(_as_array, arrays)
    return [next(rest) if number is None else number.value for number in numbers]


def _places(numbers: Numbers) -> list[int]:
    return [at for at, number in enumerate(numbers) if number is None]


def _stand_ins(values: Sequence[Any]) -> list[Any]:
    return [
        value
        if _direct.is_number(value)
        else hollow(value.shape, _core.DType(value.dtype.name, value.dtype.itemsize))
        for value in values
    ]


def _varying_axes(array: Any) -> frozenset[Any]:
    """Under `shard_map`, the axes of the mesh along which it differs."""
    kind = jax.typeof(array)
    return frozenset(kind.mat.varying if hasattr(kind, "mat") else getattr(kind, "vma", ()))


def _gathered(array: Any) -> Any:
    """Where a type says how it is sharded, the transpose of this gives a gradient the same type."""
    sharding = jax.typeof(array).sharding
    if all(axis is None for axis in sharding.spec):
        return array
    return jax.sharding.reshard(array, sharding.update(spec=jax.sharding.PartitionSpec()))


def _bind(recipe: Recipe, values: Sequence[Any]) -> list[Any]:
    numbers = tuple(_Number.of(value) if _direct.is_number(value) else None for value in values)
    arrays = [_gathered(values[at]) for at in _places(numbers)]
    # The transpose of this cast adds up the gradients of an array that all shards share.
    if axes := frozenset().union(*map(_varying_axes, arrays)):
        arrays = [jax.lax.pcast(array, tuple(axes - _varying_axes(array)), to="varying") for array in arrays]
    return list(_primitive.bind(*arrays, recipe=recipe, numbers=numbers))


def _bind_derivative(recipe: Recipe, values: list[Any], reuse: Any, saved: Sequence[Any]) -> list[Any]:
    """Operands that are not read are left out, so that JAX need not keep them. They may be types alone."""
    reads = recipe.computation.reads(_stand_ins(values), recipe.dtype)
    absent = [at for at, value in enumerate(values) if not reads[at] and not _direct.is_number(value)]
    for at in absent:
        values[at] = np.zeros((0, *values[at].shape), values[at].dtype)
    recipe = recipe.then("absent", absent)
    return _bind(recipe.then(*reuse) if saved else recipe, [*values, *saved])


def _types(*arrays: Any, recipe: Recipe, numbers: Numbers) -> list[Any]:
    kinds, _ = recipe.computation.results(_stand_ins(_joined(numbers, arrays)), recipe.dtype)
    whole = arrays[0].sharding.update(spec=jax.sharding.PartitionSpec())
    for _, dtype in kinds:
        check_not_narrowed(dtype)
        _check_not_packed(dtype.name, f"{recipe.operation}: the result")
    return [
        arrays[0].update(
            shape=shape, dtype=_numpy.to_numpy_dtype(dtype.name), weak_type=False, sharding=whole
        )
        for shape, dtype in kinds
    ]


def _custom_call(*arrays: Any, recipe: Recipe, numbers: Numbers) -> Any:
    results = _types(*map(jax.typeof, arrays), recipe=recipe, numbers=numbers)
    described = iter([f"array {array.dtype.name} {array.dtype.itemsize}" for array in (*results, *arrays)])
    words = [
        next(described) if number is None else number.words for number in (*[None] * len(results), *numbers)
    ]
    lines = [recipe.operation, recipe.dtype or "", recipe.transforms_text, " ".join(words), recipe.text]
    return jax.ffi.ffi_call(_TARGET, results)(*arrays, call="\n".join(lines))


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, recipe: Recipe, numbers: Numbers) -> Any:
    """What was saved is no input or output of the function that is differentiated."""
    recipe, reused = recipe.without("reuse")
    plain, extra = recipe.without("save")
    values = _joined(numbers, primals)[: len(numbers) - reused]
    given = {
        at: _as_array(tangent)
        for at, tangent in zip(_places(numbers), tangents, strict=True)
        if at < len(values)
        and type(tangent) is not ad.Zero
        and jax.typeof(tangent).dtype != jax.dtypes.float0
    }
    operands = _stand_ins(values)
    kinds, _ = plain.computation.results(operands, plain.dtype)
    wanted = [at for at, (_, dtype) in enumerate(kinds) if is_inexact(dtype) and given]
    count = needs_of(plain, operands, list(given)).saved if wanted and not extra else 0
    results = _bind(plain.then("save", given, more=[count]) if count else recipe, values)
    results, saved = results[: len(results) - count], results[len(results) - count :]

    found = [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    if wanted:
        reuse = ("reuse", given, (), [len(plain.transforms), count])
        linear = _bind_derivative(plain.then("jvp", given, wanted), [*values, *given.values()], reuse, saved)
        for at, tangent in zip(wanted, linear, strict=True):
            found[at] = tangent
    return results, found


def _transpose(cotangents: Sequence[Any], *arrays: Any, recipe: Recipe, numbers: Numbers) -> list[Any]:
    plain, count = recipe.without("reuse")
    values = _joined(numbers, [array.aval if ad.is_undefined_primal(array) else array for array in arrays])
    values, saved = values[: len(values) - count], values[len(values) - count :]
    varied = [at for at, array in zip(_places(numbers), arrays, strict=True) if ad.is_undefined_primal(array)]
    given = {at: _as_array(value) for at, value in enumerate(cotangents) if type(value) is not ad.Zero}
    if not given:
        return [None] * len(arrays)
    reuse = recipe.transforms[-1] if count else None
    gradients = _bind_derivative(plain.then("vjp", varied, given), [*values, *given.values()], reuse, saved)
    found = dict(zip(varied, gradients, strict=True))
    return [found.get(at) for at in _places(numbers)]


def _batch(arrays: Sequence[Any], axes: Sequence[Any], *, recipe: Recipe, numbers: Numbers) -> Any:
    recipe, reused = recipe.without("reuse")
    moved = [
        array if axis is None else jax.numpy.moveaxis(array, axis, 0)
        for array, axis in zip(arrays, axes, strict=True)
    ]
    values = _joined(numbers, moved)[: len(numbers) - reused]
    batched = [
        at for at, axis in zip(_places(numbers), axes, strict=True) if axis is not None and at < len(values)
    ]
    results = _bind(recipe.then("vmap", batched) if batched else recipe, values)
    return results, [0 if batched else None] * len(results)


_primitive.def_abstract_eval(_types)
_primitive.def_impl(_custom_call)
mlir.register_lowering(_primitive, mlir.lower_fun(_custom_call, multiple_results=True))
ad.primitive_jvps[_primitive] = _jvp
ad.primitive_transposes[_primitive] = _transpose
batching.primitive_batchers[_primitive] = _batch


def _check_not_packed(dtype: str, what: str) -> None:
    if dtype.startswith(("float4_", "float6_", "key")) or dtype.endswith(("int1", "int2", "int4")):
        raise TypeError(f"{what} is {dtype}, of which XLA does not keep one value in whole bytes")


def _array(value: Any, what: str) -> Any:
    if not isinstance(value, jax.Array):
        given = _numpy.in_native_order(_numpy.as_array(value, what))
        if jax.dtypes.canonicalize_dtype(given.dtype) != given.dtype:
            raise TypeError(
                f"{what} is {given.dtype}, which JAX would narrow; cast it, or turn on jax_enable_x64"
            )
        value = jax.numpy.asarray(given)
    _check_not_packed(value.dtype.name, what)
    return value


def _refuse_writing(what: str) -> NoReturn:
    raise TypeError(f"{what} cannot be written, since JAX is tracing this call and its arrays are immutable")


def _run(recipe: Recipe, operands: Mapping[str, Any], out: Any) -> Any:
    if out is not None:
        _refuse_writing(f"{recipe.operation}: out")
    values = [
        value
        if recipe.operation == "evaluate" and _direct.is_number(value)
        else _array(value, f"{recipe.operation}: {name}")
        for name, value in operands.items()
    ]
    given = _stand_ins(values)
    _meaning.check_traced(recipe, operands, given)
    # A Python number that has passed through `jit` or `grad` is such an array.
    weak = [at for at, value in enumerate(values) if getattr(value, "weak_type", False) and value.ndim == 0]
    if weak and recipe.operation == "evaluate":
        recipe = recipe.then("weaken", weak)
    if not jax.config.jax_enable_x64 and (wide := recipe.computation.wide_results(given, recipe.dtype)):
        recipe = recipe.then("narrow", results=wide)
    results = _bind(recipe, values)
    return tuple(results) if recipe.computation.results(given, recipe.dtype)[1] else results[0]


def transpose(a: Any, axes: Sequence[int] | None, out: Any) -> Any:
    order = None if axes is None else tuple(map(operator.index, np.ravel(axes)))
    return _run(Recipe("transpose", f"transpose(a, {order})"), {"a": a}, out)


def transpose_inplace(_a: Any, _axes: Sequence[int] | None) -> NoReturn:
    _refuse_writing("transpose_inplace: a")


def contiguous(a: Any) -> Any:
    return a


def copyto(_dst: Any, _src: Any) -> NoReturn:
    _refuse_writing("copyto: dst")


def evaluate(
    expression: str, operands: Mapping[str, Any], out: Any, dtype: str | None, _keeps_order: bool = False
) -> Any:
    names = names_in(expression)
    used = {name: operands[name] for name in names if name in operands}
    if len(used) < len(names) or not any(isinstance(value, jax.Array) for value in used.values()):
        return _direct.evaluate(expression, operands, out, dtype)
    return _run(Recipe("evaluate", expression, dtype), used, out)


def sum(a: Any, axis: int | Sequence[int] | None, dtype: str | None, keepdims: bool) -> Any:
    axes = None if axis is None else list(map(operator.index, np.ravel(axis)))
    return _run(for_sum(axes, dtype, keepdims), {"a": a}, None)


def multiply(fields: Sequence[Any], operands: Mapping[str, Any], out: Any) -> Any:
    recipe = Recipe(*fields)
    if recipe.device is not None or recipe.memory:
        raise TypeError(
            f"{recipe.operation}: device and memory are not supported while JAX traces; XLA decides both"
        )
    return _run(recipe, operands, out)


def uploaded(array: Any, _values: Sequence[Any]) -> Any:
    return array
