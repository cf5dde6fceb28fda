"""The sections of the stages that run only when the config asks for them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from benchmap.ablations.effects import Ablated
from benchmap.report.page.blocks import COUNT, RANK, SIZE, Column, Passage, Section, Table, yes_or_no
from benchmap.report.page.material import Material
from benchmap.rounding import rounded_up

if TYPE_CHECKING:
    from benchmap.ordering.machine import Ordered


_ERROR = "{:.3f}".format


def extra_sections(material: Material) -> Iterator[Section]:
    found = material.found
    if found.regret is not None:
        blocks = [material.said("regret"), *material.figures("regret"), _regret(found.regret)]
        yield Section("online", "Online choice", [*blocks], "regret curves")
    if found.bounds is not None:
        yield Section("bounds", "Bounds", [material.said("gaps"), _gaps(found.bounds)], "bounds")
    if found.ordered:
        blocks = [material.said("ordering"), _errors(material, found.ordered)]
        yield Section("ordering", "Ordering Machine", [*blocks], "result world errors")
    if found.ablated:
        yield Section("ablations", "Ablations", _ablations(material, found.ablated), "summary ranks verdicts")


def _regret(table: pd.DataFrame) -> Table:
    columns = [
        Column("policy", "Policy"),
        Column("feedback", "Feedback"),
        Column("loss_per_dataset", "Loss per dataset", SIZE),
        Column("loss_per_dataset_se", "Standard error", SIZE),
        Column("regret_best", "Total regret to the best", SIZE),
        Column("regret_average", "Total regret to the average", SIZE),
    ]
    note = "Means over the random orders, in the metric's units. The file has each policy's bounds."
    return Table("regret", "Each policy's regret", "online/regret.csv", columns, table, note, folded=True)


def _gaps(table: pd.DataFrame) -> Table:
    columns = [
        Column("dataset", "Dataset"),
        Column("learner", "Learner"),
        Column("gap", "Gap", _ERROR),
        Column("gap_se", "Standard error", _ERROR),
        Column("bound", "Bound", rounded_up),
        Column("vacuous", "Vacuous", yes_or_no),
        Column("estimated", "Estimated", yes_or_no),
    ]
    return Table(
        "gaps", "Each gap", "bounds/bounds.csv", columns, table[table["status"] == "ok"], folded=True
    )


def _errors(material: Material, ordered: "Ordered") -> Table:
    columns = [
        Column("learner", "Learner"),
        Column("error", "Error", _ERROR),
        Column("lead", "The champion's lead", _ERROR),
        Column("lead_low", "From", _ERROR),
        Column("lead_high", "To", _ERROR),
        Column("p", "p", material.p),
    ]
    return Table("world", "Errors in that world", "ordering/errors.csv", columns, ordered.errors)


def _ablations(material: Material, ablated: Ablated) -> list[object]:
    name, said = Column("ablation", "Ablation"), material.said("changes")
    studies = [
        name,
        Column("changes", "Changes"),
        Column("datasets", "Datasets", COUNT),
        Column("leader", "Best mean rank"),
        Column("champion", "Champion"),
        Column("champion_place", "Its place", COUNT),
        Column("kendall_tau", "Kendall's τ", RANK),
        Column("verdicts_changed", "Verdicts changed", COUNT),
        Column("p_full_pool", "p on the whole pool", material.p),
    ]
    verdicts = [name, Column("a", "Learner A"), Column("b", "Learner B")]
    for when in ("before", "after"):
        verdicts += [Column(when, when.capitalize()), Column(f"p_{when}", f"p {when}", material.p)]
    ranks = [name, Column("learner", "Learner"), Column("mean_rank", "Mean rank", RANK)]
    ranks += [Column("place", "Place", COUNT), Column("rank_change", "Change", "{:+.2f}".format)]
    if ablated.summary["failed_cells"].any():
        studies.append(Column("failed_cells", "Failed cells", COUNT))
        verdicts += [Column(f"failed_{when}", f"Failures {when}", COUNT) for when in ("before", "after")]
        ranks.append(Column("failed", "Failed on", COUNT))
    folders = ablated.summary.set_index("ablation")["folder"].dropna()
    links = {name: f"../{folder}/report/index.html" for name, folder in folders.items()}
    note = "A changed verdict is no test of the change itself. Each name leads to its own report."
    gain = "Changes are among the learners that both studies have. A negative one is a gain."
    return [
        said and Passage("", said.runs),
        Table(
            "studies",
            "What each change did",
            "ablations/summary.csv",
            studies,
            ablated.summary,
            note,
            links=links,
        ),
        *material.figures("ablations"),
        Table(
            "verdicts", "Changed verdicts", "ablations/verdicts.csv", verdicts, ablated.verdicts, folded=True
        ),
        Table("rank-changes", "Mean ranks", "ablations/ranks.csv", ranks, ablated.ranks, gain, folded=True),
    ]
