"""The dtypes, and values of each: those at the edges, and random ones."""

import functools

import numpy as np

try:
    import ml_dtypes
except ImportError:
    ml_dtypes = None

BFLOAT16 = ml_dtypes and np.dtype(ml_dtypes.bfloat16)
DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]  # noqa: SIM905
DTYPES += [BFLOAT16] if ml_dtypes else []
# In the order of their kinds.
MINIFLOAT_NAMES = "float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn"
MINIFLOATS = [np.dtype(getattr(ml_dtypes, name)) for name in MINIFLOAT_NAMES.split()] if ml_dtypes else []


def is_bfloat16(dtype):
    return ml_dtypes is not None and dtype.type is ml_dtypes.bfloat16


def is_floating(dtype):
    """Real or complex."""
    return dtype.kind not in "biu"


def finfo(dtype):
    return ml_dtypes.finfo(dtype) if is_bfloat16(dtype) or dtype in MINIFLOATS else np.finfo(dtype)


def from_parts(real, imag, dtype):
    """`real + 1j * imag` would spread a NaN or an infinity to the other part."""
    result = np.empty(np.broadcast_shapes(real.shape, imag.shape), dtype)
    result.real, result.imag = real, imag
    return result


@functools.cache
def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        sizes = {
            0,
            1,
            2,
            3,
            7,
            100,
            info.bits - 1,
            info.bits,
            info.bits + 1,
            256,
            2**32,
            info.max - 1,
            info.max,
        }
        # Each is just past a tie of one of the floats.
        sizes |= {2**11 + 1, 65520, 2**24 + 1, 2**30 + 2**22 + 1, 2**53 + 1, 2**62 + 2**38 + 1, 2**63}
        signed = {sign * size for size in sizes for sign in (1, -1)} | {info.min}
        return np.array(sorted(n for n in signed if info.min <= n <= info.max), dtype)
    if dtype in MINIFLOATS:
        return np.arange(2 ** finfo(dtype).bits, dtype=np.uint8).view(dtype)
    info = finfo(dtype)
    sizes = [0, 1, 2.5, info.smallest_subnormal, info.max, np.inf]
    if dtype.kind == "c":
        parts = np.array([*sizes, *(-size for size in sizes), np.nan, 3], info.dtype)
        return from_parts(parts[:, None], parts, dtype).ravel()
    sizes += [0.1, 0.5, 2, 3, 1 + float(info.eps), info.tiny, 1e-5, 11, 88.5, 100, 127.5, 255.5, 709.5, 740]
    sizes += [65519, 2**31, 2**32, 2**63, 2**64, 1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40]
    with np.errstate(over="ignore"):
        positive = np.unique(np.array([float(size) for size in sizes]).astype(dtype).astype(float))
        return np.concatenate([positive, -positive, [np.nan]]).astype(dtype)


def random_values(rng, dtype, count):
    """Small ones that keep arithmetic in range, or any bits at all; sometimes with edge values among them."""
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    style = rng.random()
    if style < (0.1 if is_floating(dtype) else 0.4):
        values = np.frombuffer(bytearray(rng.bytes(count * dtype.itemsize)), dtype)
        if is_floating(dtype):
            values[np.isnan(values)] = np.nan  # The C library treats a signalling NaN in ways of its own.
    elif style < 0.5 or not is_floating(dtype):
        values = rng.integers(0 if dtype.kind == "u" else -9, 10, count).astype(dtype)
    elif dtype.kind == "c":
        values = from_parts(rng.normal(size=count), rng.normal(size=count), dtype)
    else:
        values = rng.normal(size=count).astype(dtype)
    if count > 0 and rng.random() < 0.3:
        places = rng.integers(count, size=rng.choice([1, count // 4 + 1]))
        values[places] = rng.choice(edge_values(dtype), len(places))
    return values
