"""The scores of one metric as fractions, with higher being better."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmap import metrics
from benchmap.compare.table import headings
from benchmap.compare.table.direction import Group
from benchmap.errors import UserError, counted, listing
from benchmap.metrics import METRICS, Metric
from benchmap.notes import Kind, Note

_CODES_FOR_GAPS = (-1, -9, -99, -999, -9999)
_LARGEST_USUAL_LOSS = 10
"""The log loss of a guess among 22,000 classes."""


@dataclass(frozen=True)
class Clues:
    """The hints that tell errors in percent from losses, which the numbers alone cannot do."""

    texts: list[str]
    """Headings, titles and the file's name."""
    percent_if_unsure: bool | None

    def metrics_of(self, group: Group) -> list[Metric]:
        """Return the group's metric, or else those of its direction that the texts mention."""
        found = [each for text in [group.name, *self.texts] for each in metrics.mentioned(text)]
        return (
            [group.metric]
            if group.metric
            else [m for m in found if m.higher_is_better == group.higher_is_better]
        )


def in_our_units(group: Group, declared: bool | None, clues: Clues, notes: list[Note]) -> pd.DataFrame:
    """Return the cells, with `percent` saying whether they were divided. `declared` is the user's choice."""
    cells, higher = group.cells, group.higher_is_better
    scores, known, likely = cells["score"], cells["score"].dropna(), clues.metrics_of(group)
    are_ranks = known.max() > 1 and _are_ranks(cells)
    if are_ranks and higher and not group.metric:
        raise UserError("it holds ranks, so lower is better. Set `higher_is_better: false`.")
    percent, is_no_share = declared, bool(likely) and not any(each.is_share for each in likely)
    if percent is None:
        _check_codes(cells, min((each.low for each in likely), default=0))
        percent = not are_ranks and _is_percent(cells, higher, likely, clues)
        if not is_no_share:
            _check_one_unit(cells, percent, higher)
        if known.abs().max() > 100 and not percent:
            text = "Some scores exceed 100, so none is read as a percentage. Check `compare.rope`."
            notes.append(Note(Kind.ODD_SCORES, text))
    unit = 100 if percent else 1
    if declared is None and group.metric:
        _check_range(group, group.metric, unit)
    if percent and known.min() < -100:
        line = cells.loc[scores < -100, "line"].iloc[0]
        raise UserError(f"line {line} holds a score below -100%. Empty it if it stands for a missing one.")
    if higher and not is_no_share:
        _note_odd_scores(cells, percent, notes)
    if higher and group.metric in (None, METRICS["roc_auc"]):
        scores = _without_false_zeros(group, unit, notes)
    if percent:
        text = "The scores are read as percentages, and divided by 100. If not, set `percent: false`."
        notes.append(Note(Kind.PERCENT, text))
    if higher and not group.metric and known.min() >= 0 and known.median() / unit < 0.35:
        text = "These scores are low. If they are errors, set `higher_is_better: false`."
        notes.append(Note(Kind.ODD_SCORES, text))
    return cells.assign(
        score=(1 if higher else -1) * scores / unit + 0.0,
        sd=cells["sd"] / unit,
        percent=percent,
        scale="relative" if not are_ranks and _has_units(group, likely, percent) else "scores",
    )


def _has_units(group: Group, likely: list[Metric], percent: bool) -> bool:
    """Tell whether the scores' size depends on each dataset's units, as that of an RMSE does."""
    if group.higher_is_better or any(each.counterpart != "any" for each in likely):
        return any(each.has_units for each in likely) and not percent
    # The heading says no more than `error` or `loss`. No error rate exceeds 100, and no log loss.
    named = [
        each for name in group.cells["metric"].dropna().unique() for each in metrics.mentioned(str(name))
    ]
    return any(each.has_units for each in named) or bool(group.cells["score"].max() > 100)


def _are_ranks(cells: pd.DataFrame) -> bool:
    scores = cells["score"]
    by_dataset = scores.groupby([cells[key] for key in ("dataset", "repeat", "fold")], dropna=False)
    learners = by_dataset.transform("count")
    return np.allclose(by_dataset.transform("sum"), learners * (learners + 1) / 2) or any(
        by_dataset.rank(method).equals(scores) for method in ("min", "dense")
    )


def _is_percent(cells: pd.DataFrame, higher_is_better: bool, likely: list[Metric], clues: Clues) -> bool:
    known = cells["score"].dropna()
    largest, mostly = known.abs().max(), (known > 1).mean() > 0.5
    rate, no_rate = any(each.is_share for each in likely), any(not each.is_share for each in likely)
    if cells["percent"].any():
        return True
    if no_rate and not rate:
        return False
    # Errors can all be below 1%, but accuracies under `%` that are all below 1 are fractions.
    marked = any(re.search(headings.PERCENT, text) for text in clues.texts) and (
        mostly or not higher_is_better
    )
    if marked and largest <= 100:
        return True
    if higher_is_better or not 1 < largest <= 100:
        return bool(mostly and largest <= 100)
    if bool(mostly) == rate and not no_rate:
        return rate
    if mostly and clues.percent_if_unsure is not None:
        return clues.percent_if_unsure
    if mostly and largest > _LARGEST_USUAL_LOSS and not no_rate:
        return True
    first = cells[cells["score"].abs() > 1].iloc[0]
    raise UserError(
        f"line {first['line']}: {first['score']:g} for `{first['learner']}` may be an error in percent or a "
        "loss. Set `percent: true` to divide all scores by 100, or `percent: false` to keep them."
    )


def _check_range(group: Group, metric: Metric, unit: int) -> None:
    scores = group.cells["score"] / unit
    if (outside := (scores < metric.low - 1e-9) | (scores > metric.high + 1e-9)).any():
        first = group.cells[outside].iloc[0]
        raise UserError(
            f"line {first['line']}: {first['score']:g} for `{first['learner']}` cannot be a value of "
            f"`{group.name}`. Empty it if the run failed, or set `percent` if it is right."
        )


def _without_false_zeros(group: Group, unit: int, notes: list[Note]) -> pd.Series:
    """Make a gap of an AUC that is 0 on a whole dataset, as some tools write when they cannot compute it."""
    cells, scores = group.cells, group.cells["score"]
    never = scores.abs().groupby([cells["dataset"], cells["learner"]]).transform("max") == 0
    never &= scores.groupby(cells["dataset"]).transform("max") > unit / 2
    if not never.any():
        return scores
    datasets = cells[never].groupby("learner")["dataset"].unique()
    where = listing(
        f"`{name}` on {counted(len(each), 'dataset')} ({listing(each, 4)})" for name, each in datasets.items()
    )
    fate = "so it is taken for a gap" if group.metric else "which is kept; empty it if the run failed"
    notes.append(Note(Kind.ODD_SCORES, f"A score of exactly 0 may stand for none, {fate}: {where}."))
    return scores.mask(never) if group.metric else scores


def _check_codes(cells: pd.DataFrame, lowest: float) -> None:
    negative = cells[cells["score"] < (-1 if lowest == -1 else 0)]
    if 0 < len(negative) < cells["score"].count() / 2 and negative["score"].isin(_CODES_FOR_GAPS).all():
        first = negative.iloc[0]
        raise UserError(
            f"line {first['line']}: {first['score']:g} for `{first['learner']}` may stand for a missing "
            "score. Empty it if so, or set `percent` if it is right."
        )


def _note_odd_scores(cells: pd.DataFrame, percent: bool, notes: list[Note]) -> None:
    """Note scores that look wrong. A correct table can have them too, so they are no errors."""
    shares = cells["score"] / cells["score"].groupby(cells["dataset"]).transform("median")
    far = shares.groupby(cells["learner"]).median().loc[lambda share: ~share.between(0.1, 10)].dropna().index
    small = cells[percent & cells["score"].between(0, 1, "right") & (shares < 0.05)]
    if len(far):
        text = f"Far from the other learners, and perhaps no scores (`drop`): {listing(far)}."
        notes.append(Note(Kind.ODD_SCORES, text))
    if len(small):
        text = (
            f"{counted(len(small), 'score')} of 1% or less could be in fractions, on line "
            f"{listing(small['line'].unique(), most=4)}."
        )
        notes.append(Note(Kind.ODD_SCORES, text))


def _check_one_unit(cells: pd.DataFrame, percent: bool, higher_is_better: bool) -> None:
    """Refuse mixed units, since a learner in fractions among percentages would silently lose everywhere."""
    scores = cells["score"].abs()
    for key in ("learner", "dataset") if higher_is_better else ("learner",):
        largest = scores.groupby(cells[key]).max()
        small, large = largest.index[largest.between(0, 1, "right")], largest.index[largest > 10]
        if len(small) and len(large):
            raise UserError(
                f"the {key} `{small[0]}` seems to be in fractions, and `{large[0]}` in percent. Convert one, "
                "or set `percent` if they are right."
            )
    if (bare := ~cells["percent"] & scores.between(0, 1, "right")).any() and cells["percent"].any():
        raise UserError(
            f"line {cells['line'][bare].iloc[0]}: {scores[bare].iloc[0]:g} has no % sign, as others have, "
            "and may be a fraction. Convert it, or set `percent: true` if it is right."
        )
    typical = scores.groupby(cells["learner"]).median()
    if higher_is_better and typical.max() > 100 >= typical.min() > 0:
        raise UserError(
            f"`{typical.idxmax()}` is far above `{typical.idxmin()}`. List it under `drop` if it holds no "
            "scores, or set `percent: false` if it does."
        )
    if higher_is_better and (strays := (scores > 1) & (not percent)).any() and strays.mean() < 0.2:
        stray = cells[strays].iloc[0]
        raise UserError(
            f"line {stray['line']}: {stray['score']:g} for `{stray['learner']}` is above 1, unlike most "
            "scores. Correct it, or set `percent: false` if it is right."
        )
