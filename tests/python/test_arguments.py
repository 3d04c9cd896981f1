"""What the functions take, and what they say of the rest."""

import array
import inspect

import ml_dtypes
import numpy as np
import pytest
from frameworks import Exporter, assert_same, numbers

import transom

A = numbers((2, 3), np.int32)


class OnVulkan(Exporter):
    def __dlpack_device__(self):
        return 7, 0


def read_only(a):
    view = a.view()
    view.flags.writeable = False
    return view


def test_lists_and_numbers_go_through_numpy():
    assert_same(transom.transpose([[1, 2, 3], [4, 5, 6]]), [[1, 4], [2, 5], [3, 6]])
    assert_same(transom.matmul([[1, 2]], [3.0, 4.0]), [11.0])
    assert_same(transom.contiguous([1, 2]), [1, 2])
    assert_same(transom.sum(7), 7)
    assert_same(transom.evaluate("k + 1", k=(1 << 63) - 2), (1 << 63) - 1)


def test_buffers_are_read_and_written_in_place():
    memory = bytearray(6)
    transom.transpose(memoryview(b"abcdef").cast("B", (2, 3)), out=memoryview(memory).cast("B", (3, 2)))
    assert memory == b"adbecf"
    doubles = array.array("d", [1, 2])
    transom.evaluate("x * 2", x=doubles, out=doubles)
    assert doubles.tolist() == [2, 4]


def test_a_mapped_file_is_written_and_a_subclass_gives_a_plain_array(tmp_path):
    mapped = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.int32, (3, 2))
    assert transom.transpose(A, out=mapped) is mapped
    assert_same(np.load(tmp_path / "a.npy"), A.T)
    assert type(transom.transpose(mapped)) is np.ndarray


def test_the_dtypes_of_ml_dtypes():
    a = numbers((4, 4), ml_dtypes.bfloat16)
    assert_same(transom.evaluate("A + A.T", A=a).astype(np.float32), (a + a.T).astype(np.float32))
    assert transom.sum(A, dtype="bfloat16").dtype == ml_dtypes.bfloat16
    small = numbers((3, 5), ml_dtypes.float8_e4m3fn)
    result = transom.transpose(small)
    assert result.dtype == small.dtype
    assert result.tobytes() == small.T.tobytes()
    for name in ("float8_e4m3fn", "float8_e8m0fnu", "float4_e2m1fn"):
        result = transom.evaluate(f"A.T.astype({name})", A=a)
        assert (result.dtype.name, result.tobytes()) == (name, a.T.astype(name).tobytes())
        assert transom.transpose(result).tobytes() == transom.evaluate("A", A=a, dtype=name).tobytes()


@pytest.mark.parametrize("dtype", ["float32", "f4", np.float32, np.dtype("float32")])
def test_a_dtype_has_many_spellings(dtype):
    assert_same(transom.matmul(A, A.T, dtype=dtype), (A @ A.T).astype(np.float32))


def test_a_mapping_may_hold_anything_else_and_keywords_come_first():
    scope = {"A": A, "k": 1, "m": object(), 3: None}
    assert_same(transom.evaluate("maximum(A, k)", scope, k=5), np.maximum(A, 5))


def test_an_expression_is_parsed_once():
    transom.evaluate("A * 17", A=A)
    before = transom._direct.parse.cache_info().misses
    assert_same(transom.evaluate("A * 17", A=A.T), A.T * 17)
    assert transom._direct.parse.cache_info().misses == before


FP8 = numbers((2, 3), ml_dtypes.float8_e5m2)
MISTAKES = [
    (lambda: transom.transpose(A, (0, 0)), ValueError, r"transpose: axes \(0, 0\) repeat axis 0"),
    (lambda: transom.transpose(A, (0, 2)), ValueError, "axis 2 is out of range"),
    (lambda: transom.transpose(A, (0, 1 << 70)), ValueError, "cannot fit"),
    (lambda: transom.transpose(A, (0.0, 1.0)), TypeError, "'float' object cannot be interpreted"),
    (lambda: transom.transpose(A, out=A.copy()), ValueError, r"shape \(3, 2\), but out has shape \(2, 3\)"),
    (lambda: transom.transpose(A[:1], out=np.zeros((3, 2), np.int32)), ValueError, "but out has shape"),
    (lambda: transom.transpose(A, out=np.zeros((3, 2))), TypeError, "float64 but the input is int32"),
    (
        lambda: transom.transpose(A, out=read_only(A.T.copy())),
        ValueError,
        "transpose: the output is read-only",
    ),
    (lambda: transom.transpose(A, out=[[0, 0]] * 3), TypeError, "out must be an array or a buffer, not list"),
    (lambda: transom.transpose(A.astype(object)), TypeError, "references to objects"),
    (lambda: transom.transpose(None), TypeError, r"a \(NoneType\) has dtype object"),
    (lambda: transom.transpose(np.zeros(2, "i4,O")), TypeError, "references to objects"),
    (lambda: transom.transpose(OnVulkan(A)), ValueError, "DLPack's type 7"),
    (lambda: transom.copyto(np.int32(0), np.int32(1)), TypeError, "dst must be an array"),
    (lambda: transom.copyto(b"ab", b"cd"), ValueError, "read-only"),
    (lambda: transom.copyto(A.copy(), A.T), ValueError, "copyto: an input of shape .* does not broadcast"),
    (lambda: transom.copyto(A.copy(), A.astype(">i4")), TypeError, "byte-swapped int32"),
    (lambda: transom.copyto(A.astype("M8[s]"), A.astype("M8[ms]")), TypeError, "never casts"),
    (lambda: transom.copyto(FP8.copy(), FP8.astype(ml_dtypes.float8_e4m3fn)), TypeError, "never casts"),
    (lambda: transom.evaluate("A +", A=A), ValueError, r"A \+\n +\^"),
    (lambda: transom.evaluate("A @ Alpha", A=A, alpha=A), ValueError, "no operand is named 'Alpha'.*'alpha'"),
    (lambda: transom.evaluate("A + A.T", A=A), ValueError, "do not broadcast"),
    (lambda: transom.evaluate("A", A), TypeError, "operands are given by name"),
    (lambda: transom.evaluate(A), TypeError, "must be a string"),
    (lambda: transom.evaluate("A", A=A, stream=0), TypeError, "'stream' is reserved"),
    (lambda: transom.evaluate("A", A=A, device="cpu"), TypeError, "'device' is reserved"),
    (lambda: transom.evaluate("A * k", A=A, k=1 << 64), OverflowError, "k does not fit"),
    (lambda: transom.evaluate("A * 2", A=FP8.astype(ml_dtypes.float8_e3m4)), TypeError, "A is float8_e3m4"),
    (lambda: transom.evaluate("A / 2", A=A, out=A.copy()), TypeError, "float64, but the output is int32"),
    (
        lambda: transom.evaluate("A", A=A, out=A.T.copy()),
        ValueError,
        r"the output is int32 of shape \(3, 2\)",
    ),
    (lambda: transom.evaluate("A", A=A, out=read_only(A.copy())), ValueError, "read-only"),
    (lambda: transom.evaluate("sum(A)", A=A, axis=0), TypeError, "'axis' is not in the expression"),
    (lambda: transom.evaluate("A * A", A=A, type=np.int64), TypeError, "'type' is not in the expression"),
    (lambda: transom.evaluate("abs(A)", A=A * 1j, dtype="float64"), TypeError, r"astype\(float64\)"),
    (lambda: transom.evaluate("where(A, A, k)", A=A.astype("u1"), k=-1), ValueError, "-1 is out of range"),
    (lambda: transom.evaluate("A @ A.transpose(-2, -1)", A=A[:, :2]), ValueError, r"write \.mT"),
    (lambda: transom.matmul(A / 9, A.T, dtype="int32"), TypeError, r"a is float64.*astype\(int32\)"),
    (lambda: transom.sum(A, dtype=bool), TypeError, r"astype\(bool\)"),
    (lambda: transom.sum(np.array(3), 1), ValueError, "sum: axis 1"),
    (lambda: transom.sum(A, 2), ValueError, "sum: axis 2"),
    (lambda: transom.sum(A, dtype="U3"), TypeError, "the dtype is"),
    (lambda: transom.sum(A, dtype=">f4"), TypeError, "the dtype is"),
    (lambda: transom.matmul(A, A), ValueError, r"matmul: .*\(2, 3\)"),
    (lambda: transom.matmul(A, 2), ValueError, "matmul: "),
    (lambda: transom.matmul(A, A.T, memory="lots"), ValueError, "memory is 'lots'"),
    (lambda: transom.matmul(A, A.T, memory=-1), ValueError, "memory is -1"),
    (lambda: transom.matmul(A, A.T, device="tpu"), ValueError, "tpu"),
    (lambda: transom.matmul(A, A.T, device="cuda:99"), RuntimeError, "cuda:99 is not available"),
    (lambda: transom.contiguous(np.broadcast_to(A[0, 0], (1 << 29, 1 << 29))), MemoryError, "allocate"),
    (lambda: transom.set_num_threads(-1), ValueError, "-1"),
]


@pytest.mark.parametrize(("call", "error", "message"), MISTAKES, ids=[mistake[2] for mistake in MISTAKES])
def test_a_mistake_raises_the_usual_exception_with_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_output_that_overlaps_itself_is_left_alone():
    memory = np.zeros(4, np.int32)
    with pytest.raises(ValueError, match="overlaps itself"):
        transom.copyto(np.lib.stride_tricks.as_strided(memory, (2, 3), (4, 4)), A)
    assert not memory.any()


def test_the_cpu_is_the_first_device():
    cpu = transom.devices()[0]
    assert cpu.device == "cpu"
    assert cpu.name
    assert cpu.memory_bytes > 0


def test_the_public_names_are_documented():
    assert all(inspect.getdoc(getattr(transom, name)) for name in transom.__all__)


def test_a_misspelt_keyword_is_not_ignored():
    a = np.ones(3)
    with pytest.warns(UserWarning, match="does not use the keyword 'output'"):
        transom.evaluate("A + 1", A=a, output=a)


def test_numpys_other_spellings_of_an_axis_and_a_dtype():
    total = transom.sum(np.ones((2, 3), bool), np.array(1), dtype="intc")
    assert (total.tolist(), total.dtype) == ([3, 3], np.int64)


@pytest.mark.parametrize("dtype", [">i2", ">u8", ">f4", ">c16"])
def test_big_endian_numbers_are_computed_on(dtype):
    a = numbers((3, 3), dtype)
    assert_same(transom.sum(a, 0), a.sum(0))
    assert_same(transom.evaluate("A * 2 + A.T", A=a[::-1]), a[::-1] * 2 + a[::-1].T)
    assert_same(transom.matmul(a, a.T, dtype="complex128"), (a @ a.T).astype(complex))
    assert_same(transom.evaluate("A", A=a[0, :1].reshape(())), a[0, 0])
    assert transom.matmul(np.broadcast_to(a[0], (1 << 40, 3)), a[:, :0]).shape == (1 << 40, 0)


@pytest.mark.parametrize("axis", [0, -1])
def test_a_number_is_summed_along_an_axis_as_in_numpy(axis):
    assert_same(transom.sum(np.array(3), axis), np.sum(np.array(3), axis))


def test_the_fields_that_a_view_leaves_out_are_not_written():
    d, s = np.zeros(4, "i4,i4,i4"), np.ones(4, "i4,i4,i4")
    transom.copyto(d[["f0", "f2"]], s[["f0", "f2"]])
    assert d.tolist() == [(1, 0, 1)] * 4
    with pytest.raises(ValueError, match="overlaps itself"):
        transom.copyto(np.lib.stride_tricks.as_strided(d, (2,), (4,))[["f0", "f2"]], s[["f0", "f2"]][:2])
