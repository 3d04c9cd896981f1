"""What a function can read besides its traced arguments, so that a trace is not used after that changes."""

import dis
import inspect
import re
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import BuiltinMethodType, CodeType, MethodType, MethodWrapperType
from typing import Any

_LIBRARIES = {*sys.stdlib_module_names, "cupy", "einops", "jax", "ml_dtypes", "numpy", "torch", "transom"}
# Through which a wrapper or an object leads to the code that a call runs.
_LINKS = {"__wrapped__", "__call__", "__func__", "__self__", "func", "args", "keywords", "forward"}
# The methods that operators, loops and conversions call without naming them.
_PROTOCOLS = {
    name for name in {*dir(int), *dir(list), "__complex__", "__next__", "__matmul__"} if "__" in name
} - {*dir(object), "__class_getitem__", "__getnewargs__"}
# With these, code can read what it does not name, or the state of a library.
_REFLECTION = re.compile(
    r"(get|has)attr|attrgetter|methodcaller|vars|__dict__|globals|eval|exec|__import__|import_module"
    r"|environb?|getenv|is_\w+_enabled|get_(default|autocast)_\w+"
)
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


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def _is_fixed(value: Any) -> bool:
    """A number, a string, a dtype, or a part of a library."""
    if inspect.ismodule(value):
        return _is_library(value.__name__)
    if inspect.isclass(value) or (inspect.isfunction(value) and not hasattr(value, "__wrapped__")):
        return _is_library(value.__module__)
    np = sys.modules["numpy"]
    return value is None or isinstance(
        value, (int, float, complex, str, bytes, np.generic, np.dtype, np.ufunc)
    )


def _has_hidden_state(value: object) -> bool:
    """Whether a library's method may find in it what is not watched. What hashes by value does not change."""
    is_followed = isinstance(value, (list, dict, set, type)) or inspect.ismodule(value)
    return not is_followed and type(value).__hash__ in (None, object.__hash__)


def _is_immutable(array: object) -> bool:
    return isinstance(array, (sys.modules["numpy"].generic, getattr(sys.modules.get("jax"), "Array", ())))


def _memory_of(array: Any) -> int:
    base = getattr(array, "_base" if hasattr(array, "_base") else "base", None)
    return id(base if hasattr(base, "__array__") or hasattr(base, "__dlpack__") else array)


class Surroundings:
    """Follows closures, globals, containers, and the attributes whose names are in the code that it meets."""

    def __init__(self, function: object, settings: Iterable[object]) -> None:
        self._readings: list[Reading] = []
        self._seen: dict[int, object] = {}
        self._names = _LINKS | _PROTOCOLS
        self._objects: list[tuple[object, set[str]]] = []
        self._outer: set[int] = set()
        self.is_unknown = False
        waiting = [function, *settings]
        for setting in waiting[1:]:  # A key may have its address, which another object can have after it.
            self._read(_is_alive, weakly(setting))
        while waiting and len(self._readings) <= _MOST_READINGS:
            waiting.extend(self._parts(waiting.pop()))
            if not waiting:
                waiting.extend(self._attributes())
        self.is_unknown |= bool(waiting) or any(map(_REFLECTION.fullmatch, self._names))
        self.is_unknown |= not hold(self._readings)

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
        if isinstance(value, (MethodType, BuiltinMethodType, MethodWrapperType)):
            is_librarys = _is_fixed(getattr(value, "__func__", None))
            self.is_unknown |= (
                is_librarys and _has_hidden_state(value.__self__) and not _is_fixed(value.__self__)
            )
        if isinstance(value, (list, dict, set)):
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
            self.is_unknown = True

    def _variables(self, function: Any) -> list[object]:
        codes = list(_code_in(function.__code__))
        self._names.update(*(code.co_names for code in codes))
        steps = [step for code in codes for step in dis.get_instructions(code)]
        self.is_unknown |= any(
            step.opname == "IMPORT_NAME" and not _is_library(step.argval) for step in steps
        )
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
                is_shared = any(name in vars(kind) for kind in type(value).__mro__)
                shared = getattr(type(value), name, None) if is_shared else None
                if isinstance(shared, property):
                    yield shared.fget
                elif callable(shared) and name not in getattr(value, "__dict__", ()):
                    if _is_fixed(shared) or not (
                        hasattr(shared, "__code__") or hasattr(shared, "__wrapped__")
                    ):
                        self.is_unknown |= name not in _LINKS and _has_hidden_state(value)
                    else:
                        yield shared
                elif hasattr(value, name):
                    found = getattr(value, name)
                    is_method = inspect.ismethod(found) or inspect.isbuiltin(found)  # Made anew each time.
                    yield found if is_method else self._read(_attribute, weakly(value), name)

    def is_outer(self, array: object) -> bool:
        """Whether an operand is from outside, or is a view of what is, and was not made in the trace."""
        return (_is_immutable(array) and id(array) in self._seen) or _memory_of(array) in self._outer

    def conditions(self) -> list[Reading] | None:
        """After the trace, what must hold for it to be used again. None if it never can be."""
        if self.is_unknown:
            return None
        # What the function changes itself, such as a count of its calls, is a side effect of tracing.
        return [reading for reading in self._readings if hold([reading])]


def weakly(value: object) -> Callable[[], Any]:
    """So that a trace does not keep a model alive."""
    is_weak = type(value).__weakrefoffset__ and hasattr(value, "__dict__") and not inspect.isroutine(value)
    return weakref.ref(value) if is_weak else lambda: value


def _is_alive(reference: Callable[[], object]) -> bool:
    return reference() is not None


def _attribute(reference: Callable[[], object], name: str) -> object:
    return getattr(reference(), name, None)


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
