"""Finds the class column of a table that declares none, or asks where another column is as likely."""

import re
from typing import NamedTuple

import pandas as pd

from benchmap.datasets.columns import MISSING_TEXT, as_text, looks_numeric
from benchmap.errors import UserError, config_line
from benchmap.metrics import words

_USUAL = ("target", "class", "label")
_CLASS_WORD = (
    "target|class|label|outcome|diagnosis|y|response|result|output|survived|species|decision|churn"
    "|klasse|classe"
)
_CLASS_NAME = re.compile(
    rf"((true|binary|final) )?({_CLASS_WORD})(e?s)?( ({_CLASS_WORD}|name|id|code|variable|value|true))?"
)
_MOST_CLASSES, _MOST_UNLABELLED = 50, 0.05
_SAMPLED_ROWS, _COMPARED_COLUMNS = 5000, 200


class _Column(NamedTuple):
    values: frozenset[str]
    gaps: float
    """The share of rows without a value."""
    rows: int

    @property
    def has_words(self) -> bool:
        return not all(map(looks_numeric, self.values))

    @property
    def may_be_classes(self) -> bool:
        is_few = 2 <= len(self.values) <= min(_MOST_CLASSES, self.rows / 2)
        return is_few and (
            self.has_words or not any(re.search("[.,][0-9]*[1-9]", each) for each in self.values)
        )


def guess(frame: pd.DataFrame) -> str:
    """Return the column called target, class or label, or else the last, unless that leaves a doubt."""
    names = list(frame)
    by_name = [name for usual in _USUAL for name in names if name.casefold().strip("#@*:_ ") == usual]
    chosen = by_name[0] if by_name else names[-1]
    if len(names) == 1:
        return chosen
    sample = frame.iloc[:: max(1, len(frame) // _SAMPLED_ROWS)]
    named = [name for name in names if name != chosen and _CLASS_NAME.fullmatch(words(name))]
    if by_name:
        # `Class` may be a passenger's and `target` a word's count, beside a last column that is the class.
        usual = [] if words(chosen) == "target" else by_name
        named = [name for name in named if name in usual or name == names[-1]]
    elif _CLASS_NAME.fullmatch(words(chosen)):
        return chosen
    for name in named:
        if _summary(sample[name]).may_be_classes:
            raise _doubt(chosen, name, f"`{name}` is named as a class column is")
    if not by_name:
        _check_last(sample)
    return chosen


def _check_last(sample: pd.DataFrame) -> None:
    """Refuse a last column that looks like one more feature, if an earlier one looks like the class."""
    *names, chosen = sample
    last = _summary(sample[chosen])
    others = {name: _summary(sample[name]) for name in dict.fromkeys([names[0], *names[-_COMPARED_COLUMNS:]])}
    first, *middle = others.values()
    rivals = [name for name, column in others.items() if column.may_be_classes and not column.gaps]
    if last.gaps > _MOST_UNLABELLED and rivals:
        raise _doubt(chosen, rivals[0], f"`{chosen}` is empty in {last.gaps:.0%} of the rows")
    if names[0] not in rivals or not first.has_words or first.values & last.values:
        return
    alike = sum(column.values == last.values for column in middle)
    if alike > len(middle) / 2:
        raise _doubt(chosen, names[0], f"`{chosen}` has the same values as most other columns")
    if len(last.values) > 2 and not any(column.has_words for column in [*middle, last]):
        raise _doubt(chosen, names[0], f"`{names[0]}` is the only column of words")


def _summary(cells: pd.Series) -> _Column:
    counts = cells.value_counts()
    filled = {
        text: count
        for value, count in counts.items()
        if count and (text := as_text(value)) not in MISSING_TEXT
    }
    return _Column(frozenset(filled), max(0, 1 - sum(filled.values()) / len(cells)), len(cells))


def _doubt(chosen: str, other: str, why: str) -> UserError:
    return UserError(
        f"the class may be `{other}` or `{chosen}`, since {why}. Write {config_line('target', other)} or "
        f"{config_line('target', chosen)} in the file's entry."
    )
