"""Transom on NumPy's arrays, through bridge.cpp, which is built beside $TRANSOM_COMMAND or in build/."""

import ctypes as c
import functools
import os
from pathlib import Path

import numpy as np

from values import DTYPES, MINIFLOATS, is_bfloat16

BUILD = Path(os.environ.get("TRANSOM_COMMAND", Path(__file__).parents[2] / "build" / "transom")).parent
INVALID_ARGUMENT = 1


class RefusedError(Exception):
    """Transom found the input invalid."""


class DType(c.Structure):
    _fields_ = (("kind", c.c_int32), ("size", c.c_size_t))


class View(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("dtype", DType),
        ("device", c.c_int32 * 2),
        ("rank", c.c_size_t),
        ("shape", c.c_int64 * 64),
        ("strides", c.c_int64 * 64),
    )


class OperandValue(c.Union):
    _fields_ = (("view", c.POINTER(View)), ("integer", c.c_uint64), ("parts", c.c_double * 2))


class Operand(c.Structure):
    _fields_ = (("name", c.c_char_p), ("kind", c.c_int32), ("value", OperandValue))


class Region(c.Structure):
    _fields_ = (("data", c.c_void_p), ("bytes", c.c_size_t))


class Call(c.Structure):
    _fields_ = (
        ("text", c.c_char_p),
        ("operand_count", c.c_size_t),
        ("operands", c.POINTER(Operand)),
        ("dtype", c.POINTER(DType)),
        ("transforms", c.c_char_p),
    )


@functools.cache
def module():
    loaded = c.CDLL(str(BUILD.resolve() / "tests" / "numpy" / "libtransom_numpy_bridge.so"))
    loaded.transom_last_error.restype = c.c_char_p
    return loaded


def check(status):
    if status != 0:
        message = module().transom_last_error().decode()
        raise RefusedError(message) if status == INVALID_ARGUMENT else AssertionError(message)


def kind_and_size(dtype):
    if dtype in MINIFLOATS:
        return 7 + MINIFLOATS.index(dtype), 1
    return 5 if is_bfloat16(dtype) else {"b": 1, "i": 2, "u": 3, "f": 4, "c": 6}[dtype.kind], dtype.itemsize


FROM_C = {kind_and_size(dtype): dtype for dtype in DTYPES + MINIFLOATS}


def to_view(array):
    return View(array.ctypes.data, kind_and_size(array.dtype), (0, 0), array.ndim, array.shape, array.strides)


def to_operand(name, value):
    if isinstance(value, np.ndarray):
        return Operand(name.encode(), 0, OperandValue(view=c.pointer(to_view(value))))
    if isinstance(value, int):
        kind = 1 if isinstance(value, bool) else 2 if value < 2**63 else 3
        return Operand(name.encode(), kind, OperandValue(integer=value % 2**64))
    kind = 4 if isinstance(value, float) else 5
    return Operand(name.encode(), kind, OperandValue(parts=(value.real, value.imag)))


def to_call(text, operands, dtype):
    """`text` may be a pair, whose second item has transforms."""
    text, transforms = (text, "") if isinstance(text, str) else text
    listed = (Operand * len(operands))(*(to_operand(*item) for item in operands.items()))
    option = None if dtype is None else c.pointer(DType(*kind_and_size(dtype)))
    return c.byref(Call(text.encode(), len(operands), listed, option, transforms.encode()))


def owner(array):
    """The array whose memory this is a view of."""
    return owner(array.base) if isinstance(array.base, np.ndarray) else array


def why_no_gpu():
    return module().transom_last_error().decode() if module().bridge_find_gpu() != 0 else None


def results(text, operands, dtype=None):
    """The shape and the dtype of each."""
    views, count = (View * 128)(), c.c_size_t()
    check(module().bridge_results(to_call(text, operands, dtype), views, c.byref(count)))
    return [(tuple(v.shape[: v.rank]), FROM_C[v.dtype.kind, v.dtype.size]) for v in views[: count.value]]


def result(text, operands, dtype=None):
    (only,) = results(text, operands, dtype)
    return only


def evaluate(back_end, text, operands, out=None, dtype=None, seed=0):
    (only,) = evaluate_all(back_end, text, operands, None if out is None else [out], dtype, seed)
    return only


def evaluate_all(back_end, text, operands, outputs=None, dtype=None, seed=0):
    if outputs is None:
        outputs = [np.empty(*form) for form in results(text, operands, dtype)]
        for out in outputs:
            out.reshape(-1).view(np.uint8).fill(0xA5)
    arrays = [value for value in (*outputs, *operands.values()) if isinstance(value, np.ndarray)]
    owners = {id(array): array for array in map(owner, arrays)}
    regions = [Region(array.ctypes.data, array.nbytes) for array in owners.values() if array.size > 0]
    listed = c.c_size_t(len(regions)), (Region * len(regions))(*regions)
    call = to_call(text, operands, dtype)
    views = c.c_size_t(len(outputs)), (View * len(outputs))(*map(to_view, outputs))
    check(module().bridge_evaluate(call, *views, back_end.encode(), seed, *listed))
    return outputs


def verify(array, text, operands, dtype=None, which=0):
    """Raises if `reference::verify` finds an element wrong. Returns how many it could not decide."""
    undecided = c.c_int64()
    check(
        module().bridge_verify(
            to_call(text, operands, dtype), c.byref(to_view(array)), c.c_size_t(which), c.byref(undecided)
        )
    )
    return undecided.value
