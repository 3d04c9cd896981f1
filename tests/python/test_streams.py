"""On a GPU: the library's stream, its allocator and its graphs."""

import numpy as np
import pytest
from built import run_program
from frameworks import assert_same, numbers, start

import transom

HOST = numbers((1024, 1024), np.int32)
# About a fifth of a second, which is far longer than it takes to queue what follows.
SLEEP_CYCLES = 400_000_000


def work(a):
    """Every function, and scratch."""
    b = transom.transpose_inplace(transom.transpose(a))
    transom.evaluate("B + B.T", B=b, out=b)
    return transom.sum(transom.matmul(transom.contiguous(b[::2]), a), 0)


EXPECTED = (HOST + HOST.T)[::2].sum(0) @ HOST


def test_pytorch_work_follows_a_producer_on_its_side_stream_and_does_not_wait():
    start("torch-gpu")
    import torch

    source = torch.tensor(HOST, device="cuda")
    a, side = torch.zeros_like(source), torch.cuda.Stream()
    with torch.cuda.stream(side):
        work(a)
        torch.cuda.synchronize()
        torch.cuda._sleep(SLEEP_CYCLES)
        a.copy_(source)
        result = work(a)
        assert not side.query()
        assert_same(result.cpu().numpy(), EXPECTED)


def cupy_sleep(cupy):
    source = f"long long start = clock64(); while (clock64() - start < {SLEEP_CYCLES}) {{}}"
    cupy.RawKernel(f'extern "C" __global__ void sleep_kernel() {{ {source} }}', "sleep_kernel")(
        (1,), (1,), ()
    )


def test_cupy_work_follows_a_producer_on_its_side_stream_and_does_not_wait():
    cupy = start("cupy-gpu").module
    source, a = cupy.array(HOST), cupy.zeros_like(HOST)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as side:
        work(a)
        cupy_sleep(cupy)
        a[...] = source
        result = work(a)
        assert not side.done
        assert_same(result.get(), EXPECTED)


def test_a_guest_is_waited_for_on_its_own_stream():
    torch, cupy = start("torch-gpu").module, start("cupy-gpu").module
    source, a = cupy.array(HOST), cupy.zeros_like(HOST)
    out = torch.zeros(HOST.shape, dtype=torch.int32, device="cuda")
    transom.transpose(a, out=out)
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        cupy_sleep(cupy)
        a[...] = source
        assert_same(transom.transpose(a, out=out).cpu().numpy(), HOST.T)


def test_jax_work_follows_a_slow_producer_and_a_slow_consumer_keeps_its_input():
    framework = start("jax-gpu")
    jax = framework.module

    @jax.jit
    def slowly(x):
        return jax.lax.fori_loop(0, 4000, lambda _, y: y[::-1] + x, jax.numpy.zeros_like(x))

    a = framework.make(HOST)
    expected = np.asarray(slowly(a))
    transom.transpose(a)
    assert_same(np.asarray(transom.transpose(slowly(a))), expected.T)
    zeros, back = framework.make(np.zeros_like(HOST)), framework.make(HOST.T)
    consumed = slowly(transom.transpose(back))
    transom.transpose(zeros)
    assert_same(np.asarray(consumed), expected)


def test_pytorch_gives_the_result_and_the_scratch():
    start("torch-gpu")
    import torch

    a = torch.tensor(HOST, device="cuda")
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    transom.transpose(a, out=a)
    assert torch.cuda.max_memory_allocated() >= before + HOST.nbytes
    assert torch.cuda.memory_allocated() == before
    huge = a[0, 0].expand(1 << 21, 1 << 21)
    with pytest.raises(torch.OutOfMemoryError):
        transom.transpose(huge)
    with pytest.raises(torch.OutOfMemoryError):
        transom.evaluate("sum(A @ B)", A=huge[:, :2], B=huge[:2])


def test_cupy_gives_the_result_and_the_scratch():
    cupy = start("cupy-gpu").module
    a, pool = cupy.array(HOST), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        transom.transpose(a, out=a)
        assert (pool.total_bytes(), pool.used_bytes()) == (HOST.nbytes, 0)
        result = transom.transpose(a)
        assert pool.used_bytes() == result.nbytes


GRAPH = """
    import numpy as np, transom, {library}
    def work(a):
        b = transom.transpose(a)
        transom.evaluate("B + B.T", B=b, out=b)
        half = transom.transpose_inplace(transom.transpose(b[::2]))
        return b, half, transom.matmul(half, a), transom.matmul(half, a, dtype="float64"), transom.sum(b, 0)
    def check(results, host):
        b = host + host.T
        expected = [b, b[::2], b[::2] @ host, b[::2] @ host, b.sum(0)]
        assert all(np.array_equal(*pair) for pair in zip(results, expected))
        print("right")
    hosts = np.random.default_rng(0).integers(0, 10, (2, 512, 512), dtype=np.int32)
"""


def test_the_first_call_may_be_captured_by_pytorch(tmp_path):
    start("torch-gpu")
    program = """
    a, graph = torch.zeros(512, 512, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = work(a)
    for host in hosts:
        a.copy_(torch.tensor(host))
        graph.replay()
        check([result.cpu().numpy() for result in results], host)
    """
    assert (
        run_program(GRAPH.format(library="torch") + program, TRANSOM_CACHE_DIR=str(tmp_path)) == "right\n" * 2
    )


def test_clusters_and_launches_that_overlap_replay_from_a_graph():
    start("torch-gpu")
    import torch

    x, graph = torch.zeros(300, 50_000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        rolled = transom.evaluate("roll(x, (1, 7), (0, 1))", x=x)
        centered = transom.evaluate("x - max(x, 1, keepdims=True)", x=rolled)
    for _ in range(20):
        expected = x.normal_().roll((1, 7), (0, 1))
        graph.replay()
        assert torch.equal(centered, expected - expected.amax(1, keepdim=True))


def test_a_graph_of_exact_products_follows_its_values():
    """The choice between limbs and residues is made on the GPU, at each replay."""
    start("torch-gpu")
    import torch

    a, graph = torch.zeros(4096, 4096, dtype=torch.int64, device="cuda"), torch.cuda.CUDAGraph()
    modulus = 2**61 - 1
    with torch.cuda.graph(graph):
        wrapped, reduced = transom.matmul(a, a), transom.einsum("ij,jk->ki", a, a, modulus=modulus)
    for most in (2**63 - 1, 100, 2**50):
        a.random_(-most, most)
        graph.replay()
        exact = a[-2:].cpu().numpy().astype(object) @ a[:, :5].cpu().numpy().astype(object)
        assert wrapped[-2:, :5].tolist() == ((exact + 2**63) % 2**64 - 2**63).tolist()
        assert reduced[:5, -2:].tolist() == (exact % modulus).T.tolist()


def test_the_first_call_may_be_captured_by_cupy(tmp_path):
    start("cupy-gpu")
    program = """
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.zeros((512, 512), "int32")
        stream.begin_capture()
        results = work(a)
        graph = stream.end_capture()
        for host in hosts:
            a.set(host)
            graph.launch()
            check([result.get() for result in results], host)
    """
    assert (
        run_program(GRAPH.format(library="cupy") + program, TRANSOM_CACHE_DIR=str(tmp_path)) == "right\n" * 2
    )


def test_the_compiler_may_capture_graphs_of_its_own():
    start("torch-gpu")
    import torch

    compiled = torch.compile(work, fullgraph=True, mode="reduce-overhead")
    for factor in range(4):
        assert_same(compiled(torch.tensor(HOST * factor, device="cuda")).cpu().numpy(), EXPECTED * factor**2)
