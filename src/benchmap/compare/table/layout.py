"""A results table, wide or long, as one row for each of its scores."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmap.compare.table import averages, entries, extras, headings, roles, sheets, status
from benchmap.compare.table.headings import says
from benchmap.compare.table.long import long_rows
from benchmap.compare.table.rows import ANALYSIS, FACTS, KEYS, Parts, Rows, check_size
from benchmap.compare.table.wide import wide_rows
from benchmap.config.analysis import Table
from benchmap.errors import UserError, config_line, counted, listing, suggest
from benchmap.metrics import words
from benchmap.notes import Kind, Note

_PARTS = r"train(ing)?|val(id(ation)?)?|dev"
_FOLD_AND_REPEAT = r"(?i)^(?=.*fold[ _]?(?P<fold>[0-9]+))(?=.*rep(?:eat)?[ _]?(?P<repeat>[0-9]+))"


def lengthen(frame: pd.DataFrame, options: Table, notes: list[Note]) -> Rows:
    """Return the rows with `KEYS`, `FACTS`, pool, metric, score, sd, percent, tried, line and counts_repeats.

    `tried` is whether even a gap stands for a run: it has a row of its own, or a word such as `timeout`.
    `counts_repeats` is whether a column is called `repeat` or the like, and not `seed` or `run`.
    `frame` holds text, and its index holds the line numbers.
    """
    frame = frame.apply(_plain).rename(columns=headings.plain)
    facts = frame.drop(columns=options.drop, errors="ignore").reindex(columns=FACTS).replace("", np.nan)
    frame = frame.drop(columns=[name for name in FACTS if name not in options.drop], errors="ignore")
    if set(ANALYSIS) <= set(frame):
        frame = frame.drop(columns=[name for name in ANALYSIS if name not in options.drop])
    parts, found = _parts(frame, options, notes)
    is_long = {"dataset", "learner"} <= found.keys()
    rows = (long_rows if is_long else wide_rows)(parts, options, notes)
    cells = rows.cells
    check_size(cells["dataset"].nunique(), cells["learner"].nunique(), len(cells))
    _check_folds(cells, options)

    cells = extras.without_summaries(cells, options, notes)
    parsed = entries.parse(cells["text"], "line " + cells["line"].astype(str) + ", " + cells["learner"])
    if "spread" in cells:
        parsed["sd"] = parsed["sd"].fillna(pd.to_numeric(cells["spread"].str.replace(",", "."), "coerce"))
    cells = averages.without_unnamed_average(cells.join(parsed), notes)
    for key in ("dataset", "learner"):
        if (blank := cells[key] == "").any():
            raise UserError(f"line {cells['line'][blank.idxmax()]} names no {key}. Name it, or remove it.")
    cells = cells.assign(tried=entries.are_failures(cells["text"]) | is_long).join(facts, on="line")
    cells = cells.reindex(
        columns=[*KEYS, "pool", "metric", "score", "sd", "percent", "tried", "line", *FACTS]
    )
    return replace(rows, cells=cells.assign(counts_repeats=says(found.get("repeat", ""), headings.REPEAT)))


def _parts(whole: pd.DataFrame, options: Table, notes: list[Note]) -> tuple[Parts, roles.Roles]:
    """Split the table into labels, values and failures, without the rows that the user leaves out."""
    dropped = [name for name in options.drop if name in whole]
    frame, declared = roles.with_declared(whole.drop(columns=dropped), options.columns)
    endings = frame.drop(columns=[*declared.values(), *options.columns.score])
    failures = status.failures(endings, options.drop, notes)
    frame = frame.drop(columns=list(failures))
    found = roles.find(frame, declared, options.columns)
    if len(options.columns.score) == 1 and not {"dataset", "learner"} <= found.keys():
        lacking = "dataset" if "dataset" not in found else "learner"
        raise UserError(f"no column names the {lacking}s. {roles.suggestion(frame, options.columns)}")
    if len(labels := [name for name in frame if name in found.values()]) > 1:
        frame[labels] = sheets.unmerged(frame[labels], notes)
    frame = _without_dropped_rows(frame, found, options, dropped, notes)
    if "metric" in found:
        frame = _of_the_metric(frame, found, options, notes)
    named = _with_folds_and_repeats({role: frame[name] for role, name in found.items()})
    # A dropped column stays among the values of a wide table, where its spread and ranks must follow it.
    values = pd.concat([frame.drop(columns=labels), whole.loc[frame.index, dropped]], axis="columns")
    values = values[[name for name in whole if name in values]]
    failures = {name: failed[frame.index] for name, failed in failures.items()}
    return Parts(frame, named, values, dropped, failures), found


def _without_dropped_rows(
    frame: pd.DataFrame, found: roles.Roles, options: Table, dropped: list[str], notes: list[Note]
) -> pd.DataFrame:
    """Apply the names under `drop` to the labels, or else to a column of words such as the problem's type."""
    labels = frame[list(found.values())]
    gone = labels.isin(options.drop).any(axis="columns")
    is_wide = not {"dataset", "learner"} <= found.keys()
    stems = {headings.learner_in(name) for name in frame if is_wide and name not in labels}
    for name in options.drop:
        if name in dropped or name in stems or (labels == name).any(axis=None):
            continue
        holding = [column for column in frame if (frame[column] == name).any()]
        in_headings = is_wide and any(f" {words(name)} " in f" {words(column)} " for column in frame)
        if len(holding) != 1 or in_headings:
            known = [*frame.columns, *pd.unique(labels.to_numpy().ravel())]
            raise UserError(
                f"`drop` names `{name}`, which is no column, learner or dataset. {suggest(name, known)}"
            )
        gone |= (matches := frame[holding[0]] == name)
        text = f"Left out (`drop`): {counted(int(matches.sum()), 'row')} whose `{holding[0]}` is `{name}`."
        notes.append(Note(Kind.DROPPED_ROWS, text))
    if gone.all():
        raise UserError("`drop` leaves none of its rows.")
    return frame[~gone]


def _of_the_metric(
    frame: pd.DataFrame, found: roles.Roles, options: Table, notes: list[Note]
) -> pd.DataFrame:
    """Keep the rows of the chosen metric. Without a choice, each dataset must have a single one."""
    names, datasets = frame[found["metric"]], frame[found.get("dataset", found["metric"])]
    if options.metric in set(names):
        chosen = names.str.lower() == str(options.metric).lower()
        if "dataset" in found and len(lost := datasets[~datasets.isin(datasets[chosen])].unique()):
            notes.append(
                Note(Kind.NO_SCORES, f"Left out, having no `{options.metric}` (`metric`): {listing(lost)}.")
            )
        return frame[chosen]
    spellings = names.str.lower().where(names != "")
    if (spellings.groupby(datasets).nunique().max() if "dataset" in found else spellings.nunique()) > 1:
        offered = list(names[names != ""].unique())
        fix = suggest(options.metric, offered) if options.metric else ""
        raise UserError(
            f"it holds several metrics: {listing(offered)}. "
            + (fix or f"Name one with `metric`, as in {config_line('metric', offered[0])}.")
        )
    return frame


def _with_folds_and_repeats(named: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Split labels such as caret's `Fold1.Rep2`."""
    if len(given := {"fold", "repeat"} & named.keys()) == 1:
        numbers = named[given.pop()].str.extract(re.compile(_FOLD_AND_REPEAT))
        if numbers.notna().all(axis=None):
            return named | dict(numbers.items())
    return named


def _plain(column: pd.Series) -> pd.Series:
    marked = column.str.startswith(("\\", "**"))
    return column.mask(marked, column[marked].map(headings.plain)) if marked.any() else column


def _check_folds(cells: pd.DataFrame, options: Table) -> None:
    for key in {"repeat", "fold"} & set(cells):
        if parts := [name for name in cells[key].unique() if says(name, _PARTS)]:
            line = config_line("drop", [*options.drop, *parts])
            raise UserError(f"`{parts[0]}` is no {key}, and would be averaged in. Write {line}.")
