"""Hands a script to the job server, and ends as the job ends: `python -IS client.py ADDRESS SCRIPT`.

It starts for every local job, so it imports only a little of the standard library.
"""

import marshal
import os
import socket
import sys

ACCEPTED = b"+"
_SIGKILL = 9


def is_own(connection: socket.socket) -> bool:
    """Whether the other end belongs to this user. The socket has no file whose permissions would say so."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int.from_bytes(credentials[4:8], sys.byteorder) == os.geteuid()


def _hand_over(address: str, script: str) -> int | None:
    """Return the job's exit code, which is negative after a signal, or None if the job was not taken."""
    request = {"script": script, "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(f"\0{address}")
            if not is_own(connection):
                return None
            socket.send_fds(connection, [b"\0"], [0, 1, 2])
            connection.sendall(marshal.dumps(request))
            if connection.recv(1) != ACCEPTED:
                return None
        except OSError:
            return None
        return int(connection.recv(16) or -_SIGKILL)


if __name__ == "__main__":
    code = _hand_over(*sys.argv[1:])
    if code is None:
        os.execv(sys.executable, [sys.executable, sys.argv[2]])
    if code < 0:
        os.kill(os.getpid(), -code)
    os._exit(code)
