"""Reductions in one kernel with what uses them. The reference never fuses them."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import bridge
from oracle import differences
from random_program import run_in_numpy

WAYS = ["cpu", "small boxes", "emulator", "varied emulator", "gpu"]

# Every step of these is exact or correctly rounded.
EXACT = {
    "rows": "m = np.max(np.abs(x), 1, keepdims=True)\nx.astype(np.float32) / m, m",
    "columns, turned": "m = np.min(x, 0, keepdims=True)\n(x - m).T, m + 1",
    "both axes": "y = x.astype(np.float32)\ny / np.max(y, 1, keepdims=True), (y * np.max(y, 0)).T",
    "a chain": "d = x - np.max(x, 1, keepdims=True)\nd * np.min(d, 1, keepdims=True) * w,",
    "beside a total": "d = x - np.max(x, 1, keepdims=True)\nd, np.min(d * w, 0)",
    "only totals": "m = np.max(x, 1, keepdims=True)\nm, np.min(x * m, 1), np.sum(x == m, 1)",
    "everything": "m = np.max(x[1:])\nx[1:] - m, m",
}


@pytest.fixture(params=WAYS)
def way(request):
    if request.param == "gpu" and (reason := bridge.why_no_gpu()):
        pytest.skip(f"no GPU: {reason}")
    return request.param


def noise(shape, dtype, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def assert_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert not differences(ours, theirs).any()


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((37, 96), np.float32), ((64, 131), np.float16), ((5, 1301), np.float16), ((300, 7), np.float64)],
)
@pytest.mark.parametrize("name", EXACT)
def test_fused_equals_unfused_with_nans_and_ragged_edges(way, name, shape, dtype):
    x = noise(shape, dtype)
    x[0, -1], x[2, 0], x[3, 3], x[4, 1:3] = np.nan, np.inf, -np.inf, (0.0, -0.0)
    operands = {"x": x, "w": noise(shape[1], dtype, 1)}
    actual = bridge.evaluate_all(way, EXACT[name], operands)
    assert_same(actual, bridge.evaluate_all("reference", EXACT[name], operands))
    assert_same(actual, run_in_numpy(EXACT[name], operands))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1500, 3), 1), ((700, 5, 2), 1), ((90, 129), 1), ((3, 300, 9), 1), ((7, 200, 13), 2), ((150, 3, 4), 2)],
)
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
def test_short_rows(way, shape, axis, dtype):
    operands = {"x": (noise(shape, np.float32) * 5).astype(dtype), "w": np.arange(shape[-1]).astype(dtype)}
    text = f"t = x + w\nm = np.max(t, {axis}, keepdims=True)\nd = t - m\n"
    for results in ("d, m", f"(d * np.min(d, {axis}, keepdims=True)).T,", "d, np.max(d)"):
        assert_same(
            bridge.evaluate_all(way, text + results, operands), run_in_numpy(text + results, operands)
        )


@pytest.mark.parametrize("shape", [(3, 20_001), (2, 40_960), (700, 40)])
def test_long_softmaxes_are_accurate_and_repeat(way, shape):
    along = f"{np.argmax(shape)}, keepdims=True"
    text = f"y = x.astype(float32); e = exp(y - max(y, {along})); e / sum(e, {along})"
    x = noise(shape, bfloat16)
    x[1, 20:] = -np.inf
    actual = bridge.evaluate(way, text, {"x": x})
    assert bridge.verify(actual, text, {"x": x}) == 0
    assert actual.tobytes() == bridge.evaluate(way, text, {"x": x}).tobytes()


@pytest.mark.parametrize("skipped", range(1, 4))
def test_a_wide_store_may_begin_inside_a_vector(way, skipped):
    """Its first vector then starts before the address that offsets count from."""

    def placed(dtype, offset):
        memory = np.zeros(3 * 601 + 128, dtype)
        first = -memory.ctypes.data % 256 // memory.itemsize + offset
        return memory[first : first + 3 * 601].reshape(3, 601)

    x, out = placed(np.float32, skipped), placed(np.float64, skipped % 2)
    x[...] = noise(x.shape, np.float32)
    bridge.evaluate(way, "(x - max(x, 1, keepdims=True)).astype(float64)", {"x": x}, out)
    np.testing.assert_array_equal(out, x - x.max(1, keepdims=True))


def test_a_quotient_by_a_shared_divisor_is_correctly_rounded(back_end):
    """Half of the rows hold any floats, and half moderate ones, some with fractions of nearly all ones."""
    random = np.random.default_rng(0)
    rows = 1024 if back_end == "gpu" else 8
    bits = random.integers(0, 2**32, (rows, 1025), np.uint32)
    bits[::2] = bits[::2] & 0x87FFFFFF | 0x38000000
    bits[::4] |= 0x7FFFC0
    bits[1, 1:9] &= 0x80000000
    x, divisors = bits[:, 1:].copy().view(np.float32), bits[:, :1].copy().view(np.float32)
    assert_same([bridge.evaluate(back_end, "x / d", {"x": x, "d": divisors})], [x / divisors])


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_narrow_sums_beside_other_results_do_not_overflow(way, dtype):
    operands = {"x": np.full((2, 70_000), np.iinfo(dtype).max, dtype)}
    for text in ("y = x\nnp.sum(y), np.max(y), y - 1", "y = x\ny - np.sum(y, 1, keepdims=True) // 3,"):
        assert_same(bridge.evaluate_all(way, text, operands), run_in_numpy(text, operands))


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_interleaved_slices(way, dtype):
    text = (
        "m = np.max(x, 1, keepdims=True)\na, b = x[:, 0::2], x[:, 1::2]\n"
        "np.stack([b * m, a - m], 2), x[:, 1::4] + x[:, 3::4] + x[:, 0::4] * x[:, 2::4], "
        "x[:, 1:-1:2] + x[:, 2::2]"
    )
    operands = {"x": np.random.default_rng(0).integers(0, 9, (21, 72)).astype(dtype)}
    assert_same(bridge.evaluate_all(way, text, operands), run_in_numpy(text, operands))


@pytest.mark.parametrize("way", ["emulator", "gpu"], indirect=True)
def test_an_odd_transpose_is_copied_from_its_twin(way):
    x = np.random.default_rng(0).integers(0, 256, (1031, 1021), np.uint8)
    expected = [x + 1, (x + 1).T]
    assert_same(
        bridge.evaluate_all(way, "q = x + 1; q, q.T", {"x": x}, [x, np.empty(x.shape[::-1], x.dtype)]),
        expected,
    )


@pytest.mark.parametrize("way", ["emulator", "gpu"], indirect=True)
@pytest.mark.parametrize("text", ["np.sum(x, (0, 2)),", "np.max(x[::-1, :, 1:], (0, 2)),", "np.min(x, 2),"])
def test_a_short_axis_of_many_bytes(way, text):
    operands = {"x": np.random.default_rng(0).integers(-128, 128, (1201, 293, 3), np.int8)}
    text = f"y = x\n{text}"
    assert_same(bridge.evaluate_all(way, text, operands), run_in_numpy(text, operands))


@pytest.mark.parametrize("way", ["cpu", "gpu"], indirect=True)
def test_costly_arithmetic_on_broadcast_operands(way):
    x = noise((2049, 2051), np.float32)
    operands = {"x": x, "a": np.abs(x[:, :1]), "b": x[::-1, 1][:, None], "c": x[7]}
    text = "y = x * np.sqrt(a) + b / a\ny - 3 / c, (y * a).T, np.max(y / c, 0)"
    assert_same(bridge.evaluate_all(way, text, operands), run_in_numpy(text, operands))
