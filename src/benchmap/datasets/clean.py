"""Turns a raw table into a dataset. Nothing is dropped on a guess, and whatever is dropped gets a note."""

import re

import numpy as np
import pandas as pd

from benchmap.config.datasets import DataFile
from benchmap.datasets import limits
from benchmap.datasets.columns import MISSING_NUMBER, TextColumns, TypedColumns, looks_numeric, loose_name
from benchmap.datasets.dataset import (
    GROUP,
    NEVER_TESTED,
    RECOMPUTE,
    TARGET,
    TIME,
    UNCOMPUTED,
    Dataset,
    RawTable,
    distinct_names,
)
from benchmap.datasets.target import guess
from benchmap.errors import UserError, config_line, counted, listing, quoted, suggest
from benchmap.notes import Kind, Note

_LARGEST, _LARGEST_SINGLE = 1e150, float(np.finfo(np.float32).max)
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|mean|average|summe|gesamt):?")
_FIX_TARGET = "Name the class column with `target`."


def clean(table: RawTable, options: DataFile, name: str, source: str) -> Dataset:
    frame, notes = table.frame, list(table.notes)
    dropped = {_column(frame, column, "drop"): "listed under `drop`" for column in options.drop}
    keys = [key for key in ("group", "fold", "time") if getattr(options, key)]
    split_by = _column(frame, getattr(options, keys[0]), keys[0]) if keys else None
    target = _find_target(table, options, {*dropped, split_by})
    wanted = tuple(dict.fromkeys(_column(frame, column, "keep") for column in options.keep))
    if taken := [column for column in wanted if column in (*dropped, target, split_by)]:
        raise UserError(
            f"`{taken[0]}` is under `keep`, but is also the target or under `drop`, `group`, `fold` or "
            "`time`. Take it out of one."
        )
    removed = {
        column: reason
        for column, reason in (table.ignored | dropped).items()
        if column in frame and column not in (target, split_by, *wanted)
    }
    for reason in dict.fromkeys(removed.values()):
        text = f"left out {quoted(c for c in removed if removed[c] == reason)}: {reason}"
        notes.append(Note(Kind.DROPPED_COLUMNS, text))

    columns = [column for column in frame if column not in removed and column not in (target, split_by)]
    if not columns:
        raise UserError(f"there is no column but the target `{target}` to learn from.")
    limits.check_features(len(columns))

    categorical = {_column(frame, column, "categorical") for column in options.categorical}
    categorical.update(table.categorical)
    kept = _typer(table, frame, options, categorical).labels(target, as_written=True).notna()
    if not kept.all():
        notes.append(Note(Kind.DROPPED_ROWS, _unlabelled_note(frame.loc[~kept, target], table.untyped)))
    if table.untyped:
        for part in _files_in(frame, table, options):
            for line, what in _rows_about_the_table(part, target).items():
                if kept[line]:
                    kept[line] = False
                    notes.append(Note(Kind.DROPPED_ROWS, f"left out line {line}, which holds {what}"))
    used = (frame if kept.all() else frame[kept]).drop(columns=list(removed))
    if table.untyped and table.decimal == ".":
        _check_formulas(used, options)
    typer = _typer(table, used, options, categorical)
    labels = typer.labels(target, as_written=target in categorical)
    declared = isinstance(frame[target].dtype, pd.CategoricalDtype) or target in categorical
    guessed = not (options.target or table.target or target.casefold() in ("class", "label"))
    _check_classes(labels, target, guessed, declared)
    if not declared:
        notes += _class_notes(labels.cat.categories.tolist(), target, options)

    features = [
        typer.labels(column, as_written=True)
        if column in categorical
        else _in_range(typer.feature(column), column, notes)
        for column in columns
    ]
    renamed = {}
    if TARGET in columns:
        position, columns = columns.index(TARGET), distinct_names([TARGET, *columns], notes=[])[1:]
        notes.append(Note(Kind.RENAMED_COLUMN, f"the feature `{TARGET}` is stored as `{columns[position]}`"))
        renamed[columns[position]] = TARGET
    stored = pd.concat([*features, labels], axis="columns", keys=[*columns, TARGET]).reset_index(drop=True)

    if wanted:
        notes.append(Note(Kind.KEPT, f"kept {quoted(wanted)} (`keep`)", wanted))
    layout = None if table.folds is None else table.folds[kept.to_numpy()]
    if options.test and layout is not None:
        notes += _check_test_labels(labels, layout["0"].to_numpy() == 0, options.test)
    if split_by is not None and options.time:
        layout = _with_times(layout, typer.feature(split_by), split_by)
        text = f"`{split_by}` orders the rows, and each fold is tested after those that it trains on"
        notes.append(Note(Kind.TIME, text, (split_by,)))
    elif split_by is not None:
        parts = typer.labels(split_by, as_written=split_by in categorical)
        layout = _layout(parts, split_by, grouped=options.group is not None)
        count = len(set(layout.iloc[:, 0]) - {NEVER_TESTED})
        if options.group:
            notes.append(Note(Kind.GROUP, f"`{split_by}` gives {counted(count, 'group')}", (split_by,)))
        else:
            notes.append(Note(Kind.GIVEN_FOLDS, f"`{split_by}` gives {counted(count, 'test fold')}"))
    layout = None if layout is None else layout.reset_index(drop=True)
    positive = options.positive and _class_called(options.positive, labels.cat.categories.tolist())
    return Dataset(name, source, target, stored, layout, (*notes, *typer.notes), wanted, renamed, positive)


def _class_called(name: str, classes: list[str]) -> str:
    """Return the class called `name`, or the only one that differs from it in case, spacing or zeros."""

    def loosely(label: str) -> str:
        return re.sub(r"(?<=\d)\.0*$|^\+(?=\d)", "", loose_name(label))

    alike = [name] if name in classes else [label for label in classes if loosely(label) == loosely(name)]
    if len(alike) != 1:
        raise UserError(f"there is no class `{name}` for `positive`. {suggest(name, classes)}")
    return alike[0]


def _typer(
    table: RawTable, frame: pd.DataFrame, options: DataFile, categorical: set[str]
) -> TextColumns | TypedColumns:
    if table.untyped:
        return TextColumns(frame, options, table.decimal, categorical)
    return TypedColumns(frame, options.missing or [])


def _files_in(frame: pd.DataFrame, table: RawTable, options: DataFile) -> list[pd.DataFrame]:
    """Return the rows of each file, since a `test` file has a head and a foot of its own."""
    if not options.test or table.folds is None:
        return [frame]
    training_rows = int((table.folds["0"] == NEVER_TESTED).sum())
    return [frame.iloc[:training_rows], frame.iloc[training_rows:]]


def _check_formulas(frame: pd.DataFrame, options: DataFile) -> None:
    for name, column in frame.items():
        if (uncomputed := column == UNCOMPUTED).any():
            raise UserError(
                f"line {uncomputed.idxmax()}: the formula in `{name}` has no saved value. {RECOMPUTE}, or "
                f"write {config_line('drop', [*options.drop, name])}."
            )


def _check_test_labels(labels: pd.Series, is_test: np.ndarray, test_path: str) -> list[Note]:
    trained, tested = set(labels[~is_test].unique()), set(labels[is_test].unique())
    if not trained & tested:
        raise UserError(
            f"it shares no class with its `test` file {test_path}, which has "
            f"{quoted(sorted(tested)) or 'no labels'}."
        )
    text = (
        f"only {test_path} has the classes {quoted(sorted(tested - trained))}, so no learner can predict them"
    )
    return [Note(Kind.TINY_CLASSES, text)] if tested - trained else []


def _column(frame: pd.DataFrame, name: str, key: str) -> str:
    """Return the column called `name`, or the only one that differs from it in case or spacing."""
    if name in frame:
        return name
    alike = [column for column in frame if loose_name(column) == loose_name(name)]
    if len(alike) != 1:
        raise UserError(f"there is no column `{name}` for `{key}`. {suggest(name, frame.columns)}")
    return alike[0]


def _find_target(table: RawTable, options: DataFile, taken: set[str | None]) -> str:
    if named := options.target or table.target:
        target = _column(table.frame, named, "target")
        if target in taken:
            raise UserError(f"the target `{target}` is also under `drop`, `group`, `fold` or `time`.")
        return target
    free = [column for column in table.frame if column not in taken and column not in table.ignored]
    if not free:
        raise UserError("no column is left for the target.")
    return guess(table.frame[free])


def _rows_about_the_table(frame: pd.DataFrame, target: str) -> dict[int, str]:
    """Find a row of units under the header and totals at the foot. Return what each line holds."""
    if len(frame) < 10:
        return {}
    found = {}
    top = frame.iloc[:2, :100].to_numpy()
    has_numbers = [any(map(looks_numeric, row)) for row in top]
    if has_numbers == [False, True] and (frame[target] == frame[target].iloc[0]).sum() == 1:
        found[frame.index[0]] = "units or descriptions"
    first = frame.iloc[:, 0]
    for line, cell in first.iloc[:-4:-1].items():
        if not _SUMMARY.fullmatch(cell) or (first == cell).sum() > 1:
            break
        found[line] = f"the `{cell}`"
    return found


def _unlabelled_note(cells: pd.Series, untyped: bool) -> str:
    note = f"left out {counted(len(cells), 'row')} with no label"
    if untyped and (words := sorted(set(cells) - {"", "?"})):
        note += f" ({listing(words)}; if that is a class, set `missing: []`)"
    return note


def _check_classes(labels: pd.Series, target: str, guessed: bool, declared: bool) -> None:
    sizes = labels.value_counts()
    if len(sizes) < 2:
        found = f"only the class `{sizes.index[0]}`" if len(sizes) else "no labels"
        raise UserError(f"the target `{target}` has {found}. {_FIX_TARGET}")
    if not declared and len(sizes) > 10:
        mostly_single = (sizes == 1).mean() > 0.5
        fractions = sizes.index.str.contains("[.,]").any()
        numbers = all(map(looks_numeric, sizes.index))
        if numbers and (mostly_single or fractions or (guessed and len(sizes) > 30)):
            raise UserError(
                f"the target `{target}` looks continuous: {len(sizes):,} different numbers. {_FIX_TARGET} "
                f"If they are classes, write {config_line('categorical', [target])}."
            )
        if mostly_single:
            raise UserError(
                f"the target `{target}` has {len(sizes):,} different values, most in one row only. "
                + _FIX_TARGET
            )
    limits.check_classes(len(sizes), target)


def _class_notes(classes: list[str], target: str, options: DataFile) -> list[Note]:
    notes = []
    numbers = [label for label in classes if looks_numeric(label)]
    if len(numbers) > 20 or (len(numbers) > 2 and any("." in label or "," in label for label in numbers)):
        text = f"`{target}` may be continuous, but each of its {len(numbers):,} numbers is a class"
        notes.append(Note(Kind.CONTINUOUS_TARGET, text))
    gaps = [f"`{label}`" for label in classes if label.lower() in MISSING_NUMBER and label != "NA"]
    if gaps and options.missing is None and len(classes) > 2:
        text = f"{listing(gaps)} counts as a class; if it marks a gap, list it under `missing`"
        notes.append(Note(Kind.MISSING_VALUES, text))
    return notes


def _in_range(column: pd.Series, name: str, notes: list[Note]) -> pd.Series:
    """Refuse numbers whose squares overflow, and note those that overflow the single precision of trees."""
    if column.dtype != float or not (huge := np.abs(column.to_numpy()) > _LARGEST_SINGLE).any():
        return column
    line, value = column[huge].abs().idxmax(), column[huge].abs().max()
    if value > _LARGEST:
        what = "infinite" if np.isinf(value) else f"{column[line]:g}"
        raise UserError(
            f"line {line}: `{name}` is {what}, which is too large for learners. Correct it, list it under "
            "`missing`, or list the column under `drop`."
        )
    text = (
        f"`{name}` is {column[line]:g} on line {line}, on which trees fail; if that marks a gap, "
        "set `missing`"
    )
    notes.append(Note(Kind.MISSING_VALUES, text))
    return column


def _with_times(given: pd.DataFrame | None, times: pd.Series, column: str) -> pd.DataFrame:
    """Return the layout with each row's place in time. `given` is the split of a `test` file."""
    if times.isna().any():
        raise UserError(f"line {times.isna().idxmax()}: `{column}` is empty, so the row has no time.")
    if times.dtype != float:
        raise UserError(
            f"`{column}` holds text such as `{times.iloc[0]}`, whose order in time is unknown. Write "
            "numbers, or dates such as 2024-03-14."
        )
    places = pd.factorize(times.to_numpy(), sort=True)[0]
    if not places.any():
        raise UserError(f"`{column}` has one value only, so no row is later than another.")
    if given is None:
        return pd.DataFrame({TIME: places})
    is_test = given["0"].to_numpy() != NEVER_TESTED
    if (is_early := is_test & (places <= places[~is_test].max())).any():
        raise UserError(
            f"line {times.index[is_early][0]} is no later in `{column}` than the last training row, so "
            "learners would train on the future. Split the files by time, or remove `time`."
        )
    return given.assign(**{TIME: places})


def _layout(values: pd.Series, column: str, grouped: bool) -> pd.DataFrame:
    if values.isna().any():
        raise UserError(f"line {values.isna().idxmax()}: `{column}` is empty, so the row has no fold.")
    if grouped:
        # In the order in which scikit-learn's splitters would sort them.
        numbers = pd.to_numeric(values.cat.categories, errors="coerce")
        ranks = np.arange(len(numbers)) if numbers.hasnans else numbers.argsort(kind="stable").argsort()
        return pd.DataFrame({GROUP: pd.factorize(ranks[values.cat.codes], sort=True)[0]})
    text = values.astype("str")
    roles = text.str.lower().str.extract(r"^(train|test|val|dev|hold)")[0]
    if roles.notna().all() and roles.nunique() > 1:
        if set(roles) != {"train", "test"}:
            raise UserError(
                f"`{column}` holds {listing(values.cat.categories)}, so it is unclear which rows to test. "
                "Use train and test only, or number the test folds and mark the other rows -1."
            )
        folds = np.where(roles == "test", 0, NEVER_TESTED)
    elif text.str.fullmatch(r"-1|[0-9]{1,9}").all():
        folds = text.astype(int).to_numpy()
    else:
        folds = values.cat.codes.to_numpy(int)
    return pd.DataFrame({"0": folds})
