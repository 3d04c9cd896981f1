"""How each peer does a case, in the fastest way that its manual offers.

A peer imports its library when it is made, so a process pays only for the one that it scores.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from cases import Case, Matrix
from workbench import Contender, Workbench

# Above this rank the compilers can take minutes over one case.
MAX_COMPILED_RANK = 9


def numpy_dtype(case: Case) -> np.dtype[Any]:
    """A stand-in of the same size where NumPy lacks the dtype, or random bytes are no value of it."""
    if case.dtype.startswith("opaque"):
        return np.dtype(f"V{case.element_bytes}")
    return np.dtype({"bool": "uint8", "bfloat16": "float16"}.get(case.dtype, case.dtype))


def host_array(address: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
    memory = (ctypes.c_byte * (int(np.prod(shape)) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


def gpu_bytes(address: int, size: int) -> SimpleNamespace:
    """Device memory in the form that PyTorch and CuPy wrap without a copy."""
    interface = {"version": 2, "data": (address, False), "typestr": "|u1", "shape": (size,), "strides": None}
    return SimpleNamespace(__cuda_array_interface__=interface)


def load_library(names: list[str]) -> ctypes.CDLL:
    for name in names:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    raise ImportError(f"cannot load {names[0]}")


class Peer:
    # Whether `prepare` is slow enough to be worth sharing out among processes.
    compiles_slowly = False

    def __init__(self, workbench: Workbench) -> None:
        self.workbench = workbench
        self.version = ""

    @staticmethod
    def accepts(case: Case) -> bool:
        return not case.dtype.startswith("opaque")

    def prepare(self, case: Case) -> None:
        """Compiles, and runs nothing: other processes are preparing at the same time."""

    def contender(self, case: Case) -> Contender:
        raise NotImplementedError

    def into_output(self, call: Callable[[], object]) -> Contender:
        def run(count: int) -> None:
            for _ in range(count):
                call()

        return Contender(run, lambda: self.workbench.buffers.output)


class NumPy(Peer):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.version = np.__version__

    @staticmethod
    def accepts(case: Case) -> bool:
        return True

    def contender(self, case: Case) -> Contender:
        buffers = self.workbench.buffers
        source = host_array(buffers.input, numpy_dtype(case), case.shape).transpose(case.axes)
        out = host_array(buffers.output, numpy_dtype(case), case.out_shape)
        return self.into_output(lambda: np.copyto(out, source))


class CuPy(Peer):
    def __init__(self, workbench: Workbench) -> None:
        import cupy

        super().__init__(workbench)
        self.cupy = cupy
        self.version = cupy.__version__

    def contender(self, case: Case) -> Contender:
        def array(address: int, shape: tuple[int, ...]) -> Any:
            return self.cupy.asarray(gpu_bytes(address, case.bytes)).view(numpy_dtype(case)).reshape(shape)

        source = array(self.workbench.buffers.input, case.shape).transpose(case.axes)
        out = array(self.workbench.buffers.output, case.out_shape)
        return self.into_output(lambda: self.cupy.copyto(out, source))


class Torch(Peer):
    def __init__(self, workbench: Workbench) -> None:
        import torch

        super().__init__(workbench)
        self.torch = torch
        self.version = str(torch.__version__)
        self.device = "cuda" if workbench.on_gpu else "cpu"
        if workbench.on_gpu and not torch.cuda.is_available():
            raise ImportError(f"PyTorch {self.version} cannot use this GPU")
        torch.set_num_threads(workbench.threads)

    def dtype(self, case: Case) -> Any:
        return getattr(self.torch, numpy_dtype(case).name)

    def tensor(self, address: int, case: Case, shape: tuple[int, ...]) -> Any:
        if self.workbench.on_gpu:
            memory = self.torch.as_tensor(gpu_bytes(address, case.bytes), device="cuda")
        else:
            memory = self.torch.from_numpy(host_array(address, np.dtype("uint8"), (case.bytes,)))
        return memory.view(self.dtype(case)).view(shape).detach()

    def contender(self, case: Case) -> Contender:
        source = self.tensor(self.workbench.buffers.input, case, case.shape).permute(case.axes)
        out = self.tensor(self.workbench.buffers.output, case, case.out_shape)
        return self.into_output(lambda: out.copy_(source))


class TorchCompile(Torch):
    """Inductor, with static shapes. Its result comes from PyTorch's caching allocator, which costs no
    GPU time."""

    compiles_slowly = True

    def __init__(self, workbench: Workbench) -> None:
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        super().__init__(workbench)
        import torch._dynamo

        # Every case is a recompilation of one function. `fullgraph` makes any fallback to eager an error.
        torch._dynamo.config.recompile_limit = 1 << 20
        torch._dynamo.config.accumulated_recompile_limit = 1 << 20
        self.inductor = torch._dynamo.lookup_backend("inductor")
        self.compiled: dict[Case, Callable[[Any], Any]] = {}
        self.compile_only = False

    @staticmethod
    def accepts(case: Case) -> bool:
        return Peer.accepts(case) and len(case.shape) <= MAX_COMPILED_RANK

    def prepare(self, case: Case) -> None:
        # A kernel tunes its block sizes when it first runs, which has to wait until the device is quiet.
        def backend(graph: Any, inputs: Any) -> Callable[..., Any]:
            kernel = self.inductor(graph, inputs)
            return lambda *tensors: (None,) if self.compile_only else kernel(*tensors)

        axes = case.axes
        function = self.torch.compile(
            lambda a: a.permute(axes).contiguous(), backend=backend, dynamic=False, fullgraph=True
        )
        self.compile_only = True
        try:
            function(self.torch.empty(case.shape, dtype=self.dtype(case), device=self.device))
        finally:
            self.compile_only = False
        self.compiled[case] = function

    def contender(self, case: Case) -> Contender:
        function = self.compiled[case]
        source = self.tensor(self.workbench.buffers.input, case, case.shape)
        result: list[Any] = []

        def run(count: int) -> None:
            for _ in range(count):
                result.clear()
                result.append(function(source))

        return Contender(run, lambda: result[0].data_ptr())


class Jax(Peer):
    """JAX owns its arrays and its stream, so its input is uploaded and its work is awaited on the host."""

    def __init__(self, workbench: Workbench) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        if not workbench.on_gpu:
            os.environ["JAX_PLATFORMS"] = "cpu"
        import jax

        super().__init__(workbench)
        jax.config.update("jax_enable_x64", True)
        if workbench.on_gpu and jax.default_backend() != "gpu":
            raise ImportError(f"JAX {jax.__version__} cannot use this GPU")
        self.jax = jax
        self.version = jax.__version__
        self.compiled: dict[Case, Callable[[Any], Any]] = {}

    @staticmethod
    def accepts(case: Case) -> bool:
        return Peer.accepts(case) and len(case.shape) <= MAX_COMPILED_RANK

    def prepare(self, case: Case) -> None:
        like_input = self.jax.ShapeDtypeStruct(case.shape, numpy_dtype(case))
        self.compiled[case] = self.jax.jit(lambda a: a.transpose(case.axes)).lower(like_input).compile()

    def contender(self, case: Case) -> Contender:
        function = self.compiled[case]
        on_host = host_array(self.workbench.buffers.host_input, numpy_dtype(case), case.shape)
        source = self.jax.device_put(on_host).block_until_ready()
        results: list[Any] = []

        def run(count: int) -> None:
            for _ in range(count):
                results[:] = [*results[-1:], function(source)]
            # On a GPU the newest call stays in flight. A batch then begins and ends at the same point in a
            # call, and the time that the host takes to wake up cancels out.
            results[0 if self.workbench.on_gpu else -1].block_until_ready()

        return Contender(run, lambda: results[-1].block_until_ready().unsafe_buffer_pointer())


def matrix_of(case: Case) -> Matrix:
    matrix = case.as_matrix()
    assert matrix is not None
    return matrix


class OpenCV(Peer):
    def __init__(self, workbench: Workbench) -> None:
        import cv2

        super().__init__(workbench)
        self.cv2 = cv2
        self.version = cv2.__version__
        cv2.setNumThreads(workbench.threads)

    @staticmethod
    def accepts(case: Case) -> bool:
        matrix = case.as_matrix()
        return matrix is not None and matrix.element_bytes in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)

    def contender(self, case: Case) -> Contender:
        # OpenCV picks its loop by the size of a pixel, whatever its channels are.
        matrix, byte = matrix_of(case), np.dtype("uint8")
        buffers = self.workbench.buffers
        source = host_array(buffers.input, byte, (matrix.rows, matrix.columns, matrix.element_bytes))
        out = host_array(buffers.output, byte, (matrix.columns, matrix.rows, matrix.element_bytes))
        return self.into_output(lambda: self.cv2.transpose(source, out))


class Blas(Peer):
    """Scales by one while it transposes, so any element of the size of a BLAS number will do."""

    @staticmethod
    def accepts(case: Case) -> bool:
        matrix = case.as_matrix()
        return (
            matrix is not None
            and matrix.element_bytes in (4, 8, 16)
            and max(matrix.rows, matrix.columns) < 2**31
        )

    @staticmethod
    def letter(matrix: Matrix) -> str:
        return {4: "s", 8: "d", 16: "z"}[matrix.element_bytes]

    @staticmethod
    def number(matrix: Matrix, value: float) -> Any:
        """An array of the real part and an imaginary part of 0, which passes as a pointer to either type."""
        part = ctypes.c_float if matrix.element_bytes == 4 else ctypes.c_double
        return (part * 2)(value, 0)

    def pointers(self) -> tuple[ctypes.c_void_p, ctypes.c_void_p]:
        return ctypes.c_void_p(self.workbench.buffers.input), ctypes.c_void_p(self.workbench.buffers.output)


class OpenBlas(Blas):
    ROW_MAJOR = 101
    TRANSPOSE = 112

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.library = load_library(["libopenblas.so.0", "libopenblas.so"])
        self.library.openblas_get_config.restype = ctypes.c_char_p
        self.version = self.library.openblas_get_config().decode().split()[1]

    def contender(self, case: Case) -> Contender:
        matrix = matrix_of(case)
        rows, columns = matrix.rows, matrix.columns
        omatcopy = getattr(self.library, f"cblas_{self.letter(matrix)}omatcopy")
        one = {4: ctypes.c_float(1), 8: ctypes.c_double(1), 16: self.number(matrix, 1)}[matrix.element_bytes]
        source, out = self.pointers()
        return self.into_output(
            lambda: omatcopy(self.ROW_MAJOR, self.TRANSPOSE, rows, columns, one, source, columns, out, rows)
        )


class CuBlas(Blas):
    AS_IS = 0
    TRANSPOSE = 1

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        wheels = [file for folder in sys.path for file in Path(folder).glob("nvidia/*/lib/libcublas.so.*")]
        toolkit = Path("/usr/local/cuda/lib64").glob("libcublas.so.*")
        self.library = load_library(["libcublas.so.13", "libcublas.so.12", *map(str, [*wheels, *toolkit])])
        self.handle = ctypes.c_void_p()
        self.check(self.library.cublasCreate_v2(ctypes.byref(self.handle)))
        version = ctypes.c_int()
        self.check(self.library.cublasGetVersion_v2(self.handle, ctypes.byref(version)))
        self.version = f"{version.value // 10000}.{version.value // 100 % 100}"

    @staticmethod
    def check(status: int) -> None:
        if status != 0:
            raise RuntimeError(f"cuBLAS returned status {status}")

    def contender(self, case: Case) -> Contender:
        # C = 1 * A^T + 0 * C. In column-major terms the output has `rows` rows, and the input `columns`.
        matrix = matrix_of(case)
        rows, columns = matrix.rows, matrix.columns
        geam = getattr(self.library, f"cublas{self.letter(matrix).upper()}geam")
        source, out = self.pointers()
        a = (self.number(matrix, 1), source, columns)
        b = (self.number(matrix, 0), out, rows)
        return self.into_output(
            lambda: self.check(
                geam(self.handle, self.TRANSPOSE, self.AS_IS, rows, columns, *a, *b, out, rows)
            )
        )


PEERS: dict[str, type[Peer]] = {
    "numpy": NumPy,
    "torch": Torch,
    "torch.compile": TorchCompile,
    "jax": Jax,
    "cupy": CuPy,
    "cublas": CuBlas,
    "opencv": OpenCV,
    "openblas": OpenBlas,
}

# Strongest first, since a run that is cut short keeps what it has.
GPU_PEERS = ["torch.compile", "jax", "cublas", "torch", "cupy"]
CPU_PEERS = ["torch", "opencv", "openblas", "numpy"]
# Scored on the CPU only when asked for by name.
CPU_COMPILERS = ["torch.compile", "jax"]
