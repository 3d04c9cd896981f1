import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRANSOM_COMMAND", ROOT / "build/transom")).resolve().parent


def run(*command, given=""):
    return subprocess.run(command, input=given, capture_output=True, text=True, check=False)


def script(name, *options):
    return run(sys.executable, ROOT / "bench" / name, *options)
