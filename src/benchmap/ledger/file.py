"""The ledger's file. Each line is whole by itself, so any merge of two ledgers is a ledger.

The runner imports this module, so keep it light.
"""

import csv
import fcntl
import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from benchmap.decoding import decode
from benchmap.errors import UserError, naming
from benchmap.files import replacing

FORMAT = 1
HASH_LENGTH = 12
LOOKS, SEALED = "ledger/looks.csv", "ledger/sealed.csv"
"""The places in a results folder of the ledger as it was tested, and of the sealed datasets."""
_IGNORED = ("# ", "<<<<<<<", "|||||||", "=======", ">>>>>>>")
"""Comments begin like this, and the marks that git leaves in a conflict."""
_AS_JSON = ("seed", "settings", "rivals", "datasets")


class Seen(BaseModel):
    """One dataset within an entry."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    data: str
    """The start of the hash of its content, by which it is known under a new name."""
    copy_of: str = ""
    family: str = ""
    generated: bool = False
    was_scored: bool = False
    """Whether a sealed dataset was scored before it was opened."""
    scores: list[float | None] = []
    """The champion's, and then each rival's. None is a failure. A copy and a sealed dataset have none."""


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    event: Literal["look", "seal", "unseal"]
    study: str = ""
    """The ablation or sweep that took the look. It is empty for the study itself."""
    champion: str = ""
    variant: str = ""
    """A hash of `source` and `settings`."""
    source: str = ""
    settings: dict[str, JsonValue] = {}
    seed: int | None = None
    metric: str = ""
    scale: Literal["scores", "relative"] = "scores"
    protocol: str = ""
    """A hash of the seed, the metric and the folds. Scores can be set side by side only if it is the same."""
    rivals: dict[str, str] = {}
    """Each rival's name, with the hash of its variant."""
    datasets: dict[str, Seen] = {}

    def line(self) -> str:
        """Return the entry in ASCII. JSON's escapes keep any name on one line."""
        fields = self.model_dump(exclude={"datasets"})
        fields["datasets"] = {
            name: each.model_dump(exclude_defaults=True) for name, each in self.datasets.items()
        }
        texts = (json.dumps(value, separators=(",", ":")) for value in fields.values())
        written = io.StringIO()
        cells = (text if key in _AS_JSON else text[1:-1] for key, text in zip(fields, texts, strict=True))
        csv.writer(written, lineterminator="\n").writerow([FORMAT, *cells])
        return written.getvalue()


_HEADER = ["format", *Entry.model_fields]


def read(path: Path) -> list[Entry]:
    """Return the distinct entries in the order of the file. A file that does not exist has none."""
    return _load(path)[0]


def append(path: Path, new_entries: Callable[[list[Entry]], Iterable[Entry]]) -> list[Entry]:
    """Add those of the new entries that the ledger lacks, and return all that it then has.

    `new_entries` is given what the ledger holds. The file is replaced whole, so a kill cannot cut a line.
    """
    entries = read(path)
    if all(entry in entries for entry in new_entries(entries)):
        return entries
    try:
        with _locked(path := path.resolve()):
            entries, text = _load(path)
            added = [entry for entry in new_entries(entries) if entry not in entries]
            with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
                stream.write((text or as_text([])) + "".join(entry.line() for entry in added))
                stream.flush()
                os.fsync(stream.fileno())
                shutil.copymode(path, temporary)
    except OSError as error:
        raise UserError(
            f"Cannot write the ledger {path}: {error.strerror}. Check `select.ledger`."
        ) from error
    return [*entries, *added]


def as_text(entries: list[Entry]) -> str:
    """Return a ledger of these entries. Ablations and sweeps run side by side, so their looks are sorted."""
    own, others = ([each.line() for each in entries if bool(each.study) == side] for side in (False, True))
    return "".join([",".join(_HEADER) + "\n", *own, *sorted(others)])


def sealed_in(entries: list[Entry]) -> dict[str, Seen]:
    """Return the sealed datasets. Merged ledgers keep the seals of both, and each mark of a score."""
    sealed = [item for each in entries if each.event == "seal" for item in each.datasets.items()]
    return dict(sorted(sealed, key=lambda item: item[1].was_scored))


def is_opened(entries: list[Entry]) -> bool:
    return any(each.event == "unseal" for each in entries)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold the file's lock. Whoever held it before may have replaced the file, and then it is taken anew."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with path.open("ab") as stream:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(stream, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(stream.fileno()), path.stat()):
                yield
                return


def _load(path: Path) -> tuple[list[Entry], str]:
    """Return the entries, and the text to which more can be added."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return [], ""
    except OSError as error:
        raise UserError(f"Cannot read the ledger {path}: {error.strerror}. Check `select.ledger`.") from None
    with naming(f"The ledger {os.path.relpath(path)}"):
        entries, text = _parse(content)
    return list(entries), text


@lru_cache(maxsize=1)
def _parse(content: bytes) -> tuple[tuple[Entry, ...], str]:
    """Parse a ledger's content. The result is kept, since every ablation and sweep asks for it again."""
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    entries: dict[str, Entry] = {}
    *lines, last = decode(content).text.split("\n")
    for number, line in enumerate(lines, start=1):
        with naming(f"line {number}"):
            entries |= {each.line(): each for each in _entries_of(line)}
    try:
        entries |= {each.line(): each for each in _entries_of(last)}
    except _DamagedError:
        if not lines:
            raise
        last = f"# cut short: {last}"
    text = "\n".join([*lines, last]).strip("\n")
    return tuple(entries.values()), text and f"{text}\n"


class _DamagedError(UserError):
    def __init__(self) -> None:
        super().__init__(
            "it is not a line of a ledger. Restore the file from version control, or name another file under "
            "`select.ledger`."
        )


def _entries_of(line: str) -> list[Entry]:
    """Return the line's entry, if it is meant to have one."""
    cells = next(csv.reader([line]), [])
    if not "".join(cells).strip() or line.startswith(_IGNORED) or cells[:2] == _HEADER[:2]:
        return []
    if cells[0].isdecimal() and int(cells[0]) > FORMAT:
        raise UserError(f"a newer benchmap wrote it (format {cells[0]}). Upgrade.")
    with suppress(ValueError):
        given: dict[str, Any] = dict(zip(_HEADER, cells, strict=True))
        if given.pop("format") == str(FORMAT):
            fields = {
                key: json.loads(text if key in _AS_JSON else f'"{text}"') for key, text in given.items()
            }
            entry = Entry.model_validate(fields)
            if all(len(each.scores) in (0, 1 + len(entry.rivals)) for each in entry.datasets.values()):
                return [entry]
    raise _DamagedError
