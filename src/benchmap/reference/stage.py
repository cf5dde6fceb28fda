"""The reference stage: read the published table, and set it beside the study's scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from benchmap.compare.gather import notes_table
from benchmap.compare.table.copies import with_copies
from benchmap.compare.table.joining import in_metric
from benchmap.compare.table.reader import read_table
from benchmap.compare.table.rows import COLUMNS, KEYS
from benchmap.config.settings import ReferenceSettings
from benchmap.errors import UserError, config_line, listing, naming, suggest
from benchmap.metrics import NEGATED, is_users_metric
from benchmap.notes import Note
from benchmap.reference.rerun import Rerun, side_by_side


@dataclass(frozen=True)
class Published:
    """The tables, under the names of their files."""

    published: pd.DataFrame
    notes: pd.DataFrame


def read_published(settings: ReferenceSettings) -> Published:
    source, notes = settings.reference, list[Note]()
    table = read_table(source, settings.folder, notes, settings.metric)
    known = {*table["dataset"], *table["learner"]}
    for name in source.names.keys() - known:
        raise UserError(f"reference.names: {source.path} has no `{name}`. {suggest(name, known)}")
    if settings.metric and not is_users_metric(settings.metric):
        with naming(source.path):
            table = in_metric(table, settings.metric, "reference", notes)
    table = with_copies(table, None, notes)[COLUMNS].sort_values(KEYS, ignore_index=True)
    return Published(table, notes_table(notes))


def pair(
    published: pd.DataFrame, cells: pd.DataFrame, settings: ReferenceSettings, unscored: Iterable[str]
) -> Rerun:
    """Set the table beside the study. `names` may name `unscored` datasets too, such as sealed ones."""
    source, known = settings.reference, {*cells["dataset"], *cells["learner"], *unscored}
    for theirs, ours in source.names.items():
        if ours not in known:
            raise UserError(f"reference.names.{theirs}: the study has no `{ours}`. {suggest(ours, known)}")
    found = side_by_side(published, cells, source.names, settings.alpha)
    with naming(source.path):
        if found.scores.empty:
            raise UserError(
                f"it shares no learner or no dataset with the study. {_advice(found.unpaired, source.names)}"
            )
        if not settings.metric:
            _check_direction(published, cells, found.scores)
    return found


def suggestions(unpaired: pd.DataFrame, names: Mapping[str, str]) -> str:
    """Return the line of the config that would pair the names that nearly match. It is empty if none do."""
    near = dict(unpaired.dropna(subset="suggestion")[["name", "suggestion"]].to_numpy())
    return config_line("names", {**names, **near}) if near else ""


def _advice(unpaired: pd.DataFrame, names: Mapping[str, str]) -> str:
    theirs = listing(unpaired.loc[unpaired["side"] == "published", "name"])
    line = suggestions(unpaired, names)
    return f"Unpaired: {theirs}. Pair them under `reference.names`{f', perhaps with {line}' * bool(line)}."


def _check_direction(published: pd.DataFrame, cells: pd.DataFrame, paired: pd.DataFrame) -> None:
    """Refuse two tables of which only one holds losses, since neither names its metric."""
    theirs, ours = (
        side.groupby("dataset")["metric"].first().str.startswith(NEGATED)[paired[column]].to_numpy()
        for side, column in ((published, "published_dataset"), (cells, "dataset"))
    )
    if (theirs != ours).any():
        raise UserError(
            f"on `{paired['dataset'][theirs != ours].iloc[0]}`, lower is better in only one of it and the "
            "table of `scores`. Check `higher_is_better` in both, or convert one."
        )
