"""Another library in a process of its own, so that a crash or a stall costs only the case that it was on."""

import multiprocessing
import os
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

import through_python
from cases import AnyCase, MatmulCase
from library import Library
from other_libraries import LIBRARIES
from workbench import Workbench

# Importing a framework from a cold disk is slow, and no fault of any case.
START_SECONDS = 120


class LibraryError(Exception):
    pass


@dataclass(frozen=True)
class Job:
    library: str
    build: Path
    device: str
    cases: list[AnyCase]


class Measurement(NamedTuple):
    seconds: float
    copy_seconds: float
    transom_seconds: float
    first_call_seconds: float  # On the host: compiling, and then the first run.
    # Transom through Python on the same arrays, and the copy beside it. 0 if it could not be timed.
    python_seconds: float = 0
    python_copy_seconds: float = 0


def compile_case(library: Library, case: AnyCase) -> float:
    """Returns its seconds."""
    started = time.perf_counter()
    if not isinstance(case, MatmulCase):
        library.prepare(case)
    return time.perf_counter() - started


def measure_case(library: Library, case: AnyCase, compile_seconds: float) -> Measurement:
    library.workbench.load(case)
    contender = library.contender(case)
    started = time.perf_counter()
    contender.run(1)
    first_run_seconds = time.perf_counter() - started
    timing = library.workbench.measure(case, contender)
    first_call = compile_seconds + first_run_seconds
    return Measurement(timing.seconds, timing.copy_seconds, timing.transom_seconds, first_call)


def with_transom(measured: Measurement, transom: Any, library: Library, case: AnyCase) -> Measurement:
    if transom is None or (library.workbench.on_gpu and not library.wraps_gpu_memory):
        return measured
    try:
        timing = library.workbench.measure(case, through_python.contender(transom, library, case))
    except Exception as error:
        raise LibraryError(f"Transom, on this library's arrays: {error}") from error
    return measured._replace(python_seconds=timing.seconds, python_copy_seconds=timing.copy_seconds)


def describe(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:3])}"[:400]


def serve(job: Job, connection: Connection) -> None:
    """Sends the library's version, then answers each request, with a `LibraryError` if it fails."""
    os.dup2(2, 1)  # Standard output is the report's, whatever a library prints.
    try:
        workbench = Workbench(job.build, job.device, job.cases)
        library = LIBRARIES[job.library](workbench)
        transom = through_python.import_transom(job.build)
    except Exception as error:
        connection.send(LibraryError(describe(error)))
        return
    connection.send(library.version)

    compile_seconds: dict[AnyCase, float] = {}
    while True:
        try:
            case, measure = connection.recv()
        except EOFError:
            return
        try:
            if case not in compile_seconds:
                compile_seconds[case] = compile_case(library, case)
            measured = measure_case(library, case, compile_seconds[case]) if measure else None
            connection.send(measured and with_transom(measured, transom, library, case))
        except Exception as error:
            connection.send(LibraryError(describe(error)))


class Worker:
    """Its process is started when it is needed, and again after it has died or been stopped."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.version = ""
        self._running: tuple[BaseProcess, Connection] | None = None

    def start(self) -> Connection:
        if self._running is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve, args=(self.job, theirs))
            process.start()
            theirs.close()
            self._running = (process, ours)
            try:
                self.version = self._receive(ours, START_SECONDS)
            except LibraryError:
                self.stop()
                raise
        return self._running[1]

    def stop(self) -> None:
        running, self._running = self._running, None
        if running is not None:
            running[0].kill()
            running[0].join()

    def prepare(self, case: AnyCase, seconds: float) -> None:
        self._ask((case, False), seconds)

    def measure(self, case: AnyCase, seconds: float) -> Measurement:
        return Measurement(*self._ask((case, True), seconds))

    def _ask(self, request: tuple[AnyCase, bool], seconds: float) -> Any:
        connection = self.start()
        try:
            connection.send(request)
        except OSError:
            self.stop()
            raise LibraryError("the process died") from None
        return self._receive(connection, seconds)

    def _receive(self, connection: Connection, seconds: float) -> Any:
        try:
            if not connection.poll(seconds):
                self.stop()
                raise LibraryError(f"no answer in {seconds:g} s")
            answer = connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise LibraryError("the process died") from None
        if isinstance(answer, LibraryError):
            raise answer
        return answer
