"""examples/python, as programs and against each library's own way."""

import importlib
import runpy
import sys

import numpy as np
import pytest
from built import ROOT
from frameworks import assert_same, numbers


def load(name, run_name=None):
    return runpy.run_path(str(ROOT / f"examples/python/{name}.py"), run_name=run_name)


@pytest.mark.parametrize(
    ("name", "needs", "output"),
    [
        ("images", "numpy", "(8, 3, 224, 224) float16"),
        ("attention", "torch", "(2, 128, 256)"),
        ("transformer", "torch", "the loss fell from 3 to 0"),
        ("fp8_weights", "torch", "(4096, 1024) torch.float8_e4m3fn"),
    ],
)
def test_an_example_runs(name, needs, output, capsys):
    pytest.importorskip(needs)
    load(name, "__main__")
    assert capsys.readouterr().out == output + "\n"


def test_images(framework):
    images, mean = numbers((4, 30, 50, 3), np.uint8), numbers((3, 1, 1), np.float32)
    result = load("images")["normalise"](*map(framework.make, (images, mean, mean + 3)))
    assert_same(
        framework.read(result), ((images.transpose(0, 3, 1, 2) - mean) / (mean + 3)).astype(np.float16)
    )


def test_attention(torch_device):
    import torch

    x = torch.randn(2, 10, 24, dtype=torch.float64, device=torch_device, requires_grad=True)
    heads = x.view(2, 10, 4, 6).transpose(1, 2)
    expected = (
        torch.nn.functional.scaled_dot_product_attention(heads, heads, heads).transpose(1, 2).flatten(2)
    )
    result = load("attention")["attend"](x, x, x, heads=4)
    torch.testing.assert_close(result, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in (result, expected)))


def test_the_transformers_loss_follows_eager_pytorchs(torch_device, monkeypatch):
    import torch

    def rotary_heads(qkv, cos, sin):
        q, k, v = qkv.unflatten(2, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        turn = lambda a, b: torch.cat([a * cos - b * sin, b * cos + a * sin], -1)  # noqa: E731
        return turn(*q.chunk(2, -1)), turn(*k.chunk(2, -1)), v

    monkeypatch.syspath_prepend(
        ROOT / "examples/python"
    )  # Dynamo finds a function's globals by their module.
    train = (transformer := importlib.import_module("transformer")).train
    ours, compiled = train(torch_device, 20), train(torch_device, 4, compiled=True)
    vars(transformer).update(
        rms_norm=lambda x, weight: torch.nn.functional.rms_norm(x, weight.shape, weight, 1e-6),
        rotary_heads=rotary_heads,
        swiglu=lambda x: torch.nn.functional.silu(x.chunk(2, -1)[0]) * x.chunk(2, -1)[1],
    )
    eager = train(torch_device, 20)
    del sys.modules["transformer"]
    assert ours == pytest.approx(eager, rel=1e-3)
    assert compiled == pytest.approx(eager[:4], rel=1e-3)


def test_fp8_checkpoint(torch_device, tmp_path):
    import torch

    files = pytest.importorskip("safetensors.torch")
    weights = {
        "even": torch.randn(256, 128).bfloat16(),
        "odd": torch.randn(130, 257) * 50,
        "zero": torch.zeros(2, 2),
    }
    others = {"bias": torch.randn(5), "ids": torch.ones(2, 2, dtype=torch.int32)}
    others["mask"] = torch.full((2, 2), -torch.inf).triu(1)
    source, target = str(tmp_path / "model.safetensors"), str(tmp_path / "fp8.safetensors")
    files.save_file(weights | others, source)
    load("fp8_checkpoint")["convert"](source, target, torch_device)
    made = files.load_file(target)
    assert len(made) == 15
    torch.testing.assert_close({name: made[name] for name in others}, others, rtol=0, atol=0)
    for name, weight in weights.items():
        largest = torch.nn.functional.max_pool2d(weight.float().abs()[None], 128, ceil_mode=True)[0]
        scale = largest.clamp_min(1e-30) / 448
        each = scale.repeat_interleave(128, 0).repeat_interleave(128, 1)[: len(weight), : weight.shape[1]]
        q = (weight.float() / each).to(torch.float8_e4m3fn).float()
        found = [
            made[name + suffix].float()
            for suffix in ("", "_scale_inv", "_transposed", "_transposed_scale_inv")
        ]
        torch.testing.assert_close(found, [q, scale, q.T, scale.T], rtol=0, atol=0)


def test_fp8_weights(torch_device):
    import torch

    master = torch.randn(48, 80, device=torch_device)
    weights = load("fp8_weights")["Weights"](master * 0)
    weights.refresh(master)
    assert torch.equal(weights.columns.float(), master.to(torch.float8_e4m3fn).float().T)
