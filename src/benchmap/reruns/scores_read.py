"""A user's tables of results as the scores that were read, with nothing else that their files hold."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from benchmap.compare.table.reader import read_table
from benchmap.compare.table.rows import COLUMNS, FACTS, KEYS
from benchmap.config.analysis import Compare, Reference, Scores, Select
from benchmap.config.load import validated
from benchmap.config.schema import Config
from benchmap.errors import UserError
from benchmap.files import replacing
from benchmap.metrics import NEGATED
from benchmap.reruns import manifest, portable
from benchmap.reruns.rows_read import workbook

_HOW_TO_READ: dict[str, Any] = {
    "sheet": None, "separator": None, "encoding": None, "rows": None, "metric": None, "drop": [],
    "columns": {},
}  # fmt: skip


@dataclass(frozen=True)
class Rewritten:
    config: Config
    files: dict[str, bytes]
    """The files are keyed by their places, which are the paths in `config`."""


@dataclass(frozen=True)
class _Reading:
    cells: pd.DataFrame

    @property
    def in_percent(self) -> bool:
        return bool(self.cells["percent"].any())

    @property
    def scale(self) -> str:
        return str(self.cells["scale"].iloc[0])

    def equals(self, other: "_Reading") -> bool:
        ours, theirs = (
            each.cells[COLUMNS].sort_values(KEYS, ignore_index=True).to_csv() for each in (self, other)
        )
        return ours == theirs and self.in_percent == other.in_percent and self.scale == other.scale


def rewrite(
    config: Config, folder: Path, places: dict[str, str], taken: set[str], scratch: Path
) -> Rewritten | None:
    """Rewrite the tables. Return None unless the study and each ablation read the same scores again.

    `places` has each table's place by its path, and `taken` the places of all other files.
    """
    readings = [_read(study, folder) for study in manifest.studies(config) if study.scores]
    # Both headings are tried, since a `repeat` column says how the folds were made and `seed` does not.
    for repeat, states_percent in product(("repeat", "seed"), (True, False)):
        try:
            found = _candidate(config, readings, _new_places(config, places, taken), repeat, states_percent)
            for place, content in found.files.items():
                with replacing(scratch / place) as temporary:
                    temporary.write_bytes(content)
            again = [_read(study, scratch) for study in manifest.studies(found.config) if study.scores]
        except UserError:
            continue
        if all(map(_Reading.equals, readings, again)) and portable.same_ablations(config, found.config):
            return found
    return None


def rewrite_reference(
    config: Config, folder: Path, places: dict[str, str], taken: set[str], scratch: Path
) -> Rewritten | None:
    """Rewrite the table of `reference`, by treating it as the `scores` of a study that has nothing else."""
    assert config.reference
    source = Scores(**config.reference.model_dump(exclude={"names"}))
    cleared: dict[str, Any] = {"reference": None, "ablations": {}, "sweeps": {}, "ordering": None}
    study = config.model_copy(update=cleared | {"scores": source, "select": Select(), "compare": Compare()})
    found = rewrite(study, folder, places, taken, scratch)
    if not (found and found.config.scores):
        return None
    reference = Reference(**found.config.scores.model_dump(), names=config.reference.names)
    return Rewritten(config.model_copy(update={"reference": reference}), found.files)


def _read(study: Config, folder: Path) -> _Reading:
    assert study.scores
    return _Reading(read_table(study.scores, folder, [], study.evaluate.metric if study.learners else None))


def _sources(config: Config) -> list[dict[str, Any]]:
    return [study.scores.model_dump() for study in manifest.studies(config) if study.scores]


def _varies(config: Config, key: str) -> bool:
    """Tell whether an ablation changes the key. It must then stay, since the results name it."""
    return len({repr(source[key]) for source in _sources(config)}) > 1


def _new_places(config: Config, places: dict[str, str], taken: set[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for path, old in places.items():
        place = PurePath(old.removesuffix(".gz")).with_suffix(".xlsx" if _varies(config, "sheet") else ".csv")
        while str(place) in {*taken, *found.values()} or place.parts[0] in portable.OWN_FOLDERS:
            place = "external" / place
        found[path] = str(place)
    return found


def _candidate(
    config: Config, readings: list[_Reading], places: dict[str, str], repeat: str, states_percent: bool
) -> Rewritten:
    changes = {key: default for key, default in _HOW_TO_READ.items() if not _varies(config, key)}
    if states_percent and not _varies(config, "percent"):
        changes["percent"] = readings[0].in_percent
    if len(ways := {negated for each in readings for negated in each.cells["negated"]}) == 1:
        changes |= {} if _varies(config, "higher_is_better") else {"higher_is_better": not ways.pop()}
    given = config.model_dump()
    for part in [given, *given["ablations"].values()]:
        if source := part.get("scores"):
            source |= changes | {"path": places[source["path"]]}
    moved = validated(given)
    pairs, files = list(zip(_sources(moved), readings, strict=True)), {}
    for place in places.values():
        own = [(source, reading) for source, reading in pairs if source["path"] == place]
        sheets = {
            sheet or "scores": _sheet([pair for pair in own if pair[0]["sheet"] == sheet], repeat)
            # With no `sheet`, the first is read.
            for sheet in sorted({source["sheet"] for source, _ in own}, key=lambda name: name or "")
        }
        if place.endswith(".xlsx"):
            files[place] = workbook({name: [list(t), *t.to_numpy().tolist()] for name, t in sheets.items()})
        else:
            text = sheets["scores"].to_csv(
                index=False, sep=own[0][0]["separator"] or ",", lineterminator="\n"
            )
            files[place] = text.encode(own[0][0]["encoding"] or "utf-8", errors="replace")
    return Rewritten(moved, files)


def _sheet(pairs: list[tuple[dict[str, Any], _Reading]], repeat: str) -> pd.DataFrame:
    """Return one long table of text for all these readings, with a column for each metric."""
    # Readings that were not divided by 100 come first, since their numbers are exactly as written.
    pairs = sorted(pairs, key=lambda pair: pair[1].in_percent)
    table = pd.concat([_long(*pair) for pair in pairs]).groupby(KEYS, dropna=False).first().reset_index()
    if (table["pool"] == "real").all():
        table = table.drop(columns="pool")
    table = table.dropna(axis="columns", how="all").rename(columns={"repeat": repeat})
    table = table.astype(object).map(_as_written, na_action="ignore").fillna("")
    # A name under `drop` has to occur somewhere.
    dropped = {name for source, _ in pairs for name in source["drop"]}
    return table.assign(**dict.fromkeys(sorted(dropped - {*table, *table["dataset"], *table["learner"]}), ""))


def _long(source: dict[str, Any], reading: _Reading) -> pd.DataFrame:
    """Return a reading's cells in the table's own units and direction, which the paper reports."""
    cells = reading.cells
    # The heading has to say that a single metric has units, or the tests would be on another scale.
    has_units = reading.scale == "relative" and cells["metric"].nunique() == 1
    name = source["metric"] or (("neg " * (not cells["negated"].iloc[0]) + "cost") if has_units else "score")
    scores, spreads = cells["score"].mask(cells["negated"], -cells["score"]) + 0.0, cells["sd"]
    if reading.in_percent:
        scores, spreads = (
            column.mask(cells["percent"], column.map(_percentage, na_action="ignore"))
            for column in (scores, spreads)
        )
        if source["percent"] is None:
            scores = scores.map(lambda score: f"{_as_written(score)}%", na_action="ignore")
    facts = [fact for fact in FACTS if not source.get(fact)]
    metrics = cells["metric"].mask(cells["negated"], cells["metric"].str.removeprefix(NEGATED))
    by_dataset = {"metric": metrics} if metrics.nunique() > 1 else {}
    return cells[[*KEYS, "pool", *facts]].assign(**by_dataset, **{name: scores, f"{name} sd": spreads})


def _percentage(share: float) -> float:
    """Return the shortest number that gives exactly this share when it is divided by 100.

    >>> 0.07 * 100, _percentage(0.07)
    (7.000000000000001, 7.0)
    """
    near = share * 100
    options = [float(f"{near:.15g}"), near, math.nextafter(near, math.inf), math.nextafter(near, -math.inf)]
    return next((option for option in options if option / 100 == share), near)


def _as_written(cell: object) -> str:
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)
