"""A wide table, which has a column for each learner, or for each dataset."""

import re
from collections import Counter

import pandas as pd

from benchmap import metrics
from benchmap.compare.table import extras, headings, roles
from benchmap.compare.table.headings import says
from benchmap.compare.table.rows import Parts, Rows, check_size
from benchmap.config import limits
from benchmap.config.analysis import Table
from benchmap.errors import UserError, config_line, listing
from benchmap.notes import Kind, Note


def wide_rows(parts: Parts, options: Table, notes: list[Note]) -> Rows:
    named, values = dict(parts.named), parts.values
    turned = options.rows == "learners" or ("learner" in named and not options.rows)
    down, across = ("learner", "dataset") if turned else ("dataset", "learner")
    labels = named.pop("dataset", named.pop("learner", None))
    if labels is None:
        raise UserError(
            "no column names the datasets. Add one called `dataset`, or name it with `columns.dataset`."
        )
    if turned:
        notes.append(
            Note(Kind.LAYOUT, "Its rows are read as learners, and its columns as datasets (`rows`).")
        )
    _check_size(labels.nunique(), len(options.columns.score or values.columns) - len(parts.dropped), turned)
    if options.columns.score:
        chosen = {name: name for name in options.columns.score}
        spreads = extras.spreads_of(options.columns.score, values)
        heading = _shared_metric(options.columns.score)
        parts.check_metric([heading], options)
    else:
        if remarks := [
            name for name in values if name not in parts.dropped and roles.is_remark(values, name)
        ]:
            text = f"Left out, as dates, times or remarks: {listing(remarks)}. Rename any that holds scores."
            notes.append(Note(Kind.DROPPED_COLUMNS, text))
        values = values.drop(columns=remarks)
        _check_is_wide(parts, labels, values.drop(columns=parts.dropped), options)
        scores, spreads = extras.sort_columns(values, options, notes)
        chosen, heading = _of_one_metric(scores, parts, options, notes)
    stems = set(options.drop) - set(parts.dropped)
    columns = [
        pd.DataFrame({**named, down: labels, across: name, "spread": spreads.get(column, "")}).assign(
            text=values[column].mask(_failed(column, parts), "failed")
        )
        for column, name in chosen.items()
        if headings.learner_in(column) not in stems
    ]
    if not columns:
        raise UserError("it holds no column of scores.")
    cells = extras.without_closing_rows(pd.concat(columns).reset_index(names="line"), notes)
    titles = [str(labels.name), *["%"] * all(re.search(headings.PERCENT, column) for column in chosen)]
    if not heading and not turned and sum(map(bool, map(metrics.mentioned, chosen))) > len(chosen) / 2:
        titles.append(", ".join(chosen))
    return Rows(cells, heading, titles)


def _check_size(rows: int, columns: int, turned: bool) -> None:
    """Refuse a table before the work on each column. A spread and a rank may stand beside every learner."""
    across = columns if columns > 3 * (limits.TABLE_DATASETS if turned else limits.TABLE_LEARNERS) else 0
    down = rows if rows > 10 + (limits.TABLE_LEARNERS if turned else limits.TABLE_DATASETS) else 0
    check_size(*((across, down) if turned else (down, across)), 0)


def _failed(column: str, parts: Parts) -> pd.Series:
    """Return where a column has no result, by the row's status or by its own, as in `knn_status`."""
    failed = pd.Series(False, parts.values.index)
    for name, rows in parts.failures.items():
        if headings.owner(name, "status|state", list(parts.values)) in (None, column):
            failed |= rows
    return failed


def _check_is_wide(parts: Parts, labels: pd.Series, values: pd.DataFrame, options: Table) -> None:
    """Refuse a table whose headings are folds or metrics, or whose rows another column tells apart."""
    folds = [name for name in values if says(name, headings.FOLD_COLUMN)]
    if says(str(labels.name), "(resample|fold|seed|run|split|repeat)s"):
        folds += [name for name in values if name.isdecimal()]
    scores = [
        name
        for name in values
        if headings.names_only_a_score(name) and metrics.RANK not in metrics.mentioned(name)
    ]
    repeats = pd.DataFrame(parts.named).duplicated().mean() > 0.25
    is_recurring = (
        values[name].nunique() <= len(values) / 2 and roles.is_text(values[name]) for name in values
    )
    if len(folds) > 1 and not options.rows:
        cause = f"its columns {listing(folds, most=3)} are folds or resamples of one learner"
    elif len(scores) > 1 and len(scores) >= values.shape[1] / 2 and not options.rows:
        cause = f"its columns {listing(scores, most=3)} hold metrics, and not learners or datasets"
    elif (repeats or (scores and not options.rows)) and any(is_recurring):
        cause = "it seems to have a row for each dataset and learner"
    elif repeats and (scores or any(roles.is_text(values[name]) for name in values)):
        cause = f"`{labels[labels.duplicated()].iloc[0]}` comes on several rows"
    else:
        return
    wide = "" if repeats else " If it is a wide table after all, set `rows`."
    raise UserError(f"{cause}. {roles.suggestion(parts.frame, options.columns)}{wide}")


def _shared_metric(columns: list[str]) -> str:
    if len(columns) == 1 and headings.names_only_a_score(columns[0]):
        return columns[0]
    found = {parts and parts[1].lower(): parts for parts in map(headings.name_and_metric, reversed(columns))}
    return parts[1] if len(found) == 1 and (parts := found.popitem()[1]) else ""


def _of_one_metric(
    columns: list[str], parts: Parts, options: Table, notes: list[Note]
) -> tuple[dict[str, str], str]:
    """Return each column's learner, and their shared metric. `knn_acc` and `knn_f1` are one learner."""
    split = {column: found for column in columns if (found := headings.name_and_metric(column))}
    offered = list(dict.fromkeys(metric for _, metric in split.values()))
    if (
        len(offered) < 2
        or sum(count > 1 for count in Counter(name for name, _ in split.values()).values()) < 2
    ):
        parts.check_metric([shared] if (shared := _shared_metric(columns)) else [], options)
        return dict(zip(columns, columns, strict=True)), shared
    if options.metric is None:
        line = config_line("metric", offered[0])
        raise UserError(
            f"its columns hold several metrics: {listing(offered)}. Name one with `metric`, as in {line}."
        )
    parts.check_metric(offered, options)
    chosen = {
        column: name for column, (name, metric) in split.items() if metric.lower() == options.metric.lower()
    }
    text = (
        f"Left out, as they do not name the metric `{options.metric}`: "
        f"{listing(c for c in columns if c not in chosen)}."
    )
    notes.append(Note(Kind.DROPPED_COLUMNS, text))
    return chosen, options.metric
