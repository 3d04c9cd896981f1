"""A fused function gives what the plain one gives in NumPy, or an error that names the reason."""

import collections
import copy
import gc
import math
import os
import pickle
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import einops
import einops.array_api
import numpy as np
import pytest
from frameworks import assert_same, numbers, start

import transom

X = numbers((4, 6), np.float32) + 1
BYTES = numbers((4, 6), np.int8)
OFFSET = 1.0


def counted(function):
    """The fused function, and a list that has an item for each trace."""
    traces = []

    def counting(*arguments, **named):
        traces.append(None)
        return function(*arguments, **named)

    return transom.fuse(counting), traces


def in_place(x):
    y = x * 2
    alias = y
    y += np.float64(0.1)
    y *= x
    np.subtract(y, 1, out=y)
    total = y.max()
    total += 1
    return alias, total


def changes_its_constant(x):
    c = np.ones(6, np.float32)
    y = x * c
    c *= 3
    return y + c


def by_namespace(x):
    xp = x.__array_namespace__()
    return xp.concat([xp.permute_dims(xp.astype(xp.asarray(x), xp.int16), (1, 0)), xp.ones((1, 4), xp.int8)])


FUNCTIONS = [
    lambda x: (2 - x, 7 // (x + 1), x % 3, x**2, -x, abs(x), x >= 3, 3 == x, *divmod(x, 4)),  # noqa: SIM300
    lambda x: (x * np.float32(2), np.float64(0.1) * x, x / np.sqrt(64), np.int16(3) < x, x + np.True_),
    lambda x: (x * 1j, x * 0.1, np.minimum(x, math.inf), x + [1, 2, 3, 4, 5, 6], x * np.arange(6)),  # noqa: RUF005
    lambda x: (x.transpose(0, 1), x.transpose(), x.transpose((1, 0)), x.T, x.mT, x.swapaxes(0, 1)),
    lambda x: (x[1], x[::-1, 1:5:2], x[..., None], x[np.int64(2), -1], x[()], x[1,], *x),
    lambda x: (x.reshape(np.prod(x.shape)), x.reshape(2, -1), x.flatten(), x.copy(), x.view(np.uint8)),
    lambda x: (x.sum(0), x.max(axis=(0, 1), keepdims=True), x.argmin(), np.add.reduce(x), x.sum(dtype=float)),
    lambda x: (np.where(x > 3, x, 0), np.where(x > 3, 1, 2.5), x.clip(2, None), np.clip(x, min=1, max=x[0])),
    lambda x: (*np.split(x, [1, 4], axis=1), np.stack([x, x], -1), np.concatenate((x, X), axis=None)),
    lambda x: (np.pad(x, 1, "edge"), np.pad(x, np.array([1, 2]), constant_values=3), np.roll(x, 2, 1)),
    lambda x: (np.tile(x, (2, 1)), x.repeat(2, axis=0), np.flip(x), np.fft.fftshift(x), np.stack(x, 1)),
    lambda x: (np.zeros_like(x), np.full_like(x, 3, dtype="int16"), *np.broadcast_arrays(x, x[0]), x @ x.T),
    lambda x: (x.astype(np.result_type(x, np.int16)) * np.ndim(x) * len(x) * x.itemsize, x.real, x.imag),
    lambda x: (einops.rearrange(x, "a (b c) -> c (a b)", c=2), einops.repeat(x, "a b -> a b 2")),
    lambda x: (
        einops.reduce(x, "a (b 2) -> b", "max"),
        einops.array_api.rearrange([x, x], "n a b -> b (n a)"),
    ),
    lambda x: (by_namespace(x), einops.array_api.repeat(x, "a b -> (a 2) b"), changes_its_constant(x), x, x),
]


@pytest.mark.parametrize("x", [X, BYTES], ids=["float32", "int8"])
@pytest.mark.parametrize("function", FUNCTIONS, ids=range(len(FUNCTIONS)))
def test_it_equals_numpy(function, x):
    for actual, expected in zip(transom.fuse(function)(x), function(x), strict=True):
        assert_same(actual, expected)


def test_each_library_with_constants(framework):
    def function(x, k):
        return (x - np.arange(6, dtype=np.float32)).T * k * np.float32(2), x.astype(np.int32).sum(0)

    x = framework.make(X)
    for actual, expected in zip(transom.fuse(function)(x, 0.5), function(X, 0.5), strict=True):
        assert type(actual) is type(x)
        assert_same(framework.read(actual), expected)


def test_floats_do_not_retrace_and_are_weak_until_numpy_has_them():
    def function(x, k):
        padded = np.pad(x, 1, constant_values=k) * np.real(k)
        return (
            x * (1 / k + 1),
            x * np.sqrt(k),
            np.float32(2) * k,
            np.where(k > 1, x, k),
            np.clip(k, x, 5),
            padded,
        )

    fused, traces = counted(function)
    for k in (0.1, 3.0):
        for actual, expected in zip(fused(X, k), function(X, k), strict=True):
            assert_same(actual, expected)
    assert len(traces) == 1
    assert_same(transom.fuse(lambda x, k: x * k)(X, np.float64(0.1)), X * np.float64(0.1))


def test_the_key_and_the_bound_on_the_cache():
    fused, traces = counted(lambda x, n: x + n)
    truths = X > 3
    for x, n in [(X, 1), (X, 2), (X[:2], 1), (truths, 1), (truths, True), (truths, np.int8(1))] * 2:
        assert_same(fused(x, n), x + n)
    assert len(traces) == 6
    for n in range(3, 200):
        fused(X, n)
    traces.clear()
    fused(X, 199), fused(X, 1)
    assert len(traces) == 1


def test_nested_arguments_and_results():
    pair = collections.namedtuple("pair", "a b")

    @transom.fuse
    def function(parts, *, scale):
        return {"sum": [parts["a"] + parts["b"][0], None], "more": pair(parts["a"] * scale, parts["a"].shape)}

    result = function({"a": X, "b": [X + 1]}, scale=2.0)
    assert_same(result["sum"][0], 2 * X + 1)
    assert_same(result["more"].a, 2 * X)
    assert (result["sum"][1], result["more"].b) == (None, X.shape)


def test_a_closed_over_array_is_read_at_each_call(mutable_framework):
    make, read = mutable_framework.make, mutable_framework.read
    w, x = make(X[0]), make(X)
    direct = transom.fuse(lambda x: w * x + w[None])
    through_a_number = transom.fuse(lambda x: x * w + float(w[1]))
    derived = transom.fuse(lambda x: x * w + w * 2)
    for scale in (1, 2, 4):
        assert_same(read(direct(x)), (X + 1) * X[0] * scale)
        assert_same(read(derived(x)), (X + 2) * X[0] * scale)
        assert_same(read(through_a_number(x)), (X * X[0] + X[0, 1]) * scale)
        w *= 2
    w = make(X[1])
    assert_same(read(direct(x)), (X + 1) * X[1])


def test_a_closed_over_numpy_array_is_traced_again_only_if_it_changes():
    w = X[0].copy()
    fused, traces = counted(lambda x: x * (w + 1))
    fused(X), fused(X)
    assert len(traces) == 1
    w[2] = 9
    assert_same(fused(X), X * (w + 1))


def test_what_is_reached_by_a_computed_name_is_read_at_each_call():
    layer, name = Layer(None), "bias"
    fused = transom.fuse(lambda x: x + getattr(layer, name))
    for layer.bias in (1.0, 5.0):
        assert_same(fused(X), X + layer.bias)


def test_a_closed_over_jax_array():
    jax = start("jax-cpu")
    w = jax.make(X[0])
    fused, traces = counted(lambda x: (w + 1) * x)
    for _ in range(2):
        assert_same(jax.read(fused(jax.make(X))), (X[0] + 1) * X)
    assert len(traces) == 1


def test_a_global_with_the_name_of_an_attribute_is_not_read(monkeypatch):
    monkeypatch.setitem(globals(), "mean", X)
    fused, traces = counted(lambda x: np.mean(x))
    fused(X), fused(X)
    assert len(traces) == 1


def offset():
    return OFFSET


def test_changed_globals_and_containers_are_seen(monkeypatch):
    settings = {"scales": [2]}
    fused = transom.fuse(lambda x: x * settings["scales"][-1] + offset())
    assert_same(fused(X), X * 2 + 1)
    monkeypatch.setitem(globals(), "OFFSET", 5.0)
    assert_same(fused(X), X * 2 + 5)
    settings["scales"].append(3)
    assert_same(fused(X), X * 3 + 5)


class Layer:
    def __init__(self, weight):
        self.weight, self.bias = weight, 1.0

    @property
    def doubled(self):
        return self.bias * 2

    @transom.fuse
    def forward(self, x):
        """Scales and shifts."""
        return self.shifted(x * self.weight)

    @transom.fuse
    def shifted(self, x):
        return x + self.doubled


def test_methods_and_nesting():
    one, other = Layer(X[0]), Layer(X[1])
    assert_same(one.forward(X), X * X[0] + 2)
    assert_same(other.forward(X), X * X[1] + 2)
    one.bias = 3.0
    assert_same(one.forward(X), X * X[0] + 6)
    for function in (one.forward, Layer.forward):
        assert (function.__name__, function.__doc__) == ("forward", "Scales and shifts.")
    explanation = one.forward.explain(X)
    assert "1 step" in explanation
    assert "every call" not in explanation


@pytest.mark.parametrize(
    "make",
    [
        collections.deque,
        bytearray,
        collections.UserList,
        lambda items: collections.ChainMap(dict(enumerate(items))),
    ],
)
def test_any_container_is_read_again(make):
    held = make([2])
    read = held.__getitem__
    functions = transom.fuse(lambda x: x * held[0]), transom.fuse(lambda x: x * read(0))
    for held[0] in (2, 3):
        for function in functions:
            assert_same(function(X), X * held[0])


def test_what_is_read_without_a_name_is_seen(monkeypatch):
    class Rate:
        def __float__(self):
            return self.now

    rate = Rate()
    converted, traces = counted(lambda x: x * float(rate))
    optional = transom.fuse(lambda x: x * (rate.later if hasattr(rate, "later") else 2))
    outside = transom.fuse(lambda x: x * float(os.environ["RATE"]))
    for rate.now in (2.0, 2.0, 3.0):
        monkeypatch.setenv("RATE", str(rate.now))
        if rate.now == 3:
            rate.later = 3
        for function in (converted, optional, outside):
            assert_same(function(X), X * rate.now)
    assert len(traces) == 2


class Holder:
    def __init__(self):
        self.scale, self.forward = 2.0, transom.fuse(self.scaled)

    def scaled(self, x):
        return x * self.scale


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_of_a_model_uses_its_own_attributes(duplicate):
    first = Holder()
    first.forward(X)
    second = duplicate(first)
    second.scale = 5.0
    assert_same(second.forward(X), X * 5)
    assert_same(first.forward(X), X * 2)
    assert duplicate(Layer.forward) is Layer.forward


def test_a_trace_does_not_keep_its_arguments_alive():
    for scale in range(5):  # Each is likely to have the address of the last.
        layer = Layer(scale)
        assert_same(layer.forward(X), X * scale + 2)
        reference = weakref.ref(layer)
        del layer
        gc.collect()
        assert reference() is None


def test_in_place_operators_keep_their_meaning():
    for actual, expected in zip(transom.fuse(in_place)(X), in_place(X), strict=True):
        assert_same(actual, expected)


def writes_its_argument(x):
    x[0].__iadd__(1)


def writes_under_a_view(x):
    y = x + 1
    view = y.T
    y += 1
    return view


def writes_through_a_view(x):
    y = x + 1
    view = y.reshape(-1)
    view += 1
    return y


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (writes_its_argument, "changed in place"),
        (writes_under_a_view, "may share its memory"),
        (writes_through_a_view, "may share its memory"),
        (lambda x: np.zeros((4, 6)).__iadd__(x), "changed in place"),
        (lambda x: x.astype(int).__iadd__(0.5), "cannot be written"),
        (lambda x: (x + 1).__setitem__(0, 1), "assigning to elements"),
        (lambda x: x if x[0, 0] > 0 else -x, "cannot be a condition"),
        (lambda x: x * math.sqrt(x[0, 0]), "Python number"),
        (lambda x: np.asarray(x), "np.asarray"),
        (lambda x: np.sort(x), "numpy.sort is not supported"),
        (lambda x: np.linalg.trace(x), "linalg.trace is not supported"),
        (lambda x: np.add.accumulate(x), "add.accumulate is not supported"),
        (lambda x: x.cumsum(), "'cumsum' is not supported"),
        (lambda x: x.sum(where=True), "keyword 'where'"),
        (lambda x: x.reshape(-1, order="F"), "keyword 'order'"),
        (lambda x: np.pad(x, 1, "median"), "median"),
        (lambda x: x[[0, 1]], "an index is"),
        (lambda x: x[x > 0], "an index is"),
        (lambda x: x[True], "an index is"),
        (lambda x: {x.shape}, "a set is neither"),
    ],
)
def test_what_cannot_be_traced_is_named(function, message):
    with pytest.raises((TypeError, AttributeError), match=message):
        transom.fuse(function)(X)


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_arrays_that_mean_more_are_refused():
    fused = transom.fuse(lambda x: x * x)
    with pytest.raises(TypeError, match="matrix has operations of its own"):
        fused(np.matrix(X))
    with pytest.raises(TypeError, match="masked"):
        fused(np.ma.masked_less(X, 3))


def test_a_stand_in_does_not_outlive_its_call():
    kept = []
    transom.fuse(lambda x: kept.append(x) or x)(X)
    with pytest.raises(TypeError, match="kept from another call"):
        kept[0] + 1


def test_an_error_of_the_engine_is_at_the_users_line():
    with pytest.raises(ValueError, match=r"add of float32\[4, 6\], float32\[6, 4\]: shapes") as caught:
        transom.fuse(lambda x: x + x.T)(X)
    assert any(
        "x + x.T" in frame.line for frame in traceback.extract_tb(caught.tb) if frame.name == "<lambda>"
    )


def test_many_threads_at_once():
    fused = transom.fuse(lambda x, n: (x + n).T)
    with ThreadPoolExecutor(8) as pool:
        for n, result in enumerate(pool.map(lambda n: fused(X, n % 150), range(400))):
            assert_same(result, (X + n % 150).T)


def test_under_torch_compile_and_on_meta_tensors(torch_device):
    import torch

    fused = transom.fuse(lambda x, k: ((x * k).T, x.max()))
    x = torch.tensor(X, device=torch_device)
    compiled = torch.compile(lambda x: fused(x + 1, 2.0)[0] + 1, backend="aot_eager")
    assert_same(compiled(x).cpu().numpy(), (X.T + 1) * 2 + 1)
    assert [result.shape for result in fused(x.to("meta"), 2.0)] == [(6, 4), ()]


def test_no_lock_is_held_while_an_argument_is_hashed():
    """A child that was forked just then would wait for it for ever."""
    fused = transom.fuse(lambda x, _setting: x + 1)
    x = np.ones(2)
    fresh = iter(range(1000))

    class Setting:
        def __hash__(self):
            assert fused(x, str(next(fresh))).tolist() == [2, 2]
            return 0

    assert fused(x, Setting()).tolist() == [2, 2]
