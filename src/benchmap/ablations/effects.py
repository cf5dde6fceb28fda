"""What each ablation did to the ranks and the conclusions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from benchmap import tables
from benchmap.ablations.components import COLUMNS as COMPONENT_COLUMNS
from benchmap.ablations.components import components
from benchmap.compare.folds import MEAN_COLUMNS
from benchmap.compare.pools import headline
from benchmap.compare.results import Results
from benchmap.config.settings import AblationsSettings
from benchmap.errors import listing

MAIN = "main"
SUMMARY_COLUMNS = [
    "ablation", "changes", "pool", "datasets", "learners", "leader", "champion", "champion_place",
    "kendall_tau", "verdicts", "verdicts_changed", "p_full_pool", "p_selective", "folder",
    "failed_cells", "failed_learners",
]  # fmt: skip
RANK_COLUMNS = ["ablation", "learner", "mean_rank", "place", "rank_change", "failed"]
VERDICT_COLUMNS = [
    "ablation", "a", "b", "before", "after", "p_before", "p_after", "failed_before", "failed_after",
]  # fmt: skip


@dataclass(frozen=True)
class Ablated:
    """The stage's tables, under the names of their files."""

    summary: pd.DataFrame
    ranks: pd.DataFrame
    verdicts: pd.DataFrame
    components: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COMPONENT_COLUMNS))


@dataclass(frozen=True)
class Conclusions:
    """The conclusions of one study, on the pool that its summary describes."""

    facts: dict[str, Any]
    scores_ranked: pd.DataFrame
    """This table has each learner's rank on each dataset."""
    verdicts: pd.DataFrame
    failed: pd.Series
    """This counts, for each learner, the pool's datasets on which it has no score."""

    @classmethod
    def read(cls, outdir: Path) -> Self:
        names = ["select/audit", "compare/means", "compare/pairwise", "compare/limits"]
        audit, means, pairwise, limits = (tables.read(outdir / f"{name}.csv") for name in names)
        cells = tables.read(outdir / "compare/scores.csv")
        failures = tables.read(outdir / "evaluate/failures.csv")
        gaps = cells.loc[cells["status"] == "gap", "learner"]
        return cls.of(audit, means, headline(pairwise, limits), [*failures["learner"], *gaps])

    @classmethod
    def of(
        cls, audit: pd.DataFrame, means: pd.DataFrame, pairs: pd.DataFrame, failed: Sequence[str] = ()
    ) -> Self:
        """Collect them from the tables. `failed` has the learner of each cell that has no score."""
        facts = next(iter(audit[audit["method"] == "sdsm"].to_dict("records")), {"pool": None})
        means, pairs = (table[table["pool"] == facts["pool"]] for table in (means, pairs))
        means = means.reindex(columns=MEAN_COLUMNS).query("copy_of.isna()")
        ranks = means.pivot(index="dataset", columns="learner", values="rank").astype(float)
        facts |= {"failed_cells": len(failed), "failed_learners": listing(sorted(set(failed)), most=4)}
        return cls(facts, ranks, _verdicts(pairs), means["failed"].eq(True).groupby(means["learner"]).sum())

    def mean_ranks(self, among: pd.Index | None = None) -> pd.Series:
        ranks = self.scores_ranked if among is None else self.scores_ranked[among].rank(axis="columns")
        return ranks.mean().sort_values(kind="stable")


def ablation_effects(settings: AblationsSettings) -> Ablated:
    main = Conclusions.read(settings.outdir)
    studies = {name: Conclusions.read(folder) for name, folder in settings.folders.items()}
    folders = {name: path.relative_to(settings.outdir).as_posix() for name, path in settings.folders.items()}
    return replace(effects(main, studies, settings.changes, folders), components=_components(main, settings))


def _components(main: Conclusions, settings: AblationsSettings) -> pd.DataFrame:
    """Test the ablations that change the champion. The cells serve, since it may be the only learner."""
    champion, pool = settings.champion or main.facts.get("champion", ""), main.facts["pool"] or settings.pool

    def results(outdir: Path) -> Results:
        return Results.from_cells(tables.read(outdir / "compare/scores.csv"), None, pool)

    ablated = {
        name: results(settings.folders[name]).scores.get(champion, pd.Series(dtype=float))
        for name, learners in settings.components.items()
        if champion in learners
    }
    return components(champion, results(settings.outdir), ablated, settings.alpha)


def effects(
    main: Conclusions, studies: dict[str, Conclusions], changes: dict[str, str], folders: dict[str, str]
) -> Ablated:
    """Compare each study with the main one on their shared learners, so that dropping one moves none."""
    summary, ranks, verdicts = [], [], []
    for name, study in ({MAIN: main} | studies).items():
        own, shared = study.mean_ranks(), main.scores_ranked.columns.intersection(study.scores_ranked.columns)
        before, after = main.mean_ranks(shared)[shared], study.mean_ranks(shared)[shared]
        places = own.rank(method="min").astype(int)
        moved = after - before
        ranks += [
            (name, each, own[each], places[each], moved.get(each), study.failed[each]) for each in own.index
        ]
        both = main.verdicts.merge(study.verdicts, on=["a", "b"], suffixes=("_before", "_after"))
        changed = both[both["verdict_before"] != both["verdict_after"]]
        columns = ["a", "b", "verdict_before", "verdict_after", *VERDICT_COLUMNS[-4:]]
        verdicts += [(name, *row) for row in changed[columns].itertuples(index=False)]
        ordered = before.nunique() > 1 and after.nunique() > 1
        summary.append(
            study.facts
            | {
                "ablation": name,
                "changes": "" if name == MAIN else changes[name] or "nothing",
                "datasets": len(study.scores_ranked),
                "learners": len(own),
                "leader": " = ".join(places.index[places == 1]),
                "champion_place": places.get(study.facts.get("champion")),
                "kendall_tau": scipy.stats.kendalltau(before, after).statistic if ordered else np.nan,
                "verdicts": len(both),
                "verdicts_changed": len(changed),
                "folder": folders.get(name),
            }
        )
    return Ablated(
        pd.DataFrame(summary, columns=SUMMARY_COLUMNS).astype({"champion_place": "Int64"}),
        pd.DataFrame(ranks, columns=RANK_COLUMNS),
        pd.DataFrame(verdicts, columns=VERDICT_COLUMNS),
    )


def _verdicts(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return the verdicts with each pair in alphabetical order, since the better one may change."""
    words = {"undecided": "undecided", "small": "{} is better, within the rope"}
    rows = [
        (
            *sorted([pair.a, pair.b]),
            words.get(pair.verdict, "{} is better").format(pair.favours),
            pair.p_adjusted,
            pair.failed_a + pair.failed_b,
        )
        for pair in pairs.itertuples()
    ]
    return pd.DataFrame(rows, columns=["a", "b", "verdict", "p", "failed"]).astype({"a": "str", "b": "str"})
