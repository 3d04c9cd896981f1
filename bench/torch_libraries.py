"""PyTorch, eager and compiled. The results of expressions come from its caching allocator, which costs no
GPU time."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from cases import Array, Case, ExpressionCase, MatmulCase, MemoryCase
from library import BLAS_DTYPES, MAX_PLAIN_OPERATIONS, Library, compiles_in_time, gpu_bytes, host_array
from programs import function_of, vocabulary_of
from workbench import Contender, Workbench

# Of the loops that PyTorch has for integers on the CPU, that for int32 is by far the fastest.
MAX_INT32_OPERATIONS = 2e10


def fits_int_mm(case: MatmulCase, on_gpu: bool) -> bool:
    """`torch._int_mm` is the only product of integers that PyTorch has on a GPU."""
    a, b = case.shapes
    widens = case.dtypes == {"int8"} and case.result_dtype == "int32"
    return widens and len(a) == len(b) == 2 and (not on_gpu or (a[0] > 16 and b[0] % 8 == b[1] % 8 == 0))


class Torch(Library):
    wraps_gpu_memory = True

    def __init__(self, workbench: Workbench) -> None:
        import torch

        super().__init__(workbench)
        self.torch = torch
        self.version = str(torch.__version__)
        self.device = "cuda" if workbench.on_gpu else "cpu"
        if workbench.on_gpu and not torch.cuda.is_available():
            raise ImportError(f"PyTorch {self.version} cannot use this GPU")
        torch.set_num_threads(workbench.threads)
        # The same work as Transom's: every sum in float32 or better.
        torch.set_float32_matmul_precision("highest")
        torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
        torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    @staticmethod
    def multiplies(case: MatmulCase, on_gpu: bool) -> bool:
        if case.result_dtype in BLAS_DTYPES:
            return True
        if on_gpu:
            return "float" in case.result_dtype or fits_int_mm(case, on_gpu)
        limit = MAX_INT32_OPERATIONS if case.result_dtype == "int32" else MAX_PLAIN_OPERATIONS
        return case.operations <= limit

    @staticmethod
    def works_in_place(case: Case) -> bool:
        return True

    def in_place_transposer(self, case: Case) -> Contender:
        _, out = self.source_and_output(case)
        permuted = out.view(case.shape).permute(case.axes)
        return self.into_output(lambda: out.copy_(permuted.contiguous()))

    def wrap(self, address: int, array: Array) -> Any:
        if self.workbench.on_gpu:
            memory = self.torch.as_tensor(gpu_bytes(address, array.bytes), device="cuda")
        else:
            memory = self.torch.from_numpy(host_array(address, np.dtype("uint8"), (array.bytes,)))
        return memory.view(getattr(self.torch, array.dtype)).view(array.shape).detach()

    @staticmethod
    def address_of(array: Any) -> int:
        return int(array.data_ptr())

    def function(self, case: ExpressionCase) -> Callable[..., Any]:
        torch = self.torch
        vocabulary = vocabulary_of(torch) | {
            "transpose": lambda x, axes=None: x.permute(axes or tuple(range(x.ndim))[::-1]),
            "min": torch.amin,
            "max": torch.amax,
            "conj": torch.conj_physical,
        }
        body = re.sub(r"\bastype\b", "to", case.expression)
        return function_of(case, f"({body}).contiguous()", vocabulary)

    def transposer(self, case: Case) -> Contender:
        source, out = self.source_and_output(case)
        permuted = source.permute(case.axes)
        return self.into_output(lambda: out.copy_(permuted))

    def evaluator(self, case: ExpressionCase) -> Contender:
        function, operands = self.function(case), self.operands(case)
        return self.into_new_array(case, lambda: function(*operands))

    def multiplier(self, case: MatmulCase) -> Contender:
        a, b, out = self.factors_and_output(case)
        torch = self.torch
        if fits_int_mm(case, self.workbench.on_gpu):
            return self.into_output(lambda: torch._int_mm(a, b, out=out))
        if a.ndim == 1:  # Otherwise PyTorch resizes the output.
            a, out = a.unsqueeze(0), out.unsqueeze(-2 if b.ndim > 1 else 0)
        if case.dtypes == {case.result_dtype}:
            return self.into_output(lambda: torch.matmul(a, b, out=out))
        return self.into_output(lambda: torch.matmul(a.to(out.dtype), b.to(out.dtype), out=out))


class TorchCompile(Torch):
    """Inductor, with static shapes."""

    compiles_slowly = True

    def __init__(self, workbench: Workbench) -> None:
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        super().__init__(workbench)
        import torch._dynamo

        # No number of cases may hit a limit. `fullgraph` makes any fallback to eager an error.
        torch._dynamo.config.recompile_limit = 1 << 20
        torch._dynamo.config.accumulated_recompile_limit = 1 << 20
        self.inductor = torch._dynamo.lookup_backend("inductor")
        self.compiled: dict[ExpressionCase, Callable[..., Any]] = {}
        self.compile_only = False

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        return compiles_in_time(case)

    multiplies = staticmethod(Library.multiplies)
    works_in_place = staticmethod(Library.works_in_place)

    def prepare(self, case: MemoryCase) -> None:
        # A kernel tunes its block sizes when it first runs, which has to wait until the device is quiet.
        def backend(graph: Any, inputs: Any) -> Callable[..., Any]:
            kernel = self.inductor(graph, inputs)
            return lambda *tensors: (None,) if self.compile_only else kernel(*tensors)

        case = case.as_expression()
        function = self.torch.compile(super().function(case), backend=backend, dynamic=False, fullgraph=True)
        blanks = [
            self.torch.empty(operand.shape, dtype=getattr(self.torch, operand.dtype), device=self.device)
            for operand in case.operands
        ]
        self.compile_only = True
        try:
            function(*blanks)
        finally:
            self.compile_only = False
        self.compiled[case] = function

    def function(self, case: ExpressionCase) -> Callable[..., Any]:
        return self.compiled[case]

    def transposer(self, case: Case) -> Contender:
        return self.evaluator(case.as_expression())
