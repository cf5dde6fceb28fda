"""A long table, which has a row for each dataset and learner, or for each of their folds."""

import pandas as pd

from benchmap import metrics
from benchmap.compare.table import entries, headings, roles
from benchmap.compare.table.headings import says
from benchmap.compare.table.rows import Parts, Rows, check_size
from benchmap.config.analysis import Table
from benchmap.errors import UserError, config_line, listing
from benchmap.notes import Kind, Note

# A standard error is no standard deviation.
_SPREAD = rf"(?!.*\bstd err)(.* )?({headings.SPREAD})( .*)?"
_NOT_ON_TEST_DATA = r"(.* )?(train(ing)?|val(id(ation)?)?)( .*)?"


def long_rows(parts: Parts, options: Table, notes: list[Note]) -> Rows:
    labels, values = pd.DataFrame(parts.named), parts.values.drop(columns=parts.dropped)
    check_size(labels["dataset"].nunique(), labels["learner"].nunique(), len(labels))
    failed = pd.Series(False, labels.index)
    for each in parts.failures.values():
        failed |= each
    kept = ~_superseded(labels, failed)
    # Scripts often write a 0, or the last value so far, for a run that failed.
    labels, values = labels[kept], values[kept].mask(failed[kept], "", axis="index")
    _check_rows_differ(labels, parts, options)

    folds = options.columns.score or [name for name in values if says(name, headings.FOLD_COLUMN)]
    if len(folds) > 1 and "fold" not in labels and (options.columns.score or options.metric not in values):
        parts.check_metric([], options)
        text = f"The scores are those of the columns {listing(folds, most=3)}, one for each fold."
        notes.append(Note(Kind.LAYOUT, text))
        cells = pd.concat(labels.assign(fold=name, text=values[name]) for name in folds)
        return Rows(cells.reset_index(names="line"), " ".join(folds))

    parts.check_metric(options.columns.score or list(values), options)
    spreads = [name for name in values if says(name, _SPREAD)]
    numeric = [
        name
        for name, column in values.items()
        if name not in spreads and entries.are_scores(column).any() and not says(name, headings.COUNTER)
    ]
    likely = options.columns.score or _likely(numeric, values, "metric" in labels, options)
    if len(likely) != 1:
        example = (
            f", as in {config_line('metric', likely[0])}" if likely and not options.columns.score else ""
        )
        raise UserError(
            "its column of scores is in doubt. Name it with `metric`: "
            f"{listing(likely or values, 20)}{example}."
        )
    if len(numeric) > 1 and not options.columns.score:
        notes.append(Note(Kind.LAYOUT, f"The scores are those of the column `{likely[0]}` (`metric`)."))
    own = [name for name in spreads if len(numeric) == 1 or headings.owner(name, headings.SPREAD, likely)]
    spread = {"spread": values[own[0]]} if len(own) == 1 else {}
    return Rows(labels.assign(text=values[likely[0]], **spread).reset_index(names="line"), likely[0])


def _likely(numeric: list[str], values: pd.DataFrame, names_metrics: bool, options: Table) -> list[str]:
    """Return the columns that may hold the scores, of the first kind that the table has."""
    if options.metric in values:
        return [str(options.metric)]
    named = {
        name: found[-1]
        for name in numeric
        if (found := metrics.mentioned(name)) and metrics.TIME not in found
    }
    generic = [name for name in numeric if says(name, headings.GENERIC_SCORE)]
    if options.higher_is_better is False:
        kinds = [[name for name in named if not named[name].higher_is_better], generic]
    else:
        kinds = [generic * names_metrics, [name for name in numeric if says(name, headings.SCORE)]]
        kinds += [list(named)] * all(
            name in named or metrics.TIME in metrics.mentioned(name) for name in numeric
        )
    likely = next(filter(None, kinds), numeric)
    return [name for name in likely if not says(name, _NOT_ON_TEST_DATA)] or likely


def _superseded(labels: pd.DataFrame, failed: pd.Series) -> pd.Series:
    """Find the failed runs that were started again, or that ended before they could be named."""
    if not failed.any():
        return failed
    is_again = labels.loc[failed.sort_values(kind="stable").index].duplicated().reindex(labels.index)
    return failed & (is_again | (labels[["dataset", "learner"]] == "").any(axis="columns"))


def _check_rows_differ(labels: pd.DataFrame, parts: Parts, options: Table) -> None:
    """Ask for `columns` where most rows have the labels of another. A few such rows are named later."""
    if (repeated := labels.duplicated(keep=False)).mean() > 0.5 and parts.values.shape[1] > 1:
        first = labels[repeated].iloc[0]
        raise UserError(
            f"`{first['dataset']}` has more than one score for `{first['learner']}`, so another column must "
            f"tell the folds, repeats or learners apart. {roles.suggestion(parts.frame, options.columns)}"
        )
