"""The tables that only some studies have: ablations, Occam's razor, regret, bounds and ordering."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from benchmap.ablations.effects import Ablated
from benchmap.errors import counted, listing
from benchmap.report.paper import numbers
from benchmap.report.paper.escape import series, text
from benchmap.report.paper.scope import Scope, datasets_of, the_datasets
from benchmap.report.paper.table import Column, Table
from benchmap.report.views import family_name, of_pool

if TYPE_CHECKING:
    from benchmap.ordering.machine import Ordered


def side_tables(scope: Scope) -> Iterator[Table]:
    found = scope.found
    if found.ablated:
        yield _ablations(scope, found.ablated)
        if len(found.ablated.ranks):
            yield _ablation_ranks(found.ablated)
    for pool in scope.pools:
        if len(families := of_pool(found.occam, pool)):
            yield _occam(scope, pool, families)
    if found.regret is not None and len(found.regret) and found.regret["learners"].iloc[0] > 1:
        yield _regret(scope, found.regret)
    if found.bounds is not None and (found.bounds["status"] == "ok").any():
        yield _bounds(found.bounds)
    if found.ordered:
        yield _ordering(scope, found.ordered)


def _words(heading: str, values: pd.Series) -> Column:
    return Column(heading, ["" if pd.isna(value) else text(str(value)) for value in values], words=True)


def _counts(heading: str, values: pd.Series) -> Column:
    return Column(heading, [numbers.whole(value) for value in values])


def _decimals(heading: str, values: pd.Series, digits: int) -> Column:
    return Column(heading, [numbers.fixed(value, digits) for value in values])


def _ablations(scope: Scope, ablated: Ablated) -> Table:
    data = ablated.summary.drop(columns=["p_selective", "folder"])
    named = [
        row.ablation + (f": {row.changes}" if isinstance(row.changes, str) and row.changes else "")
        for row in data.itertuples()
    ]
    columns = [_words("Study", pd.Series(named))]
    said = []
    for name, values in {"pool": data["pool"], "champion": data["champion"]}.items():
        if values.nunique() > 1:
            columns.append(_words(name.capitalize(), values))
        elif values.nunique():
            only = values.dropna().iloc[0]
            said.append(
                f"On {the_datasets(scope.pool_called(only))}."
                if name == "pool"
                else f"The champion is {text(only)}."
            )
    if data["failed_cells"].any():
        columns.append(_counts("Failed cells", data["failed_cells"]))
    columns += [
        _words("Best mean rank", data["leader"]),
        _counts("Place", data["champion_place"]),
        _decimals(r"$\tau$", data["kendall_tau"], 2),
        Column("Changed", [f"{row.verdicts_changed}/{row.verdicts}" for row in data.itertuples()]),
        Column("$p$", [scope.p(value) for value in data["p_full_pool"]]),
    ]
    said.append(
        r"Place: the champion's, by mean rank. $\tau$: Kendall's agreement with the main study's ranking, "
        "among the learners that both have. Changed: the pairwise verdicts that end differently, of those "
        "that both make; that is no test of the change itself. $p$: one-sided, that the champion beats "
        "every rival on the whole pool."
    )
    if data["failed_cells"].any():
        said.append("Failed cells: runs and gaps without a score. A learner ranks last where it failed.")
    return Table("ablations", "Ablations", " ".join(said), columns, data)


def _ablation_ranks(ablated: Ablated) -> Table:
    data = ablated.ranks
    learners = pd.Series(data["learner"].unique())
    columns = [
        _decimals(text(name), learners.map(own.set_index("learner")["mean_rank"]), 2)
        for name, own in data.groupby("ablation", sort=False)
    ]
    caption = "Each study ranks its own learners on its own pool; 1 is the best."
    caption += " A dash: not in that study." * (len(data) < len(learners) * len(columns))
    if len(failed := data[data["failed"] > 0]):
        who = listing((f"{row.learner} in {row.ablation} ({row.failed})" for row in failed.itertuples()), 6)
        caption += f" Ranked last for failing, on so many datasets: {text(who)}."
    title = "Mean ranks in each ablation"
    return Table("ablation_ranks", title, caption, [_words("Learner", learners), *columns], data)


def _occam(scope: Scope, pool: str, families: pd.DataFrame) -> Table:
    rows = list(families.itertuples())
    names = [family_name(row.family) for row in rows]
    columns = [
        _words("Family", pd.Series(names)),
        _counts("Datasets", families["datasets"]),
        Column("W/T/L", [f"{row.smaller_better}/{row.tied}/{row.larger_better}" for row in rows]),
        Column("Gain", [numbers.lead(row.gain) for row in rows]),
        Column("Holm $p$", [scope.p(row.p_adjusted) for row in rows]),
        _words("Better", families["verdict"]),
    ]
    caption = (
        "Pairs of models of one family and training fold, with equal training error. W/T/L: the pairs in "
        "which the smaller model has a lower, equal and higher test error. Gain: by how much it is lower, "
        "averaged within and then over datasets. The two-sided Wilcoxon test counts datasets."
    )
    if families["failed"].any():
        columns.insert(2, _counts("Failed", families["failed"]))
        caption += " Failed: the runs that gave no model, and so are in no pair."
    return Table(f"occam_{pool}", f"Occam's razor on {the_datasets(pool)}", caption, columns, families)


def _regret(scope: Scope, regret: pd.DataFrame) -> Table:
    kept = "policy feedback loss_per_dataset loss_per_dataset_se regret_best regret_best_max bound_best"
    data, first = regret[[*kept.split(), "vacuous_best", "holds"]], regret.iloc[0]
    data = data.assign(holds=data["holds"].where(data["bound_best"].notna()))
    rows, digits = list(data.itertuples()), scope.lead_digits
    holds = ["vacuous" if pd.notna(row.vacuous_best) and row.vacuous_best else row.holds for row in rows]
    losses = [
        rf"{scope.lead(row.loss_per_dataset)}$\pm${numbers.fixed(row.loss_per_dataset_se, digits)}"
        for row in rows
    ]
    columns = [
        _words("Policy", data["policy"].str.replace("_", " ")),
        _words("Feedback", data["feedback"]),
        Column("Loss per dataset", losses),
        _decimals("Largest regret", data["regret_best_max"], digits - 1),
        Column("Bound", [numbers.bound(row.bound_best, max(digits - 1, 0)) for row in rows]),
        _words("Holds", pd.Series(holds)),
    ]
    caption = (
        f"Each policy picks among {first.learners:,} learners as "
        f"{datasets_of(scope.pool_called(first.pool), first.datasets)} arrive, and then sees all their "
        f"scores (full) or its own pick's (bandit). The loss is in {scope.metric}, to {text(first.learner)}, "
        rf"the best in hindsight: its mean $\pm$ standard error over {first.orders:,} random orders. Regret "
        "is the total loss in one order. Its bound is rounded up; a dash means that there is none on this "
        "regret."
    )
    caption += (
        " The dataset's worst score, or the majority class's, stands in for "
        f"{counted(first.failed, 'failure')}, so the best in hindsight need not be the most accurate."
    ) * bool(first.failed)
    return Table("regret", "The price of not knowing the best learner", caption, columns, data)


def _bounds(bounds: pd.DataFrame) -> Table:
    measured = bounds[bounds["status"] == "ok"].astype({"vacuous": bool, "estimated": bool})
    data = (
        measured.assign(exceeded=measured["gap"] > measured["bound"])
        .groupby("learner", as_index=False)
        .agg(
            datasets=("dataset", "size"),
            median_gap=("gap", "median"),
            median_bound=("bound", "median"),
            vacuous=("vacuous", "sum"),
            exceeded=("exceeded", "sum"),
            estimated=("estimated", "any"),
        )
    )
    names = [text(row.learner) + r"\textsuperscript{\dag}" * row.estimated for row in data.itertuples()]
    columns = [
        Column("Learner", names, words=True),
        _counts("Datasets", data["datasets"]),
        _decimals("Median gap", data["median_gap"], 3),
        Column("Median bound", [numbers.bound(value) for value in data["median_bound"]]),
        _counts("Vacuous", data["vacuous"]),
        _counts("Exceeded", data["exceeded"]),
    ]
    caption = (
        f"The gap is test error minus training error, averaged over {int(measured['splits'].max())} random "
        "half splits of a real dataset, with preprocessing fitted to all its rows. The bound, rounded up, "
        "is on the mean over all such splits. The last two columns count the datasets where it says "
        "nothing, and where the measured gap is above it."
    )
    caption += r" \dag~The bound is estimated from the measured splits." * bool(data["estimated"].any())
    if failed := int(bounds["status"].isin(["error", "timeout"]).sum()):
        caption += f" Left out: {counted(failed, 'run')} that failed or timed out."
    return Table("bounds", "Generalisation gaps and their bounds", caption, columns, data)


def _ordering(scope: Scope, ordered: "Ordered") -> Table:
    result, data = ordered.result.iloc[0], ordered.errors
    changes = [
        f"{row.parameter.replace('_', ' ')} {numbers.setting(row.value)}"
        for row in ordered.world.itertuples()
        if row.w
    ]
    ranges = zip(data["lead_low"], data["lead_high"], strict=True)
    columns = [
        _words("Learner", data["learner"]),
        _decimals("Error", data["error"], 4),
        Column("Lead", [numbers.lead(value) for value in data["lead"]]),
        Column("Interval", [numbers.interval(numbers.lead(low), numbers.lead(high)) for low, high in ranges]),
        Column("$p$", [scope.p(value) for value in data["p"]]),
    ]
    caption = (
        f"Two Gaussian classes, {f'with {series(changes)}' if changes else 'in one feature'}, were built "
        f"for {text(result.champion)} to win, so they are no evidence about real data. It "
        f"{'beats' if result.wins else 'is not shown to beat'} every rival there. Errors are means over "
        f"{result.draws} fresh draws of {result.rows:,} training rows. The lead is a rival's error less its "
        f"own, with a {scope.level} interval and a one-sided Wilcoxon $p$."
    )
    return Table("ordering", "The simplest world that the Ordering Machine found", caption, columns, data)
