"""The workloads for PyTorch and JAX: the same source, with that library's operations in place of NumPy's."""

import ast
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import workloads

DTYPES = {name: np.dtype(getattr(workloads, name)).name for name in ("f32", "bf16", "u8", "e4m3", "e8m0")}


class _MethodsToFunctions(ast.NodeTransformer):
    """`x.name(...)` becomes `methods.name(x, ...)`, for the methods that a library has in another form."""

    def __init__(self, methods: dict[str, Any]) -> None:
        self.methods = methods

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        called = node.func
        if (
            isinstance(called, ast.Attribute)
            and called.attr in self.methods
            and ast.unparse(called.value) != "np"
        ):
            node.args.insert(0, called.value)
            called.value = ast.Name("methods", ast.Load())
        return node


def _ported(case: str, names: dict[str, Any], methods: dict[str, Any]) -> Callable[..., Any]:
    module = ast.parse(Path(workloads.__file__).read_text())
    module.body = [
        _MethodsToFunctions(methods).visit(node) for node in module.body if isinstance(node, ast.FunctionDef)
    ]
    # Dynamo looks a function's globals up by the name of its module.
    port = ModuleType(name := f"ported_workloads_{len(sys.modules)}")
    sys.modules[name] = port
    vars(port).update(names, methods=SimpleNamespace(**methods), Array=Any, Any=Any)
    exec(compile(ast.fix_missing_locations(module), workloads.__file__, "exec"), vars(port))
    function: Callable[..., Any] = getattr(port, workloads.CASES[case][0].__name__)
    return function


def for_torch(case: str) -> Callable[..., Any]:
    """Its results are contiguous, as the other libraries' are."""
    import torch

    def astype(x: Any, dtype: Any) -> Any:
        if dtype != "e2m1":
            return x.to(dtype)
        # PyTorch has no cast to FP4. A code counts the midpoints below the number, with ties to even.
        size, code = x.abs(), x.signbit().to(torch.uint8) << 3
        for at, midpoint in enumerate((0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5.0)):
            code = code + (size >= midpoint if at % 2 else size > midpoint)
        return code

    def pad(x: Any, widths: Any) -> Any:
        flat = [width for pair in widths[::-1] for width in pair]
        return torch.nn.functional.pad(x, flat) if any(flat) else x

    same = (
        "abs",
        "broadcast_to",
        "clip",
        "concatenate",
        "exp",
        "fft",
        "int32",
        "mean",
        "sqrt",
        "stack",
        "sum",
    )
    numpy = SimpleNamespace(
        **{name: getattr(torch, name) for name in same},
        max=lambda x, axis=(), keepdims=False: torch.amax(x, axis, keepdims),
        maximum=torch.clamp_min,
        pad=pad,
        roll=lambda x, shift, axis: torch.roll(x, shift, axis),
        split=lambda x, parts, axis: torch.chunk(x, parts, axis),
    )
    methods = {
        "astype": astype,
        "transpose": lambda x, *axes: x.permute(axes),
        "min": lambda x, axis: x.amin(axis),
        "var": lambda x, axis, keepdims: x.var(axis, correction=0, keepdim=keepdims),
        "std": lambda x, axis: x.std(axis, correction=0),
    }
    dtypes = {name: getattr(torch, dtype, None) for name, dtype in DTYPES.items()}
    function = _ported(case, {"np": numpy, "e2m1": "e2m1", **dtypes}, methods)

    def contiguous(*operands: Any) -> Any:
        result = function(*operands)
        return (
            tuple(part.contiguous() for part in result) if isinstance(result, tuple) else result.contiguous()
        )

    return contiguous


def for_jax(case: str) -> Callable[..., Any]:
    import jax

    def view(x: Any, dtype: Any) -> Any:
        if x.dtype == workloads.e2m1:  # JAX would pack two into a byte.
            return jax.lax.bitcast_convert_type(x, jax.numpy.uint4).astype(dtype)
        return x.view(dtype)

    dtypes = {name: getattr(workloads, name) for name in (*DTYPES, "e2m1")}
    return _ported(case, {"np": jax.numpy, **dtypes}, {"view": view})
