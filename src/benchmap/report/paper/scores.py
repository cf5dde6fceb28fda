"""Each learner's score on each dataset."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchmap.report.paper import numbers
from benchmap.report.paper.escape import text
from benchmap.report.paper.scope import Scope, the_datasets
from benchmap.report.paper.table import Column, Table
from benchmap.report.views import copies_note, of_pool

_MARKS = {"worse": r"\benchmapWorse{}", "better": r"\benchmapBetter{}"}
_UNMARKED = r"\benchmapPlain{}"


def score_tables(scope: Scope) -> Iterator[Table]:
    for pool in scope.pools:
        if pool == "all" or (cells := marked_scores(scope, pool)).empty:
            continue
        datasets, learners = list(cells["dataset"].unique()), list(cells["learner"].unique())
        columns = score_columns(cells, datasets, learners)
        ranks = scope.ranks(pool).set_index("learner")["mean_rank"]
        if len(ranks):
            pad = _UNMARKED * _has_tests(cells)
            last = ["Mean rank", *(numbers.fixed(ranks[name], 2) + pad for name in learners)]
            columns = [
                Column(column.heading, [*column.cells, cell], column.words)
                for column, cell in zip(columns, last, strict=True)
            ]
        data = cells.assign(mean_rank=cells["learner"].map(ranks)).drop(columns="shown")
        title = f"Scores on {the_datasets(pool)}"
        caption = legend(scope, cells) + copies_note(scope.means(pool))
        yield Table(f"scores_{pool}", title, caption, columns, data, footer=int(len(ranks) > 0))


def marked_scores(scope: Scope, pool: str) -> pd.DataFrame:
    """The means in the user's sign, best mean rank first, each with its test against the reference."""
    cells = scope.means(pool)
    if cells.empty:
        return cells
    reference, tests = scope.reference(pool), of_pool(scope.found.compared.by_dataset, pool)
    outcomes = {}
    for test in tests[(tests["a"] == reference) | (tests["b"] == reference)].itertuples():
        rival, its_win = (test.b, "loss") if test.a == reference else (test.a, "win")
        mark = "undecided" if test.outcome == "tie" else "better" if test.outcome == its_win else "worse"
        outcomes[test.dataset, rival] = mark, test.p
    places = {name: place for place, name in enumerate(scope.ranks(pool)["learner"], 1)}
    places[reference] = 0
    cells = cells.assign(place=cells["learner"].map(places)).sort_values(["dataset", "place"])
    tested = [outcomes.get(key, (None, None)) for key in zip(cells["dataset"], cells["learner"], strict=True)]
    cells = cells.assign(
        score=scope.sign * cells["score"].astype(float) + 0.0,
        against=reference,
        mark=[mark for mark, _ in tested],
        p=pd.Series([p for _, p in tested], cells.index, float),
    )
    sizes = cells["score"].abs().groupby(cells["dataset"]).median()
    digits = {name: scope.digits(size) for name, size in sizes.items()}
    rows = list(cells.itertuples())
    best = {row.dataset: numbers.fixed(row.score, digits[row.dataset]) for row in rows if row.best}
    shown = [_shown(row, digits[row.dataset], best.get(row.dataset)) for row in rows]
    columns = ["dataset", "learner", "score", "sd", "rank", "best", "failed", "against", "mark", "p"]
    return cells[columns].assign(shown=shown)


def _shown(row: Any, digits: int, best: str | None) -> str:
    if row.failed:
        return numbers.NONE
    score = numbers.fixed(row.score, digits)
    score = rf"\textbf{{{score}}}" if row.best else rf"\underline{{{score}}}" if score == best else score
    return score if pd.isna(row.sd) else f"{score}$\\pm${numbers.fixed(row.sd, digits)}"


def _has_tests(cells: pd.DataFrame) -> bool:
    return bool(cells["mark"].notna().any())


def score_columns(cells: pd.DataFrame, datasets: list[str], learners: list[str]) -> list[Column]:
    pad = _UNMARKED * _has_tests(cells)
    shown = {(row.dataset, row.learner): row.shown + _MARKS.get(row.mark, pad) for row in cells.itertuples()}
    return [
        Column("Dataset", [text(name) for name in datasets], words=True),
        *(Column(text(name) + pad, [shown[dataset, name] for dataset in datasets]) for name in learners),
    ]


def legend(scope: Scope, cells: pd.DataFrame) -> str:
    """It explains only what these cells hold."""
    scores = scope.found.scores
    own = scores[
        scores["dataset"].isin(set(cells["dataset"])) & scores["learner"].isin(set(cells["learner"]))
    ]
    folded = own.groupby(["dataset", "learner"])["score"].count() > 1
    given = own["sd"].notna().any()
    if folded.any():
        spread = ", or the spread that the imported table gives" * bool(given)
        said = [rf"Mean {scope.metric} $\pm$ its standard deviation over the folds{spread}."]
    else:
        said = [f"Each cell is the {scope.metric}" + r" $\pm$ the imported spread" * bool(given) + "."]
    said.append(scope.units)
    if cells["best"].any():
        said.append("Bold: the best of all learners on that dataset.")
    if any(r"\underline" in shown for shown in cells["shown"]):
        said.append("Underlined: equal to the best only after rounding.")
    if _has_tests(cells):
        reference = cells["against"].iloc[0]
        why = ", which has the best mean rank," * (reference != scope.settings.select.champion)
        said.append(
            f"{_MARKS['worse']} worse and {_MARKS['better']} better than {text(reference)}{why} by the "
            f"corrected resampled $t$-test at the level {scope.alpha}, not adjusted for the number of tests."
        )
        if (cells["mark"].isna() & ~cells["failed"] & (cells["learner"] != reference)).any():
            said.append("There is no test where the two do not both have scores on the same folds.")
    if cells["failed"].any():
        said.append("A dash: no score, for a failed run or a gap. It ranks last.")
    if own["origin"].nunique() > 1:
        said.append("Some learners' scores are imported, and come from other folds.")
    return " ".join(said)
