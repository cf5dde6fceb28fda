"""Ties a process's life to its parent's. It imports nothing heavy."""

import ctypes
import os
import signal
import subprocess
import sys
from weakref import WeakSet

_PR_SET_PDEATHSIG = 1
# joblib's helper outlives SIGTERM just long enough to free the shared memory.
_WATCH = (
    "exec 3<&0; { read _ <&3; kill -s KILL $1; kill -s TERM -- -$1 && sleep 1 && kill -s KILL -- -$1; } &"
)
_WATCHDOGS: WeakSet["Watchdog"] = WeakSet()


def die_with_parent() -> None:
    """Have Linux kill this process when its parent ends, even inside compiled code."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class Watchdog:
    """A shell that kills a worker and its process group once it is released, or this process ends.

    It waits for a pipe to close. A fork of this process could do the same, but takes far longer to start.
    """

    def __init__(self, worker: int) -> None:
        theirs, ours = os.pipe()
        self._pipe, quiet = os.fdopen(ours, "wb"), subprocess.DEVNULL
        _WATCHDOGS.add(self)
        command = ["/bin/sh", "-c", _WATCH, "watchdog", str(worker)]
        subprocess.run(command, stdin=theirs, stdout=quiet, stderr=quiet, start_new_session=True, check=True)
        os.close(theirs)

    def release(self) -> None:
        self._pipe.close()


def _close_inherited_pipes() -> None:
    """Close a forked child's copies of the pipes, which would keep the watchdogs waiting."""
    for watchdog in _WATCHDOGS:
        watchdog.release()


os.register_at_fork(after_in_child=_close_inherited_pipes)
