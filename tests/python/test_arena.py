"""Seeded random calls against NumPy, with every operand in one arena of random bytes.

The whole arena is compared afterwards, so a byte that is written between elements or fields is seen.
"""

import numpy as np
import pytest
from frameworks import SCALE, start

import transom

ARENA_BYTES = 1 << 19
NUMBERS = ["i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8"]
SWAPPED = [">i2", ">u4", ">f8", ">c8"]
PAIR = np.dtype({"names": ["x", "y"], "formats": ["u1", "<i2"], "offsets": [1, 4], "itemsize": 7})
RECORDS = [
    np.dtype("u1,<f8,<i2", align=True),
    np.dtype("<i4,<i4,<i4")[["f0", "f2"]],
    np.dtype("<i4,<i4,<i4")[["f1"]],
    np.dtype("<i4,<i4")[[]],
    np.dtype([("a", "u1"), ("inner", [("b", ">u2"), ("pair", PAIR)])]),
    np.dtype([("pairs", PAIR, (2, 2)), ("rows", [("c", "u1"), ("pairs", PAIR, (2,))], (2,))]),
    np.dtype({"names": ["whole", "half", "far"], "formats": ["<u4", "<u2", "S3"], "offsets": [0, 2, 6]}),
    np.dtype("u1,<u2"),
]
EXPRESSIONS = ["A + B.T", "(A - B.T) * A", "where(A == B.T, 3, B.T)", "A + sum(B.T != 0, axis=0)"]


class Arena:
    """Transom works on `memory`, and NumPy on `twin`, which starts with the same bytes."""

    def __init__(self, framework, dtypes, seed):
        self.framework, self.dtypes, self.random = framework, dtypes, np.random.default_rng(seed)
        self.twin = np.frombuffer(bytearray(self.random.bytes(ARENA_BYTES)), np.uint8)
        self.memory = None
        self.starts = []

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def dtype(self):
        return np.dtype(self.pick(self.dtypes))

    def shape(self, rank=None):
        rank = rank or self.pick([1, 2, 2, 2, 3, 4])
        most = round(self.pick([12, 150, 1200]) ** (1 / rank))
        extents = self.random.integers(1, most + 1, rank).tolist()
        return tuple([extents[0]] * rank if self.random.random() < 0.3 else extents)

    def array(self, shape, dtype, is_dense=False, is_output=False):
        """Of the twin. Inputs lie apart, and an output often lies over one of them."""
        strides, span = [0] * len(shape), dtype.itemsize
        for axis in reversed(range(len(shape))) if is_dense else self.random.permutation(len(shape)):
            step = span if is_dense else span + self.pick([0, 0, 0, 1, dtype.itemsize])
            strides[axis] = step if is_dense else step * self.pick([1, 1, -1])
            span += step * (shape[axis] - 1)
        begin = len(self.starts) * ARENA_BYTES // 3 + 64
        if is_output and self.random.random() < 0.6:
            begin = self.pick(self.starts)
        self.starts.append(begin)
        begin += self.pick([0, 0, 1, 3, dtype.itemsize, 5 * dtype.itemsize])
        backwards = sum(
            (extent - 1) * -stride for extent, stride in zip(shape, strides, strict=True) if stride < 0
        )
        return np.ndarray(shape, dtype, self.twin, begin + backwards, strides)

    def operand(self, shape):
        """Integers are any bytes. Floats are small and whole, so that no order of adding can matter."""
        array = self.array(shape, self.dtype())
        if array.dtype.kind in "fc":
            array[...] = self.random.integers(1, 4, shape)
        return array

    def ours(self, array):
        """The same elements of the memory that Transom works on."""
        if self.memory is None:
            self.memory = self.framework.make(self.twin)
        offset = array.ctypes.data - self.twin.ctypes.data
        if self.framework.name == "numpy":
            return np.ndarray(array.shape, array.dtype, self.memory, offset, array.strides)
        return self.framework.module.ndarray(
            array.shape, array.dtype, self.memory.data + offset, array.strides
        )

    def wrong_bytes(self):
        return np.flatnonzero(self.framework.read(self.memory) != self.twin).tolist()


def leaves(array):
    if array.dtype.names is None:
        return [array]
    return [leaf for name in array.dtype.names for leaf in leaves(array[name])]


def assign(out, values):
    """Field by field, after all have been read."""
    saved = [leaf.copy() for leaf in leaves(np.broadcast_to(values, out.shape))]
    for target, source in zip(leaves(out), saved, strict=True):
        target[...] = source


def copyto(arena):
    shape, dtype = arena.shape(), arena.dtype()
    source = arena.array([arena.pick([n, n, n, 1]) for n in shape[arena.pick([0, 0, 1]) :]], dtype)
    out = arena.array(shape, dtype, is_output=True)
    transom.copyto(arena.ours(out), arena.ours(source))
    assign(out, source)


def transpose(arena):
    a = arena.array(arena.shape(), arena.dtype())
    axes = arena.random.permutation(a.ndim).tolist()
    out = arena.array(a.transpose(axes).shape, a.dtype, is_output=True)
    transom.transpose(arena.ours(a), axes, out=arena.ours(out))
    assign(out, a.transpose(axes))


def transpose_inplace(arena):
    a = arena.array(arena.shape(), arena.dtype(), is_dense=True)
    axes, ours = arena.random.permutation(a.ndim).tolist(), arena.ours(a)
    transom.transpose_inplace(ours, axes)
    assign(a.reshape(ours.shape), a.transpose(axes))


def output_for(arena, expected):
    dtype = expected.dtype.newbyteorder(arena.pick("<>") if arena.dtypes is SWAPPED else "=")
    return arena.array(expected.shape, dtype, is_output=True)


def evaluate(arena):
    shape, text = arena.shape(), arena.pick(EXPRESSIONS)
    a, b = arena.operand(shape), arena.operand(shape[::-1])
    expected = eval(text, {"where": np.where, "sum": np.sum, "A": a, "B": b})
    out = output_for(arena, expected)
    transom.evaluate(text, A=arena.ours(a), B=arena.ours(b), out=arena.ours(out))
    out[...] = expected


def matmul(arena):
    *batch, m, n = arena.shape(arena.pick([2, 2, 3]))
    k = arena.pick([1, 2, 7, 33])
    a, b = arena.operand((*batch, m, k)), arena.operand((k, n))
    dtype = np.result_type(a, b)
    if dtype.kind in "fc":  # Integers that are promoted to floats must be small too.
        for array in (a, b):
            array[...] = arena.random.integers(1, 4, array.shape)
    expected = a @ b
    out = output_for(arena, expected)
    transom.matmul(arena.ours(a), arena.ours(b), out=arena.ours(out))
    out[...] = expected


DTYPES = {"numbers": NUMBERS, "swapped": SWAPPED, "records": RECORDS}
CASES = [(call, kind) for call in (copyto, transpose, transpose_inplace) for kind in ("numbers", "records")]
CASES += [(call, kind) for call in (evaluate, matmul) for kind in ("numbers", "swapped")]


@pytest.mark.parametrize("label", ["numpy-cpu", "cupy-gpu"])
@pytest.mark.parametrize(("call", "kind"), CASES)
def test_no_other_byte_changes(label, call, kind):
    framework, dtypes = start(label), DTYPES[kind]
    if framework.name == "cupy" and kind != "numbers":
        dtypes = [dtype for dtype in dtypes if cupy_has(framework.module, dtype)]
        if not dtypes:
            pytest.skip(f"this CuPy has no {kind} dtypes")
    # A GPU compiles a kernel for each case.
    for seed in range((250 if framework.name == "numpy" else 30) * SCALE):
        arena = Arena(framework, dtypes, seed)
        with np.errstate(all="ignore"):
            call(arena)
        assert not arena.wrong_bytes(), f"seed {seed}"


def cupy_has(cupy, dtype):
    try:
        return np.dtype(dtype).isnative and cupy.ndarray((1,), dtype).dtype == dtype
    except (TypeError, ValueError, NotImplementedError):
        return False
