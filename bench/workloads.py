"""Memory-bound kernels that people write by hand today, as plain NumPy.

Each function is its own specification: `transom.fuse(f)` takes it as written and returns what NumPy returns.
`CASES` gives benchmark sizes. `operands(name, small=True)` gives sizes at which NumPy is quick.
"""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

Array = Any  # NumPy's, or a stand-in for one.

f32, bf16, u8 = np.float32, ml_dtypes.bfloat16, np.uint8
e4m3, e2m1, e8m0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu


def largest(x: Array, axis: Any) -> Any:
    return np.max(np.abs(x), axis=axis, keepdims=True)


def in_groups(x: Array, n: int) -> Any:
    """FP8 with a float32 scale for every n elements of a row."""
    groups = x.astype(f32).reshape(x.shape[0], -1, n)
    scale = np.maximum(largest(groups, 2), 1e-4) / 448
    return (groups * (1 / scale)).astype(e4m3).reshape(x.shape), scale[:, :, 0]


def interleaved(scales: Array) -> Any:
    """The order in which block-scaled matrix units read their scales."""
    rows, columns = scales.shape
    padded = np.pad(scales, ((0, -rows % 128), (0, -columns % 4)))
    return padded.reshape(-1, 4, 32, padded.shape[1] // 4, 4).transpose(0, 3, 2, 1, 4)


def microscaled(x: Array) -> Any:
    """MXFP8: a power of two, rounded up, for every 32 elements of a row."""
    groups = x.astype(f32).reshape(x.shape[0], -1, 32)
    exponent = np.clip(((largest(groups, 2) / 448).view(np.int32) + 0x7FFFFF) >> 23, 1, 253)
    q = (groups * ((254 - exponent) << 23).view(f32)).astype(e4m3)
    return q.reshape(x.shape), interleaved(exponent[:, :, 0].astype(u8)).view(e8m0)


# Quantise and transpose


def cast_transpose(x: Array, scale: Array) -> Any:
    q = np.clip(x.astype(f32) * scale, -448, 448).astype(e4m3)
    return q, q.T, np.max(np.abs(x))


def fp8_rows(x: Array) -> Any:
    return in_groups(x, 128)


def fp8_both_ways(x: Array) -> Any:
    return *in_groups(x, 128), *in_groups(x.T, 128)


def fp8_squares(x: Array) -> Any:
    blocks = x.astype(f32).reshape(-1, 128, x.shape[1] // 128, 128)
    scale = np.maximum(largest(blocks, (1, 3)), 1e-4) / 448
    q = (blocks * (1 / scale)).astype(e4m3).reshape(x.shape)
    return q, q.T, scale[:, 0, :, 0]


def mxfp8_columns(x: Array) -> Any:
    return microscaled(x.T)


def mxfp8_both_ways(x: Array) -> Any:
    return *microscaled(x), *microscaled(x.T)


def swiglu_columns(x: Array) -> Any:
    gate, up = np.split(x.astype(f32), 2, axis=1)
    return in_groups((gate / (1 + np.exp(-gate)) * up).T, 128)


def add_norm_quantize(x: Array, residual: Array, weight: Array) -> Any:
    h = x + residual
    wide = h.astype(f32)
    q, scale = in_groups(
        wide * (1 / np.sqrt(np.mean(wide * wide, axis=1, keepdims=True) + 1e-6)) * weight.astype(f32), 128
    )
    return h, q, scale.T


def dequantize_transposed(q: Array, scale: Array) -> Any:
    return (q.astype(f32).reshape(q.shape[0], -1, 128) * scale[:, :, None]).astype(bf16).reshape(q.shape).T


def nvfp4(x: Array, outer: Array) -> Any:
    groups = x.astype(f32).reshape(x.shape[0], -1, 16)
    inner = np.clip(largest(groups, 2) / 6 / outer, 2.0**-6, 448).astype(e4m3)
    codes = np.clip(groups * (1 / (outer * inner.astype(f32))), -6, 6).astype(e2m1).view(u8).reshape(x.shape)
    return codes[:, 0::2] | codes[:, 1::2] << 4, interleaved(inner[:, :, 0])


def transpose_nibbles(packed: Array) -> Any:
    codes = np.stack([packed & 15, packed >> 4], axis=2).reshape(packed.shape[0], -1).T
    return codes[:, 0::2] | codes[:, 1::2] << 4


# Reduce, then use


def softmax(x: Array, axis: int = -1) -> Any:
    wide = x.astype(f32)
    e = np.exp(wide - np.max(wide, axis=axis, keepdims=True))
    return (e / np.sum(e, axis=axis, keepdims=True)).astype(x.dtype)


def swiglu(x: Array) -> Any:
    gate, up = np.split(x.astype(f32), 2, axis=1)
    return (gate / (1 + np.exp(-gate)) * up).astype(x.dtype)


def softmax_down_columns(x: Array) -> Any:
    return softmax(x, 0)


def rmsnorm(x: Array, weight: Array) -> Any:
    wide = x.astype(f32)
    return (wide / np.sqrt(np.mean(wide**2, axis=-1, keepdims=True) + 1e-6) * weight.astype(f32)).astype(
        x.dtype
    )


def rmsnorm_backward(x: Array, grad: Array, weight: Array, inverse: Array) -> Any:
    unit, g = x.astype(f32) * inverse, grad.astype(f32)
    scaled = g * weight.astype(f32)
    return ((scaled - unit * np.mean(scaled * unit, axis=1, keepdims=True)) * inverse).astype(
        x.dtype
    ), np.sum(g * unit, axis=0)


def layernorm_to_channels_last(x: Array, weight: Array, bias: Array) -> Any:
    y = x.transpose(0, 2, 3, 1)
    return (y - y.mean(axis=3, keepdims=True)) / np.sqrt(y.var(axis=3, keepdims=True) + 1e-5) * weight + bias


def column_statistics(x: Array) -> Any:
    return x.mean(axis=0), x.std(axis=0), x.min(axis=0), x.argmax(axis=0)


# Rearrange


def join_heads(q: Array, position: Array) -> Any:
    return np.concatenate([q.transpose(1, 0, 2), position], axis=2)


def join_shared(k: Array, position: Array) -> Any:
    return np.concatenate([k, np.broadcast_to(position, (*k.shape[:2], position.shape[2]))], axis=2)


def split_qkv(x: Array) -> Any:
    q, k, v = (x.reshape(*x.shape[:2], 3, -1, 128)[:, :, i] for i in range(3))
    return q.transpose(0, 2, 1, 3), k.transpose(0, 2, 3, 1), v.transpose(0, 2, 1, 3)


def rotary(x: Array, cos: Array, sin: Array) -> Any:
    a, b = np.split(x.astype(f32), 2, axis=3)
    return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=3).astype(x.dtype).swapaxes(1, 2)


def shifted_windows(x: Array) -> Any:
    n, h, w, c = x.shape
    return (
        np.roll(x, (-3, -3), axis=(1, 2))
        .reshape(n, h // 7, 7, w // 7, 7, c)
        .swapaxes(2, 3)
        .reshape(-1, 49, c)
    )


def pad_and_patchify(images: Array, mean: Array, scale: Array) -> Any:
    n, h, w, _ = images.shape
    x = np.pad((images.astype(f32) - mean) * scale, ((0, 0), (0, -h % 14), (0, -w % 14), (0, 0))).astype(bf16)
    return x.reshape(n, -1, 14, x.shape[2] // 14, 14, 3).transpose(0, 1, 3, 5, 2, 4).reshape(n, -1, 588)


def centered_power(z: Array) -> Any:
    return np.fft.fftshift(z.real**2 + z.imag**2).T


def laplacian(u: Array) -> Any:
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]


# name: (function, [(dtype, benchmark shape, small shape), ...])
MATRIX = (bf16, (16384, 7168), (256, 384))
WEIGHT = (bf16, (7168,), (384,))
NUMBER = (f32, (), ())
CASES: dict[str, tuple[Callable[..., Any], list[tuple[Any, tuple[int, ...], tuple[int, ...]]]]] = {
    "cast-transpose": (cast_transpose, [MATRIX, NUMBER]),
    "cast-transpose-odd": (cast_transpose, [(bf16, (14811, 6771), (149, 67)), NUMBER]),
    "fp8-rows": (fp8_rows, [MATRIX]),
    "fp8-both-ways": (fp8_both_ways, [MATRIX]),
    "fp8-squares": (fp8_squares, [MATRIX]),
    "mxfp8-columns": (mxfp8_columns, [MATRIX]),
    "mxfp8-both-ways": (mxfp8_both_ways, [(bf16, (16416, 7200), (160, 96))]),
    "swiglu-columns": (swiglu_columns, [(bf16, (8192, 14336), (256, 192))]),
    "add-norm-quantize": (add_norm_quantize, [MATRIX, MATRIX, WEIGHT]),
    "dequantize-transposed": (
        dequantize_transposed,
        [(e4m3, (16384, 7168), (70, 384)), (f32, (16384, 56), (70, 3))],
    ),
    "nvfp4": (nvfp4, [MATRIX, NUMBER]),
    "transpose-nibbles": (transpose_nibbles, [(u8, (16384, 14336), (70, 45))]),
    "softmax-4096": (softmax, [(bf16, (32768, 4096), (9, 4096))]),
    "softmax-50257": (softmax, [(bf16, (2048, 50257), (3, 50257))]),
    "softmax-131072": (softmax, [(bf16, (1024, 131072), (2, 131072))]),
    "softmax-columns": (softmax_down_columns, [(bf16, (512, 262144), (512, 70))]),
    "rmsnorm": (rmsnorm, [MATRIX, WEIGHT]),
    "rmsnorm-backward": (rmsnorm_backward, [MATRIX, MATRIX, WEIGHT, (f32, (16384, 1), (256, 1))]),
    "layernorm-channels": (
        layernorm_to_channels_last,
        [(f32, (64, 96, 112, 112), (2, 96, 7, 9)), *[(f32, (96,), (96,))] * 2],
    ),
    "column-statistics": (column_statistics, [(f32, (16384, 8192), (301, 77))]),
    "join-heads": (join_heads, [(bf16, (128, 2048, 512), (4, 9, 512)), (bf16, (2048, 128, 64), (9, 4, 64))]),
    "join-shared": (join_shared, [(bf16, (8192, 128, 128), (9, 4, 128)), (bf16, (8192, 1, 64), (9, 1, 64))]),
    "split-qkv": (split_qkv, [(bf16, (4, 4096, 12288), (2, 19, 768))]),
    "rotary": (
        rotary,
        [(bf16, (8, 4096, 32, 128), (2, 19, 3, 128)), *[(f32, (4096, 1, 64), (19, 1, 64))] * 2],
    ),
    "shifted-windows": (shifted_windows, [(np.float16, (384, 56, 56, 96), (2, 14, 21, 96))]),
    "pad-and-patchify": (
        pad_and_patchify,
        [(u8, (8, 2048, 2048, 3), (2, 30, 45, 3)), *[(f32, (3,), (3,))] * 2],
    ),
    "centered-power": (centered_power, [(np.complex64, (6001, 6000), (61, 70))]),
    "laplacian": (laplacian, [(f32, (8194, 8194), (67, 130))]),
}


def operands(name: str, small: bool = False, seed: int = 0) -> list[Array]:
    rng = np.random.default_rng(seed)

    def draw(dtype: Any, shape: tuple[int, ...]) -> Array:
        if dtype is u8:
            return rng.integers(0, 256, shape, u8)
        if dtype is np.complex64:
            return draw(f32, shape) + 1j * draw(f32, shape)
        return rng.standard_normal(shape, f32).astype(dtype) if shape else np.array(0.37, dtype)

    return [draw(dtype, little if small else large) for dtype, large, little in CASES[name][1]]
