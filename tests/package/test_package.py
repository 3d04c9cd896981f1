"""The installed package, used as another project would use it."""

import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from project import ROOT, run

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror", "-fsyntax-only"]


def test_the_cpp_example_builds_with_find_package(prefix, tmp_path):
    run("cmake", "-S", ROOT / "examples/cpp", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "planes") == "10 11 12 13\n20 21 22 23\n30 31 32 33\n"


def test_the_c_example_builds_with_pkg_config(library, tmp_path):
    shutil.copytree(ROOT / "examples/c", tmp_path / "c")
    run("make", "-B", "-C", tmp_path / "c", PKG_CONFIG_PATH=str(library.parent / "pkgconfig"))
    assert run(tmp_path / "c/transpose") == "1 4\n2 5\n3 6\n"


STANDARD = """\
vector (3, 2) 0 3 1 4 2 5
one axis (6,) 0 1 2 3 4 5
columns (2, 3) 0 2 4 1 3 5
span (2,) 4 5
array (2,) 7 8
empty (0,)
view: a container of 6 elements cannot have the shape (2, 4)
"""
EIGEN = "product (3, 2) 0 0 5 14 14 50\nrow (1, 3) 3 4 5\ndiagonal (2, 1) 0 4\nevery other (3, 1) 0 2 4\n"
MDSPAN = "right (2, 3) 0 1 2 3 4 5\nleft (2, 3) 0 2 4 1 3 5\nstrided (2,) 0 4\nno axes () 5\n"


@pytest.mark.parametrize(
    ("kind", "header", "expected"),
    [("STANDARD", "", ""), ("EIGEN", "Eigen/Core", EIGEN), ("MDSPAN", "cuda/std/mdspan", MDSPAN)],
)
def test_containers_are_views(prefix, library, tmp_path, kind, header, expected):
    toolkit = Path(shutil.which("nvcc") or "/").resolve().parent.parent
    folders = [Path("/usr/include/eigen3"), toolkit / "include", toolkit / "include/cccl"]
    if expected and not any((folder / header).exists() for folder in folders):
        pytest.skip(f"{header} is not installed")
    flags = ["-std=c++20", *STRICT[:-1], f"-DWITH_{kind}", f"-I{prefix}/include"]
    flags += [f"-isystem{folder}" for folder in folders if folder != Path("/include")]
    source, program = Path(__file__).with_name("containers.cpp"), tmp_path / "containers"
    run(os.environ.get("CXX", "c++"), *flags, source, library, f"-Wl,-rpath,{library.parent}", "-o", program)
    assert run(program) == STANDARD + expected


def test_the_command_runs(prefix):
    assert run(prefix / "bin/transom", "transpose", "-", given="1 2\n3 4\n") == "1 3\n2 4\n"


def test_every_part_gives_one_version(prefix, library):
    version = run("pkg-config", "--modversion", library.parent / "pkgconfig/transom.pc").strip()
    assert run(prefix / "bin/transom", "--version") == f"transom {version}\n"
    assert f"[libtransom.so.{version.rpartition('.')[0]}]" in run("readelf", "-d", library)
    loaded = ctypes.CDLL(str(library))
    loaded.transom_version.restype = ctypes.c_char_p
    assert loaded.transom_version().decode() == version


def test_the_library_exports_the_public_api_and_nothing_else(prefix, library):
    headers = "".join(
        header.read_text() for header in (prefix / "include/transom").iterdir() if header.stem != "mpi"
    )
    functions = re.findall(r"^TRANSOM_API [^(]*?(\w+)\(", headers, re.MULTILINE)
    classes = re.findall(r"^class TRANSOM_API (\w+)", headers, re.MULTILINE)
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
    name = re.compile(r"\w+ \w (?:[a-z ]+ for )?(?:transom::(?:hardware::)?)?(\w+)")
    for_the_mpi_library = ("capi", "exchange")
    assert {name.match(symbol)[1] for symbol in symbols} == {*functions, *classes, *for_the_mpi_library}


def test_the_library_links_no_gpu_library_and_no_mpi(library):
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", library))
    assert needed
    assert not [name for name in needed if re.search("cuda|nvrtc|nvidia|hip|mpi", name)]


@pytest.mark.parametrize(
    "header", sorted(path.name for path in (ROOT / "include/transom").iterdir() if path.stem != "mpi")
)
def test_a_header_stands_alone_as_cpp17(prefix, header):
    source = f"#include <transom/{header}>\n"
    run(
        os.environ.get("CXX", "c++"), "-std=c++17", *STRICT, f"-I{prefix}/include", "-xc++", "-", given=source
    )


def test_the_c_header_is_c99(prefix):
    source = "#include <transom/transom.h>\ntransom_options options = TRANSOM_OPTIONS_INIT;\n"
    run(os.environ.get("CC", "cc"), "-std=c99", *STRICT, f"-I{prefix}/include", "-xc", "-", given=source)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_the_headers_compile_under_nvcc(prefix, tmp_path):
    source = Path(__file__).with_name("from_cuda.cu")
    options = ["-std=c++17", "--Werror", "all-warnings", f"-I{prefix}/include"]
    run("nvcc", *options, "-c", source, "-o", tmp_path / "from_cuda.o")


@pytest.mark.parametrize("declaration", ["float a[4][4];", "float** a;"])
def test_a_view_of_rows_does_not_compile(prefix, declaration):
    source = f"#include <transom/view.hpp>\n{declaration}\nauto v = transom::view(a, {{4, 4}});\n"
    command = [
        os.environ.get("CXX", "c++"),
        "-std=c++17",
        "-fsyntax-only",
        f"-I{prefix}/include",
        "-xc++",
        "-",
    ]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert "static assert" in result.stderr.replace("_", " ")
