"""Which metric each score of a table has, and whether higher is better in it."""

from dataclasses import dataclass

import pandas as pd

from benchmap import metrics
from benchmap.compare.table import headings
from benchmap.compare.table.headings import says
from benchmap.compare.table.rows import Rows
from benchmap.config.analysis import Table
from benchmap.errors import UserError, listing
from benchmap.metrics import Metric
from benchmap.notes import Kind, Note

_CHOOSE = "Write `higher_is_better: false` if it is, or else `higher_is_better: true`."
# These words say little in a longer title, as in `Ranking of credit risk models`.
_COMMON_WORDS = (metrics.RANK, metrics.TIME, metrics.COST, metrics.MISTAKES)


@dataclass(frozen=True)
class Group:
    """The scores of one metric."""

    name: str
    """The table's own word for it, if it has any."""
    metric: Metric | None
    higher_is_better: bool
    cells: pd.DataFrame


def groups(rows: Rows, options: Table, notes: list[Note]) -> list[Group]:
    """Split the cells by metric. The scores' own heading outweighs a column of metrics, and that a title."""
    parts = dict(iter(rows.cells.groupby(_names(rows), sort=False)))
    known = {name: _known(name, rows.heading, cells["score"]) for name, cells in parts.items()}
    said = options.higher_is_better
    ways = {each.higher_is_better if each else None for each in known.values()}
    # Beside known metrics, `higher_is_better` is for the unknown ones.
    if said is not None and None not in ways and ways != {said}:
        name, way = next(
            (name, each.higher_is_better)
            for name, each in known.items()
            if each and each.higher_is_better != said
        )
        contrary = f"{'higher' if way else 'lower'} is better in `{name}`"
        if len(ways) > 1 or not options.columns.score:
            overrule = (
                "head the scores `error`" if len(ways) > 1 else "name their column under `columns.score` too"
            )
            raise UserError(
                f"{contrary}. Leave `higher_is_better` out. If the scores are something else, {overrule}."
            )
        notes.append(
            Note(Kind.ODD_SCORES, f"By its name, {contrary}, but `higher_is_better` says otherwise.")
        )
        known = dict.fromkeys(known)
    found = []
    for name, metric in known.items():
        if metric is None and said is None:
            _check_no_doubt(name, rows.titles, is_alone=len(parts) == 1)
        found.append(
            Group(name, metric, metric.higher_is_better if metric else said is not False, parts[name])
        )
    if len(found) > 1:
        counts = (f"{each.name} ({each.cells['dataset'].nunique()})" for each in found)
        text = (
            f"The metric differs by dataset: {listing(counts)}. Ranks, wins and relative leads hold, but "
            "a mean score mixes their units."
        )
        notes.append(Note(Kind.MIXED_METRICS, text))
    if negated := [f"`{each.name}`" if each.name else "it" for each in found if not each.higher_is_better]:
        text = (
            f"Lower is better in {listing(negated)}, so the results hold the negated values "
            "(`higher_is_better`)."
        )
        notes.append(Note(Kind.NEGATED, text))
    return found


def _names(rows: Rows) -> pd.Series:
    """Return the name of each cell's metric, in one spelling for each dataset."""
    cells, own = rows.cells, metrics.mentioned(rows.heading)
    written = cells["metric"].astype("str").replace("", None)
    given = written.groupby(cells["dataset"]).transform("first").fillna("")
    given = given.groupby(given.str.lower()).transform("first")
    if not own:
        return given.replace("", rows.heading)
    # A column of errors holds the error in each dataset's metric.
    is_error = own[-1].title in ("error", "loss") and given.nunique() > 1
    return given + " error" if is_error else pd.Series(rows.heading, cells.index)


def _known(name: str, heading: str, scores: pd.Series) -> Metric | None:
    """Return the metric, turned round if all its values have the other sign. Two that disagree give none."""
    found = metrics.mentioned(heading) or metrics.mentioned(name)
    if len({each.higher_is_better for each in found}) != 1:
        return None
    metric, values = found[0], scores.dropna()
    if metric == metrics.ERROR and (
        losses := [each for each in metrics.mentioned(name) if not each.is_share]
    ):
        metric = losses[0]
    is_loss = metric.low == 0 and not metric.higher_is_better
    if values.any() and ((is_loss and values.max() <= 0) or (metric.is_negated_loss and values.min() >= 0)):
        return metric.negated()
    return metric


def _check_no_doubt(name: str, titles: list[str], is_alone: bool) -> None:
    """Refuse to rank an unknown metric upward where anything speaks against that."""
    if name.startswith(metrics.NEGATED):
        return
    if metrics.mentioned(name) or not (is_alone or says(name, headings.GENERIC_SCORE)):
        raise UserError(f"it is not known whether lower is better in `{name}`. {_CHOOSE}")
    for title in titles:
        found = metrics.mentioned(title)
        telling = [each for each in found if each not in _COMMON_WORDS or headings.names_only_a_score(title)]
        if telling and not any(each.higher_is_better for each in found):
            raise UserError(f"its title `{title}` says that lower is better. {_CHOOSE}")
