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

from transom import _direct, _meaning, _numpy, _torch, _torch_shapes

names_in = torch.compiler.assume_constant_result(lambda expression: _direct.names_in(expression))

# _direct, for calls on other arrays from a function that is being compiled. Dynamo cannot trace into it.
UNTRACED = SimpleNamespace(
    **{name: torch.compiler.disable(value) for name, value in vars(_direct).items() if isfunction(value)}
    | {"names_in": names_in}
)

untraced = torch.compiler.disable(lambda function, arguments, named: function(*arguments, **named))


def _define(
    name: str,
    parameters: str,
    run: Callable[..., Any],
    fake: Callable[..., Any] | None,
    into: bool = True,
    returns: str = "Tensor",
) -> tuple[Any, Any]:
    """The operator that returns its result, and the one that writes to `out`. `run` takes `out` first."""
    run = torch.compiler.disable(run)  # After a graph break, Dynamo would otherwise follow it in.
    returning = writing = None
    if fake is not None:
        returning = torch.library.custom_op(
            f"transom::{name}",
            lambda *arguments: run(None, *arguments),
            mutates_args=(),
            schema=f"({parameters}) -> {returns}",
        )
        returning.register_fake(fake)
    if into:

        def write(out: Any, *arguments: Any) -> None:
            run(out, *arguments)

        writing = torch.library.custom_op(
            f"transom::{name}_into",
            write,
            mutates_args=("out",),
            schema=f"(Tensor(a!) out, {parameters}) -> ()",
        )
    return returning, writing


def _run_evaluate(
    out: Any, expression: str, kinds: str, tensors: list[Any], numbers: list[Any], dtype: str | None
) -> Any:
    values = _torch_shapes.interleave(kinds, tensors, numbers)
    operands = dict(zip(_direct.names_in(expression), values, strict=True))
    return _torch_shapes.as_list(_direct.evaluate(expression, operands, out, dtype))


def _run_transpose_inplace(a: Any, axes: list[int]) -> None:
    """An operator may change the elements of a tensor, but not its shape."""
    if list(a.shape) != _torch_shapes.permuted(a.shape, axes):
        _torch.check_no_header(a)
    _direct.transpose_inplace(a, axes, reshapes=False)


_transpose, _transpose_into = _define(
    "transpose",
    "Tensor a, int[] axes",
    lambda out, a, axes: _direct.transpose(a, axes, out),
    _torch_shapes.transpose,
)
_, _transpose_inplace = _define("transpose_inplace", "int[] axes", _run_transpose_inplace, None)
_, _copy_into = _define("copy", "Tensor src", _direct.copyto, None)
_evaluate, _evaluate_into = _define(
    "evaluate",
    "str expression, str kinds, Tensor[] tensors, Scalar[] numbers, str? dtype",
    _run_evaluate,
    _torch_shapes.evaluate,
    returns="Tensor[]",
)
_sum, _ = _define(
    "sum",
    "Tensor a, int[]? axes, str? dtype, bool keepdims",
    lambda _out, *arguments: _direct.sum(*arguments),
    _torch_shapes.sum,
    into=False,
)
_matmul, _matmul_into = _define(
    "matmul",
    "Tensor a, Tensor b, str? dtype, str? device, str memory",
    lambda out, a, b, dtype, device, memory: _direct.matmul(a, b, out, dtype, device, memory or 0),
    _torch_shapes.matmul,
)


def _inverse(axes: list[int]) -> list[int]:
    forwards = [axis % len(axes) for axis in axes]
    return [forwards.index(axis) for axis in range(len(axes))]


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
        return transpose(gradient, _inverse(ctx.axes), None), None

    @staticmethod
    def jvp(ctx: Any, tangent: Any, _axes: None) -> Any:
        return transpose(tangent, ctx.axes, None)

    @staticmethod
    def vmap(_info: Any, batch_axes: tuple[int, Any], a: Any, axes: list[int]) -> tuple[Any, int]:
        stack = a.movedim(batch_axes[0], 0)
        return transpose(stack, [0, *(axis if axis < 0 else axis + 1 for axis in axes)], None), 0


_transpose.register_autograd(_Transpose.backward, setup_context=_Transpose.setup_context)


def _needs_no_look(value: Any) -> bool:
    """While compiling, whether the value is of a type that can mean nothing but its elements."""
    if isinstance(value, (list, tuple)):
        return all(_needs_no_look(item) for item in value)
    return isinstance(value, (torch.Tensor, int, float, complex, np.generic)) or type(value) is np.ndarray


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _array(value: Any, what: str) -> Any:
    array = _numpy.as_array(value, what)
    return array if array.dtype.isnative else _numpy.in_native_order(array)


def _tensor(value: Any, what: str) -> Any:
    """A copy, since a tensor can have neither negative strides nor read-only memory."""
    if isinstance(value, torch.Tensor):
        return value
    is_traced = torch.compiler.is_compiling() and _needs_no_look(value)
    return torch.as_tensor(np.array(value if is_traced else _array(value, what)))


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _check_arithmetic(
    expression: str | None, operands: Mapping[str, Any], values: list[Any], dtype: str | None
) -> None:
    _meaning.check_byte_order(expression or "", operands)
    kinds: list[type] = [type(value) for value in operands.values()]
    if not all(map(_meaning.is_ordinary, kinds)):
        computation = _direct.MATMUL if expression is None else _direct.parse(expression)[0]
        _meaning.check_arithmetic(computation, operands, _torch_shapes.stand_ins(values, int), dtype)


def _values(expression: str | None, operands: Mapping[str, Any], dtype: str | None) -> list[Any]:
    """Tensors and numbers, for an expression or else for `matmul`."""
    operation = "matmul" if expression is None else "evaluate"
    values = [
        value
        if expression is not None and _direct.is_number(value)
        else _tensor(value, f"{operation}: {name}")
        for name, value in operands.items()
    ]
    if not (torch.compiler.is_compiling() and _needs_no_look(list(operands.values()))):
        _check_arithmetic(expression, operands, values, dtype)
    return values


def _is_functionalized() -> bool:
    """`torch.func.functionalize` takes no `autograd.Function`, and no operator of ours that writes."""
    if torch.compiler.is_compiling():
        return False
    transforms = torch._C._functorch.get_interpreter_stack() or ()
    return any(transform.key() == torch._C._functorch.TransformType.Functionalize for transform in transforms)


def _assign(operation: str, out: Any, result: Any) -> Any:
    """In place of an operator that writes."""
    if out.dtype != result.dtype:
        raise TypeError(f"{operation}: the result is {result.dtype}, but the output is {out.dtype}")
    if out.shape != result.shape:
        raise ValueError(
            f"{operation}: the result has shape {tuple(result.shape)}, but out has shape {tuple(out.shape)}"
        )
    return out.copy_(result)


def _call(operation: str, returning: Any, writing: Any, out: Any, *arguments: Any) -> Any:
    if out is None:
        return returning(*arguments)
    if _is_functionalized():
        return _assign(operation, out, returning(*arguments))
    writing(out, *arguments)
    return out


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


def _check(operation: str, inputs: Mapping[str, Any], out: Any) -> None:
    """For a call that has no gradient."""
    if out is not None and not isinstance(out, torch.Tensor):
        raise TypeError(
            f"{operation}: the output must be a tensor, since an input is traced or is of a subclass"
        )
    first = None
    for name, value in {**inputs, "the output": out}.items():
        if not isinstance(value, torch.Tensor):
            continue
        if (value.requires_grad and torch.is_grad_enabled()) or _may_have_tangent(value):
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
        return _call("transpose", _transpose, _transpose_into, out, a, order)
    # A compiled operator has no forward derivative, and PyTorch would take that for zero.
    if _is_functionalized() or (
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
    if _is_functionalized():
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
    if _is_functionalized():
        _assign("copyto", dst, src.broadcast_to(torch.broadcast_shapes(src.shape, dst.shape)).clone())
    else:
        _copy_into(dst, src)


def evaluate(expression: str, operands: Mapping[str, Any], out: Any, dtype: str | None) -> Any:
    names = names_in(expression)
    used = {name: operands[name] for name in names if name in operands}
    outputs = out if isinstance(out, tuple) else (out,)
    if len(used) < len(names) or not any(isinstance(v, torch.Tensor) for v in (*outputs, *used.values())):
        return UNTRACED.evaluate(expression, operands, out, dtype)
    for output in outputs:
        _check("evaluate", used, output)
    values = _values(expression, used, dtype)
    kinds = "".join(["n" if _direct.is_number(value) else "t" for value in values])
    tensors = [value for value in values if not _direct.is_number(value)]
    numbers = [value for value in values if _direct.is_number(value)]
    if isinstance(out, torch.Tensor) and not _is_functionalized():
        _evaluate_into(out, expression, kinds, tensors, numbers, dtype)
        return out
    result = _torch_shapes.from_list(_evaluate(expression, kinds, tensors, numbers, dtype))
    if out is None:
        return result
    # PyTorch 2.4 cannot compile an operator that writes to a list.
    results = result if isinstance(result, tuple) else (result,)
    if len(results) != len(outputs):
        raise ValueError(f"evaluate: there are {len(results)} results, but {len(outputs)} outputs")
    for at, output in enumerate(outputs):
        _assign("evaluate", output, results[at])
    return out


def sum(a: Any, axis: int | Sequence[int] | None, dtype: str | None, keepdims: bool) -> Any:
    _check("sum", {"a": a}, None)
    return _sum(a, None if axis is None else _indices(axis), dtype, keepdims)


def matmul(a: Any, b: Any, out: Any, dtype: str | None, device: str | None, memory: int | str) -> Any:
    _check("matmul", {"a": a, "b": b}, out)
    a, b = _values(None, {"a": a, "b": b}, dtype)
    limit = str(memory) if memory != 0 else ""
    return _call("matmul", _matmul, _matmul_into, out, a, b, dtype, device, limit)
