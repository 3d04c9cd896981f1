"""Programs whose result is a tuple."""

import numpy as np
import pytest
from frameworks import Exporter, assert_same, numbers, start

import transom

PROGRAM = "q = A * k; q, q.T, max(q)"
A = numbers((5, 7), np.float32)
EXPECTED = (A * 2, A.T * 2, A.max() * 2)


def assert_all_same(results, expected, read=np.asarray):
    assert type(results) is tuple
    for result, wanted in zip(results, expected, strict=True):
        assert_same(read(result), wanted)


def test_a_tuple_comes_back(framework):
    a = framework.make(A)
    results = transom.evaluate(PROGRAM, A=a, k=2)
    assert {type(result) for result in results} == {type(a)}
    assert_all_same(results, EXPECTED, framework.read)
    assert_all_same(transom.evaluate("A + 1,", A=a), [A + 1], framework.read)
    assert_same(framework.read(transom.evaluate("b = A + 1; b", A=a)), A + 1)


def test_out_is_a_tuple(mutable_framework):
    out = tuple(mutable_framework.make(np.zeros_like(wanted)) for wanted in EXPECTED)
    assert transom.evaluate(PROGRAM, A=mutable_framework.make(A), k=2, out=out) is out
    assert_all_same(out, EXPECTED, mutable_framework.read)


def test_outputs_may_be_the_inputs(mutable_framework):
    a, b = mutable_framework.make(A), mutable_framework.make(A + 1)
    transom.evaluate("b, a + b", a=a, b=b, out=(a, b))
    assert_all_same((a, b), (A + 1, 2 * A + 1), mutable_framework.read)


def test_dlpack_and_byte_swapped_outputs():
    assert_all_same(transom.evaluate(PROGRAM, A=Exporter(A), k=2), EXPECTED)
    out = (np.zeros((5, 7), ">f4"), np.zeros((7, 5), "f4"), np.zeros((), ">f4"))
    transom.evaluate(PROGRAM, A=A, k=2, out=(out[0], Exporter(out[1]), out[2]))
    assert_all_same(tuple(array.astype("f4") for array in out), EXPECTED)


def test_wrong_outputs_are_refused():
    for out in ((), A.copy(), (A.copy(),), (A.copy(), A.copy(), A.copy())):
        with pytest.raises(ValueError, match="has 2 results"):
            transom.evaluate("A + 1, A + 2", A=A, out=out)
    with pytest.raises(TypeError, match="output 1 is float64"):
        transom.evaluate("A + 1, A + 2", A=A, out=(A.copy(), A.astype(float)))


def test_an_assigned_name_is_no_operand():
    assert_all_same(transom.evaluate(PROGRAM, {"A": A, "k": 2, "q": object()}), EXPECTED)
    assert_same(transom.evaluate("A = A + 1; A * 2", A=A), (A + 1) * 2)
    with pytest.warns(UserWarning, match="does not use the keyword 'q'"):
        transom.evaluate(PROGRAM, A=A, k=2, q=A)


def test_jax_narrows_each_result():
    jax = start("jax-cpu")
    with jax.module.enable_x64(False):
        results = transom.evaluate("A + 1, argmax(A, 0)", A=jax.make(A))
    assert_all_same(results, (A + 1, A.argmax(0).astype(np.int32)))


def test_torch_compiles_tuples_and_extents(torch_device):
    import torch

    def function(a, out):
        transom.evaluate("a + 1, a.T", a=a, out=out)
        return *transom.evaluate("a[1:], concatenate([a, a]).reshape(-1)", a=a), transom.evaluate("-a,", a=a)

    compiled = torch.compile(function, backend="aot_eager", dynamic=True, fullgraph=True)
    for shape in ((5, 7), (6, 4)):
        host = numbers(shape, np.float32)
        a = torch.tensor(host, device=torch_device)
        out = (a.new_empty(shape), a.new_empty(shape[::-1]))
        sliced, joined, (negated,) = compiled(a, out)
        expected = (host + 1, host.T, host[1:], np.tile(host.ravel(), 2), -host)
        assert_all_same((*out, sliced, joined, negated), expected, lambda tensor: tensor.cpu().numpy())
