"""The table of cases, as the scripts see it. cases.hpp describes the format."""

import math
from dataclasses import dataclass
from pathlib import Path

STANDARD_CASES = Path(__file__).with_name("permute.tsv")
HEADING = "suite\tname\tdtype\tshape\taxes"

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
class Case:
    suite: str
    name: str
    dtype: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]

    @property
    def element_bytes(self) -> int:
        return ELEMENT_BYTES.get(self.dtype) or int(self.dtype.removeprefix("opaque"))

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.element_bytes

    @property
    def out_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.axes)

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


def parse_case(line: str) -> Case:
    suite, name, dtype, shape_text, axes_text = line.split("\t")
    if dtype not in ELEMENT_BYTES and not dtype.removeprefix("opaque").isdigit():
        raise ValueError(f"there is no dtype '{dtype}'")
    shape = tuple(map(int, shape_text.split(",")))
    axes = tuple(axis + len(shape) if axis < 0 else axis for axis in map(int, axes_text.split(",")))
    if sorted(axes) != list(range(len(shape))):
        raise ValueError(f"axes {axes} do not permute shape {shape}")
    return Case(suite, name, dtype, shape, axes)


def read_cases(file: Path) -> list[Case]:
    lines = file.read_text().splitlines()
    if lines[:1] != [HEADING]:
        raise ValueError(f"{file}, line 1: expected the headings {HEADING.split()}, between tabs")
    cases = []
    for number, line in enumerate(lines[1:], start=2):
        try:
            if line:
                cases.append(parse_case(line))
        except ValueError as error:
            raise ValueError(f"{file}, line {number}: {error}") from None
    return cases


def format_cases(cases: list[Case]) -> str:
    return "\n".join([HEADING, *(case.line() for case in cases)]) + "\n"
