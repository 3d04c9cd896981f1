"""An output keeps what its old file had besides contents, and an input must not change while it is read."""

import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

TABLE = "1 2\n3 4\n"


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"this file system has no {name}: {error}")


def access_list():
    """The owner and user 12345 may read and write, and the group may not."""
    entries = [(0x1, 6, -1), (0x2, 6, 12345), (0x4, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.parametrize(
    ("name", "value"), [("system.posix_acl_access", access_list()), ("user.origin", b"lab")]
)
def test_access_and_attributes_are_kept(transom, name, value):
    Path("out").write_text("old")
    set_attribute("out", name, value)
    mode = Path("out").stat().st_mode
    transom("transpose", "-o", "out", piped=TABLE)
    assert Path("out").read_text() == "1 3\n2 4\n"
    assert (os.getxattr("out", name), Path("out").stat().st_mode) == (value, mode)


def test_a_folders_default_access_is_not_given_to_an_old_file(transom):
    Path("out").write_text("old")
    set_attribute(".", "system.posix_acl_default", access_list())
    transom("transpose", "-o", "out", piped=TABLE)
    assert "system.posix_acl_access" not in os.listxattr("out")


def test_the_owner_is_kept(transom):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    Path("out").write_text("old")
    os.chown("out", 12345, 54321)
    transom("transpose", "-o", "out", piped=TABLE)
    assert (Path("out").stat().st_uid, Path("out").stat().st_gid) == (12345, 54321)


def test_a_hard_linked_output_is_refused_before_any_input_comes(transom, silent_pipe):
    Path("out").write_text("old")
    os.link("out", "other")
    assert "hard links" in transom.error("transpose", "-o", "out", stdin=silent_pipe)
    assert Path("out").samefile("other")
    assert Path("out").read_text() == "old"


def test_a_bind_mounted_output_is_refused_before_any_input_comes(transom, silent_pipe):
    for name in ("out", "source"):
        Path(name).write_text("old")
    mounted = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind source out && "$@"', "sh"]
    if subprocess.run([*mounted, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    command = [*mounted, transom.path, "transpose", "-o", "out"]
    run = subprocess.run(command, stdin=silent_pipe, capture_output=True, text=True, timeout=60, check=False)
    assert (run.returncode, "mount point" in run.stderr) == (1, True)


@pytest.mark.parametrize("name", ["a.npy", "a.txt"])
@pytest.mark.parametrize("output", ["-", "out.npy"])
def test_an_input_that_is_rewritten_during_a_run_is_an_error(transom, name, output):
    np.save("a.npy", [[1, 2]])
    Path("a.txt").write_text("1 2\n")
    process = transom.start("eval", "A + B", f"A={name}", "B=-", "-o", output)
    # More than a pipe holds, so by its end the command has opened A and is reading B.
    process.stdin.write(b"3 4\n" * 100_000)
    process.stdin.flush()
    Path(name).write_bytes(Path(name).read_bytes()[:-1] + b" ")
    os.utime(name, (1, 1))
    out, errors = transom.finish(process, status=1)
    assert f"{name} changed while it was being read" in errors
    assert (out, Path("out.npy").exists()) == ("", False)
