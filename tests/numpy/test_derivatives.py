"""The programs that transforms derive, on every back end, against differences of the program itself."""

import re

import ml_dtypes
import numpy as np
import pytest

import bridge
from random_program import RandomProgram, run_in_numpy
from through_python import import_transom

transom = import_transom(bridge.BUILD)
Computation = transom._core.Computation


def listed(numbers):
    return " ".join(map(str, numbers))


class Program:
    """Its operands are in the order of its names."""

    def __init__(self, text, operands, back_end="cpu", transforms=""):
        self.text, self.back_end, self.transforms = text, back_end, transforms
        self.names = Computation.parse(text).names
        self.operands = [operands[name] for name in self.names] if isinstance(operands, dict) else operands

    def named(self, operands):
        extra = [f"operand {at}" for at in range(len(self.names), len(operands))]
        return dict(zip([*self.names, *extra], operands, strict=True))

    def run(self, operands=None):
        return bridge.evaluate_all(
            self.back_end, (self.text, self.transforms), self.named(operands or self.operands)
        )

    def then(self, transform, added=()):
        transforms = f"{self.transforms};{transform}".lstrip(";")
        return Program(self.text, [*self.operands, *added], self.back_end, transforms)


def noise(random, like):
    real = np.asarray(random.standard_normal(like.shape))
    return np.asarray(real + 1j * random.standard_normal(like.shape)) if like.dtype.kind == "c" else real


def inexact(arrays):
    return [
        at for at, array in enumerate(arrays) if isinstance(array, np.ndarray) and array.dtype.kind in "fc"
    ]


def assert_close(actual, expected, tolerance, what=""):
    scale = max(1, np.abs(expected).max(initial=0))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, err_msg=what, strict=True)


def check_derivatives(program, seed=0, function=None):
    """Returns the program of its gradients."""
    random, operands, results = np.random.default_rng(seed), program.operands, program.run()
    varied, wanted = inexact(operands), inexact(results)
    lists = f"{listed(varied)} : {listed(wanted)}"
    tangents = {at: noise(random, operands[at]) for at in varied}
    cotangents = [noise(random, results[at]) for at in wanted]

    def moved(step):
        values = [
            np.asarray(x + step * tangents[at]) if at in tangents else x for at, x in enumerate(operands)
        ]
        return (function or program.run)(values)

    step = 1e-7
    ahead, behind = moved(step), moved(-step)
    forward = program.then(f"jvp {lists}", tangents.values()).run()
    for at, tangent in zip(wanted, forward, strict=True):
        size = max(1, np.nanmax(np.abs(ahead[at]), initial=0))
        if np.abs(ahead[at] - behind[at]).max(initial=0) > 1e-3 * size:
            continue  # Rounding has broken a tie, and the result has jumped.
        assert_close(tangent, np.asarray((ahead[at] - behind[at]) / (2 * step)), 1e-6 * size, program.text)

    backward = program.then(f"vjp {lists}", cotangents)
    gradients = backward.run()
    products = [
        np.concatenate([(a * b).real.ravel() for a, b in zip(*pair, strict=True)])
        for pair in ((forward, cotangents), (gradients, tangents.values()))
    ]
    assert abs(products[0].sum() - products[1].sum()) <= 1e-11 * (1 + np.abs(products[0]).sum()), program.text

    saved = program.then(f"save {listed(varied)}").run()[len(results) :]
    level = len(program.transforms.split(";")) if program.transforms else 0
    again = backward.then(f"reuse {listed(varied)} : : {level} {len(saved)}", saved).run()
    for reusing, recomputing in zip(again, gradients, strict=True):
        assert_close(reusing, recomputing, 1e-11, program.text)
    return backward


def check_batch(program, seed=0, size=3):
    random = np.random.default_rng(seed)
    arrays = inexact(program.operands)
    chosen = [at for at in arrays if random.random() < 0.6] or arrays[:1]
    items = [
        [
            np.asarray(x + 0.01 * noise(random, x)) if at in chosen else x
            for at, x in enumerate(program.operands)
        ]
        for _ in range(size)
    ]
    stacked = [
        np.stack([item[at] for item in items]) if at in chosen else x for at, x in enumerate(program.operands)
    ]
    batch = Program(
        program.text, stacked, program.back_end, program.then(f"vmap {listed(chosen)}").transforms
    )
    for found, *each in zip(batch.run(), *map(program.run, items), strict=True):
        assert_close(found, np.stack(each), 1e-11, program.text)
    return batch


def operands_for(text, dtype, seed=0, shape=(3, 4)):
    random = np.random.default_rng(seed)
    parts = lambda: random.uniform(0.15, 0.85, shape)  # noqa: E731
    return {
        name: parts() + (1j * parts() if dtype == "complex128" else 0)
        for name in Computation.parse(text).names
    }


FUNCTIONS = """abs sqrt exp log tanh exp2 expm1 log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh
    arcsinh arctanh sign reciprocal conj square rint"""
REDUCTIONS = "sum prod min max mean var std nansum nanmean nanvar nanstd nanmax"
FORMULAS = """arccosh(a + 1) | -a | a.real | a.imag + a | a + b | a - b | a * b | a / b | a ** b | a ** 3
    | 2 ** a | a ** 0 | a ** -1 | a ** 0.5 | minimum(a, b) | maximum(a, b) | where(a.real > 0.5, a, b)
    | a * 1j | var(a, ddof=1) | trace(a) | a @ b.T | a[0] @ b.T | a @ b[0] | a[0] @ b[1] | a[:, :1] @ b[:1]
    | a.reshape(2, 3, 2) @ b[:2] | a[:2] @ b.reshape(3, 4, 1) | a.reshape(2, 1, 2, 3) @ b.reshape(2, 3, 2)
    | a.view(float64) * 2 | a[:0] @ b.T, a | a[:, :0].sum(1) + a[:, 0] | a * [1.0, 2, 3, 4] * [*b[0]]"""
REAL_FORMULAS = """cbrt(a) | erf(a) | rsqrt(a) | floor(4 * a) * a | (4 * a) % b | fmod(-4 * a, b)
    | (4 * a) // b * a | arctan2(a, b) | hypot(a, b) | logaddexp(a, b) | copysign(a - 0.5, b - 0.5)
    | complex(a, b) | a.view(complex128) ** 2 | clip(a, 0.3, b) | fmax(a, b) | nextafter(a, 2)
    | (a - 0.5) ** 4 | e = exp(a - max(a, axis=1, keepdims=True)); e / sum(e, axis=1, keepdims=True)
    | m = max(a, axis=1); log(sum(exp((a - m[:, None]) * 3), axis=1)) + m
    | s = a[:, :3]; e = exp(s - max(s, axis=1)); e / sum(e, axis=1, keepdims=True)
    | m = max(a, axis=1, keepdims=True); z = a - m; z - log(sum(exp(z), axis=1, keepdims=True)), m
    | (a - a.mean(0)) / sqrt(a.var(0) + 1e-5) * b[0], a * (argmax(a, 0) == 1)"""
EITHER = [
    *(f"{name}(a)" for name in FUNCTIONS.split()),
    *(f"{name}(a, axis=1)" for name in REDUCTIONS.split()),
    *map(str.strip, FORMULAS.split("|")),
]
REAL = [*map(str.strip, REAL_FORMULAS.split("|"))]


@pytest.mark.parametrize(
    ("text", "dtype"),
    [*((text, "float64") for text in EITHER + REAL), *((text, "complex128") for text in EITHER)],
)
def test_first_and_second_derivatives(text, dtype):
    program = Program(text, operands_for(text, dtype))
    check_batch(check_derivatives(check_derivatives(program)))
    check_derivatives(check_batch(program))


def check_random_programs(way, count):
    first = 100_000 * len(way)
    for seed in range(first, first + count):
        made = RandomProgram(seed, dtypes=("float64",))
        random = np.random.default_rng(seed)
        for operand in made.operands.values():
            operand += random.uniform(0.1, 0.9, operand.shape)
        program = Program(made.text, made.operands, way)
        if inexact(program.run()):
            check_derivatives(program, seed, lambda values: run_in_numpy(made.text, program.named(values)))  # noqa: B023
        check_batch(program, seed, 2)


def test_random_programs(back_end, scale):
    check_random_programs(back_end, int((8 if back_end == "gpu" else 40) * scale))


@pytest.mark.parametrize("way", ["varied emulator", "small boxes"])
def test_random_programs_in_the_tiles_of_large_ones(way, scale):
    check_random_programs(way, int(40 * scale))


def gradient(text, *operands):
    program = Program(text, list(operands))
    (result,) = program.run()
    return program.then("vjp 0 : 0", [np.ones_like(result)]).run()[0].tolist()


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("max(a)", [2, 1, 2], [0.5, 0, 0.5]),
        ("maximum(a, 0)", [-1, 0, 1], [0, 0.5, 1]),
        ("abs(a)", [-1, 0, 1], [-1, 0, 1]),
        ("hypot(a, 0)", [0], [0]),
        ("a ** 0 + a ** 3", [0], [0]),
        ("0 ** a", [2], [0]),
        ("prod(a)", [2, 0, 3], [0, 6, 0]),
        ("prod(a)", [0, 0, 3], [0, 0, 0]),
        ("nanvar(a)", [1, np.nan, 3], [-1, 0, 1]),
        ("nanmean(a) + nanmax(a)", [1, np.nan, 3], [0.5, 0, 1.5]),
        ("a.astype(float8_e4m3fn).astype(float64) / 1024", [1.01], [2**-10]),
        ("a.astype(int32) * 1.5 + a.view(int64).view(float64)", [1.5], [0]),
    ],
)
def test_where_there_is_a_choice(text, given, expected):
    assert gradient(text, np.array(given, float)) == expected


@pytest.mark.parametrize("way", ["emulator", "varied emulator", "small boxes"])
def test_a_layer_norm_has_more_inputs_than_a_step_until_its_reductions_are_inner_ones(way):
    text = "(x - x.mean(1, keepdims=True)) / sqrt(x.var(1, keepdims=True) + 1e-5) * w + b"
    operands = operands_for(text, "float64", shape=(96, 64))
    check_derivatives(Program(text, {**operands, "w": operands["w"][0], "b": operands["b"][0]}, way))


def test_nothing_is_saved_from_a_sum_that_is_computed_again():
    """A maximum would then match none of its terms. Here there is room to save only one of the two."""
    text = "s = sum(a, 1, keepdims=True); sin(max(a / s, 0)) * b * c * d"
    operands = operands_for(text, "float64")
    (saved,) = Program(text, operands).then("save 0").run()[1:]
    assert_close(saved, operands["a"].sum(1, keepdims=True), 1e-15)


def test_the_second_derivative_of_a_product_with_zeros():
    first = Program("prod(a)", [np.array([0.0, 0, 3])]).then("vjp 0 : 0", [np.ones(())])
    assert first.then("vjp 0 : 0", [np.array([1.0, 2, 5])]).run()[0].tolist() == [6, 3, 0]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_narrow_gradient_is_rounded_once(dtype):
    scale = np.ones(1, dtype)
    assert gradient("k * (a * 3)", scale, np.full(4096, 0.25, dtype)) == [3072]


def steps_of(text, transforms, *shapes):
    views = [transom._library.hollow(shape, transom._core.DType("float32", 4)) for shape in shapes]
    return Computation.parse(text).transformed(transforms).explain(views, None)


@pytest.mark.parametrize(
    "text",
    [
        "e = exp(a - max(a, axis=1, keepdims=True)); e / sum(e, axis=1, keepdims=True)",
        "e = exp((a - max(a, axis=1)[:, None]) / 8); e / sum(e, axis=1)[:, None]",
        "m = max(a, axis=1, keepdims=True); a - (log(sum(exp(a - m), axis=1, keepdims=True)) + m)",
    ],
)
def test_the_maximum_of_a_softmax_is_saved_and_has_no_gradient(text):
    a = np.zeros((6, 5))
    saved = Program(text, [a]).then("save 0").run()[1:]
    assert [array.size for array in saved] == [6, 6]
    told = steps_of(text, "vjp 0 : 0; reuse 0 : : 0 2", a.shape, a.shape, *(array.shape for array in saved))
    assert len(re.findall(r"\b(sum|max)\b", told)) == 1


@pytest.mark.parametrize(
    ("transforms", "added", "message"),
    [
        ("vjp 1 : 0", [(2,)], "names item 1 of a list of 1"),
        ("vjp 0 : 0", [(3,)], "is no derivative for an array of shape"),
        ("vjp 0 : 0; absent 0", [()], "not kept for it"),
        ("vjp 0 : 0; reuse 0 : : 0 1", [(2,), (2,)], "do not belong"),
        ("permute : : 0 0", [], "not a permutation"),
        ("grad 0", [], "is not a transform"),
        ("vmap", [], "is not a transform"),
        ("vjp x", [], "is not a transform"),
    ],
)
def test_a_wrong_transform_is_refused(transforms, added, message):
    with pytest.raises(bridge.RefusedError, match=message):
        Program("a * a", [np.ones(2)]).then(transforms, map(np.ones, added)).run()
