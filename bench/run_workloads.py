#!/usr/bin/env python3
"""Scores Transom, PyTorch, torch.compile and JAX on the workloads, as fractions of copy speed.

It prints a line of JSON for each result as it comes, and then a table. The status is 1 if Transom failed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import random_workloads
from training_workloads import TRAINING
from workloads import CASES

HERE = Path(__file__).resolve().parent
LIBRARIES = ("transom", "torch", "torch.compile", "jax")

Result = dict[str, Any]


def environment(options: argparse.Namespace, scratch: str) -> dict[str, str]:
    """The compilers keep their caches. Transom's is empty, so that its first calls are true ones."""
    cache = options.cache.resolve()
    defaults = {
        "TORCHINDUCTOR_CACHE_DIR": str(cache / "inductor"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "JAX_COMPILATION_CACHE_DIR": str(cache / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        **({"JAX_PLATFORMS": "cpu"} if options.device == "cpu" else {}),
    }
    return {**defaults, **os.environ, "TRANSOM_CACHE_DIR": scratch}


def run_library(library: str, cases: list[str], options: argparse.Namespace) -> list[Result]:
    """A process that dies costs only the case that it was on."""
    results: list[Result] = []

    def add(result: Result) -> None:
        results.append(result)
        print(json.dumps(result) + "\n", end="", flush=True)

    flags = [f"--{name}={getattr(options, name)}" for name in ("device", "build", "timeout")]
    flags += (
        ["--small"] * options.small + ["--tenth"] * options.tenth + ["--compile-only"] * options.compile_only
    )
    while waiting := cases[len(results) :]:
        started = None
        command = [sys.executable, str(HERE / "workload_worker.py"), library, *waiting, *flags]
        with (
            tempfile.TemporaryDirectory() as scratch,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, text=True, env=environment(options, scratch)
            ) as worker,
        ):
            for line in worker.stdout or ():
                if line.startswith('{"starting"'):
                    started = json.loads(line)["starting"]
                elif line.startswith('{"case"'):
                    add(json.loads(line))
        for case in waiting if started is None else {started} & {*cases[len(results) :]}:
            add({"case": case, "library": library, "error": f"the process ended with {worker.returncode}"})
    return results


def cell(result: Result) -> str:
    if "error" in result:
        return "failed"
    if "fraction_without_graph" in result:
        return f"{result['fraction']:.3f} ({result['fraction_without_graph']:.3f} with no graph)"
    return f"{result['fraction']:.3f}" + (" (host)" if result.get("is_host_bound") else "")


def table(results: list[Result], cases: list[str], libraries: list[str]) -> str:
    """A score has "(host)" after it if the host could not keep the GPU busy."""
    found = {(result["case"], result["library"]): result for result in results}
    rows = [["Case", *libraries, "Transom's steps", "First call, s"], ["---"] * (len(libraries) + 3)]
    for case in cases:
        ours = found.get((case, "transom"), {})
        first = f"{ours['first_call_seconds']:.2f}" if "first_call_seconds" in ours else ""
        rows.append(
            [case, *(cell(found[case, name]) for name in libraries), str(ours.get("steps", "")), first]
        )
    scores = [
        [result["fraction"] for result in results if result["library"] == name and "error" not in result]
        for name in libraries
    ]
    for title, summary in (("Mean", statistics.geometric_mean), ("Worst", min)):
        rows.append([title, *(f"{summary(own):.3f} of {len(own)}" if own else "" for own in scores), "", ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def save(results: list[Result], folder: Path) -> None:
    """As the two files that report.py takes."""
    by_library: dict[str, Result] = {}
    for result in results:
        version = ".".join(result.get("version", "").split(".")[:2])
        scores = by_library.setdefault(result["library"], {"version": version, "cases": []})
        scores["cases"].append(
            {
                **result,
                "name": result["case"],
                "verified": "error" not in result,
                "fraction_of_copy": result.get("fraction"),
            }
        )
    common = {"hardware": next((result["hardware"] for result in results if "hardware" in result), "")}
    ours = {**common, "kind": "workloads", **by_library.pop("transom", {})}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "workloads-transom.json").write_text(json.dumps(ours))
    (folder / "workloads-peers.json").write_text(json.dumps({**common, "peers": by_library}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--cases", default="*", metavar="A,B", help="names, or patterns such as 'softmax-*'")
    parser.add_argument(
        "--libraries",
        default=",".join(LIBRARIES),
        metavar="A,B",
        help="default: %(default)s; transom.jit is Transom under jax.jit",
    )
    parser.add_argument("--train", action="store_true", help="time four of them forward and backward instead")
    parser.add_argument("--small", action="store_true", help="use small sizes, and check every library")
    parser.add_argument(
        "--tenth", action="store_true", help="use a tenth of each size, replayed from a graph"
    )
    parser.add_argument("--random", type=int, metavar="N", help="score Transom on N random programs instead")
    parser.add_argument("--seed", type=int, default=0, help="of the first random program")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="where to leave JSON for report.py")
    parser.add_argument("--compile-only", action="store_true", help="fill the compilers' caches in parallel")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="for --compile-only")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for one case")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", metavar="DIR")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="the compilers' (default: in the build)")
    options = parser.parse_args()
    options.cache = options.cache or options.build / "workload-cache"
    patterns, libraries = options.cases.split(","), options.libraries.split(",")
    known = list(TRAINING if options.train else CASES)
    if options.train and options.compile_only:
        parser.error("--compile-only cannot compile a backward pass")
    for pattern in patterns:
        if not any(fnmatchcase(case, pattern) for case in known):
            parser.error(f"no case matches '{pattern}'")
    if unknown := set(libraries) - {*LIBRARIES, "transom.jit"}:
        parser.error(f"there is no library '{min(unknown)}'")
    cases = [case for case in known if any(fnmatchcase(case, pattern) for pattern in patterns)]
    if options.random:
        cases = [f"{random_workloads.PREFIX}{options.seed + at}" for at in range(options.random)]
        libraries = ["transom"]
    if options.compile_only:
        # Inductor is by far the slower, so it has most of the processes.
        shares = {"jax": max(options.jobs // 4, 1), "torch.compile": max(options.jobs * 3 // 4, 1)}
        with ThreadPoolExecutor(options.jobs) as pool:
            parts = [
                (name, cases[at::n]) for name, n in shares.items() if name in libraries for at in range(n)
            ]
            list(pool.map(lambda part: run_library(part[0], part[1], options), parts))
        return 0
    results = [result for library in libraries for result in run_library(library, cases, options)]
    if options.output:
        save(results, options.output)
    print(f"\n{table(results, cases, libraries)}")
    return any(result["library"].startswith("transom") and "error" in result for result in results)


if __name__ == "__main__":
    sys.exit(main())
