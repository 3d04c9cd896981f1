"""Copies the licences of some conda packages, and nanobind's, into one folder for a wheel."""

import argparse
import json
import shutil
from importlib import metadata
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a conda environment")
    parser.add_argument("folder", type=Path)
    parser.add_argument("packages", nargs="+")
    options = parser.parse_args()
    records = [json.loads(path.read_text()) for path in options.prefix.glob("conda-meta/*.json")]
    unpacked = {record["name"]: Path(record["link"]["source"]) for record in records}
    for name in options.packages:
        shutil.copytree(unpacked[name] / "info" / "licenses", options.folder / name)
    nanobind = [file for file in metadata.files("nanobind") or () if file.name.startswith("LICENSE")]
    (options.folder / "nanobind").mkdir()
    for file in nanobind:
        shutil.copy(str(file.locate()), options.folder / "nanobind" / f"{file.parent.name}-{file.name}")


if __name__ == "__main__":
    main()
