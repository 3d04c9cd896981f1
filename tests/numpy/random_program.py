"""Seeded programs with movement, reductions and several results, whose every step is exact.

The same text runs in NumPy and in Transom.
"""

import math
import random

import numpy as np

DTYPES = ("int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64")
LARGEST = 6000


def run_in_numpy(text, operands):
    *statements, last = text.split("\n")
    names = {"np": np, **operands}
    exec("\n".join(statements), names)
    found = eval(f"({last})", names)
    return [np.array(value) for value in (found if isinstance(found, (tuple, list)) else [found])]


class RandomProgram:
    def __init__(self, seed, size=1, dtypes=DTYPES):
        self.dtypes = dtypes
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.size, self.largest = size, LARGEST * size**2
        self.operands, self.values, self.lines = {}, {}, []
        self.operand(self.shape())
        for _ in range(self.random.randint(1, 7)):
            self.add(
                self.random.choice((self.move, self.move, self.join, self.compute, self.reduce, self.use))
            )
        last = list(self.values)[-1]
        results = [last]
        for _ in range(self.random.choice((0, 1, 1, 2, 4))):
            name = self.random.choice((last, *self.values))
            kind = self.random.choice((self.turn, self.compute, self.reduce, self.use))
            results.append(self.add(kind, name) or name)
        self.text = "\n".join([*self.lines, "unused = 0", ", ".join(results)])

    def shape(self):
        rank = self.random.choice((1, 2, 2, 2, 3, 3, 4))
        extents = {
            1: (1, 60, 257, 1024),
            2: (1, 6, 16, 33, 48, 64, 77),
            3: (1, 2, 3, 8, 15, 16),
            4: (1, 2, 4, 6, 7),
        }
        scales = [self.size if axis < 2 else 1 for axis in self.random.sample(range(rank), rank)]
        return [
            self.random.choice(extents[rank]) * scale + self.random.choice((0, 0, scale > 1))
            for scale in scales
        ]

    def laid_out(self, shape, dtype):
        """With its axes in any order, and now and then with gaps, backwards or off its alignment."""
        order = (
            self.random.sample(range(len(shape)), len(shape))
            if self.random.random() < 0.4
            else range(len(shape))
        )
        steps = [self.random.choice((1,) * 8 + (2, -1)) for _ in shape]
        whole = [shape[axis] * abs(steps[axis]) for axis in order]
        skip = self.random.choice((0, 0, 0, 1, 3))
        memory = self.numbers.integers(0 if dtype.kind in "ub" else -9, 10, skip + math.prod(whole)).astype(
            dtype
        )
        array = memory[skip:].reshape(whole).transpose(np.argsort(order))
        return array[(*(slice(None, None, step) for step in steps), ...)]

    def operand(self, shape):
        name = f"x{len(self.operands)}"
        self.operands[name] = self.values[name] = self.laid_out(
            shape, np.dtype(self.random.choice(self.dtypes))
        )
        return name

    def outputs_like(self, expected):
        """One may lie over an operand."""
        outputs = [self.laid_out(array.shape, array.dtype) for array in expected]
        at = self.random.randrange(len(expected))
        for operand in self.operands.values():
            like = expected[at]
            if self.random.random() < 0.5 and operand.dtype == like.dtype and operand.base.size >= like.size:
                same = operand.shape == like.shape
                outputs[at] = operand if same else operand.base[: like.size].reshape(like.shape)
        return outputs

    def add(self, kind, name=None):
        name = name or self.random.choice([*self.values, *[list(self.values)[-1]] * 6])
        text = kind(name, self.values[name])
        value = None if text is None else np.asarray(eval(text, {"np": np, **self.values}))
        # Small whole numbers keep sums of floats exact in any order.
        if value is None or not 0 < value.size <= self.largest or value.ndim > 6:
            return None
        if value.dtype.kind == "f" and not np.abs(value.astype(float)).max() <= 1000:
            return None
        name = f"v{len(self.lines)}"
        self.values[name] = value
        self.lines.append(f"{name} = {text}")
        return name

    def axes(self, x, most=None):
        return tuple(self.random.sample(range(x.ndim), self.random.randint(1, min(x.ndim, most or x.ndim))))

    def factors(self, size):
        shape = []
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.random.choice([d for d in range(1, min(size, 100) + 1) if size % d == 0]))
            size //= shape[-1]
        return tuple(self.random.sample([*shape, -1], len(shape) + 1))

    def index(self, extent):
        bound = lambda: self.random.choice(("", "", self.random.randint(-extent - 1, extent + 1)))  # noqa: E731
        step = self.random.choice(("", "", "", -1, 2, 3, -2))
        return self.random.choice(
            (
                ":",
                f"{bound()}:{bound()}:{step}",
                f"::{step}",
                "1:",
                "None, :",
                str(self.random.randrange(-extent, extent)),
            )
        )

    def turn(self, name, x):
        return f"np.transpose({name}, {tuple(self.random.sample(range(x.ndim), x.ndim))})"

    def move(self, name, x):
        if x.ndim == 0:
            return f"np.broadcast_to({name}, (3, 5))"
        axis, other = self.random.randrange(x.ndim), self.random.randrange(-x.ndim, 0)
        widths = tuple((self.random.choice((0, 0, 1, 3)), self.random.choice((0, 1, 5))) for _ in x.shape)
        mode = self.random.choice(
            ("'edge'", "'wrap'", "'reflect'", "'symmetric'", "constant_values=7", "'constant'")
        )
        narrow = x.dtype.kind in "iu" and x.itemsize > 1
        return self.random.choice(
            (
                self.turn(name, x),
                *[f"{name}.reshape({self.factors(x.size)})"] * 3,
                *[f"{name}[{', '.join(map(self.index, x.shape))}]"] * 3,
                f"np.moveaxis({name}, {axis}, {other})",
                f"np.flip({name}, {self.axes(x)})",
                f"np.roll({name}, {self.random.randint(-9, 9)}, {self.random.choice((None, self.axes(x)))})",
                f"np.fft.fftshift({name})",
                f"np.pad({name}, {widths}, {mode})",
                f"np.repeat({name}, {self.random.randint(2, 3)}, {self.random.choice((None, axis))})",
                f"np.tile({name}, (2, {self.random.randint(1, 3)}))",
                f"np.split({name}, [{x.shape[axis] // 3}], {axis})[1]",
                f"np.diagonal({name}, {self.random.randint(-1, 1)}, {axis}, {other})"
                if axis != other + x.ndim
                else None,
                f"({name} + 1).reshape(-1).view(np.uint8)" if narrow else None,
            )
        )

    def partner(self, name, x):
        """Something else of the same shape."""
        alike = [other for other, value in self.values.items() if value.shape == x.shape]
        if self.random.random() < 0.4:
            return self.operand(x.shape)
        return self.random.choice((*alike, f"np.flip({name})", f"np.roll({name}, 1)"))

    def join(self, name, x):
        parts = ", ".join([name, *(self.partner(name, x) for _ in range(self.random.randint(1, 2)))])
        function = self.random.choice(("concatenate", "stack")) if x.ndim else "stack"
        return f"np.{function}([{parts}], axis={self.random.randrange(max(x.ndim, 1))})"

    def compute(self, name, x):
        if self.random.random() < 0.3:
            return f"np.clip({name}, 0, 99).astype(np.{self.random.choice(self.dtypes)})"
        other = self.partner(name, x)
        if self.random.random() < 0.3:
            other = self.operand([self.random.choice((1, extent)) for extent in x.shape])
        return self.random.choice(("{} + {}", "{} * {} + 0", "np.where({0} > {1}, {0}, 2)")).format(
            name, other
        )

    def use(self, name, x):
        """Combines an array with a reduction of itself, or of its blocks."""
        if x.ndim == 0:
            return None
        axis = self.random.randrange(x.ndim)
        sides = [side for side in (2, 3, 4, 8, 16, 32) if x.shape[axis] % side == 0]
        if sides and self.random.random() < 0.3:
            blocks = (*x.shape[:axis], -1, self.random.choice(sides), *x.shape[axis + 1 :])
            terms, axes = self.add(lambda *_: f"{name}.reshape({blocks})", name), axis + 1
        else:
            terms, axes = name, self.axes(x, 2)
        function = self.random.choice(("sum", "max", "min"))
        wide = ".astype(np.float64)" if function == "sum" and x.dtype.kind == "f" else ""
        total = terms and self.add(lambda *_: f"np.{function}({terms}{wide}, {axes}, keepdims=True)", name)
        if total and self.random.random() < 0.5:
            total = self.add(self.compute, total)
        has_pairs = total and self.values[terms].shape[-1] % 2 == 0 and self.values[total].shape[-1] == 1
        if has_pairs and self.random.random() < 0.3:
            return f"np.stack([{terms}[..., 1::2] * {total} + 0, {terms}[..., 0::2] + {total}], -1)"
        form = self.random.choice(("{} * {} + 0", "np.where({0} < {1}, {0}, {1} + 1)"))
        return total and form.format(terms, total)

    def reduce(self, name, x):
        if x.ndim == 0:
            return None
        function = self.random.choice(
            ("sum", "sum", "max", "min", "argmax", "argmin", "any", "count_nonzero")
        )
        axes = self.random.choice(
            (None, self.axes(x)[0], self.axes(x)[0] if "arg" in function else self.axes(x))
        )
        terms = f"{name}.astype(np.float64)" if function == "sum" and x.dtype.kind == "f" else name
        return f"np.{function}({terms}, axis={axes}, keepdims={self.random.random() < 0.5})"
