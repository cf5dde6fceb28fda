"""The measures of each dataset, kept under a hash of its content and of the code that measured it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmap.files import read_checked, write_checked
from benchmap.notes import Kind, Note
from benchmap.seeds import digest

CACHE_FORMAT = 1

Measured = dict[str, tuple[float, Note | None]]
"""Each measure's value and note, by its name."""


@dataclass(frozen=True)
class MeasureCache:
    folder: Path
    code: str

    def read(self, sha256: str, rows: int) -> Measured:
        """Return what was measured on this many rows of the dataset. A damaged file counts as absent."""
        entries = read_checked(self._path(sha256, rows), "measures") or {}
        return {
            name: (value, note and Note(Kind(note[0]), note[1])) for name, (value, note) in entries.items()
        }

    def write(self, sha256: str, rows: int, measured: Measured) -> None:
        entries = {name: [value, note and [note.kind, note.text]] for name, (value, note) in measured.items()}
        with suppress(OSError):  # The cache only saves time, and may be read-only.
            write_checked(self._path(sha256, rows), "measures", entries)

    def _path(self, sha256: str, rows: int) -> Path:
        return self.folder / f"measures/v{CACHE_FORMAT}/{digest(sha256, rows, self.code)}.json"
