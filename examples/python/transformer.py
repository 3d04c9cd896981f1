"""A transformer block that trains with fused RMSNorm, rotary embedding and SwiGLU, written as plain NumPy."""

from typing import Any

import numpy as np
import torch
from torch import nn

import transom

Array = Any


@transom.fuse
def rms_norm(x: Array, weight: Array) -> Array:
    wide = x.astype(np.float32)
    return (wide / np.sqrt(np.mean(wide**2, axis=-1, keepdims=True) + 1e-6) * weight).astype(x.dtype)


@transom.fuse
def rotary_heads(qkv: Array, cos: Array, sin: Array) -> tuple[Array, Array, Array]:
    """Splits (batch, time, 3 * width) into three of (batch, heads, time, size), and turns the first two."""
    batch, time, _ = qkv.shape
    q, k, v = qkv.reshape(batch, time, 3, -1, 2 * cos.shape[1]).transpose(2, 0, 3, 1, 4)

    def turned(x: Array) -> Array:
        a, b = np.split(x, 2, axis=-1)
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1).astype(x.dtype)

    return turned(q), turned(k), v


@transom.fuse
def swiglu(x: Array) -> Array:
    gate, up = np.split(x.astype(np.float32), 2, axis=-1)
    # This is gate / (1 + exp(-gate)), whose gradient would be NaN where the exponential overflows.
    return (gate * (1 + np.tanh(gate / 2)) / 2 * up).astype(x.dtype)


class Block(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norms = nn.Parameter(torch.ones(2, width))
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, 4 * width), nn.Linear(2 * width, width)
        self.register_buffer("rates", 1e4 ** -torch.linspace(0, 1, width // heads // 2))

    def forward(self, x: Array) -> Array:
        angles = torch.arange(x.shape[1], device=x.device)[:, None] * self.rates
        q, k, v = rotary_heads(self.qkv(rms_norm(x, self.norms[0])), angles.cos(), angles.sin())
        attended = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(transom.transpose(attended, (0, 2, 1, 3)).flatten(2))
        return x + self.contract(swiglu(self.expand(rms_norm(x, self.norms[1]))))


def train(device: str, steps: int = 60, compiled: bool = False) -> list[float]:
    """The model learns to repeat the token before the last. Returns each step's loss."""
    torch.manual_seed(0)
    tokens, width = 16, 64
    model = nn.Sequential(nn.Embedding(tokens, width), Block(width, heads=4), nn.Linear(width, tokens)).to(
        device
    )
    forward = torch.compile(model, fullgraph=True) if compiled else model
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    losses = []
    for _ in range(steps):
        text = torch.randint(tokens, (32, 12)).to(device)
        loss = nn.functional.cross_entropy(forward(text)[:, 1:].mT, text[:, :-1])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    losses = train("cuda" if torch.cuda.is_available() else "cpu")
    print(f"the loss fell from {losses[0]:.0f} to {losses[-1]:.0f}")
