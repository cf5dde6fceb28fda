"""What people put in a results table beside the scores: sizes, remarks, spreads and summaries."""

import re
from itertools import takewhile

import pandas as pd

from benchmap.compare.table import entries, headings
from benchmap.compare.table.headings import says
from benchmap.config.analysis import Table
from benchmap.datasets.dataset import UNCOMPUTED
from benchmap.errors import UserError, config_line, listing
from benchmap.metrics import words
from benchmap.notes import Kind, Note

_WHOLE = r"[0-9]+([.,]0+)?|[1-9][0-9]{0,2}([, ][0-9]{3})+"
_PEERS = 20
_FORMULAS = {"average": ["mean"], "avg": ["mean"], "all": ["mean"], "total": ["sum"], "best": ["max", "min"]}
_FORMULAS |= {name: [name] for name in ("mean", "median", "max", "min", "sum")}


def sort_columns(
    values: pd.DataFrame, options: Table, notes: list[Note]
) -> tuple[list[str], dict[str, pd.Series]]:
    """Return a wide table's columns of scores, and the standard deviations of those that have any."""
    names, scores, spreads, others = list(values), list[str](), {}, []
    bounds = _bounds(values)
    for name, column in values.items():
        owner = scores[-1] if scores and "±" in name else headings.owner(name, headings.SPREAD, names)
        if name in options.drop:
            scores.append(name)
        elif owner and _typical(column) < _typical(values[owner]) / 2:
            spreads[owner] = column
            if owner not in options.drop:
                notes.append(Note(Kind.LAYOUT, f"`{name}` is read as the standard deviation of `{owner}`."))
        elif name in bounds or _holds_no_scores(name, values):
            others.append(name)
        else:
            scores.append(name)
    if others:
        text = (
            f"Left out, as they hold no scores: {listing(others)}. If any does, list all that do under "
            "`columns.score`."
        )
        notes.append(Note(Kind.DROPPED_COLUMNS, text))
    scores = [name for name in scores if name not in options.drop]
    _check_counts(values[scores], options)
    return scores, spreads


def spreads_of(scores: list[str], values: pd.DataFrame) -> dict[str, pd.Series]:
    owners = {headings.owner(name, headings.SPREAD, scores): name for name in values if name not in scores}
    return {owner: values[name] for owner, name in owners.items() if owner}


def _holds_no_scores(name: str, values: pd.DataFrame) -> bool:
    column, names = values[name], list(values)
    known = column[~entries.are_gaps(column)]
    if name.startswith("#") or (
        len(known) and not known.str.contains(f"[0-9]|{re.escape(UNCOMPUTED)}").any()
    ):
        return True
    if says(name, f"{headings.COUNTER}|{headings.SIZE}") and known.str.fullmatch(_WHOLE).all():
        return True
    if says(name, headings.DIFFERENCE):
        peers = [
            other
            for other in names
            if not says(other, f"{headings.DIFFERENCE}|{headings.COUNTER}|{headings.SIZE}")
        ]
        return not _is_like(_numbers(column), values[peers[-_PEERS:]].apply(_numbers))
    if owner := headings.owner(name, headings.MARGIN, names):
        return _typical(column) < _typical(values[owner]) / 2
    # `svm_rank` may be a learner, but then its scores are like those of `svm`.
    source = headings.owner(name, headings.DERIVED, names)
    if not source:
        return False
    usual = _typical(values[source])
    return not 0.8 * usual < _typical(column) < 1.25 * usual


def _bounds(values: pd.DataFrame) -> set[str]:
    """Find columns such as `knn_min` and `knn_max`. One alone may be a learner, however it compares."""
    found = set()
    for name, column in values.items():
        if owner := headings.owner(name, headings.BOUND, list(values)):
            gaps = (_numbers(column) - _numbers(values[owner])).dropna()
            if (gaps >= 0).all() or (gaps <= 0).all():
                found.add(name)
    return found if len(found) > 1 else set()


def _check_counts(scores: pd.DataFrame, options: Table) -> None:
    """Refuse a column of whole numbers that lies far from scores with fractions, whatever it is called."""
    whole = [
        name for name, cells in scores.items() if cells[cells != ""].str.fullmatch("[0-9]+([.,]0+)?").all()
    ]
    whole = [name for name in whole if not says(name, headings.SUMMARY)]
    if not whole or len(whole) == scores.shape[1] or len(scores) < 3:
        return
    others = scores.drop(columns=whole).iloc[:, :_PEERS].apply(_numbers)
    if (others.stack().dropna() % 1 == 0).mean() > 0.5:
        return
    level = others.median(axis="columns")
    usual = max(others.sub(level, axis="index").abs().stack().median(), 0.04 * level.abs().median())
    for name in whole:
        if scores[name].nunique() > 1 and (_numbers(scores[name]) - level).abs().median() > 3 * usual:
            raise UserError(
                f"`{name}` holds only whole numbers, far from the scores beside it. If it is a count, write "
                f"{config_line('drop', [*options.drop, name])}. If not, list all columns of scores "
                "under `columns.score`."
            )


def _is_like(own: pd.Series, others: pd.DataFrame) -> bool:
    """Return whether numbers could be scores like the others, by their size, range and digits."""
    own, known = own.dropna(), others.stack().dropna()
    if (
        own.empty
        or known.empty
        or own.max() > 1 >= known.max()
        or ((own % 1 == 0).all() and (known % 1).any())
    ):
        return False
    spreads = (others.std(axis="columns", ddof=ddof) for ddof in (0, 1))
    is_spread = any(((own / spread).dropna() - 1).abs().max() < 0.05 for spread in spreads)
    return bool(not is_spread and 0.6 <= (own / others.median(axis="columns")).median() <= 1.5)


def _has_scores(cells: pd.DataFrame, key: str, name: str) -> bool:
    """Return whether a learner or dataset with a name such as `SD` or `WIN` has numbers like the others'."""
    if not says(name, headings.UNLIKE_SCORES):
        return False
    other = "dataset" if key == "learner" else "learner"
    table = _numbers(cells["text"]).groupby([cells[other], cells[key]]).mean().unstack()
    return _is_like(table[name], table[[each for each in table if not _is_summary(each)]])


def without_closing_rows(cells: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    def is_closing(name: str) -> bool:
        # `50%` and `Gain in %` are summaries, but `KDD 10%` is a dataset.
        share = name.endswith("%") and not re.search(r"[A-Za-z].*[0-9] ?%$", name)
        return _is_summary(name) or says(name, headings.CLOSING_SUMMARY) or share

    last_first = cells["dataset"].unique()[::-1]
    closing = list(
        takewhile(lambda name: is_closing(name) and not _has_scores(cells, "dataset", name), last_first)
    )
    for name in last_first[len(closing) :][:1]:
        if says(name, "(median|total|overall) .*"):
            text = f"`{name}` is kept as a dataset. If it is a summary, list it under `drop`."
            notes.append(Note(Kind.POSSIBLE_SUMMARY, text))
    return _without(cells, "dataset", closing[::-1], notes)


def without_summaries(cells: pd.DataFrame, options: Table, notes: list[Note]) -> pd.DataFrame:
    for key in [key for key in ("dataset", "repeat", "fold") if key in cells]:
        if cells[key].nunique() > 1:
            names = filter(_is_summary, cells[key].unique())
            gone = [name for name in names if not (key == "dataset" and _has_scores(cells, key, name))]
            cells = _without(cells, key, gone, notes)
    suspects = [name for name in cells["learner"].unique() if says(name, headings.SUMMARY)]
    suspects = [
        name for name in suspects if not options.columns.score and not _has_scores(cells, "learner", name)
    ]
    # `mean` or `max` may name a way to combine classifiers, so the numbers must give them away.
    kept = [name for name in suspects if _is_no_summary(cells, name, suspects)]
    if kept and options.drop:
        raise UserError(
            f"`{kept[0]}` may be a learner, or a summary that includes what `drop` names. "
            "List it under `drop` too, or list all columns of scores under `columns.score`."
        )
    for name in kept:
        text = f"`{name}` is kept as a learner, since it is not that of the others (`drop`)."
        notes.append(Note(Kind.POSSIBLE_SUMMARY, text))
    return _without(cells, "learner", [name for name in suspects if name not in kept], notes)


def _is_summary(name: str) -> bool:
    """Tell a summary by its name. In capitals, ALL is a well-known dataset on leukaemia."""
    return says(name, headings.SUMMARY) and name != "ALL"


def _is_no_summary(cells: pd.DataFrame, name: str, suspects: list[str]) -> bool:
    if cells["learner"].isin(suspects).all():
        return True
    if says(name, "rank|ranking"):
        ranks = pd.to_numeric(_first_numbers(cells["text"][cells["learner"] == name]))
        return not ranks.dropna().between(1, cells[["dataset", "learner"]].nunique().max()).all()
    if (cells.loc[cells["learner"] == name, "text"] == UNCOMPUTED).any():
        return False
    formulas = [formula for word in words(name).split() for formula in _FORMULAS.get(word, [])]
    if not formulas or "rank" in words(name):
        return False
    number = _first_numbers(cells["text"])
    keys = [cells[key] for key in ("dataset", "repeat", "fold", "learner") if key in cells]
    table = pd.to_numeric(number).groupby(keys).first().unstack()
    others = table.drop(columns=suspects)
    digits = number.str.partition(".")[2].str.len().groupby(cells["learner"]).max()
    rounding = 0.51 * (10.0 ** -digits[name] + 10.0 ** -digits[others.columns].min()) + 1e-9
    return all((table[name] - others.agg(formula, axis=1)).abs().max() > rounding for formula in formulas)


def _first_numbers(texts: pd.Series) -> pd.Series:
    return texts.str.extract(r"(-?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?)")[0].str.replace(",", ".")


def _numbers(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(_first_numbers(texts))


def _typical(texts: pd.Series) -> float:
    return float(_numbers(texts).abs().mean())


def _without(cells: pd.DataFrame, key: str, names: list[str], notes: list[Note]) -> pd.DataFrame:
    if names:
        text = f"Left out, as summaries and not {key}s: {listing(names)}. Rename any that is one."
        notes.append(Note(Kind.SUMMARY, text))
    return cells[~cells[key].isin(names)]
