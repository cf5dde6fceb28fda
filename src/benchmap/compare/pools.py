"""The compare stage: the same analysis of the real datasets, of the generated ones, and of all."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmap.compare import bayes, effects, folds, leaderboard, pairwise, power, sensitivity
from benchmap.compare.by import cells_of, members
from benchmap.compare.families import check_members, with_families
from benchmap.compare.groups import groups
from benchmap.compare.omnibus import omnibus
from benchmap.compare.results import Results
from benchmap.compare.table.frames import take_cells
from benchmap.compare.table.reader import check_learner
from benchmap.config.analysis import Compare, Pool
from benchmap.config.load import checked
from benchmap.seeds import whole

_COLUMNS = {
    "ranks": effects.RANK_COLUMNS,
    "leaderboard": leaderboard.COLUMNS,
    "omnibus": ["test", "statistic", "p", "datasets", "failed"],
    "pairwise": [*pairwise.COLUMNS, *pairwise.SHIFT, "scale"],
    "effects": [*effects.COLUMNS, "scale"],
    "bayes": bayes.COLUMNS,
    "groups": ["group", "learner"],
    "limits": power.COLUMNS,
    "sensitivity": sensitivity.COLUMNS,
    "means": folds.MEAN_COLUMNS,
    "by_dataset": folds.COLUMNS,
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """The stage's tables, under the names of their files."""

    ranks: pd.DataFrame
    leaderboard: pd.DataFrame
    omnibus: pd.DataFrame
    pairwise: pd.DataFrame
    effects: pd.DataFrame
    bayes: pd.DataFrame
    groups: pd.DataFrame
    limits: pd.DataFrame
    sensitivity: pd.DataFrame
    means: pd.DataFrame
    by_dataset: pd.DataFrame

    @property
    def headline(self) -> pd.DataFrame:
        return headline(self.pairwise, self.limits)

    def __repr__(self) -> str:
        return f"{self.headline}\nOther tables: {', '.join(_COLUMNS)}"


def headline(tests: pd.DataFrame, limits: pd.DataFrame) -> pd.DataFrame:
    """Wilcoxon with Holm: the champion against each rival if one is named, else all pairs."""
    families = limits.loc[limits["headline"].astype(bool), ["pool", "family"]]
    tests = tests[tests["test"] == "wilcoxon"].merge(families)
    tested = ["pool", "a", "b", "effect", "p", "p_adjusted", "favours", "verdict", "failed_a", "failed_b"]
    return tests[[*tested, *pairwise.SHIFT]]


def compare(scores: pd.DataFrame, *, seed: int = 0, **options: Any) -> Comparison:
    """Rank and test the learners of a results table, wide or long.

    `options` are `champion`, the config's keys under `compare`, and those under `scores` for reading it.

    >>> table = pd.DataFrame({"mine": [0.9, 0.8, 0.7], "knn": [0.8, 0.75, 0.6]}, index=["u", "v", "w"])
    >>> compare(table, champion="mine").headline[["a", "b", "p", "verdict"]]
          a    b     p    verdict
    0  mine  knn  0.25  undecided
    """
    cells = take_cells(scores, options)
    champion = options.pop("champion", None)
    pools = get_args(Pool) if cells["pool"].nunique() > 1 else cells["pool"][:1]
    wanted = checked(Compare, **options)
    check_members(wanted.families, set(cells["dataset"]))
    check_learner("anchor", wanted.anchor, cells)
    cells = with_families(cells.assign(scale=wanted.scale or cells["scale"]), wanted.families)
    return compare_pools(
        cells, None, wanted, champion, whole(seed), pools, by=members(wanted.by, cells, "real")
    )


def compare_pools(
    cells: pd.DataFrame,
    baselines: pd.DataFrame | None,
    options: Compare,
    champion: str | None,
    seed: int,
    pools: Iterable[str] = get_args(Pool),
    siblings: Collection[str] = (),
    by: Mapping[str, Collection[str]] | None = None,
) -> Comparison:
    """Analyse each pool that has datasets and two learners or more. `by` lists further pools' datasets."""
    found: dict[str, dict[str, pd.DataFrame]] = {}
    for pool in [*pools, *(by or {})]:
        own = cells_of(cells, pool, by or {})
        if pool == "all" and len(found) == cells["pool"].nunique() == 1:
            found[pool] = next(iter(found.values()))
        elif (results := Results.from_cells(own, baselines)).comparable:
            with threadpool_limits(1):
                found[pool] = _analyse(
                    pairwise.Pairs(results, champion, siblings), own, baselines, options, seed
                )
    return Comparison(
        **{name: _stack({pool: found[pool][name] for pool in found}, name) for name in _COLUMNS}
    )


def _analyse(
    pairs: pairwise.Pairs, cells: pd.DataFrame, baselines: pd.DataFrame | None, options: Compare, seed: int
) -> dict[str, pd.DataFrame]:
    results, alpha, rope = pairs.results, options.alpha, options.rope
    tests = pairwise.pairwise(pairs, alpha, rope)
    by_dataset = folds.by_dataset(pairs, folds.with_seeds_pooled(cells, baselines), alpha, rope)
    undecided = tests.query("test == 'wilcoxon' and family == 'all' and verdict == 'undecided'")
    sizes = effects.effects(pairs, by_dataset, alpha)
    shifts = sizes[["a", "b", *pairwise.SHIFT]].assign(test="wilcoxon")
    scale = "relative" if results.relative else "scores"
    return {
        "ranks": effects.ranking(results, alpha, seed),
        "leaderboard": leaderboard.leaderboard(results, options.anchor, alpha, seed),
        "omnibus": omnibus(results, pairs.champion),
        "pairwise": tests.merge(shifts, "left", ["test", "a", "b"]).assign(scale=scale),
        "effects": sizes.assign(scale=scale),
        "bayes": bayes.bayes(pairs, rope, seed),
        "groups": groups(results.mean_ranks.index, undecided),
        "limits": power.limits(pairs, alpha),
        "sensitivity": sensitivity.sensitivity(pairs, tests, alpha),
        "means": folds.means(results, cells),
        "by_dataset": by_dataset,
    }


def _stack(tables: dict[str, pd.DataFrame], name: str) -> pd.DataFrame:
    parts = [table.assign(pool=pool) for pool, table in tables.items() if len(table)] or [pd.DataFrame()]
    return pd.concat(parts, ignore_index=True).reindex(columns=["pool", *_COLUMNS[name]])
