"""The checksums of the files that jobs write, by which a later run tells them from edited or foreign ones."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

from benchmap.errors import UserError
from benchmap.files import checksum, listed_in, write_text

FORMAT = 1
RESULTS_FORMAT = 1
"""The format of a results folder as a whole, which `settings/format.json` states."""
OPTIONAL_FOLDERS = ("reference", "online", "bounds", "ordering", "ablations", "sweeps")
"""A study has these stages only if its config has their keys."""
PAPER_LIST = ".written"
"""The file beside main.tex that names the paper's files."""
SET_ASIDE = "logs/damaged"
LEDGER_ENDING = ".ledger.csv"
"""By default, a ledger is called as its config is, but for this ending."""


def is_ledger(path: Path) -> bool:
    """Tell a ledger by its name or its header, since a pattern such as *.csv matches it too."""
    with suppress(OSError), path.open("rb") as stream:
        return path.name.endswith(LEDGER_ENDING) or b"format,event,study,champion," in stream.read(40)
    return False


def files_of(output: Path) -> Iterator[Path]:
    """Yield a rule's output and the files that come with it: an index's datasets, or the paper's parts."""
    yield output
    if output.name == "index.csv":
        yield from (output.parents[1] / file for file in listed_in(output))
    elif output.name == "main.tex" and (parts := output.with_name(PAPER_LIST)).exists():
        names = parts.read_text(encoding="utf-8").splitlines()
        yield from (output.parent / name for name in names if name != output.name)


def record(
    output: Path, known: Mapping[Path, str] | None = None, inputs: Iterable[Path] | None = None
) -> None:
    """Store the checksums of an output's files, and of the `inputs` from which its job made it.

    `known` checksums are taken in place of those on disk.
    """
    checksums = {
        os.path.relpath(file, output.parent): (known or {}).get(file) or checksum(file)
        for file in files_of(output)
        if file.is_file()
    }
    stored = {"format": FORMAT, "sha256": checksums}
    if inputs is not None:
        stored["inputs"] = {os.path.relpath(file, output.parent): as_written(file) for file in inputs}
    write_text(_record_path(output), json.dumps(stored, indent=2) + "\n")


def recorded(output: Path, part: Literal["sha256", "inputs"] = "sha256") -> dict[Path, str]:
    """Return the checksums of an output's files or inputs. There are none if the record is damaged."""
    try:
        checksums = json.loads(_record_path(output).read_bytes())[part]
        return {Path(os.path.normpath(output.parent / name)): sha256 for name, sha256 in checksums.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def as_written(file: Path) -> str | None:
    """Return the checksum with which a job last wrote the file, or else that of the file as it is."""
    return recorded(file).get(Path(os.path.normpath(file))) or (checksum(file) if file.is_file() else None)


def changed(output: Path) -> list[Path]:
    """Return the recorded files of an output that are missing, or are not as they were written."""
    return [file for file, old in recorded(output).items() if not file.is_file() or checksum(file) != old]


def check(output: Path) -> None:
    """Stop a job whose input was edited after the run checked it."""
    for file in changed(output):
        raise UserError(f"{file} was changed during the run. The same command makes it again.")


def set_aside(file: Path, outdir: Path) -> str:
    """Move a file out of a job's way, never onto an earlier one, and return the warning to print."""
    place = outdir / SET_ASIDE / os.path.relpath(file, outdir)
    names = (place.with_stem(f"{place.stem}.{number}") if number else place for number in count())
    kept = next(name for name in names if not os.path.lexists(name))
    kept.parent.mkdir(parents=True, exist_ok=True)
    file.rename(kept)
    return f"Warning: {file} is not as benchmap wrote it. It is kept as {kept}, and made again."


def _record_path(output: Path) -> Path:
    return output.parent / ".checksums" / f"{output.name}.json"
