#!/usr/bin/env python3
"""Scores Transom and other libraries, prints a summary and draws a chart. Other options go to peers.py."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import files
from cases import format_cases
from peers import add_case_options, selected_cases
from report import report


def default_device(transom: Path) -> str:
    probe = subprocess.run([transom, "devices", "--device", "gpu"], capture_output=True, check=False)
    return "gpu" if probe.returncode == 0 else "cpu"


def compare(arguments: argparse.Namespace, other_options: list[str]) -> int:
    if arguments.suite == "files":
        files.main(["--build", str(arguments.build), *other_options])
        return 0
    transom = arguments.build.resolve() / "transom"
    device = arguments.device or default_device(transom)
    folder = arguments.output or arguments.build / "results"
    kind = "cpu" if device in ("cpu", "auto") else "gpu"
    cases, ours, theirs, chart = (
        folder / f"{kind}{ending}" for ending in ("-cases.tsv", "-transom.json", "-peers.json", ".svg")
    )
    if arguments.threads:
        os.environ["TRANSOM_NUM_THREADS"] = str(arguments.threads)
    folder.mkdir(parents=True, exist_ok=True)
    cases.write_text(format_cases(selected_cases(arguments, kind)))

    shared = ["--cases", str(cases), "--device"]
    bench = subprocess.run([transom, "bench", "--json", *shared, device], stdout=subprocess.PIPE, check=False)
    if not bench.stdout:
        return bench.returncode
    ours.write_bytes(bench.stdout)
    script = Path(__file__).with_name("peers.py")
    options = [*shared, json.loads(bench.stdout)["device"], "--build", arguments.build, "-o", theirs]
    others = subprocess.run([sys.executable, script, *options, *other_options], check=False)

    report(ours, theirs if others.returncode == 0 else None, chart)
    print(f"\nThe chart is {chart}, and the figures are beside it.")
    return bench.returncode or others.returncode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_case_options(parser)
    parser.add_argument("--device", help="cpu, gpu, cuda[:N] or hip[:N] (default: a GPU if there is one)")
    parser.add_argument(
        "--threads", type=int, metavar="N", help="for Transom, the copy and the other libraries"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: results in the build")
    try:
        sys.exit(compare(*parser.parse_known_args()))
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"compare.py: {error}")


if __name__ == "__main__":
    main()
