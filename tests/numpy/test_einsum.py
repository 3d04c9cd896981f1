"""`einsum` and `tensordot`, against NumPy."""

import re

import numpy as np
import pytest

import bridge
from test_derivatives import Program, check_batch, check_derivatives

DTYPES = ["?", "i1", "u1", "i4", "i8", "f4", "f8", "c16"]


def random_contraction(seed, dtypes=DTYPES, extents=(0, *[1] * 6, *[2, 3, 4, 5, 17] * 6)):
    """Its numbers are small and whole, so that any order of additions gives the same."""
    random = np.random.default_rng(seed)
    letters = list("abcdeXY"[: random.integers(2, 8)])
    sizes = {letter: random.choice(extents) for letter in letters}
    unnamed = random.choice(extents[-5:-1], random.integers(3)).tolist() if random.random() < 0.3 else None
    while np.prod([max(size, 1) for size in sizes.values()]) > 30_000:
        sizes[max(sizes, key=sizes.get)] = 4
    terms, operands, dtype = [], {}, random.choice(dtypes)
    for at in range(random.choice([1, 2, 2, 2, 2, 3, 4])):
        own = random.choice(
            letters, random.integers(min(len(letters), 5) + 1), replace=random.random() < 0.2
        ).tolist()
        spared = {letter for letter in own if random.random() < 0.08}
        shape = [1 if letter in spared else sizes[letter] for letter in own]
        if unnamed is not None and random.random() < 0.8:
            place = random.integers(len(own) + 1)
            own.insert(place, "...")
            shape[place:place] = [
                size if random.random() < 0.8 else 1 for size in unnamed[random.integers(2) :]
            ]
        order = random.permutation(len(shape)) if random.random() < 0.4 else np.arange(len(shape))
        values = np.asarray(random.integers(-2, 3, [shape[axis] for axis in order]))
        values = values.astype(dtype if random.random() < 0.8 else random.choice(dtypes)).transpose(
            np.argsort(order)
        )
        operands[f"x{at}"] = np.flip(values, -1) if shape and random.random() < 0.15 else values
        terms.append("".join(own))
    subscripts = ",".join(terms)
    if random.random() < 0.8:
        kept = [letter for letter in letters if letter in subscripts and random.random() < 0.55]
        subscripts += "->" + "".join(random.permutation(kept + ["..."] * ("..." in subscripts)))
    return subscripts, operands


def call(subscripts, operands, more=""):
    return f"einsum('{subscripts}', {', '.join(operands)}{more})"


def test_random_subscripts(back_end, scale):
    for seed in range(int(scale * {"emulator": 60, "gpu": 15}.get(back_end, 600))):
        subscripts, operands = random_contraction(seed)
        dtype = np.result_type(*operands.values())
        wide = dtype if dtype.kind in "biu" else np.result_type(dtype, "f8")
        expected = np.einsum(subscripts, *(x.astype(wide) for x in operands.values()))
        actual = bridge.evaluate(back_end, call(subscripts, operands), operands)
        story = seed, subscripts, [(x.shape, x.dtype) for x in operands.values()]
        assert (actual.dtype, actual.shape) == (dtype, expected.shape), story
        # Bytes that have wrapped to about 255 can make a sum too large for a float to hold.
        assert np.array_equal(actual, expected) or (
            dtype.kind in "fc" and abs(actual - expected).max() < 1e-5 * abs(expected).max() > 1
        ), story


def test_random_subscripts_with_a_modulus(scale):
    for seed in range(int(150 * scale)):
        subscripts, operands = random_contraction(seed, ["i1", "i8", "u8"], (0, *[1, 2, 3, 4, 2, 3] * 5))
        modulus = (7, 2**31 - 1, 2**64 - 59)[seed % 3]
        expected = np.asarray(np.einsum(subscripts, *(x.astype(object) for x in operands.values())), object)
        actual = bridge.evaluate("cpu", call(subscripts, operands, f", modulus={modulus}"), operands)
        assert actual.tolist() == np.asarray(expected % modulus, object).tolist(), (seed, subscripts)


def test_random_gradients_and_batches(scale):
    for seed in range(int(40 * scale)):
        subscripts, operands = random_contraction(seed, ["f8", "f8", "c16"], (1, 2, 3, 4, 5, 17, 18))
        program = Program(
            call(subscripts, operands), {name: np.asarray(x + 0.25) for name, x in operands.items()}
        )
        check_derivatives(program, seed)
        check_batch(program, seed, 2)


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("degb,gfac->abcdef", [(6, 4, 6, 4)] * 2),
        ("aebf,dfce->abcd", [(9, 9, 9, 9)] * 2),
        ("ec,abed->abcd", [(33, 34), (3, 4, 33, 35)]),
        ("dbea,ec->abcd", [(5, 6, 32, 40), (32, 24)]),
        ("bhqd,bhkd->bqhk", [(2, 3, 40, 16), (2, 3, 48, 16)]),
        ("abcdefgh,xycf->abxdeygh", [(4, 2, 2, 3, 4, 2, 4, 8), (2, 2, 2, 2)]),
        ("ab,bc,cd,de,ef,fg,gh,hi,ij,jk,ka", [(3, 3)] * 11),
    ],
)
@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_contractions_that_become_matmuls(back_end, subscripts, shapes, dtype):
    random = np.random.default_rng(0)
    operands = {f"x{at}": random.integers(-1, 2, shape).astype(dtype) for at, shape in enumerate(shapes)}
    expected = np.einsum(subscripts, *operands.values())
    out = np.zeros(expected.shape[::-1], dtype).T
    assert np.array_equal(bridge.evaluate(back_end, call(subscripts, operands), operands), expected)
    assert np.array_equal(bridge.evaluate(back_end, call(subscripts, operands), operands, out=out), expected)


def test_the_order_is_cheap_unless_it_is_given():
    x = np.full(1_000_000, 1e-30, "f4")
    operands = {"a": x, "b": x, "c": 1 / x}
    assert bridge.evaluate("cpu", "einsum('i,j,j->i', a, b, c)", operands)[0] == pytest.approx(1e-24, 1e-4)
    for path, expected in (
        ("[(0, 1), (0, 1)]", 0),
        ("['einsum_path', (1, 2), (1, 0)]", 1e-30),
        ("[(2, 0, 1)]", 1e-30),
    ):
        actual = bridge.evaluate("cpu", f"einsum('i,i,i->i', a, b, c, optimize={path})", operands)
        assert actual[0] == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_long_chain_starts_from_its_vector():
    """The product of the first two matrices would overflow."""
    operands = {
        "a": np.full((100, 100), 1e20, "f4"),
        "b": np.full((100, 100), 1e-24, "f4"),
        "v": np.ones(100, "f4"),
    }
    text = "einsum('ab,bc,cd,de,ef,fg,gh,hi,ij,j', a, a, b, a, b, a, b, b, a, v)"
    np.testing.assert_allclose(bridge.evaluate("cpu", text, operands), 1e22, 1e-4)


def test_dtypes():
    operands = {"a": np.full(700, 300, "f2"), "b": np.full(2, 2**-10, "f2")}
    assert bridge.evaluate("cpu", "einsum('i,j->j', a, b)", operands).tolist() == [205.125] * 2
    operands = {dtype: np.ones(2, dtype) for dtype in ("i1", "u2", "f4")}
    assert bridge.evaluate("cpu", "einsum('i,i,i', i1, u2, f4)", operands).dtype == "f4"


@pytest.mark.parametrize("axes", [0, 1, 2, (0, 2), ([2, 0], [-2, 2]), ([], [])])
def test_tensordot(axes):
    a, b = np.arange(36).reshape(4, 3, 3), np.arange(36.0).reshape(3, 3, 4)
    assert np.array_equal(
        bridge.evaluate("cpu", f"tensordot(a, b, {axes})", {"a": a, "b": b}), np.tensordot(a, b, axes)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("einsum('ij,jk', a)", "for 2 operands, but there is 1"),
        ("einsum('ij,jk', a, a)", "'j' has size 2 in operand 1, of shape (2, 3), but size 3 before"),
        ("einsum('ii', a[:1])", "'i' has size 3"),
        ("einsum('i', a)", "shape (2, 3), which does not suit 'i'"),
        ("einsum('ij->k', a)", "'k', which no operand has"),
        ("einsum('ij->ii', a)", "'i' twice"),
        ("einsum('i...->i', a)", "needs it too"),
        ("einsum('i1', a)", "subscripts are letters"),
        ("einsum(a, a)", "expected subscripts"),
        ("einsum('ij,ij,ij', a, a, a, optimize=[(0, 1)])", "leaves 2 arrays"),
        ("einsum('ij,ij', a, a, optimize=[(0, 2)])", "names 2 of the 2 arrays"),
        ("tensordot(a, a, 1)", "do not match"),
        ("tensordot(a, a, 3)", "do not have 3 axes"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(bridge.RefusedError, match=re.escape(message)):
        bridge.evaluate("cpu", text, {"a": np.ones((2, 3))})
