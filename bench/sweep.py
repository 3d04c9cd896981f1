#!/usr/bin/env python3
"""Looks for sizes, layouts and operations at which Transom is slower than NumPy or PyTorch on the CPU.

A case is slow if it takes more than 1.15 times the other's time plus 1.5 microseconds. Each call allocates
its result, and the libraries are timed in turn in one process.
"""

import argparse
import math
import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sweep_cases import Case, draw_cases, operands_of
from through_python import import_transom

Call = Callable[[], Any]

BATCH_SECONDS = 3e-4
ROUNDS = 3
RETRIES = 3  # A case that looks slow is timed again, since the machine may have been busy.


def compiled(text: str, names: dict[str, Any]) -> Call:
    call: Call = eval(f"lambda: {text}", names)
    return call


def transom_text(case: Case, operands: dict[str, Any]) -> str:
    if case.family == "transpose":
        return f"transom.transpose(A, {case.axes})"
    if case.family == "copyto":
        return f"transom.copyto(A, {case.text})"
    if case.family == "matmul":
        return "transom.matmul(A, B)"
    if case.text.startswith("sum("):
        return f"transom.{case.text}"
    return f"transom.evaluate({case.text!r}, {', '.join(f'{name}={name}' for name in operands)})"


def numpy_call(case: Case, operands: dict[str, Any]) -> Call:
    text = {"transpose": f"A.transpose({case.axes}).copy()", "copyto": f"copyto(A, {case.text})"}
    return compiled(text.get(case.family, case.text), {**vars(np), **operands})


def torch_call(case: Case, operands: dict[str, Any], torch: Any) -> Call | None:
    """None if PyTorch does not have the operation under NumPy's name, or not for the dtype."""
    text = {"transpose": f"A.permute({case.axes}).contiguous()", "copyto": f"A.copy_({case.text})"}
    tensors = {name: torch.from_numpy(x) if isinstance(x, np.ndarray) else x for name, x in operands.items()}
    names = {
        **vars(torch),
        "min": torch.amin,
        "max": torch.amax,
        "rint": torch.round,
        "conj": torch.conj_physical,
    }
    spelled = text.get(case.family, case.text).replace(".astype", ".to").replace(", axis=None", "")
    call = compiled(spelled.replace("axis=", "dim="), {**names, **tensors})
    with suppress(Exception):
        result, theirs = call(), numpy_call(case, operands)()
        if case.family == "copyto" or (result is not tensors["A"] and result.numpy().dtype == theirs.dtype):
            return call
    return None


def batch(call: Call, count: int) -> float:
    started = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - started) / count


def is_slow(ours: float, theirs: float) -> bool:
    return ours > 1.15 * theirs + 1.5e-6


def time_in_turn(ours: Call, theirs: Call) -> tuple[float, float]:
    """The least of several batches each."""
    counts = [math.ceil(BATCH_SECONDS / batch(call, 1)) for call in (ours, theirs)]
    best = [math.inf, math.inf]
    for turn in range(ROUNDS * (1 + RETRIES)):
        best = [min(old, batch(call, n)) for old, call, n in zip(best, (ours, theirs), counts, strict=True)]
        if best[1] > 3 * best[0] + 1e-2 or (turn + 1 >= ROUNDS and not is_slow(*best)):
            break
    return best[0], best[1]


def check(case: Case, ours: Any, theirs: Any) -> None:
    """Loosely, and not reductions of narrow floats, which NumPy adds up in their own dtype."""
    is_rough = case.family in ("reduction", "matmul") and case.dtype in ("float16", "float32", "complex64")
    if theirs is None or is_rough or (case.text.startswith("prod") and case.dtype[0] in "fc"):
        return
    if ours.dtype != theirs.dtype or not np.allclose(
        np.ravel(ours)[:9999], np.ravel(theirs)[:9999], 1e-2, 1e-2, True
    ):
        sys.exit(f"sweep.py: the result of {case} is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", choices=("numpy", "torch"), default="numpy")
    parser.add_argument(
        "--threads", type=int, default=0, help="default: all; NumPy's BLAS takes OMP_NUM_THREADS"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=1, help="sizes for each operation and dtype")
    parser.add_argument("--megabytes", type=float, default=100, help="the largest size (default: 100)")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the family and the case")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", metavar="DIR")
    options = parser.parse_args()
    if (transom := import_transom(options.build)) is None:
        sys.exit(f"sweep.py: {options.build} has no Python package; run make python first")
    transom.set_num_threads(options.threads)
    torch: Any = __import__("torch") if options.against == "torch" else None
    if torch is not None:
        torch.set_num_threads(transom.num_threads())
    np.seterr(all="ignore")

    times: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for case in draw_cases(options.seed, options.repeats, options.megabytes * 1e6):
        if not re.search(options.only, f"{case.family} {case}"):
            continue
        operands = operands_of(case)
        ours = compiled(transom_text(case, operands), {"transom": transom, **operands})
        theirs = numpy_call(case, operands) if torch is None else torch_call(case, operands, torch)
        if theirs is None:
            continue
        result = ours()
        check(case, result, theirs() if torch is None else None)
        del result
        seconds = time_in_turn(ours, theirs)
        times[case.family].append(seconds)
        if is_slow(*seconds):
            print(f"{seconds[0] / seconds[1]:.2f} times: {case}: {seconds[0] * 1e6:.1f} us", flush=True)

    print("\n| Family | Cases | Mean speed-up | Slow |\n|---|---|---|---|")
    times["all"] = [pair for found in times.values() for pair in found]
    for family, found in times.items():
        mean = statistics.geometric_mean(theirs / ours for ours, theirs in found)
        print(f"| {family} | {len(found)} | {mean:.2f} | {sum(is_slow(*pair) for pair in found)} |")


if __name__ == "__main__":
    main()
