import socket
from types import SimpleNamespace

import pytest
from replay import Replay

from benchmap.datasets.sources import http


@pytest.fixture
def waits(monkeypatch):
    """The sleeps between attempts. They move a clock of their own, and take no time."""
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept), time=lambda: 0)
    monkeypatch.setattr(http, "time", clock)
    return slept


@pytest.fixture
def replay(reference, tmp_path, monkeypatch, waits):
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host == "127.0.0.1"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Replay(reference / "data/openml")
    yield server
    server.stop()
