"""The operations as PyTorch operators, for whatever traces, differentiates or intercepts a call.

The functions here have the signatures of those in _direct, and Dynamo can trace them.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from inspect import isfunction
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from transom import _direct, _meaning, _numpy, _torch, _torch_programs, _torch_shapes
from transom._recipe import Recipe, for_sum, inverse
from transom._torch_programs import is_functionalized

names_in = torch.compiler.assume_constant_result(lambda expression: _direct.names_in(expression))

_sum_fields = torch.compiler.assume_constant_result(lambda *arguments: tuple(for_sum(*arguments)[:3]))

_HAS_OLD_INDUCTOR = bool(torch.__version__ < "2.6")

# _direct, for calls on other arrays from a function that is being compiled. Dynamo cannot trace into it.
UNTRACED = SimpleNamespace(
    **{name: torch.compiler.disable(value) for name, value in vars(_direct).items() if isfunction(value)}
    | {"names_in": names_in}
)


def _writing_operator(name: str, parameters: str, run: Callable[..., Any]) -> Any:
    run = torch.compiler.disable(run)  # After a graph break, Dynamo would otherwise follow it in.

    def write(out: Any, *arguments: Any) -> None:
        run(out, *arguments)

    schema = f"(Tensor(a!) out, {parameters}) -> ()"
    return torch.library.custom_op(f"transom::{name}_into", write, mutates_args=("out",), schema=schema)


def _run_transpose_inplace(a: Any, axes: list[int]) -> None:
    """An operator may change the elements of a tensor, but not its shape."""
    if list(a.shape) != _torch_shapes.permuted(a.shape, axes):
        _torch.check_no_header(a)
    _direct.transpose_inplace(a, axes, reshapes=False)


@torch.library.custom_op("transom::transpose", mutates_args=(), schema="(Tensor a, int[] axes) -> Tensor")  # type: ignore[untyped-decorator]
def _transpose(a: Any, axes: list[int]) -> Any:
    _torch_programs.refuse_tangents("transpose")
    return UNTRACED.transpose(a, axes, None)


_transpose.register_fake(lambda a, axes: a.new_empty(_torch_shapes.permuted(a.shape, axes)))
_transpose_into = _writing_operator(
    "transpose", "Tensor a, int[] axes", lambda out, a, axes: _direct.transpose(a, axes, out)
)
_transpose_inplace = _writing_operator("transpose_inplace", "int[] axes", _run_transpose_inplace)
_copy_into = _writing_operator("copy", "Tensor src", _direct.copyto)


class _Transpose(torch.autograd.Function):  # type: ignore[misc]
    """An operator's own gradient serves `torch.compile`, but not forward mode or `torch.func`."""

    @staticmethod
    def forward(a: Any, axes: list[int]) -> Any:
        return _transpose(a, axes)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, list[int]], output: Any) -> None:
        ctx.axes = inputs[1]

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> tuple[Any, None]:
        if gradient.layout != torch.strided:  # As from an embedding with `sparse=True`.
            gradient = gradient.to_dense()
        return transpose(gradient, inverse(ctx.axes), None), None

    @staticmethod
    def jvp(ctx: Any, tangent: Any, _axes: None) -> Any:
        return transpose(tangent, ctx.axes, None)

    @staticmethod
    def vmap(_info: Any, batch_axes: tuple[int, Any], a: Any, axes: list[int]) -> tuple[Any, int]:
        stack = a.movedim(batch_axes[0], 0)
        return transpose(stack, [0, *(axis if axis < 0 else axis + 1 for axis in axes)], None), 0


_transpose.register_autograd(_Transpose.backward, setup_context=_Transpose.setup_context)


def _needs_no_look(value: Any, is_compiling: bool) -> bool:
    """Whether the value's type can mean nothing but its elements. While compiling, any tensor's counts."""
    if isinstance(value, (list, tuple)):
        return all(_needs_no_look(item, is_compiling) for item in value)
    if not is_compiling:
        return type(value) in (torch.Tensor, torch.nn.Parameter) or _is_number(value)
    return isinstance(value, (torch.Tensor, np.generic)) or _is_number(value) or type(value) is np.ndarray


def _is_number(value: Any) -> bool:
    return _direct.is_number(value) or isinstance(value, (torch.SymInt, torch.SymFloat, torch.SymBool))


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _array(value: Any, what: str) -> Any:
    array = _numpy.as_array(value, what)
    return array if array.dtype.isnative else _numpy.in_native_order(array)


def _tensor(value: Any, what: str) -> Any:
    """A copy, since a tensor can have neither negative strides nor read-only memory."""
    if isinstance(value, torch.Tensor):
        return value
    is_traced = torch.compiler.is_compiling() and _needs_no_look(value, True)
    return torch.as_tensor(np.array(value if is_traced else _array(value, what)))


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _check_meaning(fields: Sequence[Any], operands: Mapping[str, Any], values: list[Any]) -> None:
    _meaning.check_traced(Recipe(*fields), operands, _torch_shapes.stand_ins(values))


def _cannot_write() -> bool:
    """Before PyTorch 2.6, Inductor can lose what an operator of ours writes."""
    return is_functionalized() or (_HAS_OLD_INDUCTOR and torch.compiler.is_compiling())


def _assign(operation: str, out: Any, result: Any) -> Any:
    """In place of an operator that writes."""
    if out.dtype != result.dtype:
        raise TypeError(f"{operation}: the result is {result.dtype}, but the output is {out.dtype}")
    if out.shape != result.shape:
        raise ValueError(
            f"{operation}: the result has shape {tuple(result.shape)}, but out has shape {tuple(out.shape)}"
        )
    return out.copy_(result)


def _indices(axes: Any) -> list[int]:
    is_one = isinstance(axes, (int, np.integer)) or getattr(axes, "ndim", None) == 0
    return [operator.index(axes)] if is_one else [operator.index(axis) for axis in axes]


def _is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _is_in_a_transform() -> bool:
    """Dynamo enters a transform as it traces one, but that of PyTorch 2.4 cannot trace this question."""
    return bool(torch._C._are_functorch_transforms_active())


def _may_have_tangent(tensor: Any) -> bool:
    """Only the innermost transform's can be seen, and none while compiling."""
    return _is_in_forward_mode() and bool(
        torch.compiler.is_compiling()
        or torch._C._functorch.is_functorch_wrapped_tensor(tensor)
        or forward_ad.unpack_dual(tensor).tangent is not None
    )


def _check(operation: str, inputs: Mapping[str, Any], out: Any, has_gradient: bool = False) -> None:
    if out is not None and not isinstance(out, torch.Tensor):
        raise TypeError(
            f"{operation}: the output must be a tensor, since an input is traced or is of a subclass"
        )
    first = None
    for name, value in {**inputs, "the output": out}.items():
        if not isinstance(value, torch.Tensor):
            continue
        if not has_gradient and (
            (value.requires_grad and torch.is_grad_enabled()) or _may_have_tangent(value)
        ):
            raise RuntimeError(
                f"{operation} has no gradient, but {name} requires one; detach it, or use torch.no_grad()"
            )
        first = first or (name, value.device)
        # With one meta tensor among them, PyTorch would only make up a result.
        if value.device != first[1]:
            raise ValueError(f"{operation}: {first[0]} is on {first[1]}, but {name} is on {value.device}")


def transpose(a: Any, axes: Sequence[int] | None, out: Any) -> Any:
    a = _tensor(a, "transpose: a")
    order = list(range(a.ndim))[::-1] if axes is None else _indices(axes)
    if out is not None:
        _check("transpose with out=", {"a": a}, out)
        if _cannot_write():
            return _assign("transpose", out, _transpose(a, order))
        _transpose_into(out, a, order)
        return out
    # A compiled operator has no forward derivative, and PyTorch would take that for zero.
    if is_functionalized() or (
        torch.compiler.is_compiling() and (_is_in_forward_mode() or _is_in_a_transform())
    ):
        return a.permute(order).clone(memory_format=torch.contiguous_format)
    is_traced = torch.compiler.is_compiling() or torch.jit.is_tracing()
    return _transpose(a, order) if is_traced else _Transpose.apply(a, order)


def transpose_inplace(a: Any, axes: Sequence[int] | None) -> Any:
    _check("transpose_inplace", {"a": a}, None)
    if not a.is_contiguous():
        raise ValueError("transpose_inplace: a must be C-contiguous")
    order = list(range(a.ndim))[::-1] if axes is None else _indices(axes)
    shape = _torch_shapes.permuted(a.shape, order)
    holders = _torch.holders_of(a) if shape != list(a.shape) else []
    if _cannot_write():
        a.copy_(_transpose(a, order).view(a.shape))
    else:
        _transpose_inplace(a, order)
    for holder in holders:
        _torch.set_shape(holder, shape)
    return a


def contiguous(a: Any) -> Any:
    return a if a.is_contiguous() else transpose(a, range(a.ndim), None)


def copyto(dst: Any, src: Any) -> None:
    _check("copyto", {"src": src}, dst)
    src = _tensor(src, "copyto: src")
    if _cannot_write():
        _assign("copyto", dst, src.broadcast_to(torch.broadcast_shapes(src.shape, dst.shape)).clone())
    else:
        _copy_into(dst, src)


def _run(fields: Sequence[Any], operands: Mapping[str, Any], out: Any, leaders: Sequence[str] = ()) -> Any:
    """`fields` begin a recipe, and `operands` are in the order of its names."""
    operation = fields[0]
    outputs = out if isinstance(out, tuple) and operation == "evaluate" else (out,)
    for output in outputs:
        _check(operation if out is None else f"{operation} with out=", operands, output, out is None)
    values = [
        value if operation == "evaluate" and _is_number(value) else _tensor(value, f"{operation}: {name}")
        for name, value in operands.items()
    ]
    if not _needs_no_look(list(operands.values()), torch.compiler.is_compiling()):
        _check_meaning(fields, operands, values)
    if isinstance(out, torch.Tensor) and not _cannot_write():
        _torch_programs.run(fields, out, (), values)
        return out
    names = list(operands)
    places = [names.index(name) for name in leaders if name in names and not _is_number(operands[name])]
    result = _torch_programs.run(fields, None, places, values)
    if out is None:
        return result
    # PyTorch 2.4 cannot compile an operator that writes to a list.
    results = result if isinstance(result, tuple) else (result,)
    if len(results) != len(outputs):
        raise ValueError(f"{operation}: there are {len(results)} results, but {len(outputs)} outputs")
    for at, output in enumerate(outputs):
        _assign(operation, output, results[at])
    return out


def evaluate(
    expression: str, operands: Mapping[str, Any], out: Any, dtype: str | None, keeps_order: bool = False
) -> Any:
    names = names_in(expression)
    used = {name: operands[name] for name in names if name in operands}
    outputs = out if isinstance(out, tuple) else (out,)
    if len(used) < len(names) or not any(isinstance(v, torch.Tensor) for v in (*outputs, *used.values())):
        return UNTRACED.evaluate(expression, operands, out, dtype, keeps_order)
    return _run(("evaluate", expression, dtype), used, out, list(operands) if keeps_order else ())


def sum(a: Any, axis: int | Sequence[int] | None, dtype: str | None, keepdims: bool) -> Any:
    axes = None if axis is None else _indices(axis)
    return _run(_sum_fields(axes, dtype, keepdims), {"a": a}, None)


def multiply(fields: Sequence[Any], operands: Mapping[str, Any], out: Any) -> Any:
    return _run((*fields[:4], str(fields[4]) if fields[4] else 0), operands, out)


def uploaded(array: Any, values: Sequence[Any]) -> Any:
    device = next(value.device for value in values if isinstance(value, torch.Tensor))
    return _tensor(array, "fuse: an array").to(device)
