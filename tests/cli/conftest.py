"""Runs the built command, $TRANSOM_COMMAND or build/transom, in an empty folder of each test's own."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

COMMAND = Path(os.environ.get("TRANSOM_COMMAND", Path(__file__).parents[2] / "build" / "transom")).resolve()
PATIENCE_SECONDS = 120


class Transom:
    path = COMMAND

    def start(self, *arguments, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([self.path, *map(str, arguments)], **(streams | options))

    def start_interruptible(self, *arguments, **options):
        """A job in the background, or under nohup, inherits signals as ignored."""

        def heed_signals():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)

        return self.start(*arguments, preexec_fn=heed_signals, **options)

    def finish(self, process, status=0, piped=None):
        """Checks the exit status, and returns standard output and standard error."""
        try:
            out, errors = process.communicate(piped, timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
        errors = (errors or b"").decode(errors="replace")
        assert process.returncode == status, errors
        assert "Sanitizer" not in errors
        return (out or b"").decode(errors="surrogateescape"), errors

    def run(self, *arguments, piped=None, status=0, **options):
        piped = piped.encode() if isinstance(piped, str) else piped
        return self.finish(self.start(*arguments, **options), status, piped)

    def __call__(self, *arguments, **options):
        """The output of a run that succeeds with nothing to remark."""
        out, errors = self.run(*arguments, **options)
        assert errors == ""
        return out

    def error(self, *arguments, status=1, **options):
        """The message of a run that fails with no output."""
        out, errors = self.run(*arguments, status=status, **options)
        assert out == ""
        assert "transom: " in errors
        return errors


@pytest.fixture(scope="session")
def transom():
    return Transom()


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def inventory(transom):
    return json.loads(transom("devices", "--json"))


@pytest.fixture(scope="session")
def gpus(inventory):
    return [d["device"] for d in inventory["devices"] if d["device"] != "cpu" and d["available"]]


@pytest.fixture(params=["cpu", "gpu"])
def device(request, inventory, gpus):
    if request.param == "gpu" and not gpus:
        cuda = next(back_end for back_end in inventory["back_ends"] if back_end["name"] == "cuda")
        pytest.skip(f"no GPU: {cuda['reason']}")
    return request.param


@pytest.fixture
def old_output(tmp_path):
    """An out.npy that the test must leave whole, with no temporary file beside it."""
    path = tmp_path / "results" / "out.npy"
    path.parent.mkdir()
    path.write_bytes(b"precious")
    yield path
    assert path.read_bytes() == b"precious"
    assert list(path.parent.iterdir()) == [path]


@pytest.fixture
def silent_pipe():
    reader, writer = os.pipe()
    yield reader
    os.close(reader)
    os.close(writer)


class Report(dict):
    def line(self, text):
        return next(number for number, line in enumerate(self.source.splitlines(), 1) if text in line)


@pytest.fixture
def check(transom, monkeypatch):
    """Gives the JSON for a source, and the saved arrays. NVRTC compiles it, being quicker than nvcc."""
    monkeypatch.setenv("TRANSOM_NVCC", "none")

    def run(source, kernel, words, arch="sm_90", save=(), status=0):
        Path("k.cu").write_text(source)
        saves = [f"--save={index}=saved{index}.npy" for index in save]
        out, _ = transom.run(
            "check", "k.cu", kernel, *words.split(), "--arch", arch, "--json", *saves, status=status
        )
        report = Report(json.loads(out))
        report.source, report.arrays = source, [np.load(f"saved{index}.npy") for index in save]
        return report

    return run
