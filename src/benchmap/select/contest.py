"""A champion and its rivals on a pool of datasets, in the forms that the searches and the audit read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from benchmap.compare.results import TIE, Results, champion_leads, lead_over


def margin_leads(own: np.ndarray, others: np.ndarray, relative: bool = False) -> np.ndarray:
    """Return one learner's leads over each column of `others`, such that no failure (NaN) is a gain.

    A rival's failure is a lead of 0. The learner's own is its worst lead over that rival, and at most 0.

    >>> margin_leads(np.array([5, 5, np.nan]), np.array([[7, 4], [np.nan, 3], [1, 1]])).tolist()
    [[-2.0, 1.0], [0.0, 2.0], [-2.0, 0.0]]
    """
    leads = lead_over(own[:, None], others, relative)
    leads[np.isnan(leads)] = 0
    leads[np.isnan(own)] = leads.min(axis=0, initial=0)
    return leads


@dataclass(frozen=True)
class Contest:
    named: Results
    sampled: pd.DataFrame
    """The sampled rivals' scores. It may have no columns."""
    champion: str
    in_ranks: bool = False
    failed_trials: tuple[str, ...] = ()
    """The sampled rivals that are trials and failed on some dataset. No subset beats them."""

    @property
    def datasets(self) -> pd.Index:
        return self.named.scores.index

    def on(self, datasets: list[str]) -> "Contest":
        named = self.named.of(self.named.scores.loc[datasets])
        return replace(self, named=named, sampled=self.sampled.loc[datasets])

    @cached_property
    def results(self) -> Results:
        """The results of the named learners and the sampled rivals together."""
        return self.named.of(pd.concat([self.named.scores, self.sampled], axis="columns"))

    @property
    def scores(self) -> pd.DataFrame:
        """The scores of `results`, on the scale of the tests. NaN is a failure."""
        return self.results.tested

    @property
    def scale(self) -> str:
        """The scale that margins are on."""
        return "ranks" if self.in_ranks else "relative" if self.named.relative else "scores"

    @cached_property
    def rivals(self) -> pd.Index:
        """The rivals of the margin and the audit: the named ones, or else the sampled ones."""
        named = self.named.scores.columns.drop(self.champion)
        return named if len(named) else self.sampled.columns

    @cached_property
    def values(self) -> pd.DataFrame:
        """The scores, or the ranks negated. A sampled rival's rank is its place among the named learners."""
        if not self.in_ranks:
            return self.scores
        scores = self.scores
        everyone = scores.fillna(np.nanmin(scores.to_numpy(float), initial=0) - 1).to_numpy(float)
        gaps = everyone[:, :, None] - everyone[:, None, : self.named.scores.shape[1]]
        places = (np.sign(gaps) * (np.abs(gaps) > TIE)).sum(axis=2) / 2
        return pd.DataFrame(places, scores.index, scores.columns).mask(scores.isna())

    @cached_property
    def leads(self) -> np.ndarray:
        return self._leads(self.rivals)

    @cached_property
    def risky(self) -> np.ndarray:
        """The leads over the rivals that the risk counts: the sampled ones, or else the named ones.

        The bound requires that a sampled rival's leads depend on no other draw, failures included.
        """
        if not self.sampled.shape[1]:
            return self.leads
        return np.where(self.sampled.columns.isin(self.failed_trials), 0.0, self._leads(self.sampled.columns))

    @cached_property
    def score_leads(self) -> np.ndarray:
        """The leads for the tests. Like a paper's, they are in scores even if margins are in ranks."""
        own, others = (self.scores[names].to_numpy(float) for names in ([self.champion], self.rivals))
        return champion_leads(own, others, self.named.relative)

    @cached_property
    def failed(self) -> np.ndarray:
        """For each dataset, whether the champion has no score."""
        return self.scores[self.champion].isna().to_numpy()

    def _leads(self, rivals: pd.Index) -> np.ndarray:
        own, others = (self.values[names].to_numpy(float) for names in (self.champion, rivals))
        return margin_leads(own, others, self.scale == "relative")
