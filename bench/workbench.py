"""The C++ workbench (workbench.hpp), which checks and times another library exactly as it does Transom."""

import ctypes
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import AnyCase, Array, Case, ExpressionCase, MatmulCase, format_cases


class WorkbenchError(Exception):
    pass


@dataclass(frozen=True)
class Contender:
    """As in workbench.hpp: `run(count)` does the work, and `finish()` gives the address of the result."""

    run: Callable[[int], None]
    finish: Callable[[], int]


@dataclass(frozen=True)
class Layout:
    offsets: list[int]  # Of the operands, in the input.
    result: Array
    buffer_bytes: int


class Handle(ctypes.Structure):
    _fields_ = [(name, ctypes.c_void_p) for name in ("workbench", "input", "host_input", "output")]


class Timing(ctypes.Structure):
    _fields_ = [(name, ctypes.c_double) for name in ("seconds", "copy_seconds", "transom_seconds")]


Run = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_int)
Finish = ctypes.CFUNCTYPE(ctypes.c_void_p)


def module_in(build: Path) -> Path:
    return build.resolve() / "bench" / "libtransom_workbench.so"


class Workbench:
    """Its buffers are allocated at their first use, fit any of `cases`, and last as long as the process."""

    def __init__(self, build: Path, device: str, cases: Sequence[AnyCase]) -> None:
        self._module = ctypes.CDLL(str(module_in(build)))
        self._device = device.encode()
        self._handle = Handle()
        self.on_gpu = device != "cpu"
        self.threads: int = self._module.workbench_threads()
        sizes = [case.bytes if isinstance(case, Case) else self.layout(case).buffer_bytes for case in cases]
        self._max_bytes = max(sizes, default=0)

    def _call(self, name: str, *arguments: Any) -> None:
        function = getattr(self._module, name)
        function.restype = ctypes.c_char_p
        if (message := function(*arguments)) is not None:
            raise WorkbenchError(message.decode(errors="replace"))

    def hardware(self) -> str:
        name = ctypes.c_char_p()
        self._call("workbench_hardware", self._device, ctypes.byref(name))
        return (name.value or b"").decode()

    def layout(self, case: ExpressionCase | MatmulCase) -> Layout:
        """Raises unless Transom accepts the case, so an expression that passes is nothing but arithmetic."""
        text = ctypes.c_char_p()
        try:
            self._call("workbench_layout", format_cases([case]).encode(), ctypes.byref(text))
        except WorkbenchError as error:
            raise WorkbenchError(f"{case.name}: {str(error).partition(': ')[2]}") from None
        found = json.loads(text.value or b"")
        return Layout(
            found["offsets"], Array("", found["dtype"], tuple(found["shape"])), found["buffer_bytes"]
        )

    @property
    def buffers(self) -> Handle:
        """The addresses of `input` and `output` on the device, and of the input's copy on the host."""
        if not self._handle.workbench:
            self._call(
                "workbench_open", self._device, ctypes.c_size_t(self._max_bytes), ctypes.byref(self._handle)
            )
        return self._handle

    def load(self, case: AnyCase) -> None:
        """Puts the case's operands in the input."""
        if not isinstance(case, Case):
            self._call("workbench_load", ctypes.byref(self.buffers), format_cases([case]).encode())

    def measure(self, case: AnyCase, contender: Contender) -> Timing:
        # An exception cannot pass through C, so it is kept and raised again on the other side.
        failures: list[Exception] = []

        def run(count: int) -> bool:
            try:
                contender.run(count)
            except Exception as error:
                failures.append(error)
            return not failures

        def finish() -> int | None:
            try:
                return contender.finish()
            except Exception as error:
                failures.append(error)
                return None

        timing = Timing()
        table = format_cases([case]).encode()
        buffers = ctypes.byref(self.buffers)
        try:
            self._call("workbench_measure", buffers, table, Run(run), Finish(finish), ctypes.byref(timing))
        except WorkbenchError:
            if failures:
                raise failures[0] from None
            raise
        return timing
