"""A stage that an ablation leaves as it is gets copied, not computed again."""

import os
import shutil
from pathlib import Path

from benchmap.files import listed_in, replacing


def share(tables: list[str], copies: list[str]) -> None:
    """Copy the tables. An index's datasets come first, so that it never lists one that is absent."""
    for table, copy in zip(map(Path, tables), map(Path, copies), strict=True):
        if table.name == "index.csv":
            for file in listed_in(table):
                _link(table.parents[1] / file, copy.parents[1] / file)
        with replacing(copy) as temporary:
            shutil.copyfile(table, temporary)


def _link(file: Path, copy: Path) -> None:
    """Make a hard link if possible, since datasets can be large and are never changed in place."""
    with replacing(copy) as temporary:
        try:
            os.link(file, temporary)
        except OSError:
            shutil.copyfile(file, temporary)
