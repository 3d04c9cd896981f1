"""What all the other libraries share. Each does a case in the fastest way that its manual offers.

Each is imported when its `Library` is made, so a process pays only for the one that it scores.
"""

import ctypes
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from cases import AnyCase, Array, Case, ExpressionCase, MatmulCase, MemoryCase
from workbench import Contender, Workbench

# Above this rank the compilers can take minutes over one case.
MAX_COMPILED_RANK = 9

BLAS_DTYPES = {"float32", "float64", "complex64", "complex128"}
# What a plain loop on the CPU does in about a second. A case is run several times.
MAX_PLAIN_OPERATIONS = 3e8


def host_array(address: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    memory = (ctypes.c_byte * (int(np.prod(shape)) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


def gpu_bytes(address: int, size: int) -> SimpleNamespace:
    """Device memory in the form that PyTorch and CuPy wrap without a copy."""
    interface = {"version": 2, "data": (address, False), "typestr": "|u1", "shape": (size,), "strides": None}
    return SimpleNamespace(__cuda_array_interface__=interface)


def has_numbers(case: MemoryCase) -> bool:
    return isinstance(case, ExpressionCase) or not case.dtype.startswith("opaque")


def compiles_in_time(case: MemoryCase) -> bool:
    operands = case.as_expression().operands
    return has_numbers(case) and all(len(operand.shape) <= MAX_COMPILED_RANK for operand in operands)


def check_result(result: Any, expected: Array) -> None:
    """Libraries promote in different ways, and a result of another size is not the same work."""
    dtype, shape = str(result.dtype).removeprefix("torch."), tuple(result.shape)
    # PyTorch's sum of unsigned integers is signed, but has the same bits.
    if (dtype.removeprefix("u"), shape) != (expected.dtype.removeprefix("u"), expected.shape):
        raise TypeError(f"the result is {dtype} {shape}, not {expected.dtype} {expected.shape}")


class Library:
    # Whether `prepare` is slow enough to be worth sharing out among processes.
    compiles_slowly = False
    # Whether `wrap` gives arrays that are on a GPU when the workbench is.
    wraps_gpu_memory = False

    def __init__(self, workbench: Workbench) -> None:
        self.workbench = workbench
        self.version = ""

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        return has_numbers(case)

    @staticmethod
    def works_in_place(case: Case) -> bool:
        """Whether it can leave the result where the input was, even if through a copy of it all."""
        return False

    @staticmethod
    def multiplies(case: MatmulCase, on_gpu: bool) -> bool:
        """Whether it can, and in reasonable time."""
        return False

    def prepare(self, case: MemoryCase) -> None:
        """Compiles, and runs nothing: other processes are preparing at the same time."""

    def contender(self, case: AnyCase) -> Contender:
        if isinstance(case, MatmulCase):
            return self.multiplier(case)
        if isinstance(case, Case):
            return self.in_place_transposer(case) if case.is_in_place else self.transposer(case)
        return self.evaluator(case)

    def in_place_transposer(self, case: Case) -> Contender:
        raise NotImplementedError

    def transposer(self, case: Case) -> Contender:
        return self.evaluator(case.as_expression())

    def evaluator(self, case: ExpressionCase) -> Contender:
        raise NotImplementedError

    def multiplier(self, case: MatmulCase) -> Contender:
        raise NotImplementedError

    def wrap(self, address: int, array: Array) -> Any:
        """The library's own kind of array, over the workbench's memory."""
        return host_array(address, np.dtype(array.dtype), array.shape)

    @staticmethod
    def address_of(array: Any) -> int:
        return int(array.ctypes.data)

    def operands(self, case: ExpressionCase | MatmulCase, address: int | None = None) -> list[Any]:
        start = address or self.workbench.buffers.input
        places = zip(self.workbench.layout(case).offsets, case.operands, strict=True)
        return [self.wrap(start + offset, operand) for offset, operand in places]

    def factors_and_output(self, case: MatmulCase) -> list[Any]:
        pairs = zip(self.operands(case), case.transposed, strict=True)
        factors = [array.swapaxes(-1, -2) if swapped else array for array, swapped in pairs]
        return [*factors, self.wrap(self.workbench.buffers.output, self.workbench.layout(case).result)]

    def source_and_output(self, case: Case) -> tuple[Any, Any]:
        buffers, dtype = self.workbench.buffers, case.stand_in_dtype
        return self.wrap(buffers.input, Array("", dtype, case.shape)), self.wrap(
            buffers.output, Array("", dtype, case.out_shape)
        )

    def into_output(self, call: Callable[[], object]) -> Contender:
        def run(count: int) -> None:
            for _ in range(count):
                call()

        return Contender(run, lambda: self.workbench.buffers.output)

    def into_new_array(self, case: ExpressionCase | MatmulCase, call: Callable[[], Any]) -> Contender:
        """`call` returns an array in C order."""
        expected = self.workbench.layout(case).result
        result: list[Any] = []

        def run(count: int) -> None:
            for _ in range(count):
                result.clear()  # So that an allocator can hand out the same memory again.
                result.append(call())

        def finish() -> int:
            check_result(result[0], expected)
            return self.address_of(result[0])

        return Contender(run, finish)
