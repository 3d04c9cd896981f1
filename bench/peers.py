#!/usr/bin/env python3
"""Scores whichever other libraries are installed, on Transom's cases and by its method.

First all libraries compile, side by side. Then they are measured one at a time, on a quiet machine. After
each case, Transom's Python package is timed in the library's process and on its arrays.
"""

import argparse
import fnmatch
import json
import os
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cases import (
    STANDARD_CASES,
    STANDARD_EXPRESSIONS,
    STANDARD_IN_PLACE,
    STANDARD_PRODUCTS,
    AnyCase,
    MatmulCase,
    read_cases,
)
from other_libraries import CPU_COMPILERS, CPU_LIBRARIES, GPU_LIBRARIES, LIBRARIES, accepted_cases
from workbench import Workbench, WorkbenchError, module_in
from worker import Job, LibraryError, Measurement, Worker

# Each has a framework in memory and a context on the GPU.
MAX_COMPILING_PROCESSES = 10


@dataclass
class Limits:
    case_seconds: float
    library_seconds: float


@dataclass
class Scores:
    """One library's part of the report."""

    version: str = ""
    absent: str = ""
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)

    def fail(self, case: AnyCase, reason: str) -> None:
        self.cases[case.name] = {"name": case.name, "verified": False, "error": reason}

    def succeed(self, case: AnyCase, measured: Measurement) -> float:
        """Returns the score."""
        figures = {name: seconds for name, seconds in measured._asdict().items() if seconds}
        if isinstance(case, MatmulCase):
            key, work, our_work = "teraoperations_per_second", case.operations / 1e12, case.operations / 1e12
        else:
            key, work, our_work = "fraction_of_copy", measured.copy_seconds, measured.python_copy_seconds
        if measured.python_seconds:
            figures["python_score"] = our_work / measured.python_seconds
        score = work / measured.seconds
        self.cases[case.name] = {"name": case.name, "verified": True, **figures, key: score}
        return score

    def to_json(self) -> dict[str, Any]:
        if self.absent and not self.cases:
            return {"absent": self.absent}
        return {"version": self.version, "cases": list(self.cases.values())}


def note(text: str) -> None:
    sys.stderr.write(text + "\n")


def make_workers(library: str, cases: list[AnyCase], build: Path, device: str) -> list[Worker]:
    accepted = accepted_cases(library, cases, device)
    processes = 1
    if LIBRARIES[library].compiles_slowly:
        processes = max(1, min(MAX_COMPILING_PROCESSES, len(os.sched_getaffinity(0)) - 2))
    shares = [accepted[first::processes] for first in range(processes)]
    return [Worker(Job(library, build, device, share)) for share in shares if share]


def prepare(worker: Worker, scores: Scores, limits: Limits) -> None:
    try:
        worker.start()
    except LibraryError as error:
        scores.absent = str(error)
        return
    scores.version = worker.version
    started = time.monotonic()
    for case in worker.job.cases:
        try:
            if time.monotonic() > started + limits.library_seconds:
                raise LibraryError("the library ran out of time to compile")
            worker.prepare(case, limits.case_seconds)
        except LibraryError as error:
            scores.fail(case, str(error))
            note(f"{worker.job.library:<14} {case.name:<20} {error}")


def measure(worker: Worker, case: AnyCase, scores: Scores, limits: Limits) -> None:
    try:
        measured = worker.measure(case, limits.case_seconds)
    except LibraryError as error:
        scores.fail(case, str(error))
        note(f"{worker.job.library:<14} {case.name:<20} {error}")
    else:
        note(f"{worker.job.library:<14} {case.name:<20} {scores.succeed(case, measured):.3f}")


@dataclass
class Report:
    setting: dict[str, Any]
    scores: dict[str, Scores]
    file: Path | None

    def text(self) -> str:
        libraries = {name: scores.to_json() for name, scores in self.scores.items()}
        return json.dumps({**self.setting, "peers": libraries}, indent=2) + "\n"

    def save(self) -> None:
        """Called after every case, so that whatever ends the run, the results so far are kept."""
        if self.file is not None:
            partial = self.file.with_name(self.file.name + ".partial")
            partial.write_text(self.text())
            partial.replace(self.file)


def score_library(library: str, workers: list[Worker], report: Report, limits: Limits) -> None:
    scores = report.scores[library]
    if scores.absent and not scores.version:
        note(f"{library} is absent: {scores.absent}")
        return
    started = time.monotonic()
    for worker in workers:
        for case in worker.job.cases:
            if case.name in scores.cases:
                continue
            if time.monotonic() > started + limits.library_seconds:
                scores.fail(case, "the library ran out of time")
            else:
                measure(worker, case, scores, limits)
            report.save()
        worker.stop()
    note(f"{library} {scores.version} took {time.monotonic() - started:.0f} s")


def score_libraries(workers: dict[str, list[Worker]], report: Report, limits: Limits) -> None:
    everyone = [worker for team in workers.values() for worker in team]
    pool = ThreadPoolExecutor(max(1, len(everyone)))
    try:
        started = time.monotonic()
        list(pool.map(lambda worker: prepare(worker, report.scores[worker.job.library], limits), everyone))
        note(f"Started and compiled in {time.monotonic() - started:.0f} s")
        for library, team in workers.items():
            score_library(library, team, report, limits)
        report.save()
    finally:
        limits.library_seconds = 0  # After Ctrl-C, no thread may go on to start another process.
        for worker in everyone:
            worker.stop()


def show_only(device: str) -> str:
    """Hides every other GPU, since libraries differ in how one is chosen. Returns the device's new name."""
    if device == "cpu":
        return device
    kind, _, number = device.partition(":")
    index = int(number or 0)
    # ROCm obeys CUDA's variable too, unless its own is set.
    has_own = kind == "hip" and "HIP_VISIBLE_DEVICES" in os.environ
    variable = "HIP_VISIBLE_DEVICES" if has_own else "CUDA_VISIBLE_DEVICES"
    if variable in os.environ:
        os.environ[variable] = "".join(os.environ[variable].split(",")[index : index + 1])
    else:
        os.environ[variable] = str(index)
    return f"{kind}:0"


def add_case_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cases", type=Path, metavar="FILE", help="default: the standard ones")
    parser.add_argument("--suite", metavar="NAME", help="only the cases of this suite")
    parser.add_argument("--only", metavar="NAMES", help="only these cases, such as 'odd-*,ttc-01'")
    parser.add_argument("--build", type=Path, default=STANDARD_CASES.parent.parent / "build", metavar="DIR")


def selected_cases(arguments: argparse.Namespace, kind: str) -> list[AnyCase]:
    """From the first table that has any. `kind` is cpu or gpu."""
    patterns = (arguments.only or "*").split(",")
    files = (
        [arguments.cases]
        if arguments.cases
        else [STANDARD_CASES, STANDARD_IN_PLACE, STANDARD_EXPRESSIONS, STANDARD_PRODUCTS[kind]]
    )
    for file in files:
        cases = [
            case
            for case in read_cases(file)
            if arguments.suite in (None, case.suite) and any(fnmatch.fnmatch(case.name, p) for p in patterns)
        ]
        if cases:
            return cases
    raise ValueError(f"no case in {' or '.join(map(str, files))} is selected")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_case_options(parser)
    parser.add_argument("--device", default="cpu", help="cpu (the default), cuda[:N] or hip[:N]")
    parser.add_argument("--peers", metavar="NAMES", help=f"some of {','.join(LIBRARIES)}")
    parser.add_argument("--case-limit", type=float, default=60, metavar="SECONDS", help="default: 60")
    parser.add_argument(
        "--peer-limit", type=float, default=900, metavar="SECONDS", help="to compile, and again to be timed"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    arguments = parser.parse_args()
    if not re.fullmatch(r"cpu|(cuda|hip)(:\d+)?", arguments.device):
        parser.error(f"--device is '{arguments.device}', not cpu, cuda[:N] or hip[:N]")
    usual = CPU_LIBRARIES if arguments.device == "cpu" else GPU_LIBRARIES
    possible = CPU_LIBRARIES + CPU_COMPILERS if arguments.device == "cpu" else GPU_LIBRARIES
    arguments.peers = arguments.peers.split(",") if arguments.peers else usual
    for library in arguments.peers:
        if library not in possible:
            parser.error(
                f"there is no library '{library}' on {arguments.device}; there are {', '.join(possible)}"
            )
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if not module_in(arguments.build).exists():
        sys.exit(f"peers.py: {module_in(arguments.build)} is missing; run make first")
    device = show_only(arguments.device)
    try:
        cases = selected_cases(arguments, "cpu" if device == "cpu" else "gpu")
        workbench = Workbench(arguments.build, device, cases)
        setting: dict[str, Any] = {"device": arguments.device, "hardware": workbench.hardware()}
        if device == "cpu":
            setting["threads"] = workbench.threads
            os.environ["OPENBLAS_NUM_THREADS"] = str(workbench.threads)  # For NumPy, in the workers.
        libraries = [library for library in arguments.peers if accepted_cases(library, cases, device)]
        report = Report(setting, {library: Scores() for library in libraries}, arguments.output)
        report.save()
    except (OSError, ValueError, WorkbenchError) as error:
        sys.exit(f"peers.py: {error}")

    workers = {library: make_workers(library, cases, arguments.build, device) for library in libraries}
    score_libraries(workers, report, Limits(arguments.case_limit, arguments.peer_limit))
    if arguments.output is None:
        sys.stdout.write(report.text())


if __name__ == "__main__":
    main()
