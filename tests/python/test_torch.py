"""PyTorch's own machinery: autograd, the compiler, the dispatcher and the data loader."""

import sys

import numpy as np
import pytest
from built import run_program

import transom

torch = pytest.importorskip("torch")

from transom import _torch_operators  # noqa: E402, F401

operators = torch.ops.transom


def whole(*shape, device, dtype=torch.float32, **options):
    values = torch.randint(0, 10, shape, generator=torch.Generator().manual_seed(0))
    return values.to(device, dtype).requires_grad_(options.get("requires_grad", False))


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2, torch.uint16])
def test_narrow_dtypes(torch_device, dtype):
    a = whole(33, 65, device=torch_device, dtype=dtype)
    result = transom.transpose(a)
    assert result.dtype == dtype
    assert_equal(result.cpu().float(), a.cpu().float().T)


def test_a_torch_dtype_is_a_dtype(torch_device):
    a = whole(4, 4, device=torch_device, dtype=torch.int8)
    assert_equal(transom.evaluate("A + A.T", A=a, dtype=torch.bfloat16), (a + a.T).bfloat16())


def test_lazy_bits_are_read_and_never_written(torch_device):
    z = torch.complex(whole(3, 4, device=torch_device), whole(4, 3, device=torch_device).T + 1)
    assert_equal(transom.transpose(z.conj()), z.T.conj().resolve_conj())
    assert_equal(transom.evaluate("x + 0", x=z.conj().imag), -z.imag)
    with pytest.raises(ValueError, match="conjugated"):
        transom.copyto(z.conj(), z)


@pytest.mark.parametrize("name", ["float4_e2m1fn_x2", "bits4x2", "bits2x4", "bits1x8"])
def test_packed_values_stay_along_the_last_axis(torch_device, name):
    if not hasattr(torch, name):
        pytest.skip(f"this PyTorch has no {name}")
    raw = whole(3, 4, 4, device=torch_device, dtype=torch.uint8)
    a = raw.view(getattr(torch, name))
    for move in (
        lambda: transom.transpose(a),
        lambda: transom.transpose(a[0, :, :1]),
        lambda: transom.transpose(a, (0, 2, 1), out=a),
        lambda: transom.transpose_inplace(a, (0, -1, 1)),
        lambda: transom.contiguous(a.mT),
        lambda: transom.copyto(a[0].T, a[1]),
    ):
        with pytest.raises(ValueError, match=f"{name} packs several values"):
            move()
    assert_equal(transom.transpose(a, (1, 0, -1)).view(torch.uint8), raw.transpose(0, 1))
    assert_equal(transom.contiguous(a[:, 1:, ::2]).view(torch.uint8), raw[:, 1:, ::2])


READERS = [
    transom.transpose,
    transom.sum,
    lambda x: transom.contiguous(x.T),
    lambda x: transom.evaluate("A + 1", A=x),
    lambda x: transom.matmul(x, x.T),
    lambda x: transom.einsum("ij,kj->ki", x, x),
]


@pytest.mark.parametrize("read", READERS)
def test_autograds_zeros_have_no_storage_and_are_zeros(torch_device, read):
    x = whole(3, 4, device=torch_device, requires_grad=True)
    (zeros,) = torch.autograd.grad(torch.sgn(x).sum(), x)
    for part in (zeros, zeros[1:]):
        assert_equal(read(part), read(torch.zeros(part.shape, device=torch_device)))
    with pytest.raises(ValueError, match="cannot be written"):
        transom.copyto(zeros[1:], x.detach()[1:])


@pytest.mark.parametrize("size", [0, 8, 95])
def test_a_storage_that_has_shrunk_is_not_touched(torch_device, size):
    x = whole(3, 4, device=torch_device, dtype=torch.complex64)
    part, conjugated, other = x[1:], x[1:].conj(), x[1:].clone()
    x.untyped_storage().resize_(size)
    for tensor in (x, part, conjugated):
        for read in (transom.transpose, transom.contiguous, transom.sum):
            with pytest.raises(ValueError, match=f"needs 96 bytes of storage, but has {size}"):
                read(tensor)
    with pytest.raises(ValueError, match="dst needs 96 bytes"):
        transom.copyto(part, other)


def test_only_dense_tensors_are_taken():
    with pytest.raises(TypeError, match="sparse"):
        transom.transpose(torch.eye(3).to_sparse())


@pytest.mark.parametrize(
    "function",
    [
        transom.transpose,
        lambda x: transom.transpose(x, (1, -1, 0)),
        lambda x: transom.contiguous(x.permute(2, 0, 1)),
        transom.contiguous,
    ],
)
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_gradients(torch_device, function, dtype):
    x = whole(2, 3, 2, device=torch_device, dtype=dtype, requires_grad=True)
    assert torch.autograd.gradcheck(function, x, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(function, x)


def test_torch_func(torch_device):
    x = whole(2, 3, 4, device=torch_device)
    assert_equal(torch.vmap(transom.transpose, in_dims=1)(x), x.permute(1, 2, 0))
    assert_equal(torch.func.jacrev(transom.transpose)(x[0]), torch.func.jacfwd(torch.t)(x[0]))


def test_a_sparse_gradient(torch_device):
    x, rows = (
        whole(3, 5, device=torch_device, requires_grad=True),
        torch.tensor([4, 0, 4], device=torch_device),
    )
    gradients = [
        torch.autograd.grad(torch.nn.functional.embedding(rows, table, sparse=is_sparse).square().sum(), x)
        for table, is_sparse in ((transom.transpose(x), True), (x.T, False))
    ]
    assert_equal(*gradients)


def test_functionalize(torch_device):
    x = whole(4, 6, device=torch_device)
    assert_equal(torch.func.functionalize(everything)(x, 0.5), everything(x, 0.5))
    weighted = torch.func.grad(lambda v: (transom.transpose(v) * x.T).sum())
    assert_equal(torch.func.functionalize(weighted)(x), x)
    with pytest.raises(ValueError, match="but out has shape"):
        torch.func.functionalize(lambda v: transom.transpose(v[:1], out=v.T.clone()))(x)


def test_a_tensors_own_views_are_no_obstacle_in_place(torch_device):
    x = whole(2, 3, device=torch_device)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            a = x.clone()
            flat, row = a.view(-1), a[0]
            transom.transpose_inplace(a)
            assert_equal((a, flat[:3]), (x.T, row))


@pytest.mark.skipif(torch.__version__ < "2.8", reason="it may not count the users of a storage")
def test_a_detached_alias_is_not_transposed_in_place(torch_device):
    weights = torch.nn.Parameter(whole(2, 3, device=torch_device))
    for alias in (lambda: weights.data, weights.detach, lambda: weights.data[:]):
        with pytest.raises(ValueError, match="another tensor shares the memory"):
            transom.transpose_inplace(alias())


def test_numpys_view_of_a_tensor_is_not_transposed_in_place():
    with pytest.raises(ValueError, match="a views a Tensor"):
        transom.transpose_inplace(whole(2, 3, device="cpu").numpy())


def test_a_parameter_is_transposed_in_place_unless_it_has_a_gradient(torch_device):
    x = whole(2, 3, device=torch_device)
    weights = torch.nn.Parameter(x.clone())
    weights.sum().backward()
    with torch.no_grad():
        with pytest.raises(ValueError, match=r"a\.grad would keep the old shape"):
            transom.transpose_inplace(weights)
        weights.grad = None
        transom.transpose_inplace(weights)
    weights.square().sum().backward()
    assert_equal(weights.grad, 2 * x.T)


WITHOUT_GRADIENT = [
    lambda x, y: transom.evaluate("A + B", A=y, B=x, out=y),
    lambda x, y: transom.matmul(y, x, out=y),
    lambda x, y: transom.copyto(y, x),
    lambda x, y: transom.copyto(x, y),
    lambda x, y: transom.transpose(x, out=y),
    lambda x, y: transom.matmul(y, y, out=x),
    lambda x, y: transom.transpose_inplace(x),
]


@pytest.mark.parametrize("function", WITHOUT_GRADIENT)
def test_no_gradient_is_dropped(torch_device, function):
    x, y = torch.nn.Parameter(whole(3, 3, device=torch_device)), whole(3, 3, device=torch_device)
    with pytest.raises(RuntimeError, match="has no gradient"):
        function(x, y)
    with pytest.raises(RuntimeError, match="has no gradient"):
        torch.func.jvp(lambda x: function(x, y), (x.detach(),), (y,))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            function(x, y)


def test_an_unused_operand_may_require_a_gradient():
    x = torch.ones(2, requires_grad=True)
    assert transom.evaluate("A + 1", {"A": [1, 2], "1": x}).tolist() == [2, 3]


def test_autograd_learns_of_a_write(torch_device):
    x, y = whole(3, 3, device=torch_device, requires_grad=True), whole(3, 3, device=torch_device)
    loss = (x * y).sum()
    transom.transpose(y, out=y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_the_operators_pass_opcheck(torch_device):
    a, b = whole(4, 6, device=torch_device), whole(6, 4, device=torch_device)
    learned = b.clone().requires_grad_()
    for operator, arguments in [
        (operators.transpose, (a.clone().requires_grad_(), [1, 0])),
        (operators.transpose, (a, [0, 1])),
        (operators.transpose_into, (b.clone(), a, [1, 0])),
        (operators.transpose_inplace_into, (a.clone(), [1, 0])),
        (operators.copy_into, (a.clone(), a[0].clone())),
        (operators.evaluate, (repr(("evaluate", "A * k + B.T")), "tnt", [a, b], [0.5])),
        (operators.evaluate, (repr(("evaluate", "A / A.max(), A[1:] @ B")), "tt", [a + 1, learned], [])),
        (operators.evaluate, (repr(("sum", "sum(a, 0)", "float64")), "t", [learned], [])),
        (operators.evaluate, (repr(("matmul", "a @ b", "int64")), "tt", [a.int(), b.int()], [])),
        (operators.evaluate_into, (a.clone(), repr(("evaluate", "B.T + k")), "tn", [b], [2])),
    ]:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def everything(x, k):
    y = transom.transpose(x + 1)
    z = transom.evaluate("A * k + B.T", {"A": x}, B=y, k=k, dtype=torch.float64)
    out = torch.zeros_like(y)
    transom.copyto(out, x[:, 0])
    transom.evaluate("Y + X.T", Y=out, X=x, out=out)
    gram = transom.matmul(x.int(), y.int(), dtype="int64")
    back = transom.transpose(out, out=torch.empty_like(x))
    transom.transpose_inplace(back)
    return z * 2, transom.sum(z, -1, keepdims=True), transom.contiguous(x.T), gram, back + 1


@pytest.mark.parametrize(("backend", "dynamic"), [("aot_eager", True), ("inductor", None)])
def test_every_function_compiles_with_no_graph_break(torch_device, backend, dynamic):
    torch.compiler.reset()
    compiled = torch.compile(everything, fullgraph=True, backend=backend, dynamic=dynamic)
    for shape, k in (((4, 6), 0.5), ((5, 9), 2.5), ((7, 7), 3)):
        x = whole(*shape, device=torch_device)
        assert_equal(compiled(x, k), everything(x, k))


def test_an_argument_of_a_compiled_function_takes_its_new_shape(torch_device):
    x = whole(2, 3, device=torch_device)
    a = x.clone()
    result = torch.compile(lambda v: transom.transpose_inplace(v) + 1, backend="aot_eager")(a)
    assert_equal((a, result), (x.T, x.T + 1))


def test_numpys_arrays_in_a_compiled_function():
    host = np.arange(6.0).reshape(2, 3)
    compiled = torch.compile(lambda x: x.T + torch.from_numpy(transom.transpose(host)), backend="aot_eager")
    assert_equal(compiled(torch.tensor(host)), 2 * torch.tensor(host.T))


def test_a_compiled_result_has_the_dtype_that_the_true_numbers_give():
    x = whole(3, device="cpu", dtype=torch.uint8)
    for text in ("A * 2 ** (4 - k)", "A + (k - 2)"):

        def traced(a, k, text=text):
            result = transom.evaluate(text, A=a, k=k)
            return result, torch.zeros((), dtype=result.dtype)

        torch.compiler.reset()
        compiled = torch.compile(traced, fullgraph=True, backend="aot_eager", dynamic=True)
        for k in (3, 6):
            assert_equal(compiled(x, k), traced(x, k))


def test_dynamo_never_walks_the_table_of_modules(monkeypatch):
    """PyTorch 2.11 imports as it does so, and then fails."""
    fused = transom.fuse(lambda x: x + 1)

    def calls(x):
        y = transom.evaluate("A + A.T", A=transom.transpose(fused(x)), dtype=torch.float32)
        return transom.einsum("ij,jk", transom.matmul(y, y), y)

    builder, seen = torch._dynamo.variables.builder.VariableBuilder, []
    wrap = builder._wrap
    monkeypatch.setattr(builder, "_wrap", lambda self, value: seen.append(value) or wrap(self, value))
    torch.compile(calls, backend="eager", fullgraph=True)(torch.ones(3, 3))
    assert seen
    assert not any(value is sys.modules for value in seen)


def test_a_compiled_transpose_has_its_gradient(torch_device):
    x, weights = whole(3, 5, device=torch_device, requires_grad=True), whole(5, 3, device=torch_device)
    compiled = torch.compile(lambda x: transom.transpose(x) * weights, fullgraph=True, backend="aot_eager")
    compiled(x).sum().backward()
    assert_equal(x.grad, weights.T)


def test_forward_mode_is_not_dropped_by_the_compiler_or_by_an_inner_transform():
    x = whole(2, 3, device="cpu")
    transforms = [lambda f: lambda v: torch.func.jvp(f, (v,), (v + 1,))]
    if torch.__version__ >= "2.6":  # Before that, PyTorch cannot compile these of its own transpose.
        transforms += [torch.func.jacfwd, torch.func.jacrev]
    for transform in transforms:
        compiled = torch.compile(transform(transom.transpose), backend="aot_eager")
        assert_equal(compiled(x), transform(torch.t)(x))
    compiled = torch.compile(lambda x: torch.func.jvp(transom.sum, (x,), (x + 1,)), backend="aot_eager")
    assert_equal(compiled(x), (x.sum(), (x + 1).sum()))

    def inner(v):
        return torch.func.grad(lambda w: (w * transom.evaluate("A * 2", A=v)).sum())(x)

    assert_equal(torch.func.jvp(inner, (x,), (x + 1,)), (2 * x, 2 * x + 2))


def test_a_meta_tensor_does_not_mix_with_a_real_one():
    x = whole(3, 3, device="cpu")
    for function in (transom.matmul, transom.copyto, lambda a, b: transom.evaluate("A + B", A=a, B=b)):
        with pytest.raises(ValueError, match="is on meta"):
            function(x, x.to("meta"))


def test_axes_may_be_a_tensor():
    assert transom.transpose(torch.ones(2, 3), torch.tensor([1, 0])).shape == (3, 2)


def test_compiling_may_be_the_first_use():
    assert "True" in run_program("""
        import torch, transom
        torch._dynamo.config.error_on_recompile = True
        f = torch.compile(lambda x: transom.evaluate("A + A.T", A=transom.transpose(x)), fullgraph=True,
                          backend="aot_eager")
        x = torch.rand(3, 3)
        f(x), transom.transpose(x)
        print(torch.equal(f(x), x + x.T))
    """)


def test_meta_and_traced_tensors():
    x = torch.empty(2, 3, 5, device="meta", dtype=torch.int8)
    total = transom.sum(transom.transpose(x), 0)
    assert (total.shape, total.dtype, total.is_meta) == ((3, 2), torch.int64, True)
    from torch.fx.experimental.proxy_tensor import make_fx

    traced = make_fx(lambda x: transom.transpose(x))(torch.zeros(2, 3))
    assert_equal(traced(whole(2, 3, device="cpu")), whole(2, 3, device="cpu").T)


class Transposed(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        image = torch.arange(900 * 700).view(900, 700) + index
        return torch.equal(transom.transpose(image), image.T)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_data_loader_workers():
    assert Transposed()[0]  # The threads have started.
    loader = torch.utils.data.DataLoader(
        Transposed(), num_workers=2, multiprocessing_context="fork", timeout=60
    )
    assert [bool(batch) for batch in loader] == [True] * 4
