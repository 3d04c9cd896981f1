#!/usr/bin/env python3
"""Runs every formatter's check and every linter, and fails if any does. It changes no file."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import layers

ROOT = Path(__file__).resolve().parent.parent
C_SUFFIXES = (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh")


def project_files() -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    return [name for name in subprocess.check_output(command, text=True).splitlines() if Path(name).exists()]


def passes(*command: str) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def check_layers(files: list[str]) -> bool:
    found = [problem for name in files for problem in layers.violations(name, Path(name).read_text())]
    sys.stdout.writelines(f"{problem}\n" for problem in found)
    return not found


def check_python(files: list[str]) -> bool:
    if not files:
        return True
    ruff = (sys.executable, "-m", "ruff")
    typed = [name for name in files if not name.startswith("tests/")]
    results = [passes(*ruff, "format", "--diff", *files), passes(*ruff, "check", *files)]
    return all([*results, not typed or passes(sys.executable, "-m", "mypy", *typed)])


def check_tidy(files: list[str], build: Path) -> bool:
    """Headers are read through the sources that include them; the GPU kernels, through the emulator."""
    built = {Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())}

    def tidy(name: str) -> bool:
        if ROOT / name in built:
            return passes("clang-tidy-19", "--quiet", "-p", str(build), name)
        standard = "-std=c99" if name.endswith(".c") else "-std=c++20"
        return passes("clang-tidy-19", "--quiet", name, "--", standard, "-I.", "-Iinclude", "-Isrc")

    sources = [name for name in files if name.endswith((".c", ".cpp"))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(tidy, sources)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, configured with the tests")
    parser.add_argument("prefixes", nargs="*", help="only the files whose paths start with one of these")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    os.chdir(ROOT)
    files = [name for name in project_files() if name.startswith(tuple(arguments.prefixes or [""]))]
    c_files = [name for name in files if name.endswith(C_SUFFIXES)]

    checks: dict[str, Callable[[], bool]] = {
        "layers": lambda: check_layers(c_files),
        "clang-format": lambda: not c_files or passes("clang-format-19", "--dry-run", "--Werror", *c_files),
        "ruff and mypy": lambda: check_python([name for name in files if name.endswith(".py")]),
        "clang-tidy": lambda: check_tidy(c_files, build),
    }
    failed = False
    for name, check in checks.items():
        started = time.monotonic()
        passed = check()
        print(f"{name}: {'passed' if passed else 'FAILED'} in {time.monotonic() - started:.0f} s", flush=True)
        failed |= not passed
    sys.exit(failed)


if __name__ == "__main__":
    main()
