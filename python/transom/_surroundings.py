"""What a function can read besides its traced arguments, so that a trace is not used after that changes."""

import dis
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType
from typing import Any

_LIBRARIES = {*sys.stdlib_module_names, "cupy", "einops", "jax", "ml_dtypes", "numpy", "torch", "transom"}
# Through which a wrapper or an object leads to the code that a call runs.
_LINKS = (
    *("__wrapped__", "__call__", "__func__", "__self__", "__getitem__"),
    *("func", "args", "keywords", "forward"),
)
# With these, code can read what it does not name.
_REFLECTION = {"getattr", "attrgetter", "methodcaller", "vars", "__dict__", "globals", "eval", "exec"}
_MOST_READINGS = 1000
_MOST_COMPARED_BYTES = 1 << 20  # Comparing more would take as long as tracing.

Reading = tuple[Callable[[], object], object]


def hold(readings: Iterable[Reading]) -> bool:
    for read, value in readings:  # noqa: SIM110 (It is run at every call.)
        if read() is not value:
            return False
    return True


def _code_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_in(constant)


def _is_fixed(value: Any) -> bool:
    """A number, a string, a dtype, or a part of a library."""
    if inspect.ismodule(value):
        return value.__name__.partition(".")[0] in _LIBRARIES
    if inspect.isclass(value) or (inspect.isfunction(value) and not hasattr(value, "__wrapped__")):
        return str(value.__module__).partition(".")[0] in _LIBRARIES
    np = sys.modules["numpy"]
    return value is None or isinstance(value, (int, float, complex, str, bytes, np.generic, np.dtype))


def _is_immutable(array: object) -> bool:
    return isinstance(array, (sys.modules["numpy"].generic, getattr(sys.modules.get("jax"), "Array", ())))


def _memory_of(array: Any) -> int:
    base = getattr(array, "_base" if hasattr(array, "_base") else "base", None)
    return id(base if hasattr(base, "__array__") or hasattr(base, "__dlpack__") else array)


class Surroundings:
    """Follows closures, globals, containers, and the attributes whose names are in the code that it meets."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._readings: list[Reading] = []
        self._seen: dict[int, object] = {}
        self._names = set(_LINKS)
        self._objects: list[tuple[object, set[str]]] = []
        self._outer: set[int] = set()
        self._is_known = True
        waiting = list(roots)
        while waiting and len(self._readings) <= _MOST_READINGS:
            waiting.extend(self._parts(waiting.pop()))
            if not waiting:
                waiting.extend(self._attributes())
        self._is_known &= not waiting and self._names.isdisjoint(_REFLECTION) and hold(self._readings)

    def _read(self, function: Callable[..., object], *arguments: object) -> object:
        read = partial(function, *arguments)
        self._readings.append((read, value := read()))
        return value

    def _parts(self, value: Any) -> list[object]:
        if id(value) in self._seen:
            return []
        self._seen[id(value)] = value
        if _is_fixed(value):
            return []
        if hasattr(type(value), "__array__") or hasattr(type(value), "__dlpack__"):
            if not _is_immutable(value):
                self._watch(value)
            return []
        if isinstance(value, (list, dict, set, bytearray)):
            self._read(len, value)
        if type(value) not in (tuple, list, dict):
            self._objects.append((value, set()))
        if inspect.isfunction(value):
            return self._variables(value)
        if isinstance(value, dict):
            return [self._read(value.get, key) for key in value]
        if isinstance(value, list):
            return [self._read(_item, value, at) for at in range(len(value))]
        if isinstance(value, set):
            return [self._read(value.__eq__, frozenset(value))]
        return list(value) if isinstance(value, tuple) else []

    def _watch(self, array: Any) -> None:
        """A trace can depend on an outer array's values unseen, as through `float(w[0])`."""
        self._outer.add(_memory_of(array))
        if type(array) is sys.modules["numpy"].ndarray and array.nbytes <= _MOST_COMPARED_BYTES:
            self._read(_is_unchanged, array, _state_of(array))
        else:
            self._is_known = False

    def _variables(self, function: Any) -> list[object]:
        codes = list(_code_in(function.__code__))
        self._names.update(*(code.co_names for code in codes))
        steps = (step for code in codes for step in dis.get_instructions(code))
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        return [
            *(function.__defaults__ or ()),
            *(function.__kwdefaults__ or {}).values(),
            *(self._read(_contents, cell) for cell in function.__closure__ or ()),
            *(self._read(function.__globals__.get, name) for name in names & function.__globals__.keys()),
        ]

    def _attributes(self) -> Iterator[object]:
        for value, done in self._objects:
            for name in self._names - done:
                done.add(name)
                shared = getattr(type(value), name, None)
                if isinstance(shared, property):
                    yield shared.fget
                elif callable(shared) and name not in getattr(value, "__dict__", ()):
                    if hasattr(shared, "__code__") or hasattr(shared, "__wrapped__"):
                        yield shared
                elif hasattr(value, name):
                    found = getattr(value, name)
                    is_method = inspect.ismethod(found) or inspect.isbuiltin(found)  # Made anew each time.
                    yield found if is_method else self._read(getattr, value, name, None)

    def is_outer(self, array: object) -> bool:
        """Whether an operand is from outside, or is a view of what is, and was not made in the trace."""
        return (_is_immutable(array) and id(array) in self._seen) or _memory_of(array) in self._outer

    def conditions(self) -> list[Reading] | None:
        """After the trace, what must hold for it to be used again. None if it never can be."""
        if not self._is_known:
            return None
        # What the function changes itself, such as a count of its calls, is a side effect of tracing.
        return [reading for reading in self._readings if hold([reading])]


def _state_of(array: Any) -> object:
    return array.shape, array.dtype, array.tobytes()


def _is_unchanged(array: Any, state: object) -> bool:
    return _state_of(array) == state


def _item(items: list[object], at: int) -> object:
    return items[at] if at < len(items) else None


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # Not assigned yet.
        return None
