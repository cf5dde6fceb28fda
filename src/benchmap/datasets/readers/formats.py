"""Reads a file by its content, whatever its name ends in."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmap.config.datasets import DataFile
from benchmap.datasets import limits
from benchmap.datasets.dataset import RawTable
from benchmap.datasets.readers import archives, arff, delimited, libsvm, parquet, xlsx
from benchmap.decoding import decode
from benchmap.errors import UserError
from benchmap.notes import Kind, Note

_SAVE_AS_CSV = "Save the table as CSV."
_NO_TABLES = {
    r"""\s*(<(!doctype|html|\?xml|table)\b|(\[\s*)?\{\s*"[^"\n]*"\s*:)""": (
        f"it holds HTML, XML or JSON. {_SAVE_AS_CSV}"
    ),
    r"\s*version https?://\S*(git-lfs|hawser)\S*\s": (
        "it is a Git LFS pointer, and not the file itself. Run `git lfs pull`, or download the file."
    ),
    r"(\.\./|\.git|/)+annex/objects/": (
        "it is a git-annex pointer, and not the file itself. Run `git annex get`."
    ),
    r"(?m)(.*\n)*?(\s*\\begin\{(tabular|longtable|table)|[^&\n]*&.*\\\\ *(\\[a-z]+ *)?$)": (
        f"it holds a LaTeX table. {_SAVE_AS_CSV} Its cells can keep their \\textbf and \\pm."
    ),
}
_START = 3000
_NAME_THE_ENCODING = "If it is text, set `encoding`, as in `encoding: utf-16-le` or `encoding: cp1251`."


def read(path: Path, options: DataFile, plan: limits.Plan = limits.UNKNOWN) -> RawTable:
    """Read a file as a raw table. `plan` refuses one that is too large before its rows are parsed."""
    content = archives.unpacked(path)
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or path.suffix in (".parquet", ".pq")):
        return parquet.read(content, plan)
    if content.startswith(archives.ZIP):
        return xlsx.read(content, options)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("it is an old or password-protected Excel file. Save it as xlsx or CSV.")
    # Each form of a large file is freed as soon as the next one exists.
    text, guessed = decode(content, options.encoding, _NAME_THE_ENCODING)
    del content
    parse = parser(text, options, plan)
    del text
    table = parse()
    if guessed:
        table.notes.append(
            Note(Kind.ENCODING, "it is not Unicode, and was read as Windows-1252 (`encoding`)")
        )
    return table


def parser(text: str, options: DataFile, plan: limits.Plan = limits.UNKNOWN) -> Callable[[], RawTable]:
    """Return the function that reads this text."""
    if arff.looks_like_arff(text):
        return partial(arff.read, text, plan)
    for pattern, message in _NO_TABLES.items():
        if re.match(pattern, text[:_START], re.IGNORECASE):
            raise UserError(message)
    if libsvm.looks_like_libsvm(text) and not options.separator:
        return partial(libsvm.read, text, plan)
    return delimited.parser(text, options.header, options.separator, plan)
