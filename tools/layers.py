"""Checks that each folder includes only itself and the folders before it, so dependencies have no cycle."""

import re
from pathlib import PurePosixPath

LAYERS = [
    "transom",  # include/transom
    "os",
    "math",
    "core",
    "expr",
    "arch",
    "cpu",
    "gpu",
    "exec",
    "capi",
    "mpi",
    "io",
    "reference",
    "learn",
    "bench",
    "cli",
    "python",
]

# NVRTC compiles these with no standard library, from the headers embedded in Transom.
DEVICE_CODE = re.compile(r"math/.*|gpu/.*\.cuh")

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]')


def violations(path: str, text: str) -> list[str]:
    """`path` is relative to the repository's root."""
    name = path.removeprefix("include/").removeprefix("src/")
    layer = PurePosixPath(name).parts[0]
    if layer not in LAYERS:
        return [f"{path}: its folder has no place in tools/layers.py"] if name != path else []
    found = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not (match := INCLUDE.match(line)):
            continue
        included = match[2]
        folder = included.partition("/")[0]
        if DEVICE_CODE.fullmatch(name) and not DEVICE_CODE.fullmatch(included):
            found.append(f"{path}:{number}: device code may not include {included}")
        elif ".." in included or folder == "support" or folder in LAYERS[LAYERS.index(layer) + 1 :]:
            found.append(f"{path}:{number}: {layer} may not include {included}")
    return found
