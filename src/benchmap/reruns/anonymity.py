"""Finding the paths and names that would identify the author of an export."""

import getpass
import json
import os
import re
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchmap.files import expand_home
from benchmap.reruns.manifest import Run

_COMMON_NAMES = {"root", "user", "home", "admin", "test", "data", "runner", "ubuntu", "localhost", "tmp"}


class Traces:
    """The author's paths and names. Each method returns its first match in a text, or None."""

    def __init__(self, run: Run) -> None:
        folders = {run.folder, run.results, run.cache, Path(sys.prefix)}
        folders |= {Path(run.manifest.folder.absolute or run.folder)}
        folders |= {(run.folder / expand_home(file.path)).parent for file in run.manifest.inputs}
        # A folder at the root, such as /data, is also how the tail of many a path is written.
        folders = {folder for each in folders if len((folder := Path(os.path.normpath(each))).parts) > 2}
        homes = {home for home in (Path.home(), Path.home().resolve()) if home.name not in ("", "tmp")}
        names = {name for name in _names() if len(name) > 2 and name.lower() not in _COMMON_NAMES}
        personal = homes | {up for each in folders for up in (each, *each.parents) if up.name in names}
        self._personal, self._paths = _path_pattern(personal), _path_pattern(personal | folders)
        self._names = re.compile(rf"(?i)(?<![^\W_])(?:{_any_of(names)})(?![^\W_])")

    def personal_path(self, text: str) -> str | None:
        """Find the home folder, or another folder that is named after the user."""
        return _first(self._personal, text)

    def path(self, text: str) -> str | None:
        return _first(self._paths, text)

    def name(self, text: str) -> str | None:
        """Find the user's or the host's name, which may also be an ordinary word."""
        return _first(self._names, text)


def _names() -> set[str]:
    host = socket.gethostname()
    names = {Path.home().name, host, host.partition(".")[0]}
    with suppress(OSError, KeyError):  # A container's user may have no name.
        names.add(getpass.getuser())
    return names


def _path_pattern(folders: Iterable[Path]) -> re.Pattern[str]:
    spellings = {text for folder in folders for text in (str(folder), json.dumps(str(folder))[1:-1])}
    # The pattern begins with the slash, and not with what precedes it, so that the search can skip ahead.
    return re.compile(rf"/(?<![\w.}}~-]/)(?:{_any_of(text[1:] for text in spellings)})(?![\w-])")


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts))) or "(?!)"


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    # The summary wraps its lines, even within a path.
    found = pattern.search(text) or pattern.search(re.sub(r"\n *", "", text))
    return found[0] if found else None
