"""The table of cases, as the scripts see it. case_table.hpp describes the format."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

STANDARD_CASES = Path(__file__).with_name("permute.tsv")
STANDARD_IN_PLACE = Path(__file__).with_name("inplace.tsv")
STANDARD_EXPRESSIONS = Path(__file__).with_name("expressions.tsv")
STANDARD_PRODUCTS = {kind: Path(__file__).with_name(f"matmul-{kind}.tsv") for kind in ("cpu", "gpu")}
HEADING = "suite\tname\tdtype\tshape\taxes"
EXPRESSION_HEADING = "suite\tname\texpression\toperands"
PRODUCT_HEADING = "suite\tname\ta\tb\tresult\tvalues"

ELEMENT_BYTES = {
    **dict.fromkeys(["bool", "int8", "uint8"], 1),
    **dict.fromkeys(["int16", "uint16", "float16", "bfloat16"], 2),
    **dict.fromkeys(["int32", "uint32", "float32"], 4),
    **dict.fromkeys(["int64", "uint64", "float64", "complex64"], 8),
    "complex128": 16,
}


@dataclass(frozen=True)
class Matrix:
    rows: int
    columns: int
    element_bytes: int


@dataclass(frozen=True)
class Array:
    name: str
    dtype: str
    shape: tuple[int, ...]

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * ELEMENT_BYTES[self.dtype]

    @property
    def description(self) -> str:
        return f"{self.dtype}[{','.join(map(str, self.shape))}]"

    def __str__(self) -> str:
        return f"{self.name}={self.description}"


@dataclass(frozen=True)
class ExpressionCase:
    suite: str
    name: str
    expression: str
    operands: tuple[Array, ...]

    def line(self) -> str:
        return "\t".join([self.suite, self.name, self.expression, " ".join(map(str, self.operands))])

    def as_expression(self) -> "ExpressionCase":
        return self


@dataclass(frozen=True)
class Case:
    """A permutation."""

    suite: str
    name: str
    dtype: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]

    @property
    def is_in_place(self) -> bool:
        return self.suite == "inplace"

    @property
    def element_bytes(self) -> int:
        return ELEMENT_BYTES.get(self.dtype) or int(self.dtype.removeprefix("opaque"))

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.element_bytes

    @property
    def out_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.axes)

    @property
    def stand_in_dtype(self) -> str:
        """One of the same size where NumPy lacks the dtype, or random bytes are no value of it."""
        if self.dtype.startswith("opaque"):
            return f"V{self.element_bytes}"
        return {"bool": "uint8", "bfloat16": "float16"}.get(self.dtype, self.dtype)

    def as_expression(self) -> ExpressionCase:
        operand = Array("A", self.stand_in_dtype, self.shape)
        return ExpressionCase(self.suite, self.name, f"transpose(A, {self.axes})", (operand,))

    def line(self) -> str:
        lists = (",".join(map(str, values)) for values in (self.shape, self.axes))
        return "\t".join([self.suite, self.name, self.dtype, *lists])

    def as_matrix(self) -> Matrix | None:
        """The 2-D transpose that moves the same bytes, if there is one."""
        kept = [axis for axis, extent in enumerate(self.shape) if extent != 1]
        extents = [self.shape[axis] for axis in kept]
        order = [kept.index(axis) for axis in self.axes if axis in kept]
        element_bytes = self.element_bytes
        while order and order[-1] == len(order) - 1:
            order.pop()
            element_bytes *= extents.pop()
        if not order or order != [*range(order[0], len(order)), *range(order[0])]:
            return None
        return Matrix(math.prod(extents[: order[0]]), math.prod(extents[order[0] :]), element_bytes)


@dataclass(frozen=True)
class MatmulCase:
    suite: str
    name: str
    operands: tuple[Array, ...]  # The two, as they are stored.
    transposed: tuple[bool, ...]
    result_dtype: str
    values: str

    @property
    def dtypes(self) -> set[str]:
        return {operand.dtype for operand in self.operands}

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """As they are multiplied."""
        return [
            (*operand.shape[:-2], *operand.shape[:-3:-1]) if swapped else operand.shape
            for operand, swapped in zip(self.operands, self.transposed, strict=True)
        ]

    @property
    def operations(self) -> int:
        a, b = self.shapes
        batch = map(max, itertools.zip_longest(a[-3::-1], b[-3::-1], fillvalue=1))
        return 2 * math.prod(batch) * math.prod(a[-2:]) * (b[-1] if len(b) > 1 else 1)

    def line(self) -> str:
        pairs = zip(self.operands, self.transposed, strict=True)
        factors = [operand.description + (".T" if swapped else "") for operand, swapped in pairs]
        return "\t".join([self.suite, self.name, *factors, self.result_dtype, self.values])


# What is scored against a copy.
MemoryCase = Case | ExpressionCase
AnyCase = MemoryCase | MatmulCase


def parse_case(line: str) -> Case:
    suite, name, dtype, shape_text, axes_text = line.split("\t")
    if dtype not in ELEMENT_BYTES and not dtype.removeprefix("opaque").isdigit():
        raise ValueError(f"there is no dtype '{dtype}'")
    shape = tuple(map(int, shape_text.split(",")))
    axes = tuple(axis + len(shape) if axis < 0 else axis for axis in map(int, axes_text.split(",")))
    if sorted(axes) != list(range(len(shape))):
        raise ValueError(f"axes {axes} do not permute shape {shape}")
    return Case(suite, name, dtype, shape, axes)


def parse_operand(text: str) -> Array:
    match = re.fullmatch(r"(\w+)=(\w+)\[(\d+(?:,\d+)*)?\]", text)
    if match is None:
        raise ValueError(f"expected an operand such as A=float32[64,48], found '{text}'")
    if match[2] not in ELEMENT_BYTES:
        raise ValueError(f"there is no dtype '{match[2]}'")
    return Array(match[1], match[2], tuple(map(int, match[3].split(","))) if match[3] else ())


def parse_expression_case(line: str) -> ExpressionCase:
    """The expression itself is for Transom to check: see `Workbench.layout`."""
    suite, name, expression, operands = line.split("\t")
    return ExpressionCase(suite, name, expression, tuple(map(parse_operand, operands.split())))


def parse_matmul_case(line: str) -> MatmulCase:
    """As with an expression, the rest is for Transom to check."""
    suite, name, a, b, result_dtype, values = line.split("\t")
    operands = parse_operand(f"A={a.removesuffix('.T')}"), parse_operand(f"B={b.removesuffix('.T')}")
    return MatmulCase(suite, name, operands, (a.endswith(".T"), b.endswith(".T")), result_dtype, values)


HEADINGS = {Case: HEADING, ExpressionCase: EXPRESSION_HEADING, MatmulCase: PRODUCT_HEADING}
PARSERS: dict[str, Callable[[str], AnyCase]] = {
    HEADING: parse_case,
    EXPRESSION_HEADING: parse_expression_case,
    PRODUCT_HEADING: parse_matmul_case,
}


def read_cases(file: Path) -> list[AnyCase]:
    heading, *lines = file.read_text().splitlines() or [""]
    if heading not in PARSERS:
        headings = " or ".join(str(known.split()) for known in PARSERS)
        raise ValueError(f"{file}, line 1: expected the headings {headings}, between tabs")
    cases: list[AnyCase] = []
    for number, line in enumerate(lines, start=2):
        try:
            if line:
                cases.append(PARSERS[heading](line))
        except ValueError as error:
            raise ValueError(f"{file}, line {number}: {error}") from None
    return cases


def format_cases(cases: Sequence[AnyCase]) -> str:
    """They are all of one kind."""
    heading = HEADINGS[type(cases[0])] if cases else HEADING
    return "\n".join([heading, *(case.line() for case in cases)]) + "\n"
