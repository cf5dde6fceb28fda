"""The findings and the settings, with the learners under the names that the author wants shown."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from benchmap.config.labels import labels_of
from benchmap.config.settings import ReportSettings, Roster
from benchmap.report.document.names import marked
from benchmap.report.facts.findings import Findings
from benchmap.select.disclosure import disclosure

_LEARNER_COLUMNS = [
    "learner", "a", "b", "champion", "rival", "favours", "otherwise",
    "better_published", "better_shared", "better_rerun", "better_study",
]  # fmt: skip


def labelled(found: Findings, settings: ReportSettings) -> tuple[Findings, ReportSettings]:
    config, roster = settings.config, settings.roster
    shown = labels_of(config, found.imported)
    shown |= {each.name: marked(shown[each.name]) for each in config.learners if each.latex}
    if all(name == label for name, label in shown.items()):
        return found, settings
    learners = [each.model_copy(update={"name": shown[each.name]}) for each in config.learners]
    for before, after in zip(config.learners, learners, strict=True):
        shown |= dict(zip(before.ranked_names.values(), after.ranked_names.values(), strict=True))

    def label(name: Any) -> Any:
        return shown.get(name, name)

    found = _renamed(found, shown)
    audit = found.selected.audit
    disclosures = [disclosure(row, settings.compare.alpha) for row in audit.itertuples()]
    found = replace(found, selected=replace(found.selected, audit=audit.assign(disclosure=disclosures)))
    report = config.report.model_copy(update={"order": list(map(label, config.report.order))})
    changes = {
        "config": config.model_copy(update={"learners": learners, "report": report}),
        "compare": settings.compare.model_copy(update={"anchor": label(settings.compare.anchor)}),
        "select": settings.select.model_copy(update={"champion": label(settings.select.champion)}),
        "roster": Roster(
            entries={label(name): label(entry) for name, entry in roster.entries.items()},
            streams={label(name): stream for name, stream in roster.streams.items()},
            siblings=list(map(label, roster.siblings)),
        ),
    }
    return found, settings.model_copy(update=changes)


def _in_phrase(shown: Mapping[str, str], phrase: str) -> str:
    if phrase in shown:
        return shown[phrase]
    return "".join(shown.get(part, part) for part in re.split("( = | is better.*)", phrase))


def _renamed(found: Any, shown: Mapping[str, str]) -> Any:
    if isinstance(found, pd.DataFrame):
        columns = found.columns.intersection(_LEARNER_COLUMNS)
        changes = {name: found[name].replace(shown) for name in columns}
        # An ablation's tables join tied leaders, and put each verdict into words.
        for name in found.columns.intersection(["leader", "before", "after"] * ("ablation" in found)):
            changes[name] = found[name].map(partial(_in_phrase, shown), na_action="ignore")
        return found.assign(**changes)
    if is_dataclass(found) and not isinstance(found, type):
        return replace(
            found, **{each.name: _renamed(getattr(found, each.name), shown) for each in fields(found)}
        )
    return found
