"""NumPy, and the libraries that take its arrays or its names."""

import ast
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from cases import Array, Case, ExpressionCase, MatmulCase, MemoryCase
from library import BLAS_DTYPES, MAX_PLAIN_OPERATIONS, Library, check_result, compiles_in_time, gpu_bytes
from programs import REDUCTIONS, called_name, function_of, hoist_views, make_function, parse, vocabulary_of
from workbench import Contender, Workbench


class NumPy(Library):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.module: Any = np
        self.version = np.__version__

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        return True

    @staticmethod
    def multiplies(case: MatmulCase, on_gpu: bool) -> bool:
        in_time = on_gpu or case.result_dtype in BLAS_DTYPES or case.operations <= MAX_PLAIN_OPERATIONS
        return in_time and "bfloat16" not in {*case.dtypes, case.result_dtype}

    @staticmethod
    def works_in_place(case: Case) -> bool:
        return True

    def in_place_transposer(self, case: Case) -> Contender:
        _, out = self.source_and_output(case)
        permuted = out.reshape(case.shape).transpose(case.axes)
        return self.into_output(lambda: self.module.copyto(out, permuted.copy(order="C")))

    def transposer(self, case: Case) -> Contender:
        source, out = self.source_and_output(case)
        permuted = source.transpose(case.axes)
        return self.into_output(lambda: self.module.copyto(out, permuted))

    def calling(self, case: ExpressionCase, function: Callable[..., Any], arrays: list[Any]) -> Contender:
        return self.into_new_array(case, lambda: self.module.asarray(function(*arrays), order="C"))

    def evaluator(self, case: ExpressionCase) -> Contender:
        return self.calling(
            case, function_of(case, case.expression, vocabulary_of(self.module)), self.operands(case)
        )

    def multiplier(self, case: MatmulCase) -> Contender:
        a, b, out = self.factors_and_output(case)
        matmul, dtype = self.module.matmul, out.dtype
        if case.dtypes == {case.result_dtype}:
            return self.into_output(lambda: matmul(a, b, out=out))
        return self.into_output(lambda: matmul(a.astype(dtype), b.astype(dtype), out=out))


class NumExpr(Library):
    """It computes in 32 bits or more, and casts to the dtype of the output."""

    def __init__(self, workbench: Workbench) -> None:
        os.environ["NUMEXPR_MAX_THREADS"] = str(workbench.threads)
        import numexpr

        super().__init__(workbench)
        self.numexpr = numexpr
        self.version = numexpr.__version__
        numexpr.set_num_threads(workbench.threads)

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        # Its sums use one thread and the operand's own width.
        return isinstance(case, ExpressionCase) and not any(
            called_name(node) in REDUCTIONS for node in ast.walk(parse(case))
        )

    def evaluator(self, case: ExpressionCase) -> Contender:
        root = parse(case)
        match root:
            case ast.Call(func=ast.Attribute(attr="astype", value=uncast)):
                root = uncast
        program = hoist_views(case, root)
        views = dict(zip(program.views, program.make_views(case, self.operands(case), np), strict=True))
        out = self.wrap(self.workbench.buffers.output, self.workbench.layout(case).result)
        return self.into_output(lambda: self.numexpr.evaluate(program.body, views, out=out, casting="unsafe"))


class CuPy(NumPy):
    wraps_gpu_memory = True

    def __init__(self, workbench: Workbench) -> None:
        import cupy

        super().__init__(workbench)
        self.module = cupy
        self.version = cupy.__version__

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        return Library.accepts(case)

    @staticmethod
    def address_of(array: Any) -> int:
        return int(array.data.ptr)

    def wrap(self, address: int, array: Array) -> Any:
        return (
            self.module.asarray(gpu_bytes(address, array.bytes))
            .view(np.dtype(array.dtype))
            .reshape(array.shape)
        )


class CuPyFuse(CuPy):
    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        return isinstance(case, ExpressionCase)

    multiplies = staticmethod(Library.multiplies)

    def evaluator(self, case: ExpressionCase) -> Contender:
        program = hoist_views(case, parse(case))
        function = make_function(program.views, program.body, vocabulary_of(self.module))
        # The default is the function's name, and "<lambda>" is none in C.
        fused = self.module.fuse(kernel_name="fused")(function)
        return self.calling(case, fused, program.make_views(case, self.operands(case), self.module))


class Jax(Library):
    """JAX owns its arrays and its stream, so its input is uploaded and its work is awaited on the host."""

    def __init__(self, workbench: Workbench) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        super().__init__(workbench)
        if not workbench.on_gpu:
            jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_enable_x64", True)
        # Its results are read by their addresses, so they must be on the workbench's device.
        if jax.default_backend() != ("gpu" if workbench.on_gpu else "cpu"):
            raise ImportError(f"JAX {jax.__version__} cannot use this device")
        self.jax = jax
        self.version = jax.__version__
        self.compiled: dict[ExpressionCase, Callable[..., Any]] = {}

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        return compiles_in_time(case)

    def prepare(self, case: MemoryCase) -> None:
        case = case.as_expression()
        blanks = [
            self.jax.ShapeDtypeStruct(operand.shape, np.dtype(operand.dtype)) for operand in case.operands
        ]
        function = function_of(case, case.expression, vocabulary_of(self.jax.numpy))
        self.compiled[case] = self.jax.jit(function).lower(*blanks).compile()

    def evaluator(self, case: ExpressionCase) -> Contender:
        function, expected = self.compiled[case], self.workbench.layout(case).result
        on_host = self.operands(case, self.workbench.buffers.host_input)
        operands = [self.jax.device_put(array).block_until_ready() for array in on_host]
        results: list[Any] = []

        def run(count: int) -> None:
            for _ in range(count):
                results[:] = [*results[-1:], function(*operands)]
            # On a GPU the newest call stays in flight. A batch then begins and ends at the same point in a
            # call, and the time that the host takes to wake up cancels out.
            results[0 if self.workbench.on_gpu else -1].block_until_ready()

        def finish() -> int:
            check_result(results[-1], expected)
            return int(results[-1].block_until_ready().unsafe_buffer_pointer())

        return Contender(run, finish)
