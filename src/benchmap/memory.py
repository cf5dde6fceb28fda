"""How much memory this process may still take."""

import resource
from contextlib import suppress
from pathlib import Path

import psutil

_GROUPS = Path("/sys/fs/cgroup")


def available() -> int:
    """Return the bytes that the machine, `ulimit -v` and a container or cluster job all still allow."""
    rooms = [psutil.virtual_memory().available]
    if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        rooms.append(cap - psutil.Process().memory_info().vms)
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
        for group in (_GROUPS / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError, KeyError):
                used = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))["anon"]
                rooms.append(int((group / "memory.max").read_text()) - int(used))
    return max(min(rooms), 0)
