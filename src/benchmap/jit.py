"""Compiled loops, with a cache that a crash, an edit or a second process cannot make wrong.

numba's own cache trusts its files, notices edits only in a kernel's own file, and numbers its
entries, so that two processes can give one number to different code.
"""

import ast
import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from benchmap.files import replacing

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with numba's `njit`, and cache where possible. Use it as `@kernel` or with njit's options."""
    if function is None:
        return functools.partial(kernel, **options)
    compiled = numba.njit(**options)(function)
    # numba raises RuntimeError if it finds no folder to write to. Then each process compiles.
    with suppress(OSError, RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, f"{function.__module__}.{function.__qualname__}")
        self._cache_file = _CheckedFiles(stem, _stamp(function.__module__))

    def save_overload(self, signature: object, code: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


class _CheckedFiles:
    """The cache keeps a file per signature and processor, headed by a checksum of its content and source."""

    def __init__(self, stem: Path, stamp: bytes) -> None:
        self._stem, self._stamp = stem, stamp

    def load(self, key: object) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        stated, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(payload) if stated == self._checksum(key, payload) else None

    def save(self, key: object, code: object) -> None:
        payload = dumps(code)
        with replacing(self._path(key)) as temporary:
            temporary.write_bytes(self._checksum(key, payload) + payload)

    def _path(self, key: object) -> Path:
        variant = hashlib.sha256(f"{sys.implementation.cache_tag} {key}".encode()).hexdigest()
        return Path(f"{self._stem}.{variant[:16]}.nbc")

    def _checksum(self, key: object, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + self._path(key).name.encode() + payload).digest()


def _stamp(module: str) -> bytes:
    """Hash the module and everything that it imports from its own package, directly or not."""
    package, waiting = module.partition(".")[0], [module]
    sources = {__name__: Path(__file__).read_bytes()}
    while waiting:
        name = waiting.pop()
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and name not in sources and name.partition(".")[0] == package:
            sources[name] = Path(file).read_bytes()
            waiting += _imports(sources[name])
    versions = f"{sys.version} {numba.__version__} {np.__version__}".encode()
    return hashlib.sha256(b"\0".join([versions, *sources.values()])).digest()


@functools.cache
def _imports(source: bytes) -> list[str]:
    """List the modules that the top level imports, since a kernel can see no others."""
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
