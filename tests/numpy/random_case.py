"""A seeded random expression, with operands and an output in random layouts."""

import ast
import math

import numpy as np

from oracle import REFUSALS, Oracle, is_array, kind_of
from values import DTYPES, random_values

ARITHMETIC = ["+", "-", "*"] * 4 + ["/", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
FUNCTIONS = ["-", "~", "abs", "sqrt", "exp", "log", "conj", "real", "imag"]
NUMBERS = [0, 1, 2, 2, 3, 5, -1, -7, 100, 0.5, 2.0, -1.5, 0.1, 1e-3, True, 2j]
MARGIN = 64  # Bytes around an array, which nothing may write.


class Case:
    """`size` is about the number of elements that the expression ranges over."""

    def __init__(self, seed, size):
        self.rng = np.random.default_rng([seed, size])
        self.operands = {}
        self.spare = size  # What a reduction may still multiply the number of elements by.
        self.favourite = self.pick(DTYPES)
        self.dtype = self.pick(DTYPES) if self.chance(0.05) else None
        self.equal_extents = self.chance(0.25)
        reduces = self.chance(0.3)
        shape = self.shape(round(size ** self.rng.random()) if reduces else size)
        self.spare = size // max(1, math.prod(shape))
        depth = int(self.rng.integers(1, 4 if size > 5000 else 6))
        text = (self.reduction(shape, depth - 1) if reduces else None) or self.expression(shape, depth)
        self.text = ast.unparse(ast.parse(text))  # With only the parentheses that precedence calls for.

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def shape(self, size):
        rank = self.pick([1, 2, 2, 2, 2, 3, 3, 4, 6]) if size > 1 else self.pick([0, 0, 1, 2])
        shares = (
            self.rng.dirichlet([1e6 if self.equal_extents else self.pick([0.7, 8])] * rank) if rank else []
        )
        extents = [round(size ** round(share, 2)) for share in shares]
        if self.chance(0.3):
            extents = [extent if extent < 16 else extent // 16 * 16 for extent in extents]
        return tuple(0 if size < 100 and self.chance(0.03) else extent for extent in extents)

    def allocate(self, shape, dtype):
        """Uninitialised, and perhaps permuted, padded, strided, reversed and misaligned."""
        order = self.rng.permutation(len(shape)) if self.chance(0.5) else range(len(shape))
        is_plain, dense_span = self.chance(0.5), dtype.itemsize
        strides, start, span = [0] * len(shape), 0, dtype.itemsize
        for axis in reversed(order):
            is_plain |= span > 4 * dense_span  # Gaps multiply, and would soon fill the memory.
            dense_span *= max(shape[axis], 1)
            step, padding = (
                (1, 0) if is_plain else (self.pick([1, 1, 1, 1, -1, 2, -2]), self.pick([0, 0, 1, 3]))
            )
            strides[axis] = span * step
            start += max(shape[axis] - 1, 0) * max(-strides[axis], 0)
            span *= max(shape[axis], 1) * abs(step) + padding
        memory = np.full(span + 4 * MARGIN, 0xFF, np.uint8)
        skew = self.pick([0] * 6 + [dtype.itemsize, 3 * dtype.itemsize, 1, dtype.itemsize // 2])
        return np.ndarray(shape, dtype, memory, MARGIN + -memory.ctypes.data % 64 + skew + start, strides)

    def output(self, shape, dtype):
        """Often on top of an operand."""
        for value in self.operands.values():
            if (
                is_array(value)
                and value.flags.writeable
                and value.itemsize == dtype.itemsize
                and self.chance(0.4)
            ):
                views = [
                    view
                    for view in (value, value.T, np.flip(value))
                    if is_array(view) and view.shape == shape
                ]
                if views:
                    return self.pick(views).view(dtype)
        return self.allocate(shape, dtype)

    def name(self, value):
        name = f"x{len(self.operands)}"
        self.operands[name] = value
        return name

    def array(self, shape):
        known = {name: value for name, value in self.operands.items() if is_array(value)}
        again = [name for name, value in known.items() if value.shape == shape]
        again += [f"{name}.T" for name, value in known.items() if value.T.shape == shape]
        if again and self.chance(0.35):
            return self.pick(again)
        dtype = self.favourite if self.chance(0.7) else self.pick(DTYPES)
        if self.dtype is not None and kind_of(dtype) > kind_of(self.dtype):
            dtype = self.pick([lower for lower in DTYPES if kind_of(lower) <= kind_of(self.dtype)])
        stored = tuple(min(extent, 1) if self.chance(0.05) else extent for extent in shape)
        array = self.allocate(stored, dtype)
        array[...] = random_values(self.rng, dtype, array.size).reshape(stored)
        return self.name(array if stored == shape else np.broadcast_to(array, shape))

    def companion(self, shape, depth):
        """Something that broadcasts to the shape."""
        if self.chance(0.25):
            number = self.pick(NUMBERS)
            return self.name(number) if self.chance(0.4) else f"({number!r})"
        if self.chance(0.3):
            shape = tuple(1 if self.chance(0.4) else n for n in shape[self.rng.integers(len(shape) + 1) :])
        return self.expression(shape, int(self.rng.integers(depth + 1)))

    def transposition(self, shape, depth):
        axes = [int(axis) for axis in self.rng.permutation(len(shape))]
        if self.chance(0.5):
            return f"{self.expression(shape[::-1], depth)}.T"
        if len(shape) >= 2 and self.chance(0.3):
            return f"{self.expression((*shape[:-2], shape[-1], shape[-2]), depth)}.mT"
        inner = tuple(shape[axes.index(axis)] for axis in range(len(shape)))
        return f"transpose({self.expression(inner, depth)}, {tuple(axes)})"

    def reduction(self, shape, depth):
        spare = self.spare
        added = self.shape(max(spare, 2))[:3]
        name = self.pick(["sum", "sum", "min", "max"])
        keepdims = 1 in shape and self.chance(0.7)
        if keepdims:
            axes = [axis for axis, extent in enumerate(shape) if extent == 1][: len(added)]
        else:
            axes = sorted(map(int, self.rng.choice(len(shape) + len(added), len(added), replace=False)))
        inner = list(shape)
        for axis, extent in zip(axes, added, strict=False):
            inner[axis : axis + keepdims] = [extent]
        if len(inner) > 7 or (name != "sum" and 0 in added):
            return None
        self.spare = 1
        terms = self.expression(tuple(inner), depth)
        self.spare = spare
        spelt = [axis - len(inner) * self.chance(0.3) for axis in self.rng.permutation(axes).tolist()]
        options = "" if len(axes) == len(inner) else f", axis={spelt[0] if len(axes) == 1 else tuple(spelt)}"
        return f"{name}({terms}{options}{', keepdims=True' * keepdims})"

    def expression(self, shape, depth):
        """One that NumPy accepts, and whose value has just this shape."""
        if depth == 0 or len(self.operands) > 20:
            return self.array(shape)
        kind = self.pick(
            ["binary"] * 6 + ["unary", "unary", "cast", "where", "transpose", "transpose", "reduce"]
        )
        if kind == "transpose":
            return self.transposition(shape, depth - 1)
        if kind == "reduce" and (text := self.reduction(shape, depth - 1)):
            return text
        a = self.expression(shape, depth - 1)
        if kind == "cast":
            return f"{a}.astype({self.pick(DTYPES).name})"
        if kind == "unary":
            choices = [f"({function}({a}))" for function in FUNCTIONS]
        elif kind == "where":
            b, c = self.companion(shape, depth - 1), self.companion(shape, depth - 1)
            choices = [f"where({a} {symbol} {b}, {c}, {a})" for symbol in COMPARISONS] + [
                f"where({a}, {b}, {c})"
            ]
        else:
            a, b = self.rng.permutation([a, self.companion(shape, depth - 1)])
            choices = [f"({a} {symbol} {b})" for symbol in [*ARITHMETIC, self.pick(COMPARISONS)]]
            choices += [f"minimum({a}, {b})", f"maximum({a}, {b})"]
        return next(filter(self.is_valid, self.rng.permutation(choices).tolist()), None) or self.array(shape)

    def is_valid(self, text):
        """Only the dtypes matter, so one element of each operand will do."""
        samples = {
            name: np.ones((1,) * value.ndim, value.dtype) if is_array(value) else value
            for name, value in self.operands.items()
        }
        try:
            Oracle(samples, self.dtype)(text)
        except REFUSALS:
            return False
        return True

    def __str__(self):
        lines = [f"{self.text}, with dtype={self.dtype}"]
        lines += [f"  {name}: {describe(value)}" for name, value in self.operands.items()]
        return "\n".join(lines)


def describe(value):
    if not is_array(value):
        return repr(value)
    return f"{value.dtype} {value.shape}, strides {value.strides}, at {value.ctypes.data:#x}"
