"""The server that imports the libraries once and forks for each local job, since imports cost more than jobs.

It never fits a learner or imports users' code. `client.py` hands it the jobs, and runs them in the ordinary
way if the server declines or is gone.
"""

import ast
import gc
import marshal
import multiprocessing
import os
import runpy
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

from benchmap.runner import client
from benchmap.workers.lifetime import die_with_parent

ADDRESS_VARIABLE = "BENCHMAP_JOB_SERVER"
IS_SUPPORTED = sys.platform == "linux"
"""Elsewhere it is unsafe to fork after these imports."""
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Server(NamedTuple):
    address: str
    process: subprocess.Popen[bytes]


@contextmanager
def running() -> Iterator[Server]:
    """Start a server, which ends with the block or with this process."""
    address = f"benchmap-{uuid.uuid4().hex}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{address}")
        listener.listen()
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as server; server.serve({listener.fileno()})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=os.environ | dict.fromkeys(_THREAD_VARIABLES, "1"),
        )
    with process:
        yield Server(address, process)


def shell_function(address: str) -> str:
    """Return Bash code after which Snakemake's command `PYTHON SCRIPT` starts the client instead."""
    python = shlex.quote(sys.executable)
    hand_over = shlex.join([sys.executable, "-IS", client.__file__, address])
    is_script = "$# == 1 && $1 == *.snakemake/scripts/*.py"
    body = f'if [[ {is_script} ]]; then exec {hand_over} "$1"; fi; command {python} "$@"'
    return f"set +o posix; function {python} {{ {body}; }}; "


def imports_changed(since_ns: int) -> bool:
    """Whether the file of any module in this process has been edited, replaced or removed."""
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    try:
        return any(os.stat(file).st_ctime_ns > since_ns for file in files if file)  # noqa: PTH116
    except OSError:
        return True


def serve(descriptor: int) -> None:
    started, listener = time.time_ns(), socket.socket(fileno=descriptor)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    jobs: dict[socket.socket, BaseProcess] = {}
    listening = [listener]
    while listening or jobs:
        # A job's own children may keep its sentinel open, so the wait has a limit.
        ready = wait([0, *listening, *jobs, *(job.sentinel for job in jobs.values())], 0.5 if jobs else None)
        for connection, job in list(jobs.items()):
            if connection in ready or 0 in ready:  # The client or the run is gone.
                job.kill()
                job.join()
            if job.exitcode is not None:
                with connection, suppress(OSError):
                    connection.sendall(str(jobs.pop(connection).exitcode).encode())
        if 0 in ready:
            break
        if listener in ready:
            connection = listener.accept()[0]
            request = _receive(connection)
            # A job on older code would store its results under the hash of the newer.
            if imports_changed(started):
                listening.pop().close()
            elif request:
                jobs[connection] = _fork(request, connection, [listener, *jobs])
                continue
            connection.close()
    os._exit(0)


def _receive(connection: socket.socket) -> dict[str, Any] | None:
    """Read a request, and import what its script imports. Return None unless it is a job of benchmap's."""
    # Whatever fails here fails again, and is reported, when the client runs the script itself.
    with suppress(Exception):
        if not client.is_own(connection):
            return None
        streams = socket.recv_fds(connection, 1, 3)[1]
        with connection.makefile("rb") as stream:
            request = marshal.load(stream) | {"streams": [os.fdopen(each, "rb", 0) for each in streams]}
        statements = ast.parse(Path(request["folder"], request["script"]).read_bytes()).body
        if any(getattr(each, "module", None) == "benchmap.runner.job" for each in statements):
            imports: list[ast.stmt] = [each for each in statements if isinstance(each, ast.ImportFrom)]
            exec(compile(ast.Module(imports, []), request["script"], "exec"), {})
            return request
    return None


def _fork(request: dict[str, Any], connection: socket.socket, others: list[socket.socket]) -> BaseProcess:
    gc.freeze()  # A job's garbage collector then leaves the shared pages alone.
    with suppress(OSError):
        connection.sendall(client.ACCEPTED)
    job = multiprocessing.get_context("fork").Process(target=_run, args=(request, [connection, *others]))
    job.start()
    for stream in request["streams"]:
        stream.close()
    return job


def _run(request: dict[str, Any], sockets: list[socket.socket]) -> None:
    """Become the process that the client would have been."""
    die_with_parent()
    for number, stream in enumerate(request["streams"]):
        os.dup2(stream.fileno(), number)
    for each in [*sockets, *request["streams"]]:
        each.close()
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    tempfile.tempdir, sys.argv = None, [request["script"]]
    gc.enable()
    runpy.run_path(request["script"], run_name="__main__")
