"""The other libraries by name, and which of them are scored on each kind of device."""

from cases import AnyCase, Case, MatmulCase
from library import Library
from matrix_libraries import CuBlas, Mkl, OpenBlas, OpenCV
from numpy_libraries import CuPy, CuPyFuse, Jax, NumExpr, NumPy
from torch_libraries import Torch, TorchCompile

LIBRARIES: dict[str, type[Library]] = {
    "numpy": NumPy,
    "numexpr": NumExpr,
    "torch": Torch,
    "torch.compile": TorchCompile,
    "jax": Jax,
    "cupy": CuPy,
    "cupy.fuse": CuPyFuse,
    "cublas": CuBlas,
    "opencv": OpenCV,
    "openblas": OpenBlas,
    "mkl": Mkl,
}

# Strongest first, since a run that is cut short keeps what it has.
GPU_LIBRARIES = ["torch.compile", "jax", "cupy.fuse", "cublas", "torch", "cupy"]
CPU_LIBRARIES = ["numexpr", "torch", "mkl", "opencv", "openblas", "numpy"]
# Scored on the CPU only when asked for by name.
CPU_COMPILERS = ["torch.compile", "jax"]


def accepted_cases(name: str, cases: list[AnyCase], device: str) -> list[AnyCase]:
    library, on_gpu = LIBRARIES[name], device != "cpu"

    def accepts(case: AnyCase) -> bool:
        if isinstance(case, MatmulCase):
            return library.multiplies(case, on_gpu)
        if isinstance(case, Case) and case.is_in_place and not library.works_in_place(case):
            return False
        return library.accepts(case)

    return [case for case in cases if accepts(case)]
