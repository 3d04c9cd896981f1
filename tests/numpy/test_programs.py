"""Statements, movement and several results, against NumPy."""

import numpy as np
import pytest

import bridge
from random_program import RandomProgram, run_in_numpy


def check_random_program(back_end, seed, size=1):
    program = RandomProgram(seed, size)
    expected = run_in_numpy(program.text, program.operands)
    layouts = {name: (x.dtype, x.shape, x.strides) for name, x in program.operands.items()}
    story = f"seed {seed}\n{program.text}\n{layouts}"
    assert bridge.results(program.text, program.operands) == [(e.shape, e.dtype) for e in expected], story
    saved = {name: value.copy() for name, value in program.operands.items()}
    outputs = program.outputs_like(expected)
    owners = list({id(a): a for a in map(bridge.owner, (*outputs, *program.operands.values()))}.values())
    before = [array.copy() for array in (*outputs, *owners)]

    bridge.evaluate_all(back_end, program.text, program.operands, outputs, seed=seed)
    for which, (actual, wanted) in enumerate(zip(outputs, expected, strict=True)):
        assert np.array_equal(actual, wanted), f"result {which} of {story}"
        if back_end == "reference":
            bridge.verify(wanted, program.text, saved, which=which)
    for out, old in zip(outputs, before, strict=False):
        out[...] = old
    assert all(map(np.array_equal, owners, before[len(outputs) :])), f"a stray write in {story}"


def test_random_programs(back_end, scale):
    for seed in range(int(scale * {"emulator": 40, "gpu": 12}.get(back_end, 400))):
        check_random_program(back_end, seed)


@pytest.mark.parametrize(("way", "count"), [("varied emulator", 150), ("small boxes", 300)])
def test_small_programs_on_the_paths_of_large_ones(way, count, scale):
    for seed in range(int(count * scale)):
        check_random_program(way, 10_000 + seed)


def test_large_random_programs(back_end, scale):
    if back_end in ("reference", "emulator"):
        pytest.skip("too slow for large arrays")
    for seed in range(int(scale * (8 if back_end == "gpu" else 40))):
        check_random_program(back_end, 20_000 + seed, 16)


@pytest.mark.parametrize("shape", [(64, 48), (67, 149), (33, 16), (130, 36)])
@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("float16", "int8"),
        ("uint8", "uint8"),
        ("int16", "float32"),
        ("float32", "int16"),
        ("float64", "complex128"),
    ],
)
def test_results_in_several_layouts_from_one_read(shape, given, stored):
    x = np.random.default_rng(0).integers(0, 100, shape).astype(given)
    text = f"q = (x + 1).astype(np.{stored})\nq, q.T, np.max(x), np.flip(q, 1)"
    for seed in range(4):
        actual = bridge.evaluate_all("varied emulator", text, {"x": x}, seed=seed)
        assert all(map(np.array_equal, actual, run_in_numpy(text, {"x": x}))), seed


def test_scales_for_blocks_and_a_transpose(back_end):
    random = np.random.default_rng(0)
    operands = {"q": random.integers(-9, 9, (531, 256), np.int8), "s": random.random((531, 4), np.float32)}
    text = "y = q.reshape(531, -1, 64) * s[:, :, None]\ny.reshape(q.shape).T"
    np.testing.assert_array_equal(bridge.evaluate(back_end, text, operands), *run_in_numpy(text, operands))


EXAMPLES = [
    "a, b = np.split(x, 2, axis=1)\nb, a",
    "n, m = x.shape\nx.reshape(m // 2, 2, n).swapaxes(0, -1)[..., None, ::-1]",
    "s = x.shape[:1] + (2, -1)\nx.reshape(s), x.reshape(*s).ndim + x.size",
    "y = x.T\ny.reshape(10, 6), y.reshape(4, 15) + x.reshape(4, 15), y.ravel()[7:53:3]",
    "y = np.tile(x, (7, 11)).T\ny.reshape(-1, 77)[::3] * 2,",
    "y = x\nnp.expand_dims(y, (0, -1)).squeeze(0), np.squeeze(y[:1]), np.moveaxis(y[None], (0, 1), (2, 0))",
    (
        "y = x\nnp.pad(y, 13, 'wrap'), np.pad(y, (14, 1), 'reflect'), "
        "np.pad(y, ((1, 2),), constant_values=(4, 5))"
    ),
    "y = x\nnp.repeat(y, [0, 1, 2, 3, 0, 1], 0), np.repeat(y, 0), np.roll(y, (1, -2, 3), (0, 1, 0))",
    (
        "y = x\nnp.fft.ifftshift(y[1:, 1:]), np.hstack([y, y[:, :0], y * 0.5]), "
        "np.vstack([y[0], y]), np.concatenate([y, y.T], None)"
    ),
    "y = x\nnp.trace(y, 1), np.outer(y[0], y[1]), np.diagonal(y, -9), *np.unstack(y[:2])",
    (
        "y = x * [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\ny, np.array([[1.5], [2]], np.float32), "
        "np.full_like(x, 3), np.zeros_like(x, bool)"
    ),
    "y = x\ny.view(np.int16), y.view(np.int64), (y + 1).view(np.float32), (y > 3).view(np.uint8)",
    (
        "y = x[:-2, :-2] + x[:-2, 1:-1] + x[:-2, 2:] + x[1:-1, :-2] + x[1:-1, 1:-1] + x[1:-1, 2:] + "
        "x[2:, :-2]\ny + x[2:, 2:]"
    ),
    (
        "y = np.concatenate([x, x.T[:6, :1]], 1)\ny @ y.T, np.sum(np.pad(x, 2, constant_values=1)), "
        "np.prod(np.roll(x, 1)[:2, :3])"
    ),
    (
        "y = x.reshape(-1)\nnp.clip(y, None, 9), np.clip(y.astype(np.uint8), -5, 300), "
        "np.round(y * 0.37, 1), np.round(y, -1)"
    ),
]


@pytest.mark.parametrize("text", EXAMPLES)
def test_everyday_programs(back_end, text):
    operands = {"x": np.arange(60, dtype=np.int32).reshape(6, 10)}
    actual = bridge.evaluate_all(back_end, text, operands)
    for ours, numpys in zip(actual, run_in_numpy(text, operands), strict=True):
        np.testing.assert_array_equal(ours, numpys, strict=True)


def test_a_scalar_may_shape_a_program_and_change_between_calls():
    x = np.arange(10)
    for k in (1, 3, 1):
        np.testing.assert_array_equal(
            bridge.evaluate("cpu", "roll(x, k)[:-k]", {"x": x, "k": k}), np.roll(x, k)[:-k]
        )


def test_functions_are_exact_where_people_look(back_end):
    text = (
        "cos(x), cosh(x), exp(x), exp2(x), arccos(x + 1), arccosh(x + 1), log(x + 1), sin(x), erf(x), tanh(x)"
    )
    for dtype in (np.float32, np.float64):
        found = bridge.evaluate_all(back_end, f"stack([{text}], 1)", {"x": np.zeros(40, dtype)})[0]
        assert (found == [1] * 4 + [0] * 6).all()


def test_a_name_may_be_assigned_again():
    text = "a = x * k; k = k + 1; b = x * k; k = k + 1; a + b + x * k"
    for k in (1, 5):
        np.testing.assert_array_equal(
            bridge.evaluate("cpu", text, {"x": np.arange(4), "k": k}), np.arange(4) * (3 * k + 3)
        )


def test_reuse_that_doubles_at_every_statement_stays_small():
    x = np.arange(80)
    text = "\n".join(["x = x[1:] - np.flip(x)[1:] // 2"] * 60 + ["x"])
    np.testing.assert_array_equal(bridge.evaluate("cpu", text, {"x": x}), run_in_numpy(text, {"x": x})[0])
