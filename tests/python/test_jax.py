"""Every function under JAX's transformations, against JAX's own."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from built import ROOT, run_program
from frameworks import start

import transom

jax = pytest.importorskip("jax")
jnp = jax.numpy

sys.path.append(str(ROOT / "tests" / "numpy"))
from random_program import RandomProgram  # noqa: E402


@pytest.fixture(params=["cpu", "gpu"])
def noise(request):
    make, random = start(f"jax-{request.param}").make, np.random.default_rng(0)

    def array(*shape, dtype="float64"):
        real, imag = random.standard_normal((2, *shape))
        return make(np.asarray(real + 1j * imag if dtype == "complex128" else real).astype(dtype))

    return array


@pytest.fixture
def _in_32_bits(noise):
    jax.config.update("jax_enable_x64", False)
    yield
    jax.config.update("jax_enable_x64", True)


def assert_close(actual, expected, tolerance=1e-9):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        if ours.dtype != jax.dtypes.float0:
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)


def softmax_and_norm(xp, x, w):
    e = xp.exp(x - xp.max(x.real, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True) * w / xp.std(x, axis=0), xp.argmax(x.real, axis=0)


PAIRS = {
    "transpose": (lambda x, w: transom.transpose(x * w, (-1, 0)), lambda x, w: (x * w).T),
    "contiguous": (lambda x, w: transom.contiguous(x.T), lambda x, w: x.T),
    "sum": (
        lambda x, w: transom.sum(x * w, -1, keepdims=True),
        lambda x, w: jnp.sum(x * w, -1, keepdims=True),
    ),
    "matmul": (transom.matmul, jnp.matmul),
    "einsum": (
        lambda a, b: transom.einsum("...j,j,...k->jk...", a, b, a),
        lambda a, b: jnp.einsum("...j,j,...k->jk...", a, b, a),
    ),
    "evaluate": (
        lambda x, w: transom.evaluate("tanh(X @ X.T) * k, abs(X[::-1, 1:]) + W[1:]", X=x, W=w, k=0.5),
        lambda x, w: (jnp.tanh(x @ x.T) * 0.5, abs(x[::-1, 1:]) + w[1:]),
    ),
    "fuse": (transom.fuse(lambda x, w: softmax_and_norm(np, x, w)), lambda x, w: softmax_and_norm(jnp, x, w)),
}


def loss_of(function):
    return lambda *inputs: sum(
        jnp.sum(jnp.sin(leaf.real + leaf.imag)) for leaf in jax.tree.leaves(function(*inputs))
    )


def gradient_of(function):
    return jax.grad(loss_of(function), argnums=(0, 1))


def for_two(function):
    return lambda x, w: jax.vmap(function, in_axes=(1, None))(jnp.stack([x, x + 1], axis=1), w)


def tangent_of(function):
    return lambda x, w: jax.jvp(function, (x, w), (x * x, w + 1))[1]


def everything_of(function):
    transformed = [
        function,
        gradient_of(function),
        tangent_of(function),
        for_two(gradient_of(function)),
        gradient_of(for_two(function)),
        gradient_of(gradient_of(function)),
        tangent_of(gradient_of(function)),
        gradient_of(jax.checkpoint(function)),
    ]
    return jax.jit(lambda x, w: [each(x, w) for each in transformed])


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*((name, "float64") for name in PAIRS), ("evaluate", "complex128"), ("fuse", "complex128")],
)
def test_transformations_equal_jaxs_own(noise, name, dtype):
    x, w = noise(3, 4, dtype=dtype) / 2, noise(4, dtype=dtype)
    ours, theirs = PAIRS[name]
    assert_close(everything_of(ours)(x, w), everything_of(theirs)(x, w))


def test_with_no_jit_and_around_one(noise):
    x, w = noise(3, 4), noise(4)
    ours, theirs = PAIRS["fuse"]
    expected = jax.jit(for_two(gradient_of(theirs)))(x, w)
    assert_close(for_two(gradient_of(ours))(x, w), expected)
    assert_close(for_two(gradient_of(jax.jit(ours)))(x, w), expected)

    def scanned(function):
        return jax.jit(
            gradient_of(lambda x, w: jax.lax.scan(lambda y, _: (function(y, w)[0], None), x, length=2)[0])
        )

    assert_close(scanned(ours)(x, w), scanned(theirs)(x, w))
    hessians = [jax.jit(jax.hessian(loss_of(function)))(x, w) for function in (ours, theirs)]
    assert_close(*hessians)


def test_gradients_of_random_programs_equal_jaxs_own(noise):
    for seed in range(12):
        made = RandomProgram(seed, dtypes=("float64",))
        inputs = {name: noise(*operand.shape) for name, operand in made.operands.items()}

        def theirs(inputs, made=made):
            *statements, last = made.text.split("\n")
            names = {"np": jnp, **inputs}
            exec("\n".join(statements), names)
            return eval(last, names)

        both = [
            jax.grad(loss_of(function))
            for function in (lambda v, made=made: transom.evaluate(made.text, v), theirs)
        ]
        assert_close(*jax.jit(lambda inputs, both=both: [each(inputs) for each in both])(inputs))


def test_it_is_one_custom_call_that_keeps_little(noise):
    x, w = noise(64, 32), noise(32)
    norm = transom.fuse(lambda x, w: x / np.sqrt(np.mean(x * x, axis=1, keepdims=True)) * w)
    assert jax.jit(norm).lower(x, w).as_text().count("custom_call") == 1
    assert jax.jit(lambda x, w: jax.vjp(norm, x, w)[1](x)).lower(x, w).as_text().count("custom_call") == 2

    def kept(function):
        return sorted(leaf.shape for leaf in jax.tree.leaves(jax.vjp(function, x)[1]) if leaf.size)

    assert kept(lambda x: norm(x, w)) == [(32,), (64, 1), (64, 32)]
    assert kept(lambda x: transom.evaluate("X * W", X=x, W=w)) == [(32,)]


@pytest.mark.usefixtures("_in_32_bits")
def test_types_are_those_of_a_call_outside_jit(noise):
    x = noise(3, 4, dtype="float32").astype(jnp.bfloat16)
    scaled = transom.fuse(lambda x, k: (x * (1 / (k - 1))).astype((x * k).dtype))
    for function in (
        scaled,
        lambda x, k: transom.evaluate("X * sqrt(k + 1), X > k, mean(X > 0), var(X) * 2", X=x, k=k),
        lambda x, k: transom.sum(x.astype(jnp.int8)),
    ):
        assert_close(jax.jit(function)(x, 3.0), function(x, 3.0), 0)
    assert jax.grad(lambda k: transom.evaluate("sum(X * k)", X=jnp.ones(3, jnp.bfloat16), k=k))(2.0) == 3
    assert jax.grad(lambda x: transom.evaluate("std(X)", X=x))(jnp.array([1.0, 3.0])).tolist() == [-0.5, 0.5]
    with pytest.raises(TypeError, match="JAX would narrow"):
        jax.jit(lambda x: transom.evaluate("X.astype(float64)", X=x))(x)


@pytest.mark.usefixtures("_in_32_bits")
def test_a_traced_integer_need_not_fit_to_compare_or_divide():
    def function(x, k):
        return transom.evaluate("X < k, k == X, X / k, hypot(k, X)", X=x, k=k)

    for k in (256, 456, -56):
        x = jnp.array([200], "uint8")
        assert_close(jax.jit(function)(x, k), function(x, k), 0)


@pytest.mark.parametrize("k", [True, -(2**63), 2**64 - 1, -0.0, float("inf"), 1 - 2j])
def test_a_number_arrives_whole(noise, k):
    text, x = "asarray(k), copysign(1, k.real) + X", noise(2)
    assert_close(jax.jit(lambda x: transom.evaluate(text, X=x, k=k))(x), transom.evaluate(text, X=x, k=k), 0)


def test_what_cannot_be_traced_is_refused(noise):
    x = noise(3, 3)
    for function, message in (
        (transom.transpose_inplace, "immutable"),
        (lambda x: transom.copyto(np.empty((3, 3)), x), "immutable"),
        (lambda x: transom.evaluate("X + 1", X=x, out=x), "immutable"),
        (lambda x: transom.matmul(x, x, device="gpu"), "XLA decides"),
        (lambda x: transom.transpose(x.astype(jnp.int4)), "whole bytes"),
    ):
        with pytest.raises(TypeError, match=message):
            jax.jit(function)(x)
    with pytest.raises(ValueError, match="do not broadcast"):
        jax.jit(lambda x: transom.evaluate("X + X[1:]", X=x))(x)


def test_shards_share_a_gradient():
    program = """
        import jax, numpy as np, transom
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        mesh = Mesh(np.array(jax.devices("cpu")), ("i",))
        x = jax.device_put(np.arange(8.0).reshape(4, 2), NamedSharding(mesh, P("i")))
        w = np.ones(2, "float32")
        scaled = lambda x, w: transom.evaluate("X * X * W", X=x, W=w)
        mapped = jax.shard_map(scaled, mesh=mesh, in_specs=(P("i"), P()), out_specs=P("i"))
        for function in (scaled, mapped):
            print(jax.jit(jax.grad(lambda w, x: function(x, w).sum()))(w, x))
        with jax.set_mesh(jax.make_mesh((2,), ("i",), (jax.sharding.AxisType.Explicit,))):
            x = jax.device_put(np.asarray(x), P("i"))
            print(np.asarray(jax.jit(jax.grad(lambda x: scaled(x * 2, w).sum()))(x))[3])
    """
    flags = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2", "JAX_PLATFORMS": "cpu"}
    assert run_program(program, **flags) == "[56. 84.]\n" * 2 + "[48. 56.]\n"


# Our name for each structure and field that is used, and XLA's.
LAYOUTS = {
    ("Version", "Api_Version"): "major:major_version minor:minor_version",
    ("Metadata", "Metadata"): "version:api_version traits:traits",
    ("Extension", "Metadata_Extension"): "kind:extension_base.type metadata:metadata",
    ("Buffer", "Buffer"): "data:data rank:rank shape:dims",
    ("Buffers", "Args"): "count:size items:args",
    ("Buffers", "Rets"): "count:size items:rets",
    ("Text", "ByteSpan"): "data:ptr size:len",
    ("Attributes", "Attrs"): "count:size values:attrs",
    ("NewFailure", "Error_Create_Args"): "message:message code:errc",
    ("OldFailure", "Error_Destroy_Args"): "failure:error",
    ("StreamQuery", "Stream_Get_Args"): "context:ctx stream:stream",
    ("DeviceQuery", "DeviceOrdinal_Get_Args"): "context:ctx ordinal:device_ordinal",
    ("Allocation", "DeviceMemory_Allocate_Args"): "context:ctx bytes:size alignment:alignment data:data",
    ("Release", "DeviceMemory_Free_Args"): "context:ctx bytes:size data:data",
    ("CallFrame", "CallFrame"): "api:api context:ctx arguments:args results:rets attributes:attrs",
    (
        "Api",
        "Api",
    ): """version:api_version make_failure:XLA_FFI_Error_Create destroy_failure:XLA_FFI_Error_Destroy
        get_stream:XLA_FFI_Stream_Get allocate:XLA_FFI_DeviceMemory_Allocate release:XLA_FFI_DeviceMemory_Free
        get_device:XLA_FFI_DeviceOrdinal_Get""",
}


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no compiler")
def test_our_declarations_match_jaxlibs_header():
    lines = [
        '#include "python/native/xla_ffi.hpp"',
        '#include "xla/ffi/api/c_api.h"',
        "using namespace transom::xla;",
    ]
    for (ours, theirs), fields in LAYOUTS.items():
        for mine, its in (field.split(":") for field in fields.split()):
            lines.append(f"static_assert(offsetof({ours}, {mine}) == offsetof(XLA_FFI_{theirs}, {its}));")
    for code in ("invalid_argument", "resource_exhausted", "internal"):
        lines.append(f"static_assert(NewFailure::{code} == XLA_FFI_Error_Code_{code.upper()});")
    command = [
        "c++",
        "-fsyntax-only",
        "-fpermissive",
        "-w",
        f"-I{ROOT}",
        f"-I{jax.ffi.include_dir()}",
        "-xc++",
        "-",
    ]
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
