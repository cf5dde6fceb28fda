"""A folder whose files vary from run to run, and the record of which ones the last run wrote."""

from pathlib import Path

_RECORD = ".written"


def written_in(folder: Path) -> list[str]:
    return (folder / _RECORD).read_text(encoding="utf-8").splitlines()
