"""Each library's arrays go in, and the same kind comes out, on the CPU and on a GPU."""

import gc

import ml_dtypes
import numpy as np
import pytest
from frameworks import assert_same, numbers, start

import transom

DTYPES = ["bool", "int8", "int32", "int64", "float16", "float32", "complex128"]


def check(framework, result, like, expected):
    assert type(result) is type(like)
    assert result.device == like.device
    assert transom.contiguous(result) is result
    assert_same(framework.read(result), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_function(framework, dtype):
    host = numbers((6, 37, 40), dtype)
    a = framework.make(host)
    check(framework, transom.transpose(a), a, host.T)
    check(framework, transom.transpose(a[1:, ::2], (1, -1, 0)), a, host[1:, ::2].transpose(1, 2, 0))
    check(framework, transom.contiguous(a[:, 3]), a, host[:, 3])
    check(framework, transom.evaluate("A.mT * B + k", A=a, B=a[0, :, 0], k=2), a, host.mT * host[0, :, 0] + 2)
    check(framework, transom.sum(a, (0, 2), keepdims=True), a, host.sum((0, 2), keepdims=True))
    check(framework, transom.matmul(a[..., :9], a[0, :9]), a, host[..., :9] @ host[0, :9])


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1, 1)])
def test_arrays_with_next_to_nothing_in_them(framework, shape):
    host = numbers(shape, np.float32)
    a = framework.make(host)
    check(framework, transom.transpose(a), a, host.T)
    check(framework, transom.sum(a), a, host.sum())


def test_integer_products_are_exact(framework):
    random = np.random.default_rng(1)
    for stored, dtype in (("int32", None), ("int8", "int32")):
        limits = np.iinfo(stored)
        a, b = (random.integers(limits.min, limits.max, s, dtype=stored) for s in ((300, 520), (520, 260)))
        result = transom.matmul(framework.make(a), framework.make(b), dtype=dtype)
        assert_same(framework.read(result), a.astype("int32") @ b.astype("int32"))


def test_a_numpy_scalar_keeps_its_dtype_on_any_device(framework):
    host = numbers((4, 5), np.int8)
    a = framework.make(host)
    check(framework, transom.evaluate("A * k", A=a, k=np.float32(0.1)), a, host * np.float32(0.1))


def test_an_output_is_written_in_place_or_refused(framework):
    host = numbers((70, 70), np.int32)
    a = framework.make(host)
    if not framework.is_mutable:
        with pytest.raises(TypeError, match="immutable"):
            transom.transpose(a, out=a)
        with pytest.raises(TypeError, match="immutable"):
            transom.transpose_inplace(a)
        return
    assert transom.transpose(a, out=a) is a
    transom.copyto(a[:, ::2], a[0, 1::2])
    assert transom.evaluate("A - A.T", A=a, out=a) is a
    assert transom.matmul(a, a, out=a) is a
    host = host.T.copy()
    host[:, ::2] = host[0, 1::2]
    assert_same(framework.read(a), (host - host.T) @ (host - host.T))


def test_a_result_outlives_everything_else(framework):
    host = numbers((300, 200), np.float32)
    results = [transom.transpose(framework.make(host + index)) for index in range(6)][::2]
    gc.collect()
    for _ in range(4):
        transom.transpose(framework.make(np.zeros_like(host)))
    for index, result in enumerate(results):
        assert_same(framework.read(result), host.T + 2 * index)


def test_a_host_array_and_a_gpu_array_do_not_mix(gpu_framework):
    host = numbers((3, 3), np.float32)
    a = gpu_framework.make(host)
    with pytest.raises(ValueError, match=r"evaluate: A is on (cuda|hip):0, but B is on cpu"):
        transom.evaluate("A + B", A=a, B=host)
    with pytest.raises(ValueError, match=r"the output is on cpu, but the input is on (cuda|hip):0"):
        transom.transpose(a, out=host)


@pytest.mark.parametrize(
    ("leader", "guest"),
    [
        ("torch-cpu", "numpy-cpu"),
        ("torch-cpu", "jax-cpu"),
        ("jax-cpu", "numpy-cpu"),
        ("torch-gpu", "cupy-gpu"),
        ("torch-gpu", "jax-gpu"),
        ("cupy-gpu", "jax-gpu"),
    ],
)
def test_two_libraries_on_one_device(leader, guest):
    leader, guest = start(leader), start(guest)
    host = numbers((33, 33), np.float32)
    a, b = leader.make(host), guest.make(host)
    check(leader, transom.evaluate("B.T - A", A=a, B=b), a, host.T - host)
    if guest.is_mutable:
        transom.transpose(a, out=b)
        assert_same(guest.read(b), host.T)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
def test_a_reversed_cupy_array_beside_a_tensor(dtype):
    torch, cupy = start("torch-gpu"), start("cupy-gpu")
    host = numbers((33, 40), dtype)
    a, b = torch.make(host), cupy.make(host)
    check(torch, transom.evaluate("A + B", A=a, B=b[::-1, ::-1]), a, host + host[::-1, ::-1])
    transom.copyto(b[::-1], a)
    assert_same(cupy.read(b), host[::-1])


def test_host_arrays_are_multiplied_on_a_gpu(framework):
    if len(transom.devices()) == 1 or "cpu" not in str(framework.device):
        pytest.skip("it takes host arrays and a GPU")
    host = numbers((600, 600), np.int32)
    a = framework.make(host)
    check(framework, transom.matmul(a, a, device="gpu", memory="4M"), a, host @ host)


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
class TestJax:
    @pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
    def test_narrow_floats(self, kind, dtype):
        host = numbers((17, 9), dtype)
        result = np.asarray(transom.transpose(start(f"jax-{kind}").make(host)))
        assert (result.dtype, result.tobytes()) == (host.dtype, host.T.tobytes())

    @pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "uint32"])
    def test_without_x64_results_are_jaxs_own(self, kind, dtype):
        jax = start(f"jax-{kind}")
        jax.module.config.update("jax_enable_x64", False)
        a = jax.make((np.arange(6).reshape(2, 3) * 400_000_001).astype(dtype))
        assert_same(np.asarray(transom.sum(a)), a.sum())
        assert_same(np.asarray(transom.sum(a, 0, keepdims=True)), a.sum(0, keepdims=True))
        for text in ("A * A.sum(axis=0) + 1", "A / 2", "A * 0.5"):
            assert_same(np.asarray(transom.evaluate(text, A=a)), eval(text, {"A": a}))

    def test_without_x64_what_asks_for_64_bits_is_refused(self, kind):
        jax = start(f"jax-{kind}")
        jax.module.config.update("jax_enable_x64", False)
        a = jax.make(numbers((2, 2), np.int32))
        for text, dtype in [("A @ A", "int64"), ("sum(A.astype(int64))", None), ("sum(A) + 2**31", None)]:
            with pytest.raises(TypeError, match="int64, which JAX would narrow to int32"):
                transom.evaluate(text, A=a, dtype=dtype)
        with pytest.raises(TypeError, match="int64, which JAX would narrow to int32"):
            transom.evaluate("A * k", A=a, k=np.int64(1 << 40))

    def test_a_result_is_committed_only_if_an_input_is(self, kind):
        jax = start(f"jax-{kind}")
        host = numbers((3, 3), np.float32)
        committed = jax.make(host)
        with jax.module.default_device(jax.device):
            free = jax.module.numpy.asarray(host)
        for result, expected, is_committed in [
            (transom.transpose(free), host.T, False),
            (transom.matmul(free, free), host @ host, False),
            (transom.transpose(committed), host.T, True),
            (transom.evaluate("A + B", A=free, B=committed), host + host, True),
        ]:
            assert (result._committed, result.devices()) == (is_committed, {jax.device})
            assert_same(np.asarray(result + 1), expected + 1)

    def test_packed_dtypes_are_refused(self, kind):
        jax = start(f"jax-{kind}")
        for name in ("int4", "float4_e2m1fn"):
            if hasattr(jax.module.numpy, name):
                with pytest.raises((TypeError, RuntimeError), match="DLPack"):
                    transom.transpose(jax.make(np.zeros((2, 4), getattr(ml_dtypes, name))))
