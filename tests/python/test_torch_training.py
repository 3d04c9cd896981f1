"""Programs in a model that PyTorch trains: gradients, batches, the compiler and layouts."""

import dataclasses
import functools
import gc
import sys
import weakref

import einops
import numpy as np
import pytest
from built import ROOT

import transom

torch = pytest.importorskip("torch")

from torch._dynamo.testing import CompileCounterWithBackend  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.testing import assert_close  # noqa: E402

sys.path.append(str(ROOT / "tests" / "numpy"))
from random_program import RandomProgram  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(autouse=True)
def _fresh():
    torch.manual_seed(0)
    torch.compiler.reset()


def learned(*shape, device="cpu", dtype=torch.float64):
    return torch.randn(shape, dtype=dtype).to(device).requires_grad_()


@transom.fuse
def norm(x, weight, epsilon=1e-6):
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + epsilon) * weight


def torch_norm(x, weight, epsilon=1e-6):
    return x / (x.square().mean(-1, keepdim=True) + epsilon).sqrt() * weight


def gradients(function, *inputs):
    results = function(*inputs)
    results = results if isinstance(results, tuple) else (results,)
    loss = sum(result.float().sin().sum() for result in results)
    return results, torch.autograd.grad(loss, [x for x in inputs if getattr(x, "requires_grad", False)])


CALLS = [
    lambda a, b: transom.evaluate("A * k + B[0]", A=a, B=b, k=0.5),
    lambda a, b: transom.evaluate("q = tanh(A) @ B.T; q, q.T, abs(A) > 1, var(B, axis=0)", A=a, B=b)[::3],
    lambda a, b: transom.evaluate("concatenate([A[:, ::2], conj(B)], axis=1).reshape(-1)[1:] ** 2", A=a, B=b),
    lambda a, b: transom.sum(a * b, (0,), keepdims=True),
    lambda a, b: transom.matmul(a, b.T),
    lambda a, b: norm(a, b[0]),
]


@pytest.mark.parametrize("function", CALLS)
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_gradcheck(torch_device, function, dtype):
    inputs = [learned(2, 3, device=torch_device, dtype=dtype) for _ in range(2)]
    assert torch.autograd.gradcheck(
        function, inputs, check_forward_ad=True, check_batched_grad=True, check_batched_forward_grad=True
    )
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, check_batched_grad=True)


def test_gradcheck_on_random_programs(torch_device):
    checked = 0
    for seed in range(40 if torch_device == "cpu" else 6):
        made = RandomProgram(seed, dtypes=("float64",))
        inputs = [learned(*operand.shape, device=torch_device) for operand in made.operands.values()]

        def function(*values, made=made):
            results = transom.evaluate(made.text, dict(zip(made.operands, values, strict=True)))
            return tuple(r for r in (results if isinstance(results, tuple) else [results]) if r.requires_grad)

        if function(*inputs):
            checked += torch.autograd.gradcheck(function, inputs, eps=1e-7, atol=1e-4, fast_mode=True)
            assert torch.autograd.gradgradcheck(function, inputs, eps=1e-7, atol=1e-4, fast_mode=True)
    assert checked > 3


def test_torch_func(torch_device):
    x, w = (learned(*shape, device=torch_device).detach() for shape in ((5, 3, 4), (4,)))
    func = torch.func
    for transform in (
        lambda f: func.vmap(f, in_dims=(1, None)),
        lambda f: func.vmap(func.grad(lambda x, w: f(x, w).sin().sum(), argnums=1), in_dims=(0, None)),
        lambda f: func.grad(
            lambda x, w: func.vmap(func.vmap(f, (0, None)), (0, None))(x, w).sin().sum(), (0, 1)
        ),
        lambda f: func.hessian(lambda x, w: f(x[0], w).sin().sum(), argnums=1),
        func.jacfwd,
        func.jacrev,
    ):
        assert_close(transform(norm)(x, w), transform(torch_norm)(x, w))
    assert func.vmap(norm, in_dims=(0, None))(x[:0], w).shape == (0, 3, 4)


def test_only_what_is_needed_is_kept(torch_device):
    x, w = learned(64, 32, device=torch_device), learned(32, device=torch_device)

    def kept(function):
        shapes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: shapes.append(t.shape) or t, lambda t: t):
            function()
        return shapes

    assert kept(lambda: norm(x, w)) == [(64, 32), (32,), (64, 1)]
    assert kept(lambda: transom.evaluate("X * W", X=x, W=w.detach())) == [(32,)]
    assert kept(lambda: transom.evaluate("tanh(X @ X.T)", X=x)) == [(64, 32), (64, 64)]
    assert kept(lambda: transom.sum(x)) == []


def test_a_change_in_place_is_noticed_or_harmless(torch_device):
    x = learned(3, device=torch_device)
    y = x * 1
    linear, square = transom.evaluate("Y + 1", Y=y), transom.evaluate("Y * Y", Y=y)
    y += 1
    linear *= 2
    assert torch.autograd.grad(linear.sum(), x)[0].tolist() == [2, 2, 2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        square.sum().backward()


def test_checkpointing_and_a_second_backward_pass():
    from torch.utils.checkpoint import checkpoint

    x, w = learned(5, 4), learned(4)
    assert_close(
        gradients(lambda *v: checkpoint(norm, *v, use_reentrant=False), x, w), gradients(torch_norm, x, w)
    )
    loss = norm(x, w).sum()
    assert_close(torch.autograd.grad(loss, x, retain_graph=True), torch.autograd.grad(loss, x))


def test_a_fused_function_may_reach_parameters_and_constants(torch_device):
    weight = learned(3, device=torch_device)
    scaled = transom.fuse(lambda x: x * weight * np.array([1.0, 2, 3]))
    (found,) = torch.autograd.grad(scaled(torch.ones(3, device=torch_device)).sum(), weight)
    assert found.tolist() == [1, 2, 3]


def test_matmul_follows_autocast(torch_device):
    a, b = (learned(8, 8, device=torch_device, dtype=torch.float32) for _ in range(2))
    with torch.autocast(torch_device, torch.bfloat16):
        assert_close(gradients(transom.matmul, a, b), gradients(torch.matmul, a, b), rtol=0.02, atol=0.05)
        assert (
            torch.compile(transom.matmul, fullgraph=True, backend="aot_eager")(a, b).dtype == torch.bfloat16
        )
        assert transom.matmul(a.detach(), b.detach()).dtype == torch.bfloat16
        assert transom.matmul(a.double(), b.double()).dtype == torch.float64
        assert transom.matmul(a.int(), b.int()).dtype == torch.int32
        assert transom.matmul(a, b, dtype=torch.float32).dtype == torch.float32
    assert transom.matmul(a, b).dtype == torch.float32


@pytest.mark.parametrize("way", ["plain", "learned", "compiled"])
def test_order_k_keeps_channels_last(torch_device, way):
    x = (
        torch.randn(2, 3, 4, 5)
        .to(torch_device, memory_format=torch.channels_last)
        .requires_grad_(way != "plain")
    )
    bias = torch.randn(1, 3, 1, 1).to(torch_device)
    fused = transom.fuse(order="K")(lambda b, x: (b + x, np.sum(x, axis=0)))
    for function in (fused, lambda b, x: transom.evaluate("B + X, sum(X, 0)", B=b, X=x, order="K")):
        run = torch.compile(function, fullgraph=True, backend="aot_eager") if way == "compiled" else function
        y, total = run(bias, x)
        assert_close((y, total), (bias + x, x.sum(0)))
        assert y.stride() == x.stride()
        assert total.is_contiguous()
        if x.requires_grad:
            assert torch.autograd.grad(y.square().sum(), x)[0].stride() == x.stride()
    assert transom.evaluate("X + 1", X=x).is_contiguous()


@transom.fuse
def heads(x, cos, count):
    parts = einops.rearrange(x, "b t (h d) -> b h t d", h=count)
    a, b = np.split(parts, 2, axis=-1)
    turned = np.concatenate([a * cos - b, b * cos + a], axis=-1)
    return turned.reshape(x.shape[0] * count, x.shape[1], -1) / x.shape[1], turned[:, :, 1:].sum(-1)


def layer(x, weight, cos):
    y, rest = heads(norm(x, weight), cos, 2)
    longer = transom.evaluate("concatenate([Y, Y[:, :1]], axis=1).reshape(n, -1)", Y=y, n=x.shape[0])
    return transom.matmul(y, y.mT), transom.sum(rest, -1), longer


@pytest.mark.parametrize(("backend", "dynamic"), [("aot_eager", True), ("inductor", None)])
def test_one_compilation_serves_every_size(torch_device, backend, dynamic):
    counter = CompileCounterWithBackend(backend)
    compiled = torch.compile(layer, fullgraph=True, backend=counter, dynamic=dynamic)
    for batch, length in ((3, 5), (6, 7), (9, 13), (5, 40)):
        inputs = [learned(*shape, device=torch_device) for shape in ((batch, length, 8), (8,), (length, 2))]
        assert_close(gradients(compiled, *inputs), gradients(layer, *inputs))
    assert counter.frame_count == (1 if dynamic else 2)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: transom.evaluate("X[:20] * 2", X=x),
        lambda x: transom.evaluate("X[::2] * 2", X=x),
        lambda x: transom.evaluate("X[8:][-20:10] * 2", X=x),
        lambda x: transom.evaluate("pad(X, (0, -X.size % 8))", X=x),
        lambda x: transom.evaluate("outer(X, X).ravel()", X=x),
        transom.fuse(lambda x: x * 2 if 10 < x.shape[0] < 20 else x[: x.shape[0] // 2]),
        transom.fuse(lambda x: sum(np.unstack(x)) * len(x) / np.sqrt(x.shape[0]) * x.shape[0] ** -0.5),
    ],
)
def test_a_size_that_matters_is_compiled_for(function):
    compiled = torch.compile(
        lambda x: function(x).cumsum(0), fullgraph=True, backend="aot_eager", dynamic=True
    )
    for size in (6, 15, 31, 2):
        x = learned(size)
        assert_close(gradients(compiled, x), gradients(lambda x: function(x).cumsum(0), x))


@dataclasses.dataclass
class Settings:
    scale: float


class Scaler(Settings):
    def __call__(self, x):
        return x * self.scale


def test_a_compiled_fused_function_sees_what_changes_around_it():
    outer, first, second = {"bias": 1.0}, Settings(2.0), Settings(5.0)

    @transom.fuse
    def shifted(x, settings, function, k):
        return {"y": function(x) * settings.scale + outer["bias"] + k, "rest": [x]}

    compiled = torch.compile(
        lambda *given: shifted(*given)["y"] + 0, fullgraph=torch.__version__ >= "2.13", backend="aot_eager"
    )
    x = torch.tensor([-1.0])
    assert compiled(x, first, np.abs, 0.0).item() == 3
    outer["bias"] = 10.0
    assert compiled(x, first, np.abs, 0.0).item() == 12
    first.scale = 3.0
    assert compiled(x, first, np.abs, 0.0).item() == 13
    assert compiled(x, second, np.abs, 0.0).item() == 15
    assert compiled(x, second, np.negative, 0.5).item() == 15.5
    assert compiled(x, second, np.positive, 0.5).item() == 5.5
    torch.compiler.reset()
    for k in (1, 2):
        for function in (
            lambda v, k=k: v * k,
            functools.partial(np.multiply, k),
            Scaler(k),
            Scaler(k).__call__,
        ):
            assert (
                torch.compile(shifted, backend="aot_eager")(x, first, function, 0.0)["y"].item() == 10 - 3 * k
            )


def test_a_compiled_fused_function_that_reaches_a_tensor_breaks_the_graph():
    weight = learned(3)
    scaled = transom.fuse(lambda x: x * weight)
    x = learned(3)
    (found,) = torch.autograd.grad(torch.compile(lambda x: scaled(x).sum(), backend="aot_eager")(x), weight)
    assert_close(found, x)


@pytest.mark.skipif(torch.__version__ < "2.6", reason="it cannot compile these of its own functions")
def test_transforms_inside_the_compiler():
    x, w = learned(5, 3, 4).detach(), learned(4).detach()

    def per_sample(f):
        return torch.func.vmap(
            torch.func.grad(lambda x, w: f(x, w).sin().sum(), argnums=1), in_dims=(0, None)
        )

    assert_close(
        torch.compile(per_sample(norm), fullgraph=True, backend="aot_eager")(x, w),
        per_sample(torch_norm)(x, w),
    )


@pytest.mark.skipif(torch.__version__ < "2.6", reason="its export is experimental")
def test_an_exported_model_trains():
    class Model(torch.nn.Module):
        def forward(self, x, w):
            return norm(x, w)

    sizes = ({0: torch.export.Dim.DYNAMIC}, None)
    exported = torch.export.export(Model(), (learned(5, 4), learned(4)), dynamic_shapes=sizes, strict=False)
    x, w = learned(7, 4), learned(4)
    assert_close(gradients(exported.module(), x, w), gradients(torch_norm, x, w))


@pytest.mark.parametrize(
    "reach",
    [
        lambda w: functools.partial(torch.nn.ParameterList([w]).__getitem__, 0),
        lambda w: (lambda held: lambda: held["w"])(torch.nn.ParameterDict({"w": w})),
        lambda w: (lambda held: lambda: next(held.parameters()))(torch.nn.ParameterList([w])),
    ],
)
def test_a_weight_in_a_container_is_trained(reach):
    w = torch.nn.Parameter(torch.ones(2))
    weight = reach(w)
    scaled = transom.fuse(lambda x: x * weight())
    with torch.no_grad():
        scaled(torch.ones(2))
    for expected in (2, 0, -2):
        loss = scaled(torch.ones(2)).sum()
        assert loss == expected
        w.data -= torch.autograd.grad(loss, w)[0]


def test_products_compile_whole_with_dynamic_shapes():
    def products(library, a, b):
        return (
            library.einsum("bhqd,bhkd->bqhk", a, b).sum()
            + library.tensordot(a, b, ([3, 1], [3, 1])).sin().sum()
        )

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(
        lambda a, b: products(transom, a, b), fullgraph=True, dynamic=True, backend=counter
    )
    for length in (20, 33):
        a, b = learned(2, 3, length, 16), learned(2, 3, 7, 16)
        assert_close(gradients(compiled, a, b), gradients(functools.partial(products, torch), a, b))
    ones = torch.ones(2, 2, dtype=torch.int32)
    power = torch.compile(
        lambda a, n: transom.matrix_power(a, n, modulus=n + 1), fullgraph=True, backend="aot_eager"
    )
    for n in (6, 4, 10):
        assert_close(power(ones, n), ones * pow(2, n - 1, n + 1))


def test_a_bare_operator_refuses_tangents():
    x = torch.ones(2, 2)
    for function in (lambda x: transom.evaluate("sin(X)", X=x), lambda x: transom.transpose(x)):
        graph = make_fx(function)(x)
        with pytest.raises(RuntimeError, match="no forward derivative"):
            torch.func.jvp(graph, (x,), (x,))
        with forward_ad.dual_level(), pytest.raises(RuntimeError, match="no forward derivative"):
            graph(forward_ad.make_dual(x, x))
    with pytest.raises(RuntimeError, match="no forward derivative"):
        torch.func.jvp(torch.func.functionalize(lambda x: transom.matmul(x, x)), (x,), (x,))


@pytest.mark.skipif(torch.__version__ < "2.13", reason="an object as an argument breaks its graph")
def test_a_fused_method_is_compiled_whole_and_let_go():
    class Model(torch.nn.Module):
        @transom.fuse
        def scaled(self, x):
            return x * self.scale

        def forward(self, x):
            return self.scaled(x)

    model = Model()
    model.scale = 2
    assert torch.compile(model, fullgraph=True, backend="aot_eager")(torch.ones(1)) == 2
    reference = weakref.ref(model)
    del model
    torch.compiler.reset()
    gc.collect()
    assert reference() is None


def test_a_training_step_in_a_cuda_graph():
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    x, w = learned(64, 256, device="cuda"), learned(256, device="cuda")
    graphed = torch.cuda.make_graphed_callables(lambda x, w: norm(x, w), (x, w))
    x, w = learned(64, 256, device="cuda"), learned(256, device="cuda")
    assert_close(gradients(graphed, x, w), gradients(torch_norm, x, w))
