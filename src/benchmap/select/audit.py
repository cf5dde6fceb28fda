"""How much a subset flatters the champion. Each p is one-sided and the largest over the rivals."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from benchmap.compare.results import TIE
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.seeds import derive
from benchmap.select import program, swaps
from benchmap.select.contest import margin_leads
from benchmap.select.search import margins, unbeaten

FLIPS = 9_999
RANDOM_SUBSETS = 5_000
RANDOM_COLUMNS = ["datasets", "margin", "subsets"]


class Auditor:
    """The tests of one pool's subsets. A champion that was picked for its rank gets doubled p-values.

    `leads` are from `champion_leads`, and `failed` marks the datasets on which the champion has no score.
    """

    def __init__(
        self, leads: np.ndarray, seed: int, champion_named: bool = True, failed: np.ndarray | None = None
    ) -> None:
        self._leads, self._factor = leads, 1 if champion_named else 2
        if failed is not None:
            # A mean feels the size of a loss, so the champion's failure is as large as any real difference.
            largest = np.nanmax(np.abs(leads[~failed]), axis=0, initial=0)
            leads = np.where(failed[:, None], -largest, leads)
        self._flipped = cache(lambda size: sign_flip_p(leads, size, seed))

    def naive(self, rows: np.ndarray | slice) -> float:
        """Wilcoxon on the subset, as if it had not been chosen."""
        return min(1.0, self._factor * largest_wilcoxon(self._leads[rows]))

    def selective(self, rows: np.ndarray) -> float:
        """Return the larger of the sign-flip p and the naive one.

        The flips see the pool alone, so by themselves they would pass a subset on which the champion loses.
        """
        naive = self.naive(rows)
        return naive if naive == 1 else min(1.0, max(naive, self._factor * self._flipped(len(rows))))


def sign_flip_p(leads: np.ndarray, size: int, seed: int) -> float:
    """Would the best `size` datasets of a learner that merely equals the rival look as good?"""
    signs = np.random.default_rng(derive(seed, "sign flips")).choice([-1.0, 1.0], (FLIPS, len(leads)))
    return (1 + max(_as_good(lead, signs, size) for lead in leads.T)) / (1 + FLIPS)


def _as_good(lead: np.ndarray, signs: np.ndarray, size: int) -> int:
    """Count the flips that look as good as the leads do. Datasets where the rival failed are left out."""
    kept = ~np.isnan(lead)
    if not kept.any():
        return len(signs)
    lead, size = lead[kept], min(size, kept.sum())
    flipped = (signs if kept.all() else signs[:, kept]) * lead
    return int((_mean_of_largest(flipped, size) >= _mean_of_largest(lead, size) - TIE).sum())


def _mean_of_largest(values: np.ndarray, size: int) -> np.ndarray:
    return np.partition(values, -size, axis=-1)[..., -size:].mean(axis=-1)


def largest_wilcoxon(leads: np.ndarray) -> float:
    return float(wilcoxon(leads.T).p_greater.max())


def random_margins(leads: np.ndarray, size: int, seed: int) -> np.ndarray:
    """A row for each random subset, with its margin over each rival."""
    return _random_members(len(leads), size, seed) @ leads / size


@lru_cache(2)
def _random_members(datasets: int, size: int, seed: int) -> np.ndarray:
    members = np.tile(np.arange(datasets) < size, (RANDOM_SUBSETS, 1))
    return np.random.default_rng(derive(seed, "random subsets")).permuted(members, axis=1)


def random_subsets(leads: np.ndarray, sizes: Iterable[int], seed: int) -> pd.DataFrame:
    """The margins behind `among_random`, and how many of the subsets of each size have them."""
    drawn = [
        pd.DataFrame(
            {"datasets": size, "margin": random_margins(leads, size, seed).min(axis=1).round(12) + 0.0}
        )
        for size in set(sizes)
    ]
    return pd.concat(drawn).groupby(["datasets", "margin"]).size().reset_index(name="subsets")


def among_random(leads: np.ndarray, size: int, margin: float, gamma: float, seed: int) -> dict[str, float]:
    """The share of random subsets that the champion wins, and the share whose margin is below this one."""
    random = random_margins(leads, size, seed).min(axis=1)
    return {
        "random_wins": float((random > gamma + TIE).mean()),
        "random_below": float((random < margin - TIE).mean()),
    }


def base_rate(risky: np.ndarray, size: int, count: int, gamma: float, seed: int) -> float:
    """The share of random subsets that leave at most `count` of these rivals unbeaten."""
    return float(((random_margins(risky, size, seed) <= gamma + TIE).sum(axis=1) <= count).mean())


def fewest_drops(leads: np.ndarray, gamma: float) -> tuple[int | None, bool]:
    """How few datasets must go for the champion to win, if any will do, and whether that is proved."""
    rows = np.arange(len(leads))
    while len(rows) and unbeaten(leads, rows, gamma):
        rows = np.delete(rows, (leads[rows].sum(axis=0) - leads[rows]).min(axis=1).argmax())
    if len(rows) >= max(1, len(leads) - 1):
        return len(leads) - len(rows), True
    solved = program.largest_winning(leads, gamma)
    kept = max(
        len(rows), len(solved.rows) if len(solved.rows) and not unbeaten(leads, solved.rows, gamma) else 0
    )
    return len(leads) - kept if kept else None, solved.proved and kept == len(solved.rows)


def winners(values: pd.DataFrame, size: int, gamma: float, relative: bool = False) -> pd.DataFrame:
    """For each learner, whether a subset was found on which it beats all the others."""
    table, size, rows = values.to_numpy(float), min(size, len(values)), []
    for column, learner in enumerate(values.columns if values.shape[1] > 1 else []):
        leads = margin_leads(table[:, column], np.delete(table, column, axis=1), relative)
        found = swaps.search(leads, leads[:, :0], size, gamma, enough=gamma)
        margin = max(margins(leads, subset).min() for subset in found)
        rows.append((learner, margin > gamma + TIE, margin))
    return pd.DataFrame(rows, columns=["learner", "could_win", "margin"])
