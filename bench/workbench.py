"""The C++ workbench (workbench.hpp), which checks and times a peer exactly as it does Transom."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import Case, format_cases


class WorkbenchError(Exception):
    pass


@dataclass(frozen=True)
class Contender:
    """As in workbench.hpp: `run(count)` does the work, and `finish()` gives the address of the result."""

    run: Callable[[int], None]
    finish: Callable[[], int]


class Handle(ctypes.Structure):
    _fields_ = [(name, ctypes.c_void_p) for name in ("workbench", "input", "host_input", "output")]


class Timing(ctypes.Structure):
    _fields_ = [(name, ctypes.c_double) for name in ("seconds", "copy_seconds")]


Run = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_int)
Finish = ctypes.CFUNCTYPE(ctypes.c_void_p)


def module_in(build: Path) -> Path:
    return build.resolve() / "bench" / "libtransom_workbench.so"


class Workbench:
    """Its buffers are allocated at their first use, and last as long as the process."""

    def __init__(self, build: Path, device: str, max_bytes: int) -> None:
        self._module = ctypes.CDLL(str(module_in(build)))
        self._device = device.encode()
        self._max_bytes = max_bytes
        self._handle = Handle()
        self.on_gpu = device != "cpu"
        self.threads: int = self._module.workbench_threads()

    def _call(self, name: str, *arguments: Any) -> None:
        function = getattr(self._module, name)
        function.restype = ctypes.c_char_p
        if (message := function(*arguments)) is not None:
            raise WorkbenchError(message.decode(errors="replace"))

    def hardware(self) -> str:
        name = ctypes.c_char_p()
        self._call("workbench_hardware", self._device, ctypes.byref(name))
        return (name.value or b"").decode()

    @property
    def buffers(self) -> Handle:
        """The addresses of `input` and `output` on the device, and of the input's copy on the host."""
        if not self._handle.workbench:
            self._call(
                "workbench_open", self._device, ctypes.c_size_t(self._max_bytes), ctypes.byref(self._handle)
            )
        return self._handle

    def measure(self, case: Case, contender: Contender) -> Timing:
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
