"""Finds the user's files."""

import glob
import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from benchmap.config.datasets import DataFile
from benchmap.datasets import limits
from benchmap.errors import UserError, naming
from benchmap.files import checksum, expand_home
from benchmap.outputs import is_ledger


def resolve(written: str, folder: Path) -> Path:
    """Find a file on disk. Its accents may differ in form from the config's, as macOS decomposes them."""
    path = folder / expand_home(written)
    if str(path).isascii() or os.path.lexists(path):
        return path
    found = Path()
    for part in path.parts:
        entries = found.iterdir() if found.is_dir() and not os.path.lexists(found / part) else ()
        found = next((entry for entry in entries if _composed(entry.name) == _composed(part)), found / part)
    return found


def expand(files: list[DataFile], folder: Path) -> list[DataFile]:
    """Expand patterns into one entry per file. A file with an entry of its own is left out of patterns."""
    named = [file for file in files if resolve(file.path, folder).is_file()]
    taken = {resolve(file.path, folder).resolve() for file in named}
    taken |= {resolve(file.test, folder).resolve() for file in files if file.test}
    matched, named_paths = [], {file.path for file in named}
    for file in files:
        if file.path in named_paths:
            continue
        matches = _matches(file, folder)
        for match in matches:
            if (path := (folder / match).resolve()) not in taken:
                taken.add(path)
                matched.append(file.model_copy(update={"path": match}))
    return [_as_on_disk(file, folder) for file in [*named, *matched]]


def portable(paths: Iterable[str], folder: Path) -> dict[str, str]:
    """Map each path to the name that the tables use for it, which is also its place in an export.

    A file outside `folder` goes under `external`, with as few of its own folders as tell it apart.

    >>> paths = ["./a.csv", "/study/b.csv", "../x/a.csv", "/y/a.csv", "/y/c.csv"]
    >>> list(portable(paths, Path("/study")).values())
    ['a.csv', 'b.csv', 'external/x/a.csv', 'external/y/a.csv', 'external/c.csv']
    """
    folder = Path(os.path.normpath(folder))
    files = {path: Path(os.path.normpath(folder / expand_home(path))) for path in paths}
    places = {file: str(file.relative_to(folder)) for file in files.values() if folder in file.parents}
    outside, taken = set(files.values()) - places.keys(), set(places.values())
    for file in sorted(outside):
        own = _parts(file)
        namesakes = [_parts(other) for other in outside if other.name == file.name and other != file]
        lengths = range(1, len(own) + 1)
        length = next((n for n in lengths if all(parts[-n:] != own[-n:] for parts in namesakes)), 1)
        place = Path("external", *own[1:][-length:])
        while str(place) in taken:
            place = "external" / place
        places[file] = str(place)
        taken.add(str(place))
    return {path: places[file] for path, file in files.items()}


def fingerprint(written: str, folder: Path) -> str:
    path = resolve(written, folder)
    try:
        with naming(written):
            limits.check_bytes(path.stat().st_size)
        return checksum(path)
    except OSError as error:
        raise UserError(f"datasets.files: cannot read {written}: {error.strerror}.") from None


def _parts(file: Path) -> tuple[str, ...]:
    """Split a path, hiding the name of the home folder, which would identify the author."""
    home = expand_home("~")
    return ("/", "home", *file.relative_to(home).parts) if home.name and home in file.parents else file.parts


def _as_on_disk(file: DataFile, folder: Path) -> DataFile:
    """Respell the entry with the files' own accents, so that the manifest and exports find them too."""

    def respelled(path: str) -> str:
        written, found = expand_home(path), resolve(path, folder)
        return path if found == folder / written else str(Path(*found.parts[-len(written.parts) :]))

    if file.test and resolve(file.test, folder).resolve() == resolve(file.path, folder).resolve():
        raise UserError(f"datasets.files: {file.path} is its own `test` file. Name the file of test rows.")
    return file.model_copy(update={"path": respelled(file.path), "test": file.test and respelled(file.test)})


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _glob(pattern: str, folder: Path) -> set[str]:
    """Match a pattern. Brackets that match nothing as a set of characters are taken as part of a name."""
    for reading in (pattern, pattern.replace("[", "[[]")):
        forms = {reading, _composed(reading), unicodedata.normalize("NFD", reading)}
        # Path.glob would also match hidden files, and takes no absolute pattern.
        if found := {m for form in forms for m in glob.glob(form, root_dir=folder, recursive=True)}:  # noqa: PTH207
            return found
    return set()


def _matches(file: DataFile, folder: Path) -> list[str]:
    if resolve(file.path, folder).is_dir():
        raise UserError(
            f"datasets.files: {file.path} is a folder. Name a file, or a pattern such as "
            f"{Path(file.path) / '*.csv'}."
        )
    found = _glob(str(expand_home(file.path)), folder)
    # Excel keeps a lock file called ~$NAME beside each open workbook.
    matches = sorted(m for m in found if (folder / m).is_file() and not Path(m).name.startswith("~$"))
    matches = [match for match in matches if not is_ledger(folder / match)]
    if not matches:
        slashes = " Write / between folders." if "\\" in file.path else ""
        raise UserError(f"datasets.files: there is no file {file.path} (paths start from {folder}).{slashes}")
    if (file.name or file.test) and len(matches) > 1:
        key = "name" if file.name else "test"
        raise UserError(f"datasets.files: {file.path} matches several files, which cannot share one `{key}`.")
    return matches
