"""Where in the complexity space each learner wins, as rules that are tried on datasets they never saw."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from benchmap.compare.corrections import holm
from benchmap.compare.results import TIE, champion_leads
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.seeds import derive, digest
from benchmap.select.contest import margin_leads
from benchmap.select.splits import splits

FEWEST_DATASETS, FOLDS = 12, 10
COLUMNS = [
    "learner", "rule", "otherwise", "datasets", "lead", "picked", "gain", "p", "p_adjusted", "confirmed",
    "failed", "rivals_failed",
]  # fmt: skip
MAP_COLUMNS = ["learner", "dataset", "x_measure", "x", "y_measure", "y", "inside", "lead"]

Box = dict[int, tuple[float, float]]
"""For some measures, the value to exceed and the value not to exceed."""


@dataclass(frozen=True)
class Rule:
    boxes: list[Box]
    otherwise: int
    """The best of the other learners, which is picked outside the boxes."""

    def holds(self, points: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(points), bool)
        for box in self.boxes:
            sides = [(low < points[:, axis]) & (points[:, axis] <= high) for axis, (low, high) in box.items()]
            inside |= np.all(sides, axis=0)
        return inside

    def text(self, names: pd.Index) -> str:
        def side(axis: int, low: float, high: float) -> str:
            if np.isfinite(low) and np.isfinite(high):
                return f"{low:.10g} < {names[axis]} ≤ {high:.10g}"
            return f"{names[axis]} > {low:.10g}" if np.isfinite(low) else f"{names[axis]} ≤ {high:.10g}"

        boxes = [
            " and ".join(side(axis, *ends) for axis, ends in box.items()) or "everywhere"
            for box in self.boxes
        ]
        return ", or ".join(boxes) or "nowhere"


def sweet_spots(
    scores: pd.DataFrame, measures: pd.DataFrame, alpha: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rules with their gain on held-out datasets, and the map of those that draw a line."""
    known = measures.reindex(scores.index).astype(float).dropna(how="all").dropna(axis="columns")
    if len(known) < FEWEST_DATASETS or known.empty or scores.shape[1] < 2:
        return pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=MAP_COLUMNS)
    names = sorted(known.index, key=lambda name: digest(seed, "sweet spots", name))
    points, table = known.loc[names].to_numpy(), scores.loc[names].to_numpy(float)
    rows, maps, folds, order = [], [], _Folds(table), _best_first(table)
    for learner, name in enumerate(scores.columns):
        rule, picks = fit(points, table, learner, order), folds.picks(points, learner)
        inside, leads = rule.holds(points), _leads(table, learner, rule.otherwise)
        lead = leads[inside].mean() if inside.any() else np.nan
        found = [rule.text(known.columns), scores.columns[rule.otherwise], inside.sum(), lead]
        rows.append([name, *found, (picks == learner).sum(), folds.gain(picks), folds.p(picks)])
        if used := [axis for box in rule.boxes for axis in box]:
            x, y = [*dict.fromkeys([*used, *range(points.shape[1])]), used[0]][:2]
            columns = [name, names, known.columns[x], points[:, x], known.columns[y], points[:, y]]
            columns += [inside, leads]
            maps.append(pd.DataFrame(dict(zip(MAP_COLUMNS, columns, strict=True))).sort_values("dataset"))
    rules = pd.DataFrame(rows, columns=COLUMNS[: COLUMNS.index("p") + 1])
    rules["p_adjusted"] = holm(rules["p"].to_numpy())
    shuffles = math.ceil(len(rules) / alpha) - 1
    rules["confirmed"] = [
        row.p_adjusted <= alpha and row.gain > TIE and folds.beats_shuffles(points, row.Index, shuffles, seed)
        for row in rules.itertuples()
    ]
    rules["failed"] = np.isnan(table).sum(axis=0)
    rules["rivals_failed"] = rules["failed"].sum() - rules["failed"]
    rules = rules.sort_values(["gain", "learner"], ascending=[False, True], ignore_index=True)
    return rules, pd.concat(maps or [pd.DataFrame(columns=MAP_COLUMNS)], ignore_index=True)


def fit(points: np.ndarray, table: np.ndarray, learner: int, best_first: np.ndarray) -> Rule:
    """The leaves of a tree of depth 2 in which the learner is ahead of the best other one."""
    otherwise = next(int(other) for other in best_first if other != learner)
    leads = _leads(table, learner, otherwise)
    tree = splits(points, leads, smallest=max(4, len(points) // 10))

    def boxes(node: int, box: Box, rows: np.ndarray) -> list[Box]:
        if node not in tree:
            return [box] if leads[rows].mean() > TIE else []
        axis, last = tree[node]
        values = points[:, axis]
        left = values.astype(np.float32) <= last
        cut = _roundest(values[rows & left].max(), values[rows & ~left].min())
        low, high = box.get(axis, (-np.inf, np.inf))
        halves = [box | {axis: (low, cut)}, box | {axis: (cut, high)}]
        found = boxes(2 * node + 1, halves[0], rows & left)
        found += boxes(2 * node + 2, halves[1], rows & ~left)
        return [box] if found == halves else found

    return Rule(boxes(0, {}, np.ones(len(points), bool)), otherwise)


def _leads(table: np.ndarray, learner: int, other: int) -> np.ndarray:
    return margin_leads(table[:, learner], table[:, [other]])[:, 0]


def _best_first(table: np.ndarray) -> np.ndarray:
    """Order the learners by mean score, leaving failures out so that the strongest rival stays first.

    The means are effects in an additive model, which allows for the datasets that each learner has. A small
    ridge makes the fit unique, and keeps the order of the plain means where nobody failed.
    """
    scored = ~np.isnan(table)
    shares = scored / scored.sum(axis=1, keepdims=True).clip(1)
    deviations = np.nansum(table - np.nansum(table * shares, axis=1, keepdims=True), axis=0)
    effects = np.linalg.solve(np.diag(scored.sum(axis=0) + 1) - scored.T @ shares, deviations)
    return np.lexsort([-effects.round(12), ~scored.any(axis=0)])


class _Folds:
    """Cross-validation over the datasets, of picking by a rule against always picking the best overall."""

    def __init__(self, table: np.ndarray) -> None:
        self._table, self._fold = table, np.arange(len(table)) % FOLDS
        self._orders = np.array([_best_first(table[self._fold != fold]) for fold in range(FOLDS)])
        self._best = self._orders[self._fold, 0]

    def picks(self, points: np.ndarray, learner: int) -> np.ndarray:
        """For each dataset, the learner that a rule from the other folds picks."""
        picks = np.empty(len(points), int)
        for fold, order in enumerate(self._orders):
            held = self._fold == fold
            rule = fit(points[~held], self._table[~held], learner, order)
            picks[held] = np.where(rule.holds(points[held]), learner, rule.otherwise)
        return picks

    def gain(self, picks: np.ndarray) -> float:
        pairs = sorted(set(zip(picks, self._best, strict=True)))
        total = sum(_leads(self._table, a, b)[(picks == a) & (self._best == b)].sum() for a, b in pairs)
        return total / len(picks)

    def p(self, picks: np.ndarray) -> float:
        rows = np.arange(len(picks))
        leads = champion_leads(self._table[rows, picks], self._table[rows, self._best])
        return wilcoxon(np.where(picks == self._best, 0, leads)).p_greater.item()

    def beats_shuffles(self, points: np.ndarray, learner: int, shuffles: int, seed: int) -> bool:
        """The folds' gains are dependent, so Wilcoxon's test alone confirms noise too often."""
        gain, rng = self.gain(self.picks(points, learner)), np.random.default_rng(derive(seed, "shuffles"))
        return all(
            self.gain(self.picks(rng.permutation(points), learner)) < gain - TIE for _ in range(shuffles)
        )


def _roundest(low: float, high: float) -> float:
    """A number of few digits that parts the two.

    >>> _roundest(0.2871, 0.3154), _roundest(0.301, 0.309)
    (0.3, 0.305)
    """
    cuts = (round(float(low + high) / 2, digits) for digits in count())
    return next(cut for cut in cuts if low <= cut < high)
