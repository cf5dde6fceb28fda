"""Reads the sparse text format of LIBSVM and SVMlight, with scikit-learn's parser."""

import io
import re

import numpy as np
import pandas as pd

from benchmap.datasets.dataset import RawTable
from benchmap.datasets.limits import Plan
from benchmap.errors import UserError

_LABEL = "label"
_ROW = re.compile(r"\S+(\s+qid:\S+)?(\s+[0-9]+:[^\s:]+)*")
_START = 1_000_000


def looks_like_libsvm(text: str) -> bool:
    rows = list(_rows(text[:_START]).values())[:20]
    paired = [row for row in rows if re.match(r"[^\s:]+(\s+qid:\S+)?\s+[0-9]+:[-+.0-9]", row)]
    return len(paired) > len(rows) / 2 and sum(bool(_ROW.fullmatch(row)) for row in paired) >= len(paired) / 2


def read(text: str, plan: Plan) -> RawTable:
    """Read features as x1, x2 and so on, by the numbers that the file gives them."""
    from sklearn.datasets import load_svmlight_file

    plan.check(0, max(map(int, re.findall(r"\s([0-9]{1,18}):", text[:_START]))) + 1)
    rows = _rows(text)
    plan.check(len(rows), 2)
    try:
        features, labels = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError):
        raise _fault(rows) from None
    first = int(0 not in features.indices)
    plan.check(features.shape[0], features.shape[1] - first + 1)
    names = [f"x{number}" for number in range(first, features.shape[1])]
    frame = pd.DataFrame(features[:, first:].toarray(), np.fromiter(rows, int), names, copy=False)
    return RawTable(frame.assign(**{_LABEL: labels}), target=_LABEL, sparse=True)


def _rows(text: str) -> dict[int, str]:
    lines = (line.partition("#")[0].strip() for line in text.split("\n"))
    return {number: line for number, line in enumerate(lines, start=1) if line}


def _fault(rows: dict[int, str]) -> UserError:
    """Name the first line that the parser refuses, which its own message does not."""
    from sklearn.datasets import load_svmlight_file

    numbers = list(rows)
    while len(numbers) > 1:
        half = numbers[: len(numbers) // 2]
        try:
            load_svmlight_file(io.BytesIO("\n".join(map(rows.__getitem__, half)).encode()), zero_based=True)
            numbers = numbers[len(half) :]
        except (ValueError, OverflowError):
            numbers = half
    return UserError(
        f"line {numbers[0]} does not fit the LIBSVM format of the file: one number for the class, then "
        "pairs such as `3:0.5` in rising order. Correct it, or set `separator` if this is another format."
    )
