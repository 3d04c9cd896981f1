"""Seeded random matrix products, alone or inside an expression."""

import ast
import math

import numpy as np

from random_case import Case
from values import DTYPES


class MatmulCase(Case):
    """`size` is about the number of multiplications in a matmul. At depth 0 it multiplies just two arrays."""

    def __init__(self, seed, size, depth):
        self.rng = np.random.default_rng([seed, size, depth])
        self.operands = {}
        self.size = size
        self.spare = 1
        self.favourite = self.pick(DTYPES)
        self.dtype = self.pick(DTYPES) if self.chance(0.2) else None
        self.equal_extents = self.chance(0.3)
        batch = tuple(self.pick([1, 2, 3, 5]) for _ in range(self.pick([0, 0, 0, 1, 1, 2, 3])))
        shares = [1 / 3] * 3 if self.equal_extents else self.rng.dirichlet([self.pick([1, 10])] * 3)
        terms = max(size // math.prod(batch), 1)
        m, n, self.terms = (
            self.pick([0, 1, 1]) if self.chance(0.06) else round(terms**share) for share in shares
        )
        shape = self.pick([(*batch, m, n)] * 8 + [(*batch, m), ()])
        text = self.product(shape, depth) if depth == 0 or self.chance(0.3) else ""
        while "@" not in text and "matmul" not in text:
            self.operands = {}
            text = self.expression(shape, depth)
        self.text = ast.unparse(ast.parse(text))

    def operand_shapes(self, shape):
        """Whose product has just this shape."""
        # Without a limit, each level of nesting would make the operands `k` times as large.
        k = min(self.terms, max(2 * self.size // max(math.prod(shape), 1), 2))
        if not shape:
            return (k,), (k,)
        if len(shape) == 1 or self.chance(0.1):
            return self.pick([((*shape, k), (k,)), ((k,), (*shape[:-1], k, shape[-1]))])
        *batch, m, n = shape
        left, right = list(batch), list(batch)
        for axis in range(len(batch)):
            self.pick([left, right, [0] * len(batch)])[axis] = 1
        shortened = self.pick([left, right])
        while shortened[:1] == [1] and self.chance(0.7):
            del shortened[0]
        return (*left, m, k), (*right, k, n)

    def product(self, shape, depth):
        a, b = (self.expression(one, max(depth - 1, 0)) for one in self.operand_shapes(shape))
        return f"matmul({a}, {b})" if self.chance(0.2) else f"({a} @ {b})"

    def expression(self, shape, depth):
        if depth > 0 and len(self.operands) <= 16 and self.chance(0.4):
            return self.product(shape, depth)
        return super().expression(shape, depth)
