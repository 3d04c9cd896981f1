#!/usr/bin/env python3
"""Builds the manual as a site with search, in BUILD/site. A broken link or anchor is an error.

The pages are written to be read in the repository, so they are first copied to a folder with the same layout.
A source file or folder that one links to becomes a page there.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LINK = re.compile(r"(?<=\]\()(?![a-z]+:|#)[^)#\s]+")
REFERENCE = """# Python reference

::: transom

::: transom.mpi
"""


def listing(source: Path) -> str:
    """Of a file, or of all that are directly in a folder."""
    files = sorted(path for path in source.iterdir() if path.is_file()) if source.is_dir() else [source]
    parts = [f"---\nsearch:\n  exclude: true\n---\n\n# `{source.relative_to(ROOT)}`\n"]
    for file in files:
        language = {".cu": "cuda", ".cuh": "cuda", ".hip": "cpp"}.get(file.suffix, file.suffix[1:])
        parts.append(f"## `{file.name}`\n\n``````{language}\n{file.read_text()}``````\n")
    return "\n".join(parts)


def copy_page(page: Path, pages: Path) -> None:
    def linked(match: re.Match[str]) -> str:
        target = (page.parent / match[0]).resolve()
        if target.suffix in (".md", ".svg") or not target.exists():
            return match[0]
        made = pages / f"{target.relative_to(ROOT)}.md"
        made.parent.mkdir(parents=True, exist_ok=True)
        made.write_text(listing(target))
        return f"{match[0].rstrip('/')}.md"

    (pages / page.relative_to(ROOT)).write_text(LINK.sub(linked, page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build.resolve()
    pages = build / "site-pages"
    shutil.rmtree(pages, ignore_errors=True)
    shutil.copytree(ROOT / "docs", pages / "docs", ignore=shutil.ignore_patterns("mkdocs.yml"))
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        copy_page(page, pages)
    (pages / "docs" / "reference.md").write_text(REFERENCE)
    settings = (ROOT / "docs" / "mkdocs.yml").read_text() + f"docs_dir: {pages.name}\n"
    (build / "mkdocs.yml").write_text(settings)
    command = [
        sys.executable,
        "-m",
        "mkdocs",
        "build",
        "--strict",
        "--config-file",
        str(build / "mkdocs.yml"),
    ]
    status = subprocess.run(command, cwd=ROOT / "python", check=False).returncode
    if status == 0:
        print(f"To read it with search: python3 -m http.server --bind 127.0.0.1 --directory {build / 'site'}")
    sys.exit(status)


if __name__ == "__main__":
    main()
