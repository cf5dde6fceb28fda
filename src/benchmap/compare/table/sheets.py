"""What a spreadsheet's looks stand for: two header rows, ruled lines, merged cells, unnamed columns."""

from collections import Counter

import pandas as pd

from benchmap.compare.table import entries, headings
from benchmap.compare.table.headings import says
from benchmap.errors import UserError
from benchmap.notes import Kind, Note

_RULE = r"[-:=\s]*"


def with_one_header(
    frame: pd.DataFrame, header: list[str], above: list[list[str]], dropped: list[str], notes: list[Note]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with a name of its own for each column, and the other text at its head.

    `header` holds the names as they were written, and `above` the rows that come before them.
    """
    ruled = frame[frame.iloc[:, 0].str.fullmatch(_RULE)]
    ruled = ruled[ruled.agg("".join, axis="columns").str.fullmatch(_RULE)] if len(ruled) else ruled
    frame, captions = frame.drop(index=ruled.index), [" ".join(filter(None, row)) for row in above]
    if frame.empty:
        raise UserError("it holds no scores.")
    labels = next((position for position, name in enumerate(header) if name), 0)
    clash = "" in header[labels:] or len(set(header[labels:])) < len(header[labels:])
    first, names = frame.iloc[0], header
    worded = ~entries.are_gaps(first.iloc[1:])
    if worded.any() and not entries.are_scores(first).any() and (clash or first.iloc[0] == ""):
        notes.append(Note(Kind.HEADER, f"Line {first.name} is read as part of the header."))
        frame, captions = frame.iloc[1:], [*captions, " ".join(filter(None, first.unique()))]
        names = _stacked(header, list(first)) if clash else header
    elif clash and above and len(above[-1]) == len(header) and len(set(above[-1]) - {""}) > 1:
        names = _stacked(above[-1], header)
    return frame.set_axis(_distinct(frame, names, dropped), axis="columns"), captions


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """A merged cell of the upper row holds its text in its first column only.

    >>> _stacked(["", "knn", "", "svm", ""], ["dataset", "mean", "std", "mean", "std"])
    ['dataset', 'knn', 'knn std', 'svm', 'svm std']
    """
    spanned = pd.Series([name or None for name in upper], dtype="str").ffill().fillna("")
    return [
        below
        if says(below, "|".join(headings.ROLES.values()))
        else " ".join(part for part in (over, below) if part and not says(part, "mean|avg")) or below
        for over, below in zip(spanned, lower, strict=True)
    ]


def _distinct(frame: pd.DataFrame, names: list[str], dropped: list[str]) -> list[str]:
    counts, found = Counter(names), list[str]()
    for position, (name, (given, column)) in enumerate(zip(names, frame.items(), strict=True)):
        if name and found and counts[name] > 1 and (name == "±" or says(name, headings.SPREAD)):
            name = f"{found[-1]} std"
        if not name and any(names[:position]) and given not in dropped and entries.are_scores(column).any():
            raise UserError(
                f"column {position + 1} holds numbers but has no name. Name it, or set `drop: [{given}]`."
            )
        found.append(name or str(given))
    if twice := [name for name, count in Counter(found).items() if count > 1]:
        raise UserError(f"two columns are called `{twice[0]}`. Rename one.")
    return found


def unmerged(labels: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Repeat a name down the rows that it stands for, since merged cells are saved with it only once."""
    *outer, inner = labels
    for name in outer:
        column = labels[name]
        blank = (column == "") & (labels[inner] != "")
        if blank.any() and not blank.iloc[0] and not ((column == column.shift()) & (column != "")).any():
            notes.append(Note(Kind.LAYOUT, f"An empty cell of `{name}` is read as the name above it."))
            labels = labels.assign(**{name: column.mask(blank).ffill()})
    return labels
