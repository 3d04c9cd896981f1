"""The libraries that only transpose matrices."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cases import Case, Matrix, MemoryCase
from library import Library, host_array
from workbench import Contender, Workbench


def load_library(names: list[str]) -> ctypes.CDLL:
    for name in names:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    raise ImportError(f"cannot load {names[0]}")


def matrix_of(case: Case) -> Matrix:
    matrix = case.as_matrix()
    assert matrix is not None
    return matrix


class OpenCV(Library):
    def __init__(self, workbench: Workbench) -> None:
        import cv2

        super().__init__(workbench)
        self.cv2 = cv2
        self.version = cv2.__version__
        cv2.setNumThreads(workbench.threads)

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        matrix = case.as_matrix() if isinstance(case, Case) else None
        return matrix is not None and matrix.element_bytes in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)

    @staticmethod
    def works_in_place(case: Case) -> bool:
        matrix = case.as_matrix()
        return matrix is not None and matrix.rows == matrix.columns

    def in_place_transposer(self, case: Case) -> Contender:
        matrix = matrix_of(case)
        shape = (matrix.rows, matrix.columns, matrix.element_bytes)
        array = host_array(self.workbench.buffers.output, np.dtype("uint8"), shape)
        return self.into_output(lambda: self.cv2.transpose(array, array))

    def transposer(self, case: Case) -> Contender:
        # OpenCV picks its loop by the size of a pixel, whatever its channels are.
        matrix, byte = matrix_of(case), np.dtype("uint8")
        buffers = self.workbench.buffers
        source = host_array(buffers.input, byte, (matrix.rows, matrix.columns, matrix.element_bytes))
        out = host_array(buffers.output, byte, (matrix.columns, matrix.rows, matrix.element_bytes))
        return self.into_output(lambda: self.cv2.transpose(source, out))


class Blas(Library):
    """Scales by one while it transposes, so any element of the size of a BLAS number will do."""

    @staticmethod
    def accepts(case: MemoryCase) -> bool:
        matrix = case.as_matrix() if isinstance(case, Case) else None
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
        self.api = load_library(["libopenblas.so.0", "libopenblas.so"])
        self.api.openblas_get_config.restype = ctypes.c_char_p
        self.version = self.api.openblas_get_config().decode().split()[1]

    @staticmethod
    def works_in_place(case: Case) -> bool:
        return True

    def routine(self, name: str, matrix: Matrix) -> Callable[..., object]:
        """It still needs the pointers and their leading dimensions."""
        function = getattr(self.api, f"cblas_{self.letter(matrix)}{name}")
        one = {4: ctypes.c_float(1), 8: ctypes.c_double(1), 16: self.number(matrix, 1)}[matrix.element_bytes]
        return partial(function, self.ROW_MAJOR, self.TRANSPOSE, matrix.rows, matrix.columns, one)

    def transposer(self, case: Case) -> Contender:
        matrix, (source, out) = matrix_of(case), self.pointers()
        return self.into_output(
            partial(self.routine("omatcopy", matrix), source, matrix.columns, out, matrix.rows)
        )

    def in_place_transposer(self, case: Case) -> Contender:
        matrix, (_, array) = matrix_of(case), self.pointers()
        return self.into_output(partial(self.routine("imatcopy", matrix), array, matrix.columns, matrix.rows))


class Mkl(Blas):
    class Complex(ctypes.Structure):
        _fields_ = (("real", ctypes.c_double), ("imag", ctypes.c_double))

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        wheels = sorted(Path(sys.prefix).glob("lib/libmkl_rt.so*"))
        self.api = load_library(["libmkl_rt.so", *map(str, wheels)])
        self.api.MKL_Set_Num_Threads(workbench.threads)
        text = ctypes.create_string_buffer(256)
        self.api.MKL_Get_Version_String(text, len(text))
        self.version = text.value.decode().partition("Version ")[2].split()[0].partition("-")[0]

    @staticmethod
    def works_in_place(case: Case) -> bool:
        return True

    def routine(self, name: str, matrix: Matrix, *arguments: ctypes.c_void_p | int) -> Contender:
        function = getattr(self.api, f"MKL_{self.letter(matrix).upper()}{name}")
        one = {4: ctypes.c_float(1), 8: ctypes.c_double(1), 16: self.Complex(1, 0)}[matrix.element_bytes]
        rest = (matrix.rows, matrix.columns, one, *arguments)
        wide = [ctypes.c_size_t(value) if isinstance(value, int) else value for value in rest]
        return self.into_output(partial(function, ctypes.c_char(b"R"), ctypes.c_char(b"T"), *wide))

    def transposer(self, case: Case) -> Contender:
        matrix, (source, out) = matrix_of(case), self.pointers()
        return self.routine("omatcopy", matrix, source, matrix.columns, out, matrix.rows)

    def in_place_transposer(self, case: Case) -> Contender:
        matrix, (_, array) = matrix_of(case), self.pointers()
        return self.routine("imatcopy", matrix, array, matrix.columns, matrix.rows)


class CuBlas(Blas):
    AS_IS = 0
    TRANSPOSE = 1

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        wheels = [file for folder in sys.path for file in Path(folder).glob("nvidia/*/lib/libcublas.so.*")]
        toolkit = Path("/usr/local/cuda/lib64").glob("libcublas.so.*")
        self.api = load_library(["libcublas.so.13", "libcublas.so.12", *map(str, [*wheels, *toolkit])])
        self.handle = ctypes.c_void_p()
        self.check(self.api.cublasCreate_v2(ctypes.byref(self.handle)))
        version = ctypes.c_int()
        self.check(self.api.cublasGetVersion_v2(self.handle, ctypes.byref(version)))
        self.version = f"{version.value // 10000}.{version.value // 100 % 100}"

    @staticmethod
    def check(status: int) -> None:
        if status != 0:
            raise RuntimeError(f"cuBLAS returned status {status}")

    def transposer(self, case: Case) -> Contender:
        # C = 1 * A^T + 0 * C. In column-major terms the output has `rows` rows, and the input `columns`.
        matrix = matrix_of(case)
        rows, columns = matrix.rows, matrix.columns
        geam = getattr(self.api, f"cublas{self.letter(matrix).upper()}geam")
        source, out = self.pointers()
        a = (self.number(matrix, 1), source, columns)
        b = (self.number(matrix, 0), out, rows)
        return self.into_output(
            lambda: self.check(
                geam(self.handle, self.TRANSPOSE, self.AS_IS, rows, columns, *a, *b, out, rows)
            )
        )
