"""The kernels of every benchmark case, compiled by a real hipRTC, and what their machine code holds."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from rocm import BUILD, CONDA_LIBRARIES, FROM_CONDA, INSTALLED

NEWEST = FROM_CONDA if CONDA_LIBRARIES.exists() else INSTALLED
TARGETS = {"gfx90a": INSTALLED, "gfx1030": INSTALLED, "gfx942": NEWEST, "gfx1100": NEWEST}


@pytest.fixture(scope="module")
def compilations(tmp_path_factory):
    """Each takes a minute, so they run side by side."""
    if not shutil.which("llvm-objdump-19"):
        pytest.skip("llvm-objdump-19 is not installed; tools/provide hip installs it")

    def compile_for(target, folder):
        command = [BUILD / "tests/amd_code_objects", target, folder]
        return subprocess.run(command, env=TARGETS[target], capture_output=True, text=True, check=False)

    with ThreadPoolExecutor() as pool:
        return {
            target: pool.submit(compile_for, target, tmp_path_factory.mktemp(target)) for target in TARGETS
        }


def parts_of(command, heading):
    """What it prints of each file. These tools take longer to start than to read one."""
    return re.split(heading, subprocess.check_output(command, text=True), flags=re.MULTILINE)[1:]


@pytest.mark.xdist_group("code_objects")
@pytest.mark.parametrize("target", TARGETS)
def test_no_kernel_spills_and_each_is_as_wide_as_its_plan(compilations, target):
    result = compilations[target].result()
    if re.search("no runtime for AMD GPUs|install a later ROCm", result.stderr):
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    kernels = [line.split("\t") for line in result.stdout.splitlines()]
    assert sum(wide_loads == wide_stores == "1" for _, wide_loads, wide_stores, _ in kernels) > 50

    files = [file for file, *_ in kernels]
    all_notes = parts_of(["llvm-readelf-19", "--notes", *files], "^File: ")
    all_code = parts_of(["llvm-objdump-19", "--disassemble", *files], ":\tfile format ")
    faults = []
    for (_, wide_loads, wide_stores, case), notes, code in zip(kernels, all_notes, all_code, strict=True):
        assert f"amdhsa--{target}" in notes
        if scratch := int(re.search(r"\.private_segment_fixed_size: +(\d+)", notes)[1]):
            faults.append(f"{case} keeps {scratch} bytes in scratch")
        for access, is_wide in (("load", wide_loads), ("store", wide_stores)):
            if is_wide == "1" and not re.search(rf"global_{access}_(dwordx4|b128)", code):
                faults.append(f"{case} has no global {access} of 128 bits")
    assert not faults, "\n".join(faults)
