"""Matmuls with a modulus, against Python's integers."""

import math
import re

import numpy as np
import pytest

import bridge

INTEGERS = [np.dtype(f"{kind}{size}") for size in (1, 2, 4, 8) for kind in "iu"]
MODULI = [2, 3, 128, 251, 256, 257, 65521, 2**16, 998244353, 2**31 - 1, 2**31, 2**32 - 5, 2**32, 2**33 + 2]
MODULI += [2**48, 2**48 + 1, 2**61 - 1, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 59, 2**64 - 1, 2**64]


def product(back_end, a, b, modulus):
    return bridge.evaluate(back_end, f"matmul(a, b, modulus={modulus - 1} + 1)", {"a": a, "b": b})


def exact(array):
    return array.astype("u1" if array.dtype == bool else array.dtype).astype(object)


def any_integers(random, shape, dtype):
    if dtype is bool:
        return random.random(shape) < 0.5
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = random.integers(least, most, shape, dtype, endpoint=True)
    return np.where(
        random.random(shape) < 0.2, random.choice(np.array([least, most, 0], dtype), shape), values
    )


def test_random_operands_and_moduli(back_end, scale):
    shapes = [
        ((5, 9), (9, 4)),
        ((7,), (7,)),
        ((3, 1), (1, 6)),
        ((2, 1, 3, 40), (3, 40, 2)),
        ((20, 33), (33,)),
        ((2, 0), (0, 3)),
    ]
    for seed in range(int(scale * {"emulator": 25, "gpu": 8}.get(back_end, 300))):
        random = np.random.default_rng(seed)
        modulus = MODULI[seed % len(MODULI)] if seed % 3 else 2 + int(2 ** random.uniform(0, 63.9))
        dtypes = [*INTEGERS, *INTEGERS[-2:] * 3, bool]
        a, b = (
            any_integers(random, shape, dtypes[random.integers(len(dtypes))])
            for shape in shapes[random.integers(len(shapes))]
        )
        b = np.asfortranarray(b) if seed % 2 else b
        expected = np.asarray(exact(a) @ exact(b) % modulus).tolist()
        assert product(back_end, a, b, modulus).tolist() == expected, (seed, modulus, a.dtype, b.dtype)


def terms_where_the_method_changes(modulus):
    """The largest K for 32 bits, for 64, and for each number of small moduli, and the next after each."""
    capacities, taken = [2**31 - 1, 2**63 - 2**46 - 1], []
    for small in range(256, 100, -1):
        if all(math.gcd(small, other) == 1 for other in taken):
            taken.append(small)
            capacities += [math.prod(taken) * 100 // 204, math.prod(taken) // 2]
    limits = {capacity // (modulus // 2) ** 2 for capacity in capacities} | {2**17 - 1}
    return sorted(terms + step for terms in limits for step in (0, 1) if 1 <= terms <= 10**6)


@pytest.mark.parametrize("modulus", [251, 256, 2**25 - 39, 2**31 - 1, 2**48, 2**61 - 1, 2**64 - 59, 2**64])
def test_every_entry_at_an_extreme(modulus):
    extremes = np.array([modulus // 2, modulus // 2 - 1, modulus // 2 + 1, modulus - 1], "u8")
    for terms in [*terms_where_the_method_changes(modulus), 10**6]:
        rows = np.broadcast_to(extremes[:, None], (4, terms))
        expected = np.outer(exact(extremes), exact(extremes)) * terms % modulus
        assert product("cpu", rows, rows.T, modulus).tolist() == expected.tolist(), terms


@pytest.fixture(params=["emulator", "gpu", "gpu-mma"])
def tensor_cores(request, monkeypatch):
    way, _, method = request.param.partition("-")
    if way == "gpu" and (reason := bridge.why_no_gpu()):
        pytest.skip(f"no GPU: {reason}")
    monkeypatch.setenv("TRANSOM_GPU_PRODUCT", method)
    return way


def test_random_operands_on_tensor_cores(tensor_cores, scale):
    for seed in range(int(scale * 12)):
        random = np.random.default_rng(seed)
        modulus = MODULI[9:][seed * 5 % 14]
        batch, (m, n, k) = [(), (2,)][seed % 4 == 3], random.integers((32, 32, 2), (50, 70, 40))
        dtypes = [*INTEGERS[-4:], *INTEGERS[-2:], "i1", "u2"]
        a, b = (
            any_integers(random, (*batch, m, k), dtypes[seed % 8]),
            any_integers(random, (k, n), dtypes[2 + seed // 2 % 2]),
        )
        a, b = (np.asfortranarray(a), b) if seed % 3 else (b.T, a.swapaxes(-1, -2))
        assert product(tensor_cores, a, b, modulus).tolist() == (exact(a) @ exact(b) % modulus).tolist(), seed


@pytest.mark.parametrize(
    ("modulus", "dtype"),
    [(2**31 - 1, "u4"), (2**40, "i8"), (2**63 + 1, "u8"), (2**64 - 59, "u8"), (2**64 - 59, "i8")],
)
def test_extremes_on_tensor_cores(tensor_cores, modulus, dtype):
    """Their kernels take unreduced factors too, so a dtype's own range sets where the method changes."""
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    half = modulus // 2
    values = [
        least,
        most,
        most // 2,
        most // 2 + 1,
        half,
        half - 1,
        min(half + 1, most),
        min(modulus - 1, most),
    ]
    extremes = np.array(values * 4, dtype)
    lengths = {
        *terms_where_the_method_changes(modulus),
        *terms_where_the_method_changes(2 * min(most + 1, 2**63)),
    }
    for terms in sorted({*lengths, 2, 2**16, 2**16 + 1, 10**6}):
        if terms > 1 and (tensor_cores == "gpu" or terms < 130):
            rows = np.broadcast_to(extremes[:, None], (32, terms))
            expected = np.outer(exact(extremes), exact(extremes)) * terms % modulus
            assert product(tensor_cores, rows, rows.T, modulus).tolist() == expected.tolist(), terms


@pytest.mark.parametrize("modulus", [2**49 + 1, 2**63 + 1, 2**64 - 1, 2**64])
def test_results_near_0_and_near_half_the_modulus(back_end, modulus):
    wanted = [
        (centre + step) % modulus
        for centre in (0, modulus // 4, modulus // 2, -modulus // 4)
        for step in range(-3, 4)
    ]
    big = modulus // 2 - 12345
    rows = np.array([[big, (value - big * big) % modulus] for value in wanted], "u8")
    found = product(back_end, rows, np.array([[big] * 40, [1] * 40], "u8"), modulus)
    assert found.T.tolist() == [wanted] * 40


@pytest.mark.parametrize("way", ["cpu", "emulator", "ptx", "gpu"])
def test_matrices_that_fill_tiles(way):
    if way == "gpu" and (reason := bridge.why_no_gpu()):
        pytest.skip(f"no GPU: {reason}")
    random, side = np.random.default_rng(0), 130 if way != "ptx" else 20
    a, b = (any_integers(random, (side, side), "i8") for _ in range(2))
    vector = exact(any_integers(random, side, "i8"))
    for modulus in (998244353, 2**64 - 59):
        found = exact(product(way, a, b, modulus))
        assert (found @ vector % modulus).tolist() == (exact(a) @ (exact(b) @ vector) % modulus).tolist()


def test_a_result_that_is_made_in_panels():
    random = np.random.default_rng(0)
    a, b = any_integers(random, (2101, 2), "u8"), any_integers(random, (2, 2000), "u8")
    assert (
        product("cpu", a, b, 2**61 - 1)[::50, ::97].tolist()
        == (exact(a[::50]) @ exact(b[:, ::97]) % (2**61 - 1)).tolist()
    )


@pytest.mark.parametrize(
    ("a", "b", "modulus", "result"),
    [
        ("?", "?", 2, "?"),
        ("?", "?", 3, "u1"),
        ("i1", "i1", 128, "i1"),
        ("i1", "i1", 129, "u1"),
        ("i1", "u1", 7, "i2"),
        ("i1", "i1", 1000, "i2"),
        ("u1", "u1", 1000, "u2"),
        ("i4", "i4", 2**32, "u4"),
        ("i8", "i8", 2**63, "i8"),
        ("i8", "i8", 2**63 + 1, "u8"),
    ],
)
def test_the_dtype(a, b, modulus, result):
    assert product("cpu", np.ones((1, 1), a), np.ones((1, 1), b), modulus).dtype == result


@pytest.mark.parametrize("power", [0, 1, 2, 7, 90, 10**18 + 3])
@pytest.mark.parametrize("modulus", [10**9 + 7, 2**64])
def test_a_power(power, modulus):
    def fibonacci(n):
        if n == 0:
            return 0, 1
        x, y = fibonacci(n // 2)
        even, odd = x * (2 * y - x) % modulus, (x * x + y * y) % modulus
        return (odd, (even + odd) % modulus) if n % 2 else (even, odd)

    (now, later), a = fibonacci(power), np.array([[[1, 1], [1, 0]]] * 3)
    expected = [[[later, now], [now, (later - now) % modulus]]] * 3
    text = f"np.linalg.matrix_power(a, {power}, modulus={modulus - 1} + 1)"
    assert bridge.evaluate("cpu", text, {"a": a - modulus % 2**64}).tolist() == expected
    if modulus == 2**64:
        assert bridge.evaluate("cpu", f"matrix_power(a, {power})", {"a": a.astype("u8")}).tolist() == expected


@pytest.mark.parametrize("batched", ["0", "1", "0 1"])
def test_vmap_on_tensor_cores(tensor_cores, batched):
    random, modulus = np.random.default_rng(0), 2**31 - 1
    a, b = (any_integers(random, (2,) * (str(at) in batched) + (33, 33), "i8") for at in range(2))
    text = (f"matmul(a, b, modulus={modulus})", f"vmap {batched}")
    assert (
        bridge.evaluate(tensor_cores, text, {"a": a, "b": b}).tolist()
        == (exact(a) @ exact(b) % modulus).tolist()
    )


def test_a_stack_times_one_matrix(tensor_cores):
    random, modulus = np.random.default_rng(0), 2**61 - 1
    a, b = any_integers(random, (9, 3, 20), "i8"), any_integers(random, (20, 40), "i8")
    assert product(tensor_cores, a, b, modulus).tolist() == (exact(a) @ exact(b) % modulus).tolist()
    assert (
        product(tensor_cores, b.T, a.swapaxes(1, 2), modulus).swapaxes(1, 2).tolist()
        == (exact(a) @ exact(b) % modulus).tolist()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matmul(a, a, modulus=1)", "from 2 to 2**64, not '1'"),
        ("matmul(a, a, modulus=2 ** 64 + 1)", "from 2 to 2**64"),
        ("matmul(a, a, modulus=7.0)", "from 2 to 2**64"),
        ("matmul(a, a * 0.5, modulus=7)", "a modulus needs integers, not float64"),
        ("matrix_power(a, -1)", "from 0 up"),
        ("matrix_power(a[1:], 2)", "only square matrices"),
        ("np.linalg.trace(a)", "only matrix_power"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(bridge.RefusedError, match=re.escape(message)):
        bridge.evaluate("cpu", text, {"a": np.ones((2, 2), int)})
