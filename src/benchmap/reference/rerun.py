"""Two sets of scores side by side: how far each score moved, and which verdicts held."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from benchmap.compare.by import cells_of, pool_in_use
from benchmap.compare.corrections import holm
from benchmap.compare.intervals import shift
from benchmap.compare.omnibus import omnibus
from benchmap.compare.pairwise import SHIFT, signed_rank_test
from benchmap.compare.results import Results, about_datasets, counted_as, denoised, spreads
from benchmap.reference.names import UNPAIRED_COLUMNS, paired, unpaired

VIEWS = ("published", "shared", "rerun", "study")
"""The table on all its datasets and on the shared ones, and then the study on the shared ones and on all."""
SCORE_COLUMNS = [
    "dataset", "learner", "published", "rerun", "difference", "sd", "beyond_noise", "published_dataset",
    "published_learner",
]  # fmt: skip
VERDICT_COLUMNS = [
    "a", "b", *(f"p_{view}" for view in VIEWS), "outcome", "cause", *(f"better_{view}" for view in VIEWS),
    "shift_published", *SHIFT,
]  # fmt: skip
OMNIBUS_COLUMNS = ["view", "datasets", "learners", "statistic", "p"]
NOISE_FACTOR = 2


@dataclass(frozen=True)
class Rerun:
    """The stage's tables, under the names of their files. They use the study's names."""

    scores: pd.DataFrame
    verdicts: pd.DataFrame
    omnibus: pd.DataFrame
    unpaired: pd.DataFrame


def side_by_side(
    published: pd.DataFrame, cells: pd.DataFrame, names: Mapping[str, str], alpha: float
) -> Rerun:
    """Compare the cells of a table with a study's. The shared datasets count as they do in the study."""
    pool = pool_in_use(cells, "real")
    cells = cells_of(cells, pool, {})
    published = cells_of(published, pool, {}) if (published["pool"] == pool).any() else published
    pairs, left = {}, list[list[str | None]]()
    for kind in ("dataset", "learner"):
        theirs, ours = (dict.fromkeys(side[kind].unique()) for side in (published, cells))
        pairs[kind] = paired(theirs, ours, names)
        left += unpaired(kind, theirs, ours, pairs[kind])
    alone = pd.DataFrame(left, columns=UNPAIRED_COLUMNS)
    if not all(pairs.values()):
        scores, verdicts, tests = (
            pd.DataFrame(columns=each) for each in (SCORE_COLUMNS, VERDICT_COLUMNS, OMNIBUS_COLUMNS)
        )
        return Rerun(scores, verdicts, tests, alone)

    study = cells[cells["learner"].isin(pairs["learner"].values())]
    rerun = cells_of(study, "shared", {"shared": pairs["dataset"].values()})
    published = _with_our_names(published, pairs)
    shared = counted_as(published, rerun)
    # The table keeps its own copies and families, and an earlier run its own scale too.
    if "scale" not in published:
        published = published.assign(scale=about_datasets(rerun)["scale"].iloc[0])
    views = dict(zip(VIEWS, [published, shared, rerun, study], strict=True))
    results = {view: Results.from_cells(own) for view, own in views.items()}
    return Rerun(_scores(shared, rerun, pairs), _verdicts(results, alpha), _omnibus(results), alone)


def _with_our_names(published: pd.DataFrame, pairs: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """Keep the paired learners. An unpaired dataset is marked, since one of ours may have its name."""
    ours = {name: pairs["dataset"].get(name, f"{name} (published)") for name in published["dataset"].unique()}
    about = about_datasets(published).set_index("dataset")
    published = published[published["learner"].isin(pairs["learner"])]
    return published.assign(
        dataset=published["dataset"].map(ours),
        learner=published["learner"].map(pairs["learner"]),
        copy_of=published["dataset"].map(about["copy_of"]).map(ours).astype("str"),
    )


def _scores(
    published: pd.DataFrame, rerun: pd.DataFrame, pairs: Mapping[str, Mapping[str, str]]
) -> pd.DataFrame:
    def means(cells: pd.DataFrame) -> pd.Series:
        return Results.from_cells(cells[["dataset", "learner", "score", "status"]]).scores.stack()

    table = pd.DataFrame({"published": means(published), "rerun": means(rerun)})
    table["difference"] = denoised((table["rerun"] - table["published"]).to_numpy(float)).round(12)
    table["sd"] = spreads(rerun).reindex(table.index).where(table["rerun"].notna())
    noise = NOISE_FACTOR * table["sd"] + _rounding(published["score"].dropna().to_numpy(float))
    excess = table["difference"].abs() - noise
    table["beyond_noise"] = (excess > 0).astype("boolean").where(excess.notna())
    table = table.reset_index()
    for kind, ours in pairs.items():
        table[f"published_{kind}"] = table[kind].map({our: their for their, our in ours.items()})
    return table[SCORE_COLUMNS]


def _rounding(scores: np.ndarray) -> float:
    """Return how far rounding may have moved printed scores.

    >>> _rounding(np.array([0.5, 0.33])), _rounding(np.array([1 / 3]))
    (0.005, 0.0)
    """
    return next(
        (0.5 / 10**digits for digits in range(7) if not denoised(scores - scores.round(digits)).any()), 0.0
    )


def _verdicts(results: Mapping[str, Results], alpha: float) -> pd.DataFrame:
    """Test each pair in each view, where both have a score. `a` has the better published mean rank."""
    names = pd.DataFrame(combinations(results["published"].mean_ranks.index, 2), columns=["a", "b"])
    if names.empty:
        return pd.DataFrame(columns=VERDICT_COLUMNS)
    table, leads = names.copy(), {view: own.differences(names) for view, own in results.items()}
    lean, side = {}, {}
    for view, rows in leads.items():
        tested = signed_rank_test(rows)
        table[f"p_{view}"] = holm(tested.p)
        lean[view], side[view] = tested.lean, tested.lean * (table[f"p_{view}"].to_numpy() <= alpha)
        table[f"better_{view}"] = names["a"].where(side[view] > 0, names["b"].where(side[view] < 0))
    same, opposite = side["rerun"] == side["published"], side["rerun"] * lean["published"] < 0
    same &= ~np.isnan(leads["rerun"]).all(axis=1) | np.isnan(leads["published"]).all(axis=1)
    table["outcome"] = np.select([same, opposite], ["reproduced", "contradicted"], "undecided")
    # The table's own scores on the shared datasets may already give the rerun's verdict.
    table["cause"] = pd.Series(np.where(side["shared"] == side["rerun"], "datasets", "scores")).mask(same)
    table["shift_published"] = np.round([shift(row, alpha)[0] for row in leads["published"]], 12)
    table[SHIFT] = np.round([shift(row, alpha) for row in leads["rerun"]], 12)
    return table[VERDICT_COLUMNS]


def _omnibus(results: Mapping[str, Results]) -> pd.DataFrame:
    """Return Friedman's test in each view. `datasets` counts those with a gap too."""
    rows = []
    for view, own in results.items():
        friedman = omnibus(own).set_index("test").loc["friedman"]
        rows.append([view, *own.scores.shape, friedman["statistic"], friedman["p"]])
    return pd.DataFrame(rows, columns=OMNIBUS_COLUMNS)
