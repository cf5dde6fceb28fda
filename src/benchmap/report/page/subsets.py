"""The section on chosen datasets. No subset appears without its disclosure."""

from collections.abc import Iterator
from typing import Any

from benchmap.report.page.blocks import (
    COUNT,
    RANK,
    SHARE,
    SIZE,
    Column,
    Passage,
    Section,
    Table,
    yes_or_no,
)
from benchmap.report.page.material import Material
from benchmap.report.selection import TITLES, audits, passed_over_levels
from benchmap.rounding import rounded_up
from benchmap.select.disclosure import failures
from benchmap.select.stage import Selection

_FILES = "subsets audit sdsm holdout winners representative brunch sweet_spots"
_METHODS = {
    "sdsm": "SDSM",
    "edm": "EDM",
    "given": "Yours",
    "split": "Split",
    "representative": "Representative",
}


def subset_sections(material: Material) -> Iterator[Section]:
    selected = material.found.selected
    if not (by_method := audits(selected)):
        return
    blocks: list[object] = [material.said("full_pool"), _audit(material), *material.figures("audit")]
    for method in filter(by_method.__contains__, TITLES):
        # The last paragraph lists the datasets, as the table does.
        lines = material.passages[method]
        listed = [line for line in lines[1:] if getattr(line, "kind", None) == "paragraph"][-1]
        blocks.append(Passage.of([line for line in lines if line is not listed]))
        blocks.append(_members(selected, by_method[method]))
        if method == "sdsm":
            blocks += [*material.figures("sdsm"), _levels(selected, by_method[method])]
    blocks += [_members(selected, audit) for method, audit in by_method.items() if method not in TITLES]
    blocks += [material.said("datasets_and_learners"), *material.figures("sweet_spots", "unconfirmed_spots")]
    yield Section("select", "Dataset selection", [*blocks, _difficulty(material), _spots(material)], _FILES)


def _audit(material: Material) -> Table:
    selected = material.found.selected
    columns = [
        Column("method", "Subset"),
        Column("datasets", "Datasets", COUNT),
        Column("margin", f"Margin, in {selected.audit['scale'].iloc[0]}", SIZE),
        Column("rival", "Strongest rival"),
        Column("p_full_pool", "p on the whole pool", material.p),
        Column("p_selective", "p allowing for the choice", material.p),
        Column("p_naive", "p ignoring the choice", material.p),
        Column("random_below", "Random subsets below it", SHARE),
    ]
    note = "The p that ignores the choice calls equal learners different far too often. Never print it alone."
    note = f"{note} {failures(material.audit)}".strip()
    frame = selected.audit.replace({"method": _METHODS})
    return Table("audit", "The audit of each subset", "select/audit.csv", columns, frame, note)


def _members(selected: Selection, audit: Any) -> Table:
    members, apart = selected.subsets[selected.subsets["method"] == audit.method], audit.method not in TITLES
    return Table(
        f"subset-{audit.method}",
        "The subset chosen on half the rivals" * apart,
        "select/subsets.csv",
        [
            Column("dataset", "Dataset"),
            Column("lead", f"Lead over {audit.rival}, in {audit.scale}", SIZE),
            *[Column("flags", "Flags")] * any(members["flags"].fillna("")),
        ],
        members,
        f"Disclosure: {audit.disclosure}",
        folded=apart,
    )


def _levels(selected: Selection, audit: Any) -> Table:
    columns = [
        Column("level", "Level", COUNT),
        Column("datasets", "Datasets to choose from", COUNT),
        Column("capacity", "Capacity Φ", RANK),
        Column("empirical", "Empirical risk", RANK),
        Column("random_as_many", "Random subsets with no more risk", SHARE),
        Column("bound", "Bound Ψ", rounded_up),
        Column("chosen", "Chosen", yes_or_no),
        Column("guaranteed", "Guaranteed", yes_or_no),
    ]
    note = f"The bound speaks of new rivals, not of new datasets. {passed_over_levels(selected.sdsm, audit)}"
    return Table(
        "levels", "SDSM's levels", "select/sdsm.csv", columns, selected.sdsm, note.strip(), folded=True
    )


def _difficulty(material: Material) -> Table:
    selected = material.found.selected
    columns = [
        Column("dataset", "Dataset"),
        Column("error", "Mean error", SIZE),
        Column("low", "From", SIZE),
        Column("high", "To", SIZE),
        Column("p_adjusted", "p", material.p),
        Column("verdict", "Beside the pool's mean"),
        *[Column("failed", "Failures, left out", COUNT)] * bool(selected.brunch["failed"].any()),
    ]
    note = "The interval and the test take the learners for a random sample, which only sampled rivals are."
    title = "Easy and hard datasets"
    return Table("brunch", title, "select/brunch.csv", columns, selected.brunch, note, folded=True)


def _spots(material: Material) -> Table:
    selected = material.found.selected
    columns = [
        Column("learner", "Learner"),
        Column("otherwise", "Is ahead of"),
        Column("rule", "Where"),
        Column("gain", "Gain on held-out datasets", SIZE),
        Column("p_adjusted", "p", material.p),
        Column("confirmed", "Confirmed", yes_or_no),
    ]
    if selected.sweet_spots["failed"].any():
        columns += [Column("failed", "Its failures", COUNT), Column("rivals_failed", "The others'", COUNT)]
    note = "Claim that a learner is best under some condition only for a confirmed rule."
    file = "select/sweet_spots.csv"
    return Table("sweet-spots", "Sweet spots", file, columns, selected.sweet_spots, note, folded=True)
