"""The package in a process: importing, threads, memory, `fork` and exit."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from built import BUILD, run_program
from frameworks import assert_same, numbers, start

import transom


def test_importing_loads_no_framework_and_the_cpu_starts_no_driver():
    loaded = run_program(
        """
        import sys, transom
        print(sorted({"numpy", "torch", "cupy", "jax"} & set(sys.modules)))
        transom.matmul(transom.transpose([[1, 2]]), [[3, 4]])
        maps = open("/proc/self/maps").read()
        print([name for name in ("libcuda", "libnvrtc", "libamdhip") if name in maps])
        """,
        LD_LIBRARY_PATH=f"{BUILD}/tests/mocks:{os.environ.get('LD_LIBRARY_PATH', '')}",
    )
    assert loaded == "[]\n[]\n"


def test_many_threads_at_once(framework):
    def work(seed):
        host = numbers((200 + seed, 300), np.int32, seed)
        a = framework.make(host)
        for _ in range(5):
            result = transom.evaluate("sum(A @ B, axis=0)", A=a, B=transom.transpose(a))
            assert_same(framework.read(result), host @ host.sum(0))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(16)))


def test_other_threads_run_during_a_call():
    a, ticks, done = np.ones((1500, 1500), np.int64), [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(0)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The GIL now changes hands only when it is given up.
    thread = threading.Thread(target=tick)
    thread.start()
    out = np.empty_like(a)
    try:
        transom.matmul(a[:2], a, out=out[:2])
        before = len(ticks)
        transom.matmul(a, a, out=out)
        assert len(ticks) > before
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_calls_leak_nothing():
    growth = run_program("""
        import ctypes, sys, numpy as np, transom
        class Exporter:
            __dlpack_device__ = lambda self: a.__dlpack_device__()
            __dlpack__ = lambda self, **options: a.__dlpack__(**options)
        class Heap(ctypes.Structure):
            _fields_ = [("before", ctypes.c_int * 7), ("in_use", ctypes.c_int), ("after", ctypes.c_int * 2)]
        mallinfo = ctypes.CFUNCTYPE(Heap)(("mallinfo", ctypes.CDLL(None)))
        a, out, swapped = np.ones((3, 3)), np.ones((3, 3)), np.ones((3, 3), ">f8")
        records = np.ones((2, 3), "i4,i4,i4")[["f0", "f2"]]
        def calls():
            transom.transpose(a), transom.transpose(a, [1, 0], out=out), transom.transpose(Exporter())
            transom.contiguous(a), transom.contiguous(a.T), transom.copyto(out, out.T)
            transom.evaluate("A + k", A=a, k=1.5), transom.sum(a, 0), transom.matmul(a, a)
            transom.copyto(Exporter(), out), transom.transpose_inplace(records)
            transom.evaluate("A", A=swapped, out=swapped)
            try:
                transom.transpose(a, (0, 0))
            except ValueError:
                pass
        def usage(rounds):
            for _ in range(rounds):
                calls()
            return mallinfo().in_use, sys.getrefcount(a), sys.getallocatedblocks()
        print(*np.subtract(*[usage(rounds) for rounds in (1000, 5000)][::-1]))
    """)
    heap_bytes, references, blocks = map(int, growth.split())
    assert heap_bytes < 5000 * 8  # The least that malloc hands out is 32.
    assert references == 0
    assert blocks < 1000


def test_results_for_jax_are_freed():
    framework = start("jax-gpu")
    a = framework.module.numpy.ones((1 << 14, 1 << 14), "float32")
    for _ in range(transom.devices()[1].memory_bytes // a.nbytes + 2):
        result = transom.transpose(a)
    assert result[5, 7] == 1


def test_a_forked_child_has_threads_of_its_own():
    program = """
        import os, numpy as np, transom
        a = np.arange(4_000_000).reshape(2000, 2000)
        transom.transpose(a)
        if (child := os.fork()) == 0:
            os._exit(not np.array_equal(transom.transpose(a), a.T))
        print(os.waitpid(child, 0)[1])
    """
    assert run_program(program, PYTHONWARNINGS="ignore") == "0\n"


@pytest.mark.parametrize("side", [8, 1500])
def test_the_interpreter_exits_cleanly_under_a_busy_daemon_thread(side):
    program = f"""
        import threading, time, numpy as np, transom
        def work(a=np.ones(({side}, {side}))):
            while True:
                transom.evaluate("A + A.T", A=a, out=a)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
        print("done")
    """
    assert run_program(program) == "done\n"


def test_the_interpreter_exits_cleanly_with_results_alive(gpu_framework):
    make = {"torch": "torch.ones(9, 9).cuda()", "cupy": "cupy.ones((9, 9))", "jax": "jax.numpy.ones((9, 9))"}
    name = gpu_framework.name
    program = f"import transom, {name}; a = transom.transpose({make[name]}); print(a.shape[0])"
    assert run_program(program, TF_CPP_MIN_LOG_LEVEL="3") == "9\n"


def test_the_thread_limit_holds():
    program = """
        import os, numpy as np, transom
        def threads_after(limit):
            transom.set_num_threads(limit)
            assert transom.num_threads() == limit
            transom.transpose(np.ones((3000, 3000)))
            return len(os.listdir("/proc/self/task"))
        print(threads_after(1), threads_after(3))
    """
    assert run_program(program, OPENBLAS_NUM_THREADS="1") == "1 3\n"


def test_floats_are_multiplied_rightly_by_the_blas_in_numpys_wheel():
    found = list((Path(np.__file__).parent.parent / "numpy.libs").glob("libscipy_openblas64_*"))
    if not found:
        pytest.skip("this NumPy brings no OpenBLAS of its own")
    program = """
        import numpy as np, transom
        for dtype in "fdFD":
            a, b = np.random.default_rng(0).integers(0, 10, (2, 300, 300)).astype(dtype)
            print(np.array_equal(transom.matmul(a[:200], b.T), a[:200] @ b.T))
    """
    assert run_program(program, TRANSOM_BLAS=str(found[0])) == "True\n" * 4
