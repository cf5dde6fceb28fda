"""What people put in a results table beside the scores: sizes, remarks, spreads and summaries."""

import re
from itertools import takewhile

import pandas as pd

from benchmap.compare.table import entries, headings
from benchmap.compare.table.headings import says
from benchmap.errors import UserError, listing
from benchmap.notes import Kind, Note

_FORMULAS = {"average": ["mean"], "avg": ["mean"], "all": ["mean"], "total": ["sum"], "best": ["max", "min"]}
_FORMULAS |= {name: [name] for name in ("mean", "median", "max", "min", "sum")}


def sort_columns(values: pd.DataFrame, notes: list[Note]) -> tuple[list[str], dict[str, pd.Series]]:
    """Of a wide table, the columns of scores, and the standard deviations of those that have any."""
    names, scores, spreads, others = list(values), list[str](), {}, []
    for name, column in values.items():
        known = column[~entries.are_gaps(column)]
        sized = says(name, f"{headings.COUNTER}|{headings.SIZE}") and known.str.fullmatch(r"[0-9, ]+").all()
        owner = scores[-1] if scores and "±" in name else headings.owner(name, headings.SPREAD, names)
        # `svm_rank` may be a learner, but then its scores are like those of `svm`.
        source = headings.owner(name, headings.DERIVED, names)
        margin_of = headings.owner(name, headings.MARGIN, names)
        if owner and _typical(column) < _typical(values[owner]) / 2:
            spreads[owner] = column
            notes.append(Note(Kind.LAYOUT, f"`{name}` is read as the standard deviation of `{owner}`."))
        elif (
            sized
            or name.startswith("#")
            or says(name, "ir|imbalance( ratio)?|diff|difference|improvement")
            or (margin_of and _typical(column) < _typical(values[margin_of]) / 2)
            or (
                source
                and not 0.8 * _typical(values[source]) < _typical(column) < 1.25 * _typical(values[source])
            )
            or (len(known) and not known.str.contains("[0-9]").any())
        ):
            others.append(name)
        else:
            scores.append(name)
    if others:
        text = f"Left out, as they hold no scores: {listing(others)}. Rename any that does."
        notes.append(Note(Kind.DROPPED_COLUMNS, text))
    return scores, spreads


def without_closing_rows(cells: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    def is_closing(name: str) -> bool:
        # `50%` and `Gain in %` are summaries, but `KDD 10%` is a dataset.
        share = name.endswith("%") and not re.search(r"[A-Za-z].*[0-9] ?%$", name)
        return _is_summary(name) or says(name, headings.CLOSING_SUMMARY) or share

    last_first = cells["dataset"].unique()[::-1]
    closing = list(takewhile(is_closing, last_first))
    for name in last_first[len(closing) :][:1]:
        if says(name, "(median|total|overall) .*"):
            text = f"`{name}` is kept as a dataset. If it is a summary, list it under `drop`."
            notes.append(Note(Kind.POSSIBLE_SUMMARY, text))
    return _without(cells, "dataset", closing[::-1], notes)


def without_summaries(cells: pd.DataFrame, some_dropped: bool, notes: list[Note]) -> pd.DataFrame:
    for key in [key for key in ("dataset", "repeat", "fold") if key in cells]:
        if cells[key].nunique() > 1:
            cells = _without(cells, key, list(filter(_is_summary, cells[key].unique())), notes)
    suspects = [name for name in cells["learner"].unique() if says(name, headings.SUMMARY)]
    # `mean` or `max` may name a way to combine classifiers, so the numbers must give them away.
    kept = [name for name in suspects if _is_no_summary(cells, name, suspects)]
    if kept and some_dropped:
        raise UserError(
            f"`{kept[0]}` may be a learner, or a summary that includes what `drop` names. "
            f"List it under `drop` too, or rename it, as in `{kept[0]} rule`."
        )
    for name in kept:
        text = f"`{name}` is kept as a learner, since it is not that of the others (`drop`)."
        notes.append(Note(Kind.POSSIBLE_SUMMARY, text))
    return _without(cells, "learner", [name for name in suspects if name not in kept], notes)


def _is_summary(name: str) -> bool:
    """In capitals, ALL is a well-known dataset on leukaemia."""
    return says(name, headings.SUMMARY) and name != "ALL"


def _is_no_summary(cells: pd.DataFrame, name: str, suspects: list[str]) -> bool:
    if cells["learner"].isin(suspects).all():
        return True
    if says(name, "rank|ranking"):
        ranks = pd.to_numeric(_first_numbers(cells["text"][cells["learner"] == name]))
        return not ranks.dropna().between(1, cells[["dataset", "learner"]].nunique().max()).all()
    formulas = [formula for word in headings.words(name).split() for formula in _FORMULAS.get(word, [])]
    if not formulas or "rank" in headings.words(name):
        return False
    number = _first_numbers(cells["text"])
    keys = [cells[key] for key in ("dataset", "repeat", "fold", "learner") if key in cells]
    table = pd.to_numeric(number).groupby(keys).first().unstack()
    others, digits = (
        table.drop(columns=suspects),
        number.str.partition(".")[2].str.len().groupby(cells["learner"]).max(),
    )
    rounding = 0.51 * (10.0 ** -digits[name] + 10.0 ** -digits[others.columns].min()) + 1e-9
    return all((table[name] - others.agg(formula, axis=1)).abs().max() > rounding for formula in formulas)


def _first_numbers(texts: pd.Series) -> pd.Series:
    return texts.str.extract(r"(-?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?)")[0].str.replace(",", ".")


def _typical(texts: pd.Series) -> float:
    return float(pd.to_numeric(_first_numbers(texts)).abs().mean())


def _without(cells: pd.DataFrame, key: str, names: list[str], notes: list[Note]) -> pd.DataFrame:
    if names:
        text = f"Left out, as summaries and not {key}s: {listing(names)}. Rename any that is one."
        notes.append(Note(Kind.SUMMARY, text))
    return cells[~cells[key].isin(names)]
