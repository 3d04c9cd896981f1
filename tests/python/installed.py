"""What tools/test-installs runs in each fresh virtual environment."""

import importlib.metadata
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np

import transom

SYSTEM_LIBRARIES = re.compile(r"lib(c|m|z|dl|rt|pthread|stdc\+\+|gcc_s|atomic)\.so")


def output(*command, given=None):
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def check_self_contained(package):
    for file in (package / "_command", Path(transom._core.__file__)):
        for name, path in re.findall(r"(\S+) => (\S+)", output("ldd", file)):
            assert SYSTEM_LIBRARIES.match(name) or Path(path).resolve().is_relative_to(package.parent), (
                file,
                name,
                path,
            )


def main():
    package = Path(transom.__file__).parent
    assert package.is_relative_to(sys.prefix)
    assert {found.name for found in importlib.metadata.distributions()} == {"numpy", "transom"}
    assert all((package / name).exists() for name in ("py.typed", "_core.pyi"))
    assert importlib.metadata.version("transom") == transom.__version__
    check_self_contained(package)

    a = np.arange(700 * 900, dtype=np.int32).reshape(700, 900)
    assert np.array_equal(transom.transpose(a), a.T)
    assert np.array_equal(transom.evaluate("sum(A * A, axis=0)", A=a), (a * a).sum(0))
    assert np.array_equal(transom.matmul(a[:50], a.T), a[:50] @ a.T)

    squares = transom.fuse(lambda x: (np.max(x, axis=1), (x * x).T))(a)
    assert all(map(np.array_equal, squares, (a.max(1), (a * a).T)))

    command = Path(sysconfig.get_path("scripts")) / "transom"
    assert output(command, "transpose", given="1 2\n3 4\n") == "1 3\n2 4\n"


if __name__ == "__main__":
    main()
