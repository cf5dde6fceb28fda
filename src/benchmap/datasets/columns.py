"""Gives each column a type: numbers, dates as numbers, or categories."""

import datetime
import decimal
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow
from pandas.api import types
from pyarrow import compute

from benchmap.config.datasets import DataFile
from benchmap.datasets import dates
from benchmap.datasets.values import Values
from benchmap.errors import UserError, config_line, counted, listing, quoted
from benchmap.notes import Kind, Note

# Among words, only these mean "missing": None or Na may well be a value.
MISSING_TEXT = frozenset(
    [
        *("", "?", "NA", "N/A", "n/a", "N/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!", "#NAME?", "#NV"),
    ]
)
MISSING_NUMBER = frozenset(
    [
        *(word.lower() for word in MISSING_TEXT),
        *("none", "nil", "missing", "unknown", "n.a.", "n.a", "nd", "n.d.", "<null>", "nat", "-nan"),
        *(".", "..", "...", "-", "--", "–", "—", "(null)", "(blank)", "undefined"),
    ]
)
_MAY_BE_A_CLASS = ("none", "nil", "missing", "unknown", "undefined", "nd", "n.d.", "-", "--")
"""These words may be labels even when the other classes are numbers."""
_ARROW_GAPS = pyarrow.array(MISSING_TEXT, pyarrow.large_string())

_SPACES = " \xa0\u202f\u2009'’"
# Patterns by decimal mark. Thousands are grouped by the other mark or by spaces.
_WHOLE = {
    ".": rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[,{_SPACES}][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}",
    ",": rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[.{_SPACES}][0-9]{{3}})+",
}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?))"
    )
    for mark, whole in _WHOLE.items()
}
_ANY_NUMBER = re.compile("|".join(pattern.pattern for pattern in _NUMBER.values()))
_TO_PYTHON = {".": str.maketrans("", "", f"{_SPACES},"), ",": str.maketrans(",", ".", f"{_SPACES}.")}
# Units go, and the minus signs of typesetters and accountants become ordinary ones.
_UNIT = re.compile(r"\s*([%$€£¥₹])\s*")
_NEGATIVE = re.compile(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$")
_HAS_SYMBOLS = re.compile(r"[%$€£¥₹−–(]|-$")
_WHOLE_LABEL = re.compile(r"\+?(-?[0-9]+)(?:[.,](?:0|00|0000+))?")
_SCIENTIFIC_LABEL = re.compile(r"-?[0-9]\.[0-9]+[eE][-+][0-9]+")
_SAMPLE_CELLS = 200_000
_MOST_LEVELS = 30


def looks_numeric(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(_bare(cell)) is not None


@dataclass
class TextColumns:
    """Types the columns of one text file, which share its ways of writing numbers and gaps."""

    frame: pd.DataFrame
    options: DataFile
    likely_decimal: str | None
    categorical: set[str]
    notes: list[Note] = field(default_factory=list)

    def feature(self, name: str) -> pd.Series:
        cells = self.frame[name]
        if (numbers := self._plain_numbers(cells)) is not None:
            return numbers
        column = Values(name, cells)
        sure_gaps = self._gaps(column.distinct)
        usual = self.options.missing is None
        words = [v for v in column.distinct if usual and v.lower() in MISSING_NUMBER and v not in sure_gaps]
        gaps = sure_gaps.union(words)
        values = [value for value in column.distinct if value not in gaps]
        numeric = {value: bare for value in values if _ANY_NUMBER.fullmatch(bare := _bare(value))}
        others = [value for value in values if value not in numeric]
        if not others and (values or not words):
            self._note_gaps(column, words)
            self._check_trailing_dashes(column, values)
            return column.numbers(self._numbers(column, numeric))
        share = column.count(numeric) / max(column.count(values), 1)
        # Not slips but levels, as in 0, 1, 2 and 3+, or the chromosomes 1 to 22, X and Y.
        are_levels = len(values) <= _MOST_LEVELS and all(column.count([word]) > 2 for word in others)
        if share >= 0.8 and len(numeric) > 2 * len(others) and not are_levels:
            raise UserError(
                f"line {column.line(others[0])}: `{others[0]}` is not a number, unlike most of `{name}`. "
                "Correct it, list it under `missing`, or list the column under `categorical` or `drop`."
            )
        if days := dates.read(column, values, self.options.day_first):
            self._note_gaps(column, words)
            text = f"the dates in `{name}` became days since 1970{dates.example(days)}"
            self.notes.append(Note(Kind.COLUMN_TYPE, text))
            return column.numbers(days)
        if (share > 0.2 and len(numeric) > 5) or share >= 0.8:
            text = f"`{name}` mixes numbers with text such as `{others[0]}`, so it is categorical"
            self.notes.append(Note(Kind.COLUMN_TYPE, text))
        elif len(others) > 10 and all(re.match(r"-?[0-9]", value) for value in others):
            text = f"`{name}` is categorical, since values such as `{others[0]}` are no numbers"
            self.notes.append(Note(Kind.COLUMN_TYPE, text))
        return self._labels(column, as_written=False, asks=False)

    def labels(self, name: str, as_written: bool) -> pd.Series:
        """Return the column as categories. Unless they are taken as written, 1.0 and 1 are the same."""
        return self._labels(Values(name, self.frame[name]), as_written, asks=True)

    def _labels(self, column: Values, as_written: bool, asks: bool) -> pd.Series:
        gaps = self._gaps(column.distinct)
        words = [value for value in column.distinct if value.lower() not in MISSING_NUMBER]
        if self.options.missing is None and words:
            if "NA" in gaps and all(re.fullmatch("[A-Z]{2}", word) for word in words):
                gaps.remove("NA")  # One code among others, as North America is.
                text = f"NA in `{column.name}` is a code like the others, not a gap (`missing`)"
                self.notes.append(Note(Kind.MISSING_VALUES, text))
            elif all(map(_ANY_NUMBER.fullmatch, words)):
                gaps |= {
                    v for v in set(column.distinct).difference(words) if v.lower() not in _MAY_BE_A_CLASS
                }
        texts = [None if value in gaps else _as_label(value) for value in column.distinct]
        if merged := _merged(column.distinct, texts):
            # Among codes, such as those of diagnoses, 250.0 is not 250.00.
            are_codes = any(re.fullmatch(r"[A-Z]?[0-9]+[.,][0-9]+", text or "") for text in texts)
            if are_codes and asks and not as_written:
                raise UserError(
                    f"line {column.line(merged[1])}: {quoted(merged)} in `{column.name}` may be one number "
                    f"or different codes. Write {self._as_categorical(column)} to keep them apart, or "
                    "spell them alike."
                )
            if as_written or are_codes:
                texts = [None if value in gaps else value for value in column.distinct]
            else:
                self.notes.append(_merge_note(column, merged))
        return column.categories(texts, self.notes, as_written)

    def _as_categorical(self, column: Values) -> str:
        return config_line("categorical", [*self.options.categorical, column.name])

    def _check_trailing_dashes(self, column: Values, values: list[str]) -> None:
        """Refuse `2-` among a few whole numbers that recur, where it is as likely a grade as a debit."""
        dashed = [value for value in values if value.endswith("-")]
        are_levels = len(values) <= min(_MOST_LEVELS, column.count(values) / 2)
        if dashed and are_levels and all(re.fullmatch(r"\+?[0-9]{1,2}-?", value) for value in values):
            raise UserError(
                f"line {column.line(dashed[0])}: `{dashed[0]}` in `{column.name}` may be a grade or a "
                f"negative number. Write {self._as_categorical(column)}, or put the minus signs first."
            )

    def _gaps(self, values: list[str]) -> set[str]:
        if self.options.missing is None:
            return {value for value in values if value in MISSING_TEXT}
        return _marked(values, ["", *self.options.missing])

    def _note_gaps(self, column: Values, words: list[str]) -> None:
        if words:
            rows = counted(column.count(words), "row")
            text = f"{listing(words)} in `{column.name}` is a gap, in {rows}"
            self.notes.append(Note(Kind.MISSING_VALUES, text))

    def _plain_numbers(self, cells: pd.Series) -> pd.Series | None:
        """Parse a column of bare numbers quickly with Arrow. Return None if it holds anything else."""
        text, mark, missing = pyarrow.array(cells.array), self._file_mark, self.options.missing
        gaps = _ARROW_GAPS if missing is None else pyarrow.array(["", *missing], text.type)
        text = compute.if_else(compute.is_in(text, gaps), pyarrow.scalar(None, text.type), text)
        if mark != "." and compute.any(compute.match_substring(text, ".")).as_py():
            return None
        try:
            numbers = (compute.replace_substring(text, ",", ".") if mark == "," else text).cast("float64")
        except pyarrow.ArrowInvalid:
            return None
        values = numbers.to_numpy(zero_copy_only=False)
        if missing:
            values = np.where(np.isin(values, list(map(_number_or_nan, missing))), np.nan, values)
        return pd.Series(values, cells.index)

    def _numbers(self, column: Values, bare: dict[str, str]) -> dict[str, float]:
        _check_units(column, bare)
        misfits = {
            mark: next((value for value, text in bare.items() if not pattern.fullmatch(text)), None)
            for mark, pattern in _NUMBER.items()
        }
        marked = next((value for value, text in bare.items() if "." in text or "," in text), None)
        fitting = [mark for mark, misfit in misfits.items() if misfit is None]
        mark = "." if marked is None else self.options.decimal or self._decimal_mark(marked, fitting)
        if mark is None:
            raise UserError(
                f"line {column.line(marked)}: the decimal mark of `{marked}` in `{column.name}` is in doubt. "
                'Set `decimal: "."` or `decimal: ","` for this file. A column of lists or codes, such as '
                "`1,2`, belongs under `categorical`."
            )
        if (misfit := misfits[mark]) is not None:
            raise UserError(
                f"line {column.line(misfit)}: `{misfit}` in `{column.name}` is not a number with "
                f"`{mark}` for decimals. Correct it, change `decimal`, or write "
                f"{self._as_categorical(column)}."
            )
        numbers = {value: float(text.translate(_TO_PYTHON[mark])) for value, text in bare.items()}
        changed = [
            value
            for value, text in bare.items()
            if value.replace(mark, ".") != text.translate(_TO_PYTHON[mark])
        ]
        changed.sort(key=lambda value: numbers[value] >= 0)
        if changed := changed or self._may_be_lists(column.name):
            text = (
                f"in `{column.name}`, `{changed[0]}` is read as {numbers[changed[0]]:.15g}, and "
                "others likewise"
            )
            self.notes.append(Note(Kind.CHANGED_VALUES, text))
        return numbers

    @cached_property
    def _top(self) -> pd.DataFrame:
        """The first rows of the columns that may hold numbers."""
        top = self.frame.head(max(10, _SAMPLE_CELLS // self.frame.shape[1]))
        return top.drop(columns=list(self.categorical), errors="ignore")

    @cached_property
    def _marks_shown(self) -> list[str]:
        """The decimal marks that some cell of the file shows beyond doubt."""
        cells = [_bare(cell) for cell in set(self._top.to_numpy().ravel()) if "." in cell or "," in cell]
        return [mark for mark in ".," if any(_shows(cell, mark) for cell in cells)]

    @cached_property
    def _commas_may_be_lists(self) -> bool:
        """Whether every column that shows a decimal comma could hold lists instead."""
        showing = (
            name for name, cells in self._top.items() if any(_shows(_bare(c), ",") for c in set(cells))
        )
        return all(map(self._may_be_lists, showing))

    def _may_be_lists(self, name: str) -> list[str]:
        """Return a column's cells with commas if their parts come from one small set, as codes do."""
        cells = sorted(set(self._top.get(name, [])) - MISSING_TEXT)
        lists = [cell for cell in cells if "," in cell]
        if any(cell.count(",") > 1 and not looks_numeric(cell) for cell in lists):
            return lists
        if not all(re.fullmatch(r"([1-9]?[0-9]),(?!\1$)[1-9]?[0-9]", cell) for cell in lists):
            return []
        later, first = {cell.partition(",")[2] for cell in lists}, {cell.partition(",")[0] for cell in cells}
        return lists if len(later & first) >= len(later) / 2 else []

    @cached_property
    def _file_mark(self) -> str | None:
        """The file's decimal mark. It is None if the file shows both, or only its form suggests a comma."""
        if self.options.decimal or len(self._marks_shown) == 1:
            return self.options.decimal or self._marks_shown[0]
        return None if self._marks_shown or self.likely_decimal == "," else "."

    def _decimal_mark(self, example: str, fitting: list[str]) -> str | None:
        """Choose a column's decimal mark, or None if in doubt: 1,250 may be a fraction and 1,2 a list."""
        if fitting == ["."] or (fitting == [","] and "." not in self._marks_shown):
            return fitting[0]
        if len(fitting) == 2:
            written = "," if "," in example else "."
            if self._marks_shown == [","] and written == self.likely_decimal == ".":
                return None  # A spreadsheet's own numbers have points, whatever its text has.
            if self._marks_shown == [","] and written == "." and self._commas_may_be_lists:
                return None
            if len(self._marks_shown) == 1:
                return self._marks_shown[0]
            if not self._marks_shown and written == (self.likely_decimal or "."):
                return written
        return None


def _shows(cell: str, mark: str) -> bool:
    """Return whether the cell is a number with this decimal mark, and with no other."""
    return [each for each, pattern in _NUMBER.items() if pattern.fullmatch(cell)] == [mark]


def _merged(values: list[object], texts: Sequence[str | None]) -> list[str]:
    """Return the first values that are written differently and would become one text."""
    counts = Counter(texts)
    shared = next((text for text, count in counts.items() if text is not None and count > 1), None)
    return [] if shared is None else [str(v) for v, text in zip(values, texts, strict=True) if text == shared]


def _merge_note(column: Values, merged: list[str]) -> Note:
    text = f"in `{column.name}`, spellings such as {quoted(merged)} are one (`categorical` keeps them apart)"
    return Note(Kind.MERGED_SPELLINGS, text)


def _check_units(column: Values, values: Iterable[str]) -> None:
    """Refuse mixed units, such as 5% beside 0.05 or $5 beside €5, since the signs will be removed."""
    examples: dict[str, str] = {}
    for value in values:
        if re.search("[1-9]", value):
            examples.setdefault(found[1] if (found := _UNIT.search(value)) else "", value)
    if len(examples) > 1 and ("%" in examples or len(examples.keys() - {""}) > 1):
        first, second, *_ = examples.values()
        raise UserError(
            f"line {column.line(second)}: `{second}` in `{column.name}` is in other units than `{first}`. "
            "Write them all in one unit, or list the column under `drop`."
        )


def _marked(texts: list[str], markers: list[str]) -> set[str]:
    """Return the texts that equal one of the user's markers for gaps. -999 also matches -999.0."""
    numbers = {number for number in map(_number_or_nan, markers) if not np.isnan(number)}
    return {text for text in texts if text in markers or (numbers and _number_or_nan(text) in numbers)}


def _number_or_nan(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def _bare(cell: str) -> str:
    if not _HAS_SYMBOLS.search(cell):
        return cell
    return _NEGATIVE.sub(r"-\1\2", _UNIT.sub("", cell).replace("−", "-").replace("–", "-"))


def _as_label(cell: str) -> str:
    if whole := _WHOLE_LABEL.fullmatch(cell):
        return "0" if whole[1] == "-0" else whole[1]
    return as_text(float(cell)) if _SCIENTIFIC_LABEL.fullmatch(cell) else cell


@dataclass
class TypedColumns:
    """Types the columns of a file that declares its own types."""

    frame: pd.DataFrame
    missing: list[str]
    notes: list[Note] = field(default_factory=list)

    def feature(self, name: str) -> pd.Series:
        column = self.frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return self.labels(name, as_written=False)
        if self.missing:
            text = column.astype("str")
            column = column.mask(text.isin(_marked(text.dropna().unique().tolist(), self.missing)))
        if column.dtype == float:
            return column
        example = next(iter(column.dropna()), None)
        if example is None:
            return pd.Series(np.nan, column.index)
        if isinstance(example, str | bool | np.bool_):
            return self.labels(name, as_written=False)
        if types.is_numeric_dtype(column) or isinstance(example, decimal.Decimal):
            return column.astype(float)
        if isinstance(example, datetime.date):
            self.notes.append(Note(Kind.COLUMN_TYPE, f"the dates in `{name}` became days since 1970"))
            return dates.days(column)
        if isinstance(example, datetime.timedelta):
            self.notes.append(Note(Kind.COLUMN_TYPE, f"the durations in `{name}` became days"))
            return column / pd.Timedelta(days=1)
        return self.labels(name, as_written=False)

    def labels(self, name: str, as_written: bool) -> pd.Series:
        """Return the column as categories. Those that the file declares are always taken as written."""
        cells = self.frame[name]
        if cells.dtype == object and (nested := sum(map(types.is_list_like, cells))):
            raise UserError(
                f"`{name}` holds lists or records in {counted(nested, 'row')}. List it under `drop`."
            )
        column = Values(name, cells)
        texts = [unicodedata.normalize("NFC", as_text(value)) for value in column.distinct]
        gaps = _marked(texts, ["", *self.missing])
        as_written |= isinstance(cells.dtype, pd.CategoricalDtype)
        levels = [None if text in gaps else text for text in texts]
        if (merged := _merged(column.distinct, levels)) and as_written:
            counts = Counter(levels)
            levels = [
                str(v) if text and counts[text] > 1 else text
                for v, text in zip(column.distinct, levels, strict=True)
            ]
        elif merged:
            self.notes.append(_merge_note(column, merged))
        return column.categories(levels, self.notes, as_written)


def loose_name(name: str) -> str:
    """Return a name in lower case, with composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def letters_of(name: str) -> str:
    """Return a name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def as_text(value: object) -> str:
    """Return a cell as a person would write it.

    >>> [as_text(value) for value in [1.0, 0.1, " a ", None]]
    ['1', '0.1', 'a', '']
    """
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
