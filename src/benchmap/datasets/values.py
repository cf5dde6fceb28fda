"""A column's different values, so that each is judged once however many rows hold it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from benchmap.datasets.dataset import recoded
from benchmap.errors import listing
from benchmap.notes import Kind, Note

_SHORT_WORDS = frozenset(["y", "n", "t", "f", "m", "no", "ok"])


class Values:
    def __init__(self, name: str, cells: pd.Series) -> None:
        self.name, self._lines = name, cells.index
        self._codes, found = cells.array.factorize()
        self.distinct = found.tolist()
        self._rows = np.bincount(self._codes + 1)[1:].tolist()

    def count(self, values: Iterable[object]) -> int:
        """Count the rows that hold one of the values."""
        wanted = set(values)
        return sum(rows for value, rows in zip(self.distinct, self._rows, strict=True) if value in wanted)

    def line(self, value: object) -> int:
        """Return the first line that holds the value."""
        return self._lines[np.argmax(self._codes == self.distinct.index(value))]

    def numbers(self, meaning: Mapping[str, float]) -> pd.Series:
        """Convert the column to numbers. Values that `meaning` lacks become gaps."""
        numbers = np.array([meaning.get(value, np.nan) for value in self.distinct], float)
        return pd.Series(numbers[self._codes], self._lines)

    def categories(self, texts: list[str | None], notes: list[Note], as_written: bool) -> pd.Series:
        """Convert the column to categories. `texts` names each distinct value, or has None for a gap."""
        if not as_written and (usual := _usual_spellings(texts, self._rows)):
            changes = listing((f"`{text}` as `{usual[text]}`" for text in sorted(usual)), most=4)
            text = f"in `{self.name}`, read {changes} (`categorical` keeps them apart)"
            notes.append(Note(Kind.MERGED_SPELLINGS, text))
            texts = [text and usual.get(text, text) for text in texts]
        return recoded(self._codes, texts, self._lines)


def plain(text: str) -> str:
    """Return a word without its case, spacing, letter widths and closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().removesuffix(".").split())


def _usual_spellings(texts: list[str | None], rows: list[int]) -> dict[str, str]:
    """Map each rarer spelling of a word to the commonest. Map none if case may carry meaning."""
    words = defaultdict[str, Counter[str]](Counter)
    for text, times in zip(texts, rows, strict=True):
        if text is not None:
            words[plain(text)][text] += times
    varied = {word: spellings for word, spellings in words.items() if len(spellings) > 1}
    # The letters a and A, the chords CM7 and Cm7, and the genotypes aa, Aa and AaBb, are all different.
    short = {word for word in words if len(word) < 3 or re.fullmatch("[a-z]{1,2}[0-9]+", word)}
    has_codes = bool(short - _SHORT_WORDS)
    for word, spellings in varied.items():
        if (has_codes and word in short) or any(re.search("[a-z][A-Z]", text) for text in spellings):
            return {}
    usual: dict[str, str] = {}
    for spellings in varied.values():
        commonest = max(sorted(spellings), key=spellings.__getitem__)
        usual |= {text: commonest for text in spellings if text != commonest}
    return usual
