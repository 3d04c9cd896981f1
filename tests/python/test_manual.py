"""The manual's Python and shell examples. tests/cli/test_classics_page.py has those of the textbook page."""

import os
import re
import subprocess

import pytest
from built import BUILD, ROOT, run_program

from classics import PAGE, Example

PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if page != PAGE]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    """A page's id names the optional libraries that it needs, so that those tests are run where they are."""
    found = {page: "\n".join(blocks(page, language)) for page in PAGES}
    needs = {
        page: re.findall(r"^(?:import|from) .*?\b(torch|jax|mpi4py)\b", found[page], re.MULTILINE)
        for page in found
    }
    return [
        pytest.param(page, needs[page], id="-".join([page.stem, *needs[page]]))
        for page in found
        if found[page]
    ]


@pytest.mark.parametrize(("page", "needs"), pages_with("python"))
def test_a_pages_python_prints_what_its_comments_say(page, needs):
    for name in needs:
        pytest.importorskip(name)
    program = "\n".join(blocks(page, "python"))
    # One rank on its own needs no daemon and no network.
    printed = run_program(
        program, OMPI_MCA_btl="self", OMPI_MCA_ess_singleton_isolated="1", JAX_PLATFORMS="cpu"
    )
    shown = re.findall(r"^print\(.*\)  # (?!the )(.*)$", program, re.MULTILINE)
    assert [line for line in printed.splitlines() if line in shown] == shown


@pytest.mark.parametrize(("page", "needs"), pages_with("console"))
def test_a_pages_commands_print_what_it_shows(page, needs, tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    for entry in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        example = Example(*entry.split("\n", 1))
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", example.command],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        assert example.agrees_with(result.stdout), result.stdout


@pytest.mark.parametrize(("page", "needs"), pages_with("sh"))
def test_the_targets_and_scripts_that_a_page_names_exist(page, needs):
    text = "\n".join(blocks(page, "sh"))
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make ([\w-]+)", text, re.MULTILINE)) <= set(targets)
    assert all(
        os.access(ROOT / script, os.X_OK)
        for script in re.findall(r"^(?:tools|bench|\.ci)/\S+", text, re.MULTILINE)
    )
