"""An extent that a fused function sees while PyTorch compiles it for any size."""

import operator
from typing import Any

import numpy as np


def present(size: Any) -> int:
    """The number that a symbolic size has in this call. Asking does not fix it."""
    hint = size.node.hint if hasattr(size, "node") else None
    return int(size if hint is None else hint)


class Extent:
    """Integer arithmetic on it goes into the program. Anything else leaves a guard on PyTorch's `size`."""

    __slots__ = ("size", "text")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, text: str, size: Any) -> None:
        self.text, self.size = text, size

    def __repr__(self) -> str:
        return str(self.size)

    def __index__(self) -> int:
        return int(self.size)

    def __bool__(self) -> bool:
        return bool(self.size != 0)

    def __neg__(self) -> "Extent":
        return Extent(f"(-{self.text})", -self.size)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(int(self), dtype)


def _add_operator(name: str, symbol: str | None, is_reflected: bool = False) -> None:
    function = getattr(operator, name)

    def method(self: Extent, other: Any) -> Any:
        if not isinstance(other, (Extent, int, float, complex)):
            return NotImplemented
        pair: tuple[Any, Any] = (other, self) if is_reflected else (self, other)
        if symbol is None or isinstance(other, (float, complex)):
            return function(*[int(item) if isinstance(item, Extent) else item for item in pair])
        size = function(*[item.size if isinstance(item, Extent) else item for item in pair])
        left, right = [item.text if isinstance(item, Extent) else f"({int(item)})" for item in pair]
        return Extent(f"({left} {symbol} {right})", size) if symbol else bool(size)

    setattr(Extent, f"__{'r' * is_reflected}{name}__", method)


for _name, _symbol in {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "mod": "%"}.items():
    _add_operator(_name, _symbol)
    _add_operator(_name, _symbol, is_reflected=True)
for _name in ("truediv", "pow", "lshift", "rshift"):
    _add_operator(_name, None)
    _add_operator(_name, None, is_reflected=True)
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    _add_operator(_name, "")
