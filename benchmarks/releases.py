"""The code of older commits, so that a benchmark can run it beside this checkout's."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).absolute().parents[1]


def checkout(commit: str, scratch: Path) -> Path:
    """Unpack `commit` into a folder of its own under `scratch`, and return that folder."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / commit, filter="data")
    # Older commits run their workers with pebble, which this one does not install.
    install = ["-m", "pip", "install", "--quiet", "--target", str(scratch / commit / "src"), "pebble"]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    return (scratch / commit).absolute()


def environment(folder: Path) -> dict[str, str]:
    """Return the environment in which Python imports the benchmap of `folder`, on one thread.

    Bytecode is cached, as it is for users, so that only a first run pays for compiling it.
    """
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    return inherited | threads | {"PYTHONPATH": str(folder / "src")}
