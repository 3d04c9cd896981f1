"""What every rank runs in test_plans.py. The first argument names a function."""

import contextlib
import os
import resource
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

from transom.mpi import Plan, block

comm = MPI.COMM_WORLD


def random_blocks(random, shape):
    blocks = [[(0, extent) for extent in shape]]
    while len(blocks) < comm.size:
        lower, axis = blocks[random.integers(len(blocks))], random.integers(len(shape))
        begin, end = lower[axis]
        cut = random.integers(begin, end + 1)
        blocks.append([*lower[:axis], (cut, end), *lower[axis + 1 :]])
        lower[axis] = (begin, cut)
    return tuple(slice(*bounds) for bounds in blocks[random.permutation(comm.size)[comm.rank]])


def random_problems(
    make=np.asarray, read=np.asarray, dtypes=("u1", "f4", "c16", ">i2", "V3", "V700"), trials=60
):
    random = np.random.default_rng(comm.size)
    for trial in range(trials):
        rank = random.integers(1, 5)
        shape = (
            (900, 1100) if trial == 0 else tuple(random.integers(trial % 9 > 0, 3000 ** (1 / rank) + 3, rank))
        )
        axes, dtype = random.permutation(len(shape)), np.dtype(dtypes[trial % len(dtypes)])
        whole = random.integers(0, 64, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
        source, target = random_blocks(random, shape), random_blocks(random, whole.transpose(axes).shape)
        plan = Plan(comm, shape, axes, source, target, memory=[None, "1K", 20_000][trial % 3])
        expected = whole.transpose(axes)[target]
        result = plan.execute(make(whole[source]))
        assert (read(result).dtype, read(result).shape, read(result).tobytes()) == (
            dtype,
            expected.shape,
            expected.tobytes(),
        )
        out = make(np.zeros(expected.shape, dtype, order="F"))
        assert plan.execute(make(whole[source]), out=out) is out
        assert read(out).tobytes() == expected.tobytes()


def records_with_gaps():
    whole = np.arange(5 * 7 * 3, dtype=np.int32).view("i4,i4,i4").reshape(5, 7)
    source, target = (block(shape, (comm.size, 1), comm.rank) for shape in ((5, 7), (7, 5)))
    plan, a = Plan(comm, (5, 7), None, source, target), whole[source][["f0", "f2"]]
    out = np.full(plan.target_shape, -1, whole.dtype)
    # One rank has no output of its own.
    result = plan.execute(a, out=out[["f0", "f2"]] if comm.rank else None)
    assert result.tolist() == whole.T[target][["f0", "f2"]].tolist()
    assert (out["f1"] == -1).all()
    out.flags.writeable = comm.rank == 0
    with pytest.raises(ValueError, match="rank 1: execute: the output is read-only"):
        plan.execute(a, out=out[["f0", "f2"]])


def packed_values():
    import torch

    raw = torch.arange(24, dtype=torch.uint8).view(2, 3, 4)
    part = block(raw.shape, (comm.size, 1, 1), comm.rank)
    a = raw.view(torch.bits4x2)[part]
    with pytest.raises(ValueError, match="bits4x2 packs several values"):
        Plan(comm, raw.shape, None, part, np.s_[:, :, :]).execute(a)
    result = Plan(comm, raw.shape, (1, 0, 2), part, np.s_[:, :, :]).execute(a)
    assert torch.equal(result.view(torch.uint8), raw.transpose(0, 1))


class Interrupting:
    def __array__(self, *_, **__):
        raise KeyboardInterrupt


def failures():
    shape, grid, is_odd = (8, 12), (comm.size, 1), comm.rank == comm.size - 1
    blocks = block(shape, grid, comm.rank), block(shape[::-1], grid, comm.rank)
    last = f"rank {comm.size - 1}: "
    with pytest.raises(ValueError, match=last + r"plan: it has shape \(8, 13\)"):
        Plan(comm, (8, 13) if is_odd else shape, None, *blocks)
    with pytest.raises(ValueError, match=last + "plan: source must be 2 slices"):
        Plan(comm, shape, None, (0, 1) if is_odd else blocks[0], blocks[1])
    with pytest.raises(ValueError, match="rank 0: plan: the input block overlaps"):
        Plan(comm, shape, None, np.s_[:, :], blocks[1])
    with pytest.raises(ValueError, match=r"plan: target, .* is not within the result's shape \(12, 8\)"):
        Plan(comm, shape, None, blocks[0], blocks[0])
    with pytest.raises(ValueError, match="plan: target must be 2 slices with no step, not None"):
        Plan(comm, shape, None, blocks[0], None)
    with pytest.raises(TypeError, match="communicator"):
        Plan(None, shape, None, *blocks)

    plan, whole = Plan(comm, shape, reversed(range(2)), *blocks), np.arange(96).reshape(shape)
    a = whole[blocks[0]]
    for odd, message in [
        (a.T, last + ".*has shape"),
        (a.astype(object), last + ".*objects"),
        (a * 1.0, last + "execute: it has float64, but rank 0 has int64"),
        (None, last + "execute: a is None"),
    ]:
        with pytest.raises(ValueError, match=message):
            plan.execute(odd if is_odd else a)
    for usual, odd in [("M8[s]", "M8[ms]"), (">i8", ">f8"), ("i4,i4", "f4,f4"), ("U2", "S8")]:
        with pytest.raises(ValueError, match=last + "execute: it has .*, but rank 0 has"):
            plan.execute(a.view(odd if is_odd else usual))
    with pytest.raises(KeyboardInterrupt if is_odd else ValueError):
        plan.execute(Interrupting() if is_odd else a)
    # None of that has spoilt it, and a message of the caller's own is not taken for one of its own.
    request = comm.isend("mine", (comm.rank + 1) % comm.size, 0)
    assert np.array_equal(plan.execute(a), whole.T[blocks[1]])
    assert comm.recv() == "mine"
    request.wait()
    with plan:
        assert plan.target_shape == whole.T[blocks[1]].shape
    with pytest.raises(ValueError, match="closed"):
        plan.execute(a)


def interruptions():
    """The alarm comes while messages are under way, and on one rank only."""
    shape = (600, 600)
    part = block(shape, (comm.size, 1), comm.rank)
    whole = np.arange(shape[0] * shape[1]).reshape(shape)
    plan, a, out = Plan(comm, shape, None, part, part, memory="1K"), whole[part], np.zeros_like(whole[part])
    signal.signal(signal.SIGALRM, signal.default_int_handler)

    class Late:
        def __array__(self, *_, **__):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            return a

    def execute_until_the_alarm():
        plan.execute(Late(), out=out)
        time.sleep(60)

    if comm.rank == 0:
        with pytest.raises(KeyboardInterrupt):
            execute_until_the_alarm()
    else:
        with contextlib.suppress(ValueError):  # On a slow machine the alarm comes before the first message.
            plan.execute(a)
    assert np.array_equal(plan.execute(a + 1), whole.T[part] + 1)


def sharing():
    whole = np.arange(81).reshape(9, 9)
    part = block(whole.shape, (comm.size, 1), comm.rank)

    def outboxes():
        lines = [line for line in Path("/proc/self/maps").read_text().splitlines() if "memfd:transom" in line]
        bounds = [line.split()[0].split("-") for line in lines]
        return [int(end, 16) - int(begin, 16) for begin, end in bounds]

    def run(plan, setting="", dtype="i8"):
        os.environ["TRANSOM_MPI_SHARED_MEMORY"] = setting if comm.rank == 1 else ""
        result = plan.execute(whole[part].astype(dtype))
        assert np.array_equal(result, whole.T[part].astype(dtype))

    with Plan(comm, whole.shape, None, part, part) as plan:
        # An outbox is as small as the array allows, and grows with the dtype.
        page = resource.getpagesize()
        for setting, dtype, sizes in [
            ("", "i8", [page]),
            ("0", "i8", []),
            ("1", "i8", [page]),
            ("", "S16384", [4 * 9 * 16384]),
        ]:
            run(plan, setting, dtype)
            assert outboxes() == sizes * comm.size
        assert not any("memfd:transom" in os.path.realpath(file) for file in Path("/proc/self/fd").iterdir())
        with pytest.raises(
            ValueError, match=r"rank 1: execute: \$TRANSOM_MPI_SHARED_MEMORY is 'no', not 0 or 1"
        ):
            run(plan, "no")
    assert not outboxes()

    # With one descriptor left, a rank can make its own outbox but cannot open another.
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with Plan(comm, whole.shape, None, part, part) as plan:
        os.close(lowest_free := os.dup(0))
        if comm.rank == 1:
            resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free + 1, limits[1]))
        run(plan)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert not outboxes()


def on_a_gpu():
    import cupy

    cupy.cuda.Device(comm.rank % cupy.cuda.runtime.getDeviceCount()).use()
    with cupy.cuda.Stream(non_blocking=True):
        random_problems(cupy.asarray, cupy.asnumpy, ("u1", "f4", "c16"), 12)


def over_2_gib(name):
    """All that the first rank holds goes to the second."""
    library = __import__(name)
    rows, columns = 23_200, 23_201
    everything, nothing = np.s_[:, :], np.s_[:0, :]
    plan = Plan(
        comm, (rows, columns), None, *((everything, nothing) if comm.rank == 0 else (nothing, everything))
    )
    a = library.arange(rows * columns if comm.rank == 0 else 0, dtype="int32").reshape(-1, columns)
    result = plan.execute(a)
    assert result.nbytes > 2**31 or comm.rank == 0
    first = library.arange(rows, dtype="int32") * columns
    assert all(
        (result[j : j + 800] - first == library.arange(j, j + 800)[: len(result) - j, None]).all()
        for j in range(0, len(result), 800)
    )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    if comm.allreduce(1) == comm.size and comm.rank == 0:
        print("passed")
