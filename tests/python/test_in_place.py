"""After a transpose in place, whatever has a shape for the memory reads it rightly, or nothing moves."""

import gc
import signal
from multiprocessing import shared_memory

import numpy as np
import pytest
from frameworks import Exporter, assert_same, numbers, start

import transom

A = np.arange(6, dtype=np.int32).reshape(2, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(3, 2), (200, 200), (2503, 1999), (1, 5), (0, 3), (2, 3, 4)])
def test_the_array_takes_the_new_shape(mutable_framework, shape):
    host = numbers(shape, np.float32)
    a = mutable_framework.make(host)
    with pytest.raises(ValueError, match="axes"):
        transom.transpose_inplace(a, (0, 0))
    assert transom.transpose_inplace(a) is a
    assert transom.contiguous(a) is a
    assert_same(mutable_framework.read(a), host.T)


def test_an_owner_takes_the_shape_too_or_nothing_moves(mutable_framework):
    host = numbers((2, 3, 4), np.int32)
    whole = mutable_framework.make(host)
    with pytest.raises(ValueError, match="C-contiguous"):
        transom.transpose_inplace(whole[:, ::2])
    with pytest.raises(ValueError, match=r"part of an array of shape \(2, 3, 4\)"):
        transom.transpose_inplace(whole[1])
    assert_same(mutable_framework.read(whole), host)
    transom.transpose_inplace(whole[:], (0, 2, 1))
    assert_same(mutable_framework.read(whole), host.mT)


def test_a_square_may_be_part_of_anything_and_any_shape_part_of_a_flat_array(mutable_framework):
    host = numbers((2, 3, 3), np.int32)
    squares, flat = mutable_framework.make(host), mutable_framework.make(host.ravel())
    transom.transpose_inplace(squares[1])
    assert_same(mutable_framework.read(squares), [host[0], host[1].T])
    part = transom.transpose_inplace(flat[3:9].reshape(2, 3))
    assert_same(mutable_framework.read(part), host[0, 1:].T)


def test_the_fields_that_a_view_leaves_out_stay_where_they_are():
    records = np.rec.fromarrays([A, A + 10, A + 20], names="a,b,c").view(np.ndarray)
    chosen = records[["a", "c"]]
    transom.transpose_inplace(chosen)
    assert_same(chosen["c"], A.T + 20)
    assert_same(records["b"], A + 10)


def test_a_refusal_leaves_the_shape():
    a = A.copy()
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        transom.transpose_inplace(a)
    assert_same(a, A)
    with pytest.raises(TypeError, match="array or a buffer"):
        transom.transpose_inplace([[1, 2]])


@pytest.mark.parametrize("wrap", [Exporter, memoryview])
def test_what_cannot_be_reshaped_must_keep_its_shape(wrap):
    a, square = A.copy(), A[:, :2].copy()
    with pytest.raises(ValueError, match=f"{wrap.__name__} cannot be given the new shape"):
        transom.transpose_inplace(wrap(a))
    assert_same(a, A)
    assert_same(transom.transpose_inplace(wrap(square)), A[:, :2].T)
    assert_same(square, A[:, :2].T)


@pytest.mark.parametrize(
    "route",
    [
        lambda mapped: mapped,
        np.asarray,
        lambda mapped: np.frombuffer(mapped.base, np.int32, offset=mapped.offset).reshape(2, 3),
        pytest.param(lambda mapped: start("torch-cpu").module.from_numpy(mapped), id="torch"),
    ],
)
def test_the_header_of_a_mapped_file_never_goes_stale(tmp_path, route):
    np.save(path := tmp_path / "a b.npy", A)
    with pytest.raises(ValueError, match=r"a b\.npy from byte 128, so a header"):
        transom.transpose_inplace(route(np.load(path, mmap_mode="r+")))
    assert_same(np.asarray(transom.transpose_inplace(route(np.load(path, mmap_mode="c")))), A.T)
    assert_same(np.load(path), A)


def test_a_mapping_with_no_header_to_change_is_transposed(tmp_path):
    np.save(tmp_path / "square.npy", A[:, :2])
    transom.transpose_inplace(np.load(tmp_path / "square.npy", mmap_mode="r+"))
    assert_same(np.load(tmp_path / "square.npy"), A[:, :2].T)
    A.tofile(tmp_path / "raw")
    raw = np.memmap(tmp_path / "raw", np.int32, shape=(2, 3))
    transom.transpose_inplace(raw)
    assert raw.tolist() == np.fromfile(tmp_path / "raw", np.int32).reshape(3, 2).tolist() == A.T.tolist()
    memory = shared_memory.SharedMemory(create=True, size=64)
    try:
        shared = np.ndarray((2, 3), np.int32, memory.buf, 8)
        shared[...] = A
        assert_same(transom.transpose_inplace(shared), A.T)
    finally:
        memory.unlink()


def test_after_an_interruption_the_shape_is_that_of_the_data():
    a = np.arange(5003 * 4001, dtype=np.int32).reshape(5003, 4001)
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    transom.transpose_inplace(np.ones((2, 3)))
    gc.collect()  # An alarm inside a collection's callback would be lost.

    def transpose_until_the_alarm():
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        transom.transpose_inplace(a)

    with pytest.raises(KeyboardInterrupt):
        transpose_until_the_alarm()
    signal.signal(signal.SIGALRM, handler)
    assert (a.shape, a[0, 1]) in [((4001, 5003), 4001), ((5003, 4001), 1)]
