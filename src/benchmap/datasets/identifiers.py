"""Tells a column that identifies rows or subjects from one that measures them."""

import re

import numpy as np
import pandas as pd

_FEWEST_VALUES, _NEARLY_ALL = 10, 0.9
_FEWEST_MISSED_TIES = 7
_DIGITS = re.compile("[0-9]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#")
_OF_SUBJECTS = frozenset(
    ["id", "ids", "uid", "uuid", "guid", "identifier", "subject", "patient", "participant", "speaker"]
)
_OF_ROWS = _OF_SUBJECTS | {
    *("index", "idx", "no", "nr", "num", "number", "#", "key", "code", "serial", "mrn", "accession"),
    *("row", "rowid", "rownum", "rowname", "rownames", "record", "case", "sample", "instance", "obs"),
}
_OF_MEASUREMENTS = frozenset(
    {"age", "amount", "area", "balance", "cost", "count", "distance", "dose", "duration", "height", "income"}
    | {"length", "mass", "population", "pressure", "price", "revenue", "salary", "score", "size"}
    | {"temperature", "volume", "weight", "width"}
)
_ID_WITHOUT_A_SPACE = re.compile(rf"(?:{'|'.join(sorted(_OF_ROWS))}|user|customer|person|order|item)id")


def coded(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's place among the values that occur, or -1 for a gap, and those values in order."""
    codes, values = pd.factorize(column.to_numpy() if column.dtype == float else column.array, sort=True)
    return codes, np.asarray(values)


def names_each_row(column: pd.Series) -> bool:
    """Return whether nearly every row has a text of its own, or a whole number that was assigned to it."""
    if isinstance(column.array, pd.Categorical):
        codes = column.array.codes[column.array.codes >= 0]
        return _nearly_unique(len(pd.unique(codes)), len(codes), len(column))
    if (numbers := _whole_numbers(column)) is None:
        # Scaling a whole table leaves its `id` an identifier.
        is_id = words(str(column.name))[-1:] == ["id"]
        return is_id and _nearly_unique(column.nunique(), int(column.count()), len(column))
    values = np.unique(numbers)
    if not _nearly_unique(len(values), len(numbers), len(column)):
        return False
    ties, steps = len(numbers) - len(values), np.diff(numbers)
    in_order = not ties and max((steps > 0).mean(), (steps < 0).mean()) >= _NEARLY_ALL
    # A file may be sorted by a measurement, and only the name tells that from numbers with wide gaps.
    in_order = in_order and _OF_MEASUREMENTS.isdisjoint(words(str(column.name)))
    counts_rows = np.ptp(values) < 1.1 * len(numbers)
    return bool(_is_called(column, _OF_ROWS) or in_order or counts_rows or _avoids_ties(values, ties))


def names_subjects(column: pd.Series) -> bool:
    """Return whether the column is called an id, a patient or the like, and has many values."""
    return (
        _is_called(column, _OF_SUBJECTS)
        and (column.dtype != float or _whole_numbers(column) is not None)
        and column.nunique() >= _FEWEST_VALUES
    )


def order(values: np.ndarray) -> np.ndarray | None:
    """Rank the sorted values. Texts have an order only if they are stems with serial numbers, like `P7`."""
    if values.dtype == float:
        return np.arange(len(values))
    if len({_DIGITS.sub("", text) for text in values}) > max(2, len(values) / 10):
        return None
    padded = [_DIGITS.sub(lambda number: number[0].zfill(20), text) for text in values]
    return pd.factorize(np.array(padded, object), sort=True)[0]


def words(name: str) -> list[str]:
    """Split a column's name into words.

    >>> words("patientID"), words("row_no2")
    (['patient', 'id'], ['row', 'no'])
    """
    return [word.lower() for word in _WORD.findall(name)]


def _nearly_unique(values: int, filled: int, rows: int) -> bool:
    return values >= max(_FEWEST_VALUES, _NEARLY_ALL * filled, rows / 2)


def _whole_numbers(column: pd.Series) -> np.ndarray | None:
    numbers = column.to_numpy()
    numbers = numbers[~np.isnan(numbers)]
    return None if (numbers != np.floor(numbers)).any() else numbers


def _is_called(column: pd.Series, usual: frozenset[str]) -> bool:
    """Test a column's name by its last word, as in `patientID`, or by a first `id`, as in `id_patient`."""
    name_words = words(str(column.name)) or [""]
    # `cost_per_patient`, `lines_of_code` and `price_index` are measurements.
    if name_words[-2:-1] in (["per"], ["of"]) or (
        name_words[-1] == "index" and not usual.issuperset(name_words)
    ):
        return name_words[0] == "id"
    return (
        name_words[-1] in usual
        or name_words[0] == "id"
        or bool(_ID_WITHOUT_A_SPACE.fullmatch(name_words[-1]))
    )


def _avoids_ties(values: np.ndarray, ties: int) -> bool:
    """Return whether the numbers tie too seldom for measurements that lie this close together."""
    steps = np.diff(values)
    expected = max((steps <= reach * steps.min()).sum() / (2 * reach) for reach in (1, 4))
    return expected >= _FEWEST_MISSED_TIES and ties <= expected / 20
