"""A peer in a process of its own, so that one which crashes or stalls costs only the case that it was on."""

import multiprocessing
import os
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from cases import Case
from libraries import PEERS
from workbench import Workbench

# Importing a framework from a cold disk is slow, and no fault of any case.
START_SECONDS = 120


class PeerError(Exception):
    pass


@dataclass(frozen=True)
class Job:
    peer: str
    build: Path
    device: str
    cases: list[Case]


def describe(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:3])}"[:400]


def serve(job: Job, connection: Connection) -> None:
    """Sends the peer's version, then answers each request, with a `PeerError` if it fails."""
    os.dup2(2, 1)  # Standard output is the report's, whatever a library prints.
    try:
        workbench = Workbench(job.build, job.device, max(case.bytes for case in job.cases))
        peer = PEERS[job.peer](workbench)
    except Exception as error:
        connection.send(PeerError(describe(error)))
        return
    connection.send(peer.version)

    prepared: set[Case] = set()
    while True:
        try:
            case, measure = connection.recv()
        except EOFError:
            return
        try:
            if case not in prepared:
                peer.prepare(case)
                prepared.add(case)
            timing = workbench.measure(case, peer.contender(case)) if measure else None
            connection.send(timing and (timing.seconds, timing.copy_seconds))
        except Exception as error:
            connection.send(PeerError(describe(error)))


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
            except PeerError:
                self.stop()
                raise
        return self._running[1]

    def stop(self) -> None:
        running, self._running = self._running, None
        if running is not None:
            running[0].kill()
            running[0].join()

    def prepare(self, case: Case, seconds: float) -> None:
        self._ask((case, False), seconds)

    def measure(self, case: Case, seconds: float) -> tuple[float, float]:
        """The seconds of the peer and of the plain copy."""
        peer_seconds, copy_seconds = self._ask((case, True), seconds)
        return peer_seconds, copy_seconds

    def _ask(self, request: tuple[Case, bool], seconds: float) -> Any:
        connection = self.start()
        try:
            connection.send(request)
        except OSError:
            self.stop()
            raise PeerError("the process died") from None
        return self._receive(connection, seconds)

    def _receive(self, connection: Connection, seconds: float) -> Any:
        try:
            if not connection.poll(seconds):
                self.stop()
                raise PeerError(f"no answer in {seconds:g} s")
            answer = connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise PeerError("the process died") from None
        if isinstance(answer, PeerError):
            raise answer
        return answer
