"""Cells averaged to one score for each dataset and learner, and the rules for failures and ties."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from benchmap.compare.families import with_family_means
from benchmap.metrics import best_score

TIE = 1e-10
"""Scores this close differ by floating-point noise only."""
ABOUT_DATASETS = ["metric", "scale", "copy_of", "dataset_family"]
"""The columns of the compared cells that say how a dataset counts. Each may be absent."""


@dataclass(frozen=True)
class Results:
    scores: pd.DataFrame
    """A row for each dataset and a column for each learner. Higher is better; NaN is a failure or a gap."""
    majority: pd.Series | None = None
    """The majority class's score on each dataset, where it is known."""
    copies: dict[str, str] = field(default_factory=dict)
    """For each copy and each member of a family, the row that stands for it. They have none in `scores`."""
    of_copies: pd.DataFrame | None = None
    """The copies' and members' own scores, which are shown and never counted."""
    best: pd.Series | float = 0.0
    """The best possible score on each dataset, or NaN where there is none."""
    relative: bool = False
    """Whether leads are shares of the larger error, and not differences of scores."""

    @classmethod
    def from_cells(
        cls, cells: pd.DataFrame, baselines: pd.DataFrame | None = None, pool: str = "all"
    ) -> Self:
        """One failed cell fails the learner on that dataset. A fold with no defined score is skipped.

        A table's learners never met the generated datasets, and so are no part of a pool that has those.
        """
        cells = cells if pool == "all" else cells[cells["pool"] == pool]
        pairs = [cells["dataset"], cells["learner"]]
        means = cells["score"].astype(float).groupby(pairs).mean()
        failed = (cells["status"] != "ok").groupby(pairs).any()
        scores = means.mask(failed).unstack().loc[:, failed.unstack().notna().all()]
        majority = None if baselines is None else baselines.set_index("dataset")["majority"].astype(float)
        about = about_datasets(cells).set_index("dataset")
        tops = means.groupby("dataset").max().groupby(about["metric"].astype(object).fillna(""))
        best = tops.transform(lambda top: best_score(top.name, top.max())).astype(float)
        relative = is_relative(about)

        copies = dict(about.loc[about["copy_of"].isin(scores.index), "copy_of"])
        families = about["dataset_family"].drop(list(copies)).dropna()
        if len(families):
            # Errors with units are averaged as logarithms, so that no member weighs more by its units.
            averaged = partial(with_family_means, families=families, in_logs=(best == 0) & relative)
            scores, best = averaged(scores), averaged(best.to_frame()).iloc[:, 0]
            majority = None if majority is None else averaged(majority.to_frame()).iloc[:, 0]
            copies = {name: families.get(first, first) for name, first in copies.items()} | dict(families)
        is_copy = scores.index.isin(list(copies))
        return cls(scores[~is_copy], majority, copies, scores[is_copy] if copies else None, best, relative)

    @cached_property
    def with_copies(self) -> Self:
        """The results with the copies put back, for tables that have a row for each dataset."""
        if self.of_copies is None:
            return self
        return self.of(pd.concat([self.scores, self.of_copies]).sort_index())

    def of(self, scores: pd.DataFrame) -> Self:
        """Return the results of other scores on these datasets, or on some of them."""
        return type(self)(scores, self.majority, best=self.best, relative=self.relative)

    @cached_property
    def errors(self) -> pd.DataFrame:
        """Each score's distance from the best possible one, or from 0 if the metric has no best."""
        scores = self.scores.to_numpy(float)
        errors = pd.Series(self.best, self.scores.index).fillna(0).to_numpy()[:, None] - scores
        errors[np.abs(errors) <= TIE * np.abs(scores)] = 0
        return pd.DataFrame(errors, self.scores.index, self.scores.columns)

    @cached_property
    def tested(self) -> pd.DataFrame:
        """What ranks and tests read: the scores or, on the relative scale, negated errors without units."""
        if not self.relative:
            return self.scores
        sizes = self.errors.abs()
        return -self.errors.div(sizes.where(sizes > 0).median(axis="columns").fillna(1), axis="index")

    @property
    def comparable(self) -> bool:
        return len(self.scores) > 0 and self.scores.shape[1] > 1

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """1 is best. Ties share their mean rank, and failures tie for last place."""
        losses = -self.tested.to_numpy(float)
        losses[np.isnan(losses)] = np.nanmax(losses, initial=0) + 1
        return pd.DataFrame(midranks(losses), self.scores.index, self.scores.columns)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """The learners' mean ranks (Demšar 2006), best first. Equal ones go by name.

        >>> Results(pd.DataFrame({"b": [0.7, None], "a": [0.9, 0.8]})).mean_ranks.to_dict()
        {'a': 1.0, 'b': 2.0}
        """
        return self.ranks.mean().sort_index().sort_values(kind="stable")

    @cached_property
    def floor(self) -> pd.Series:
        """The score that stands in for a failure: the dataset's worst, or the majority class's if lower.

        No test treats it as a real score.
        """
        worst = self.scores.min(axis="columns")
        if self.majority is not None:
            worst = np.fmin(worst, self.majority.reindex(worst.index).astype(float))
        return worst.fillna(0)

    @cached_property
    def filled(self) -> pd.DataFrame:
        return self.scores.mask(self.scores.isna(), self.floor, axis="index")

    @cached_property
    def mean_scores(self) -> pd.Series:
        """A learner that has no score at all has no mean."""
        return self.filled.mean().where(self.scores.notna().any())

    def differences(self, pairs: pd.DataFrame) -> np.ndarray:
        """For each pair, a row of `a`'s leads over `b`. Noise is zero, and a failure is NaN."""
        return denoised(differences_in(self.tested, pairs, self.relative))


def about_datasets(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each dataset of the cells, with `ABOUT_DATASETS`."""
    return cells.drop_duplicates("dataset").reindex(columns=["dataset", *ABOUT_DATASETS])


def stands_for(cells: pd.DataFrame) -> pd.Series:
    """Return, by dataset, the name under which it counts: its family's, its original's or its own."""
    about = about_datasets(cells).astype(object).set_index("dataset", drop=False)
    return about["dataset_family"].fillna(about["copy_of"]).fillna(about["dataset"])


def is_relative(cells: pd.DataFrame) -> bool:
    return "scale" in cells and bool((cells["scale"] == "relative").any())


def counted_as(cells: pd.DataFrame, compared: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of the datasets that `compared` has, so that each dataset counts as it does there."""
    return cells.drop(columns=ABOUT_DATASETS, errors="ignore").merge(about_datasets(compared), on="dataset")


def lead_over(own: np.ndarray, other: np.ndarray, relative: bool = False) -> np.ndarray:
    """Return the difference of two scores. If they are negated errors, it can be a share of the larger.

    >>> lead_over(np.array([-1.0, -4000, 0]), np.array([-2.0, -1000, 0]), relative=True).tolist()
    [0.5, -0.75, 0.0]
    """
    if not relative:
        return own - other
    larger = np.maximum(np.abs(own), np.abs(other))
    return (own - other) / np.where(larger > 0, larger, 1)


def champion_leads(champion: np.ndarray, rivals: np.ndarray, relative: bool = False) -> np.ndarray:
    """Return the leads on which to test that a champion is better. A score of NaN is a failure.

    Its own failure loses by more than any real difference. A rival's stays NaN, which `wilcoxon` leaves out.

    >>> champion_leads(np.array([0.75, np.nan, 0.5]), np.array([0.5, 0.5, np.nan])).tolist()
    [0.25, -2.0, nan]
    """
    leads = lead_over(champion, rivals, relative)
    return np.where(np.isnan(champion), -beyond(leads), leads)


def beyond(differences: np.ndarray) -> float:
    """Return a size so large that even its mean with any of the differences exceeds them all."""
    return float(1 + 4 * np.nanmax(np.abs(differences), initial=0))


def known_means(rows: np.ndarray) -> np.ndarray:
    """Each row's mean without its gaps, or NaN if it has nothing else."""
    counts = (~np.isnan(rows)).sum(axis=1)
    return np.nansum(rows, axis=1) / np.where(counts, counts, np.nan)


def denoised(differences: np.ndarray) -> np.ndarray:
    return np.where(np.abs(differences) <= TIE, 0.0, differences)


def spreads(cells: pd.DataFrame) -> pd.Series:
    """By dataset and learner, the standard deviation over the folds, or else the one that the table gave."""
    groups = cells.astype({"score": float, "sd": float}).groupby(["dataset", "learner"])
    return groups["score"].std().fillna(groups["sd"].first())


def differences_in(table: pd.DataFrame, pairs: pd.DataFrame, relative: bool = False) -> np.ndarray:
    columns = np.ascontiguousarray(table.to_numpy(float).T)
    a, b = (columns[table.columns.get_indexer(pairs[side])] for side in "ab")
    return lead_over(a, b, relative)


def midranks(values: np.ndarray) -> np.ndarray:
    """Along the last axis, ranks from the least value up, with values that differ by noise tied.

    >>> midranks(np.array([0.3, 0.1 + 0.2, 0.0])).tolist()
    [2.5, 2.5, 1.0]
    """
    order, count = np.argsort(values), values.shape[-1]
    places = np.arange(count)
    begins = np.diff(np.take_along_axis(values, order, -1), prepend=-np.inf) > TIE
    firsts = np.maximum.accumulate(places * begins, axis=-1)
    lasts = np.minimum.accumulate(np.where(np.roll(begins, -1, -1), places, count)[..., ::-1], axis=-1)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (firsts + lasts[..., ::-1]) / 2 + 1, -1)
    return ranks
