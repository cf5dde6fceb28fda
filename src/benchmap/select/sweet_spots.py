"""Where in the complexity space each learner wins, as rules that are tried on datasets they never saw."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from benchmap.compare.corrections import holm
from benchmap.compare.results import TIE
from benchmap.compare.wilcoxon import wilcoxon
from benchmap.seeds import derive, digest
from benchmap.select.splits import splits

FEWEST_DATASETS, FOLDS = 12, 10
COLUMNS = [
    "learner",
    "rule",
    "otherwise",
    "datasets",
    "lead",
    "picked",
    "gain",
    "p",
    "p_adjusted",
    "confirmed",
]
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
    rows, maps = [], []
    for learner, name in enumerate(scores.columns):
        rule, (picked, gains) = fit(points, table, learner), _held_out(points, table, learner)
        inside, leads = rule.holds(points), table[:, learner] - table[:, rule.otherwise]
        lead = leads[inside].mean() if inside.any() else np.nan
        found = [rule.text(known.columns), scores.columns[rule.otherwise], inside.sum(), lead]
        rows.append([name, *found, picked, gains.mean(), wilcoxon(gains).p_greater.item()])
        if used := [axis for box in rule.boxes for axis in box]:
            x, y = [*dict.fromkeys([*used, *range(points.shape[1])]), used[0]][:2]
            columns = [
                name,
                names,
                known.columns[x],
                points[:, x],
                known.columns[y],
                points[:, y],
                inside,
                leads,
            ]
            maps.append(pd.DataFrame(dict(zip(MAP_COLUMNS, columns, strict=True))).sort_values("dataset"))
    rules = pd.DataFrame(rows, columns=COLUMNS[:-2])
    rules["p_adjusted"] = holm(rules["p"].to_numpy())
    shuffles = math.ceil(len(rules) / alpha) - 1
    rules["confirmed"] = [
        row.p_adjusted <= alpha
        and row.gain > TIE
        and _beats_shuffles(points, table, row.Index, shuffles, seed)
        for row in rules.itertuples()
    ]
    rules = rules.sort_values(["gain", "learner"], ascending=[False, True], ignore_index=True)
    return rules, pd.concat(maps or [pd.DataFrame(columns=MAP_COLUMNS)], ignore_index=True)


def fit(points: np.ndarray, table: np.ndarray, learner: int) -> Rule:
    """The leaves of a tree of depth 2 in which the learner is ahead of the best other one."""
    otherwise = int(np.where(np.arange(table.shape[1]) == learner, -np.inf, table.mean(axis=0)).argmax())
    leads = table[:, learner] - table[:, otherwise]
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


def _held_out(points: np.ndarray, table: np.ndarray, learner: int) -> tuple[int, np.ndarray]:
    """How often the rule picked the learner, and on each dataset its pick's lead over the best overall."""
    folds, gains, picked = np.arange(len(points)) % FOLDS, np.empty(len(points)), 0
    for fold in range(FOLDS):
        held = folds == fold
        rule, best = fit(points[~held], table[~held], learner), table[~held].mean(axis=0).argmax()
        inside = rule.holds(points[held])
        gains[held] = np.where(inside, table[held, learner], table[held, rule.otherwise]) - table[held, best]
        picked += int(inside.sum())
    return picked, gains


def _beats_shuffles(points: np.ndarray, table: np.ndarray, learner: int, shuffles: int, seed: int) -> bool:
    """The folds' gains are dependent, so Wilcoxon's test alone confirms noise too often."""
    gain, rng = _held_out(points, table, learner)[1].mean(), np.random.default_rng(derive(seed, "shuffles"))
    return all(
        _held_out(rng.permutation(points), table, learner)[1].mean() < gain - TIE for _ in range(shuffles)
    )


def _roundest(low: float, high: float) -> float:
    """A number of few digits that parts the two.

    >>> _roundest(0.2871, 0.3154), _roundest(0.301, 0.309)
    (0.3, 0.305)
    """
    cuts = (round(float(low + high) / 2, digits) for digits in count())
    return next(cut for cut in cuts if low <= cut < high)
