"""The cells of a results table as numbers, whatever a paper has put around them."""

import re

import numpy as np
import pandas as pd

from benchmap.datasets.columns import MISSING_NUMBER
from benchmap.datasets.dataset import RECOMPUTE, UNCOMPUTED
from benchmap.errors import UserError

_FAILURE = (
    r"dnf|oo[mt]|mem[ -]?out|tle|t/o|timed?[ -]?out|out of (?:memory|time)|fail(?:ed|ure)?|error|crash(?:ed)?"
)
_GAP = re.compile(rf"{_FAILURE}|[x×]|---|k\. ?a\.|#nv|#[a-z/0]+[!?]|nan ?(?:±|\+/?-) ?nan")
_NUMBER = r"(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_MARKS = r"[*†‡•◦○●▲▼△▽↑↓✓⊕⊖v=+\-\s]*"
_ENTRY = re.compile(
    rf"(?P<score>[-+]?{_NUMBER})\s*(?P<percent>%)?{_MARKS}?"
    rf"(?:\(?\s*(?:±|\+/?-)\s*(?P<sd>{_NUMBER})\s*%?\s*\)?)?{_MARKS}"
    rf"(?:[(\[][0-9.,;%\s\-–]+[)\]])?{_MARKS}"
)
_TYPESETTING = (
    (r"\\pm|Â±", "±"),
    (r"^(?:(?:np|numpy)\.float[0-9]+|tensor)\((.*)\)$", r"\1"),
    (r"^'|(?:±|\+/?-)\s*(?:nan|NaN|NA)$", ""),
    ("−", "-"),
    (r"\s*(?:\\times|\\cdot|×)\s*10\^\{?([-+]?[0-9]+)\}?", r"e\1"),
    # Other raised or lowered text is a footnote, a rank or a spread. Left bare, it would join the digits.
    (r"(?:[\^_]|\\textsuperscript|\\textsubscript)(?:\{[^{}±]*\}|[^{])", " "),
    (r"\\[a-zA-Z]+|[{}$\\^_~]|^\*+", " "),
)


def are_gaps(cells: pd.Series) -> pd.Series:
    codes, texts = pd.factorize(cells.str.lower().to_numpy(object))
    gaps = [text in MISSING_NUMBER or bool(_GAP.fullmatch(text)) for text in texts]
    return pd.Series(np.array(gaps, bool)[codes], cells.index)


def are_failures(cells: pd.Series) -> pd.Series:
    return cells.str.lower().str.fullmatch(_FAILURE)


def are_dates(cells: pd.Series) -> pd.Series:
    """Find dates and times of day. A date needs its year, since a spreadsheet shows 12.5 as `12. May`."""
    return cells.str.fullmatch(r"[0-9]+[-./ ](?:[0-9]+|[A-Za-z]+)[-./ ][0-9]+(?:[ T].*)?|[0-9]+:[0-9:.]+")


def are_scores(cells: pd.Series) -> pd.Series:
    codes, texts = pd.factorize(cells)
    return _bare(pd.Series(texts)).str.fullmatch(_ENTRY.pattern).take(codes).set_axis(cells.index)


def _bare(cells: pd.Series) -> pd.Series:
    for pattern, replacement in _TYPESETTING:
        cells = cells.str.replace(pattern, replacement, regex=True).str.strip()
    return cells


def parse(cells: pd.Series, places: pd.Series) -> pd.DataFrame:
    """Return each text's score, sd, and whether it has a percent sign. `places` name them in messages.

    >>> texts = pd.Series(["0.81 ± 0.02", "**0.9** (1)", "timeout"])
    >>> parse(texts, texts)[["score", "sd"]].to_numpy().tolist()
    [[0.81, 0.02], [0.9, nan], [nan, nan]]
    """
    codes, texts = pd.factorize(cells)
    parts = _bare(pd.Series(texts)).str.extract(f"^(?:{_ENTRY.pattern})$").take(codes).set_axis(cells.index)
    if (unread := parts["score"].isna() & ~are_gaps(cells)).any():
        first = unread.idxmax()
        if cells[first] == UNCOMPUTED:
            raise UserError(f"{places[first]}: the formula has no saved value. {RECOMPUTE}.")
        raise UserError(
            f"{places[first]}: `{cells[first]}` is not a score. Correct it, empty it if the run failed, "
            "or list its column under `drop`."
        )
    with_comma = parts["score"].str.contains(",", regex=False)
    if with_comma.any() and parts["score"].str.contains(".", regex=False).any():
        first = with_comma.idxmax()
        raise UserError(f"{places[first]}: `{cells[first]}` has a comma, where other scores have a point.")
    thousands = parts["score"].str.fullmatch("[-+]?[1-9][0-9]{0,2},[0-9]{3}")
    if with_comma.any() and (thousands == with_comma).all() and (parts["score"].notna() & ~with_comma).any():
        first = with_comma.idxmax()
        raise UserError(
            f"{places[first]}: the comma of `{cells[first]}` may mark thousands. Remove it if so."
        )
    # Python's own parser, since pandas' may be off in the last digit.
    numbers = {
        name: [float(text) for text in parts[name].fillna("nan").str.replace(",", ".")]
        for name in ("score", "sd")
    }
    found = pd.DataFrame(numbers, cells.index).assign(percent=parts["percent"].notna())
    if (infinite := np.isinf(found["score"])).any():
        raise UserError(
            f"{places[infinite.idxmax()]}: `{cells[infinite.idxmax()]}` is too large for a score."
        )
    return found
