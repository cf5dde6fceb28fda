"""A results table, wide or long, as one row for each of its scores."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from benchmap.compare.table import averages, entries, extras, headings, sheets
from benchmap.compare.table.headings import says
from benchmap.config import limits
from benchmap.config.analysis import Table
from benchmap.errors import UserError, listing, suggest
from benchmap.notes import Kind, Note

KEYS = ["dataset", "learner", "repeat", "fold"]
FACTS = ["test_share", "copy_of"]
"""Columns of compare/scores.csv that say something of a row's dataset."""
_PARTS = r"train(ing)?|val(id(ation)?)?|dev"

Named = dict[str, pd.Series]
"""The columns that say where a score belongs, by their role."""
Titled = tuple[pd.DataFrame, list[str]]


def lengthen(frame: pd.DataFrame, options: Table, notes: list[Note]) -> tuple[pd.DataFrame, list[str]]:
    """`KEYS`, `FACTS`, pool, score, sd, percent, tried, line and counts_repeats, and the scores' headings.

    `tried` is whether even a gap stands for a run: it has a row of its own, or a word such as `timeout`.
    `counts_repeats` is whether a column is called `repeat` or the like, and not `seed` or `run`.
    `frame` holds text, and its index holds the line numbers.
    """
    frame = frame.apply(_plain).rename(columns=headings.plain)
    for name in options.drop:
        if name not in frame and not (frame == name).any(axis=None):
            raise UserError(f"`drop` names `{name}`, which is not in it. {suggest(name, frame.columns)}")
    frame = frame.drop(columns=options.drop, errors="ignore")
    facts = frame.reindex(columns=FACTS).replace("", np.nan)
    frame = frame.drop(columns=FACTS, errors="ignore")
    roles = _roles(frame)
    if len(labels := [name for name in frame if name in roles.values()]) > 1:
        frame[labels] = sheets.unmerged(frame[labels], notes)
    frame = frame[~frame[list(roles.values())].isin(options.drop).any(axis="columns")]
    if "metric" in roles:
        frame = _one_metric(frame, roles["metric"], options)
    named = {role: frame[name] for role, name in roles.items()}
    values = frame.drop(columns=list(roles.values()))
    read = _long if {"dataset", "learner"} <= roles.keys() else _wide
    cells, titles = read(named, values, options, notes)
    check_size(cells["dataset"].nunique(), cells["learner"].nunique(), len(cells))
    titles += list(named["metric"].unique()) if "metric" in named else []
    _check_headings(cells, titles, options)

    cells = extras.without_summaries(cells, bool(options.drop), notes)
    parsed = entries.parse(cells["text"], "line " + cells["line"].astype(str) + ", " + cells["learner"])
    if "spread" in cells:
        parsed["sd"] = parsed["sd"].fillna(pd.to_numeric(cells["spread"].str.replace(",", "."), "coerce"))
    cells = averages.without_unnamed_average(cells.join(parsed), notes)
    for key in ("dataset", "learner"):
        if (blank := cells[key] == "").any():
            raise UserError(f"line {cells['line'][blank.idxmax()]} names no {key}. Name it, or remove it.")
    tried = entries.are_failures(cells["text"]) | (read is _long)
    cells = cells.assign(tried=tried).join(facts, on="line")
    cells = cells.reindex(columns=[*KEYS, "pool", "score", "sd", "percent", "tried", "line", *FACTS])
    return cells.assign(counts_repeats=says(roles.get("repeat", ""), headings.REPEAT)), titles


def check_size(datasets: int, learners: int, scores: int) -> None:
    limits.check(
        datasets, limits.TABLE_DATASETS, "datasets", "Are some of them folds? Call their column `fold`."
    )
    limits.check(
        learners, limits.TABLE_LEARNERS, "learners", "If they are datasets, set `rows`; else `drop` some."
    )
    limits.check(
        scores, limits.TABLE_SCORES, "scores and gaps", "Average over the folds, or `drop` some learners."
    )


def _plain(column: pd.Series) -> pd.Series:
    marked = column.str.startswith(("\\", "**"))
    return column.mask(marked, column[marked].map(headings.plain)) if marked.any() else column


def _roles(frame: pd.DataFrame) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, pattern in headings.ROLES.items():
        matches = [name for name in frame if says(name, pattern) and _can_label(frame[name], role)]
        # Beside the datasets' names, their ids are one more fact about them.
        matches = [name for name in matches if not says(name, headings.COUNTER)] or matches
        if len(matches) > 1:
            raise UserError(
                f"both `{matches[0]}` and `{matches[1]}` could name the {role}. List one under `drop`."
            )
        if matches:
            roles[role] = matches[0]
    # Names of datasets can stand under any heading, and their numbers under one that counts.
    if "dataset" not in roles:
        rest = [name for name in list(frame)[:10] if name not in roles.values()]
        rest = [name for name in rest if not _is_remark(frame, name)][:2] or rest[:2]
        worded = [name for name in rest if _is_text(frame[name])]
        worded.sort(key=lambda name: (not says(name, "(.* )?name"), frame[name].nunique() == 1))
        counted = [name for name in rest[:1] if says(name, headings.COUNTER) and "learner" not in roles]
        if worded or counted:
            roles["dataset"] = (worded or counted)[0]
    return roles


def _is_remark(frame: pd.DataFrame, name: str) -> bool:
    """A column of dates, times or comments, or one that names each row's winner."""
    known = frame[name][~entries.are_gaps(frame[name])]
    if says(name, "year|date") and known.str.fullmatch("[0-9]{0,3}[.,][0-9]+").any():
        return False  # Datasets have these names too.
    if says(name, headings.REMARK) or known.empty:
        return says(name, headings.REMARK)
    return bool(entries.are_dates(known).all() or (set(known) <= set(frame.columns) and _is_text(known)))


def _is_text(column: pd.Series) -> bool:
    known = column[~entries.are_gaps(column)]
    return bool(len(known) and (~entries.are_scores(known)).mean() > 0.5)


def _can_label(column: pd.Series, role: str) -> bool:
    """A learner may be called `model` or `split`, but then its column holds scores."""
    if _is_text(column):
        return True
    whole = not column.str.contains(r"[.,][0-9]*[1-9]").any()
    return (
        role == "dataset"
        or (whole and column.nunique() <= max(1, len(column) / 2))
        or (whole and role != "learner")
    )


def _one_metric(frame: pd.DataFrame, column: str, options: Table) -> pd.DataFrame:
    metrics = list(frame[column].unique())
    if options.metric in metrics:
        return frame[frame[column].str.lower() == str(options.metric).lower()]
    if len({metric.lower() for metric in metrics}) > 1:
        raise UserError(f"it holds several metrics: {listing(metrics)}. Name one with `metric`.")
    return frame


def _check_metric(named: Named, offered: list[str], options: Table) -> None:
    offered = [*offered, *set(named.get("metric", []))]
    if options.metric and options.metric not in offered:
        raise UserError(f"it has no metric `{options.metric}`. {suggest(options.metric, offered)}")


def _long(named: Named, values: pd.DataFrame, options: Table, notes: list[Note]) -> Titled:
    folds = [name for name in values if says(name, r"(fold|split|cv) ?[0-9]+( test)?( score)?")]
    if len(folds) > 1 and "fold" not in named and options.metric not in values:
        _check_metric(named, [], options)
        text = f"The scores are those of the columns {listing(folds, most=3)}, one for each fold."
        notes.append(Note(Kind.LAYOUT, text))
        parts = [pd.DataFrame(named).assign(fold=name, text=values[name]) for name in folds]
        return pd.concat(parts).reset_index(names="line"), []
    _check_metric(named, list(values), options)
    spreads = [name for name in values if says(name, rf"(.* )?({headings.SPREAD})( .*)?")]
    numeric = [
        name
        for name, column in values.items()
        if name not in spreads and entries.are_scores(column).any() and not says(name, headings.COUNTER)
    ]
    usual = [headings.SCORE] if options.higher_is_better else [headings.LOSS, "score|value|result"]
    likely = next(filter(None, ([name for name in numeric if says(name, kind)] for kind in usual)), numeric)
    likely = [str(options.metric)] if options.metric in values else likely
    if len(likely) != 1:
        raise UserError(
            f"its column of scores is in doubt. Name it with `metric`: {listing(values.columns)}."
        )
    if len(numeric) > 1:
        notes.append(Note(Kind.LAYOUT, f"The scores are those of the column `{likely[0]}` (`metric`)."))
    own = [name for name in spreads if len(numeric) == 1 or headings.owner(name, headings.SPREAD, likely)]
    spread = {"spread": values[own[0]]} if len(own) == 1 else {}
    text = values[likely[0]]
    for name in [name for name in values if says(name, "status")]:
        # Scripts often write a 0 for a run that failed.
        text = text.mask(entries.are_failures(values[name]), "")
    return pd.DataFrame(named).assign(text=text, **spread).reset_index(names="line"), [likely[0]]


def _wide(named: Named, values: pd.DataFrame, options: Table, notes: list[Note]) -> Titled:
    turned = options.rows == "learners" or ("learner" in named and not options.rows)
    down, across = ("learner", "dataset") if turned else ("dataset", "learner")
    labels = named.pop("dataset", named.pop("learner", None))
    if labels is None:
        raise UserError("no column names the datasets. Add one, called `dataset`.")
    if turned:
        text = "Its rows are read as learners, and its columns as datasets (`rows`)."
        notes.append(Note(Kind.LAYOUT, text))
    # Before the work on each column. A spread and a rank may stand beside every learner.
    if not turned and values.shape[1] > 3 * limits.TABLE_LEARNERS:
        check_size(0, values.shape[1], 0)
    if remarks := [name for name in values if _is_remark(values, name)]:
        text = f"Left out, as dates, times or remarks: {listing(remarks)}. Rename any that holds scores."
        notes.append(Note(Kind.DROPPED_COLUMNS, text))
    scores, spreads = extras.sort_columns(values.drop(columns=remarks), notes)
    chosen, titles = _of_one_metric(scores, named, options)
    if unused := [name for name in scores if name not in chosen]:
        text = f"Left out, as they do not name the metric `{options.metric}`: {listing(unused)}."
        notes.append(Note(Kind.DROPPED_COLUMNS, text))
    parts = [
        pd.DataFrame(
            {**named, down: labels, across: name, "text": values[column], "spread": spreads.get(column, "")}
        )
        for column, name in chosen.items()
    ]
    if not parts:
        raise UserError("it holds no column of scores.")
    cells = pd.concat(parts).reset_index(names="line")
    return extras.without_closing_rows(cells, notes), [str(labels.name), *titles]


def _of_one_metric(columns: list[str], named: Named, options: Table) -> tuple[dict[str, str], list[str]]:
    """Each column's learner, and what all their headings say. `knn_acc` and `knn_f1` are no two learners."""
    split = {column: parts for column in columns if (parts := headings.name_and_metric(column))}
    metrics = list(dict.fromkeys(metric for _, metric in split.values()))
    if (
        len(metrics) > 1
        and sum(count > 1 for count in Counter(name for name, _ in split.values()).values()) > 1
    ):
        if options.metric is None:
            raise UserError(f"its columns hold several metrics: {listing(metrics)}. Name one with `metric`.")
        _check_metric({}, metrics, options)
        wanted = options.metric.lower()
        chosen = {column: name for column, (name, metric) in split.items() if metric.lower() == wanted}
        return chosen, [options.metric]
    shared = metrics if len(metrics) == 1 and len(split) == len(columns) else []
    _check_metric(named, shared, options)
    percent = ["%"] if all(re.search(headings.PERCENT, column) for column in columns) else []
    return dict(zip(columns, columns, strict=True)), shared + percent


def _check_headings(cells: pd.DataFrame, titles: list[str], options: Table) -> None:
    for key in {"repeat", "fold"} & set(cells):
        if parts := [name for name in cells[key].unique() if says(name, _PARTS)]:
            raise UserError(
                f"`{parts[0]}` is no {key}, and would be averaged in. Set `drop: [{listing(parts)}]`."
            )
    for title in titles:
        if options.higher_is_better and says(title, headings.LOSS):
            raise UserError(f"lower is better in `{title}`. Set `higher_is_better: false`.")
        if not options.higher_is_better and says(title, headings.GAIN):
            raise UserError(f"higher is better in `{title}`. Leave `higher_is_better` out.")
