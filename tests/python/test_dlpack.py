"""Producers of DLPack, old and new, and what each can get wrong."""

import ctypes

import numpy as np
import pytest
from frameworks import Exporter, assert_same, numbers

import transom

A = numbers((2, 3), np.int32)
# Offsets in DLManagedTensorVersioned.
MAJOR, FLAGS, BITS, LANES, STRIDES = 0, 24, 53, 54, 64

pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class OldExporter(Exporter):
    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__(stream=stream)


class ExporterWithoutCopy(Exporter):
    def __dlpack__(self, stream=None, max_version=None):
        return self.inner.__dlpack__(stream=stream, max_version=max_version)


class Altered(Exporter):
    def __init__(self, inner, alter):
        self.inner, self.alter = inner, alter

    def __dlpack__(self, **options):
        capsule = self.inner.__dlpack__(**options)
        self.alter(pointer_in(capsule, b"dltensor_versioned"))
        return capsule


def altered(array, offset, value):
    return Altered(array, lambda tensor: ctypes.memmove(tensor + offset, bytes([value]), 1))


@pytest.mark.parametrize("kind", [Exporter, ExporterWithoutCopy, OldExporter])
@pytest.mark.parametrize("dtype", ["bool", "uint16", "float16", "complex128"])
def test_any_dlpack_producer_will_do(kind, dtype):
    a = numbers((5, 8), dtype)[1:, ::-2]
    assert_same(transom.transpose(kind(a)), a.T)
    assert transom.transpose(kind(a[:0])).shape == (4, 0)
    out = np.zeros((4, 4), dtype)
    transom.evaluate("X + Y.T", X=kind(a), Y=a, out=kind(out))
    assert_same(out, a + a.T)


@pytest.mark.parametrize("kind", [Exporter, ExporterWithoutCopy])
def test_a_read_only_capsule_is_read_but_not_written(kind):
    a = np.broadcast_to(A, A.shape)
    assert_same(transom.transpose(kind(a)), A.T)
    with pytest.raises(ValueError, match="copyto: the output is read-only"):
        transom.copyto(kind(a), A)


class CopiesUnlessForbidden(Exporter):
    def __dlpack__(self, copy=None, **options):
        return self.inner.__dlpack__(copy=copy is not False, **options)


class CanOnlyCopy(Exporter):
    def __dlpack__(self, copy=None, **options):
        if copy is False:
            raise BufferError("it is compressed")
        return self.inner.__dlpack__(copy=True, **options)


class CopiesInSilence(Exporter):
    def __dlpack__(self, stream=None):
        return self.inner.copy().__dlpack__()


WRITERS = [
    lambda out: transom.copyto(out, A[:, :2].T),
    lambda out: transom.transpose(A[:, :2], out=out),
    lambda out: transom.evaluate("A.T", A=A[:, :2], out=out),
    lambda out: transom.matmul(A[:, :2].T, np.eye(2, dtype=np.int32), out=out),
    transom.transpose_inplace,
]


@pytest.mark.parametrize("write", WRITERS)
def test_a_copy_is_never_written_in_place_of_the_array(write):
    out = A[:, :2].copy()
    for copier in (CanOnlyCopy(out), CopiesInSilence(out), altered(out, FLAGS, 2)):
        with pytest.raises(ValueError, match=r"exports a copy|does not export its own memory"):
            write(copier)
        assert_same(transom.transpose(copier), A[:, :2].T)
    write(CopiesUnlessForbidden(out))
    assert_same(out, A[:, :2].T)


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [(MAJOR, 2, r"version 2\.\d+ of DLPack"), (BITS, 4, "1 x 4 bits"), (LANES, 2, "2 x 32 bits")],
)
def test_another_version_and_a_packed_dtype_are_refused(offset, value, message):
    with pytest.raises(TypeError, match=message):
        transom.transpose(altered(A, offset, value))


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32", "complex128"])
def test_negative_strides_as_cupy_exports_them(dtype):
    a = numbers((3, 4), dtype)[::-1, ::-2]

    def divide_unsigned(tensor):
        strides = ctypes.POINTER(ctypes.c_uint64).from_address(tensor + STRIDES)
        for axis, stride in enumerate(a.strides):
            strides[axis] = stride % 2**64 // a.itemsize

    assert_same(transom.transpose(Altered(a, divide_unsigned)), a.T)
