"""Which columns of a results table name the datasets, learners, folds and metrics."""

import re

import pandas as pd

from benchmap import metrics
from benchmap.compare.table import entries, headings
from benchmap.compare.table.headings import says
from benchmap.config.analysis import Columns
from benchmap.config.section import listed
from benchmap.errors import UserError, config_line, suggest
from benchmap.metrics import words

Roles = dict[str, str]
"""The name of the column that has each role."""

# These words only shape the line that a message suggests.
_HINTS = {
    "dataset": r"data ?set|task|data|problem|blocks?",
    "learner": (
        r"learner|model|method|algorithm|classifier|framework|scheme|system|pipeline|wflow"
        r"|groups?|params$"
    ),
    "fold": r"fold",
    "repeat": r"repeat|rep|run|seed",
}


def with_declared(frame: pd.DataFrame, columns: Columns) -> tuple[pd.DataFrame, Roles]:
    """Return the table with one column for each role that the user declared, and those roles."""
    roles, seen = Roles(), set()
    for role, given in columns.model_dump(exclude_defaults=True).items():
        for name in (names := listed(given)):
            if name not in frame:
                raise UserError(
                    f"there is no column `{name}` for `columns.{role}`. {suggest(name, frame.columns)}"
                )
            if name in seen:
                raise UserError(f"`{name}` is twice under `columns`, or also under `drop`. Give it one role.")
            seen.add(name)
        if role != "score":
            roles[role] = " + ".join(names)
        if role != "score" and len(names) > 1:
            joined = frame[names[0]].str.cat(frame[names[1:]], sep=" ").str.strip()
            frame = frame.drop(columns=names).assign(**{roles[role]: joined})
    return frame, roles


def find(frame: pd.DataFrame, declared: Roles, columns: Columns) -> Roles:
    """Return the declared roles, and those that the other headings leave no doubt about."""
    roles = dict(declared)
    for role in ("dataset", "learner", "fold", "metric", "pool", "repeat"):
        if role in declared:
            continue
        free = [name for name in frame if name not in roles.values() and name not in columns.score]
        matches = [
            name for name in free if says(name, headings.ROLES[role]) and _can_label(frame[name], role)
        ]
        if role == "learner":
            # `Estimators:` in the corner speaks of the headings beside it.
            matches = [name for name in matches if not (name == frame.columns[0] and name.endswith("s:"))]
        if role == "repeat":
            matches = [name for name in matches if _counts_repeats(frame, name, roles)]
        # Beside the datasets' names, their ids are one more fact about them.
        matches = [name for name in matches if not says(name, headings.COUNTER)] or matches
        if len(matches) > 1:
            line = config_line("columns", _declared(columns) | {role: matches[0]})
            raise UserError(
                f"both `{matches[0]}` and `{matches[1]}` could name the {role}. Choose one, as in {line}."
            )
        if matches:
            roles[role] = matches[0]
    if (
        "dataset" not in roles
        and len(columns.score) != 1
        and (name := _leftmost_names(frame, roles, columns))
    ):
        roles["dataset"] = name
    return roles


def suggestion(frame: pd.DataFrame, columns: Columns) -> str:
    """Return the sentences that ask for `columns`, with a likely line to paste."""
    varied = [name for name in frame if frame[name].nunique() > 1 and not is_remark(frame, name)]
    texts = [name for name in varied if is_text(frame[name])]
    recurring = [name for name in varied if frame[name].nunique() <= len(frame) / 2]
    found = _declared(columns)
    for role, hint in _HINTS.items():
        options = [*texts, *recurring] if role in ("dataset", "learner") else recurring
        hinted = [
            name
            for name in options
            if name not in found.values() and re.search(rf"\b({hint})\b", words(name))
        ]
        if (
            role not in found
            and hinted
            and not (role == "repeat" and _go_together(frame, hinted[0], found.get("fold")))
        ):
            found[role] = min(hinted, key=lambda name: not says(name, headings.ROLES[role]))
    for role in ("dataset", "learner"):
        left = [name for name in texts if name not in found.values()]
        left = [name for name in left if name in recurring or not found]
        if role not in found and left:
            found[role] = left[0]
    if "learner" not in found:
        return "No column seems to hold the learners. Put them all in one table, with a column `learner`."
    numbers = [name for name in varied if name not in texts and name not in found.values()]
    if "score" not in found and numbers:
        named = [name for name in numbers if metrics.mentioned(name)]
        found["score"] = min([*named, *reversed(numbers)], key=_unlikeliness_as_score)
    lacking = "No column seems to hold the datasets: add one. " * ("dataset" not in found)
    line = config_line("columns", {role: found[role] for role in Columns.model_fields if role in found})
    return f"{lacking}Say under `scores` which column holds what, as in {line}."


def is_remark(frame: pd.DataFrame, name: str) -> bool:
    """Return whether a column holds dates, times or comments, or names each row's winner."""
    known = frame[name][~entries.are_gaps(frame[name])]
    if says(name, "year|date") and known.str.fullmatch("[0-9]{0,3}[.,][0-9]+").any():
        return False  # Datasets have these names too.
    if says(name, headings.REMARK) or known.empty:
        return says(name, headings.REMARK)
    return bool(entries.are_dates(known).all() or (set(known) <= set(frame.columns) and is_text(known)))


def is_text(column: pd.Series) -> bool:
    known = column[~entries.are_gaps(column)]
    return bool(len(known) and (~entries.are_scores(known)).mean() > 0.5)


def _declared(columns: Columns) -> dict[str, object]:
    given = columns.model_dump(exclude_defaults=True)
    return {
        role: names[0] if isinstance(names, list) and len(names) == 1 else names
        for role, names in given.items()
    }


def _unlikeliness_as_score(name: str) -> tuple[bool, ...]:
    named = [each for each in metrics.mentioned(name) if each not in (metrics.TIME, metrics.RANK)]
    is_aside = says(name, rf"(.* )?({headings.SPREAD}|val|train|number|num)( .*)?")
    return is_aside, not says(name, headings.GENERIC_SCORE), not says(name, headings.SCORE), not named


def _go_together(frame: pd.DataFrame, name: str, other: object) -> bool:
    return isinstance(other, str) and bool((frame.groupby(other)[name].nunique() == 1).all())


def _leftmost_names(frame: pd.DataFrame, roles: Roles, columns: Columns) -> str | None:
    """Find the datasets' names, which can stand under any heading, or their numbers under one that counts."""
    rest = [name for name in list(frame)[:10] if name not in roles.values() and name not in columns.score]
    rest = [name for name in rest if not is_remark(frame, name)][:2] or rest[:2]
    worded = [name for name in rest if is_text(frame[name])]
    worded.sort(key=lambda name: (not says(name, "(.* )?name"), frame[name].nunique() == 1))
    counted = [name for name in rest[:1] if says(name, headings.COUNTER) and "learner" not in roles]
    return next(iter(worded or counted), None)


def _can_label(column: pd.Series, role: str) -> bool:
    """A learner may be called `model` or `split`, but then its column holds scores."""
    if role == "dataset" or is_text(column):
        return True
    whole = not column.str.contains(r"[.,][0-9]*[1-9]").any()
    return whole and (role != "learner" or column.nunique() <= max(1, len(column) / 2))


def _counts_repeats(frame: pd.DataFrame, name: str, roles: Roles) -> bool:
    """Return whether a `seed` or `run` groups the rows. One that only labels each run would unpair them."""
    if says(name, headings.REPEAT) or "dataset" not in roles or frame.duplicated(list(roles.values())).any():
        return True
    if "fold" not in roles:
        return False
    is_shared = (frame.groupby([roles["dataset"], roles["fold"]])[name].nunique() == 1).all()
    by_dataset = frame.groupby(roles["dataset"])
    return bool(is_shared and (by_dataset[name].nunique() < by_dataset[roles["fold"]].nunique()).any())
