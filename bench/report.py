#!/usr/bin/env python3
"""Prints a summary, draws a chart and updates the docs, from the JSON of `transom bench` and peers.py."""

import argparse
import fnmatch
import json
import math
import re
import statistics
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
BEST = "Best other library"

# A smaller difference than this is within the noise between runs.
TOLERANCE = 0.03

# Those whose first call is worth knowing, since it compiles.
COMPILERS = {"torch.compile", "jax", "cupy.fuse"}

TITLES = {
    "numpy": "NumPy",
    "numexpr": "numexpr",
    "torch": "PyTorch eager",
    "torch.compile": "torch.compile",
    "jax": "JAX",
    "cupy": "CuPy",
    "cupy.fuse": "cupy.fuse",
    "cublas": "cuBLAS geam",
    "opencv": "OpenCV",
    "openblas": "OpenBLAS",
    "mkl": "MKL",
}


@dataclass(frozen=True)
class Series:
    title: str
    scores: dict[str, float]  # By case name.
    version: str = ""
    first_calls: list[float] = field(default_factory=list)  # Seconds.
    # For products on a GPU, Transom's speed over this library's when the two were sampled in turn.
    in_turn: dict[str, float] = field(default_factory=dict)
    # Transom's own scores through Python, in this library's process and on its arrays.
    python: dict[str, float] = field(default_factory=dict)

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(self.scores.values())


@dataclass(frozen=True)
class Comparison:
    hardware: str
    transom: Series
    libraries: list[Series]
    gaps: list[str]  # What is missing from the figures, and why.
    kind: str  # "transposes", "expressions", "products" or "workloads".
    # On the CPU, for a product of integers, the score of BLAS on floats of the same shapes and width.
    blas: dict[str, float]

    @property
    def unit(self) -> str:
        return "10^12 operations a second" if self.kind == "products" else "Fraction of copy speed"

    def show(self, score: float) -> str:
        """The scores of products span six powers of ten."""
        decimals = max(0, 2 - math.floor(math.log10(score))) if self.kind == "products" else 3
        return f"{score:.{decimals}f}"

    @property
    def best(self) -> Series:
        names = [name for name in self.transom.scores if any(name in p.scores for p in self.libraries)]
        return Series(f"{BEST} on each case", {name: self.leader(name).scores[name] for name in names})

    def leader(self, name: str) -> Series:
        return max(self.libraries, key=lambda library: library.scores.get(name, 0))

    def rows(self) -> list[Series]:
        return [self.transom, *([self.best] if len(self.libraries) > 1 else []), *self.libraries]


def verified(cases: list[dict[str, Any]]) -> dict[str, float]:
    return {
        case["name"]: case.get("teraoperations_per_second") or case["fraction_of_copy"]
        for case in cases
        if case["verified"]
    }


def blas_yardsticks(cases: list[dict[str, Any]], blas: Series) -> dict[str, float]:
    def key(case: dict[str, Any], dtype: str) -> str:
        return f"{dtype} {[operand['shape'] for operand in case['operands']]}"

    floats = {key(c, c["result_dtype"]): blas.scores[c["name"]] for c in cases if c["name"] in blas.scores}
    wanted = {
        case["name"]: key(case, "float64" if case["result_dtype"].endswith("64") else "float32")
        for case in cases
        if "int" in case["result_dtype"]
    }
    return {name: floats[match] for name, match in wanted.items() if match in floats}


def failures(title: str, cases: list[dict[str, Any]]) -> list[str]:
    failed = [case for case in cases if not case["verified"]]
    if not failed:
        return []
    first = failed[0]
    return [f"{title} failed on {len(failed)} of its cases, first on {first['name']}: {first['error']}"]


def compare(ours: dict[str, Any], theirs: dict[str, Any] | None) -> Comparison:
    if theirs is not None and any(ours.get(key) != theirs.get(key) for key in ("hardware", "threads")):
        raise ValueError(
            "Transom and the other libraries were measured on different hardware or numbers of threads"
        )
    transom = Series("Transom", verified(ours["cases"]))
    if not transom.scores:
        raise ValueError("Transom has no verified result")
    libraries = []
    gaps = failures("Transom", ours["cases"])
    for name, scores in (theirs["peers"] if theirs else {}).items():
        if "absent" in scores:
            gaps.append(f"{TITLES[name]} is absent: {scores['absent']}")
            continue
        gaps += failures(TITLES[name], scores["cases"])
        shared = {case: value for case, value in verified(scores["cases"]).items() if case in transom.scores}
        if shared:
            timed = [case for case in scores["cases"] if name in COMPILERS and "first_call_seconds" in case]
            first_calls = [case["first_call_seconds"] for case in timed]
            paired = [case for case in scores["cases"] if "transom_seconds" in case]
            in_turn = {case["name"]: case["seconds"] / case["transom_seconds"] for case in paired}
            python = {c["name"]: c["python_score"] for c in scores["cases"] if "python_score" in c}
            python = {case: value for case, value in python.items() if case in shared}
            libraries.append(Series(TITLES[name], shared, scores["version"], first_calls, in_turn, python))
    hardware = ours["hardware"] + (f", {ours['threads']} threads" if ours.get("threads", 1) > 1 else "")
    libraries.sort(key=lambda library: -library.mean)
    first = ours["cases"][0]
    kind = "products" if "operations" in first else "expressions" if "expression" in first else "transposes"
    kind = ours.get("kind", kind)
    numpy = [library for library in libraries if library.title == TITLES["numpy"]]
    blas = blas_yardsticks(ours["cases"], numpy[0]) if numpy and kind == "products" else {}
    return Comparison(hardware, transom, libraries, gaps, kind, blas)


def table_of_cases(comparison: Comparison) -> list[str]:
    columns = [comparison.transom, *comparison.libraries]
    paired = [library for library in comparison.libraries if library.in_turn]
    rows = [["Case", *(series.title for series in columns)]]
    rows[0] += [f"Transom over {library.title}, in turn" for library in paired]
    if comparison.blas:
        rows[0].append("Transom over NumPy's sgemm or dgemm")
    for name, score in comparison.transom.scores.items():
        rows.append([name, *(comparison.show(s.scores[name]) if name in s.scores else "" for s in columns)])
        rows[-1] += [f"{library.in_turn[name]:.2f}" if name in library.in_turn else "" for library in paired]
        if comparison.blas:
            rows[-1].append(f"{score / comparison.blas[name]:.2f}" if name in comparison.blas else "")
    heading, *body = [f"| {' | '.join(row)} |" for row in rows]
    return [heading, "|---" * len(rows[0]) + "|", *body]


def describe_first_calls(series: Series) -> str:
    times = series.first_calls
    spread = f"from {min(times):.2f} to {max(times):.2f}"
    return f"- The first call of {series.title}: median {statistics.median(times):.2f} s, {spread}"


def describe_python(comparison: Comparison, library: Series) -> str:
    ours = comparison.transom.scores
    mean = comparison.show(statistics.geometric_mean(library.python.values()))
    of_cpp = statistics.geometric_mean(score / ours[name] for name, score in library.python.items())
    return f"- Transom through Python, beside {library.title}: mean {mean}, which is {of_cpp:.3f} of C++"


def summary(comparison: Comparison) -> str:
    """In Markdown."""
    ours, show = comparison.transom.scores, comparison.show
    lines = [
        f"{comparison.unit} on {comparison.hardware}",
        "",
        "| Library | Cases | Mean | Worst | Transom's speed-up on those cases |",
        "|---|---|---|---|---|",
    ]
    for series in comparison.rows():
        title = f"{series.title} {series.version}".strip()
        beside = ours | series.python
        speed_up = statistics.geometric_mean(beside[name] / value for name, value in series.scores.items())
        figures = f"{len(series.scores)} | {show(series.mean)} | {show(min(series.scores.values()))}"
        lines.append(f"| {title} | {figures} | {speed_up:.2f} |")
    if comparison.kind != "transposes":
        lines += ["", *table_of_cases(comparison)]
    if python := [describe_python(comparison, library) for library in comparison.libraries if library.python]:
        lines += ["", *python]
    if first_calls := [
        describe_first_calls(library) for library in comparison.libraries if library.first_calls
    ]:
        lines += ["", *first_calls]
    if comparison.libraries:
        behind = [
            f"- {name}: {show(ours[name])}, against {show(best)} for {comparison.leader(name).title}"
            for name, best in comparison.best.scores.items()
            if ours[name] < (1 - TOLERANCE) * best
        ]
        lines += [
            "",
            f"Cases on which Transom is more than {TOLERANCE:.0%} behind another library: {len(behind)}",
        ]
        lines += behind
    if comparison.gaps:
        lines += ["", *comparison.gaps]
    return "\n".join(lines) + "\n"


def library_rows(comparison: Comparison) -> list[list[str]]:
    return [
        [
            f"{series.title} {series.version}".strip(),
            str(len(series.scores)),
            comparison.show(series.mean),
            comparison.show(min(series.scores.values())),
        ]
        for series in comparison.rows()
    ]


def score_range(comparison: Comparison, series: Series, pattern: str) -> str:
    """The lowest and highest score of the cases that match, or nothing if the library ran none."""

    def show(score: float) -> str:
        if comparison.kind != "products":
            return f"{score:.2f}"
        return comparison.show(score) if score >= 0.1 else f"{score:.3f}"

    scores = sorted(series.scores[name] for name in fnmatch.filter(series.scores, pattern))
    return " to ".join(dict.fromkeys(map(show, scores[:1] + scores[-1:])))


def case_rows(comparison: Comparison, titles: list[str], patterns: list[str]) -> list[list[str]]:
    columns = {series.title: series for series in [comparison.transom, *comparison.libraries]}
    if comparison.libraries:
        columns[BEST] = comparison.best
    missing = [title for title in titles if title not in columns]
    missing += [pattern for pattern in patterns if not fnmatch.filter(comparison.transom.scores, pattern)]
    if missing:
        raise ValueError(f"the results lack {', '.join(missing)}")
    return [
        [f"`{pattern}`", *(score_range(comparison, columns[title], pattern) for title in titles)]
        for pattern in patterns
    ]


def with_table(page: str, name: str, comparison: Comparison) -> str:
    """The page, with new figures in the table under `<!-- NAME on HARDWARE -->`.

    A table with the columns Cases, Mean and Worst gets a row for each library. Any other keeps its columns,
    which are libraries, and its rows, which are cases or patterns such as `odd-*`.
    """
    table = re.search(rf"^<!-- {re.escape(name)} on (.+) -->\n\|(.*)\|\n\|.*\n((?:\|.*\n)*)", page, re.M)
    if table is None:
        names = ", ".join(re.findall(r"^<!-- (\S+) on .+ -->$", page, re.M))
        raise ValueError(f"there is no table '{name}'; the tables are {names}")
    hardware, heading, body = table.groups()
    if hardware not in comparison.hardware:
        raise ValueError(
            f"the table '{name}' is for {hardware}, but the results are from {comparison.hardware}"
        )
    titles = [cell.strip() for cell in heading.split("|")[1:]]
    if titles == ["Cases", "Mean", "Worst"]:
        rows = library_rows(comparison)
    else:
        rows = case_rows(comparison, titles, [line.split("|")[1].strip(" `") for line in body.splitlines()])
    return page[: table.start(3)] + "".join(f"| {' | '.join(row)} |\n" for row in rows) + page[table.end(3) :]


def plot_cases(comparison: Comparison, axes: Any) -> None:
    """A row for each case, and in it a dot for each library."""
    names = list(comparison.transom.scores)
    axes.figure.set_size_inches(8, 1.3 + 0.2 * len(names))
    for series in [comparison.transom, *comparison.libraries]:
        places = [names.index(name) for name in series.scores]
        marker = "o" if series is comparison.transom else "x"
        axes.semilogx(list(series.scores.values()), places, marker, markersize=5, label=series.title)
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(color="#eeeeee")
    axes.set_xlabel(comparison.unit)
    axes.legend()


def plot_libraries(comparison: Comparison, axes: Any) -> None:
    """A bar for each library's mean, and over it a dot for each case."""
    rows = comparison.rows()
    axes.figure.set_size_inches(8, 1.3 + 0.42 * len(rows))
    right = max(1.0, *(max(series.scores.values()) for series in rows)) + 0.02
    for place, series in enumerate(rows):
        bar, dots = ("#9cc7f0", "#0b4f8f") if series is comparison.transom else ("#dcdcdc", "#555555")
        values = list(series.scores.values())
        # Multiples of the golden ratio spread the dots evenly, and the same way each time.
        heights = [place + 0.56 * ((index * 0.618 + 0.5) % 1 - 0.5) for index in range(len(values))]
        axes.barh(place, series.mean, height=0.74, color=bar)
        axes.plot(values, heights, ".", markersize=3.5, color=dots)
        axes.text(right + 0.01, place, f"{series.mean:.2f}", va="center", fontweight="bold", color=dots)

    cases = len(comparison.transom.scores)
    labels = [s.title + (f" ({len(s.scores)} cases)" if len(s.scores) < cases else "") for s in rows]
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlim(0, right)
    axes.axvline(1, color="#555555", linewidth=0.8, linestyle=":")
    axes.set_xlabel("Fraction of copy speed (bar: geometric mean; dot: one case)")


def draw(comparison: Comparison, file: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.add_subplot()
    (plot_cases if comparison.kind == "products" else plot_libraries)(comparison, axes)
    title = f"{len(comparison.transom.scores)} {comparison.kind} on {comparison.hardware}"
    axes.set_title(title, loc="left", fontsize=11)
    axes.tick_params(left=False)
    for side in ("top", "right", "left"):
        axes.spines[side].set_visible(False)
    # The same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "transom"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None} if file.suffix == ".svg" else None)


def report(ours: Path, theirs: Path | None, chart: Path | None) -> Comparison:
    comparison = compare(json.loads(ours.read_text()), json.loads(theirs.read_text()) if theirs else None)
    print(summary(comparison), end="", flush=True)
    if chart is not None:
        draw(comparison, chart)
    return comparison


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transom", type=Path, help="the output of transom bench --json")
    parser.add_argument("peers", type=Path, nargs="?", help="the output of peers.py")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="the chart to write, .svg or .png")
    parser.add_argument("--table", metavar="NAME", help="the table of the page to rewrite, such as gpu-fused")
    parser.add_argument("--page", type=Path, default=PAGE, metavar="FILE", help="default: docs/benchmarks.md")
    arguments = parser.parse_args()
    try:
        comparison = report(arguments.transom, arguments.peers, arguments.chart)
        if arguments.table:
            page = with_table(arguments.page.read_text(encoding="utf-8"), arguments.table, comparison)
            arguments.page.write_text(page, encoding="utf-8")
    except KeyError as error:
        sys.exit(f"report.py: the key {error} is missing; are these the files that --help describes?")
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"report.py: {error}")


if __name__ == "__main__":
    main()
