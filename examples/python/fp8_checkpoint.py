"""Turns a safetensors checkpoint into block-scaled FP8, with a transposed copy of each matrix.

    python fp8_checkpoint.py model.safetensors model-fp8.safetensors

A finite matrix NAME becomes NAME, NAME_scale_inv, NAME_transposed and NAME_transposed_scale_inv. Its element
(i, j) is `NAME[i, j] * NAME_scale_inv[i // 128, j // 128]`. Other tensors and the metadata stay as they are.
"""

import argparse
from typing import Any

import numpy as np
import torch
from ml_dtypes import float8_e4m3fn
from safetensors import safe_open
from safetensors.torch import save_file

import transom

BLOCK = 128
SUFFIXES = ("", "_scale_inv", "_transposed", "_transposed_scale_inv")


@transom.fuse
def quantize(weight: Any) -> tuple[Any, ...]:
    rows, columns = weight.shape
    padded = np.pad(weight.astype(np.float32), ((0, -rows % BLOCK), (0, -columns % BLOCK)))
    blocks = padded.reshape(-1, BLOCK, padded.shape[1] // BLOCK, BLOCK)
    scale = np.maximum(np.max(np.abs(blocks), axis=(1, 3), keepdims=True), 1e-30) / 448
    q = (blocks / scale).astype(float8_e4m3fn).reshape(padded.shape)[:rows, :columns]
    return q, scale[:, 0, :, 0], q.T, scale[:, 0, :, 0].T


def convert(source: str, target: str, device: str) -> None:
    made = {}
    with safe_open(source, "pt") as checkpoint:
        names = checkpoint.keys()
        for name in names:
            tensor = checkpoint.get_tensor(name)
            is_weight = (
                tensor.ndim == 2 and tensor.numel() and tensor.is_floating_point() and tensor.itemsize > 1
            )
            if not is_weight:
                made[name] = tensor
                continue
            if not tensor.float().isfinite().all():  # Such as a mask. A block would have no scale.
                made[name] = tensor
                continue
            for suffix, part in zip(SUFFIXES, quantize(tensor.to(device)), strict=True):
                if suffix and name + suffix in names:
                    raise SystemExit(f"{source} already has {name + suffix}")
                made[name + suffix] = part.cpu()
        save_file(made, target, checkpoint.metadata())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("target")
    options = parser.parse_args()
    convert(options.source, options.target, "cuda" if torch.cuda.is_available() else "cpu")
