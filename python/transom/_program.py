"""The program that one traced call of a function leaves, and how it is run on later arguments."""

import importlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from transom import _direct
from transom._arguments import route
from transom._extents import Extent
from transom._surroundings import Surroundings
from transom._trace import Trace
from transom._traced import Traced, value_text
from transom._trees import leaves_of, mapped

_UNCHANGING = (type(None), int, float, complex, str, bytes, type, np.generic, np.dtype)


@dataclass(frozen=True)
class _Result:
    at: int


class Program:
    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Any,
        is_operand: Callable[[Any], bool],
        keeps_order: bool,
    ) -> None:
        """`arguments` are a tuple and a dict."""
        if "einops" in sys.modules:
            importlib.import_module("transom._einops")
        surroundings = Surroundings(function, [leaf for leaf in leaves_of(arguments) if not is_operand(leaf)])
        trace = Trace(surroundings)
        self._keeps_order = keeps_order
        self._names: list[str] = []
        results: dict[str, _Result] = {}

        def stand_in(leaf: Any) -> Any:
            if not is_operand(leaf):
                return leaf
            self._names.append(trace.operand(leaf))
            return Traced(trace, self._names[-1])

        def place_of(leaf: Any) -> Any:
            if isinstance(leaf, _UNCHANGING):
                return leaf
            if isinstance(leaf, Extent):
                return int(leaf)
            return results.setdefault(value_text(trace, leaf), _Result(len(results)))

        try:
            positional, named = mapped(stand_in, arguments)
            self._returned = mapped(place_of, function(*positional, **named))
        finally:
            trace.is_open = False
        if not results:
            raise TypeError("fuse: the function returns no array")
        self._text = "\n".join([*trace.statements, ", ".join(results) + ","])
        self._is_flat = type(self._returned) is tuple and list(results.values()) == [
            item if type(item) is _Result else None for item in self._returned
        ]
        self._captured = trace.captured
        self._on_host = [name for name, array in trace.captured.items() if isinstance(array, np.ndarray)]
        self.conditions = surroundings.conditions()
        self._computation, used = _direct.parse(self._text)
        every_name = [*self._names, *self._captured]
        self._places = [every_name.index(name) for name in used]

    def _operands(self, values: Sequence[Any]) -> dict[str, Any]:
        operands = dict(zip(self._names, values, strict=True), **self._captured)
        way = route(*operands.values()) if self._on_host else _direct
        return operands | {name: way.uploaded(operands[name], [*operands.values()]) for name in self._on_host}

    def run(self, values: Sequence[Any]) -> Any:
        given = [*values, *self._captured.values()] if self._captured else values
        used = tuple([given[at] for at in self._places])
        results = None if self._keeps_order else self._computation.try_run(used, None, None)
        if results is None:
            operands = self._operands(values)
            results = route(*operands.values()).evaluate(self._text, operands, None, None, self._keeps_order)
        if type(self._returned) is _Result:
            return results[0]
        if self._is_flat:
            return results
        return mapped(lambda leaf: results[leaf.at] if type(leaf) is _Result else leaf, self._returned)

    def explain(self, values: Sequence[Any]) -> str:
        again = (
            ""
            if self.conditions is not None
            else "It is traced at every call: pass its arrays as arguments.\n"
        )
        return f"{self._text}\n\n{_direct.explain(self._text, self._operands(values))}{again}"
