"""Running users' modules as they are written.

Python and numba reuse compiled code while a file keeps its size and time stamp, and numba also while
the files that it calls into change. A cell would then be cached under the hash of code that never ran.
"""

import functools
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType
from typing import Any

from benchmap.learners.source import is_users


def put_on_path(folder: Path) -> None:
    if str(folder) not in sys.path[:1]:
        sys.path.insert(0, str(folder))


@functools.cache
def ignore_compiled_code() -> None:
    """Make this process compile users' modules from their text. Libraries keep their bytecode."""
    cached_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        cached = cached_code(loader, name)
        if not is_users(loader.path):
            return cached
        text = loader.get_data(loader.path)
        if b"numba" in text:
            _ignore_numba_cache()
        code = loader.source_to_code(text, loader.path)
        if code != cached:
            # A process that the learner starts would load the stale file.
            with suppress(OSError):
                Path(cache_from_source(loader.path)).unlink()
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


@functools.cache
def _ignore_numba_cache() -> None:
    from numba.core.caching import Cache

    create = Cache.__init__

    def create_disabled_for_users(cache: Any, function: Any) -> None:
        create(cache, function)
        if is_users(function.__code__.co_filename):
            cache.disable()

    Cache.__init__ = create_disabled_for_users
